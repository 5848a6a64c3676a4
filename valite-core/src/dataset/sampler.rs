//! Chooses typical calls and edge cases in one pass, such that their order does not matter.
//!
//! Each kind of call has a queue of its best few, by a seeded hash or by size. The sample is dealt
//! from the queues in a fixed rotation, so a larger one extends a smaller one. A conversation gives
//! at most one call, since the statistics take items to be independent.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use super::Reason;
use crate::{Hasher, Money, compliance::Contracts, engine::Captured, prompt::Format};

/// A tool or a tenant is rare, and a call extreme, up to one call in so many.
const RARE: u64 = 20;
/// The most calls taken for one rare tool or one small tenant.
const PER_GROUP: usize = 10;
/// The flags that importers set, which say nothing about the answer.
const RETRIED: &str = "retried";
const CACHE_HIT: &str = "cache_hit";

/// A call, by hashes alone. The lowest is the best.
#[derive(Clone, Copy, Eq, Ord, PartialEq, PartialOrd)]
struct Pick {
    rank: u64,
    conversation: u64,
    tie_break: u64,
    call: u64,
}

/// The best call of each of the best conversations.
#[derive(Default)]
struct Queue {
    offered: u64,
    picks: BTreeSet<Pick>,
    by_conversation: HashMap<u64, Pick>,
}

impl Queue {
    fn offer(&mut self, pick: Pick, size: usize) {
        self.offered += 1;
        if self.picks.len() == size && self.picks.last().is_none_or(|last| *last < pick) {
            return;
        }
        let held = self.by_conversation.entry(pick.conversation).or_insert(pick);
        self.picks.remove(held);
        *held = pick.min(*held);
        self.picks.insert(*held);
        if self.picks.len() > size
            && let Some(last) = self.picks.pop_last()
        {
            self.by_conversation.remove(&last.conversation);
        }
    }
}

/// The calls that are largest by some measure. Whole numbers add up alike in any order.
#[derive(Default)]
struct Largest {
    queue: Queue,
    sum: u128,
}

impl Largest {
    fn offer(&mut self, pick: Pick, measure: Option<u64>, size: usize) {
        let Some(measure) = measure else { return };
        self.sum += u128::from(measure);
        self.queue.offer(Pick { rank: !measure, ..pick }, size);
    }

    /// Those in the top twentieth that are also half as large again as the mean.
    fn extremes(self) -> Vec<Pick> {
        let Queue { offered, picks, .. } = self.queue;
        let stands_out = |pick: &Pick| {
            self.sum > 0 && u128::from(!pick.rank) * u128::from(offered) * 2 >= self.sum * 3
        };
        let top = picks.into_iter().zip(0..offered.div_ceil(RARE));
        top.map(|(pick, _)| pick).take_while(stands_out).collect()
    }
}

/// Calls by tool or by tenant.
#[derive(Default)]
struct Groups(BTreeMap<String, Queue>);

impl Groups {
    fn offer(&mut self, pick: Pick, group: &str) {
        self.0.entry(group.to_owned()).or_default().offer(pick, PER_GROUP);
    }

    /// A call from each rare group in turn, the rarest first.
    fn rarest(self, calls: u64) -> Vec<Pick> {
        let rare = self.0.into_values().filter(|group| group.offered * RARE <= calls);
        let turns = rare.flat_map(|Queue { offered, picks, .. }| {
            picks.into_iter().enumerate().map(move |(turn, pick)| (turn, offered, pick))
        });
        turns.collect::<BTreeSet<_>>().into_iter().map(|(.., pick)| pick).collect()
    }
}

/// Chooses a sample. Its memory follows the sample's size and the number of tools and tenants.
#[derive(Default)]
pub(super) struct Sampler {
    seed: u64,
    size: usize,
    typical: Queue,
    marked: BTreeMap<Reason, Queue>,
    tools: Groups,
    tenants: Groups,
    costs: Largest,
    lengths: Largest,
    latencies: Largest,
}

impl Sampler {
    pub(super) fn new(seed: u64, size: usize) -> Self {
        Self { seed, size, ..Self::default() }
    }

