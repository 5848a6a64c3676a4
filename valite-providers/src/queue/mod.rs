//! Sending through a fleet of workers, over Graphile Worker's job queue in the state's database.
//!
//! The process that runs a command is the coordinator. It keeps the budget, the journal, the
//! retries and the rate limits, and its [`Fleet`] makes each attempt a job. A [`Worker`] holds the
//! keys, and sends each job once.
//!
//! A job holds only the id of an order. The text is in the order's row, where a purge reaches it,
//! and the row goes in the transaction that journals its reply.
//!
//! ```no_run
//! use std::sync::Arc;
//!
//! use valite_core::{Engine, Provider, engine::Interrupt};
//! use valite_providers::{
//!     queue::{Fleet, Queue, Worker},
//!     store::SqlStore,
//! };
//!
//! # async fn example(model: Arc<dyn Provider>) -> Result<(), Box<dyn std::error::Error>> {
//! let store = SqlStore::open("postgres://valite@db.example/valite").await?;
//! let queue = Queue::open(&store).await?;
//!
//! // On each machine that has the keys:
//! tokio::spawn(Worker::new(&queue, [model], None)?.run(Interrupt::default()));
//!
//! // On the one that runs the command:
//! let fleet = Fleet::connect(&queue).await?;
//! let engine = Engine::builder().store(Arc::new(store)).executor(Arc::new(fleet));
//! # Ok(())
//! # }
//! ```

mod desk;
mod driver;
mod fleet;
mod orders;
mod patrol;
mod roster;
mod station;
mod worker;

use std::{convert::Infallible, fmt, time::Duration};

use backon::{ConstantBuilder, Retryable};
use graphile_worker_database::Database;
use sqlx::{
    PgPool,
    postgres::{PgListener, PgPoolOptions},
};
use tokio::{sync::watch, time::sleep};
use valite_core::{Reply, provider::ProviderError, store::StoreError};

use self::driver::{Driver, Trouble};
pub use self::{fleet::Fleet, worker::Worker};
use crate::store::SqlStore;

/// Apart from any queue that the host has in the same database.
const SCHEMA: &str = "valite_queue";
/// The longest wait between looks at the database, in case a notification is lost.
const TICK: Duration = Duration::from_millis(250);
/// The pool pauses for up to a fifth of this between tries, so a restart is noticed in a second.
const CONNECT_TIMEOUT: Duration = Duration::from_secs(5);
/// Opened only as they are needed: about four, and one more for each further provider.
const MOST_CONNECTIONS: u32 = 16;

type Answer = Result<Reply, ProviderError>;

/// The job queue in a PostgreSQL state. Clones share their connections.
#[derive(Clone)]
pub struct Queue {
    pool: PgPool,
    place: String,
}

impl Queue {
    /// Opens the queue in `store`'s database, and creates or upgrades its schema.
    pub async fn open(store: &SqlStore) -> Result<Self, StoreError> {
        let (options, place) = store.server().ok_or_else(|| {
            StoreError::Unavailable("workers need a postgres:// URL, and not a folder".into())
        })?;
        let pool = PgPoolOptions::new()
            .max_connections(MOST_CONNECTIONS)
            .acquire_timeout(CONNECT_TIMEOUT)
            .test_before_acquire(false)
            .connect_lazy_with(options);
        let queue = Self { pool, place };
        let database = Database::new(Driver(queue.pool.clone()));
        let migrate =
            || async { Ok(graphile_worker_migrations::migrate(&database, SCHEMA).await?) };
        queue.patiently(migrate).await?;
        Ok(queue)
    }

    async fn patiently<T, F>(&self, attempt: impl FnMut() -> F) -> Result<T, StoreError>
    where
        F: Future<Output = Result<T, Trouble>>,
    {
        let pauses = ConstantBuilder::new().with_delay(Duration::from_secs(1)).with_max_times(10);
        let outcome = attempt.retry(pauses).when(Trouble::is_transient).await;
        outcome.map_err(|trouble| self.explain(&trouble))
    }

    fn explain(&self, trouble: &Trouble) -> StoreError {
        StoreError::Unavailable(format!("{}: {trouble}", self.place))
    }

    /// Rings `bell` at each notification on `channel`, and reconnects whenever it must.
    async fn listen(self, channel: &'static str, bell: watch::Sender<()>) -> Infallible {
        loop {
            if let Ok(mut listener) = PgListener::connect_with(&self.pool).await
                && listener.listen(channel).await.is_ok()
            {
                while listener.recv().await.is_ok() {
                    bell.send_replace(());
                }
            }
            sleep(TICK).await;
        }
    }
}

impl fmt::Debug for Queue {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Queue").field(&self.place).finish()
    }
}
