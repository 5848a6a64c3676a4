use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

/// A number that only grows, for the host to export with its own metrics.
#[derive(Clone, Copy, Debug, Eq, PartialEq)]
#[non_exhaustive]
pub struct Counter {
    /// Its name, as Prometheus would have it.
    pub name: &'static str,
    /// What it counts.
    pub help: &'static str,
    /// Its value since the process started.
    pub value: u64,
}

#[derive(Debug, Default)]
pub(super) struct Count(AtomicU64);

impl Count {
    pub(super) fn add(&self, more: usize) {
        self.0.fetch_add(more as u64, Relaxed);
    }

    pub(super) fn read(&self, name: &'static str, help: &'static str) -> Counter {
        Counter { name, help, value: self.0.load(Relaxed) }
    }
}
