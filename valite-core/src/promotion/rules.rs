//! The rules that both a promotion and its expansion must keep.

use super::{Route, Scope, Target, refuse};
use crate::{Engine, engine::EngineError, scorecard::Coverage};

impl Engine {
    pub(super) fn check_not_anchor(&self, name: &str) -> Result<(), EngineError> {
        if self.is_anchor(name) {
            return refuse("anchor", format!("`{name}` is an anchor, which is never rerouted"));
        }
        Ok(())
    }
}

/// Refuses a scope that reaches beyond the evidence.
pub(super) fn check_covered(
    name: &str,
    covered: &Coverage,
    scope: &Scope,
) -> Result<(), EngineError> {
    let beyond = match scope {
        Scope::Everyone if covered.covers_all() => return Ok(()),
        Scope::Everyone if covered.shared => Scope::Tenants(covered.excluded.clone()),
        Scope::Everyone => Scope::Everyone,
        Scope::Tenants(tenants) if tenants.iter().all(|it| covered.covers(it)) => return Ok(()),
        Scope::Tenants(tenants) => {
            Scope::Tenants(tenants.iter().filter(|it| !covered.covers(it)).cloned().collect())
        }
    };
    let own = match &covered.tenants {
        tenants if tenants.is_empty() => String::new(),
        tenants => format!(" ({})", Scope::Tenants(tenants.clone())),
    };
    let message = format!(
        "the evidence for `{name}` does not cover {beyond}; keep to the tenants that it \
         covers{own} with `--tenants`, or test the others on a model that their policy allows"
    );
    refuse("beyond_evidence", message)
}

/// Refuses unless `baseline` is what all of `scope` has now.
pub(super) fn check_baseline(
    alias: &str,
    route: &Route,
    scope: &Scope,
    baseline: &Target,
) -> Result<(), EngineError> {
    let tenants = match scope {
        Scope::Everyone => vec![None],
        Scope::Tenants(tenants) => tenants.iter().map(|tenant| Some(tenant.as_str())).collect(),
    };
    for tenant in tenants {
        let current = &route.stable(tenant).target;
        if !current.is_same_model(baseline) {
            let whom = tenant.map(|tenant| format!(" for {tenant}")).unwrap_or_default();
            let message = format!(
                "the evidence compares with {baseline}, but `{alias}` now has {current}{whom}; \
                 gather it again"
            );
            return refuse("stale_baseline", message);
        }
    }
    Ok(())
}
