//! The list of past runs.

use serde::Serialize;

use super::{Kind, Subject};
use crate::{Engine, Money, Timestamp, Warning, engine::EngineError};

/// Every replay, evaluation and calibration in the state.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Runs {
    /// The runs, oldest first.
    pub runs: Vec<ListedRun>,
    /// What to know.
    pub warnings: Vec<Warning>,
}

/// A run in brief.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct ListedRun {
    /// Its id.
    pub run: String,
    /// What it is.
    pub kind: Kind,
    /// When its result was reached.
    pub time: Timestamp,
    /// Whether all its work was done.
    pub complete: bool,
    /// What it cost, if all of that is known.
    pub spent_usd: Option<Money>,
    /// The replay that it scored again.
    pub rescored_from: Option<String>,
    /// Its answer, in a sentence.
    pub summary: String,
}

impl From<&Subject> for ListedRun {
    fn from(subject: &Subject) -> Self {
        Self {
            run: subject.id().to_owned(),
            kind: subject.kind(),
            time: subject.time(),
            complete: subject.progress().0,
            spent_usd: subject.spent(),
            rescored_from: match subject {
                Subject::Replay(replay) => replay.rescored_from.clone(),
                _ => None,
            },
            summary: subject.outline().headline,
        }
    }
}

impl Engine {
    /// Lists the replays, evaluations and calibrations.
    pub async fn runs(&self) -> Result<Runs, EngineError> {
        let runs = self.subjects().await?.iter().map(ListedRun::from).collect();
        Ok(Runs { runs, warnings: Vec::new() })
    }
}
