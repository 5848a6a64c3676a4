//! Watching and stopping work from outside.

use tokio::sync::watch;

use crate::Money;

/// How far paid work has come.
#[derive(Clone, Copy, Debug, Eq, PartialEq)]
#[non_exhaustive]
pub struct Progress {
    /// The items that are finished.
    pub done: u64,
    /// The most items that there can be. It falls as verdicts are reached early.
    pub total: u64,
    /// The known spend of the run so far.
    pub spent: Money,
}

/// A switch that ends the engine's work early. Clones share it.
#[derive(Clone, Debug, Default)]
pub struct Interrupt(watch::Sender<bool>);

impl Interrupt {
    /// Asks the engine to stop, and to return what it has.
    pub fn trigger(&self) {
        self.0.send_replace(true);
    }

    /// Whether it has been triggered.
    pub fn is_triggered(&self) -> bool {
        *self.0.borrow()
    }

    /// Waits until it is triggered.
    pub async fn triggered(&self) {
        // The sender is `self`, so the channel cannot close while this waits.
        let _ = self.0.subscribe().wait_for(|&triggered| triggered).await;
    }
}
