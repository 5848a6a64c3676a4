//! What is particular to SQLite.

use std::{fs, io, path::Path};

use sqlx::{
    Sqlite, SqlitePool,
    sqlite::{SqliteConnectOptions, SqliteError, SqlitePoolOptions, SqliteSynchronous},
};
use valite_core::store::StoreError;

use super::{
    database::{Database, PATIENCE, Pool},
    statement::Statement,
};

const FILE: &str = super::SqlStore::FILE;

// SQLite's primary result codes.
const BUSY: u32 = 5;
const LOCKED: u32 = 6;
const CORRUPT: u32 = 11;
const PROTOCOL: u32 = 15;
const NOT_A_DATABASE: u32 = 26;

pub(super) fn open(folder: &Path) -> Result<Database, StoreError> {
    let place = folder.join(FILE).display().to_string();
    // SQLite would take a relative path that starts with `file:` for a URI.
    let file = create(folder).and_then(|()| std::path::absolute(folder.join(FILE)));
    let file = file.map_err(|error| {
        StoreError::Unavailable(format!("`{}` is not a usable folder: {error}", folder.display()))
    })?;
    let options = SqliteConnectOptions::new()
        .filename(file)
        .busy_timeout(PATIENCE)
        // In WAL mode a commit then outlives the process without waiting for the disk.
        .synchronous(SqliteSynchronous::Normal)
        .pragma("wal_autocheckpoint", "4000")
        // A quarter of the usual. Writes are appends, and the system caches the file as well.
        .pragma("cache_size", "-500")
        // A multi-row insert would otherwise keep its undo pages in a temporary file.
        .pragma("temp_store", "MEMORY")
        .row_buffer_size(1024);
    // SQLite has one writer at a time, and a queue in the process is cheaper than its lock.
    let pool = SqlitePoolOptions::new()
        .max_connections(1)
        .acquire_timeout(PATIENCE * 60)
        .test_before_acquire(false)
        .idle_timeout(None)
        .max_lifetime(None)
        .connect_lazy_with(options);
    Ok(Database { pool: Pool::Sqlite(pool), place })
}

/// Makes the folder and an empty database file, both private to the user, unless they exist.
fn create(folder: &Path) -> io::Result<()> {
    if !folder.is_dir() {
        let mut builder = fs::DirBuilder::new();
        #[cfg(unix)]
        std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
        builder.recursive(true).create(folder)?;
        fs::write(folder.join(".gitignore"), "*\n")?;
    }
    let file = folder.join(FILE);
    if file.exists() {
        return Ok(());
    }
    // Closed before it gets its name: closing a database file drops the process's locks on it.
    match tempfile::NamedTempFile::new_in(folder)?.into_temp_path().persist_noclobber(&file) {
        Err(failure) if !file.exists() => Err(failure.error),
        _ => Ok(()),
    }
}

/// Turns on write-ahead logging, which the file remembers. It is empty, so nothing needs syncing.
pub(super) async fn start_log(pool: &SqlitePool) -> sqlx::Result<()> {
    // Pages of twice the usual size hold documents of a few kilobytes in far fewer writes.
    let sql = "PRAGMA page_size = 8192; PRAGMA synchronous = OFF; PRAGMA journal_mode = WAL;
               PRAGMA synchronous = NORMAL";
    sqlx::raw_sql(sql).execute(pool).await.map(drop)
}

pub(super) async fn write(
    pool: &SqlitePool,
    statements: &[Statement<'_>],
) -> sqlx::Result<Vec<u64>> {
    // A deferred transaction fails at once, without waiting, when it loses a race to write.
    let mut transaction = pool.begin_with("BEGIN IMMEDIATE").await?;
    let mut changed = Vec::with_capacity(statements.len());
    for statement in statements {
        let query = sqlx::query_with(statement.for_sqlite(), statement.arguments::<Sqlite>()?);
        changed.push(query.execute(&mut *transaction).await?.rows_affected());
    }
    transaction.commit().await?;
    Ok(changed)
}

/// Rebuilds the database from its live rows, by way of a file, since it may not fit in memory.
pub(super) async fn vacuum(pool: &SqlitePool) -> sqlx::Result<()> {
    let sql = "PRAGMA temp_store = FILE; VACUUM; PRAGMA temp_store = MEMORY";
    sqlx::raw_sql(sql).execute(pool).await.map(drop)
}

/// Moves the log into the database and cuts it to nothing. False if a reader held it up.
pub(super) async fn empty_log(pool: &SqlitePool) -> sqlx::Result<bool> {
    let start = std::time::Instant::now();
    // SQLite waits for readers and writers, but not for another process's checkpoint.
    while sqlx::query_scalar("PRAGMA wal_checkpoint(TRUNCATE)").fetch_one(pool).await? {
        if start.elapsed() > PATIENCE {
            return Ok(false);
        }
        tokio::time::sleep(std::time::Duration::from_millis(10)).await;
    }
    Ok(true)
}

pub(super) fn is_transient(error: &sqlx::Error) -> bool {
    matches!(primary_code(error), Some(BUSY | LOCKED | PROTOCOL))
}

pub(super) fn is_damaged(error: &sqlx::Error) -> bool {
    matches!(primary_code(error), Some(CORRUPT | NOT_A_DATABASE))
}

fn primary_code(error: &sqlx::Error) -> Option<u32> {
    let error = error.as_database_error()?;
    error.try_downcast_ref::<SqliteError>()?;
    Some(error.code()?.parse::<u32>().ok()? & 0xff)
}
