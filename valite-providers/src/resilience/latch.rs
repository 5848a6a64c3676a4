use std::{sync::Mutex, time::Duration};

use tokio::time::Instant;
use valite_core::provider::ProviderError;

use super::lock;

/// How long a model stays ended. A gateway or a worker outlives an outage or a spent quota.
const ENDED_FOR: Duration = Duration::from_mins(5);

/// Holds the error that ended a model.
#[derive(Debug, Default)]
pub(super) struct Latch(Mutex<Option<(ProviderError, Instant)>>);

impl Latch {
    /// Fails with the error that ended the model, if one has.
    pub(super) fn check(&self) -> Result<(), ProviderError> {
        match &*lock(&self.0) {
            Some((error, since)) if since.elapsed() < ENDED_FOR => Err(error.clone()),
            _ => Ok(()),
        }
    }

    /// Ends the model, and gives the error that did so first.
    pub(super) fn trip(&self, error: ProviderError) -> ProviderError {
        let mut ended = lock(&self.0);
        ended.take_if(|(_, since)| since.elapsed() >= ENDED_FOR);
        ended.get_or_insert_with(|| (error, Instant::now())).0.clone()
    }
}
