//! Who is served by which model under one name.

use std::{
    collections::{BTreeMap, BTreeSet},
    fmt, iter,
};

use serde::{Deserialize, Serialize};
use valite_stats::canary::Arm;

use crate::{
    Hasher, Timestamp,
    provider::{Change, ModelInfo},
    scorecard::Coverage,
};

/// A model as it was tested. Nothing here is looked up in the config again.
#[derive(Clone, Debug, Default, Deserialize, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Target {
    /// What the config called it: `provider/model`, or a variant's name.
    pub name: String,
    /// `provider/model`, and never a variant.
    pub model: String,
    /// The API that it speaks.
    pub api: String,
    /// The parameters to set on every request.
    pub set: BTreeMap<String, serde_json::Value>,
    /// The changes that requests needed when it was tested.
    pub changes: Vec<Change>,
}

impl Target {
    /// A model with its variant's parameters, and no changes.
    pub fn of(info: &ModelInfo) -> Self {
        Self {
            name: info.name.clone(),
            model: format!("{}/{}", info.provider, info.model),
            api: info.api.clone(),
            set: info.set.clone(),
            changes: Vec::new(),
        }
    }

    /// Whether `other` is this model with these parameters, under whatever name.
    pub fn is_same_model(&self, other: &Self) -> bool {
        self.model == other.model && self.set == other.set
    }
}

impl fmt::Display for Target {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "`{}`", self.model)?;
        let set: Vec<_> = self.set.iter().map(|(key, value)| format!("{key} = {value}")).collect();
        if set.is_empty() { Ok(()) } else { write!(f, " ({})", set.join(", ")) }
    }
}

/// A model in service.
#[derive(Clone, Debug, Deserialize, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Serving {
    /// The model.
    #[serde(flatten)]
    pub target: Target,
    /// The promotion that put it there, unless it has been there from the start.
    pub promotion: Option<String>,
}

impl Serving {
    /// Whether it may be used. The model that has been there from the start always may, and a
    /// promoted one only if it is `allowed`.
    pub fn is_usable(&self, allowed: impl Fn(&Target) -> bool) -> bool {
        self.promotion.is_none() || allowed(&self.target)
    }
}

/// Some tenants, or everyone.
#[derive(Clone, Debug, Default, Deserialize, Eq, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Scope {
    /// Every tenant, and calls with none.
    #[default]
    Everyone,
    /// These tenants alone.
    Tenants(BTreeSet<String>),
}

impl fmt::Display for Scope {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Everyone => f.write_str("everyone"),
            Self::Tenants(tenants) => f.write_str(&Vec::from_iter(tenants.clone()).join(", ")),
        }
    }
}

/// Who gets a canary.
#[derive(Clone, Debug, Deserialize, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Audience {
    /// All calls of these tenants.
    Tenants(BTreeSet<String>),
    /// This share of conversations, above 0 and below 1.
    Share(f64),
}

impl Audience {
    /// The tenants that it can reach.
    pub fn scope(&self) -> Scope {
        match self {
            Self::Tenants(tenants) => Scope::Tenants(tenants.clone()),
            Self::Share(_) => Scope::Everyone,
        }
    }
}

impl fmt::Display for Audience {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Tenants(_) => self.scope().fmt(f),
            Self::Share(share) => write!(f, "{}% of conversations", (share * 1e8).round() / 1e6),
        }
    }
}

/// A promotion that is on trial.
#[derive(Clone, Debug, Deserialize, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Canary {
    /// The promotion's id.
    pub promotion: String,
    /// The new model.
    pub candidate: Target,
    /// The model that it is to replace.
    pub control: Target,
    /// Who gets the new model.
    pub audience: Audience,
    /// The tenants that the evidence covers, and so the most that it can be expanded to.
    pub covered: Coverage,
    /// The share of conversations that may fail, where the scorecard sets one.
    pub allowed_failure_rate: Option<f64>,
    /// The latency budget that it was evaluated against, if any.
    pub p95_ms: Option<f64>,
    /// When it began.
    pub since: Timestamp,
}

/// What a route's name stands for.
#[derive(Clone, Debug, Deserialize, Eq, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Subject {
    /// A name that clients send as their `model`.
    Alias,
    /// A callsite, whose clients name a model of their own.
    Callsite {
        /// The models that the tested calls named. Calls to any other are left alone.
        models: BTreeSet<String>,
    },
}

/// The models in service, apart from any canary.
#[derive(Clone, Debug, Deserialize, PartialEq, Serialize)]
pub(super) struct Layout {
    pub(super) everyone: Serving,
    pub(super) tenants: BTreeMap<String, Serving>,
}

/// How to undo the last promotion, held in the route so that a rollback depends on nothing else.
#[derive(Clone, Debug, Deserialize, PartialEq, Serialize)]
pub(super) struct Undo {
    pub(super) promotion: String,
    pub(super) baseline: String,
    pub(super) candidate: String,
    pub(super) rollback_target: String,
    pub(super) restores: Layout,
    /// The model named in place of a retired baseline.
    pub(super) stand_in: Option<Serving>,
    /// The record whose route tells how to undo the promotion before this one.
    pub(super) earlier: Option<u64>,
}

