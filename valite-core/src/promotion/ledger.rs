//! Reading and extending the chain.

use std::{fmt, sync::Arc};

use tokio::sync::watch;

use super::{
    Action, Approval, Entry, Record, Recorded, Routes, SigningKey, record::SERIES, refuse,
};
use crate::{Hasher, Store, Timestamp, engine::EngineError, store::StoreError};

/// The record of promotions. Clones share what has been read.
///
/// An [`Engine`](crate::Engine) has one. It can also be used alone, so that a rollback or an audit
/// needs no config, prices or keys.
#[derive(Clone)]
pub struct Ledger {
    pub(super) store: Arc<dyn Store>,
    key: Option<SigningKey>,
    known: watch::Sender<Routes>,
}

impl Ledger {
    /// The ledger in `store`. Given a key, it signs what it writes.
    pub fn new(store: Arc<dyn Store>, key: Option<SigningKey>) -> Self {
        Self { store, key, known: watch::Sender::default() }
    }

    /// Starts from `routes`, which records then override.
    pub(crate) fn start_from(&self, routes: Routes) {
        self.known.send_replace(routes);
    }

    /// The routes in force. Only new records are read, so this is cheap to poll.
    pub async fn routes(&self) -> Result<Routes, StoreError> {
        let known = self.known.borrow().clone();
        let routes = known.catch_up(&*self.store).await?;
        // If a slower reader stores an older view, the next one only reads a little more.
        self.known.send_replace(routes.clone());
        Ok(routes)
    }

    /// The record at `sequence`, if it is there and as it was written.
    pub(super) async fn record(&self, sequence: u64) -> Result<Option<Record>, StoreError> {
        let found = self.store.history(SERIES.0, SERIES.1, sequence.saturating_sub(1), 1).await?;
        Ok(found.first().filter(|it| it.version == sequence).and_then(|it| Record::open(it).ok()))
    }

    /// Appends the record that `decide` makes of the routes in force. If another writer gets in
    /// first, it decides again on the routes that the other left.
    pub(super) async fn write<F: Future<Output = Result<Entry, EngineError>>>(
        &self,
        action: Action,
        by: &Approval,
        decide: impl Fn(Routes, Entry) -> F,
    ) -> Result<Recorded, EngineError> {
        loop {
            let routes = self.routes().await?;
            let warnings = Vec::from_iter(routes.damage_warning());
            if let Some(damage) = warnings.first().filter(|_| action != Action::Rollback) {
                return refuse("ledger_damaged", &damage.message);
            }
            let blank = blank(&routes, action, by);
            let entry = decide(routes, blank).await?;
            let (record, stored) =
                Record::seal(entry, self.key.as_ref()).map_err(StoreError::from)?;
            match self.store.append(&stored).await {
                Err(StoreError::Conflict) => {}
                appended => return Ok(appended.map(|()| Recorded { record, warnings })?),
            }
        }
    }
}

/// The next entry, with a new promotion's id and no moves yet.
fn blank(routes: &Routes, action: Action, by: &Approval) -> Entry {
    let time = Timestamp::now();
    let mut id = Hasher::new("promotion");
    id.field(routes.head.hash.0).field(time.as_nanosecond().to_le_bytes());
    Entry {
        sequence: routes.head.sequence + 1,
        previous: routes.head.hash,
        time,
        action,
        promotion: id.finish().short(),
        approval: by.clone(),
        owner: None,
        rollout: None,
        moves: Vec::new(),
        evaluation: None,
        check: None,
        evidence: None,
    }
}

impl fmt::Debug for Ledger {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Ledger").field("key", &self.key).finish_non_exhaustive()
    }
}
