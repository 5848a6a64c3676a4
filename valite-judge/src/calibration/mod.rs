//! Measuring whether a judge can be trusted.
//!
//! The pairwise judge is shown captured answers against fresh ones of the same model, where any
//! preference is bias, and against spoiled copies, where the right verdict is known. With
//! [`Labels`] it is also compared with people. A rubric is measured against labels alone.
//!
//! ```no_run
//! use valite_judge::calibration::{CalibrationOptions, PreparedCalibration};
//!
//! # async fn example(engine: valite_core::Engine) -> Result<(), Box<dyn std::error::Error>> {
//! let prepared = PreparedCalibration::new(&engine, CalibrationOptions::default()).await?;
//! assert!(prepared.warnings().is_empty(), "nothing has been spent yet");
//! let calibration = prepared.run().await?;
//! # Ok(())
//! # }
//! ```

mod assess;
mod desk;
mod labels;
mod plan;
mod probes;
mod run;
mod sheet;
mod standings;
mod trial;

use std::sync::Arc;

use valite_core::Filter;

pub use labels::Labels;
pub use plan::PreparedCalibration;
pub use sheet::PreparedSheet;
pub use valite_core::calibration::{Calibration, Sheet};

use crate::Rubric;

/// What to calibrate, and on what.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct CalibrationOptions {
    /// Which calls to sample.
    pub filter: Filter,
    /// How many to take at each callsite: by default 30, or 50 for a sheet.
    pub sample: Option<usize>,
    /// The rubric to calibrate, in place of the pairwise judges.
    pub rubric: Option<Arc<Rubric>>,
    /// People's labels.
    pub labels: Option<Labels>,
}
