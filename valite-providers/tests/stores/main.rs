//! The stores, on real databases.

#![expect(clippy::panic, clippy::unwrap_used, reason = "helpers of tests fail by panicking")]

mod formats;
mod postgres;
mod processes;
mod queue;
mod sqlite;

use std::{fs, path::Path};

use valite_core::{
    Decimal, Digest, Money, Store,
    store::{Document, Entry, Erasure, MemoryStore, Owner, Purged, conformance},
};
use valite_providers::store::SqlStore;

#[tokio::test]
async fn the_memory_store_conforms() {
    sendable(conformance::check(&MemoryStore::default())).await.unwrap();
}

#[tokio::test]
async fn the_suite_names_the_rule_that_a_store_breaks() {
    let store: &dyn Store = &MemoryStore::default();
    store
        .record(&[Entry { run: "none".into(), owner: Owner::default(), ..entry(0) }])
        .await
        .unwrap();
    let violation = conformance::check(store).await.unwrap_err().to_string();
    assert!(violation.contains("an unknown run has spent nothing"), "{violation}");
}

async fn open(folder: &Path) -> SqlStore {
    sendable(SqlStore::open(folder.to_str().unwrap())).await.unwrap()
}

/// Fails to compile unless the future can move between threads.
fn sendable<F: Future + Send>(future: F) -> F {
    future
}

/// An entry of the run `run` that cost a cent.
fn entry(number: u64) -> Entry {
    Entry {
        key: Digest::of(format!("key {number}")),
        call: Digest::of(format!("call {number}")),
        run: "run".into(),
        cost: Some(cents(1)),
        owner: Owner { tenant: Some("acme".into()), time: None },
        body: format!("{number:400}"),
    }
}

fn cents(count: u64) -> Money {
    Money::usd(Decimal::new(1, 2)) * count
}

const SECRET: &str = "planted-secret";
const KEPT: &str = "another-tenant's-words";

/// Mixes [`SECRET`] with [`KEPT`] in short and long rows, and in documents since replaced.
async fn plant(store: &dyn Store) {
    let entries: Vec<_> = (0..300)
        .zip([1, 3, 10, 40, 700].into_iter().cycle())
        .map(|(number, length)| {
            let (tenant, text) = if number % 2 == 0 { ("gone", SECRET) } else { ("kept", KEPT) };
            let owner = Owner { tenant: Some(tenant.into()), time: None };
            Entry { owner, body: text.repeat(length), ..entry(number) }
        })
        .collect();
    let document =
        |it: &Entry| Document { key: it.key, owner: it.owner.clone(), body: Some(it.body.clone()) };
    let documents: Vec<_> = entries.iter().map(document).collect();
    store.record(&entries).await.unwrap();
    store.extend("items", &documents).await.unwrap();
    store.replace("items", &documents[..100]).await.unwrap();
}

async fn purge_planted(store: &dyn Store) {
    let purged = store.purge(&[Erasure { tenant: "gone".into(), before: None }]).await.unwrap();
    assert_eq!(purged, Purged { replies: 150, documents: 50 });
}

fn holds(bytes: &[u8], text: &str) -> bool {
    memchr::memmem::find(bytes, text.as_bytes()).is_some()
}

fn folder_holds(folder: &Path, text: &str) -> bool {
    fs::read_dir(folder).unwrap().any(|file| holds(&fs::read(file.unwrap().path()).unwrap(), text))
}
