//! What is reported of both models, whether or not a gate depends on it.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use valite_stats::{Interval, rate::Rate};

use crate::Money;

/// The aggregates of a whole dataset, or of one slice of it.
#[derive(Clone, Debug, Default, Deserialize, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Summary {
    /// The items.
    pub items: u64,
    /// The conversations that they come from, which are the unit of every interval.
    pub conversations: u64,
    /// How the candidate did.
    pub candidate: Measures,
    /// How the baseline did.
    pub baseline: Measures,
    /// How they compare, item by item.
    pub pairwise: Pairwise,
}

/// How one model did. A rate is over the conversations with a result, and `None` with none.
#[derive(Clone, Debug, Default, Deserialize, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Measures {
    /// The items that it answered or rejected.
    pub answered: u64,
    /// The items that were sent to it, or held back by a halt, and have no answer.
    pub unanswered: u64,
    /// The items that cannot go to it, by reason.
    pub skipped: BTreeMap<String, u64>,
    /// The answers that pass every check and rubric.
    pub quality: Option<Rate>,
    /// The answers that keep to their request's contract.
    pub compliance: Option<Rate>,
    /// The answers that are valid, of those that must be JSON.
    pub structured_output: Option<Rate>,
    /// The answers that would be valid only once a fence or prose is cut away, of the same.
    pub repair: Option<Rate>,
    /// The answers whose use of tools is valid, of those that were offered or called any.
    pub tool_calls: Option<Rate>,
    /// The answers that hold all their required facts, of those that have any.
    pub required_facts: Option<Rate>,
    /// The answers that hold disallowed content.
    pub disallowed: u64,
    /// The answers that refuse, by the provider's mark or by their wording.
    pub refusals: u64,
    /// The answers that leak a secret or personal data. `None` when redaction is off.
    pub leaks: Option<u64>,
    /// How long it took.
    pub latency_ms: Latency,
    /// What it cost.
    pub cost: Cost,
    /// How well it took the requests as they are.
    pub operations: Operations,
}

/// Latency in milliseconds. A figure is `None` if it is unknown or falls on a time-out.
#[derive(Clone, Copy, Debug, Default, Deserialize, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Latency {
    /// The median.
    pub p50: Option<f64>,
    /// The 95th percentile.
    pub p95: Option<f64>,
    /// The median time to the first token of a stream.
    pub first_token_p50: Option<f64>,
}

/// What a model cost, without the judge. A figure is `None` if any price is unknown.
#[derive(Clone, Copy, Debug, Default, Deserialize, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Cost {
    /// The mean cost of a call.
    pub per_call_usd: Option<Money>,
    /// The cost of all calls over the accepted tasks.
    pub per_accepted_usd: Option<Money>,
    /// The 95% interval of that, in dollars.
    pub per_accepted_interval: Option<Interval>,
}

/// Operational compatibility, in items.
#[derive(Clone, Debug, Default, Deserialize, Eq, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Operations {
    /// The requests that ask for a stream.
    pub streams_asked: u64,
    /// Those of them that were answered with one.
    pub streams_served: u64,
    /// The answers that ran past a stop sequence.
    pub stops_ignored: u64,
    /// The answers that reached their token limit.
    pub truncated: u64,
    /// The requests that got no answer in time.
    pub timeouts: u64,
    /// The requests that the model would not take.
    pub rejected: u64,
    /// The requests in which a parameter was dropped, renamed or adjusted, by the change.
    pub changes: BTreeMap<String, u64>,
}

/// The candidate against the baseline, in items.
#[derive(Clone, Copy, Debug, Default, Deserialize, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Pairwise {
    /// The candidate's answer is better.
    pub wins: u64,
    /// Neither is better.
    pub ties: u64,
    /// The baseline's answer is better.
    pub losses: u64,
    /// Neither is usable.
    pub bad: u64,
    /// It cannot be told.
    pub unanswered: u64,
    /// How many of these verdicts are the judge's.
    pub judged: u64,
    /// The candidate's share of the wins, with ties and bad pairs counting half.
    pub win_rate: Option<f64>,
}