    pub(super) fn offer(
        &mut self,
        captured: &Captured,
        cost: Option<Money>,
        contracts: &Contracts,
    ) {
        let Captured { call, prompt, identity, .. } = captured;
        let tie_break = Hasher::new("item").number(self.seed).field(identity.0).finish().prefix();
        let conversation = call.conversation.as_ref().map_or(tie_break, |id| {
            let tenant = call.tenant.as_deref().unwrap_or_default();
            Hasher::new("conversation").number(self.seed).field(tenant).field(id).finish().prefix()
        });
        let pick = Pick { rank: conversation, conversation, tie_break, call: identity.prefix() };
        self.typical.offer(pick, self.size);

        let breaks = |output| contracts.check(prompt, output).is_ok_and(|kept| kept.is_err());
        let has_contract = prompt.format != Format::Prose || prompt.uses_tools();
        let marks = [
            (Reason::Flagged, call.flags.iter().any(|flag| flag != RETRIED && flag != CACHE_HIT)),
            (Reason::Failed, call.error.is_some()),
            (Reason::Retried, call.flags.iter().any(|flag| flag == RETRIED)),
            (Reason::SchemaBreaking, has_contract && call.output().is_some_and(breaks)),
        ];
        for (reason, _) in marks.into_iter().filter(|(_, holds)| *holds) {
            self.marked.entry(reason).or_default().offer(pick, self.size);
        }

        let tools = call.output().into_iter().flat_map(|output| &output.tool_calls);
        for tool in tools.map(|tool| tool.name.as_str()).collect::<BTreeSet<_>>() {
            self.tools.offer(pick, tool);
        }
        if let Some(tenant) = &call.tenant {
            self.tenants.offer(pick, tenant);
        }

        let reply = call.reply.as_ref();
        let billed = reply.and_then(|reply| reply.usage).map_or(0, |usage| usage.input_tokens);
        let latency_ms = reply.and_then(|reply| reply.latency_ms);
        self.lengths.offer(pick, Some(billed.max(prompt.estimated_tokens())), self.size);
        self.costs.offer(pick, cost.map(|cost| whole(cost.to_f64() * 1e9)), self.size);
        self.latencies.offer(pick, latency_ms.map(whole), self.size);
    }

    /// How many calls were offered.
    pub(super) fn offered(&self) -> u64 {
        self.typical.offered
    }

    /// The prefix of each chosen call's identity, with why it was chosen.
    pub(super) fn finish(self) -> HashMap<u64, Reason> {
        let calls = self.offered();
        let marked = self.marked.into_iter();
        let marked = marked.map(|(reason, queue)| (reason, Vec::from_iter(queue.picks)));
        let edges = marked.chain([
            (Reason::RareTool, self.tools.rarest(calls)),
            (Reason::SmallTenant, self.tenants.rarest(calls)),
            (Reason::Costly, self.costs.extremes()),
            (Reason::LongContext, self.lengths.extremes()),
            (Reason::Slow, self.latencies.extremes()),
        ]);
        let mut edges: Vec<_> = edges.map(|(reason, picks)| (reason, picks.into_iter())).collect();
        let mut typical = self.typical.picks.into_iter();
        let (mut chosen, mut conversations) = (HashMap::new(), HashSet::new());
        let (kinds, mut edge_cases) = (edges.len(), 0);
        while chosen.len() < self.size {
            // A third are edge cases, or up to half until there can be one of each kind.
            let slots = chosen.len() + 1;
            let due = (slots / 3).max((slots / 2).min(kinds));
            let mut is_new = |pick: &Pick| conversations.insert(pick.conversation);
            let edge = (0..kinds).take_while(|_| edge_cases < due).find_map(|_| {
                let (reason, picks) = edges.first_mut()?;
                let found = picks.find(&mut is_new).map(|pick| (pick.call, *reason));
                edges.rotate_left(1);
                found
            });
            edge_cases += usize::from(edge.is_some());
            let typical = || typical.find(is_new).map(|pick| (pick.call, Reason::Typical));
            let Some((call, reason)) = edge.or_else(typical) else { break };
            chosen.insert(call, reason);
        }
        chosen
    }
}

#[expect(clippy::cast_possible_truncation, clippy::cast_sign_loss, reason = "the cast saturates")]
fn whole(measure: f64) -> u64 {
    measure as u64
}
