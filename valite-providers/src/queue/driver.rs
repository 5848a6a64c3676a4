//! Runs the job queue's queries on our connections.
//!
//! The queue's own sqlx driver turns on sqlx's macros, which build the database drivers and TLS a
//! second time, and it reports a broken connection like any other error.

use std::{any::Any, time::Duration};

use chrono::{DateTime, TimeDelta};
use graphile_worker_database::{
    BoxFuture, DatabaseDriver, DbCell, DbError, DbExecutor, DbExecutorArg, DbParams, DbRow,
    DbTransaction, DbValue, NotificationStream, TransactionDriver,
};
use graphile_worker_migrations::MigrateError;
use graphile_worker_queries::errors::GraphileWorkerError;
use sqlx::{
    AssertSqlSafe, Column, PgConnection, PgPool, Postgres, Row, Transaction, TypeInfo, ValueRef,
    postgres::{PgArguments, PgRow},
    query::Query,
};
use tokio::sync::Mutex;

use crate::store::postgres::{is_transient, is_transient_code};

/// PostgreSQL's code for a broken connection.
const CONNECTION_FAILURE: &str = "08006";
/// PostgreSQL counts time from the year 2000.
const EPOCH: TimeDelta = TimeDelta::seconds(946_684_800);

/// A failure of the database.
#[derive(Debug, thiserror::Error)]
#[error(transparent)]
pub(super) struct Trouble(#[from] DbError);

impl Trouble {
    pub(super) fn silence(lasting: Duration) -> Self {
        Self(DbError::new(format!("no answer within {} s", lasting.as_secs())))
    }

    pub(super) fn is_transient(&self) -> bool {
        self.0.code().is_some_and(is_transient_code)
    }
}

impl From<sqlx::Error> for Trouble {
    fn from(error: sqlx::Error) -> Self {
        Self(translate(error))
    }
}

impl From<GraphileWorkerError> for Trouble {
    fn from(error: GraphileWorkerError) -> Self {
        match error {
            GraphileWorkerError::SqlError(error) => Self(error),
            error => Self(DbError::new(error.to_string())),
        }
    }
}

impl From<MigrateError> for Trouble {
    fn from(error: MigrateError) -> Self {
        match error {
            MigrateError::SqlError(error) => Self(error),
            error => Self(DbError::new(error.to_string())),
        }
    }
}

fn translate(error: sqlx::Error) -> DbError {
    match error {
        sqlx::Error::Database(error) => {
            DbError::with_code(error.message(), error.code().unwrap_or_default())
        }
        sqlx::Error::PoolTimedOut => DbError::with_code("no connection", CONNECTION_FAILURE),
        error if is_transient(&error) => DbError::with_code(error.to_string(), CONNECTION_FAILURE),
        error => DbError::new(error.to_string()),
    }
}

/// One connection, so that the queue's queries can share a transaction with ours.
pub(super) struct On<'c>(pub(super) &'c mut PgConnection);

type Outcome<'a, T> = BoxFuture<'a, Result<T, DbError>>;

impl DbExecutorArg for On<'_> {
    fn execute<'a>(&'a mut self, sql: &'a str, params: DbParams) -> Outcome<'a, u64> {
        Box::pin(async move {
            Ok(query(sql, &params).execute(&mut *self.0).await.map_err(translate)?.rows_affected())
        })
    }

    fn fetch_all<'a>(&'a mut self, sql: &'a str, params: DbParams) -> Outcome<'a, Vec<DbRow>> {
        Box::pin(async move {
            let rows = query(sql, &params).fetch_all(&mut *self.0).await;
            rows.and_then(|rows| rows.iter().map(row).collect()).map_err(translate)
        })
    }
}

