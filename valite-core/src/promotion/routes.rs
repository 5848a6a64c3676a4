//! The routes that follow from the ledger.

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::Arc,
};

use super::{Action, Approval, Canary, Record, Route, Subject, record::SERIES};
use crate::{
    Digest, SetupError, Store, Timestamp, Warning,
    store::{self, StoreError},
};

/// How many records are read at a time.
pub(super) const PAGE: u32 = 500;

/// Every route at one moment. It never changes, is cheap to clone, and answers with no I/O.
#[derive(Clone, Debug, Default)]
pub struct Routes {
    by_name: Arc<BTreeMap<String, Arc<Route>>>,
    anchors: Arc<BTreeSet<String>>,
    /// The last rollback of each model from each route.
    rollbacks: Arc<BTreeMap<(String, String), (Approval, Timestamp)>>,
    pub(super) head: Head,
    /// The first sign that the ledger was tampered with.
    damage: Option<Arc<str>>,
}

/// The last record read.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Head {
    pub(super) sequence: u64,
    /// What the next record is chained to.
    pub(super) hash: Digest,
    /// The hash of the whole stored body, to know it again.
    body: Digest,
    /// The time of the newest record that was applied.
    time: Timestamp,
}

impl Routes {
    pub(super) fn configured(aliases: Vec<(String, Route)>, anchors: BTreeSet<String>) -> Self {
        let by_name = aliases.into_iter().map(|(name, route)| (name, Arc::new(route))).collect();
        Self { by_name: Arc::new(by_name), anchors: Arc::new(anchors), ..Self::default() }
    }

    /// The route of the alias that a request gives as its `model`.
    pub fn alias(&self, model: &str) -> Option<&Route> {
        self.get(model).filter(|route| route.subject == Subject::Alias)
    }

    /// The route of a request at `callsite` that names `model`. There is none for an anchor, nor
    /// for a model that the tested calls did not name.
    pub fn callsite(&self, callsite: &str, model: &str) -> Option<&Route> {
        self.get(callsite).filter(|route| match &route.subject {
            Subject::Callsite { models } => {
                models.contains(model) && !self.anchors.contains(callsite)
            }
            Subject::Alias => false,
        })
    }

    /// The route called `name`, of either kind.
    pub fn get(&self, name: &str) -> Option<&Route> {
        self.by_name.get(name).map(Arc::as_ref)
    }

    /// Every route, by name.
    pub fn iter(&self) -> impl Iterator<Item = (&str, &Route)> {
        self.by_name.iter().map(|(name, route)| (name.as_str(), route.as_ref()))
    }

    /// Every promotion on trial, with the name of its route.
    pub fn canaries(&self) -> impl Iterator<Item = (&str, &Canary)> {
        self.iter().filter_map(|(name, route)| Some((name, route.canary.as_ref()?)))
    }

    /// The hash of the last record. While it stays the same, so do the routes.
    pub fn head(&self) -> Digest {
        self.head.hash
    }

    /// What is wrong with the ledger, if anything. A record that is not as it was written has no
    /// effect on the routes.
    pub fn damage(&self) -> Option<&str> {
        self.damage.as_deref()
    }

    pub(crate) fn damage_warning(&self) -> Option<Warning> {
        let message = format!("the ledger is damaged at {}; see `valite audit`", self.damage()?);
        Some(Warning::new("ledger_damaged", message))
    }

    /// Who last rolled `model` back from the route called `name`, and when.
    pub(super) fn last_rollback(&self, name: &str, model: &str) -> Option<&(Approval, Timestamp)> {
        self.rollbacks.get(&(name.to_owned(), model.to_owned()))
    }

    pub(crate) fn require(&self, name: &str) -> Result<&Route, SetupError> {
        self.get(name).ok_or_else(|| {
            let known = self.by_name.keys().map(String::as_str);
            let unknown = SetupError::unknown("alias or routed callsite", name, known);
            SetupError::new(format!("{unknown} (an alias is declared under [aliases])"))
        })
    }

    /// Applies the records after the head. With none, that is one read of one record.
    pub(super) async fn catch_up(mut self, store: &dyn Store) -> Result<Self, StoreError> {
        let read = |after| store.history(SERIES.0, SERIES.1, after, PAGE);
        let mut page = read(self.head.sequence.saturating_sub(1)).await?;
        let mut seen_until = None;
        if self.head.sequence > 0 {
            if page.first().is_some_and(|first| Digest::of(&first.body) == self.head.body) {
                page.remove(0);
            } else {
                // Taking records away must not move live traffic, but a later rollback must.
                self.note_damage(self.head.sequence, "it was removed or replaced");
                seen_until = Some(self.head.time);
                self.head = Head { time: self.head.time, ..Head::default() };
                page = read(0).await?;
            }
        }
        while let Some(last) = page.last() {
            self.head.body = Digest::of(&last.body);
            for stored in &page {
                self.apply(stored, seen_until);
            }
            page = read(self.head.sequence).await?;
        }
        Ok(self)
    }

    fn apply(&mut self, stored: &store::Record, seen_until: Option<Timestamp>) {
        self.head.sequence = stored.version;
        let Record { entry, hash, .. } = match Record::open(stored) {
            Ok(record) => record,
            Err(fault) => {
                self.head.hash = Digest::of(&stored.body);
                return self.note_damage(stored.version, &fault);
            }
        };
        if entry.previous != self.head.hash {
            self.note_damage(stored.version, "it does not follow from the record before it");
        }
        self.head.hash = hash;
        if seen_until.is_none_or(|seen| entry.time > seen) {
            self.head.time = self.head.time.max(entry.time);
            for step in entry.moves {
                if entry.action == Action::Rollback {
                    let (undone, by) =
                        ((step.alias.clone(), step.candidate), entry.approval.clone());
                    Arc::make_mut(&mut self.rollbacks).insert(undone, (by, entry.time));
                }
                let route = Route { stated_in: Some(stored.version), ..step.route };
                Arc::make_mut(&mut self.by_name).insert(step.alias, Arc::new(route));
            }
        }
    }

    fn note_damage(&mut self, sequence: u64, fault: &str) {
        self.damage.get_or_insert_with(|| format!("record {sequence}: {fault}").into());
    }
}
