//! What may be relied on today, by judge, version and callsite.

use serde::{Deserialize, Serialize};
use valite_stats::{Verdict, scorecard::FEWEST_LABELS};

use crate::{
    Digest, Engine, Timestamp,
    engine::{EngineError, records},
};

const STANDINGS: &str = "judge_standing";

/// The stored calibration of one version of one judge at one callsite.
#[derive(Clone, Debug, Deserialize, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Standing {
    /// Whether it passed. Too few pairs to tell is inconclusive.
    pub verdict: Verdict,
    /// Its agreement with people's labels, if it was compared with any.
    pub kappa: Option<f64>,
    /// How many labels that was.
    pub labels: u64,
    /// The id of the calibration.
    pub calibration: String,
    /// When it was made.
    pub time: Timestamp,
}

impl Standing {
    /// The result of this calibration, made now and with no labels.
    pub fn new(calibration: impl Into<String>, verdict: Verdict) -> Self {
        let calibration = calibration.into();
        Self { verdict, kappa: None, labels: 0, calibration, time: Timestamp::now() }
    }

    /// Whether the judge was shown to be sound.
    pub fn passed(&self) -> bool {
        self.verdict == Verdict::Pass
    }

    /// Whether the judge was shown to be unsound, so that it may screen nothing in.
    pub fn failed(&self) -> bool {
        self.verdict == Verdict::Fail
    }

    fn completed_by(self, pooled: Self) -> Self {
        let borrows = self.labels < FEWEST_LABELS && pooled.labels > self.labels;
        let Self { kappa, labels, .. } = *if borrows { &pooled } else { &self };
        let decisive = if self.verdict == Verdict::Inconclusive { pooled } else { self };
        Self { kappa, labels, ..decisive }
    }
}

impl Engine {
    /// The newest calibration of a judge at `callsite`. Where that has too few pairs or too few
    /// labels, the one pooled over all callsites gives the verdict or the kappa.
    pub async fn standing(
        &self,
        judge: &str,
        version: &str,
        callsite: &str,
    ) -> Result<Option<Standing>, EngineError> {
        let own = self.stored_standing(judge, version, Some(callsite)).await?;
        Ok(match (own, self.stored_standing(judge, version, None).await?) {
            (Some(own), Some(pooled)) => Some(own.completed_by(pooled)),
            (own, pooled) => own.or(pooled),
        })
    }

    /// What [`set_standing`](Self::set_standing) last stored under exactly these names.
    pub async fn stored_standing(
        &self,
        judge: &str,
        version: &str,
        callsite: Option<&str>,
    ) -> Result<Option<Standing>, EngineError> {
        let series = self.series(judge, version, callsite);
        Ok(records::latest(self.store(), STANDINGS, &series).await?.map(|(_, standing)| standing))
    }

    /// Stores the calibration of a judge at `callsite`, or with `None` pooled over all callsites.
    pub async fn set_standing(
        &self,
        judge: &str,
        version: &str,
        callsite: Option<&str>,
        standing: &Standing,
    ) -> Result<(), EngineError> {
        let series = self.series(judge, version, callsite);
        records::push(self.store(), STANDINGS, &series, standing).await?;
        Ok(())
    }

    /// A hash, since the name of a callsite comes from the logs and a record cannot be erased.
    fn series(&self, judge: &str, version: &str, callsite: Option<&str>) -> String {
        // The criteria are part of a pairwise judge's prompt.
        let criteria = self.replay_config(callsite).criteria.filter(|_| self.judge(judge).is_ok());
        Digest::of(serde_json::json!([judge, version, callsite, criteria]).to_string()).to_string()
    }
}
