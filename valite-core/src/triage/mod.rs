//! Ranks callsites by spend, and shortlists those worth replaying.

mod naming;
mod survey;
mod tally;
mod warnings;

use std::collections::{BTreeMap, BTreeSet, HashMap};

use serde::{Deserialize, Serialize};

pub use naming::callsite_name;
pub use survey::{ModelUse, Survey};
pub(crate) use tally::Fitness;
use tally::{Exclusion, Tally};
use warnings::Notes;

use crate::{
    Engine, Filter, Money, SetupError, Timestamp, Warning,
    engine::{Captured, EngineError},
};

/// What the logs hold.
#[derive(Clone, Debug, Deserialize, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Triage {
    /// The distinct calls that were read.
    pub calls: u64,
    /// The records that could not be read.
    pub unreadable: u64,
    /// The calls that repeated another, and were counted once.
    pub duplicates: u64,
    /// The cost of the calls whose cost is known. `None` if there are none.
    pub spend_usd: Option<Money>,
    /// The times of the first and last calls, if every call has one.
    pub period: Option<(Timestamp, Timestamp)>,
    /// The calls that privacy holds back, by reason.
    pub blocked: BTreeMap<String, u64>,
    /// The callsites, dearest first.
    pub callsites: Vec<Callsite>,
    /// What to know or fix.
    pub warnings: Vec<Warning>,
}

/// One place in the application that calls a model.
#[derive(Clone, Debug, Deserialize, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Callsite {
    /// Its name.
    pub name: String,
    /// Whether it is replayed.
    pub state: State,
    /// Why.
    pub reason: String,
    /// Its calls.
    pub calls: u64,
    /// The cost of those whose cost is known. `None` if there are none.
    pub spend_usd: Option<Money>,
    /// The calls that did not fail, and whose cost is unknown.
    pub unpriced_calls: u64,
    /// Its share of all known spend.
    pub share: Option<f64>,
    /// How long its calls took.
    pub latency_ms: Latency,
    /// The share of its calls that failed.
    pub error_rate: f64,
    /// What most of its answers must be.
    pub contract: Contract,
    /// Its calls, by the model asked for.
    pub models: BTreeMap<String, u64>,
    /// The calls that can be replayed.
    pub replayable: u64,
    /// How many of those were rebuilt from the log's own fields.
    pub reconstructed: u64,
    /// Their known cost.
    pub replayable_spend_usd: Money,
    /// Their share of its spend, with an unpriced call taken as an average one.
    pub replayable_share: f64,
    /// The tenants that they belong to.
    pub tenants: BTreeSet<String>,
    /// The tenants that have calls here, all of which privacy holds back.
    pub blocked_tenants: BTreeSet<String>,
    /// The other calls, by the reason that they cannot be replayed.
    pub excluded: BTreeMap<String, u64>,
    /// Whether it looks like one of the team's own judges.
    pub likely_anchor: bool,
    /// Whether the name holds text that privacy holds back or redacts, and so must not be stored.
    #[serde(skip)]
    pub(crate) private: bool,
}

/// Whether a callsite is replayed.
#[derive(Clone, Copy, Debug, Deserialize, Eq, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum State {
    /// It is.
    Shortlisted,
    /// The config says that it never is.
    Anchor,
    /// It is too small, or has nothing to replay.
    Skipped,
}

/// What an answer must be.
#[derive(Clone, Copy, Debug, Deserialize, Eq, Ord, PartialEq, PartialOrd, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Contract {
    /// Any text.
    Prose,
    /// JSON.
    Json,
    /// Text or tool calls.
    Tools,
}

/// The median and the 95th percentile, in milliseconds. A time-out has no figure.
#[derive(Clone, Copy, Debug, Default, Deserialize, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Latency {
    /// The median.
    pub p50: Option<f64>,
    /// The 95th percentile.
    pub p95: Option<f64>,
}

impl Latency {
    /// Summarises latencies, with infinity for a time-out.
    pub(crate) fn of(milliseconds: &[f64]) -> Self {
        let at = |q| {
            let estimate = valite_stats::latency::quantile(milliseconds, q).ok()?.estimate?;
            Some((estimate * 10.0).round() / 10.0)
        };
        Self { p50: at(0.5), p95: at(0.95) }
    }
}

/// Proof that triage shortlisted a callsite. The runner's calls can be made only from one, and
/// nothing outside this module can make one for an anchor:
///
/// ```compile_fail,E0423
/// use valite_core::triage::{Callsite, Shortlisted};
///
/// fn smuggle(anchor: &Callsite) -> Shortlisted<'_> {
///     Shortlisted(anchor)
/// }
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Shortlisted<'a>(&'a Callsite);

impl<'a> Shortlisted<'a> {
    /// The callsite.
    pub fn callsite(self) -> &'a Callsite {
        self.0
    }
}

