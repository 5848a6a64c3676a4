//! This replica's counts of how calls went.

use std::{
    collections::HashMap,
    sync::{Arc, Mutex},
    time::Duration,
};

use valite_core::canary::{Observation, Tally, Ticket};

use crate::{registry::Endpoint, resilience::lock};

/// Tallies by the `route` of their tickets.
#[derive(Debug, Default)]
pub(super) struct Monitor {
    /// The calls under each canary that are not yet shared.
    pub(super) unshared: Mutex<HashMap<u64, Tally>>,
    /// Each tenant's calls under no canary. A canary by tenant list is compared with them.
    before: Mutex<HashMap<(u64, String), Tally>>,
}

impl Monitor {
    pub(super) fn watcher(self: &Arc<Self>, tenant: Option<&str>, p95_ms: Option<f64>) -> Watcher {
        Watcher { monitor: Arc::clone(self), tenant: tenant.map(str::to_owned), p95_ms }
    }

    pub(super) fn observe(&self, ticket: Ticket, tenant: Option<&str>, observation: Observation) {
        if let Some(arm) = ticket.arm {
            let mut unshared = lock(&self.unshared);
            unshared.entry(ticket.route).or_default().observe(
                arm,
                ticket.conversation,
                observation,
            );
        } else if let Some(tenant) = tenant {
            let key = (ticket.route, tenant.to_owned());
            lock(&self.before).entry(key).or_default().observe_before(observation);
        }
    }

    pub(super) fn before(&self, route: u64, tenant: &str) -> Option<Tally> {
        lock(&self.before).get(&(route, tenant.to_owned())).cloned()
    }
}

#[derive(Clone, Debug)]
pub(super) struct Watcher {
    monitor: Arc<Monitor>,
    tenant: Option<String>,
    p95_ms: Option<f64>,
}

/// What the capture layer needs to know of a resolved request.
#[derive(Clone, Debug)]
pub(in crate::gateway) struct Served {
    pub(in crate::gateway) endpoint: Arc<Endpoint>,
    pub(in crate::gateway) ticket: Ticket,
    /// The alias that was asked for, which names a call that has no callsite.
    pub(in crate::gateway) alias: Option<String>,
    pub(super) watcher: Option<Watcher>,
}

impl Served {
    pub(super) fn unwatched(endpoint: Arc<Endpoint>, ticket: Ticket) -> Self {
        Self { endpoint, ticket, alias: None, watcher: None }
    }

    pub(in crate::gateway) fn is_watched(&self) -> bool {
        self.watcher.is_some()
    }

    pub(in crate::gateway) fn is_slow(&self, latency: Duration) -> bool {
        let budget = self.watcher.as_ref().and_then(|watcher| watcher.p95_ms);
        budget.is_some_and(|budget| latency.as_secs_f64() * 1e3 > budget)
    }

    pub(in crate::gateway) fn observe(&self, observation: Observation) {
        if let Some(Watcher { monitor, tenant, .. }) = &self.watcher {
            monitor.observe(self.ticket, tenant.as_deref(), observation);
        }
    }
}
