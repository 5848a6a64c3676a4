//! The stores, on real databases.

use valite_core::store::{Record, Records};
use valite_providers::store::SqlStore;

#[tokio::test]
async fn a_record_outlives_its_store() {
    let folder = tempfile::tempdir().unwrap();
    let state = folder.path().to_str().unwrap();
    let record = Record { kind: "run".into(), name: "a".into(), version: 1, body: "{}".into() };
    let store = SqlStore::open(state).await.unwrap();
    store.append(&record).await.unwrap();
    store.close().await;
    assert_eq!(SqlStore::open(state).await.unwrap().list("run").await.unwrap(), [record]);
}
