//! Compares a candidate with an alias's current model on one version of a dataset.
//!
//! The result is an [`Evaluation`], which a promotion needs. Nothing in it passes by default: a
//! gate passes only if it would with every missing answer at its worst, and fails only if it would
//! with every one at its best.
//!
//! ```
//! use valite_core::scorecard::EvaluationRequest;
//!
//! # async fn gate(engine: valite_core::Engine) -> Result<(), valite_core::engine::EngineError> {
//! let request = EvaluationRequest::new("support-fast", "support", "acme/small");
//! let evaluation = engine.evaluate(&request).await?;
//! for gate in evaluation.gates.iter().filter(|gate| gate.blocks) {
//!     assert!(!evaluation.passed, "`{}` is {}", gate.name, gate.verdict);
//! }
//! # Ok(()) }
//! ```

mod cautions;
mod cohort;
mod config;
mod decision;
mod evaluation;
mod exhibit;
mod forecast;
mod gate;
mod marking;
mod measures;
mod outcome;
mod panel;
mod plan;
mod rules;
mod run;
mod summary;
mod trial;

pub use config::ScorecardConfig;
pub use evaluation::{
    Baseline, Coverage, DatasetUsed, Evaluation, FailedItem, GraderKind, GraderUsed, Slice,
    SliceKind,
};
pub use forecast::Forecast;
pub use gate::{Figure, Gate};
pub use measures::{Cost, Latency, Measures, Operations, Pairwise, Summary};
pub use run::EvaluationRequest;

use crate::{
    Engine, SetupError,
    engine::{EngineError, records},
    store::StoreError,
};

/// The kind of record that holds an [`Evaluation`], under its id.
pub const EVALUATIONS: &str = "evaluation";

impl Engine {
    /// The evaluation with this id, as its latest run left it.
    pub async fn evaluation(&self, id: &str) -> Result<Evaluation, EngineError> {
        if let Some((_, evaluation)) = records::latest(self.store(), EVALUATIONS, id).await? {
            return Ok(evaluation);
        }
        let known = self.store().list(EVALUATIONS).await?;
        Err(SetupError::unknown("evaluation", id, known.iter().map(|it| it.name.as_str())).into())
    }

    /// Every evaluation, oldest first.
    pub async fn evaluations(&self) -> Result<Vec<Evaluation>, EngineError> {
        let records = self.store().list(EVALUATIONS).await?;
        let read = records.iter().map(|record| serde_json::from_str(&record.body));
        let mut all: Vec<Evaluation> = read.collect::<Result<_, _>>().map_err(StoreError::from)?;
        all.sort_by_key(|evaluation| evaluation.time);
        Ok(all)
    }
}
