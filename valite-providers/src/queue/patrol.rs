//! Finds the workers that have died, and gives their jobs back. Every process takes part.

use std::{convert::Infallible, time::Duration};

use graphile_worker_queries::{
    recover_workers::recover_dead_worker_jobs,
    worker_heartbeat::{
        active::list_active_workers,
        stale::{delete_stale_workers, list_orphan_locked_workers, list_stale_workers},
    },
};
use tokio::time::{Instant, sleep};

use super::{
    Queue, SCHEMA,
    driver::{On, Trouble},
    orders,
    roster::{Offer, Roster},
};

pub(super) const HEARTBEAT: Duration = Duration::from_secs(1);
/// The silence after which a worker is taken for dead.
const DEAD_AFTER: Duration = Duration::from_secs(10);

impl Queue {
    pub(super) async fn roster(&self) -> Result<Roster, Trouble> {
        let mut connection = self.pool.acquire().await?;
        // By the server's clock, where the list's own `is_stale` goes by this machine's.
        let silent = list_stale_workers(On(&mut connection), SCHEMA, DEAD_AFTER).await?;
        let workers = list_active_workers(On(&mut connection), SCHEMA, DEAD_AFTER).await?;
        let live = workers.into_iter().filter(|worker| !silent.contains(&worker.worker_id));
        let offers = live.filter_map(|it| serde_json::from_value::<Vec<Offer>>(it.metadata?).ok());
        Ok(Roster(offers.flatten().collect()))
    }

    /// While the database is away no worker can be heard, so silence counts only once it has been
    /// back for long enough. Otherwise a restart would have every call in flight paid for again.
    pub(super) async fn patrol(self) -> Infallible {
        let mut steady_since = Instant::now();
        loop {
            let began = Instant::now();
            sleep(HEARTBEAT).await;
            let outcome = self.sweep(steady_since.elapsed() >= DEAD_AFTER, began).await;
            if !matches!(outcome, Ok(true)) {
                steady_since = Instant::now();
            }
        }
    }

    /// False if the database was slow to answer, as it may have been to the workers.
    async fn sweep(&self, steady: bool, began: Instant) -> Result<bool, Trouble> {
        let mut connection = self.pool.acquire().await?;
        orders::drop_lapsed(&mut connection).await?;
        let mut dead = list_stale_workers(On(&mut connection), SCHEMA, DEAD_AFTER).await?;
        dead.extend(list_orphan_locked_workers(On(&mut connection), SCHEMA, DEAD_AFTER).await?);
        let prompt = began.elapsed() < DEAD_AFTER / 2;
        if steady && prompt && !dead.is_empty() {
            let mut transaction = sqlx::Connection::begin(&mut *connection).await?;
            let jobs =
                recover_dead_worker_jobs(On(&mut transaction), SCHEMA, &dead, Duration::ZERO);
            let jobs = jobs.await?;
            orders::take_back(&mut transaction, &dead).await?;
            delete_stale_workers(On(&mut transaction), SCHEMA, &dead).await?;
            transaction.commit().await?;
            tracing::warn!(workers = ?dead, jobs, "taking back the jobs of silent workers");
        }
        Ok(prompt)
    }
}
