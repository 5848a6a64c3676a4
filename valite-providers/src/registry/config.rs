//! The `[providers.NAME]` and `[variants.NAME]` sections.

use std::{collections::BTreeMap, fmt};

use serde::Deserialize;

use crate::{
    dialect::Api,
    http::{BaseUrl, may_be_a_key},
};

/// A `[providers.NAME]` section. One that is named like a built-in overrides the keys that it gives.
#[derive(Clone, Default, Deserialize, PartialEq)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct ProviderConfig {
    /// The API that it speaks. OpenAI Chat Completions by default.
    pub api: Option<Api>,
    /// Its address, as the vendor's SDK takes it.
    pub base_url: Option<String>,
    /// The environment variable that holds its key. Left out or empty, no key is sent.
    pub api_key_env: Option<String>,
    /// How many requests may be out at once, over all its models. 16 by default.
    pub concurrency: Option<usize>,
    /// The most requests a minute, over all its models.
    pub requests_per_minute: Option<u32>,
    /// The most input and output tokens a minute, over all its models.
    pub tokens_per_minute: Option<u32>,
    /// The seconds that one attempt may take. 300 by default.
    pub timeout_s: Option<f64>,
    /// How often a call is tried again after an outage. 4 by default.
    pub retries: Option<u32>,
    /// Where it processes data.
    pub region: Option<String>,
    /// Whether it takes other providers' tool-calling requests that are already in its API.
    pub compatible_tools: bool,
    /// Whether somebody else runs it. True, except for the built-in local servers.
    pub hosted: Option<bool>,
    /// The family of models whose names do not tell.
    pub family: Option<FamilyConfig>,
}

impl ProviderConfig {
    /// A provider that speaks `api` at `base_url`, and takes no key.
    pub fn new(api: Api, base_url: impl Into<String>) -> Self {
        Self { api: Some(api), base_url: Some(base_url.into()), ..Self::default() }
    }
}

impl fmt::Debug for ProviderConfig {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ProviderConfig")
            .field("api", &self.api)
            .field("base_url", &self.base_url.as_deref().map(BaseUrl::parse))
            .field("api_key_env", &self.api_key_env.as_ref().filter(|name| !may_be_a_key(name)))
            .finish_non_exhaustive()
    }
}

/// A provider's `family`. Each value is a family, or the name of a model that is in it.
#[derive(Clone, Debug, Deserialize, Eq, PartialEq)]
#[serde(untagged, expecting = "a family, or a table that gives models their families")]
pub enum FamilyConfig {
    /// The family of all its models.
    All(String),
    /// The families of some of its models, by their ids.
    ByModel(BTreeMap<String, String>),
}

impl FamilyConfig {
    pub(super) fn of(&self, model: &str) -> Option<&String> {
        match self {
            Self::All(family) => Some(family),
            Self::ByModel(families) => families.get(model),
        }
    }
}

/// A `[variants.NAME]` section: a model with other settings.
#[derive(Clone, Debug, Deserialize, PartialEq)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct VariantConfig {
    /// The model, as `provider/model`.
    pub model: String,
    /// The parameters to set on every request, in the provider's own API.
    #[serde(default)]
    pub set: BTreeMap<String, serde_json::Value>,
    /// Its family, or the name of a model that is in it, where its own name does not tell.
    pub family: Option<String>,
}

impl VariantConfig {
    /// A variant of `model` that sets these parameters.
    pub fn new(model: impl Into<String>, set: BTreeMap<String, serde_json::Value>) -> Self {
        Self { model: model.into(), set, family: None }
    }
}
