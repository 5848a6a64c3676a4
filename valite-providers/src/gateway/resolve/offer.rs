//! The models that clients may ask for by name.

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::Arc,
};

use http::StatusCode;
use valite_core::{SetupError, promotion::Target};

use crate::{
    dialect::Api,
    gateway::Refusal,
    registry::{Endpoint, Registry},
};

/// What clients may ask for besides aliases. By default that is nothing, so a key that happens to
/// be in the environment cannot be spent.
#[derive(Clone, Debug, Default, Eq, PartialEq)]
pub struct Offer {
    /// Models and variants, by their names in the config. A model's id alone does too, unless
    /// two providers have it in one API.
    pub models: BTreeSet<String>,
    /// Providers, any of whose models may be asked for as `provider/model`.
    pub providers: BTreeSet<String>,
}

pub(super) struct Offered {
    registry: Arc<Registry>,
    models: BTreeMap<String, Arc<Endpoint>>,
    providers: BTreeSet<String>,
}

impl Offered {
    pub(super) fn new(registry: Arc<Registry>, offer: Offer) -> Result<Self, SetupError> {
        let model = |name: String| Ok((name.clone(), Arc::new(registry.endpoint(&name)?)));
        let models = offer.models.into_iter().map(model).collect::<Result<_, SetupError>>()?;
        Ok(Self { registry, models, providers: offer.providers })
    }

    /// The model that a client calls `name`.
    pub(super) fn find(&self, name: &str, api: Api) -> Result<Arc<Endpoint>, Refusal> {
        let by_provider = || {
            name.split_once('/').filter(|(provider, _)| self.providers.contains(*provider))?;
            self.registry.endpoint(name).ok().map(Arc::new)
        };
        let by_id = || {
            let mut alike = self.models.values().filter(|endpoint| {
                let info = endpoint.info();
                info.model == name && info.name.contains('/') && endpoint.api() == api
            });
            alike.next().filter(|_| alike.next().is_none()).cloned()
        };
        self.models.get(name).cloned().or_else(by_provider).or_else(by_id).ok_or_else(|| {
            let shown = &name[..name.floor_char_boundary(128)];
            let message = format!(
                "unknown model `{shown}`; ask for an alias, or for `provider/model` of a provider \
                 in the gateway's config"
            );
            Refusal::new(StatusCode::NOT_FOUND, "model_not_found", message)
        })
    }

    /// The model that the clients of a routed callsite name, which its route knows the provider of.
    pub(super) fn incumbent(
        &self,
        name: &str,
        api: Api,
        incumbent: &Target,
    ) -> Result<Arc<Endpoint>, Refusal> {
        self.find(name, api).or_else(|unknown| {
            let provider = incumbent.model.split_once('/').map_or("", |(provider, _)| provider);
            let id = name.strip_prefix(&format!("{provider}/")).unwrap_or(name);
            self.registry.endpoint(&format!("{provider}/{id}")).map(Arc::new).or(Err(unknown))
        })
    }

    /// The way to a model in the ledger, if it still speaks the API that it was tested in.
    pub(super) fn tested(&self, target: &Target) -> Result<Arc<Endpoint>, SetupError> {
        let endpoint = self.registry.endpoint(&target.model)?;
        endpoint.ready()?;
        if endpoint.info().api != target.api {
            let (tested, now) = (&target.api, endpoint.api());
            return Err(SetupError::new(format!(
                "it was tested in {tested}, and now speaks {now}"
            )));
        }
        Ok(Arc::new(endpoint))
    }
}
