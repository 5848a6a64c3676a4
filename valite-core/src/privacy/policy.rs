//! What each tenant allows.

use std::{collections::BTreeMap, fmt};

use jiff::SignedDuration;

use super::TenantPolicy;
use crate::{Quoted, SetupError, Timestamp, provider::ModelInfo, store::Erasure};

const EVERY_OTHER_TENANT: &str = "*";

#[derive(Clone, Debug, Default)]
pub(super) struct Policies(BTreeMap<String, TenantPolicy>);

impl Policies {
    pub(super) fn new(tenants: BTreeMap<String, TenantPolicy>) -> Result<Self, SetupError> {
        for (tenant, policy) in &tenants {
            if policy.regions.as_ref().is_some_and(Vec::is_empty) {
                let fix = "`regions` is empty; name a region, or leave it out to allow any";
                return Err(SetupError::new(fix).at(format!("[tenants.{}]", Key(tenant))));
            }
        }
        Ok(Self(tenants))
    }

    pub(super) fn tenants(&self) -> impl Iterator<Item = &str> {
        self.0.keys().map(String::as_str)
    }

    pub(super) fn admit(
        &self,
        tenant: &str,
        time: Option<Timestamp>,
        now: Timestamp,
    ) -> Result<(), Blocked> {
        let Some(days) = self.consenting(tenant)?.retention_days else { return Ok(()) };
        match time {
            Some(time) if time >= cutoff(days, now) => Ok(()),
            Some(_) => Err(Blocked::Expired { tenant: tenant.to_owned(), days }),
            None => Err(Blocked::NoTime { tenant: tenant.to_owned() }),
        }
    }

    pub(super) fn permits(&self, tenant: &str, model: &ModelInfo) -> Result<(), Blocked> {
        self.consenting(tenant)?;
        self.resides(tenant, model)
    }

    pub(super) fn resides(&self, tenant: &str, model: &ModelInfo) -> Result<(), Blocked> {
        let Some(policy) = self.of(tenant) else { return Ok(()) };
        if model.hosted && !policy.hosted {
            return Err(Blocked::Hosted { tenant: tenant.to_owned(), model: model.name.clone() });
        }
        let Some(allowed) = &policy.regions else { return Ok(()) };
        let region = model.region.as_deref();
        if region.is_some_and(|region| allowed.iter().any(|it| it.eq_ignore_ascii_case(region))) {
            return Ok(());
        }
        Err(Blocked::Region {
            tenant: tenant.to_owned(),
            provider: model.provider.clone(),
            allowed: allowed.clone(),
        })
    }

    pub(super) fn confines(&self, tenant: &str) -> bool {
        self.consenting(tenant).is_ok_and(|policy| policy.regions.is_some())
    }

    pub(super) fn expired(&self, tenant: &str, now: Timestamp) -> Option<Erasure> {
        let before = match self.consenting(tenant) {
            Ok(policy) => Some(cutoff(policy.retention_days?, now)),
            Err(_) => None,
        };
        Some(Erasure { tenant: tenant.to_owned(), before })
    }

    fn of(&self, tenant: &str) -> Option<&TenantPolicy> {
        self.0.get(tenant).or_else(|| self.0.get(EVERY_OTHER_TENANT))
    }

    fn consenting(&self, tenant: &str) -> Result<&TenantPolicy, Blocked> {
        match self.of(tenant) {
            Some(policy) if policy.consent => Ok(policy),
            Some(_) => Err(Blocked::NoConsent { tenant: tenant.to_owned() }),
            None => Err(Blocked::NoPolicy { tenant: tenant.to_owned() }),
        }
    }
}

/// The earliest time of capture that is still within retention.
fn cutoff(days: u32, now: Timestamp) -> Timestamp {
    now.checked_sub(SignedDuration::from_hours(24 * i64::from(days))).unwrap_or(Timestamp::MIN)
}

/// Why a call may not be used, or may not go to a model. The message gives the fix, and holds no
/// captured text.
#[derive(Clone, Debug, Eq, Ord, PartialEq, PartialOrd, thiserror::Error)]
#[non_exhaustive]
pub enum Blocked {
    /// The config says nothing about the tenant.
    #[error(
        "tenant {0} has no policy; if it has agreed to the use of its calls, add to the config:\n\
         [tenants.{0}]\nconsent = true",
        Key(.tenant)
    )]
    NoPolicy {
        /// Whose call it is.
        tenant: String,
    },
    /// The tenant's policy does not give consent.
    #[error(
        "tenant {0} has not consented; once it has, set `consent = true` in [tenants.{0}]",
        Key(.tenant)
    )]
    NoConsent {
        /// Whose call it is.
        tenant: String,
    },
    /// The call is older than the tenant's retention.
    #[error("tenant {} has `retention_days = {days}`; use more recent logs", Key(.tenant))]
    Expired {
        /// Whose call it is.
        tenant: String,
        /// Its retention.
        days: u32,
    },
    /// The tenant has a retention rule, and the call's age is unknown.
    #[error(
        "tenant {} has `retention_days`, which a call with no time cannot meet; log each call's time",
        Key(.tenant)
    )]
    NoTime {
        /// Whose call it is.
        tenant: String,
    },
    /// The provider is outside the tenant's regions, or states no region.
    #[error(
        "tenant {} has `regions = {allowed:?}`; use a provider there, or if {provider} is there, \
         set `region` in [providers.{}]",
        Key(.tenant),
        Key(.provider)
    )]
    Region {
        /// Whose call it is.
        tenant: String,
        /// The provider's name.
        provider: String,
        /// The tenant's regions.
        allowed: Vec<String>,
    },
    /// The tenant keeps its data from hosted models.
    #[error(
        "tenant {} has `hosted = false`, and {model} is hosted; use a model that you run \
         yourself, with `hosted = false` in its section of [providers]",
        Key(.tenant)
    )]
    Hosted {
        /// Whose call it is.
        tenant: String,
        /// The model's name.
        model: String,
    },
    /// The call has an image, a document or a recording.
    #[error(
        "attachments cannot be redacted; to use them as they are, set `allow_attachments = true` \
         in [privacy]"
    )]
    Attachment,
    /// The request is not one that its API takes.
    #[error("the request cannot be read, so it cannot be redacted; check the `api` in the log")]
    Unreadable,
    /// Redaction changed the request's structure, and not only its text.
    #[error("redaction broke the request; narrow `patterns` or `fields` in [privacy]")]
    BrokenByRedaction,
}

impl Blocked {
    /// A stable name to count by.
    pub fn reason(&self) -> &'static str {
        match self {
            Self::NoPolicy { .. } => "no_policy",
            Self::NoConsent { .. } => "no_consent",
            Self::Expired { .. } => "expired",
            Self::NoTime { .. } => "no_time",
            Self::Region { .. } => "region",
            Self::Hosted { .. } => "hosted",
            Self::Attachment => "attachment",
            Self::Unreadable => "unreadable",
            Self::BrokenByRedaction => "broken_by_redaction",
        }
    }
}

/// A name as a TOML key, so that a name from a log is safe to print and to paste.
struct Key<'a>(&'a str);

impl fmt::Display for Key<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let bare = |c: char| c.is_ascii_alphanumeric() || matches!(c, '-' | '_');
        if !self.0.is_empty() && self.0.chars().all(bare) {
            return f.write_str(self.0);
        }
        Quoted(self.0).fmt(f)
    }
}
