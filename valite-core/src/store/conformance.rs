//! Checks that a [`Store`] keeps the promises that the engine relies on.
//!
//! ```
//! use valite_core::store::{MemoryStore, conformance};
//!
//! # #[tokio::main(flavor = "current_thread")]
//! # async fn main() -> Result<(), conformance::Violation> {
//! conformance::check(&MemoryStore::default()).await?;
//! # Ok(())
//! # }
//! ```
//!
//! It cannot see a store's disk, so durability and the erasure of bytes need tests of their own.

use std::fmt::Debug;

use futures_util::future::{join_all, try_join_all};

use super::{Document, Entry, Erasure, Owner, Purged, Record, Store, StoreError};
use crate::{Decimal, Digest, Money, Timestamp};

/// Spacing, key order and escapes that a JSON column would change.
const ODD_JSON: &str = "{ \"z\":1.50,\"a\" : \"\\u0000 '?' $1 é😀\",\r\n\"z\":2 }";

/// More than fits in one SQL statement.
const MANY: u32 = 9000;

/// A way in which a store fell short.
#[derive(Clone, Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Violation {
    /// It failed where it should have worked.
    #[error(transparent)]
    Failed(#[from] StoreError),
    /// It gave a wrong result.
    #[error("broken rule: {rule}\nexpected: {expected:.500}\n   found: {found:.500}")]
    Broke {
        /// What a store must do.
        rule: &'static str,
        /// The right result.
        expected: String,
        /// The store's result.
        found: String,
    },
}

/// Runs every check on an empty store, and stops at the first that fails. It leaves data behind.
pub async fn check(store: &dyn Store) -> Result<(), Violation> {
    same("the suite needs an empty store", &store.tenants().await?, &Vec::new())?;
    purge(store).await?;
    journal(store).await?;
    records(store).await?;
    collections(store).await?;
    races(store).await
}

async fn journal(store: &dyn Store) -> Result<(), Violation> {
    let owner = Owner { tenant: Some("o'é\0".into()), time: time(1_700_000_000, 0) };
    let first = Entry { owner, body: ODD_JSON.into(), ..entry("journal", 0) };
    let again = Entry { cost: None, ..entry("journal", 0) };
    // Differs from the first only where an index on a prefix does not look.
    let mut neighbour = entry("journal", 0);
    neighbour.call.0[31] ^= 1;
    store.record(&[]).await?;
    store.record(&[first.clone(), neighbour]).await?;
    store.record(std::slice::from_ref(&again)).await?;
    let found = store.recall(&[first.call, Digest::default(), first.call]).await?;
    same("recall gives each entry of a call once, oldest first", &found, &vec![first, again])?;
    same("recall of no call gives nothing", &store.recall(&[]).await?, &Vec::new())?;

    let mut late = entry("seconds", 0);
    late.owner.time = time(5, 900_000_000);
    store.record(std::slice::from_ref(&late)).await?;
    late.owner.time = time(5, 0);
    same("times are kept in whole seconds", &store.recall(&[late.call]).await?, &vec![late])?;

    let mut many: Vec<_> = (0..MANY).map(|number| entry("many", number)).collect();
    many[0].cost = Some(Money::usd(Decimal::new(1, 18)));
    many[1].cost = Some(Money::usd(1_000_000));
    store.record(&many).await?;
    let mut found = store.recall(&many.iter().map(|it| it.call).collect::<Vec<_>>()).await?;
    found.sort_by_key(|it| it.call);
    many.sort_by_key(|it| it.call);
    same("a large batch is recorded and recalled whole", &found, &many)?;
    let total = many.iter().filter_map(|it| it.cost).sum();
    same("spent is the exact sum of one run's costs", &store.spent("many").await?, &total)?;
    same("an unknown run has spent nothing", &store.spent("none").await?, &Money::ZERO)
}

async fn records(store: &dyn Store) -> Result<(), Violation> {
    let all = [("b", 10), ("b", 1), ("b", 2), ("a", 1), ("Z", 1), ("é", 3)];
    let [b10, b1, b2, a1, z1, e3] = all.map(|(name, version)| record("bar", name, version));
    for record in [&b10, &b1, &b2, &a1, &z1, &e3, &record("other", "b", 11)] {
        store.append(record).await?;
    }
    let refusal = store.append(&Record { body: "{}".into(), ..b10.clone() }).await;
    same("a version is written once", &refusal, &Err(StoreError::Conflict))?;
    let latest = store.latest("bar", "b").await?;
    same("latest is the highest version, byte for byte", &latest.as_ref(), &Some(&b10))?;
    same("names match exactly", &store.latest("bar", "B").await?, &None)?;
    let rule = "history gives up to `limit` versions above `after`, in order";
    same(rule, &store.history("bar", "b", 0, 2).await?, &vec![b1, b2.clone()])?;
    same(rule, &store.history("bar", "b", 1, u32::MAX).await?, &vec![b2, b10.clone()])?;
    same(rule, &store.history("bar", "b", u64::MAX, 5).await?, &Vec::new())?;
    let rule = "list gives the highest version of each series, in the byte order of names";
    same(rule, &store.list("bar").await?, &vec![z1, a1, b10, e3])
}

