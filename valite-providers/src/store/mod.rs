//! The state in SQL: a folder with a SQLite database, or a PostgreSQL server.
//!
//! ```no_run
//! use valite_core::store::Journal;
//! use valite_providers::store::SqlStore;
//!
//! # async fn example() -> Result<(), valite_core::store::StoreError> {
//! let store = SqlStore::open(".valite").await?;
//! println!("{}", store.spent("some-run").await?);
//! store.close().await;
//! # Ok(())
//! # }
//! ```

pub(crate) mod backlog;
mod copy;
mod database;
pub(crate) mod postgres;
mod queries;
mod rows;
mod schema;
mod sqlite;
mod statement;

use std::{fmt, path::Path};

pub use valite_core::store::{Store, StoreError};

pub use self::copy::Copied;
#[cfg(feature = "queue")]
pub(crate) use self::database::PATIENCE;
use self::database::{Database, Pool};

/// A [`Store`] that any number of processes can share. Clones share their connections.
#[derive(Clone)]
pub struct SqlStore {
    database: Database,
}

impl SqlStore {
    /// The database in a state folder.
    pub const FILE: &str = "state.db";

    /// Opens a `postgres://` URL or a folder, and creates or upgrades the tables.
    ///
    /// A missing folder is created, private to the user and ignored by Git. State from a newer
    /// version of valite is refused and left as it is.
    pub async fn open(state: &str) -> Result<Self, StoreError> {
        let scheme = state.split_once("://").map(|(scheme, _)| scheme.trim().to_lowercase());
        // A mistyped URL must not become the name of a folder, password and all.
        let is_folder = !state.trim().is_empty()
            && !["postgres:", "postgresql:", "password="].iter().any(|mark| state.contains(mark));
        let database = match scheme.as_deref() {
            Some("postgres" | "postgresql") => postgres::open(state).await?,
            None if is_folder => sqlite::open(Path::new(state))?,
            _ => {
                let message = "it must be a folder, or a URL that starts with postgres://";
                return Err(StoreError::Unavailable(message.into()));
            }
        };
        if let Err(error) = schema::migrate(&database).await {
            database.close().await;
            return Err(error);
        }
        Ok(Self { database })
    }

    /// Copies this SQLite state to an empty PostgreSQL one: all of it, byte for byte, or nothing.
    pub async fn copy_to(&self, other: &Self) -> Result<Copied, StoreError> {
        let (Pool::Sqlite(source), Pool::Postgres(target)) =
            (&self.database.pool, &other.database.pool)
        else {
            let message = "only a state folder can be copied, and only to a postgres:// URL";
            return Err(StoreError::Unavailable(message.into()));
        };
        match copy::copy(source, target).await {
            Ok(Some(copied)) => Ok(copied),
            Ok(None) => Err(StoreError::Unavailable(format!(
                "{} already holds a state; copy to an empty database",
                other.database.place
            ))),
            Err(error) if sqlite::is_damaged(&error) => Err(self.database.explain(&error)),
            Err(error) => Err(other.database.explain(&error)),
        }
    }

    /// How to reach the server, and its name for messages. `None` for a folder.
    #[cfg(feature = "queue")]
    pub(crate) fn server(&self) -> Option<(sqlx::postgres::PgConnectOptions, String)> {
        let Pool::Postgres(pool) = &self.database.pool else { return None };
        Some(((*pool.connect_options()).clone(), self.database.place.clone()))
    }

    /// Closes the connections, those of clones too. What was written is safe without this, but
    /// SQLite then leaves its log beside the database for the next run.
    pub async fn close(&self) {
        self.database.close().await;
    }
}

impl fmt::Debug for SqlStore {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("SqlStore").field(&self.database.place).finish()
    }
}
