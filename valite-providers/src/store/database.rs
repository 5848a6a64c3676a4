//! Runs statements on either database, and waits out the failures that pass.

use std::time::{Duration, Instant};

use backon::{ExponentialBuilder, Retryable};
use sqlx::{FromRow, PgPool, Postgres, Sqlite, SqlitePool, postgres::PgRow, sqlite::SqliteRow};
use valite_core::store::StoreError;

use super::{postgres, sqlite, statement::Statement};

/// How long an operation waits for a lock or a restarting server.
pub(crate) const PATIENCE: Duration = Duration::from_mins(1);

/// A row that both databases can give.
pub(super) trait Row:
    for<'r> FromRow<'r, SqliteRow> + for<'r> FromRow<'r, PgRow> + Send + Unpin
{
}

impl<T> Row for T where T: for<'r> FromRow<'r, SqliteRow> + for<'r> FromRow<'r, PgRow> + Send + Unpin
{}

#[derive(Clone)]
pub(super) enum Pool {
    Sqlite(SqlitePool),
    Postgres(PgPool),
}

#[derive(Clone)]
pub(super) struct Database {
    pub(super) pool: Pool,
    /// Where it is, for messages: never with a password.
    pub(super) place: String,
}

impl Database {
    pub(super) async fn read<R: Row>(&self, query: &Statement<'_>) -> Result<Vec<R>, StoreError> {
        self.patiently(|| async {
            match &self.pool {
                Pool::Sqlite(pool) => {
                    let arguments = query.arguments::<Sqlite>()?;
                    sqlx::query_as_with(query.for_sqlite(), arguments).fetch_all(pool).await
                }
                Pool::Postgres(pool) => {
                    let arguments = query.arguments::<Postgres>()?;
                    sqlx::query_as_with(query.for_postgres(), arguments).fetch_all(pool).await
                }
            }
        })
        .await
    }

    /// Runs `statements` exactly once in one transaction, and counts the rows that each changed.
    /// Transactions that name the same `lock` take turns.
    pub(super) async fn write(
        &self,
        lock: Option<&str>,
        statements: &[Statement<'_>],
    ) -> Result<Vec<u64>, StoreError> {
        match &self.pool {
            _ if statements.is_empty() => Ok(Vec::new()),
            Pool::Sqlite(pool) => self.patiently(|| sqlite::write(pool, statements)).await,
            Pool::Postgres(pool) => {
                let receipt = postgres::Receipt::new()?;
                self.patiently(|| postgres::write(pool, lock, Some(&receipt), statements)).await
            }
        }
    }

    /// Rewrites the tables, so that no trace of erased or replaced text stays in their files.
    pub(super) async fn scrub(&self) -> Result<(), StoreError> {
        match &self.pool {
            Pool::Sqlite(pool) => {
                self.patiently(|| sqlite::vacuum(pool)).await?;
                if self.patiently(|| sqlite::empty_log(pool)).await? {
                    return Ok(());
                }
                Err(StoreError::Unavailable(format!(
                    "{}: another program is still reading it, so erased text is left in the \
                     write-ahead log; close that program and purge again",
                    self.place
                )))
            }
            Pool::Postgres(pool) => {
                if self.patiently(|| postgres::outwait_readers(pool)).await? {
                    return self.patiently(|| postgres::vacuum(pool)).await;
                }
                Err(StoreError::Unavailable(format!(
                    "{}: a transaction on the server has been open for over a minute, so erased \
                     text is left in old rows; purge again once it has ended",
                    self.place
                )))
            }
        }
    }

    pub(super) async fn close(&self) {
        match &self.pool {
            Pool::Sqlite(pool) => pool.close().await,
            Pool::Postgres(pool) => pool.close().await,
        }
    }

    pub(super) async fn patiently<T, F>(&self, attempt: impl FnMut() -> F) -> Result<T, StoreError>
    where
        F: Future<Output = sqlx::Result<T>>,
    {
        let is_transient = match self.pool {
            Pool::Sqlite(_) => sqlite::is_transient,
            Pool::Postgres(_) => postgres::is_transient,
        };
        let start = Instant::now();
        let pauses = ExponentialBuilder::new()
            .with_min_delay(Duration::from_millis(2))
            .with_max_delay(Duration::from_secs(1))
            .with_jitter()
            .without_max_times();
        let retried =
            attempt.retry(pauses).when(|it| is_transient(it) && start.elapsed() < PATIENCE);
        retried.await.map_err(|error| self.explain(&error))
    }

    pub(super) fn explain(&self, error: &sqlx::Error) -> StoreError {
        let place = &self.place;
        match error {
            sqlx::Error::Database(error) if error.is_unique_violation() => StoreError::Conflict,
            sqlx::Error::Database(cause) if sqlite::is_damaged(error) => StoreError::Unreadable(
                format!("{place}: {}; restore it from a backup, or move it away", cause.message()),
            ),
            sqlx::Error::Database(error) => {
                StoreError::Unavailable(format!("{place}: {}", error.message()))
            }
            sqlx::Error::PoolTimedOut => {
                StoreError::Unavailable(format!("{place}: no connection within a minute"))
            }
            sqlx::Error::ColumnDecode { .. } => StoreError::Unreadable(format!("{place}: {error}")),
            _ => StoreError::Unavailable(format!("{place}: {error}")),
        }
    }
}
