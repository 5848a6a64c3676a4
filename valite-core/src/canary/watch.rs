//! The log through which replicas share their counts.

use serde::{Deserialize, Serialize};

use super::{Status, Tally, Terms, evidence::Evidence};
use crate::{
    Digest, Engine, Store,
    engine::EngineError,
    store::{Record, StoreError},
};

const KIND: &str = "canary";
const PAGE: u32 = 1024;

/// One record of the log. Only the first has terms.
#[derive(Deserialize, Serialize)]
struct Entry<T, C> {
    #[serde(skip_serializing_if = "Option::is_none")]
    terms: Option<T>,
    tally: C,
}

/// A reader and writer of one canary's log.
#[derive(Clone, Debug)]
pub struct Watch {
    name: String,
    version: u64,
    evidence: Option<Evidence>,
}

impl Watch {
    /// Follows the canary that `promotion` began for an alias or a callsite. Nothing is read yet.
    pub fn new(alias: &str, promotion: &str) -> Self {
        // One promotion of a routing plan begins a canary at each of its callsites.
        Self {
            name: format!("{promotion}/{}", Digest::of(alias).short()),
            version: 0,
            evidence: None,
        }
    }

    /// What the log shows, as far as it has been read.
    pub fn status(&self) -> Status {
        self.evidence.as_ref().map(Evidence::status).unwrap_or_default()
    }

    /// Reads what has been added to the log.
    pub async fn catch_up(&mut self, store: &dyn Store) -> Result<(), EngineError> {
        loop {
            let page = store.history(KIND, &self.name, self.version, PAGE).await?;
            for record in &page {
                self.read(record)?;
            }
            if page.len() < PAGE as usize {
                return Ok(());
            }
        }
    }

    /// Adds a tally to the log. The `terms` count only if it is the first.
    pub async fn report(
        &mut self,
        store: &dyn Store,
        terms: &Terms,
        tally: &Tally,
    ) -> Result<(), EngineError> {
        loop {
            self.catch_up(store).await?;
            let entry = Entry { terms: self.evidence.is_none().then_some(terms), tally };
            let record = Record {
                kind: KIND.to_owned(),
                name: self.name.clone(),
                version: self.version + 1,
                body: serde_json::to_string(&entry).map_err(StoreError::from)?,
            };
            match store.append(&record).await {
                Ok(()) => return self.read(&record),
                Err(StoreError::Conflict) => {}
                Err(error) => return Err(error.into()),
            }
        }
    }

    fn read(&mut self, record: &Record) -> Result<(), EngineError> {
        let Entry::<Terms, Tally> { terms, tally } =
            serde_json::from_str(&record.body).map_err(StoreError::from)?;
        self.evidence = self.evidence.take().or_else(|| terms.map(Evidence::new));
        let no_terms = || StoreError::Unreadable("a canary's log has lost its start".to_owned());
        self.evidence.as_mut().ok_or_else(no_terms)?.add(&tally)?;
        self.version = record.version;
        Ok(())
    }
}

impl Engine {
    /// What live traffic shows about the canary that `promotion` began for an alias or a callsite.
    pub async fn canary(&self, alias: &str, promotion: &str) -> Result<Status, EngineError> {
        let mut watch = Watch::new(alias, promotion);
        watch.catch_up(self.store()).await?;
        Ok(watch.status())
    }
}
