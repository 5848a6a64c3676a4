//! The two ways in which a promotion goes on: it is expanded, or it is undone.

use super::{
    Action, Approval, Entry, Ledger, Move, Recorded, Rollout, Route, Scope, Serving, Target,
    refuse, route::Undo,
};
use crate::engine::EngineError;

impl Ledger {
    /// Undoes the last promotion of `alias` that is still in force, canary or not. It needs no
    /// evidence, and works on a damaged ledger. Doing it again undoes the promotion before.
    pub async fn rollback(&self, alias: &str, by: &Approval) -> Result<Recorded, EngineError> {
        self.undo(alias, None, by).await
    }

    /// Undoes `promotion` if it is still the canary of `alias`, and otherwise does nothing. Of
    /// several replicas that see one regression, one gets the record and the others `None`.
    pub async fn rollback_canary(
        &self,
        alias: &str,
        promotion: &str,
        by: &Approval,
    ) -> Result<Option<Recorded>, EngineError> {
        match self.undo(alias, Some(promotion), by).await {
            Err(EngineError::Refused(_)) => Ok(None),
            undone => undone.map(Some),
        }
    }

    async fn undo(
        &self,
        alias: &str,
        canary: Option<&str>,
        by: &Approval,
    ) -> Result<Recorded, EngineError> {
        self.write(Action::Rollback, by, |routes, entry| async move {
            let route = routes.require(alias)?;
            if canary.is_some() && route.canary.as_ref().map(|it| &*it.promotion) != canary {
                return canary_gone(alias);
            }
            let Some(undo) = &route.undo else {
                let model = &route.stable(None).target.name;
                let message = format!("`{alias}` has no promotion to undo, and stays on `{model}`");
                return refuse("nothing_to_undo", message);
            };
            let restored = Route {
                canary: None,
                stable: undo.restores.clone(),
                undo: self.undo_before(alias, undo).await?,
                ..route.clone()
            };
            Ok(revision(entry, alias, undo, restored))
        })
        .await
    }

    /// The routes that one rollback after another would lead to from `route`, in that order.
    pub async fn earlier(&self, alias: &str, route: &Route) -> Result<Vec<Route>, EngineError> {
        let mut earlier = Vec::new();
        let mut next = route.undo.clone();
        while let Some(undo) = next {
            // Only a damaged ledger leads back to a later record, and so in a circle.
            next = self.undo_before(alias, &undo).await?.filter(|it| it.earlier < undo.earlier);
            earlier.push(Route { canary: None, stable: undo.restores, ..route.clone() });
        }
        Ok(earlier)
    }

    async fn undo_before(&self, alias: &str, undo: &Undo) -> Result<Option<Undo>, EngineError> {
        let Some(sequence) = undo.earlier else { return Ok(None) };
        let mut moves = self.record(sequence).await?.into_iter().flat_map(|it| it.entry.moves);
        Ok(moves.find(|step| step.alias == alias).and_then(|step| step.route.undo))
    }

    /// Gives the model of the canary `promotion` to all of `scope`.
    pub(super) async fn expand(
        &self,
        alias: &str,
        promotion: &str,
        scope: &Scope,
        by: &Approval,
    ) -> Result<Recorded, EngineError> {
        self.write(Action::Expand, by, |routes, entry| async move {
            let route = routes.require(alias)?;
            let canary = route.canary.as_ref().filter(|canary| canary.promotion == promotion);
            let Some((canary, undo)) = canary.zip(route.undo.as_ref()) else {
                return canary_gone(alias);
            };
            check_covered(&canary.covered, scope)?;
            check_baseline(alias, route, scope, &canary.control)?;
            let mut expanded = Route { canary: None, ..route.clone() };
            let serving =
                Serving { target: canary.candidate.clone(), promotion: Some(promotion.to_owned()) };
            // The tenants on trial keep the model, whoever else is to get it.
            if let tried @ Scope::Tenants(_) = canary.audience.scope() {
                expanded.stable.assign(&tried, &serving);
            }
            expanded.stable.assign(scope, &serving);
            let rollout = Some(Rollout::Full(scope.clone()));
            Ok(Entry { rollout, ..revision(entry, alias, undo, expanded) })
        })
        .await
    }
}

fn revision(entry: Entry, alias: &str, of: &Undo, route: Route) -> Entry {
    let step = Move {
        alias: alias.to_owned(),
        baseline: of.baseline.clone(),
        candidate: of.candidate.clone(),
        rollback_target: of.rollback_target.clone(),
        route,
    };
    Entry { promotion: of.promotion.clone(), moves: vec![step], ..entry }
}

fn canary_gone<T>(alias: &str) -> Result<T, EngineError> {
    refuse("no_canary", format!("that canary of `{alias}` has just been expanded or rolled back"))
}

pub(super) fn check_covered(covered: &Scope, wanted: &Scope) -> Result<(), EngineError> {
    if covered.includes(wanted) {
        return Ok(());
    }
    let message = format!(
        "the evidence covers only {covered}, and this would reach {wanted}; name covered tenants \
         with `--tenants`, or gather evidence that covers the rest"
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