impl Triage {
    pub(crate) fn shortlist(&self) -> impl Iterator<Item = Shortlisted<'_>> {
        let shortlisted = self.callsites.iter().filter(|site| site.state == State::Shortlisted);
        shortlisted.map(Shortlisted)
    }
}

impl Engine {
    /// Reads the logs once, and ranks their callsites. Nothing is sent or stored.
    pub async fn triage(&self, filter: &Filter) -> Result<Triage, EngineError> {
        self.triage_each(filter, |_, _, _| ()).await
    }

    /// Also hands over each call that could be replayed, with its cost.
    pub(crate) async fn triage_with(
        &self,
        filter: &Filter,
        mut take: impl FnMut(Captured, Option<Money>) + Send,
    ) -> Result<Triage, EngineError> {
        self.triage_each(filter, |captured, cost, fitness| {
            if fitness == Fitness::Replayable {
                take(captured, cost);
            }
        })
        .await
    }

    /// Also hands over every call, with its cost and what it is fit for.
    pub(crate) async fn triage_each(
        &self,
        filter: &Filter,
        mut take: impl FnMut(Captured, Option<Money>, Fitness) + Send,
    ) -> Result<Triage, EngineError> {
        let now = Timestamp::now();
        let mut tallies = HashMap::<String, Tally>::new();
        let mut notes = Notes::default();
        let mut scan = self.calls(filter);
        while let Some(captured) = scan.next().await? {
            let Captured { call, prompt, .. } = &captured;
            let cost = self.pricing().captured_cost(call, prompt);
            let exclusion = Exclusion::of(&captured, self.privacy().admit(call, prompt, now));
            notes.add(&captured, cost, exclusion.as_ref());
            let callsite = &captured.callsite;
            let tally = match tallies.get_mut(callsite) {
                Some(tally) => tally,
                None => tallies.entry(callsite.clone()).or_default(),
            };
            tally.add(&captured, cost, exclusion.as_ref());
            let fitness = exclusion.map_or(Fitness::Replayable, |it| it.fitness());
            take(captured, cost, fitness);
        }

        let mut warnings = scan.warnings();
        let spend_usd = tallies.values().filter_map(Tally::spend).reduce(|sum, more| sum + more);
        let mut tallies = Vec::from_iter(tallies);
        tallies.sort_by(|(a_name, a), (b_name, b)| (b.size(), a_name).cmp(&(a.size(), b_name)));
        let mut callsites = Vec::with_capacity(tallies.len());
        for (name, tally) in tallies {
            let mut callsite = tally.summarise(name, spend_usd);
            // Results keep a name for good. One that the config gives is the user's own choice.
            callsite.private |= !self.parts.callsites.contains_key(&callsite.name)
                && self.privacy().redact_text(&callsite.name) != callsite.name;
            (callsite.state, callsite.reason) = self.decide(&callsite);
            if callsite.state == State::Shortlisted {
                warnings.extend(warnings::about(&callsite, &tally));
            }
            callsites.push(callsite);
        }
        for name in scan.unmatched() {
            let known = callsites.iter().filter(|it| !it.private).map(|it| it.name.as_str());
            let unknown = SetupError::unknown("callsite", name, known);
            if self.is_anchor(name) {
                let place = "an anchor matches no call, so it protects nothing";
                return Err(unknown.at(place).into());
            }
            warnings.push(Warning::new("unknown_callsite", format!("in the config: {unknown}")));
        }
        warnings.extend(notes.warnings());
        warnings.extend(self.pricing().warnings());
        Ok(Triage {
            calls: callsites.iter().map(|callsite| callsite.calls).sum(),
            unreadable: scan.unreadable(),
            duplicates: scan.duplicates(),
            spend_usd,
            period: notes.period(),
            blocked: notes.blocked(),
            callsites,
            warnings,
        })
    }

    fn decide(&self, callsite: &Callsite) -> (State, String) {
        let min_share = self.parts.triage.min_share;
        if self.is_anchor(&callsite.name) {
            return (State::Anchor, "an anchor is never replayed".to_owned());
        }
        if callsite.replayable == 0 {
            let commonest = callsite.excluded.iter().max_by_key(|(_, calls)| **calls);
            let why = commonest.map(|(reason, _)| reason.as_str()).unwrap_or_default();
            return (State::Skipped, format!("nothing to replay: {why}"));
        }
        if callsite.private {
            let why = "its name holds personal data or a secret; if it may be stored, give it a \
                       section under [callsites]";
            return (State::Skipped, why.to_owned());
        }
        match callsite.share {
            _ if callsite.unpriced_calls > 0 => {
                (State::Shortlisted, "its spend is not fully known, so it may matter".to_owned())
            }
            Some(share) if share < min_share => {
                (State::Skipped, format!("under {}% of spend (`min_share`)", min_share * 100.0))
            }
            Some(share) => (State::Shortlisted, format!("{:.0}% of spend", share * 100.0)),
            None => (State::Shortlisted, "no spend to rank it by".to_owned()),
        }
    }
}
