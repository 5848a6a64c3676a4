//! Running totals for one callsite.

use std::collections::{BTreeMap, BTreeSet};

use super::{Callsite, Contract, Latency, State, warnings::looks_like_a_judge};
use crate::{
    Digest, Money, Prompt, call::Fidelity, engine::Captured, privacy::Blocked, prompt::Format,
};

/// What a captured call can be used for.
#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub(crate) enum Fitness {
    /// It can be sent again, and the answers compared.
    Replayable,
    /// It can be sent again, and has no answer of its own.
    Sendable,
    Unfit,
}

/// Why a call cannot be replayed on any model.
#[derive(Debug)]
pub(super) enum Exclusion<'a> {
    Blocked(Blocked),
    NotLogged(&'a str),
    Unreplayable(&'a str),
    Failed,
    NoAnswer,
}

impl<'a> Exclusion<'a> {
    pub(super) fn of(captured: &'a Captured, admitted: Result<(), Blocked>) -> Option<Self> {
        let Captured { call, prompt, .. } = captured;
        match (admitted, &call.fidelity, &prompt.unreplayable) {
            (Err(blocked), ..) => Some(Self::Blocked(blocked)),
            (_, Fidelity::NotReplayable(why), _) => Some(Self::NotLogged(why)),
            (_, _, Some(why)) => Some(Self::Unreplayable(why)),
            _ if call.error.is_some() => Some(Self::Failed),
            _ if call.reply.is_none() => Some(Self::NoAnswer),
            _ => None,
        }
    }

    pub(super) fn fitness(&self) -> Fitness {
        match self {
            Self::Failed | Self::NoAnswer => Fitness::Sendable,
            Self::Blocked(_) | Self::NotLogged(_) | Self::Unreplayable(_) => Fitness::Unfit,
        }
    }

    fn reason(&self) -> &str {
        match self {
            Self::Blocked(blocked) => blocked.reason(),
            Self::NotLogged(why) | Self::Unreplayable(why) => why,
            Self::Failed => "the captured call failed",
            Self::NoAnswer => "no captured answer to compare with",
        }
    }
}

/// Calls, and what is known of their cost.
#[derive(Clone, Copy, Debug, Default)]
struct Spend {
    known: Money,
    priced: u64,
    unpriced: u64,
}

impl Spend {
    fn add(&mut self, cost: Option<Money>) {
        match cost {
            Some(cost) => (self.known, self.priced) = (self.known + cost, self.priced + 1),
            None => self.unpriced += 1,
        }
    }

    /// The share of `whole` by spend, or by calls where nothing is known to cost anything.
    fn share_of(self, whole: Self) -> f64 {
        let average = whole.known.per(whole.priced).unwrap_or_default();
        let weight = |spend: Self| spend.known + average * spend.unpriced;
        let calls = |spend: Self| (spend.priced + spend.unpriced) as f64;
        weight(self).share_of(weight(whole)).unwrap_or_else(|| calls(self) / calls(whole).max(1.0))
    }
}

#[derive(Debug, Default)]
pub(super) struct Tally {
    calls: u64,
    failed: u64,
    reconstructed: u64,
    all: Spend,
    replayable: Spend,
    latencies_ms: Vec<f32>,
    contracts: BTreeMap<Contract, u64>,
    models: BTreeMap<String, u64>,
    pub(super) prompt_versions: BTreeMap<String, u64>,
    tenants: BTreeSet<String>,
    blocked_tenants: BTreeSet<String>,
    excluded: BTreeMap<String, u64>,
    /// Whether the name is a label, or comes from a call that privacy admits.
    nameable: bool,
    /// How one of its prompts begins: that with the lowest identity, whatever the order of the logs.
    opening: Option<(Digest, String)>,
}

impl Tally {
    pub(super) fn add(
        &mut self,
        Captured { call, prompt, identity, .. }: &Captured,
        cost: Option<Money>,
        exclusion: Option<&Exclusion<'_>>,
    ) {
        const OPENING_CHARS: usize = 400;
        if self.opening.as_ref().is_none_or(|(lowest, _)| identity < lowest)
            && let Some(first) = prompt.messages.first()
        {
            self.opening = Some((*identity, first.text().chars().take(OPENING_CHARS).collect()));
        }
        self.calls += 1;
        self.failed += u64::from(call.error.is_some());
        if cost.is_some() || call.error.is_none() {
            self.all.add(cost);
        }
        #[expect(clippy::cast_possible_truncation, reason = "halves the memory kept for a call")]
        self.latencies_ms
            .extend(call.reply.as_ref().and_then(|reply| Some(reply.latency_ms? as f32)));
        *self.contracts.entry(contract(prompt)).or_default() += 1;
        count(&mut self.models, prompt.model.as_deref().unwrap_or("unknown"));
        if let Some(version) = &call.prompt_version {
            count(&mut self.prompt_versions, version);
        }
        self.nameable |=
            call.callsite.is_some() || !matches!(exclusion, Some(Exclusion::Blocked(_)));
        if let (Some(Exclusion::Blocked(_)), Some(tenant)) = (&exclusion, &call.tenant)
            && !self.blocked_tenants.contains(tenant)
        {
            self.blocked_tenants.insert(tenant.clone());
        }
        if let Some(exclusion) = exclusion {
            return count(&mut self.excluded, exclusion.reason());
        }
        self.replayable.add(cost);
        self.reconstructed += u64::from(call.fidelity != Fidelity::Exact);
        if let Some(tenant) = call.tenant.as_ref().filter(|&tenant| !self.tenants.contains(tenant))
        {
            self.tenants.insert(tenant.clone());
        }
    }

    pub(super) fn spend(&self) -> Option<Money> {
        (self.all.priced > 0).then_some(self.all.known)
    }

    /// What callsites are ranked by.
    pub(super) fn size(&self) -> (Money, u64) {
        (self.all.known, self.calls)
    }

    /// The callsite's figures. Whether it is shortlisted is still to be decided.
    pub(super) fn summarise(&self, name: String, all_spend: Option<Money>) -> Callsite {
        let latencies: Vec<f64> = self.latencies_ms.iter().copied().map(f64::from).collect();
        let commonest = self.contracts.iter().max_by_key(|(_, calls)| **calls);
        let opening = self.opening.as_ref().map_or("", |(_, text)| text);
        Callsite {
            likely_anchor: looks_like_a_judge(&name, opening),
            name,
            state: State::Skipped,
            reason: String::new(),
            calls: self.calls,
            spend_usd: self.spend(),
            unpriced_calls: self.all.unpriced,
            share: self.spend().zip(all_spend).and_then(|(own, all)| own.share_of(all)),
            latency_ms: Latency::of(&latencies),
            error_rate: self.failed as f64 / self.calls as f64,
            contract: commonest.map_or(Contract::Prose, |(contract, _)| *contract),
            models: self.models.clone(),
            replayable: self.replayable.priced + self.replayable.unpriced,
            reconstructed: self.reconstructed,
            replayable_spend_usd: self.replayable.known,
            replayable_share: self.replayable.share_of(self.all),
            tenants: self.tenants.clone(),
            blocked_tenants: &self.blocked_tenants - &self.tenants,
            excluded: self.excluded.clone(),
            private: !self.nameable,
        }
    }
}

fn contract(prompt: &Prompt) -> Contract {
    match prompt.format {
        _ if prompt.uses_tools() => Contract::Tools,
        Format::Prose => Contract::Prose,
        Format::Json | Format::Schema { .. } => Contract::Json,
    }
}

/// Counts one more `key`, and copies it only the first time.
pub(super) fn count(counts: &mut BTreeMap<String, u64>, key: &str) {
    match counts.get_mut(key) {
        Some(count) => *count += 1,
        None => drop(counts.insert(key.to_owned(), 1)),
    }
}
