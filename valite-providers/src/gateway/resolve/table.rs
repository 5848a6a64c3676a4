//! The routes at one moment, with all that a request needs worked out beforehand.

use std::{collections::HashMap, sync::Arc};

use http::StatusCode;
use valite_core::{
    Digest, Engine, Hasher,
    canary::{Arm, Limits},
    engine::EngineError,
    promotion::{Audience, Route, Routes, Subject, Target},
};

use super::{Incoming, offer::Offered};
use crate::{dialect::Api, gateway::Refusal, registry::Endpoint};

pub(super) struct Table {
    pub(super) head: Digest,
    routes: Routes,
    entries: HashMap<String, Entry>,
    routes_callsites: bool,
}

/// One alias or routed callsite.
pub(super) struct Entry {
    pub(super) name: String,
    pub(super) route: Route,
    pub(super) limits: Limits,
    /// The routes before it, newest first, for traffic that a promotion does not cover.
    earlier: Vec<Route>,
    /// Each model that can be reached from here, by `provider/model`.
    endpoints: HashMap<String, Arc<Endpoint>>,
}

/// Where an [`Entry`] sends one request.
pub(super) struct Pick<'a> {
    pub(super) target: &'a Target,
    /// Whether the client's own model stands. There is then no `endpoint`.
    pub(super) as_sent: bool,
    pub(super) endpoint: Option<Arc<Endpoint>>,
    /// What its outcome is counted under. See [`Entry::key`].
    pub(super) key: u64,
    pub(super) arm: Option<Arm>,
    /// Whether it was kept from a promoted model.
    pub(super) uncovered: bool,
}

impl Table {
    pub(super) async fn new(
        routes: Routes,
        engine: &Engine,
        offered: &Offered,
    ) -> Result<Self, EngineError> {
        if let Some(damage) = routes.damage() {
            tracing::warn!(damage, "the ledger is damaged; see `valite audit`");
        }
        let mut entries = HashMap::new();
        for (name, route) in routes.iter() {
            let earlier = engine.ledger().earlier(name, route).await?;
            let mut endpoints = HashMap::new();
            for target in earlier.iter().chain([route]).flat_map(Route::targets) {
                match offered.tested(target) {
                    Ok(endpoint) => _ = endpoints.insert(target.model.clone(), endpoint),
                    Err(error) if route.targets().any(|live| live == target) => {
                        tracing::warn!(route = name, target.model, %error, "cannot be served");
                    }
                    Err(_) => {}
                }
            }
            let limits = route.canary.as_ref().map(Limits::from);
            let (name, route, limits) =
                (name.to_owned(), route.clone(), limits.unwrap_or_default());
            entries.insert(name.clone(), Entry { name, route, limits, earlier, endpoints });
        }
        let routes_callsites = !entries.values().all(Entry::is_alias);
        Ok(Self { head: routes.head(), routes, entries, routes_callsites })
    }

    pub(super) fn entries(&self) -> impl Iterator<Item = &Entry> {
        self.entries.values()
    }

    pub(super) fn routes_callsites(&self) -> bool {
        self.routes_callsites
    }

    pub(super) fn alias(&self, model: &str) -> Option<&Entry> {
        self.entries.get(model).filter(|entry| entry.is_alias())
    }

    /// The route of a callsite, if it was tested with calls to this model in this API.
    pub(super) fn callsite(&self, callsite: &str, model: &str, api: Api) -> Option<&Entry> {
        let route = self.routes.callsite(callsite, model)?;
        let tested = route.targets().any(|target| target.api == api.dialect().api());
        self.entries.get(callsite).filter(|_| tested)
    }
}

impl Entry {
    pub(super) fn is_alias(&self) -> bool {
        self.route.subject == Subject::Alias
    }

    /// What the calls under one promotion of this route, or before any, are counted under.
    pub(super) fn key(&self, promotion: Option<&str>) -> u64 {
        Hasher::new("route")
            .field(&self.name)
            .field(promotion.unwrap_or_default())
            .finish()
            .prefix()
    }

    pub(super) fn pick(
        &self,
        request: &Incoming<'_>,
        conversation: u64,
        engine: &Engine,
    ) -> Result<Pick<'_>, Refusal> {
        let tenant = request.tenant;
        let anchored = request.callsite.is_some_and(|callsite| engine.is_anchor(callsite));
        let covers = |target: &Target| {
            let endpoint = self.endpoints.get(&target.model);
            !anchored
                && endpoint.is_some_and(|endpoint| {
                    engine.privacy().permits_serving(tenant, endpoint.info()).is_ok()
                })
        };
        let choice = self.route.choose(tenant, conversation.to_le_bytes());
        // A request that could not have gone to either arm would bias the other.
        let trial = choice.trial.filter(|(canary, arm)| {
            covers(&canary.candidate)
                && match canary.audience {
                    Audience::Share(_) => self.route.stable(tenant).is_usable(covers),
                    Audience::Tenants(_) => *arm == Arm::Canary,
                }
        });
        let (target, promotion) = if let Some((canary, Arm::Canary)) = trial {
            (&canary.candidate, Some(&*canary.promotion))
        } else {
            let serving = self.route.newest_usable(&self.earlier, tenant, covers);
            let serving = serving.ok_or_else(|| self.unavailable())?;
            (&serving.target, serving.promotion.as_deref())
        };
        let as_sent = promotion.is_none() && !self.is_alias();
        let endpoint = || self.endpoints.get(&target.model).ok_or_else(|| self.unavailable());
        Ok(Pick {
            target,
            as_sent,
            endpoint: (!as_sent).then(endpoint).transpose()?.cloned(),
            key: self.key(trial.map_or(promotion, |(canary, _)| Some(&canary.promotion))),
            arm: trial.map(|(_, arm)| arm),
            uncovered: promotion != choice.promotion,
        })
    }

    fn unavailable(&self) -> Refusal {
        let message = format!(
            "`{}` has no model that this gateway can reach and that may serve this call",
            self.name
        );
        Refusal::new(StatusCode::SERVICE_UNAVAILABLE, "no_model", message)
    }
}
