use std::collections::BTreeMap;

use valite_core::{SetupError, provider::Request};

use super::{
    ProviderConfig, VariantConfig,
    builtin::{self, BUILT_IN},
    service::Service,
};
use crate::http::BaseUrl;

/// Every provider and variant, by name.
pub(super) struct Directory {
    pub(super) services: BTreeMap<String, Service>,
    variants: BTreeMap<String, VariantConfig>,
}

/// What a model's name stands for.
pub(super) struct Named<'a> {
    pub(super) provider: &'a str,
    pub(super) model: &'a str,
    pub(super) service: &'a Service,
    pub(super) variant: Option<&'a VariantConfig>,
}

impl Directory {
    pub(super) fn new(
        mut providers: BTreeMap<String, ProviderConfig>,
        variants: BTreeMap<String, VariantConfig>,
    ) -> Result<Self, SetupError> {
        for known in BUILT_IN.iter().filter(|known| !known.base_url.is_empty()) {
            providers.entry(known.name.to_owned()).or_default();
        }
        let services = providers.into_iter().map(|(name, config)| {
            let service = Service::new(&name, config);
            let service = service.map_err(|error| error.at(format_args!("[providers.{name}]")))?;
            Ok((name, service))
        });
        let directory = Self { services: services.collect::<Result<_, _>>()?, variants };
        for (name, variant) in &directory.variants {
            let checked = if name.contains('/') {
                Err(SetupError::new("a variant's name cannot hold a `/`"))
            } else if directory.variants.contains_key(&variant.model) {
                Err(SetupError::new("`model` must be `provider/model`, and not a variant"))
            } else {
                directory.resolve(name).map(drop)
            };
            checked.map_err(|error| error.at(format_args!("[variants.{name}]")))?;
        }
        Ok(directory)
    }

    pub(super) fn resolve<'a>(&'a self, name: &'a str) -> Result<Named<'a>, SetupError> {
        let variant = self.variants.get(name);
        let name = variant.map_or(name, |variant| &variant.model);
        let parts = name.split_once('/').map(|(provider, model)| (provider.trim(), model.trim()));
        let Some((provider, model)) = parts.filter(|(_, model)| !model.is_empty()) else {
            let unknown = SetupError::unknown("model", name, self.variants.keys().map(|k| &**k));
            return Err(unknown.at("a model is named `provider/model`, or is a variant"));
        };
        let service = self.services.get(provider).ok_or_else(|| {
            let error = match builtin::vendor_called(provider) {
                Some(vendor) if vendor == provider => Service::no_address(),
                _ => SetupError::unknown("provider", provider, self.services.keys().map(|k| &**k)),
            };
            error.at(format_args!("`{name}` needs a [providers.{provider}] section"))
        })?;
        Ok(Named { provider, model, service, variant })
    }

    /// Whether `vendor` served the request, or `None` when nothing tells who did.
    ///
    /// The address is the best witness, since tracing libraries name the SDK as the provider. An
    /// address or a name that is not known may be the team's own gateway, so the next is heard.
    pub(super) fn served_by(&self, vendor: &str, request: &Request<'_>) -> Option<bool> {
        let url = request.call.and_then(|call| BaseUrl::parse(call.url.as_ref()?).ok());
        let logged = request.call.and_then(|call| call.provider.as_deref());
        let by_name = |name: &str| match self.services.get(name) {
            Some(service) => Some(service.vendor == vendor),
            None => Some(builtin::vendor_called(&name.to_lowercase())? == vendor),
        };
        // A written case names no model, and nobody served it.
        let incumbent = request.incumbent.filter(|_| request.prompt.model.is_some());
        let incumbent = || Some(self.resolve(incumbent?).ok()?.service.vendor == vendor);
        url.as_ref()
            .and_then(|url| self.runs(vendor, url))
            .or_else(|| by_name(logged?))
            .or_else(incumbent)
            .or_else(|| (url.is_some() || logged.is_some()).then_some(false))
    }

    /// Whether `vendor` is the one at `url`, if anyone is known to be.
    fn runs(&self, vendor: &str, url: &BaseUrl) -> Option<bool> {
        if let Some(known) = builtin::vendor_at(url.host()) {
            return Some(known == vendor);
        }
        // One proxy may front several providers, each under its own path.
        let on_server = self.services.values().filter(|service| service.base.same_server(url));
        let fits = on_server.map(|s| (s.base.path_shared_with(url), s.vendor == vendor));
        fits.max().map(|(_, ours)| ours)
    }
}
