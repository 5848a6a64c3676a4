//! The executor that sends through workers.

use std::{
    collections::HashMap,
    convert::Infallible,
    fmt,
    sync::{
        Arc, Mutex,
        atomic::{AtomicBool, Ordering::Relaxed},
    },
    time::Duration,
};

use async_trait::async_trait;
use tokio::{
    sync::{mpsc, oneshot, watch},
    task::JoinSet,
    time::{sleep, timeout},
};
use valite_core::{
    Provider, SetupError,
    provider::{Executor, Fault, ModelInfo, Order, Prepared, ProviderError},
    store::StoreError,
};

use super::{
    Answer, Queue, TICK,
    desk::{Desk, Errand},
    orders::OUTCOMES,
    roster::{Lane, Roster},
};
use crate::resilience::{Breaker, Gate, Limits, Retry, lock};

/// How long a worker that was started together with the coordinator may take to appear.
const FIRST_WORKER: Duration = Duration::from_secs(10);
/// An order that has waited this long for a worker shows that the queue has stalled.
const STALL: Duration = Duration::from_secs(1);

tokio::task_local! {
    /// Carries the order through the wrappers, which know only of requests.
    static ORDER: Order;
}

/// An [`Executor`] that has [`Worker`](super::Worker)s send the requests.
///
/// Retries and rate limits are kept here, so they hold however many workers there are. Give the
/// engine the store that the queue was opened in, whose journal takes answers off the queue.
pub struct Fleet {
    queue: Queue,
    roster: watch::Receiver<Roster>,
    desk: mpsc::UnboundedSender<Errand>,
    limits: Mutex<HashMap<String, Arc<Limits>>>,
    lanes: Mutex<HashMap<Lane, Arc<dyn Provider>>>,
    _background: JoinSet<Infallible>,
}

impl Fleet {
    /// Finds the live workers. If there is none, it waits ten seconds for one.
    pub async fn connect(queue: &Queue) -> Result<Self, StoreError> {
        let (update, mut roster) = watch::channel(queue.patiently(|| queue.roster()).await?);
        let (ring, bell) = watch::channel(());
        let mut background = JoinSet::new();
        background.spawn(queue.clone().listen(OUTCOMES, ring));
        background.spawn(queue.clone().patrol());
        background.spawn(follow(queue.clone(), update));
        let (desk, errands) = mpsc::unbounded_channel();
        tokio::spawn(Desk::new(queue.clone(), roster.clone()).run(errands, bell));
        // With none, `ready` says what to do.
        let _ = timeout(FIRST_WORKER, roster.wait_for(|roster| !roster.0.is_empty())).await;
        let (limits, lanes) = Default::default();
        Ok(Self { queue: queue.clone(), roster, desk, limits, lanes, _background: background })
    }

    /// The model behind the same wrappers as in one process, with room for all its workers.
    fn protected(&self, model: &ModelInfo, resident: bool) -> Arc<dyn Provider> {
        let mut limits = lock(&self.limits);
        let limits = limits.entry(model.provider.clone()).or_insert_with(|| {
            let mut narrow = model.clone();
            narrow.concurrency = 1;
            Arc::new(Limits::of(&narrow))
        });
        limits.widen(self.concurrency(model));
        let mut lanes = lock(&self.lanes);
        let protected = lanes.entry(Lane::of(model, resident)).or_insert_with_key(|lane| {
            let remote = Remote {
                model: Arc::new(model.clone()),
                lane: lane.clone(),
                desk: self.desk.clone(),
                limits: Arc::clone(limits),
            };
            Arc::new(Breaker::new(Retry::new(Gate::new(remote, Arc::clone(limits)), model.retries)))
        });
        Arc::clone(protected)
    }
}

async fn follow(queue: Queue, roster: watch::Sender<Roster>) -> Infallible {
    loop {
        sleep(TICK).await;
        if let Ok(latest) = queue.roster().await {
            roster.send_replace(latest);
        }
    }
}

#[async_trait]
impl Executor for Fleet {
    async fn send(&self, model: &dyn Provider, request: &Prepared, order: &Order) -> Answer {
        let protected = self.protected(model.info(), order.resident);
        ORDER.scope(order.clone(), protected.send(request)).await
    }

    fn ready(&self, model: &dyn Provider) -> Result<(), SetupError> {
        if self.concurrency(model.info()) > 0 {
            return Ok(());
        }
        Err(SetupError::new(self.roster.borrow().absence(model.info(), false)))
    }

    fn concurrency(&self, model: &ModelInfo) -> usize {
        self.roster.borrow().capacity(&Lane::of(model, false))
    }

    fn adopts_orders(&self) -> bool {
        true
    }
}

impl fmt::Debug for Fleet {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Fleet").field("queue", &self.queue).finish_non_exhaustive()
    }
}

/// A model, one attempt at a time, by way of whichever worker is free.
struct Remote {
    model: Arc<ModelInfo>,
    lane: Lane,
    desk: mpsc::UnboundedSender<Errand>,
    limits: Arc<Limits>,
}

impl Remote {
    /// Stops orders from piling up in a stalled queue, from which they would all go at once.
    async fn hold_others_until(&self, taken: &AtomicBool) -> Infallible {
        if self.model.requests_per_minute.or(self.model.tokens_per_minute).is_none() {
            return std::future::pending().await;
        }
        sleep(STALL).await;
        loop {
            if !taken.load(Relaxed) {
                self.limits.pause(TICK * 2);
            }
            sleep(TICK).await;
        }
    }
}

#[async_trait]
impl Provider for Remote {
    fn info(&self) -> &ModelInfo {
        &self.model
    }

    async fn send(&self, request: &Prepared) -> Answer {
        let request = serde_json::to_string(request)
            .map_err(|error| ProviderError::new(Fault::NotSent, error.to_string()))?;
        let (reply, answer) = oneshot::channel();
        let taken = Arc::new(AtomicBool::new(false));
        let (model, lane) = (Arc::clone(&self.model), self.lane.clone());
        let order = ORDER.get();
        let _ = self.desk.send(Errand { order, model, lane, request, taken: taken.clone(), reply });
        tokio::select! {
            answer = answer => answer.map_err(|_| {
                ProviderError::new(Fault::Exhausted, "the runtime that served the queue has ended")
            })?,
            never = self.hold_others_until(&taken) => match never {},
        }
    }
}
