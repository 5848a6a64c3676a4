//! Putting a decision into effect.

use super::{
    Action, Approval, Audience, Canary, Decision, Entry, Move, Recorded, Rollout, Route, Routes,
    Scope, Serving, Subject, Target,
    decision::{Compared, Decided},
    refuse,
    route::Undo,
    rules::{check_baseline, check_covered},
};
use crate::{Engine, SetupError, Warning, engine::EngineError};

impl Engine {
    /// Moves every route of `decision` in one record, or moves none.
    pub async fn promote(
        &self,
        decision: &Decision,
        rollout: &Rollout,
        by: &Approval,
    ) -> Result<Recorded, EngineError> {
        rollout.validate()?;
        for decided in &decision.routes {
            self.check_allowed(decided, &rollout.scope())?;
        }
        let owner =
            decision.routes.iter().find_map(|it| self.parts.aliases.get(&it.name)?.owner.as_ref());
        let promote = |routes: Routes, entry: Entry| async move {
            let moves = decision.routes.iter().map(|it| it.make(&routes, rollout, &entry));
            Ok(Entry {
                moves: moves.collect::<Result<_, EngineError>>()?,
                owner: owner.cloned(),
                rollout: Some(rollout.clone()),
                evaluation: decision.evaluation.clone(),
                check: decision.check.clone(),
                evidence: Some(decision.evidence.clone()),
                ..entry
            })
        };
        let undone = self.undone_before(decision).await?;
        let mut recorded = self.ledger.write(Action::Promote, by, promote).await?;
        recorded.warnings.extend(undone);
        recorded.warnings.extend(decision.warnings.iter().cloned());
        recorded.warnings.extend(kept_apart(&recorded.record.entry, rollout));
        Ok(recorded)
    }

    /// Says where a candidate was rolled back before, of which its evidence knows nothing.
    async fn undone_before(&self, decision: &Decision) -> Result<Vec<Warning>, EngineError> {
        let routes = self.routes().await?;
        let warning = |decided: &Decided| {
            let (name, model) = (&decided.name, &decided.candidate.name);
            let (by, time) = routes.last_rollback(name, model)?;
            let (who, when) = (&by.approver, time.strftime("%F %R UTC"));
            let why = by.reason.as_deref().unwrap_or("no reason was given");
            let message = format!("{who} rolled `{model}` back from `{name}` at {when}: {why}");
            Some(Warning::new("rolled_back_before", message))
        };
        Ok(decision.routes.iter().filter_map(warning).collect())
    }

    /// The rules that do not depend on the routes in force.
    fn check_allowed(&self, decided: &Decided, scope: &Scope) -> Result<(), EngineError> {
        let Decided { name, candidate, apis, covered, .. } = decided;
        self.check_not_anchor(name)?;
        for target in [candidate].into_iter().chain(&decided.rollback_target) {
            if let Some(api) = apis.iter().find(|api| **api != target.api) {
                let message = format!(
                    "the clients of `{name}` speak {api} and {target} speaks {}, and a gateway \
                     does not translate replies; reach the model through a provider with \
                     `api = \"{api}\"` and test that, or move the clients to a new alias",
                    target.api
                );
                return refuse("another_api", message);
            }
        }
        let mut covered = covered.clone();
        // Logs that name tenants say nothing of one that they do not name.
        if matches!((&decided.compared, scope), (Compared::Captures { .. }, Scope::Tenants(_))) {
            covered.shared &= covered.tenants.is_empty();
        }
        check_covered(name, &covered, scope)
    }
}

impl Decided {
    fn make(&self, routes: &Routes, rollout: &Rollout, entry: &Entry) -> Result<Move, EngineError> {
        let (name, scope) = (&self.name, rollout.scope());
        let (before, baseline) = self.starting_point(routes)?;
        if let Some(Canary { promotion, .. }) = &before.canary {
            let message = format!(
                "promotion {promotion} is still the canary of `{name}`; expand it or roll it back first"
            );
            return refuse("canary_live", message);
        }
        check_baseline(name, &before, &scope, &baseline)?;
        if self.candidate.is_same_model(&baseline) {
            return refuse("no_change", format!("`{name}` already has {baseline}"));
        }

        let serving = |target: &Target| Serving {
            target: target.clone(),
            promotion: Some(entry.promotion.clone()),
        };
        let mut route = before.clone();
        match rollout {
            Rollout::Full(scope) => route.stable.assign(scope, &serving(&self.candidate)),
            Rollout::Canary(audience) => {
                route.canary = Some(Canary {
                    promotion: entry.promotion.clone(),
                    candidate: self.candidate.clone(),
                    control: baseline.clone(),
                    audience: audience.clone(),
                    covered: self.covered.clone(),
                    allowed_failure_rate: self.allowed_failure_rate,
                    p95_ms: self.p95_ms,
                    since: entry.time,
                });
            }
        }
        let mut undo = Undo {
            promotion: entry.promotion.clone(),
            candidate: self.candidate.name.clone(),
            rollback_target: self.rollback_target.as_ref().unwrap_or(&baseline).name.clone(),
            baseline: baseline.name,
            restores: before.stable,
            stand_in: self.rollback_target.as_ref().map(serving),
            earlier: before.stated_in,
        };
        undo.reach(&scope);
        route.undo = Some(undo.clone());
        Ok(undo.into_move(name, route))
    }

    /// The route to change, and the model that the evidence takes it to have.
    fn starting_point(&self, routes: &Routes) -> Result<(Route, Target), EngineError> {
        let name = &self.name;
        let (incumbent, models) = match &self.compared {
            Compared::Route(baseline) => {
                return Ok((routes.require(name)?.clone(), baseline.clone()));
            }
            Compared::Captures { incumbent, models } => (incumbent, models),
        };
        match routes.get(name) {
            Some(route) if route.subject == Subject::Alias => refuse(
                "governed_alias",
                format!(
                    "`{name}` is an alias, which moves only with `valite promote --evaluation`"
                ),
            ),
            Some(route) if route.is_promoted() => {
                let current = &route.stable(None).target;
                let id = current.model.split_once('/').map(|(_, id)| id);
                let captured = models.iter().all(|it| *it == current.model || Some(&**it) == id);
                Ok((route.clone(), if captured { current } else { incumbent }.clone()))
            }
            _ => {
                let subject = Subject::Callsite { models: models.clone() };
                Ok((Route::new(subject, incumbent.clone()), incumbent.clone()))
            }
        }
    }
}

impl Rollout {
    pub(super) fn validate(&self) -> Result<(), SetupError> {
        match (self, self.scope()) {
            (Self::Canary(Audience::Share(share)), _) if !(*share > 0.0 && *share < 1.0) => Err(
                SetupError::new("a canary's share must be above 0 and below 1: write 0.05 for 5%"),
            ),
            (_, Scope::Tenants(names))
                if names.is_empty() || names.contains("") || names.contains("*") =>
            {
                Err(SetupError::new("name each tenant, as in `acme,globex`"))
            }
            _ => Ok(()),
        }
    }
}

/// Says who is not moved by a promotion for everyone.
fn kept_apart(entry: &Entry, rollout: &Rollout) -> Vec<Warning> {
    let moves = entry.moves.iter().filter(|_| rollout.scope() == Scope::Everyone);
    let apart = moves.filter(|step| !step.route.stable.tenants.is_empty()).map(|step| {
        let tenants = Scope::Tenants(step.route.stable.tenants.keys().cloned().collect());
        let message = format!("at `{}`, these tenants keep their own route: {tenants}", step.alias);
        Warning::new("own_routes", message)
    });
    apart.collect()
}
