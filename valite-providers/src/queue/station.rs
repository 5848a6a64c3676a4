//! A worker's loop for one provider. Each round is one transaction, which delivers what has
//! finished and takes as many jobs as there are free slots.

use std::{collections::HashMap, panic::AssertUnwindSafe, sync::Arc};

use futures_util::FutureExt;
use graphile_worker_job::Job;
use graphile_worker_queries::{
    batch_get_jobs::batch_get_jobs,
    complete_job::complete_job,
    return_jobs::batch::return_jobs,
    task_identifiers::{TaskDetails, get_tasks_details},
};
use tokio::{
    sync::watch,
    task::JoinSet,
    time::{Instant, sleep},
};
use tracing::Instrument;
use valite_core::{
    Provider,
    engine::Interrupt,
    provider::{Fault, Prepared, ProviderError},
    store::StoreError,
};

use super::{
    Answer, SCHEMA, TICK, Worker,
    driver::{On, Trouble},
    orders,
    roster::Lane,
};

pub(super) struct Station<'w> {
    worker: &'w Worker,
    tasks: TaskDetails,
    models: HashMap<String, Arc<dyn Provider>>,
    slots: usize,
    sending: JoinSet<(Job, Answer)>,
    finished: Vec<(Job, Answer)>,
    /// The jobs of a round whose commit was not confirmed, which may be locked in this name.
    in_doubt: Vec<Job>,
    sent: u64,
}

impl<'w> Station<'w> {
    pub(super) async fn open(
        worker: &'w Worker,
        lanes: Vec<(Lane, Arc<dyn Provider>)>,
    ) -> Result<Self, StoreError> {
        let models: HashMap<_, _> = lanes.into_iter().map(|(lane, it)| (lane.0, it)).collect();
        let register = || async {
            let mut connection = worker.queue.pool.acquire().await?;
            let names = models.keys().cloned().collect();
            Ok(get_tasks_details(On(&mut connection), SCHEMA, names).await?)
        };
        let tasks = worker.queue.patiently(register).await?;
        let slots = models.values().map(|model| model.info().concurrency).fold(1, usize::max);
        let (sending, finished, in_doubt, sent) = Default::default();
        Ok(Self { worker, tasks, models, slots, sending, finished, in_doubt, sent })
    }

    /// Works until `stop`, and counts the requests sent. `bell` tells of new jobs.
    pub(super) async fn run(mut self, mut bell: watch::Receiver<()>, stop: &Interrupt) -> u64 {
        let mut failing = false;
        loop {
            self.finished.extend(std::iter::from_fn(|| self.sending.try_join_next()).flatten());
            let free = if stop.is_triggered() { 0 } else { self.slots - self.sending.len() };
            if stop.is_triggered() && self.sending.is_empty() && self.finished.is_empty() {
                return self.sent;
            }
            bell.mark_unchanged();
            let outcome = self.round(free).await;
            match (&outcome, std::mem::replace(&mut failing, outcome.is_err())) {
                (Err(trouble), false) => {
                    self.worker.tell(&format!("{}; trying on", self.worker.queue.explain(trouble)));
                }
                (Ok(_), true) => self.worker.tell("the state is back"),
                _ => {}
            }
            let has_room = !stop.is_triggered() && self.sending.len() < self.slots;
            match outcome {
                Err(_) => sleep(TICK).await,
                // Some of its jobs had lapsed, and more may be behind them.
                Ok(claimed) if claimed == free && has_room => {}
                Ok(_) => tokio::select! {
                    Some(done) = self.sending.join_next() => self.finished.extend(done),
                    Ok(()) = bell.changed(), if has_room => {}
                    () = sleep(TICK), if has_room || self.sending.is_empty() => {}
                },
            }
        }
    }

    /// Safe to repeat after an error. It counts the jobs that it claimed.
    async fn round(&mut self, free: usize) -> Result<usize, Trouble> {
        let me = &self.worker.id;
        let mut transaction = self.worker.queue.pool.begin().await?;
        if !self.in_doubt.is_empty() {
            let ids: Vec<_> = self.in_doubt.iter().map(order_of).collect();
            orders::settle(&mut transaction, &ids).await?;
            return_jobs(On(&mut transaction), &self.in_doubt, SCHEMA, me).await?;
        }
        if !self.finished.is_empty() {
            let outcomes: Vec<_> =
                self.finished.iter().map(|(job, it)| (order_of(job), it)).collect();
            orders::deliver(&mut transaction, &outcomes).await?;
        }
        let (mut jobs, mut requests) = (Vec::new(), HashMap::new());
        if free > 0 {
            let (on, most) = (On(&mut transaction), i32::try_from(free).unwrap_or(i32::MAX));
            jobs = batch_get_jobs(on, &self.tasks, SCHEMA, me, &[], most, None).await?;
        }
        if !jobs.is_empty() {
            let ids: Vec<_> = jobs.iter().map(order_of).collect();
            requests = orders::take(&mut transaction, me, &ids).await?;
        }
        let lapsed = jobs.iter().filter(|job| !requests.contains_key(&order_of(job)));
        let over: Vec<_> = lapsed.chain(self.finished.iter().map(|(job, _)| job)).collect();
        for job in over {
            complete_job(On(&mut transaction), job, me, SCHEMA).await?;
        }
        if let Err(error) = transaction.commit().await {
            self.in_doubt.append(&mut jobs);
            return Err(error.into());
        }

        self.in_doubt.clear();
        self.finished.clear();
        let claimed = jobs.len();
        for job in jobs {
            let model = self.models.get(job.task_identifier()).cloned();
            if let Some((model, request)) = model.zip(requests.remove(&order_of(&job))) {
                let (name, id) = (&model.info().name, *job.id());
                let span = tracing::debug_span!("valite.job", worker = me, model = name, job = id);
                let me = me.clone();
                let sending = async move { (job, send(&*model, &request, &me).await) };
                self.sending.spawn(sending.instrument(span));
                self.sent += 1;
            }
        }
        Ok(claimed)
    }
}

fn order_of(job: &Job) -> i64 {
    job.payload().as_i64().unwrap_or_default()
}

async fn send(model: &dyn Provider, request: &str, worker: &str) -> Answer {
    let request: Prepared = serde_json::from_str(request).map_err(|_| {
        ProviderError::new(Fault::Unusable, "a worker cannot read the request; upgrade it")
    })?;
    let began = Instant::now();
    // A job that ended without an outcome would stay locked for as long as this worker lives.
    let answer = AssertUnwindSafe(model.send(&request)).catch_unwind().await;
    let mut answer =
        answer.unwrap_or_else(|_| Err(ProviderError::new(Fault::Outage, "the provider panicked")));
    match &mut answer {
        Ok(reply) => {
            reply.latency_ms.get_or_insert(began.elapsed().as_secs_f64() * 1000.0);
        }
        Err(error) if error.fault == Fault::Unusable => {
            error.message = format!("at worker {worker}: {error}");
        }
        Err(_) => {}
    }
    tracing::debug!(
        target: "valite::metrics",
        model = model.info().name,
        monotonic_counter.valite.jobs = 1_u64,
    );
    answer
}
