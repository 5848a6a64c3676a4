//! Where scores come from, and running an eval so that finished runs are never lost.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::{
    Engine, SetupError, Warning,
    engine::records,
    eval::{Eval, Incomplete, Run, Side},
    privacy::Privacy,
    store::{Record, StoreError},
};

/// How many times an eval is run by default. Five runs seldom pass even an equal candidate.
pub const USUAL_RUNS: u32 = 20;
/// The most runs on one side. Each is resampled 2,000 times, and kept in the record.
pub(super) const MOST_RUNS: usize = 100_000;
/// A series for each attempt, whose versions are its runs.
const RUNS: &str = "bar-run";
/// Beyond this a number is no score, and its square could overflow.
pub(super) const LARGEST: f64 = 1e100;

pub(super) type Outcome = Result<f64, Incomplete>;

/// The scores of one side, or the means to get them.
pub struct Scores<'a>(pub(super) Supply<'a>);

pub(super) enum Supply<'a> {
    Given { name: String, outcomes: Vec<Outcome>, warnings: Vec<Warning> },
    Eval { eval: &'a dyn Eval, runs: u32 },
}

impl<'a> Scores<'a> {
    /// The scores of runs that are already done. `name` says where they are from.
    pub fn given(name: &str, scores: impl IntoIterator<Item = f64>) -> Self {
        let outcomes = scores.into_iter().map(Ok).collect();
        Self(Supply::Given { name: name.to_owned(), outcomes, warnings: Vec::new() })
    }

    /// The scores of so many runs of `eval`, one after another.
    pub fn of(eval: &'a dyn Eval, runs: u32) -> Self {
        Self(Supply::Eval { eval, runs })
    }

    pub(super) fn planned(&self) -> usize {
        match &self.0 {
            Supply::Given { outcomes, .. } => outcomes.len(),
            Supply::Eval { runs, .. } => *runs as usize,
        }
    }

    pub(super) fn validate(&self) -> Result<(), SetupError> {
        let fault = match (&self.0, self.planned()) {
            (Supply::Given { name, .. }, 0) => format!("{name} holds no scores"),
            (_, 0) => "the number of runs must be at least 1".to_owned(),
            (_, runs) if runs > MOST_RUNS => {
                format!("{runs} runs are over the limit of {MOST_RUNS}")
            }
            (Supply::Given { name, outcomes, .. }, _)
                if !outcomes.iter().flatten().all(|score| score.abs() <= LARGEST) =>
            {
                format!("{name} holds a score that is not a number from -1e100 to 1e100")
            }
            _ => return Ok(()),
        };
        Err(SetupError::new(fault))
    }

    /// Records are kept for good, and a command line can hold a key.
    pub(super) fn source(&self, privacy: &Privacy) -> Source {
        match &self.0 {
            Supply::Given { name, .. } => Source::Scores { name: name.clone() },
            Supply::Eval { eval, .. } => {
                let name = privacy.redact_text(eval.name()).into_owned();
                Source::Eval { name, version: eval.version().to_owned() }
            }
        }
    }
}

impl fmt::Debug for Scores<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Scores").field("runs", &self.planned()).finish_non_exhaustive()
    }
}

/// Where some scores came from.
#[derive(Clone, Debug, Deserialize, Eq, PartialEq, Serialize)]
#[serde(rename_all = "snake_case", tag = "kind")]
#[non_exhaustive]
pub enum Source {
    /// They were handed over.
    Scores {
        /// The file, or another name for them.
        name: String,
    },
    /// valite ran an eval for them.
    Eval {
        /// Its name.
        name: String,
        /// Its version.
        version: String,
    },
}

/// How the runs of one side went.
#[derive(Clone, Debug, Deserialize, Eq, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Runs {
    /// Where their scores came from.
    pub source: Source,
    /// How many were asked for.
    pub planned: usize,
    /// How many have a score.
    #[serde(rename = "runs")]
    pub scored: usize,
    /// Those that ended with none.
    pub incomplete: Vec<Missed>,
}

