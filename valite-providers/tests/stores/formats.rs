//! States that released versions wrote. A fixture never changes; a new format adds one.

use std::{fs, io::Read};

use flate2::read::GzDecoder;
use sqlx::{ConnectOptions, Connection, sqlite::SqliteConnectOptions};
use tempfile::{TempDir, tempdir};
use valite_core::{
    Digest, Store, Timestamp,
    store::{Document, Entry, Owner, Record, StoreError},
};
use valite_providers::store::SqlStore;

use crate::{cents, entry, open};

pub(crate) fn format_1() -> TempDir {
    unpack(include_bytes!("fixtures/format-1.db.gz"))
}

fn unpack(fixture: &[u8]) -> TempDir {
    let (folder, mut bytes) = (tempdir().unwrap(), Vec::new());
    GzDecoder::new(fixture).read_to_end(&mut bytes).unwrap();
    fs::write(folder.path().join("state.db"), bytes).unwrap();
    folder
}

pub(crate) async fn assert_holds_the_fixture(store: &dyn Store) {
    let owner =
        Owner { tenant: Some("acme".into()), time: Timestamp::from_second(1_790_000_000).ok() };
    let reply = Entry { owner: owner.clone(), ..entry(1) };
    assert_eq!(store.recall(&[entry(1).call, entry(2).call]).await.unwrap(), [reply]);
    assert_eq!(store.spent("run").await.unwrap(), cents(2), "the second entry is erased");

    let body = "{ \"é\": 1.50 }".into();
    let bar = Record { kind: "bar".into(), name: "support".into(), version: 1, body };
    assert_eq!(store.list("bar").await.unwrap(), [bar]);

    let kept = Document { key: Digest::of("a"), owner, body: Some("[]".into()) };
    let erased = Document { key: Digest::of("b"), owner: Owner::default(), body: None };
    assert_eq!(store.page("items", 0, 9).await.unwrap(), [(2, kept), (3, erased)]);
}

#[tokio::test]
async fn every_format_is_read() {
    for folder in [format_1(), unpack(include_bytes!("fixtures/format-2.db.gz"))] {
        assert_holds_the_fixture(&open(folder.path()).await).await;
    }
}

#[tokio::test]
async fn a_newer_format_is_refused_and_left_untouched() {
    let folder = format_1();
    let file = folder.path().join("state.db");
    let mut newer = SqliteConnectOptions::new().filename(&file).connect().await.unwrap();
    sqlx::raw_sql("INSERT INTO valite_formats VALUES (99)").execute(&mut newer).await.unwrap();
    newer.close().await.unwrap();
    let before = fs::read(&file).unwrap();

    let error = SqlStore::open(folder.path().to_str().unwrap()).await.unwrap_err();
    assert!(matches!(&error, StoreError::Unreadable(it) if it.contains("format 99")), "{error}");
    assert!(fs::read(&file).unwrap() == before);
    assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 1);
}
