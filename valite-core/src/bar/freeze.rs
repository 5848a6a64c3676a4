//! Setting a bar.

use serde::{Deserialize, Serialize};
use valite_stats::bar::{self as stats, FEWEST_BASELINE_RUNS, Flag, Settings};

use super::{Proposal, Runs, Scores, scores::Gathered};
use crate::{
    Engine, Hasher, SetupError, Timestamp, Warning,
    engine::{EngineError, records},
    eval::Side,
    runner::Halt,
    store::{Record, StoreError},
};

/// A series for each name, whose versions are the bar's.
pub(super) const BARS: &str = "bar";

/// One version of a bar.
#[derive(Clone, Debug, Deserialize, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Bar {
    /// Its name.
    pub name: String,
    /// Its version, from 1.
    pub version: u64,
    /// When it was frozen.
    pub time: Timestamp,
    /// The baseline's runs.
    #[serde(flatten)]
    pub runs: Runs,
    /// Their scores, and the bar that follows.
    #[serde(flatten)]
    pub frozen: stats::Bar,
    /// What to be wary of, with what to do.
    pub warnings: Vec<Warning>,
}

/// How far freezing a bar came.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(untagged)]
pub enum Freezing {
    /// To the end.
    Frozen(Box<Bar>),
    /// Not to the end. The same call resumes it.
    Stopped {
        /// The runs so far.
        #[serde(flatten)]
        runs: Runs,
        /// Why it stopped.
        halt: Halt,
        /// What to know.
        warnings: Vec<Warning>,
    },
}

impl Engine {
    /// Freezes the baseline's scores as the next version of the bar called `name`.
    pub async fn freeze_bar(
        &self,
        name: &str,
        scores: Scores<'_>,
        settings: Settings,
    ) -> Result<Freezing, EngineError> {
        // Runs take time and money, so whatever can be refused is refused before the first.
        if name.trim().is_empty() {
            return Err(SetupError::new("a bar needs a name").into());
        }
        scores.validate()?;
        enough(scores.planned(), None)?;
        stats::freeze(&[0.0; FEWEST_BASELINE_RUNS], settings)?;

        let version = self.store().latest(BARS, name).await?.map_or(0, |last| last.version) + 1;
        let attempt = self.open_attempt(name, version, &scores).await?;
        let plan = Proposal::Unstated.plan();
        let Gathered { runs, scores, missed, mut warnings } =
            self.gather(&scores, &attempt, Side::Baseline, &plan).await?;
        let incomplete = missed.as_ref().map(|missed| {
            Warning::new("incomplete_runs", format!("{missed}; the bar rests on the others alone"))
        });
        if runs.ended() < runs.planned {
            let warnings = Vec::from_iter(incomplete);
            return Ok(Freezing::Stopped { runs, halt: Halt::interrupted(), warnings });
        }
        enough(runs.scored, missed.as_deref())?;

        let frozen = stats::freeze(&scores, settings)?;
        warnings.extend(frozen.flags.iter().map(|flag| advice(*flag, &frozen)));
        let (name, time) = (name.to_owned(), Timestamp::now());
        let mut bar = Bar { name: name.clone(), version, time, runs, frozen, warnings };
        let body = serde_json::to_string(&bar).map_err(StoreError::from)?;
        self.store().append(&Record { kind: BARS.to_owned(), name, version, body }).await?;
        bar.warnings.extend(incomplete);
        Ok(Freezing::Frozen(Box::new(bar)))
    }

    /// The newest version of the bar called `name`.
    pub async fn bar(&self, name: &str) -> Result<Bar, EngineError> {
        if let Some((_, bar)) = records::latest(self.store(), BARS, name).await? {
            return Ok(bar);
        }
        let known = self.store().list(BARS).await?;
        if known.is_empty() {
            let message = format!("unknown bar `{name}`; `valite bar freeze` sets one");
            return Err(SetupError::new(message).into());
        }
        Err(SetupError::unknown("bar", name, known.iter().map(|it| it.name.as_str())).into())
    }

    /// The attempt at this version that was interrupted, or else a new one. An attempt that ended
    /// with too few scores is not taken up again.
    async fn open_attempt(
        &self,
        name: &str,
        version: u64,
        scores: &Scores<'_>,
    ) -> Result<String, StoreError> {
        let planned = scores.planned() as u64;
        let mut hasher = Hasher::new("baseline runs");
        hasher
            .field(name)
            .number(version)
            .number(planned)
            .field(serde_json::to_vec(&scores.source(self.privacy()))?);
        loop {
            let attempt = hasher.field("next").finish().to_string();
            if self.runs_ended(&attempt).await? < planned {
                return Ok(attempt);
            }
        }
    }
}

fn enough(runs: usize, missed: Option<&str>) -> Result<(), SetupError> {
    if runs >= FEWEST_BASELINE_RUNS {
        return Ok(());
    }
    let missed = missed.map(|missed| format!("; {missed}")).unwrap_or_default();
    Err(SetupError::new(format!(
        "a bar needs at least {FEWEST_BASELINE_RUNS} complete runs, and this has {runs}{missed}"
    )))
}

fn advice(flag: Flag, bar: &stats::Bar) -> Warning {
    match (flag, bar.runs_needed) {
        (Flag::Saturated, _) => Warning::new(
            "saturated",
            "every run has the same score, so the metric may be too easy to tell models apart; \
             add harder cases, or say what loss is tolerable with `--min-margin`",
        ),
        (Flag::HighVariance, _) => Warning::new(
            "high_variance",
            "the scores vary by over a fifth of their mean, so a much worse candidate can pass; \
             put more cases in each run, or lower `--k`",
        ),
        (Flag::Underpowered, Some(needed)) => Warning::new(
            "underpowered",
            format!(
                "with {} runs even an equal candidate will often be inconclusive; \
                 freeze again with {needed} or more",
                bar.scores.len()
            ),
        ),
        (Flag::Underpowered, None) => Warning::new(
            "underpowered",
            "the margin is so narrow that 1,000 runs would seldom pass an equal candidate; \
             raise `--k` or `--min-margin`",
        ),
    }
}
