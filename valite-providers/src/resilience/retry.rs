use std::time::Duration;

use async_trait::async_trait;
use backon::{BackoffBuilder, ExponentialBuilder, Retryable};
use valite_core::{
    Provider, Reply,
    provider::{Fault, Prepared, ProviderError},
};

use super::delegate_to_inner;

/// The longest `Retry-After` that is sat out.
pub(crate) const LONGEST_WAIT: Duration = Duration::from_mins(5);
/// A throttled request costs nothing and says nothing about the model, so it gets many tries.
const THROTTLED_RETRIES: u32 = 30;
/// A request that timed out was slow to fail, and may have been billed.
const TIMED_OUT_RETRIES: u32 = 2;

const BACKOFF: ExponentialBuilder = ExponentialBuilder::new()
    .with_min_delay(Duration::from_millis(250))
    .with_max_delay(Duration::from_secs(8))
    .with_jitter()
    .without_max_times();

/// Tries again after outages, time-outs and throttling, with jittered back-off, and never sooner
/// than the provider asks.
#[derive(Debug)]
pub struct Retry<P> {
    inner: P,
    retries: u32,
}

impl<P> Retry<P> {
    /// Allows each call so many `retries` after outages. With none, a call is one request.
    pub fn new(inner: P, retries: u32) -> Self {
        Self { inner, retries }
    }
}

#[async_trait]
impl<P: Provider> Provider for Retry<P> {
    delegate_to_inner!();

    async fn send(&self, request: &Prepared) -> Result<Reply, ProviderError> {
        let (mut failed, mut timed_out, mut throttled) = (0, 0, 0);
        let worth_retrying = move |error: &ProviderError| {
            match error.fault {
                Fault::Throttled => throttled += 1,
                Fault::Outage => failed += 1,
                Fault::TimedOut => (failed, timed_out) = (failed + 1, timed_out + 1),
                _ => return false,
            }
            self.retries > 0
                && failed <= self.retries
                && timed_out <= TIMED_OUT_RETRIES
                && throttled <= THROTTLED_RETRIES
                && error.retry_after.is_none_or(|wait| wait <= LONGEST_WAIT)
        };
        (|| self.inner.send(request))
            .retry(BACKOFF.build())
            .when(worth_retrying)
            .adjust(|error, backoff| Some(pause(error, backoff?)))
            .notify(|error, _| {
                // The error's message stays out, since it may quote the request.
                tracing::debug!(
                    target: "valite::metrics",
                    model = self.info().name,
                    fault = ?error.fault,
                    monotonic_counter.valite.retries = 1_u64,
                );
            })
            .await
    }
}

fn pause(error: &ProviderError, backoff: Duration) -> Duration {
    match error.retry_after {
        // The provider knows when it will have room. A little jitter keeps the retries apart.
        Some(asked) if error.fault == Fault::Throttled => asked + backoff / 8,
        asked => backoff.max(asked.unwrap_or_default()),
    }
}
