//! Typed access to a store's [`Records`](crate::store::Records).

use serde::{Serialize, de::DeserializeOwned};

use super::EngineError;
use crate::{
    SetupError, Store, Timestamp,
    store::{Record, StoreError},
};

/// The newest value of a series, with its version.
pub(crate) async fn latest<T: DeserializeOwned>(
    store: &dyn Store,
    kind: &str,
    name: &str,
) -> Result<Option<(u64, T)>, StoreError> {
    let Some(record) = store.latest(kind, name).await? else { return Ok(None) };
    Ok(Some((record.version, serde_json::from_str(&record.body)?)))
}

/// The newest value of the series that a user asks for. The error suggests the nearest name.
pub(crate) async fn named<T: DeserializeOwned>(
    store: &dyn Store,
    kind: &str,
    name: &str,
) -> Result<T, EngineError> {
    if let Some((_, value)) = latest(store, kind, name).await? {
        return Ok(value);
    }
    let known = store.list(kind).await?;
    Err(SetupError::unknown(kind, name, known.iter().map(|record| record.name.as_str())).into())
}

/// The newest value of each series of a kind, in the order of their `time`.
pub(crate) async fn newest_of_each<T: DeserializeOwned>(
    store: &dyn Store,
    kind: &str,
    time: fn(&T) -> Timestamp,
) -> Result<Vec<T>, StoreError> {
    let mut values = read(&store.list(kind).await?)?;
    values.sort_by_key(time);
    Ok(values)
}

/// Every value of a series, oldest first.
pub(crate) async fn all<T: DeserializeOwned>(
    store: &dyn Store,
    kind: &str,
    name: &str,
) -> Result<Vec<T>, StoreError> {
    read(&store.history(kind, name, 0, u32::MAX).await?)
}

fn read<T: DeserializeOwned>(records: &[Record]) -> Result<Vec<T>, StoreError> {
    records.iter().map(|record| Ok(serde_json::from_str(&record.body)?)).collect()
}

/// Adds a value to the end of a series, whoever else is adding to it, and returns its version.
pub(crate) async fn push<T: Serialize + Sync>(
    store: &dyn Store,
    kind: &str,
    name: &str,
    value: &T,
) -> Result<u64, StoreError> {
    let body = serde_json::to_string(value)?;
    let mut record = Record { kind: kind.to_owned(), name: name.to_owned(), version: 0, body };
    loop {
        record.version = store.latest(kind, name).await?.map_or(0, |last| last.version) + 1;
        match store.append(&record).await {
            Err(StoreError::Conflict) => {}
            appended => return appended.map(|()| record.version),
        }
    }
}
