//! The models that a config names, ready to be sent to.
//!
//! ```
//! use std::collections::BTreeMap;
//!
//! use valite_core::provider::Models;
//! use valite_providers::registry::Registry;
//!
//! let registry = Registry::new(BTreeMap::new(), BTreeMap::new(), |name| std::env::var(name).ok())?;
//! let model = registry.get("openrouter/meta-llama/llama-3.3-70b-instruct")?;
//! assert_eq!(model.info().families, ["meta"]);
//! # Ok::<(), valite_core::SetupError>(())
//! ```

mod builtin;
mod config;
mod directory;
mod service;

use std::{
    collections::{BTreeMap, HashMap},
    fmt,
    sync::{Arc, Mutex},
    time::Duration,
};

pub use builtin::built_in_name;
pub use config::{FamilyConfig, ProviderConfig, VariantConfig};
use directory::{Directory, Named};
use valite_core::{
    Pricing, Provider, SetupError,
    pricing::{NoPrices, PriceQuery},
    provider::Models,
};

pub use crate::http::Endpoint;
use crate::{
    family::families,
    http::{Access, Adaptations, Clients, HttpProvider, Key},
    resilience::{Breaker, Gate, Retry, lock},
};

/// A server that is reached without TLS is close by, so its refusal of a key comes this quickly.
const NEARBY_GRACE: Duration = Duration::from_millis(120);

type Env = dyn Fn(&str) -> Option<String> + Send + Sync;

/// The built-in and configured providers. Each model comes with retries, limits and a breaker.
pub struct Registry {
    directory: Arc<Directory>,
    env: Box<Env>,
    clients: Arc<Clients>,
    pricing: Arc<dyn Pricing>,
    models: Mutex<HashMap<String, Arc<dyn Provider>>>,
}

impl Registry {
    /// Checks the sections. `env` looks up the variables that hold keys.
    pub fn new(
        providers: BTreeMap<String, ProviderConfig>,
        variants: BTreeMap<String, VariantConfig>,
        env: impl Fn(&str) -> Option<String> + Send + Sync + 'static,
    ) -> Result<Self, SetupError> {
        Ok(Self {
            directory: Arc::new(Directory::new(providers, variants)?),
            clients: Arc::new(Clients::new(&env)),
            env: Box::new(env),
            pricing: Arc::new(NoPrices),
            models: Mutex::default(),
        })
    }

    /// Sends through the host's own client.
    ///
    /// Build it with [`Policy::none`](reqwest::redirect::Policy::none). A client's policy cannot be
    /// read or overridden, and the default one takes `x-api-key` headers to a redirect's target.
    #[must_use]
    pub fn with_client(self, client: reqwest::Client) -> Self {
        Self { clients: Arc::new(Clients::hosts_own(client)), models: Mutex::default(), ..self }
    }

    /// Takes each model's ceiling on output tokens from `pricing`.
    #[must_use]
    pub fn with_pricing(self, pricing: Arc<dyn Pricing>) -> Self {
        Self { pricing, models: Mutex::default(), ..self }
    }

    /// The way to the model called `name`, without retries or limits. Keep it between requests.
    pub fn endpoint(&self, name: &str) -> Result<Endpoint, SetupError> {
        let named = self.directory.resolve(name)?;
        let Named { provider, model, service, variant } = named;
        let mut info = service.describe(provider, model);
        name.clone_into(&mut info.name);
        info.set = variant.map(|variant| variant.set.clone()).unwrap_or_default();
        info.families = families_of(&named);
        let access = Access {
            api: service.api,
            base: &service.base,
            vendor: &service.vendor,
            key: Key::find(&service.key_variables, &self.env),
            timeout: service.timeout,
            clients: Arc::clone(&self.clients),
        };
        Ok(Endpoint::new(info, access))
    }

    /// The model called `name`, without retries or limits, for a worker: its coordinator has those.
    pub fn bare(&self, name: &str) -> Result<Arc<dyn Provider>, SetupError> {
        Ok(Arc::new(self.http(name)?))
    }

    fn http(&self, name: &str) -> Result<HttpProvider, SetupError> {
        let service = self.directory.resolve(name)?.service;
        let endpoint = self.endpoint(name)?;
        let price = self.pricing.price(&PriceQuery::of(endpoint.info()));
        let (directory, vendor) = (Arc::clone(&self.directory), service.vendor.clone());
        Ok(HttpProvider {
            endpoint,
            host: service.base.host_and_port(),
            max_output_tokens: price.and_then(|price| price.max_output_tokens),
            compatible_tools: service.config.compatible_tools,
            served: Box::new(move |request| directory.served_by(&vendor, request)),
            adaptations: Adaptations::default(),
        })
    }

    fn build(&self, name: &str) -> Result<Arc<dyn Provider>, SetupError> {
        let service = self.directory.resolve(name)?.service;
        let http = self.http(name)?;
        let (limits, retries) = (service.limits(http.info()), http.info().retries);
        let gate = Gate::new(http, limits);
        let gate = if service.base.is_https() { gate } else { gate.with_grace(NEARBY_GRACE) };
        Ok(Arc::new(Breaker::new(Retry::new(gate, retries))))
    }
}

impl Models for Registry {
    fn get(&self, name: &str) -> Result<Arc<dyn Provider>, SetupError> {
        let mut models = lock(&self.models);
        if let Some(model) = models.get(name) {
            return Ok(Arc::clone(model));
        }
        let model = self.build(name)?;
        models.insert(name.to_owned(), Arc::clone(&model));
        Ok(model)
    }

    fn families(&self, model: &str) -> Vec<String> {
        if let Ok(named) = self.directory.resolve(model) {
            return families_of(&named);
        }
        // A log names a deployment without its provider.
        let stated = self.directory.services.values().find_map(|s| match &s.config.family {
            Some(FamilyConfig::ByModel(families)) => families.get(model),
            _ => None,
        });
        stated.map_or_else(|| families(model), |family| stated_families(family))
    }
}

impl fmt::Debug for Registry {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let providers = self.directory.services.keys();
        f.debug_struct("Registry").field("providers", &providers).finish_non_exhaustive()
    }
}

fn families_of(named: &Named<'_>) -> Vec<String> {
    let by_variant = named.variant.and_then(|variant| variant.family.as_ref());
    let stated = by_variant.or_else(|| named.service.config.family.as_ref()?.of(named.model));
    stated.map_or_else(|| families(named.model), |family| stated_families(family))
}

/// Reads a `family` setting, which may name a model in place of its family.
fn stated_families(family: &str) -> Vec<String> {
    let of_model = families(family);
    if of_model.is_empty() { vec![family.trim().to_lowercase()] } else { of_model }
}
