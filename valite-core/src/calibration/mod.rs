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
    store::StoreError,
};

const CALIBRATIONS: &str = "calibration";

impl Engine {
    /// The newest result of the calibration with this id.
    pub async fn calibration(&self, id: &str) -> Result<Option<Calibration>, EngineError> {
        let latest = records::latest(self.store(), CALIBRATIONS, id).await?;
        Ok(latest.map(|(_, calibration)| calibration))
    }

    /// Every calibration, oldest first.
    pub async fn calibrations(&self) -> Result<Vec<Calibration>, EngineError> {
        let records = self.store().list(CALIBRATIONS).await?;
        let read = records.iter().map(|record| serde_json::from_str(&record.body));
        let mut all: Vec<Calibration> = read.collect::<Result<_, _>>().map_err(StoreError::from)?;
        all.sort_by_key(|calibration| calibration.time);
        Ok(all)
    }

    /// Stores a calibration. It cannot be erased, so its warnings must quote no reply.
    pub async fn save_calibration(&self, calibration: &Calibration) -> Result<(), EngineError> {
        records::push(self.store(), CALIBRATIONS, &calibration.calibration, calibration).await?;
        Ok(())
    }
}
