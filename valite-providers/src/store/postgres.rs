//! What is particular to PostgreSQL.

use std::{
    sync::{Mutex, MutexGuard, PoisonError},
    time::{Duration, Instant},
};

use sqlx::{
    ConnectOptions, Connection, PgConnection, PgPool, Postgres,
    postgres::{PgConnectOptions, PgPoolOptions},
};
use url::Url;
use valite_core::store::StoreError;

use super::{
    database::{Database, PATIENCE, Pool},
    statement::Statement,
};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);

pub(super) async fn open(url: &str) -> Result<Database, StoreError> {
    let options = parse(url).ok_or_else(|| {
        StoreError::Unavailable(
            "the URL is not of the form postgres://user:password@host:port/database; \
             percent-encode any of `/?#@%` in the password"
                .into(),
        )
    })?;
    let host = options.get_socket().map_or(options.get_host().into(), |it| it.to_string_lossy());
    let name = options.get_database().unwrap_or_default();
    let place = format!("postgres://{host}:{}/{name}", options.get_port());
    let pool = PgPoolOptions::new()
        .max_connections(4)
        .acquire_timeout(PATIENCE)
        .connect_lazy_with(options.clone());
    let database = Database { pool: Pool::Postgres(pool), place };
    // The pool would retry a mistyped address for a minute, and then not say what went wrong.
    let first = tokio::time::timeout(CONNECT_TIMEOUT, options.connect()).await;
    match first.unwrap_or_else(|elapsed| Err(sqlx::Error::Io(elapsed.into()))) {
        Ok(connection) => drop(connection.close().await),
        Err(error @ sqlx::Error::Database(_)) if is_transient(&error) => {}
        Err(error) => return Err(database.explain(&error)),
    }
    Ok(database)
}

fn parse(url: &str) -> Option<PgConnectOptions> {
    let url = Url::parse(url).ok()?;
    // An unescaped password spills into parts of the URL that messages show.
    let spilled = url.path().contains('@')
        || url.fragment().is_some()
        || url.query_pairs().any(|(key, _)| key.contains('@'));
    PgConnectOptions::from_url(&url).ok().filter(|_| !spilled)
}

/// Tells a retry whether an earlier attempt committed before its connection broke.
pub(super) struct Receipt {
    token: [u8; 16],
    /// What the last attempt to reach its commit had changed.
    changed: Mutex<Vec<u64>>,
}

impl Receipt {
    pub(super) fn new() -> Result<Self, StoreError> {
        let mut token = [0; 16];
        getrandom::fill(&mut token).map_err(|error| StoreError::Unavailable(error.to_string()))?;
        Ok(Self { token, changed: Mutex::default() })
    }

    /// Files the receipt, and drops those over an hour old. False if it was filed before.
    async fn file(&self, connection: &mut PgConnection) -> sqlx::Result<bool> {
        let sql = "WITH old AS (DELETE FROM valite_receipts WHERE token = ANY (ARRAY(
                       SELECT token FROM valite_receipts
                       WHERE issued < extract(epoch FROM now())::bigint - 3600
                       FOR UPDATE SKIP LOCKED)))
                   INSERT INTO valite_receipts VALUES ($1, extract(epoch FROM now())::bigint)
                   ON CONFLICT DO NOTHING";
        Ok(sqlx::query(sql).bind(&self.token[..]).execute(connection).await?.rows_affected() == 1)
    }

    fn changed(&self) -> MutexGuard<'_, Vec<u64>> {
        self.changed.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

pub(super) async fn write(
    pool: &PgPool,
    lock: Option<&str>,
    receipt: Option<&Receipt>,
    statements: &[Statement<'_>],
) -> sqlx::Result<Vec<u64>> {
    let mut transaction = pool.begin().await?;
    if let Some(receipt) = receipt
        && !receipt.file(&mut transaction).await?
    {
        return Ok(receipt.changed().clone());
    }
    if let Some(lock) = lock {
        let sql = "SELECT pg_advisory_xact_lock(hashtext('valite'), hashtext($1))";
        sqlx::query(sql).bind(lock).execute(&mut *transaction).await?;
    }
    let changed = execute(&mut transaction, statements).await?;
    if let Some(receipt) = receipt {
        receipt.changed().clone_from(&changed);
    }
    transaction.commit().await?;
    Ok(changed)
}

pub(super) async fn execute(
    connection: &mut PgConnection,
    statements: &[Statement<'_>],
) -> sqlx::Result<Vec<u64>> {
    let mut changed = Vec::with_capacity(statements.len());
    for statement in statements {
        let query = sqlx::query_with(statement.for_postgres(), statement.arguments::<Postgres>()?);
        changed.push(query.execute(&mut *connection).await?.rows_affected());
    }
    Ok(changed)
}

/// Waits for the transactions that are open now, since a rewrite keeps the rows that they might
/// still see. A write in any database of the server counts. False if one is still open.
pub(super) async fn outwait_readers(pool: &PgPool) -> sqlx::Result<bool> {
    let now: i64 = sqlx::query_scalar("SELECT txid_current()").fetch_one(pool).await?;
    let sql = "SELECT txid_snapshot_xmin(txid_current_snapshot()) > $1 AND NOT EXISTS (
                   SELECT FROM pg_stat_activity WHERE datname = current_database()
                   AND age(backend_xmin) > age(($1 % 4294967296)::text::xid)
                   AND pid NOT IN (SELECT pid FROM pg_stat_progress_vacuum))";
    let began = Instant::now();
    while began.elapsed() < PATIENCE {
        if sqlx::query_scalar(sql).bind(now).fetch_one(pool).await? {
            return Ok(true);
        }
        tokio::time::sleep(Duration::from_millis(20)).await;
    }
    Ok(false)
}

/// Rewrites the tables without their dead rows. `ANALYZE` renews the planner's samples of them.
pub(super) async fn vacuum(pool: &PgPool) -> sqlx::Result<()> {
    let sql = "VACUUM (FULL, ANALYZE) valite_journal, valite_documents, valite_orders";
    sqlx::raw_sql(sql).execute(pool).await.map(drop)
}

pub(crate) fn is_transient(error: &sqlx::Error) -> bool {
    match error {
        sqlx::Error::Io(_) | sqlx::Error::Tls(_) | sqlx::Error::Protocol(_) => true,
        sqlx::Error::Database(error) => error.code().is_some_and(|code| is_transient_code(&code)),
        _ => false,
    }
}

pub(crate) fn is_transient_code(code: &str) -> bool {
    // A broken connection, a lost race or deadlock, too many clients, a shutdown or a start-up.
    const CODES: [&str; 7] = ["08", "40001", "40P01", "53300", "57P01", "57P02", "57P03"];
    CODES.iter().any(|known| code.starts_with(known))
}
