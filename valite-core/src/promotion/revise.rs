//! The two ways in which a promotion goes on: it is expanded, or it is undone.

use serde_json::json;

use super::{
    Action, Approval, Entry, Ledger, Move, Recorded, Rollout, Route, Scope, Serving,
    decision::raw,
    refuse,
    route::Undo,
    rules::{check_baseline, check_covered},
};
use crate::{canary::Status, engine::EngineError};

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
                if routes.damage().is_some() {
                    return Ok(restatement(entry, alias, route));
                }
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
            Ok(revision(entry, alias, undo.clone(), restored))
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
        status: &Status,
        by: &Approval,
    ) -> Result<Recorded, EngineError> {
        self.write(Action::Expand, by, |routes, entry| async move {
            let route = routes.require(alias)?;
            let canary = route.canary.as_ref().filter(|canary| canary.promotion == promotion);
            let Some((canary, mut undo)) = canary.zip(route.undo.clone()) else {
                return canary_gone(alias);
            };
            check_covered(alias, &canary.covered, scope)?;
            check_baseline(alias, route, scope, &canary.control)?;
            undo.reach(scope);
            let mut expanded = Route { canary: None, undo: Some(undo.clone()), ..route.clone() };
            let serving =
                Serving { target: canary.candidate.clone(), promotion: Some(promotion.to_owned()) };
            // The tenants on trial keep the model, whoever else is to get it.
            if let tried @ Scope::Tenants(_) = canary.audience.scope() {
                expanded.stable.assign(&tried, &serving);
            }
            expanded.stable.assign(scope, &serving);
            let rollout = Some(Rollout::Full(scope.clone()));
            let evidence = Some(raw(&json!({"canary": status}))?);
            Ok(Entry { rollout, evidence, ..revision(entry, alias, undo, expanded) })
        })
        .await
    }
}

impl Undo {
    /// A move about this promotion, which leaves `route` behind.
    pub(super) fn into_move(self, alias: &str, route: Route) -> Move {
        let Self { baseline, candidate, rollback_target, .. } = self;
        Move { alias: alias.to_owned(), baseline, candidate, rollback_target, route }
    }

    /// Notes that the promotion now reaches `scope`, which a rollback must not send back to a
    /// retired model.
    pub(super) fn reach(&mut self, scope: &Scope) {
        if let Some(stand_in) = &self.stand_in {
            self.restores.assign(scope, stand_in);
        }
    }
}

fn revision(entry: Entry, alias: &str, of: Undo, route: Route) -> Entry {
    Entry { promotion: of.promotion.clone(), moves: vec![of.into_move(alias, route)], ..entry }
}

/// States a route afresh. A gateway that read a record before it was damaged may still obey it,
/// and this brings that gateway back.
fn restatement(entry: Entry, alias: &str, route: &Route) -> Entry {
    let model = &route.stable(None).target.name;
    let step = Move {
        alias: alias.to_owned(),
        baseline: model.clone(),
        candidate: "unknown".to_owned(),
        rollback_target: model.clone(),
        route: route.clone(),
    };
    Entry { moves: vec![step], ..entry }
}

fn canary_gone<T>(alias: &str) -> Result<T, EngineError> {
    refuse("no_canary", format!("that canary of `{alias}` has just been expanded or rolled back"))
}
