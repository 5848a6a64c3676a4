//! Which model serves an alias, and the record of why.
//!
//! The [`Ledger`] is one hash-chained series of records, and each record states the [`Route`] that
//! it leaves behind. [`Routes`] are nothing but the last such statement for each name, so a route
//! cannot change without its record, and of two writers who saw the same routes only one succeeds.
//!
//! A gateway polls [`Engine::routes`], keeps the answer, and asks it on each request:
//!
//! ```
//! # async fn serve(engine: valite_core::Engine) -> Result<(), valite_core::engine::EngineError> {
//! let routes = engine.routes().await?;
//! if let Some(route) = routes.alias("support-fast") {
//!     let choice = route.choose(Some("acme"), "conversation-17");
//!     assert!(choice.target.model.contains('/'));
//! }
//! # Ok(()) }
//! ```

mod audit;
mod decision;
mod ledger;
mod promote;
mod record;
mod revise;
mod route;
mod routes;
mod rules;
mod signing;

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::json;

pub use self::{
    audit::{Audit, Live, Problem, Trust},
    decision::Decision,
    ledger::Ledger,
    record::{Action, Approval, Entry, Move, Record, Recorded, Rollout},
    route::{Audience, Canary, Choice, Route, Scope, Serving, Subject, Target},
    routes::Routes,
    signing::{PublicKey, Signature, SigningKey},
};
use crate::{
    Engine, SetupError, Warning,
    canary::{State, Status},
    engine::EngineError,
    privacy::Blocked,
    scorecard::ScorecardConfig,
};

/// An `[aliases.NAME]` section.
#[derive(Clone, Debug, Deserialize, PartialEq)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct AliasConfig {
    /// The model behind the alias until its first promotion. After that the ledger decides.
    pub model: String,
    /// Who answers for the alias. Promotions record it.
    pub owner: Option<String>,
    /// What a candidate must show to replace its model.
    pub scorecard: Option<ScorecardConfig>,
}

impl AliasConfig {
    /// An alias that starts at `model`.
    pub fn new(model: impl Into<String>) -> Self {
        Self { model: model.into(), owner: None, scorecard: None }
    }

    /// Sets the scorecard.
    #[must_use]
    pub fn with_scorecard(self, scorecard: ScorecardConfig) -> Self {
        Self { scorecard: Some(scorecard), ..self }
    }
}

/// Why a route was not changed.
#[derive(Clone, Debug, Eq, PartialEq, thiserror::Error)]
#[error("{message}")]
#[non_exhaustive]
pub struct Refusal {
    /// A stable name in snake case, for programs.
    pub code: &'static str,
    /// The cause and the next step, for people.
    pub message: String,
}

/// In the shape of every other result, with its warnings.
impl Serialize for Refusal {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        json!({"refused": self.code, "message": self.message, "warnings": []}).serialize(serializer)
    }
}

fn refuse<T>(code: &'static str, message: impl Into<String>) -> Result<T, EngineError> {
    Err(Refusal { code, message: message.into() }.into())
}

/// What serves an alias or a routed callsite now.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Resolution {
    /// The alias or callsite.
    pub alias: String,
    /// The tenant that was asked about.
    pub tenant: Option<String>,
    /// The model. Under a canary by share, it is the control.
    #[serde(flatten)]
    pub target: Target,
    /// The promotion that put it there, unless it has been there from the start.
    pub promotion: Option<String>,
    /// The alias's canary, whether or not this tenant is in it.
    pub canary: Option<Canary>,
    /// What live traffic shows about that canary.
    pub canary_status: Option<Status>,
    /// The tenants that have a route of their own, when no one tenant was asked about.
    pub tenants: BTreeMap<String, Serving>,
    /// What to know.
    pub warnings: Vec<Warning>,
}

impl Engine {
    /// The record of promotions.
    pub fn ledger(&self) -> &Ledger {
        &self.ledger
    }

    /// The routes in force. Only new records are read, so this is cheap to poll.
    pub async fn routes(&self) -> Result<Routes, EngineError> {
        Ok(self.ledger.routes().await?)
    }

