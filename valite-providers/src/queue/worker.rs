//! The process that holds the keys.

use std::{collections::BTreeMap, convert::Infallible, fmt, sync::Arc};

use futures_util::future::join_all;
use graphile_worker_queries::worker_heartbeat::registration::{
    worker_deregister, worker_heartbeat,
};
use serde_json::json;
use tokio::{
    sync::watch,
    task::JoinSet,
    time::{sleep, timeout},
};
use valite_core::{Provider, SetupError, engine::Interrupt, store::StoreError};

use super::{
    Queue, SCHEMA,
    driver::{On, Trouble},
    patrol::HEARTBEAT,
    roster::{Lane, Offer},
    station::Station,
};

/// The channel on which the job queue tells of new jobs.
const NEW_JOBS: &str = "jobs:insert";

/// Takes jobs from a [`Queue`], and sends each once.
///
/// It sees only the jobs of the models that it was given, and only from a coordinator that has them
/// at the same endpoint.
pub struct Worker {
    pub(super) queue: Queue,
    pub(super) id: String,
    lanes: Vec<(Lane, Arc<dyn Provider>)>,
    notice: Box<dyn Fn(&str) + Send + Sync>,
}

impl Worker {
    /// A worker for `models`, which should do no retrying or limiting of their own, like those of
    /// [`Registry::bare`](crate::registry::Registry::bare). A provider's models share its
    /// `concurrency`.
    ///
    /// Only a worker that is tied to a `region` gets the data of tenants with `regions`. Its models
    /// must all be there.
    pub fn new(
        queue: &Queue,
        models: impl IntoIterator<Item = Arc<dyn Provider>>,
        region: Option<&str>,
    ) -> Result<Self, SetupError> {
        let mut lanes = Vec::new();
        for model in models {
            Self::can_serve(&*model, region)?;
            lanes.extend(region.map(|_| (Lane::of(model.info(), true), Arc::clone(&model))));
            lanes.push((Lane::of(model.info(), false), model));
        }
        lanes.sort_by(|(a, _), (b, _)| a.0.cmp(&b.0));
        lanes.dedup_by(|(a, _), (b, _)| a == b);
        let id = getrandom::u64().map_err(SetupError::new)?;
        Ok(Self { queue: queue.clone(), id: format!("{id:016x}"), lanes, notice: Box::new(|_| ()) })
    }

    /// Checks that a worker in `region` could send to `model`.
    pub fn can_serve(model: &dyn Provider, region: Option<&str>) -> Result<(), SetupError> {
        let info = model.info();
        let stated = info.region.as_deref();
        match region.filter(|region| !stated.is_some_and(|it| it.eq_ignore_ascii_case(region))) {
            Some(region) => Err(SetupError::new(format!(
                "the worker is tied to `{region}`, which is not the `region` in [providers.{}]",
                info.provider
            ))),
            None => model.ready(),
        }
    }

    /// Calls `tell` when the worker starts, loses the database and gets it back.
    #[must_use]
    pub fn notices(self, tell: impl Fn(&str) + Send + Sync + 'static) -> Self {
        Self { notice: Box::new(tell), ..self }
    }

    /// Works until `stop` is triggered, delivers what is under way, and counts the requests sent.
    ///
    /// Once started it outwaits any failure of the database, and keeps the replies in hand.
    pub async fn run(self, stop: Interrupt) -> Result<u64, StoreError> {
        let mut providers = BTreeMap::<_, Vec<_>>::new();
        for lane in &self.lanes {
            providers.entry(&lane.1.info().provider).or_default().push(lane.clone());
        }
        let mut stations = Vec::new();
        for lanes in providers.into_values() {
            stations.push(Station::open(&self, lanes).await?);
        }
        self.queue.patiently(|| self.beat(&stop)).await?;
        self.tell("waiting for work");

        let (ring, bell) = watch::channel(());
        let mut background = JoinSet::new();
        background.spawn(self.queue.clone().listen(NEW_JOBS, ring));
        background.spawn(self.queue.clone().patrol());
        let work = join_all(stations.into_iter().map(|station| station.run(bell.clone(), &stop)));
        let sent = tokio::select! {
            sent = work => sent.into_iter().sum(),
            never = self.keep_beating(&stop) => match never {},
        };
        // If this fails, silence says the same a little later.
        let _ = timeout(HEARTBEAT, self.leave()).await;
        Ok(sent)
    }

    pub(super) fn tell(&self, what: &str) {
        (self.notice)(&format!("worker {}: {what}", self.id));
    }

    async fn keep_beating(&self, stop: &Interrupt) -> Infallible {
        loop {
            sleep(HEARTBEAT).await;
            if let Err(trouble) = self.beat(stop).await {
                tracing::warn!(worker = self.id, %trouble, "the heartbeat failed");
            }
        }
    }

    /// A worker that is stopping keeps its jobs, and offers to take no more.
    async fn beat(&self, stop: &Interrupt) -> Result<(), Trouble> {
        let offers = self.lanes.iter().filter(|_| !stop.is_triggered()).map(|(lane, model)| {
            let info = model.info();
            let (model, endpoint) = (info.name.clone(), info.endpoint.clone());
            Offer { lane: lane.clone(), model, endpoint, concurrency: info.concurrency.max(1) }
        });
        let offers = json!(offers.collect::<Vec<_>>());
        let mut connection = self.queue.pool.acquire().await?;
        Ok(worker_heartbeat(On(&mut connection), SCHEMA, &self.id, Some(offers)).await?)
    }

    async fn leave(&self) -> Result<(), Trouble> {
        let mut connection = self.queue.pool.acquire().await?;
        Ok(worker_deregister(On(&mut connection), SCHEMA, &self.id).await?)
    }
}

impl fmt::Debug for Worker {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Worker").field("id", &self.id).finish_non_exhaustive()
    }
}
