//! Erasing a tenant, or whatever has passed retention.

use serde::Serialize;

use crate::{
    Engine, SetupError, Timestamp, Warning,
    engine::EngineError,
    store::{Erasure, Purged},
};

/// What a purge erased.
#[derive(Clone, Debug, Eq, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Purge {
    /// Whose text, and up to when.
    pub erasures: Vec<Erasure>,
    /// How much. A dry run has no figures.
    pub erased: Option<Purged>,
    /// What to know or fix.
    pub warnings: Vec<Warning>,
}

impl Engine {
    /// Erases all the text of these tenants, down to the bytes on disk. With none named, it erases
    /// what has passed retention, and all of a tenant that no longer has a policy or consent.
    ///
    /// Hashes and costs stay, so datasets and records still verify.
    pub async fn purge(&self, tenants: &[String]) -> Result<Purge, EngineError> {
        let mut purge = self.plan_purge(tenants).await?;
        purge.erased = Some(self.store().purge(&purge.erasures).await?);
        Ok(purge)
    }

    /// What [`purge`](Self::purge) would erase.
    pub async fn plan_purge(&self, tenants: &[String]) -> Result<Purge, EngineError> {
        let stored = self.store().tenants().await?;
        let erasures = if tenants.is_empty() {
            self.privacy().expired(&stored, Timestamp::now())
        } else {
            tenants.iter().map(|tenant| Erasure { tenant: tenant.clone(), before: None }).collect()
        };
        // It is no error, since a purge that was cut short must be safe to run again.
        let warnings = tenants.iter().filter(|tenant| !stored.contains(tenant)).map(|tenant| {
            let unknown = SetupError::unknown("tenant", tenant, stored.iter().map(String::as_str));
            Warning::new(
                "unknown_tenant",
                unknown.at("this state has nothing to erase").to_string(),
            )
        });
        let mut warnings: Vec<_> = warnings.collect();
        if tenants.is_empty() && stored.is_empty() {
            let message = "this state holds no tenant's text; if it should, check `--state`";
            warnings.push(Warning::new("nothing_stored", message));
        }
        Ok(Purge { erasures, erased: None, warnings })
    }
}
