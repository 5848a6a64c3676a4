//! What a replay reports. None of it is captured text, so it is stored for good.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};
use valite_stats::Interval;

use super::Plan;
use crate::{
    Filter, Money, Timestamp, Warning,
    provider::Change,
    runner::{Halt, Spending},
    triage::Latency,
};

/// The result of a replay.
#[derive(Clone, Debug, Deserialize, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Replay {
    /// The run's id. Resuming keeps it.
    pub run: String,
    /// The run whose sample and answers this one scored again, if it asked for none of its own.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub rescored_from: Option<String>,
    /// When this result was reached.
    pub time: Timestamp,
    /// Whether all the work was done. If not, the same replay resumes it.
    pub complete: bool,
    /// Why it was not.
    pub halt: Option<Halt>,
    /// The cost of the run, resumes included, or `None` if any of it is unknown.
    pub spent_usd: Option<Money>,
    /// What was sent, and what was reused.
    pub spending: Spending,
    /// The seed of the sample.
    pub seed: u64,
    /// Which calls were looked at.
    pub filter: Filter,
    /// A result for each callsite and candidate, the largest possible saving first.
    pub results: Vec<Screening>,
    /// What could move, and what that would save.
    pub plan: Plan,
    /// What to know or fix.
    pub warnings: Vec<Warning>,
}

/// How one candidate did at one callsite.
#[derive(Clone, Debug, Default, Deserialize, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Screening {
    /// The callsite.
    pub callsite: String,
    /// The candidate.
    pub candidate: String,
    /// Whether it holds up.
    pub verdict: Verdict,
    /// Why, in a phrase.
    pub reason: String,
    /// What would probably settle an inconclusive result.
    pub next_step: Option<NextStep>,
    /// The conversations that entered the test.
    pub items: u64,
    /// Their calls. Each is a win, a tie, a loss, bad or unanswered.
    pub calls: u64,
    /// The calls with no result, through no fault of the candidate's.
    pub unanswered: u64,
    /// The calls that could not be tried, by reason: those of the whole log that no model could be
    /// sent, and those of the sample that this one could not.
    pub skipped: BTreeMap<String, u64>,
    /// The share of the callsite's spend that is on calls like those tried.
    pub tested_share: f64,
    /// The share of its answers that keep to the request's contract. A request that it rejected
    /// counts as one that does not.
    pub compliance: Option<f64>,
    /// The share that do not, but would once a fence or prose is cut from around their JSON.
    pub repairable: Option<f64>,
    /// The compliance of the captured answers to the same calls.
    pub incumbent_compliance: Option<f64>,
    /// Its quality against the incumbent's.
    pub quality: Quality,
    /// The time of its calls alone.
    pub latency_ms: Latency,
    /// The time to the first token of its streamed calls.
    pub first_token_ms: Latency,
    /// The time of the control arm's calls, or else of the captured ones.
    pub incumbent_latency_ms: Latency,
    /// What it costs.
    pub cost: Cost,
    /// The calls that were lost, bad or unanswered, by the kind of reason.
    pub failures: BTreeMap<String, u64>,
    /// How requests had to change for it.
    pub changes: BTreeSet<Change>,
}

/// Whether a candidate holds up at a callsite.
#[derive(Clone, Copy, Debug, Default, Deserialize, Eq, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Verdict {
    /// It is shown to be within the margin.
    ScreenedIn,
    /// It is shown to be worse.
    ScreenedOut,
    /// Neither is shown.
    Inconclusive,
    /// It was not tried.
    #[default]
    Skipped,
}

/// What would probably settle an inconclusive result.
#[derive(Clone, Debug, Deserialize, PartialEq, Serialize)]
#[non_exhaustive]
pub struct NextStep {
    /// What to do.
    pub advice: String,
    /// How many more items it would take, where more items would help.
    pub items: Option<u64>,
    /// What they would cost.
    pub cost_usd: Option<Money>,
}

/// A candidate's quality, less the incumbent's, on a scale from -1 to 1.
#[derive(Clone, Debug, Deserialize, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Quality {
    /// What measured it.
    pub method: QualityMethod,
    /// The judge and the graders, each with its version.
    pub measured_by: BTreeMap<String, String>,
    /// Whether the incumbent answered afresh, and not only in the logs.
    pub control: bool,
    /// The mean over answered calls. Stopping early biases it, so go by the interval.
    pub difference: Option<f64>,
    /// The 95% interval of the true difference.
    pub interval: Interval,
    /// How far below zero the difference may be.
    pub margin: f64,
    /// The calls that the candidate answered better.
    pub wins: u64,
    /// Those that neither answered better. A proxy cannot tell better from worse, so under
    /// [`QualityMethod::F1`] every compliant answer is counted here.
    pub ties: u64,
    /// Those that it answered worse.
    pub losses: u64,
    /// Those for which both answers were unusable.
    pub bad: u64,
    /// The mean overlap with the captured answers, under [`QualityMethod::F1`].
    pub mean_f1: Option<f64>,
}

/// Nothing is known.
impl Default for Quality {
    fn default() -> Self {
        Self {
            method: QualityMethod::default(),
            measured_by: BTreeMap::new(),
            control: false,
            difference: None,
            interval: Interval { lower: -1.0, upper: 1.0 },
            margin: 0.0,
            wins: 0,
            ties: 0,
            losses: 0,
            bad: 0,
            mean_f1: None,
        }
    }
}

/// What quality is measured by.
#[derive(Clone, Copy, Debug, Default, Deserialize, Eq, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum QualityMethod {
    /// A pairwise judge, after any graders.
    Judge,
    /// Graders alone.
    Graders,
    /// Token overlap with the captured answer, which is a weak proxy.
    #[default]
    F1,
}

/// What a candidate's calls cost. A figure is `None` if any cost in it is unknown.
#[derive(Clone, Copy, Debug, Default, Deserialize, Eq, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Cost {
    /// For one answer.
    pub per_call_usd: Option<Money>,
    /// For one answer that was neither lost nor bad, with the others paid for too.
    pub per_accepted_usd: Option<Money>,
    /// For the captured answers to the same calls.
    pub incumbent_per_call_usd: Option<Money>,
}
