//! What is known of a judge. `valite-judge` measures it, and replays and scorecards consult it.

use serde::{Deserialize, Serialize};

use crate::{
    Engine, Timestamp,
    engine::{EngineError, records},
};

const STANDINGS: &str = "judge_standing";

/// The stored calibration of one version of one judge at one callsite.
#[derive(Clone, Debug, Deserialize, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Standing {
    /// Whether it passed. Too few pairs to tell is inconclusive.
    pub verdict: valite_stats::Verdict,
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
    pub fn new(calibration: impl Into<String>, verdict: valite_stats::Verdict) -> Self {
        let calibration = calibration.into();
        Self { verdict, kappa: None, labels: 0, calibration, time: Timestamp::now() }
    }

    /// Whether the judge was shown to be sound.
    pub fn passed(&self) -> bool {
        self.verdict == valite_stats::Verdict::Pass
    }

    /// Whether the judge was shown to be unsound, so that it may screen nothing in.
    pub fn failed(&self) -> bool {
        self.verdict == valite_stats::Verdict::Fail
    }
}

impl Engine {
    /// The newest calibration of a judge at `callsite`, or else the one pooled over all callsites.
    pub async fn standing(
        &self,
        judge: &str,
        version: &str,
        callsite: &str,
    ) -> Result<Option<Standing>, EngineError> {
        for callsite in [Some(callsite), None] {
            let name = series(judge, version, callsite);
            if let Some((_, standing)) = records::latest(self.store(), STANDINGS, &name).await? {
                return Ok(Some(standing));
            }
        }
        Ok(None)
    }

    /// Stores the calibration of a judge at `callsite`, or with `None` pooled over all callsites.
    pub async fn set_standing(
        &self,
        judge: &str,
        version: &str,
        callsite: Option<&str>,
        standing: &Standing,
    ) -> Result<(), EngineError> {
        records::push(self.store(), STANDINGS, &series(judge, version, callsite), standing).await?;
        Ok(())
    }
}

fn series(judge: &str, version: &str, callsite: Option<&str>) -> String {
    serde_json::json!([judge, version, callsite]).to_string()
}
