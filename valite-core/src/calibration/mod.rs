//! What is known of a judge. `valite-judge` measures it, and replays and scorecards consult it.

mod family;
mod result;
mod specimen;
mod standing;

pub use family::family_warnings;
pub use result::{Agreement, Calibration, Finding, JudgeKind, Measurements, Probes, Sheet};
pub use specimen::{Example, Specimen};
pub use standing::Standing;

use crate::{
    Engine,
    engine::{EngineError, records},
};

const CALIBRATIONS: &str = "calibration";

impl Engine {
    /// The newest result of the calibration with this id.
    pub async fn calibration(&self, id: &str) -> Result<Calibration, EngineError> {
        records::named(self.store(), CALIBRATIONS, id).await
    }

    /// Every calibration, oldest first.
    pub async fn calibrations(&self) -> Result<Vec<Calibration>, EngineError> {
        Ok(records::newest_of_each(self.store(), CALIBRATIONS, |it: &Calibration| it.time).await?)
    }

    /// Stores a calibration. It cannot be erased, so its warnings must quote no reply.
    pub async fn save_calibration(&self, calibration: &Calibration) -> Result<(), EngineError> {
        records::push(self.store(), CALIBRATIONS, &calibration.calibration, calibration).await?;
        Ok(())
    }
}
