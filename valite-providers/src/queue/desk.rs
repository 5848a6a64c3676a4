//! The coordinator's end of the queue: one task that places orders and fetches outcomes in batches.

use std::{
    collections::HashMap,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering::Relaxed},
    },
    time::Duration,
};

use graphile_worker_job_spec::JobSpec;
use graphile_worker_queries::{
    add_job::{batch::add_jobs, types::JobToAdd},
    task_identifiers::{TaskDetails, get_tasks_details},
};
use tokio::{
    sync::{mpsc, oneshot, watch},
    time::{Instant, sleep, timeout},
};
use valite_core::provider::{Fault, ModelInfo, Order, ProviderError};

use super::{
    Answer, Queue, SCHEMA, TICK,
    driver::{On, Trouble},
    orders::{self, Placement, Progress},
    roster::{Lane, Roster},
};
use crate::store::PATIENCE;

/// How long orders wait for a worker to come, or to come back.
const WORKER_PATIENCE: Duration = Duration::from_secs(15);
/// The most orders that one statement places.
const BATCH: usize = 256;

/// One attempt, on its way to a worker.
pub(super) struct Errand {
    pub(super) order: Order,
    pub(super) model: Arc<ModelInfo>,
    pub(super) lane: Lane,
    pub(super) request: String,
    /// Whether a worker has it.
    pub(super) taken: Arc<AtomicBool>,
    pub(super) reply: oneshot::Sender<Answer>,
}

pub(super) struct Desk {
    queue: Queue,
    roster: watch::Receiver<Roster>,
    unplaced: Vec<Errand>,
    placed: Vec<Errand>,
    tasks: TaskDetails,
    unserved_since: HashMap<Lane, Instant>,
}

impl Desk {
    pub(super) fn new(queue: Queue, roster: watch::Receiver<Roster>) -> Self {
        let (tasks, unserved_since) = Default::default();
        Self { queue, roster, unplaced: Vec::new(), placed: Vec::new(), tasks, unserved_since }
    }

    /// Serves errands until their sender is dropped. `bell` tells of new outcomes.
    pub(super) async fn run(
        mut self,
        mut errands: mpsc::UnboundedReceiver<Errand>,
        mut bell: watch::Receiver<()>,
    ) {
        let (mut looked, mut failing_since) = (Instant::now(), None);
        loop {
            let mut rung = false;
            if self.unplaced.is_empty() {
                tokio::select! {
                    errand = errands.recv() => match errand {
                        Some(errand) => self.unplaced.push(errand),
                        None => return,
                    },
                    Ok(()) = bell.changed() => rung = true,
                    () = sleep(TICK), if !self.placed.is_empty() => {}
                }
            }
            self.unplaced.extend(std::iter::from_fn(|| errands.try_recv().ok()));
            let look = rung || bell.borrow_and_update().has_changed() || looked.elapsed() >= TICK;
            if look {
                looked = Instant::now();
            }
            let outcome = timeout(PATIENCE, self.turn(look)).await;
            match outcome.unwrap_or_else(|_| Err(Trouble::silence(PATIENCE))) {
                Ok(()) => failing_since = None,
                Err(trouble) => {
                    let since = failing_since.get_or_insert_with(Instant::now);
                    if trouble.is_transient() && since.elapsed() < PATIENCE {
                        sleep(TICK).await;
                    } else {
                        failing_since = None;
                        self.give_up(&trouble);
                    }
                    // No worker could be heard meanwhile.
                    self.unserved_since.clear();
                }
            }
        }
    }

    async fn turn(&mut self, look: bool) -> Result<(), Trouble> {
        if look && !self.placed.is_empty() {
            self.collect().await?;
        }
        self.unplaced.retain(|errand| !errand.reply.is_closed());
        if self.unplaced.is_empty() { Ok(()) } else { self.place().await }
    }

