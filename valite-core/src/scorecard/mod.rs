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
pub use forecast::EvaluationDryRun;
pub use gate::{Figure, Gate};
pub use measures::{Cost, Latency, Measures, Operations, Pairwise, Summary};
pub use run::EvaluationRequest;

use crate::{
    Engine,
    engine::{EngineError, records},
};

/// The kind of record that holds an [`Evaluation`], under its id.
const EVALUATIONS: &str = "evaluation";

impl Engine {
    /// The evaluation with this id, as its latest run left it.
    pub async fn evaluation(&self, id: &str) -> Result<Evaluation, EngineError> {
        records::named(self.store(), EVALUATIONS, id).await
    }

    /// Every evaluation, oldest first.
    pub async fn evaluations(&self) -> Result<Vec<Evaluation>, EngineError> {
        Ok(records::newest_of_each(self.store(), EVALUATIONS, |it: &Evaluation| it.time).await?)
    }
}