    /// What serves `alias`, or a routed callsite, for `tenant`.
    pub async fn route(
        &self,
        alias: &str,
        tenant: Option<&str>,
    ) -> Result<Resolution, EngineError> {
        let routes = self.routes().await?;
        let route = routes.require(alias)?;
        let mut serving = route.serving(tenant);
        let mut warnings = Vec::from_iter(routes.damage_warning());
        warnings.extend(self.disagreement(alias, route, &serving.target));
        if let Some(blocked) = self.barred(tenant, &serving.target) {
            let earlier = self.ledger.earlier(alias, route).await?;
            let allowed = |target: &Target| self.barred(tenant, target).is_none();
            serving = route.newest_usable(&earlier, tenant, allowed).cloned().unwrap_or(serving);
            let outcome = if self.barred(tenant, &serving.target).is_some() {
                "all the same, as no earlier model may serve it"
            } else {
                "instead"
            };
            let message =
                format!("{blocked}\nthe route for this tenant is {} {outcome}", serving.target);
            warnings.push(Warning::new("residency", message));
        }
        let canary_status = match &route.canary {
            Some(canary) => Some(self.canary(alias, &canary.promotion).await?),
            None => None,
        };
        Ok(Resolution {
            canary_status,
            alias: alias.to_owned(),
            tenant: tenant.map(str::to_owned),
            target: serving.target,
            promotion: serving.promotion,
            canary: route.canary.clone(),
            tenants: if tenant.is_none() { route.stable.tenants.clone() } else { BTreeMap::new() },
            warnings,
        })
    }

    /// Undoes the last promotion of `alias` that is still in force. See [`Ledger::rollback`].
    pub async fn rollback(&self, alias: &str, by: &Approval) -> Result<Recorded, EngineError> {
        self.ledger.rollback(alias, by).await
    }

    /// Ends the canary of `alias` by giving its model to all of `scope`. It warns while live
    /// traffic has shown nothing, and refuses once that has shown a regression.
    pub async fn expand(
        &self,
        alias: &str,
        scope: &Scope,
        by: &Approval,
    ) -> Result<Recorded, EngineError> {
        Rollout::Full(scope.clone()).validate()?;
        let routes = self.routes().await?;
        let Some(canary) = &routes.require(alias)?.canary else {
            return refuse("no_canary", format!("`{alias}` has no canary to expand"));
        };
        self.check_not_anchor(alias)?;
        let status = self.canary(alias, &canary.promotion).await?;
        if status.state == State::Regressed {
            return refuse("regressed", format!("{status}; `valite rollback` ends it"));
        }
        let mut recorded = self.ledger.expand(alias, &canary.promotion, scope, &status, by).await?;
        if status.state == State::Watching {
            recorded.warnings.push(Warning::new("canary_undecided", status.to_string()));
        }
        Ok(recorded)
    }

    /// Freezes what the config says today about the model called `name`.
    pub fn target(&self, name: &str) -> Result<Target, SetupError> {
        Ok(Target::of(self.model(name)?.info()))
    }

    /// The routes before any record: the config's aliases, and its anchors.
    pub(crate) fn configured_routes(&self) -> Result<Routes, SetupError> {
        let aliases = self.parts.aliases.iter().map(|(name, alias)| {
            let target = self.target(&alias.model);
            let target = target.map_err(|error| error.at(format_args!("[aliases.{name}]")))?;
            Ok((name.clone(), Route::new(Subject::Alias, target)))
        });
        let anchors = self.parts.callsites.keys().filter(|name| self.is_anchor(name)).cloned();
        Ok(Routes::configured(aliases.collect::<Result<_, SetupError>>()?, anchors.collect()))
    }

    /// Why the data of `tenant` may not go to `target`.
    fn barred(&self, tenant: Option<&str>, target: &Target) -> Option<Blocked> {
        let model = self.model(&target.model).ok()?;
        self.privacy().permits_serving(tenant, model.info()).err()
    }

    /// Where the config would lead its reader to expect something other than `live`.
    fn disagreement(&self, alias: &str, route: &Route, live: &Target) -> Option<Warning> {
        if route.subject != Subject::Alias && self.is_anchor(alias) {
            let message = format!(
                "`{alias}` is now an anchor, so gateways leave its requests alone; \
                 `valite rollback` ends its route"
            );
            return Some(Warning::new("anchor", message));
        }
        let configured = &self.parts.aliases.get(alias)?.model;
        let ignored = route.undo.is_none() && !self.target(configured).ok()?.is_same_model(live);
        ignored.then(|| {
            let message = format!(
                "the config gives `{alias}` the model `{configured}`, but the ledger governs it; \
                 change it with `valite evaluate` and `valite promote`"
            );
            Warning::new("config_ignored", message)
        })
    }
}
