use std::{
    collections::BTreeSet,
    sync::{
        Mutex,
        atomic::{AtomicU64, Ordering::Relaxed},
    },
};

use async_trait::async_trait;
use valite_core::{
    Provider, Reply,
    provider::{Fault, Prepared, ProviderError},
};

use super::{delegate_to_inner, latch::Latch, lock};

/// The failed calls in a row that end a model which has never answered.
const RUN_IF_NEVER_ANSWERED: usize = 5;
/// The same, for a model that has.
const RUN: usize = 8;

/// Gives up on a model that is down, so that the remaining calls fail at once as `Exhausted`.
///
/// Failures come back sooner than answers and linger in back-off, so the order in which calls end
/// misleads. The model is down when calls that *began* one after another have all failed, and
/// nothing was answered since they began. Requests that failed in an earlier run do not count, since
/// a resume sends them all first.
#[derive(Debug)]
pub struct Breaker<P> {
    inner: P,
    begun: AtomicU64,
    history: Mutex<History>,
    ended: Latch,
}

#[derive(Debug, Default)]
struct History {
    /// How many calls had begun at the latest answer.
    begun_at_answer: u64,
    /// The numbers of the calls that began after it and failed.
    failed: BTreeSet<u64>,
}

impl History {
    /// Notes that a call failed, and says whether it completes a run.
    fn fail(&mut self, call: u64) -> bool {
        if call < self.begun_at_answer {
            return false;
        }
        self.failed.insert(call);
        let before = (0..call).rev().take_while(|other| self.failed.contains(other)).count();
        let after = (call..u64::MAX).take_while(|other| self.failed.contains(other)).count();
        before + after >= if self.begun_at_answer == 0 { RUN_IF_NEVER_ANSWERED } else { RUN }
    }
}

impl<P> Breaker<P> {
    /// Watches `inner`, which should do its own retrying.
    pub fn new(inner: P) -> Self {
        Self { inner, begun: AtomicU64::new(0), history: Mutex::default(), ended: Latch::default() }
    }
}

#[async_trait]
impl<P: Provider> Provider for Breaker<P> {
    delegate_to_inner!();

    async fn send(&self, request: &Prepared) -> Result<Reply, ProviderError> {
        self.ended.check()?;
        let call = self.begun.fetch_add(1, Relaxed);
        let result = self.inner.send(request).await;
        let mut history = lock(&self.history);
        match &result {
            Ok(_) | Err(ProviderError { fault: Fault::Rejected, .. }) => {
                history.begun_at_answer = self.begun.load(Relaxed);
                history.failed.clear();
            }
            Err(ProviderError { fault: Fault::Unusable | Fault::Exhausted, .. }) => {}
            Err(_) if request.failed_before => {}
            Err(error) => {
                if history.fail(call) {
                    let name = &self.info().name;
                    let message =
                        format!("`{name}` is not answering; run again when it is back: {error}");
                    return Err(self.ended.trip(ProviderError::new(Fault::Exhausted, message)));
                }
            }
        }
        result
    }
}