/// JSON and times go as text, which the queue's SQL casts.
fn query<'q>(sql: &str, params: &DbParams) -> Query<'q, Postgres, PgArguments> {
    params.values().iter().fold(sqlx::query(AssertSqlSafe(sql)), |query, value| match value {
        DbValue::Bool(value) => query.bind(value),
        DbValue::BoolOpt(value) => query.bind(value),
        DbValue::I16(value) => query.bind(value),
        DbValue::I16Opt(value) => query.bind(value),
        DbValue::I32(value) => query.bind(value),
        DbValue::I32Opt(value) => query.bind(value),
        DbValue::I64(value) => query.bind(value),
        DbValue::I64Opt(value) => query.bind(value),
        DbValue::Text(value) => query.bind(value),
        DbValue::TextOpt(value) => query.bind(value),
        DbValue::TextArray(value) => query.bind(value),
        DbValue::TextArrayOpt(value) => query.bind(value),
        DbValue::I32Array(value) => query.bind(value),
        DbValue::I64Array(value) => query.bind(value),
        DbValue::Json(value) => query.bind(value.to_string()),
        DbValue::JsonOpt(value) => query.bind(value.as_ref().map(ToString::to_string)),
        DbValue::TimestampTz(value) => query.bind(value.to_rfc3339()),
        DbValue::TimestampTzOpt(value) => query.bind(value.map(|time| time.to_rfc3339())),
    })
}

fn row(row: &PgRow) -> sqlx::Result<DbRow> {
    let cell = |index, kind: &str| -> sqlx::Result<DbCell> {
        let value = row.try_get_raw(index)?;
        Ok(match kind {
            _ if value.is_null() => DbCell::Null,
            "BOOL" => DbCell::Bool(row.try_get(index)?),
            "INT2" => DbCell::I16(row.try_get(index)?),
            "INT4" => DbCell::I32(row.try_get(index)?),
            "INT8" => DbCell::I64(row.try_get(index)?),
            "TIMESTAMPTZ" => {
                let since = TimeDelta::microseconds(row.try_get_unchecked(index)?) + EPOCH;
                DbCell::TimestampTz(
                    DateTime::UNIX_EPOCH.checked_add_signed(since).unwrap_or_default(),
                )
            }
            "JSON" | "JSONB" => {
                // JSONB arrives as text behind its version number.
                let text = value.as_str().map_err(sqlx::Error::Decode)?.trim_start_matches('\x01');
                DbCell::Json(
                    serde_json::from_str(text).map_err(|it| sqlx::Error::Decode(it.into()))?,
                )
            }
            _ => DbCell::Text(row.try_get(index)?),
        })
    };
    let cells = row.columns().iter().map(|column| {
        Ok((column.name().to_owned(), cell(column.ordinal(), column.type_info().name())?))
    });
    cells.collect::<sqlx::Result<_>>().map(DbRow::new)
}

/// The pool, as the queue's migrations take it.
#[derive(Debug)]
pub(super) struct Driver(pub(super) PgPool);

impl DbExecutor for Driver {
    fn execute<'a>(&'a self, sql: &'a str, params: DbParams) -> Outcome<'a, u64> {
        Box::pin(async move {
            On(&mut *self.0.acquire().await.map_err(translate)?).execute(sql, params).await
        })
    }

    fn fetch_all<'a>(&'a self, sql: &'a str, params: DbParams) -> Outcome<'a, Vec<DbRow>> {
        Box::pin(async move {
            On(&mut *self.0.acquire().await.map_err(translate)?).fetch_all(sql, params).await
        })
    }
}

impl DatabaseDriver for Driver {
    fn as_any(&self) -> &dyn Any {
        self
    }

    fn begin(&self) -> Outcome<'_, DbTransaction> {
        Box::pin(async {
            let transaction = self.0.begin().await.map_err(translate)?;
            Ok(DbTransaction::new(Box::new(Migration(transaction.into()))))
        })
    }

    fn listen<'a>(&'a self, _: &'a str) -> Outcome<'a, Option<NotificationStream>> {
        Box::pin(async { Ok(None) })
    }
}

struct Migration(Mutex<Transaction<'static, Postgres>>);

impl DbExecutor for Migration {
    fn execute<'a>(&'a self, sql: &'a str, params: DbParams) -> Outcome<'a, u64> {
        Box::pin(async move { On(&mut *self.0.lock().await).execute(sql, params).await })
    }

    fn fetch_all<'a>(&'a self, sql: &'a str, params: DbParams) -> Outcome<'a, Vec<DbRow>> {
        Box::pin(async move { On(&mut *self.0.lock().await).fetch_all(sql, params).await })
    }
}

impl TransactionDriver for Migration {
    fn commit(self: Box<Self>) -> Outcome<'static, ()> {
        Box::pin(async move { self.0.into_inner().commit().await.map_err(translate) })
    }
}