async fn collections(store: &dyn Store) -> Result<(), Violation> {
    let mut many: Vec<_> = (0..MANY).map(document).collect();
    (many[0].body, many[1].body) = (Some(ODD_JSON.into()), None);
    store.extend("items", &many[..3]).await?;
    store.extend("other", &many[..1]).await?;
    store.extend("items", &[]).await?;
    store.extend("items", &many[3..]).await?;
    same("pages give all documents in the order added", &read(store, "items").await?, &many)?;
    same("a page holds up to `limit` documents", &store.page("items", 0, 2).await?.len(), &2)?;
    same("a page past the end is empty", &store.page("items", u64::MAX, 9).await?, &Vec::new())?;

    let twins = vec![document(7), document(7)];
    store.replace("items", &twins).await?;
    same("replace leaves only the new documents", &read(store, "items").await?, &twins)?;
    store.replace("items", &[]).await?;
    same("replace with nothing empties a collection", &read(store, "items").await?, &Vec::new())?;
    same("collections are kept apart", &read(store, "other").await?.as_slice(), &&many[..1])
}

async fn purge(store: &dyn Store) -> Result<(), Violation> {
    let owners = [
        (Some("old"), time(99, 0)),
        (Some("old"), None),
        (Some("gone"), time(500, 0)),
        (Some("old"), time(100, 0)),
        (Some("Gone"), None),
        (None, None),
    ];
    let (mut entries, mut documents) = (Vec::new(), Vec::new());
    for (number, (tenant, time)) in (0..).zip(owners) {
        let owner = Owner { tenant: tenant.map(Into::into), time };
        entries.push(Entry { owner: owner.clone(), ..entry("purge", number) });
        documents.push(Document { owner, ..document(number) });
    }
    store.record(&entries).await?;
    store.extend("purge", &documents).await?;
    let spent = store.spent("purge").await?;
    let rule = "tenants lists those that have text, once each and in order";
    same(rule, &store.tenants().await?.join(" ").as_str(), &"Gone gone old")?;

    let erase = |tenant: &str, before| Erasure { tenant: tenant.into(), before };
    let what = [erase("old", time(100, 0)), erase("gone", None), erase("gone", None)];
    let counts = "purge counts what it erases, once";
    same(counts, &store.purge(&what).await?, &Purged { replies: 3, documents: 3 })?;
    same(counts, &store.purge(&what).await?, &Purged::default())?;
    same(counts, &store.purge(&[]).await?, &Purged::default())?;
    same(rule, &store.tenants().await?.join(" ").as_str(), &"Gone old")?;
    for (number, entry) in entries.iter().enumerate() {
        let left = store.recall(&[entry.call]).await?.len();
        same("purge erases the entries named, and no other", &left, &usize::from(number >= 3))?;
    }
    for document in &mut documents[..3] {
        document.body = None;
    }
    same("an erased document loses only its body", &read(store, "purge").await?, &documents)?;
    same("purge keeps costs", &store.spent("purge").await?, &spent)?;
    let purged = store.purge(&[erase("old", time(100, 1))]).await?;
    same("`before` may fall within a second", &purged, &Purged { replies: 1, documents: 1 })
}

async fn races(store: &dyn Store) -> Result<(), Violation> {
    let contested = record("race", "one", 1);
    let mut outcomes = join_all((0..8).map(|_| store.append(&contested))).await;
    outcomes.retain(|outcome| *outcome != Err(StoreError::Conflict));
    same("of racing writers of one version, one wins", &outcomes, &vec![Ok(())])?;

    let batches: Vec<_> = (0..8).map(|number| vec![document(number); 200]).collect();
    try_join_all(batches.iter().map(|batch| store.replace("race", batch))).await?;
    let found = read(store, "race").await?;
    same("of racing replacements, one stays whole", &batches.contains(&found), &true)?;

    try_join_all(batches.iter().map(|batch| store.extend("queue", batch))).await?;
    let found = read(store, "queue").await?;
    let runs: Vec<_> = found.chunk_by(|a, b| a == b).map(<[_]>::len).collect();
    same("racing extensions do not interleave", &runs, &vec![200; 8])
}

async fn read(store: &dyn Store, collection: &str) -> Result<Vec<Document>, Violation> {
    let (mut after, mut documents) = (0, Vec::new());
    loop {
        let page = store.page(collection, after, 1000).await?;
        if page.is_empty() {
            return Ok(documents);
        }
        for (position, document) in page {
            same("positions rise, from above `after`", &(position > after), &true)?;
            after = position;
            documents.push(document);
        }
    }
}

fn same<T: Debug + PartialEq>(rule: &'static str, found: &T, right: &T) -> Result<(), Violation> {
    if found == right {
        return Ok(());
    }
    Err(Violation::Broke { rule, expected: format!("{right:?}"), found: format!("{found:?}") })
}

fn time(second: i64, nanosecond: i32) -> Option<Timestamp> {
    Timestamp::new(second, nanosecond).ok()
}

fn entry(run: &str, number: u32) -> Entry {
    Entry {
        key: Digest::of(format!("key {run} {number}")),
        call: Digest::of(format!("call {run} {number}")),
        run: run.into(),
        cost: Some(Money::usd(Decimal::new(1, 1))),
        owner: Owner::default(),
        body: number.to_string(),
    }
}

fn record(kind: &str, name: &str, version: u64) -> Record {
    Record { kind: kind.into(), name: name.into(), version, body: ODD_JSON.into() }
}

fn document(number: u32) -> Document {
    let body = number.to_string();
    Document { key: Digest::of(&body), owner: Owner::default(), body: Some(body) }
}
