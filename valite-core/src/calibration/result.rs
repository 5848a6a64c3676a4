//! The results of `calibrate`. They hold no captured text.

use serde::{Deserialize, Serialize};
use valite_stats::{Measure, Verdict, rate::Rate};

use crate::{Money, Timestamp, Warning, runner::Halt};

/// What a calibration found.
#[derive(Clone, Debug, Deserialize, PartialEq, Serialize)]
pub struct Calibration {
    /// Its id. The same judges, calls and labels give the same one.
    pub calibration: String,
    /// When it ended.
    pub time: Timestamp,
    /// Whether it is complete, and every judge passed everywhere.
    pub passed: bool,
    /// Whether it ran to its end. If not, it changed no judge's standing.
    pub complete: bool,
    /// Why it ended early.
    pub halt: Option<Halt>,
    /// The pooled figures of the first judge.
    #[serde(flatten)]
    pub pooled: Measurements,
    /// For each judge, the finding pooled over its callsites, and then that of each.
    pub results: Vec<Finding>,
    /// What it cost, resumes included. `None` if any of that is unknown.
    pub spent_usd: Option<Money>,
    /// What to know or fix.
    pub warnings: Vec<Warning>,
}

impl Calibration {
    /// The worst verdict of any judge anywhere. Work that ended early is inconclusive.
    pub fn verdict(&self) -> Verdict {
        match self.results.iter().any(|finding| finding.verdict == Verdict::Fail) {
            _ if self.passed => Verdict::Pass,
            true if self.complete => Verdict::Fail,
            _ => Verdict::Inconclusive,
        }
    }
}

/// How one judge did at one callsite, or at all of them together.
#[derive(Clone, Debug, Deserialize, PartialEq, Serialize)]
pub struct Finding {
    /// The judge's name, or the rubric's.
    pub judge: String,
    /// Its version.
    pub version: String,
    /// What it does.
    pub kind: JudgeKind,
    /// The callsite, or `None` for all of them together.
    pub callsite: Option<String>,
    /// Whether the judge may be relied on here.
    pub verdict: Verdict,
    /// Why, in a few words.
    pub reason: String,
    /// The figures.
    #[serde(flatten)]
    pub measured: Measurements,
}

/// The kinds of judge.
#[derive(Clone, Copy, Debug, Deserialize, Eq, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum JudgeKind {
    /// It compares two answers.
    Pairwise,
    /// It passes or fails one, and is measured against labels alone.
    Rubric,
}

/// The figures of a [`Finding`].
#[derive(Clone, Debug, Default, Deserialize, PartialEq, Serialize)]
pub struct Measurements {
    /// Whether there are too few pairs to pass, or for a rubric too few labels.
    pub underpowered: bool,
    /// The judged pairs of a captured and a fresh answer of the incumbent.
    pub pairs: u64,
    /// The pairs left out because both answers were the same.
    pub identical: u64,
    /// The pairs left out because the incumbent or the judge gave no answer.
    pub unanswered: u64,
    /// How far either arm's share of wins lies from a half, ties counting half.
    pub arm_deviation: Option<f64>,
    /// Whether the judge is shown to prefer one arm.
    pub arm_biased: bool,
    /// The share of pairs on which both orders agree.
    pub swap_agreement: Option<f64>,
    /// How the known-answer probes went.
    pub probes: Probes,
    /// Cohen's kappa against the labels of this calibration.
    pub kappa: Option<f64>,
    /// The comparison with those labels, if there were any.
    pub labels: Option<Agreement>,
}

/// How the known-answer probes went. An unanswered one is neither right nor wrong.
#[derive(Clone, Copy, Debug, Default, Deserialize, Eq, PartialEq, Serialize)]
pub struct Probes {
    /// Those that the judge got right.
    pub right: u32,
    /// Those that it got wrong.
    pub wrong: u32,
    /// Those that were made.
    pub of: u32,
}

/// How a judge compares with people's labels.
#[derive(Clone, Debug, Default, Deserialize, PartialEq, Serialize)]
pub struct Agreement {
    /// The labelled items that the judge answered.
    pub compared: u64,
    /// Those that it did not.
    pub unanswered: u64,
    /// The share on which it gave the same label.
    pub agreement: Option<Rate>,
    /// Cohen's kappa: 1 is full agreement, and 0 what chance gives.
    pub kappa: Option<Measure>,
    /// The share of its single votes that match the label.
    pub vote_accuracy: Option<f64>,
    /// The share of pairs on which both orders agree.
    pub swap_agreement: Option<f64>,
    /// The share of votes for the answer shown first, minus that for the second.
    pub position_bias: Option<Measure>,
    /// How much more often it overrules people towards the longer answer than the shorter.
    pub verbosity_preference: Option<Measure>,
    /// Of the items that people call bad, the share that it does too.
    pub bad_recall: Option<Rate>,
    /// How many of those it missed.
    pub missed_bad: u64,
}

/// The result of making a sheet for people to label.
#[derive(Clone, Debug, Deserialize, PartialEq, Serialize)]
pub struct Sheet {
    /// Its rows. Work that ended early has none.
    pub rows: u64,
    /// The rubric whose answers they are, if they are not pairs.
    pub rubric: Option<String>,
    /// Why the work ended early.
    pub halt: Option<Halt>,
    /// What the answers cost. `None` if any of that is unknown.
    pub spent_usd: Option<Money>,
    /// What to know or fix.
    pub warnings: Vec<Warning>,
}
