//! Chooses a sample in one pass, such that the order of the calls does not matter.

use std::collections::{BTreeMap, HashMap, HashSet};

use serde::{Deserialize, Serialize};

use super::Hand;
use crate::{Hasher, Money, engine::Captured, triage::Triage};

/// A sample by hashes alone: for each callsite, its conversations in the order that they are used.
#[derive(Clone, Debug, Default, Deserialize, Eq, PartialEq, Serialize)]
pub(crate) struct Picks(pub(crate) BTreeMap<String, Picked>);

#[derive(Clone, Debug, Default, Deserialize, Eq, PartialEq, Serialize)]
pub(crate) struct Picked {
    /// The most conversations that were asked for.
    pub(crate) size: usize,
    /// Whether the logs hold further conversations.
    pub(crate) more: bool,
    pub(crate) conversations: Vec<Pick>,
}

#[derive(Clone, Debug, Deserialize, Eq, PartialEq, Serialize)]
pub(crate) struct Pick {
    rank: u64,
    /// How many calls the logs hold of this conversation.
    pub(crate) size: u64,
    /// The prefixes of the picked calls' identities.
    pub(crate) calls: Vec<u64>,
}

impl Picks {
    pub(crate) fn calls(&self) -> impl Iterator<Item = u64> {
        let conversations = self.0.values().flat_map(|picked| &picked.conversations);
        conversations.flat_map(|pick| &pick.calls).copied()
    }

    /// Forgets the callsites that are not replayed, whose names may be private.
    pub(crate) fn shortlisted_in(mut self, triage: &Triage) -> Self {
        let names = triage.shortlist().map(|site| &site.callsite().name);
        Self(names.filter_map(|name| self.0.remove_entry(name)).collect())
    }

    /// Keeps this sample as it is, and draws on `newer` only where a larger one is now asked for.
    pub(crate) fn resized(mut self, mut newer: Self) -> Self {
        for (callsite, picked) in &mut self.0 {
            let Some(newer) = newer.0.remove(callsite) else { continue };
            if newer.size > picked.size {
                let held: HashSet<_> = picked.conversations.iter().map(|pick| pick.rank).collect();
                let added =
                    newer.conversations.into_iter().filter(|pick| !held.contains(&pick.rank));
                picked.conversations.extend(added);
            }
            picked.conversations.truncate(newer.size);
            (picked.size, picked.more) = (newer.size, newer.more);
        }
        self
    }
}

/// Keeps the conversations, and the calls within each, whose seeded hashes are lowest. A larger
/// sample therefore extends a smaller one.
pub(crate) struct Picker<F> {
    seed: u64,
    calls_per_conversation: usize,
    size_of: F,
    callsites: HashMap<String, Lowest>,
}

struct Lowest {
    size: usize,
    more: bool,
    /// By rank: the conversation's size, and the rank and identity of its lowest calls.
    conversations: BTreeMap<u64, (u64, Vec<(u64, u64)>)>,
}

impl<F: Fn(&str) -> usize> Picker<F> {
    pub(crate) fn new(seed: u64, calls_per_conversation: usize, size_of: F) -> Self {
        Self { seed, calls_per_conversation, size_of, callsites: HashMap::new() }
    }

    /// Considers a call, and leaves it in `hand` for as long as it is among the picked.
    pub(crate) fn offer(&mut self, captured: Captured, cost: Option<Money>, hand: &mut Hand<'_>) {
        let Captured { call, identity, callsite, .. } = &captured;
        let call_rank = Hasher::new("call").number(self.seed).field(identity.0).finish().prefix();
        let rank = call.conversation.as_ref().map_or(call_rank, |id| {
            let tenant = call.tenant.as_deref().unwrap_or_default();
            Hasher::new("conversation").number(self.seed).field(tenant).field(id).finish().prefix()
        });
        let lowest = match self.callsites.get_mut(callsite) {
            Some(lowest) => lowest,
            None => self.callsites.entry(callsite.clone()).or_insert(Lowest {
                size: (self.size_of)(callsite),
                more: false,
                conversations: BTreeMap::new(),
            }),
        };
        let this = (call_rank, identity.prefix());
        let (size, calls) =
            lowest.conversations.entry(rank).or_insert_with(|| (0, Vec::with_capacity(1)));
        *size += 1;
        calls.push(this);
        calls.sort_unstable();
        let mut displaced = calls.split_off(calls.len().min(self.calls_per_conversation));
        if lowest.conversations.len() > lowest.size {
            displaced.extend(lowest.conversations.pop_last().into_iter().flat_map(|(_, it)| it.1));
            lowest.more = true;
        }
        for &(_, call) in &displaced {
            hand.discard(call);
        }
        if !displaced.contains(&this) {
            hand.hold(captured, cost);
        }
    }

    pub(crate) fn finish(self) -> Picks {
        let picked = |Lowest { size, more, conversations }| {
            let pick = |(rank, (size, calls)): (u64, (u64, Vec<(u64, u64)>))| Pick {
                rank,
                size,
                calls: calls.into_iter().map(|(_, call)| call).collect(),
            };
            let conversations = conversations.into_iter().map(pick).collect();
            Picked { size, more, conversations }
        };
        Picks(self.callsites.into_iter().map(|(name, lowest)| (name, picked(lowest))).collect())
    }
}