/// Everything in force for one alias or routed callsite.
#[derive(Clone, Debug, Deserialize, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Route {
    /// Whether it is an alias or a callsite.
    pub subject: Subject,
    /// The promotion on trial.
    pub canary: Option<Canary>,
    pub(super) stable: Layout,
    pub(super) undo: Option<Undo>,
    /// The record that stated this route.
    #[serde(skip)]
    pub(super) stated_in: Option<u64>,
}

/// Where one request goes.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Choice<'a> {
    /// The model.
    pub target: &'a Target,
    /// The promotion that put it there.
    pub promotion: Option<&'a str>,
    /// Whether to forward the request untouched, to the model that it names. That is so at a
    /// callsite wherever no promotion applies, and `target` then only names the incumbent.
    pub as_sent: bool,
    /// The canary that the request is evidence about, and its arm.
    pub trial: Option<(&'a Canary, Arm)>,
}

impl Route {
    pub(super) fn new(subject: Subject, target: Target) -> Self {
        let everyone = Serving { target, promotion: None };
        let stable = Layout { everyone, tenants: BTreeMap::new() };
        Self { subject, canary: None, stable, undo: None, stated_in: None }
    }

    /// Where a request goes. Requests with the same `conversation` get the same arm of a canary,
    /// on every replica; give a request that has none a value of its own.
    pub fn choose(&self, tenant: Option<&str>, conversation: impl AsRef<[u8]>) -> Choice<'_> {
        let trial = self.canary.as_ref().and_then(|canary| {
            let tried = match &canary.audience {
                Audience::Tenants(tenants) if tenant.is_some_and(|it| tenants.contains(it)) => true,
                // The evidence says nothing about the model that such a tenant has now.
                _ if self.own(tenant).is_some() => return None,
                Audience::Tenants(_) => false,
                Audience::Share(share) => {
                    let mut lot = Hasher::new("canary");
                    lot.field(&canary.promotion).field(tenant.unwrap_or_default());
                    (lot.field(conversation).finish().prefix() as f64) < share * u64::MAX as f64
                }
            };
            Some((canary, if tried { Arm::Canary } else { Arm::Control }))
        });
        let (target, promotion) = if let Some((canary, Arm::Canary)) = trial {
            (&canary.candidate, Some(canary.promotion.as_str()))
        } else {
            let serving = self.stable(tenant);
            (&serving.target, serving.promotion.as_deref())
        };
        let as_sent = promotion.is_none() && self.subject != Subject::Alias;
        Choice { target, promotion, as_sent, trial }
    }

    /// What serves `tenant`, leaving any canary aside.
    pub fn stable(&self, tenant: Option<&str>) -> &Serving {
        self.own(tenant).unwrap_or(&self.stable.everyone)
    }

    /// What serves `tenant` here or else, if that is not [usable](Serving::is_usable), in the newest
    /// of the `earlier` routes where it is.
    pub fn newest_usable<'a>(
        &'a self,
        earlier: &'a [Self],
        tenant: Option<&str>,
        allowed: impl Fn(&Target) -> bool,
    ) -> Option<&'a Serving> {
        let routes = iter::once(self).chain(earlier);
        routes.map(|route| route.stable(tenant)).find(|serving| serving.is_usable(&allowed))
    }

    /// Every model that a request can be sent to.
    pub fn targets(&self) -> impl Iterator<Item = &Target> {
        let stable = self.stable.tenants.values().chain([&self.stable.everyone]);
        stable.map(|serving| &serving.target).chain(self.canary.iter().map(|it| &it.candidate))
    }

    /// Whether any promotion is in force.
    pub(super) fn is_promoted(&self) -> bool {
        self.undo.is_some() || self.stable.everyone.promotion.is_some()
    }

    /// What serves `tenant`, leaving aside only a canary by share.
    pub(super) fn serving(&self, tenant: Option<&str>) -> Serving {
        if let Some(Canary { audience: Audience::Share(_), .. }) = self.canary {
            return self.stable(tenant).clone();
        }
        let Choice { target, promotion, .. } = self.choose(tenant, "");
        Serving { target: target.clone(), promotion: promotion.map(str::to_owned) }
    }

    fn own(&self, tenant: Option<&str>) -> Option<&Serving> {
        self.stable.tenants.get(tenant?)
    }
}

impl Layout {
    /// Gives `serving` to `scope`. A tenant's own route outlasts a change for everyone.
    pub(super) fn assign(&mut self, scope: &Scope, serving: &Serving) {
        match scope {
            Scope::Everyone => self.everyone = serving.clone(),
            Scope::Tenants(tenants) => {
                self.tenants.extend(tenants.iter().map(|it| (it.clone(), serving.clone())));
            }
        }
        self.tenants.retain(|_, own| !own.target.is_same_model(&self.everyone.target));
    }
}
