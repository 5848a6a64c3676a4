//! The resolver's background work: following the ledger, and watching canaries.

use std::{
    collections::HashMap,
    mem,
    sync::{Arc, PoisonError},
    time::{Duration, Instant},
};

use valite_core::{
    canary::{State, Tally, Terms, Watch},
    engine::EngineError,
    promotion::{Approval, Audience, Canary},
};

use super::{
    Resolver,
    table::{Entry, Table},
};
use crate::resilience::lock;

const POLL: Duration = Duration::from_millis(250);
/// Counts with no failure among them wait until they are this part of the log's, or this old.
const NEWS_PART: u64 = 20;
const LONGEST_UNSHARED: Duration = Duration::from_secs(10);
const APPROVER: &str = "valite canary";

pub(super) type Trials = HashMap<u64, Trial>;

/// This replica's part in one canary.
pub(super) struct Trial {
    watch: Watch,
    unshared: Tally,
    shared_at: Instant,
    state: State,
}

impl Resolver {
    /// Keeps the routes up with the ledger, shares the canaries' counts, and rolls back any that
    /// regresses. It never ends. While the store is away, the last good routes stand.
    pub async fn follow(self) {
        let (refresh, watch) = (|| self.refresh(), || self.watch(false));
        // Apart, so that a write that waits cannot hold up a rollback from elsewhere.
        tokio::join!(self.repeat("read the routes", refresh), self.repeat("watch canaries", watch));
    }

    /// Does that work once, and shares every count. Call it before exiting, after
    /// [`CaptureLayer::flush`](crate::gateway::CaptureLayer::flush).
    pub async fn sync(&self) -> Result<(), EngineError> {
        self.watch(true).await?;
        self.refresh().await
    }

    async fn repeat<F>(&self, what: &str, work: impl Fn() -> F)
    where
        F: Future<Output = Result<(), EngineError>>,
    {
        let mut failing = false;
        loop {
            tokio::time::sleep(POLL).await;
            let outcome = work().await;
            if let (Err(error), false) = (&outcome, failing) {
                tracing::warn!(%error, "cannot {what}; traffic flows on");
            }
            failing = outcome.is_err();
            self.0.store_failures.add(failing.into());
        }
    }

    async fn refresh(&self) -> Result<(), EngineError> {
        let known = self.table();
        let routes = self.0.engine.routes().await?;
        if routes.head() != known.head {
            let table = Table::new(routes, &self.0.engine, &self.0.offered).await?;
            let mut current = self.0.table.write().unwrap_or_else(PoisonError::into_inner);
            // Otherwise another refresh got in first, and may know more.
            if Arc::ptr_eq(&current, &known) {
                tracing::info!(head = table.head.short(), "the routes have changed");
                *current = Arc::new(table);
            }
        }
        Ok(())
    }

    async fn watch(&self, everything: bool) -> Result<(), EngineError> {
        let mut trials = self.0.trials.lock().await;
        // In this order, so that the table knows every canary that the counts are about.
        let seen = mem::take(&mut *lock(&self.0.monitor.unshared));
        let table = self.table();
        let live = table.entries().filter_map(|entry| {
            let canary = entry.route.canary.as_ref()?;
            Some((entry.key(Some(&canary.promotion)), (entry, canary)))
        });
        let live: HashMap<_, _> = live.collect();
        trials.retain(|key, _| live.contains_key(key));
        for (key, (entry, canary)) in &live {
            let trial = trials.entry(*key).or_insert_with(|| Trial::new(&entry.name, canary));
            seen.get(key).inspect(|tally| trial.unshared.add(tally));
        }
        let mut outcome = Ok(());
        for (key, trial) in trials.iter_mut() {
            if let Some((entry, canary)) = live.get(key) {
                outcome = outcome.and(self.judge(entry, canary, trial, everything).await);
            }
        }
        outcome
    }

    async fn judge(
        &self,
        entry: &Entry,
        canary: &Canary,
        trial: &mut Trial,
        everything: bool,
    ) -> Result<(), EngineError> {
        let (engine, route) = (&self.0.engine, entry.name.as_str());
        trial.watch.catch_up(engine.store()).await?;
        if trial.has_news(everything) {
            trial.watch.report(engine.store(), &self.terms(entry, canary), &trial.unshared).await?;
            (trial.unshared, trial.shared_at) = (Tally::default(), Instant::now());
        }
        let status = trial.watch.status();
        if mem::replace(&mut trial.state, status.state) != status.state {
            tracing::info!(route, "{status}");
        }
        if status.state == State::Regressed {
            let by = Approval::by(APPROVER)?.because(status.to_string());
            if engine.ledger().rollback_canary(route, &canary.promotion, &by).await?.is_some() {
                self.0.rollbacks.add(1);
                tracing::warn!(route, canary.promotion, "rolled back");
            }
            self.refresh().await?;
        }
        Ok(())
    }

    fn terms(&self, entry: &Entry, canary: &Canary) -> Terms {
        let mut before = Tally::default();
        match &canary.audience {
            Audience::Share(share) => Terms::new(Some(*share), entry.limits, &before),
            Audience::Tenants(tenants) => {
                for tenant in tenants {
                    let key = entry.key(entry.route.stable(Some(tenant)).promotion.as_deref());
                    self.0.monitor.before(key, tenant).inspect(|tally| before.add(tally));
                }
                Terms::new(None, entry.limits, &before)
            }
        }
    }
}

impl Trial {
    fn new(route: &str, canary: &Canary) -> Self {
        Self {
            watch: Watch::new(route, &canary.promotion),
            unshared: Tally::default(),
            shared_at: Instant::now(),
            state: State::default(),
        }
    }

    /// Whether the counts are worth a record, which is kept for good.
    fn has_news(&self, everything: bool) -> bool {
        let (status, calls) = (self.watch.status(), self.unshared.calls());
        let due = everything
            || calls >= (status.canary_calls + status.control_calls) / NEWS_PART
            || self.shared_at.elapsed() >= LONGEST_UNSHARED;
        self.unshared.has_failures() || (calls > 0 && due)
    }
}
