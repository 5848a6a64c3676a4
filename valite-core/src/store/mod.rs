//! What valite keeps between runs.
//!
//! A [`Store`] has three parts. The [`Journal`] holds every paid reply. [`Records`] are append-only
//! and hold no captured text: runs, bars, calibrations, dataset manifests and the promotion ledger.
//! [`Collections`] hold redacted text that a tenant can have erased: dataset items, the evidence of
//! a run, and a gateway's captures.

pub mod conformance;
mod memory;

use async_trait::async_trait;
use serde::{Deserialize, Serialize};

pub use self::memory::MemoryStore;
use crate::{
    Digest, Money, Reply, Timestamp,
    provider::{Order, ProviderError},
};

/// All of valite's state.
#[async_trait]
pub trait Store: Journal + Records + Collections {
    /// The tenants that have text in the journal or in a collection, in order.
    async fn tenants(&self) -> Result<Vec<String>, StoreError>;

    /// Erases text from the journal and the collections, down to the bytes on disk. Keys and
    /// costs stay, so records still verify and budgets still add up.
    async fn purge(&self, what: &[Erasure]) -> Result<Purged, StoreError>;
}

/// Every reply that was paid for, so that none is paid for twice.
#[async_trait]
pub trait Journal: Send + Sync {
    /// Adds entries in one transaction. An entry may repeat an earlier key.
    async fn record(&self, entries: &[Entry]) -> Result<(), StoreError>;

    /// The entries about these calls that are not erased, each call's oldest first.
    async fn recall(&self, calls: &[Digest]) -> Result<Vec<Entry>, StoreError>;

    /// The known cost of all that `run` has recorded, erased or not.
    async fn spent(&self, run: &str) -> Result<Money, StoreError>;

    /// What workers have of `run` that is not recorded yet. A store with no queue has nothing.
    async fn backlog(&self, _run: &str) -> Result<Backlog, StoreError> {
        Ok(Backlog::default())
    }
}

/// Series of JSON documents, which grow and never change.
#[async_trait]
pub trait Records: Send + Sync {
    /// Adds a record, unless its series already has that version: then the error is
    /// [`StoreError::Conflict`], so that of two racing writers one wins.
    async fn append(&self, record: &Record) -> Result<(), StoreError>;

    /// The highest version of a series.
    async fn latest(&self, kind: &str, name: &str) -> Result<Option<Record>, StoreError>;

    /// Up to `limit` versions of a series above `after`, in order.
    async fn history(
        &self,
        kind: &str,
        name: &str,
        after: u64,
        limit: u32,
    ) -> Result<Vec<Record>, StoreError>;

    /// The highest version of each series of a kind, by name.
    async fn list(&self, kind: &str) -> Result<Vec<Record>, StoreError>;
}

/// Named lists of erasable JSON documents.
#[async_trait]
pub trait Collections: Send + Sync {
    /// Adds documents to the end of a collection, in one transaction.
    async fn extend(&self, collection: &str, documents: &[Document]) -> Result<(), StoreError>;

    /// Replaces the whole of a collection, in one transaction.
    async fn replace(&self, collection: &str, documents: &[Document]) -> Result<(), StoreError>;

    /// Up to `limit` documents, in the order added, each with its position. Pass 0 to begin, and
    /// then the last position seen.
    async fn page(
        &self,
        collection: &str,
        after: u64,
        limit: u32,
    ) -> Result<Vec<(u64, Document)>, StoreError>;
}

/// Whose text something holds and from when, so that it can be erased.
#[derive(Clone, Debug, Default, Deserialize, Eq, PartialEq, Serialize)]
pub struct Owner {
    /// The tenant of the call.
    pub tenant: Option<String>,
    /// When the call was captured. Stores keep whole seconds.
    pub time: Option<Timestamp>,
}

/// One paid reply.
#[derive(Clone, Debug, Eq, PartialEq)]
pub struct Entry {
    /// The hash of the call, the endpoint, the request as sent and the draw.
    pub key: Digest,
    /// The identity of the call that it is about.
    pub call: Digest,
    /// The run that paid.
    pub run: String,
    /// What it paid, if that is known.
    pub cost: Option<Money>,
    /// Whose text it holds.
    pub owner: Owner,
    /// The reply, or the model's rejection of the request, as JSON.
    pub body: String,
}

/// What a run left with its workers when it was cut off.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Backlog {
    /// The answers that it paid for and did not live to record.
    pub answered: Vec<Uncollected>,
    /// How many of its requests may yet be answered.
    pub under_way: u64,
}

/// An answer that arrived when nobody was waiting for it.
#[derive(Clone, Debug, PartialEq)]
pub struct Uncollected {
    /// What it was for.
    pub order: Order,
    /// The name of the model that gave it.
    pub model: String,
    /// The reply, or the model's rejection of the request.
    pub answer: Result<Reply, ProviderError>,
}

/// One version of a series.
#[derive(Clone, Debug, Eq, PartialEq)]
pub struct Record {
    /// What it is, such as `run` or `bar`.
    pub kind: String,
    /// Which one.
    pub name: String,
    /// Its place in the series, from 1.
    pub version: u64,
    /// The JSON, kept byte for byte.
    pub body: String,
}

/// One member of a collection.
#[derive(Clone, Debug, Eq, PartialEq)]
pub struct Document {
    /// A hash that outlives the text.
    pub key: Digest,
    /// Whose text it holds.
    pub owner: Owner,
    /// The JSON, or `None` once it is erased.
    pub body: Option<String>,
}

/// Text to erase.
#[derive(Clone, Debug, Eq, PartialEq, Serialize)]
pub struct Erasure {
    /// Whose.
    pub tenant: String,
    /// Only what was captured before this time, or at no known time. `None` erases all of it.
    pub before: Option<Timestamp>,
}

/// How much a purge erased.
#[derive(Clone, Copy, Debug, Default, Eq, PartialEq, Serialize)]
pub struct Purged {
    /// Entries of the journal.
    pub replies: u64,
    /// Members of collections.
    pub documents: u64,
}

/// A store could not do what was asked.
#[derive(Clone, Debug, Eq, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum StoreError {
    /// Another writer added that version first.
    #[error("another process wrote the same record first; try again")]
    Conflict,
    /// The store cannot be reached or written. The text never holds a password.
    #[error("the state cannot be used: {0}")]
    Unavailable(String),
    /// What is stored cannot be understood.
    #[error("the state cannot be read: {0}")]
    Unreadable(String),
}

impl From<serde_json::Error> for StoreError {
    fn from(error: serde_json::Error) -> Self {
        Self::Unreadable(error.to_string())
    }
}
