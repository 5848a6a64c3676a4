use std::{
    sync::{Arc, OnceLock},
    time::Duration,
};

use valite_core::{SetupError, provider::ModelInfo};

use super::{
    ProviderConfig,
    builtin::{self, BUILT_IN},
};
use crate::{dialect::Api, http::BaseUrl, resilience::Limits};

const DEFAULT_TIMEOUT_S: f64 = 300.0;
const LONGEST_TIMEOUT_S: f64 = 86_400.0;

/// One provider: its section, checked and laid over the built-in of its name.
pub(super) struct Service {
    pub(super) config: ProviderConfig,
    /// Who runs it: a built-in provider, or else itself.
    pub(super) vendor: String,
    pub(super) api: Api,
    pub(super) base: BaseUrl,
    pub(super) key_variables: Vec<String>,
    pub(super) timeout: Duration,
    hosted: bool,
    limits: OnceLock<Arc<Limits>>,
}

impl Service {
    pub(super) fn new(name: &str, config: ProviderConfig) -> Result<Self, SetupError> {
        check(name, &config)?;
        let built_in = BUILT_IN.iter().find(|known| known.name == name);
        let usual = built_in.and_then(|known| BaseUrl::parse(known.base_url).ok());
        let given = config.base_url.as_deref().map(BaseUrl::parse).transpose()?;
        let base = given.or_else(|| usual.clone()).ok_or_else(Self::no_address)?;

        // A vendor's key goes to the vendor's address alone, unless the section names it.
        let at_usual_address = match &usual {
            Some(usual) => usual.same_server(&base) && usual.is_https() == base.is_https(),
            None => base.is_https() && builtin::vendor_at(base.host()) == Some(name),
        };
        let key_variables = match (config.api_key_env.as_deref().map(str::trim), built_in) {
            (Some(variable), _) if !variable.is_empty() => vec![variable],
            (None, Some(known)) if at_usual_address => known.keys.to_vec(),
            _ => Vec::new(),
        };
        let local = usual.is_some_and(|usual| usual.is_loopback()) && base.is_loopback();
        let vendor = builtin::vendor_at(base.host()).or_else(|| builtin::vendor_called(name));
        Ok(Self {
            vendor: vendor.unwrap_or(name).to_owned(),
            api: config.api.or(built_in.map(|known| known.api)).unwrap_or(Api::OpenAiChat),
            base,
            key_variables: key_variables.into_iter().map(str::to_owned).collect(),
            timeout: Duration::from_secs_f64(config.timeout_s.unwrap_or(DEFAULT_TIMEOUT_S)),
            hosted: config.hosted.unwrap_or(!local),
            limits: OnceLock::new(),
            config,
        })
    }

    pub(super) fn no_address() -> SetupError {
        SetupError::new("set `base_url` to the provider's address, as its SDK takes it")
    }

    /// What the section says of all its models.
    pub(super) fn describe(&self, provider: &str, model: &str) -> ModelInfo {
        let mut info = ModelInfo::new(provider, model);
        info.region.clone_from(&self.config.region);
        info.hosted = self.hosted;
        info.concurrency = self.config.concurrency.unwrap_or(info.concurrency);
        info.requests_per_minute = self.config.requests_per_minute;
        info.tokens_per_minute = self.config.tokens_per_minute;
        info.retries = self.config.retries.unwrap_or(info.retries);
        info
    }

    /// The limits that `model` shares with the provider's other models.
    pub(super) fn limits(&self, model: &ModelInfo) -> Arc<Limits> {
        Arc::clone(self.limits.get_or_init(|| Arc::new(Limits::of(model))))
    }
}

fn check(name: &str, config: &ProviderConfig) -> Result<(), SetupError> {
    let timeout = config.timeout_s.unwrap_or(DEFAULT_TIMEOUT_S);
    let faults = [
        (name.is_empty() || name.contains('/'), "a provider's name cannot be empty or hold a `/`"),
        (config.concurrency == Some(0), "`concurrency` must be at least 1"),
        (config.requests_per_minute == Some(0), "`requests_per_minute` must be at least 1"),
        (config.tokens_per_minute == Some(0), "`tokens_per_minute` must be at least 1"),
        (
            !(timeout > 0.0 && timeout <= LONGEST_TIMEOUT_S),
            "`timeout_s` must be above 0, and at most 86400",
        ),
    ];
    let fault = faults.into_iter().find(|(found, _)| *found);
    fault.map_or(Ok(()), |(_, message)| Err(SetupError::new(message)))
}
