//! What a report can be of, and finding it in the state.

use std::fmt;

use serde::Serialize;

use crate::{
    Engine, Money, SetupError, Timestamp, Warning,
    bar::{Check, Proposal},
    calibration::Calibration,
    engine::EngineError,
    promotion::{Record, Trust},
    replay::Replay,
    runner::Halt,
    scorecard::Evaluation,
};

/// A stored result.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Subject {
    /// A screening of candidates on captured calls.
    Replay(Box<Replay>),
    /// A scorecard on a dataset.
    Evaluation(Box<Evaluation>),
    /// A test of judges.
    Calibration(Box<Calibration>),
    /// A change of route.
    Promotion(Box<Promotion>),
}

/// The kinds of [`Subject`].
#[derive(Clone, Copy, Debug, Eq, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Kind {
    /// [`Subject::Replay`]
    Replay,
    /// [`Subject::Evaluation`]
    Evaluation,
    /// [`Subject::Calibration`]
    Calibration,
    /// [`Subject::Promotion`]
    Promotion,
}

impl fmt::Display for Kind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Replay => "replay",
            Self::Evaluation => "evaluation",
            Self::Calibration => "calibration",
            Self::Promotion => "promotion",
        })
    }
}

/// A promotion, what became of it, and what it rests on.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Promotion {
    /// The record that made it.
    pub made: Record,
    /// The records that expanded or undid it, oldest first.
    pub later: Vec<Record>,
    /// Whether the whole ledger's chain of hashes verifies.
    pub intact: bool,
    /// The bar check that it passed.
    pub check: Option<Check>,
    /// The evaluation that it passed, or the replay whose plan it is.
    pub grounds: Option<Subject>,
}

impl From<Replay> for Subject {
    fn from(replay: Replay) -> Self {
        Self::Replay(Box::new(replay))
    }
}

impl From<Evaluation> for Subject {
    fn from(evaluation: Evaluation) -> Self {
        Self::Evaluation(Box::new(evaluation))
    }
}

impl From<Calibration> for Subject {
    fn from(calibration: Calibration) -> Self {
        Self::Calibration(Box::new(calibration))
    }
}

impl Subject {
    /// What it is.
    pub fn kind(&self) -> Kind {
        match self {
            Self::Replay(_) => Kind::Replay,
            Self::Evaluation(_) => Kind::Evaluation,
            Self::Calibration(_) => Kind::Calibration,
            Self::Promotion(_) => Kind::Promotion,
        }
    }

    /// Its id.
    pub fn id(&self) -> &str {
        match self {
            Self::Replay(it) => &it.run,
            Self::Evaluation(it) => &it.id,
            Self::Calibration(it) => &it.calibration,
            Self::Promotion(it) => &it.made.entry.promotion,
        }
    }

    /// When it was reached.
    pub fn time(&self) -> Timestamp {
        match self {
            Self::Replay(it) => it.time,
            Self::Evaluation(it) => it.time,
            Self::Calibration(it) => it.time,
            Self::Promotion(it) => it.made.entry.time,
        }
    }

    /// Whether its work was finished, and if not why, where that is kept.
    pub(super) fn progress(&self) -> (bool, Option<&Halt>) {
        match self {
            Self::Replay(it) => (it.complete, it.halt.as_ref()),
            Self::Evaluation(it) => (it.complete, it.halt.as_ref()),
            Self::Calibration(it) => (it.complete, it.halt.as_ref()),
            Self::Promotion(_) => (true, None),
        }
    }

    pub(super) fn spent(&self) -> Option<Money> {
        match self {
            Self::Replay(it) => it.spent_usd,
            Self::Evaluation(it) => it.spent_usd,
            Self::Calibration(it) => it.spent_usd,
            Self::Promotion(it) => it.grounds.as_ref()?.spent(),
        }
    }

    /// The run whose items are its evidence.
    pub(super) fn grounds(&self) -> &Self {
        match self {
            Self::Promotion(it) => it.grounds.as_ref().unwrap_or(self),
            _ => self,
        }
    }

    /// A halt's message may quote a provider, who may quote a request whose tenant is not known.
    /// Reports therefore give only its cause.
    pub(super) fn warnings(&self) -> Vec<Warning> {
        let mut warnings = match self {
            Self::Replay(it) => it.warnings.clone(),
            Self::Evaluation(it) => it.warnings.clone(),
            Self::Calibration(it) => it.warnings.clone(),
            Self::Promotion(it) => it.warnings(),
        };
        warnings.retain(|warning| !["stopped_early", "unanswered"].contains(&&*warning.code));
        warnings
    }
}

impl Promotion {
    fn warnings(&self) -> Vec<Warning> {
        let rerun = self.grounds.as_ref().filter(|run| run.time() > self.made.entry.time);
        let rerun = rerun.map(|run| {
            let message = format!(
                "{} {} has been run again since the promotion, and is shown as it is now; `valite \
                 audit --json` has the figures that were approved",
                run.kind(),
                run.id()
            );
            Warning::new("evidence_rerun", message)
        });
        let checked = self.check.iter().flat_map(|check| check.warnings.clone());
        let grounds = self.grounds.iter().flat_map(Subject::warnings);
        rerun.into_iter().chain(checked).chain(grounds).collect()
    }
}

impl Engine {
    /// Every replay, evaluation and calibration, oldest first.
    pub(super) async fn subjects(&self) -> Result<Vec<Subject>, EngineError> {
        let mut all: Vec<Subject> =
            self.past_replays().await?.into_iter().map(Into::into).collect();
        all.extend(self.evaluations().await?.into_iter().map(Into::into));
        all.extend(self.calibrations().await?.into_iter().map(Into::into));
        all.sort_by_key(Subject::time);
        Ok(all)
    }

    pub(super) async fn subject(&self, id: Option<&str>) -> Result<Subject, EngineError> {
        let mut runs = self.subjects().await?;
        let Some(id) = id else {
            let fix = "the state holds no run; check `--state`, or start with `valite replay`";
            return Ok(runs.pop().ok_or_else(|| SetupError::new(fix))?);
        };
        if let Some(place) = runs.iter().position(|run| run.id() == id) {
            return Ok(runs.swap_remove(place));
        }

        let audit = self.ledger().audit(None, &Trust::default()).await?;
        let mut records = audit.records.iter().filter(|it| it.entry.promotion == id).cloned();
        let Some(made) = records.next() else {
            let promotions = audit.records.iter().map(|record| &*record.entry.promotion);
            let known = runs.iter().map(Subject::id).chain(promotions);
            return Err(SetupError::unknown("run", id, known).into());
        };
        let later = records.collect();
        let check = match &made.entry.check {
            Some(check) => Some(self.bar_check(check).await?),
            None => None,
        };
        let plan = check.as_ref().and_then(|check| match &check.proposal {
            Proposal::Plan { run, .. } => Some(run),
            _ => None,
        });
        let grounds = made.entry.evaluation.as_ref().or(plan);
        let grounds = grounds.and_then(|id| runs.into_iter().find(|run| run.id() == id));
        let intact = audit.intact;
        Ok(Subject::Promotion(Box::new(Promotion { made, later, intact, check, grounds })))
    }
}