/// A run that ended with no score.
#[derive(Clone, Debug, Deserialize, Eq, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Missed {
    /// Its number, from 1.
    pub run: usize,
    /// What happened.
    pub reason: String,
}

impl Runs {
    pub(super) fn of(scores: &Scores<'_>, outcomes: &[Outcome], privacy: &Privacy) -> Self {
        let missed = |(outcome, run): (&Outcome, usize)| {
            Some(Missed { run, reason: outcome.as_ref().err()?.reason.clone() })
        };
        Self {
            source: scores.source(privacy),
            planned: scores.planned(),
            scored: outcomes.iter().flatten().count(),
            incomplete: outcomes.iter().zip(1..).filter_map(missed).collect(),
        }
    }

    /// How many have ended, with a score or without.
    pub fn ended(&self) -> usize {
        self.scored + self.incomplete.len()
    }
}

/// What an attempt has to show.
pub(super) struct Gathered {
    pub(super) runs: Runs,
    pub(super) scores: Vec<f64>,
    /// A sentence on the incomplete runs. It may quote them, so it is never stored.
    pub(super) missed: Option<String>,
    pub(super) warnings: Vec<Warning>,
}

impl Engine {
    /// The scores of `attempt`. An eval's runs are stored as they end, and never done twice.
    pub(super) async fn gather(
        &self,
        scores: &Scores<'_>,
        attempt: &str,
        side: Side,
        plan: &str,
    ) -> Result<Gathered, StoreError> {
        let (outcomes, warnings) = match &scores.0 {
            Supply::Given { outcomes, warnings, .. } => (outcomes.clone(), warnings.clone()),
            Supply::Eval { eval, runs } => {
                let mut outcomes: Vec<Outcome> = records::all(self.store(), RUNS, attempt).await?;
                for number in (1..=*runs).skip(outcomes.len()) {
                    let run = Run { side, number, plan };
                    let outcome = tokio::select! {
                        biased;
                        () = self.parts.interrupt.triggered() => break,
                        outcome = eval.run(&run) => outcome,
                    };
                    outcomes.push(self.keep_outcome(attempt, number, outcome).await?);
                }
                (outcomes, Vec::new())
            }
        };
        Ok(Gathered {
            runs: Runs::of(scores, &outcomes, self.privacy()),
            scores: outcomes.iter().flatten().copied().collect(),
            missed: describe_missed(&outcomes),
            warnings,
        })
    }

    /// How many runs of `attempt` have ended.
    pub(super) async fn runs_ended(&self, attempt: &str) -> Result<u64, StoreError> {
        Ok(self.store().latest(RUNS, attempt).await?.map_or(0, |last| last.version))
    }

    /// Stores a run. If another process has done the same one, the first to end stands.
    async fn keep_outcome(
        &self,
        attempt: &str,
        number: u32,
        outcome: Outcome,
    ) -> Result<Outcome, StoreError> {
        let outcome = match outcome {
            Ok(score) if score.is_nan() || score.abs() > LARGEST => {
                Err(Incomplete::new("gave a score that is not a finite number"))
            }
            outcome => outcome,
        };
        let (kind, name, version) = (RUNS.to_owned(), attempt.to_owned(), u64::from(number));
        let record = Record { kind, name, version, body: serde_json::to_string(&outcome)? };
        match self.store().append(&record).await {
            Err(StoreError::Conflict) => {
                let first = self.store().history(RUNS, attempt, version - 1, 1).await?;
                Ok(serde_json::from_str(&first.first().ok_or(StoreError::Conflict)?.body)?)
            }
            appended => appended.map(|()| outcome),
        }
    }
}

fn describe_missed(outcomes: &[Outcome]) -> Option<String> {
    let mut missed =
        outcomes.iter().zip(1..).filter_map(|(it, run)| Some((run, it.as_ref().err()?)));
    let (run, Incomplete { reason, detail }): (usize, _) = missed.next()?;
    let detail = if detail.is_empty() { String::new() } else { format!(": {detail}") };
    let (count, of) = (missed.count() + 1, outcomes.len());
    Some(format!("{count} of {of} runs had no score (run {run} {reason}{detail})"))
}
