//! A team's own measure of a whole run, which the quality bar is set and checked with.

use async_trait::async_trait;
use serde::{Deserialize, Serialize};

/// Runs a team's evaluation from start to end, and scores it however it likes.
#[async_trait]
pub trait Eval: Send + Sync {
    /// What it is, for the record: a command line, say.
    fn name(&self) -> &str;

    /// Changes whenever what it measures does. Runs are resumed only within one version.
    fn version(&self) -> &str;

    /// Does one run. Dropping the future must stop the work.
    async fn run(&self, run: &Run<'_>) -> Result<f64, Incomplete>;
}

/// One run of an [`Eval`].
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Run<'a> {
    /// What is measured.
    pub side: Side,
    /// Which run this is, from 1.
    pub number: u32,
    /// The plan to apply, as JSON. Its `routes` map callsites or aliases to models, and are empty
    /// for the baseline.
    pub plan: &'a str,
}

impl<'a> Run<'a> {
    /// The run with this `number` on one `side`, for trying an [`Eval`] outside the engine.
    pub fn new(side: Side, number: u32, plan: &'a str) -> Self {
        Self { side, number, plan }
    }
}

/// The two things that a bar compares.
#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub enum Side {
    /// The models in use today.
    Baseline,
    /// The proposed change.
    Candidate,
}

impl Side {
    /// `baseline` or `candidate`.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Baseline => "baseline",
            Self::Candidate => "candidate",
        }
    }
}

/// Why a run has no score.
#[derive(Clone, Debug, Deserialize, Eq, PartialEq, Serialize, thiserror::Error)]
#[error("{reason}")]
#[non_exhaustive]
pub struct Incomplete {
    /// What happened. It is kept for good, so it quotes nothing that the run printed.
    pub reason: String,
    /// The run's last words, which are shown and never stored.
    #[serde(skip)]
    pub detail: String,
}

impl Incomplete {
    /// A run that ended for this reason.
    pub fn new(reason: impl Into<String>) -> Self {
        Self { reason: reason.into(), detail: String::new() }
    }

    /// Adds the run's last words.
    #[must_use]
    pub fn with_detail(self, detail: impl Into<String>) -> Self {
        Self { detail: detail.into(), ..self }
    }
}
