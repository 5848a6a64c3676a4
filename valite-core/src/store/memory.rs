use std::{
    collections::{BTreeMap, BTreeSet, HashMap},
    fmt,
    ops::Bound,
    sync::{Mutex, MutexGuard, PoisonError},
};

use async_trait::async_trait;

use super::{
    Collections, Document, Entry, Erasure, Journal, Owner, Purged, Record, Records, Store,
    StoreError,
};
use crate::{Digest, Money, Timestamp};

/// A [`Store`] that lasts as long as the value, for tests and one-off runs.
#[derive(Default)]
pub struct MemoryStore(Mutex<State>);

#[derive(Default)]
struct State {
    entries: HashMap<Digest, Vec<Entry>>,
    spent: HashMap<String, Money>,
    /// By kind, name and version.
    records: HashMap<String, BTreeMap<String, BTreeMap<u64, Record>>>,
    /// By collection and position.
    documents: HashMap<String, BTreeMap<u64, Document>>,
    last_position: u64,
}

impl MemoryStore {
    fn state(&self) -> MutexGuard<'_, State> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// Shows nothing of the captured text inside.
impl fmt::Debug for MemoryStore {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("MemoryStore").finish_non_exhaustive()
    }
}

impl State {
    fn series(&self, kind: &str, name: &str) -> Option<&BTreeMap<u64, Record>> {
        self.records.get(kind)?.get(name)
    }

    fn extend(&mut self, collection: &str, documents: &[Document]) {
        let members = self.documents.entry(collection.to_owned()).or_default();
        for document in documents {
            let mut document = document.clone();
            keep_whole_seconds(&mut document.owner);
            self.last_position += 1;
            members.insert(self.last_position, document);
        }
    }
}

fn keep_whole_seconds(owner: &mut Owner) {
    owner.time = owner.time.and_then(|time| Timestamp::from_second(time.as_second()).ok());
}

fn is_erased_by(what: &[Erasure], owner: &Owner) -> bool {
    what.iter().any(|erasure| {
        owner.tenant.as_ref() == Some(&erasure.tenant)
            && owner.time.zip(erasure.before).is_none_or(|(time, before)| time < before)
    })
}

fn above<T>(items: &BTreeMap<u64, T>, after: u64, limit: u32) -> impl Iterator<Item = (&u64, &T)> {
    items.range((Bound::Excluded(after), Bound::Unbounded)).take(limit as usize)
}

#[async_trait]
impl Store for MemoryStore {
    async fn tenants(&self) -> Result<Vec<String>, StoreError> {
        let state = self.state();
        let entries = state.entries.values().flatten().map(|entry| &entry.owner);
        let documents = state.documents.values().flat_map(BTreeMap::values);
        let documents = documents.filter(|it| it.body.is_some()).map(|it| &it.owner);
        let tenants: BTreeSet<_> = entries.chain(documents).flat_map(|it| &it.tenant).collect();
        Ok(tenants.into_iter().cloned().collect())
    }

    async fn purge(&self, what: &[Erasure]) -> Result<Purged, StoreError> {
        let mut state = self.state();
        let mut purged = Purged::default();
        for entries in state.entries.values_mut() {
            let erased = entries.extract_if(.., |entry| is_erased_by(what, &entry.owner));
            purged.replies += erased.count() as u64;
        }
        for document in state.documents.values_mut().flat_map(BTreeMap::values_mut) {
            if is_erased_by(what, &document.owner) && document.body.take().is_some() {
                purged.documents += 1;
            }
        }
        Ok(purged)
    }
}

#[async_trait]
impl Journal for MemoryStore {
    async fn record(&self, entries: &[Entry]) -> Result<(), StoreError> {
        let mut state = self.state();
        for mut entry in entries.iter().cloned() {
            keep_whole_seconds(&mut entry.owner);
            *state.spent.entry(entry.run.clone()).or_default() += entry.cost.unwrap_or_default();
            state.entries.entry(entry.call).or_default().push(entry);
        }
        Ok(())
    }

    async fn recall(&self, calls: &[Digest]) -> Result<Vec<Entry>, StoreError> {
        let calls: BTreeSet<_> = calls.iter().collect();
        let state = self.state();
        Ok(calls.iter().filter_map(|call| state.entries.get(call)).flatten().cloned().collect())
    }

    async fn spent(&self, run: &str) -> Result<Money, StoreError> {
        Ok(self.state().spent.get(run).copied().unwrap_or_default())
    }
}

#[async_trait]
impl Records for MemoryStore {
    async fn append(&self, record: &Record) -> Result<(), StoreError> {
        let mut state = self.state();
        let kind = state.records.entry(record.kind.clone()).or_default();
        let series = kind.entry(record.name.clone()).or_default();
        if series.contains_key(&record.version) {
            return Err(StoreError::Conflict);
        }
        series.insert(record.version, record.clone());
        Ok(())
    }

    async fn latest(&self, kind: &str, name: &str) -> Result<Option<Record>, StoreError> {
        Ok(self.state().series(kind, name).and_then(|it| it.values().next_back()).cloned())
    }

    async fn history(
        &self,
        kind: &str,
        name: &str,
        after: u64,
        limit: u32,
    ) -> Result<Vec<Record>, StoreError> {
        let state = self.state();
        let found = state.series(kind, name).into_iter().flat_map(|it| above(it, after, limit));
        Ok(found.map(|(_, record)| record.clone()).collect())
    }

    async fn list(&self, kind: &str) -> Result<Vec<Record>, StoreError> {
        let state = self.state();
        let series = state.records.get(kind).into_iter().flat_map(BTreeMap::values);
        Ok(series.filter_map(|it| it.values().next_back()).cloned().collect())
    }
}

#[async_trait]
impl Collections for MemoryStore {
    async fn extend(&self, collection: &str, documents: &[Document]) -> Result<(), StoreError> {
        self.state().extend(collection, documents);
        Ok(())
    }

    async fn replace(&self, collection: &str, documents: &[Document]) -> Result<(), StoreError> {
        let mut state = self.state();
        state.documents.remove(collection);
        state.extend(collection, documents);
        Ok(())
    }

    async fn page(
        &self,
        collection: &str,
        after: u64,
        limit: u32,
    ) -> Result<Vec<(u64, Document)>, StoreError> {
        let state = self.state();
        let members = state.documents.get(collection).into_iter();
        let found = members.flat_map(|it| above(it, after, limit));
        Ok(found.map(|(position, document)| (*position, document.clone())).collect())
    }
}
