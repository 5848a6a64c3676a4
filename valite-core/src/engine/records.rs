//! Typed access to a store's [`Records`](crate::store::Records).

use serde::{Serialize, de::DeserializeOwned};

use crate::{
    Store,
    store::{Record, StoreError},
};

/// The newest value of a series, with its version.
pub async fn latest<T: DeserializeOwned>(
    store: &dyn Store,
    kind: &str,
    name: &str,
) -> Result<Option<(u64, T)>, StoreError> {
    let Some(record) = store.latest(kind, name).await? else { return Ok(None) };
    Ok(Some((record.version, serde_json::from_str(&record.body)?)))
}

/// Every value of a series, oldest first.
pub async fn all<T: DeserializeOwned>(
    store: &dyn Store,
    kind: &str,
    name: &str,
) -> Result<Vec<T>, StoreError> {
    let records = store.history(kind, name, 0, u32::MAX).await?;
    records.iter().map(|record| Ok(serde_json::from_str(&record.body)?)).collect()
}

/// Adds a value to the end of a series, whoever else is adding to it, and returns its version.
pub async fn push<T: Serialize + Sync>(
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
