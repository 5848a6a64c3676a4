use std::{
    sync::{Arc, Mutex},
    time::Duration,
};

use async_trait::async_trait;
use tokio::{
    sync::{Notify, Semaphore},
    time::Instant,
};
use valite_core::{
    Provider, Reply,
    provider::{Fault, Prepared, ProviderError},
};

use super::{Limits, delegate_to_inner, latch::Latch, lock};

/// How many requests may be out before the model has shown a sign of life.
const PROBES: usize = 2;
/// A limit by the minute has renewed within this time. A model that has been throttled for as
/// long, and so many times in a row, has met some other limit.
const SHUT_OUT: (Duration, u32) = (Duration::from_secs(75), 40);

/// Decides when a request may go: within the provider's [`Limits`], a couple at a time until the
/// model shows life, and never after a bad key, an unknown model or a spent quota.
///
/// A refusal takes one network round trip, and an answer far longer. So a request that has not
/// been refused within the grace time is a sign of life too, and a run does not wait for its
/// first answer.
#[derive(Debug)]
pub struct Gate<P> {
    inner: P,
    limits: Arc<Limits>,
    grace: Duration,
    /// Closed at the first sign of life, which lets every waiting request through.
    probes: Semaphore,
    ended: Latch,
    on_end: Notify,
    /// Since when, and how often, every request has been throttled.
    throttled: Mutex<Option<(Instant, u32)>>,
}

impl<P> Gate<P> {
    /// Guards one model. Give all the models of a provider the same `limits`.
    pub fn new(inner: P, limits: Arc<Limits>) -> Self {
        Self {
            inner,
            limits,
            grace: Duration::from_secs(2),
            probes: Semaphore::new(PROBES),
            ended: Latch::default(),
            on_end: Notify::new(),
            throttled: Mutex::default(),
        }
    }

    /// Sets the time within which a refusal would have come, in place of two seconds.
    #[must_use]
    pub fn with_grace(self, grace: Duration) -> Self {
        Self { grace, ..self }
    }

    /// Takes throttling that never lets up for a spent quota.
    fn unless_shut_out(
        &self,
        result: Result<Reply, ProviderError>,
    ) -> Result<Reply, ProviderError> {
        let mut throttled = lock(&self.throttled);
        let Err(error @ ProviderError { fault: Fault::Throttled, .. }) = &result else {
            *throttled = None;
            return result;
        };
        let (since, times) = throttled.get_or_insert_with(|| (Instant::now(), 0));
        *times += 1;
        if since.elapsed() < SHUT_OUT.0 || *times < SHUT_OUT.1 {
            return result;
        }
        *throttled = None;
        let message = format!("{error}; nothing has got through for over a minute");
        Err(ProviderError::new(Fault::Exhausted, message))
    }

    /// Sleeps in steps, so that time in which the runtime was too busy to hear a refusal counts
    /// for one step at most.
    async fn sit_out_grace(&self) {
        const STEPS: u32 = 6;
        for _ in 0..STEPS {
            tokio::time::sleep(self.grace / STEPS).await;
        }
    }
}

#[async_trait]
impl<P: Provider> Provider for Gate<P> {
    delegate_to_inner!();

    async fn send(&self, request: &Prepared) -> Result<Reply, ProviderError> {
        let admission = async {
            let probe = self.probes.acquire().await.ok();
            (probe, self.limits.admit(&request.prompt).await)
        };
        let on_end = self.on_end.notified();
        self.ended.check()?;
        let ending = async {
            on_end.await;
            match self.ended.check() {
                Ok(()) => std::future::pending().await,
                Err(error) => error,
            }
        };
        // Only waiting is cut short: a request that is out may be paid for, so its reply is kept.
        let (probe, slot) = tokio::select! {
            biased;
            error = ending => return Err(error),
            admitted = admission => admitted,
        };

        let mut sending = self.inner.send(request);
        let result = tokio::select! {
            biased;
            result = &mut sending => result,
            () = self.sit_out_grace(), if probe.is_some() => {
                self.probes.close();
                sending.await
            }
        };
        slot.settle(&result);
        let result = self.unless_shut_out(result);
        match result {
            Err(error) if matches!(error.fault, Fault::Unusable | Fault::Exhausted) => {
                let error = self.ended.trip(error);
                self.on_end.notify_waiters();
                Err(error)
            }
            Ok(_) | Err(ProviderError { fault: Fault::Rejected, .. }) if probe.is_some() => {
                self.probes.close();
                result
            }
            _ => result,
        }
    }
}