    /// Safe to repeat, since an order that is there already gets no second job.
    async fn place(&mut self) -> Result<(), Trouble> {
        let batch = &self.unplaced[..self.unplaced.len().min(BATCH)];
        let mut connection = self.queue.pool.acquire().await?;
        for Errand { lane: Lane(lane), .. } in batch {
            if self.tasks.get_id(lane).is_none() {
                let mut names = self.tasks.task_names();
                names.push(lane.clone());
                self.tasks = get_tasks_details(On(&mut connection), SCHEMA, names).await?;
            }
        }
        let placements: Vec<_> = batch
            .iter()
            .map(|it| Placement { order: &it.order, model: &it.model.name, request: &it.request })
            .collect();
        let mut transaction = sqlx::Connection::begin(&mut *connection).await?;
        let mut new = orders::place(&mut transaction, &placements).await?;
        let spec = JobSpec::default();
        let jobs = batch.iter().filter_map(|errand| {
            let payload = new.remove(&errand.order.key.0)?.into();
            Some(JobToAdd { identifier: &errand.lane.0, payload, spec: &spec })
        });
        let jobs: Vec<_> = jobs.collect();
        add_jobs(On(&mut transaction), SCHEMA, &jobs, &self.tasks, false, false).await?;
        transaction.commit().await?;
        let count = batch.len();
        self.placed.extend(self.unplaced.drain(..count));
        Ok(())
    }

    async fn collect(&mut self) -> Result<(), Trouble> {
        let mut connection = self.queue.pool.acquire().await?;
        let keys: Vec<_> = self.placed.iter().map(|errand| errand.order.key.0).collect();
        let found = orders::progress(&mut connection, &keys).await?;
        let mut progress: Vec<_> = keys.iter().map(|key| found.get(key).cloned()).collect();
        self.note_unserved();

        let mut unwanted = Vec::new();
        for (errand, progress) in self.placed.iter().zip(&mut progress) {
            if matches!(progress, None | Some(Progress::Waiting))
                && let Some(error) = self.abandonment(errand)
            {
                *progress = Some(Progress::Done(Box::new(Err(error))));
            }
            let failed =
                matches!(progress, Some(Progress::Done(answer)) if !orders::is_kept(answer));
            if failed || errand.reply.is_closed() {
                unwanted.push(errand.order.key.0);
            }
        }
        // Before anyone is told, since the process may end as soon as they are.
        if !unwanted.is_empty() {
            orders::withdraw(&mut connection, &unwanted).await?;
        }

        for (errand, progress) in std::mem::take(&mut self.placed).into_iter().zip(progress) {
            errand.taken.store(matches!(progress, Some(Progress::Taken)), Relaxed);
            match progress {
                Some(Progress::Done(answer)) => drop(errand.reply.send(*answer)),
                _ if unwanted.contains(&errand.order.key.0) => {}
                Some(_) => self.placed.push(errand),
                None => self.unplaced.push(errand),
            }
        }
        Ok(())
    }

    fn note_unserved(&mut self) {
        let roster = self.roster.borrow();
        let mut unserved = HashMap::new();
        let lanes: std::collections::HashSet<_> = self.placed.iter().map(|it| &it.lane).collect();
        for lane in lanes.into_iter().filter(|lane| roster.capacity(lane) == 0) {
            let since = self.unserved_since.get(lane).copied().unwrap_or_else(Instant::now);
            unserved.insert(lane.clone(), since);
        }
        self.unserved_since = unserved;
    }

    /// The error of an errand whose lane has had no worker for too long.
    fn abandonment(&self, errand: &Errand) -> Option<ProviderError> {
        self.unserved_since.get(&errand.lane).filter(|it| it.elapsed() >= WORKER_PATIENCE)?;
        let absence = self.roster.borrow().absence(&errand.model, errand.order.resident);
        Some(ProviderError::new(Fault::Exhausted, absence))
    }

    fn give_up(&mut self, trouble: &Trouble) {
        let error = ProviderError::new(Fault::Exhausted, self.queue.explain(trouble).to_string());
        for errand in self.placed.drain(..).chain(self.unplaced.drain(..)) {
            let _ = errand.reply.send(Err(error.clone()));
        }
    }
}
