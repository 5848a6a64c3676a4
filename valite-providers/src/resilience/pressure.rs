//! How much to slow down after a provider throttles.

use std::{ops::Range, time::Duration};

use tokio::time::Instant;

use super::LONGEST_WAIT;

/// The wait for a provider that does not name one.
const DEFAULT_WAIT: Duration = Duration::from_secs(1);
/// Full stops take at most one part in this many of a run's time.
const FULL_STOP_SPACING: u32 = 10;
/// So many refusals of requests that were sent one after another show a limit, and not chance.
const WALL: u64 = 6;

/// The share of recent requests that were throttled, and the pause that follows from it.
///
/// Halving the rate at every 429 would bring a provider that refuses a fifth of all requests,
/// however slowly they come, to a crawl. Here the slow-down follows the share instead.
#[derive(Debug)]
pub(super) struct Pressure {
    /// What is left of the two counts after each request.
    decay: f64,
    sent: f64,
    throttled: f64,
    pub(super) paused_until: Option<Instant>,
    next_full_stop: Option<Instant>,
    numbered: u64,
    /// The numbers of the latest unbroken run of throttled requests.
    run: Range<u64>,
}

impl Pressure {
    pub(super) fn new(concurrency: u32) -> Self {
        // Refusals overtake answers, so the memory must span all the requests that are out.
        let memory = f64::from(concurrency.max(8)) * 2.0;
        let decay = 1.0 - 1.0 / memory;
        Self {
            decay,
            sent: 0.0,
            throttled: 0.0,
            paused_until: None,
            next_full_stop: None,
            numbered: 0,
            run: 0..0,
        }
    }

    #[cfg(feature = "queue")]
    pub(super) fn resize(&mut self, concurrency: u32) {
        self.decay = Self::new(concurrency).decay;
    }

    pub(super) fn share(&self) -> f64 {
        (self.throttled / self.sent.max(1.0)).min(1.0)
    }

    /// Counts a request, and gives it a number.
    pub(super) fn note_sent(&mut self) -> u64 {
        self.sent = self.sent * self.decay + 1.0;
        self.throttled *= self.decay;
        self.numbered += 1;
        self.numbered
    }

    /// The first 429 in a while stops everything for as long as it asks. Later ones do so for a
    /// part of that time: next to none at a small share, and all of it when nothing gets through.
    pub(super) fn note_throttled(&mut self, request: u64, asked: Option<Duration>) {
        self.run = if request == self.run.end { self.run.start } else { request }..request + 1;
        self.throttled += 1.0;
        let now = Instant::now();
        let mut pause = asked.unwrap_or(DEFAULT_WAIT).min(LONGEST_WAIT);
        if self.next_full_stop.is_none_or(|next| next <= now) {
            self.next_full_stop = Some(now + pause * FULL_STOP_SPACING);
        } else if self.run.end - self.run.start < WALL {
            pause = pause.mul_f64(self.share().powi(3));
        }
        self.paused_until = self.paused_until.max(Some(now + pause));
    }
}
