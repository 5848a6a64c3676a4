use serde::{Deserialize, Serialize};

/// The `[privacy]` section of the config.
#[derive(Clone, Debug, Deserialize, Eq, PartialEq, Serialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct PrivacyConfig {
    /// Whether sensitive values are replaced with pseudonyms. On by default.
    pub redact: bool,
    /// Regular expressions for further values. Of a match with a group named `value`, only that
    /// group is replaced.
    pub patterns: Vec<String>,
    /// JSON keys whose values are replaced, at any depth: `name`, or `customer.name`.
    pub fields: Vec<String>,
    /// Whether calls with images, documents or recordings are used, though those are not redacted.
    pub allow_attachments: bool,
}

impl Default for PrivacyConfig {
    fn default() -> Self {
        Self { redact: true, patterns: Vec::new(), fields: Vec::new(), allow_attachments: false }
    }
}

/// A `[tenants.NAME]` section of the config: what may be done with one tenant's data.
#[derive(Clone, Debug, Deserialize, Eq, PartialEq, Serialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct TenantPolicy {
    /// Whether the tenant has agreed to the use of its calls. It is never assumed.
    pub consent: bool,
    /// For how many days after its capture a call may be used and kept.
    pub retention_days: Option<u32>,
    /// The only regions where its data may be processed.
    pub regions: Option<Vec<String>>,
    /// Whether models that somebody else runs may see its data. They may by default.
    pub hosted: bool,
    /// The environment variable that holds its bearer key at a gateway.
    pub key_env: Option<String>,
}

impl TenantPolicy {
    /// Consent, with no conditions.
    pub fn consenting() -> Self {
        Self { consent: true, ..Self::default() }
    }

    /// Sets for how many days a call may be used and kept.
    #[must_use]
    pub fn with_retention_days(self, days: u32) -> Self {
        Self { retention_days: Some(days), ..self }
    }

    /// Sets the only regions where its data may be processed.
    #[must_use]
    pub fn with_regions(self, regions: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self { regions: Some(regions.into_iter().map(Into::into).collect()), ..self }
    }
}

impl Default for TenantPolicy {
    fn default() -> Self {
        Self { consent: false, retention_days: None, regions: None, hosted: true, key_env: None }
    }
}
