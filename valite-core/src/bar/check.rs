//! Checking a candidate against a bar.

use serde::{Deserialize, Serialize};
use valite_stats::{Verdict, bar as stats};

use super::{Bar, Proposal, Runs, Scores, Source, scores::Gathered};
use crate::{
    Engine, Hasher, Timestamp, Warning,
    engine::{EngineError, records},
    eval::Side,
    runner::Halt,
    store::{Record, StoreError},
};

/// A series for each bar's name. A check is added when it begins, and again when it stops.
pub(super) const CHECKS: &str = "bar-check";

/// A candidate's result against one version of a bar.
#[derive(Clone, Debug, Deserialize, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Check {
    /// Its id.
    #[serde(rename = "check")]
    pub id: String,
    /// The bar's name.
    pub name: String,
    /// The bar's version.
    pub version: u64,
    /// How many checks of any version of this bar were begun before it.
    pub earlier_checks: usize,
    /// When it began.
    pub time: Timestamp,
    /// The change that was measured.
    pub proposal: Proposal,
    /// Whether every run has ended.
    pub complete: bool,
    /// The candidate's runs.
    #[serde(flatten)]
    pub runs: Runs,
    /// Their scores.
    pub scores: Vec<f64>,
    /// The verdict, with its interval. It is a pass only if every run has a score.
    #[serde(flatten)]
    pub outcome: stats::Check,
    /// Why it stopped before its end. The same call resumes it.
    pub halt: Option<Halt>,
    /// What to know.
    pub warnings: Vec<Warning>,
}

impl Check {
    /// Whether the candidate is shown to be within the margin.
    pub fn passed(&self) -> bool {
        self.outcome.verdict == Verdict::Pass
    }

    /// Whether `next` would only do this check's remaining runs.
    fn is_resumed_by(&self, next: &Self) -> bool {
        !self.complete
            && matches!(self.runs.source, Source::Eval { .. })
            && (self.version, &self.runs.source, self.runs.planned)
                == (next.version, &next.runs.source, next.runs.planned)
    }
}

impl Engine {
    /// Checks a candidate's scores against the newest version of the bar called `name`.
    ///
    /// An interrupted check is resumed, unless another of the same proposal has begun since. One
    /// that has ended never lends its runs to the next.
    pub async fn check_bar(
        &self,
        name: &str,
        scores: Scores<'_>,
        proposal: Proposal,
    ) -> Result<Check, EngineError> {
        let bar = self.bar(name).await?;
        scores.validate()?;
        let begun = self.begin_check(&bar, &scores, &proposal).await?;
        let Gathered { runs, scores, missed, mut warnings } =
            self.gather(&scores, &begun.id, Side::Candidate, &proposal.plan()).await?;

        let complete = runs.ended() == runs.planned;
        let mut outcome = stats::gate(&bar.frozen, &scores, self.seed())?;
        // The runs that are missing may be just the ones that would have scored badly.
        if !complete || (outcome.verdict == Verdict::Pass && runs.scored < runs.planned) {
            outcome.verdict = Verdict::Inconclusive;
        }
        let halt = (!complete).then(Halt::interrupted);
        let mut check = Check { complete, runs, scores, outcome, halt, ..begun };
        warnings.extend(cautions(&bar, &check));
        check.warnings = warnings;
        records::push(self.store(), CHECKS, name, &check).await?;
        check.warnings.extend(missed.map(|missed| {
            let message = format!("{missed}; a check passes only when every run has one");
            Warning::new("incomplete_runs", message)
        }));
        Ok(check)
    }

    /// Puts a check on record before it has a result, or finds the one to resume.
    async fn begin_check(
        &self,
        bar: &Bar,
        scores: &Scores<'_>,
        proposal: &Proposal,
    ) -> Result<Check, EngineError> {
        loop {
            let log: Vec<Check> = records::all(self.store(), CHECKS, &bar.name).await?;
            let version = log.len() as u64 + 1;
            let earlier = super::history::as_they_stand(log);
            let time = Timestamp::now();
            let mut id = Hasher::new("bar check");
            id.field(&bar.name).number(version).field(time.as_nanosecond().to_le_bytes());
            let check = Check {
                id: id.finish().short(),
                name: bar.name.clone(),
                version: bar.version,
                earlier_checks: earlier.len(),
                time,
                proposal: proposal.clone(),
                complete: false,
                runs: Runs::of(scores, &[], self.privacy()),
                scores: Vec::new(),
                outcome: stats::gate(&bar.frozen, &[], self.seed())?,
                halt: None,
                warnings: Vec::new(),
            };
            let last = earlier.into_iter().rfind(|it| it.proposal == *proposal);
            if let Some(interrupted) = last.filter(|last| last.is_resumed_by(&check)) {
                return Ok(interrupted);
            }
            let body = serde_json::to_string(&check).map_err(StoreError::from)?;
            let record = Record { kind: CHECKS.to_owned(), name: bar.name.clone(), version, body };
            match self.store().append(&record).await {
                Err(StoreError::Conflict) => {}
                appended => return Ok(appended.map(|()| check)?),
            }
        }
    }
}

fn cautions(bar: &Bar, check: &Check) -> impl Iterator<Item = Warning> {
    let saturated = check.outcome.could_score_worse.map(|share| {
        let message = format!(
            "the baseline's score never varied and no run scored worse, but up to {:.0}% of runs \
             could still score lower",
            share * 100.0
        );
        Warning::new("saturated", message)
    });
    let repeated = (check.earlier_checks > 0).then(|| {
        let message = format!(
            "this is check {} of `{}`, and each try is another chance of a false pass; \
             `valite bar history` lists them",
            check.earlier_checks + 1,
            bar.name
        );
        Warning::new("earlier_checks", message)
    });
    let changed = match (&bar.runs.source, &check.runs.source) {
        (then @ Source::Eval { .. }, now @ Source::Eval { .. }) if then != now => {
            Some(Warning::new(
                "eval_changed",
                "the eval is not the one that the bar was frozen with; if it measures something else, \
             freeze the bar again",
            ))
        }
        _ => None,
    };
    [saturated, repeated, changed].into_iter().flatten()
}
