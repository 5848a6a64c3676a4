//! Evidence that has passed, which is all that a route can be moved with.

use std::collections::BTreeSet;

use serde::Serialize;
use serde_json::{json, value::RawValue};
use valite_stats::Verdict;

use super::{Route, Target, refuse};
use crate::{
    Engine, SetupError, Warning,
    bar::{Check, Proposal},
    engine::EngineError,
    privacy::Blocked,
    provider::ModelInfo,
    replay::Tested,
    scorecard::{Coverage, Evaluation},
    store::StoreError,
};

/// Gateways read the last record on every poll, so it stays small. The evaluation has the rest.
const MOST_FAILED_ITEMS: usize = 500;

/// A passed evaluation or bar check, as [`Engine::promote`] needs. Only the engine can make one,
/// and only from its own state.
#[derive(Clone, Debug)]
pub struct Decision {
    pub(super) routes: Vec<Decided>,
    pub(super) evaluation: Option<String>,
    pub(super) check: Option<String>,
    pub(super) evidence: Box<RawValue>,
    pub(super) warnings: Vec<Warning>,
}

/// What a decision allows under one name.
#[derive(Clone, Debug)]
pub(super) struct Decided {
    pub(super) name: String,
    pub(super) candidate: Target,
    pub(super) compared: Compared,
    /// The APIs that its clients speak.
    pub(super) apis: BTreeSet<String>,
    pub(super) covered: Coverage,
    pub(super) allowed_failure_rate: Option<f64>,
    pub(super) p95_ms: Option<f64>,
    /// Where a rollback leads, if not to the baseline.
    pub(super) rollback_target: Option<Target>,
}

/// What the candidate was compared with.
#[derive(Clone, Debug)]
pub(super) enum Compared {
    /// The model of an existing route.
    Route(Target),
    /// The captured answers of a callsite.
    Captures { incumbent: Target, models: BTreeSet<String> },
}

impl Engine {
    /// The decision of the evaluation `id`, if it passed and was made for `alias`.
    ///
    /// `rollback_target` names a live model, and is for an evaluation whose baseline is retired.
    pub async fn passed_evaluation(
        &self,
        alias: &str,
        id: &str,
        rollback_target: Option<&str>,
    ) -> Result<Decision, EngineError> {
        let mut evaluation = self.evaluation(id).await?;
        if evaluation.alias != alias {
            let message =
                format!("evaluation {id} was made for `{}`, not `{alias}`", evaluation.alias);
            return refuse("another_alias", message);
        }
        if !evaluation.passed {
            return not_passed(
                &format!("evaluation {id}"),
                evaluation.complete,
                evaluation.verdict,
            );
        }
        let check = self.required_check(&evaluation).await?;
        let routes = self.routes().await?;
        let baseline = baseline_of(&evaluation, routes.require(alias)?);
        let mut covered = evaluation.coverage.clone();
        self.keep_residency(
            &mut covered,
            evaluation.baseline.model.as_ref(),
            &evaluation.candidate,
        );
        let decided = Decided {
            name: alias.to_owned(),
            candidate: Target {
                changes: evaluation.changes.clone(),
                ..Target::of(&evaluation.candidate)
            },
            apis: [baseline.api.clone()].into(),
            rollback_target: self.rollback_target(&evaluation, &baseline, rollback_target)?,
            compared: Compared::Route(baseline),
            covered,
            allowed_failure_rate: evaluation.allowed_failure_rate,
            p95_ms: evaluation.thresholds.p95_ms,
        };
        let changed = self.scorecard(alias).is_ok_and(|today| *today != evaluation.thresholds);
        let warning = changed.then(|| {
            let message = format!(
                "evaluation {id} passed under another scorecard than `{alias}` has now; \
                 `valite evaluate` checks this one on the same replies"
            );
            Warning::new("scorecard_changed", message)
        });
        let failed = evaluation.failed_items.len();
        evaluation.failed_items.truncate(MOST_FAILED_ITEMS);
        Ok(Decision {
            routes: vec![decided],
            evaluation: Some(evaluation.id.clone()),
            check: check.as_ref().map(|check| check.id.clone()),
            evidence: raw(&json!({"evaluation": evaluation, "failed": failed, "check": check}))?,
            warnings: Vec::from_iter(warning),
        })
    }

    /// The decision of the bar check `id`, if it passed and was made for a routing plan that still
    /// stands.
    pub async fn passed_check(&self, id: &str) -> Result<Decision, EngineError> {
        let check = self.bar_check(id).await?;
        if !check.passed() {
            return not_passed(&format!("check {id}"), check.complete, check.outcome.verdict);
        }
        let Proposal::Plan { run, routes } = &check.proposal else {
            let message = format!(
                "check {id} is of {}, and not of a plan; use `valite bar check --plan RUN`, or \
                 promote an alias with `--evaluation`",
                check.proposal
            );
            return refuse("another_plan", message);
        };
        let replay = self.past_replay(run).await?;
        if Proposal::of_plan(&replay) != check.proposal {
            let message =
                format!("the plan of run {run} has changed since check {id}; check it again");
            return refuse("another_plan", message);
        }
        let history = self.bar_history(&check.name).await?;
        let later = history.checks.iter().skip(check.earlier_checks + 1);
        let later: Vec<_> =
            later.filter(|it| it.proposal == check.proposal && !it.passed()).collect();
        let warning = later.last().map(|last| {
            let message = format!("a later check of this plan, {}, did not pass", last.id);
            Warning::new("later_check", message)
        });
        let chosen = replay.results.iter();
        let chosen =
            chosen.filter(|it| replay.plan.routes.get(&it.callsite) == Some(&it.candidate));
        let evidence = json!({
            "check": check,
            "bar": history.versions.iter().find(|bar| bar.version == check.version),
            "later_checks_not_passed": later.iter().map(|it| &it.id).collect::<Vec<_>>(),
            "replay": {
                "run": run,
                "seed": replay.seed,
                "filter": replay.filter,
                "results": chosen.collect::<Vec<_>>(),
                "plan": replay.plan,
            },
        });
        let tested = replay.plan.tested.iter().zip(routes.values());
        Ok(Decision {
            routes: tested
                .map(|((name, it), candidate)| self.callsite(name, it, candidate))
                .collect::<Result<_, _>>()?,
            evaluation: None,
            check: Some(check.id.clone()),
            evidence: raw(&evidence)?,
            warnings: Vec::from_iter(warning),
        })
    }

    fn callsite(
        &self,
        name: &str,
        tested: &Tested,
        candidate: &Target,
    ) -> Result<Decided, SetupError> {
        let known = tested.incumbent.as_ref().and_then(|name| self.model(name).ok());
        let known = known.as_ref().map(|model| model.info());
        let commonest = tested.captured_models.iter().max_by_key(|(_, calls)| **calls);
        let captured = commonest.map(|(model, _)| model.clone()).unwrap_or_default();
        let as_captured = Target {
            name: captured.clone(),
            model: captured,
            api: candidate.api.clone(),
            ..Target::default()
        };
        // The sample is of the callsite's whole traffic, so it speaks for all but those left out.
        let mut covered = Coverage {
            shared: true,
            tenants: tested.tenants.clone(),
            excluded: tested.untested_tenants.clone(),
        };
        self.keep_residency(&mut covered, known, &tested.model);
        Ok(Decided {
            name: name.to_owned(),
            candidate: candidate.clone(),
            compared: Compared::Captures {
                incumbent: known.map_or(as_captured, Target::of),
                models: tested.captured_models.keys().cloned().collect(),
            },
            apis: tested.apis.clone(),
            covered,
            allowed_failure_rate: None,
            p95_ms: self.latency_budget(name)?,
            rollback_target: None,
        })
    }

    /// The budget that a callsite's scorecard states. The replay's own p95 would not do: it is an
    /// estimate from few calls, which a healthy canary would often exceed.
    fn latency_budget(&self, callsite: &str) -> Result<Option<f64>, SetupError> {
        let scorecard = self.parts.callsites.get(callsite).and_then(|it| it.scorecard.as_ref());
        let Some(scorecard) = scorecard else { return Ok(None) };
        let place = format!("[callsites.{callsite:?}.scorecard]");
        scorecard.validate().map_err(|error| error.at(place))?;
        Ok(scorecard.p95_ms)
    }

    /// The check that the scorecard asks for, as it did then or does now. It must still stand.
    async fn required_check(&self, evaluation: &Evaluation) -> Result<Option<Check>, EngineError> {
        let Evaluation { alias, candidate, thresholds, .. } = evaluation;
        let today = self.scorecard(alias).ok().and_then(|scorecard| scorecard.bar.as_ref());
        let mut passed = None;
        for bar in thresholds.bar.iter().chain(today) {
            passed = self.latest_check(bar, alias, candidate).await?.filter(Check::passed);
            if passed.is_none() {
                let message = format!(
                    "the newest check of bar `{bar}` for this candidate must be a pass; run \
                     `valite bar check {bar} --alias {alias} --candidate {}`",
                    candidate.name
                );
                return refuse("bar_not_passed", message);
            }
        }
        Ok(passed)
    }

    fn rollback_target(
        &self,
        evaluation: &Evaluation,
        baseline: &Target,
        named: Option<&str>,
    ) -> Result<Option<Target>, EngineError> {
        let named = named.map(|name| self.target(name)).transpose()?;
        let named = named.filter(|target| !target.is_same_model(baseline));
        match named {
            None if evaluation.baseline.recorded => refuse(
                "no_rollback_target",
                format!("recorded answers stood in for {baseline}; name a live model with `--rollback-target`"),
            ),
            // Otherwise promoting and rolling back would put any model live, on no evidence.
            Some(_) if !evaluation.baseline.recorded => Err(SetupError::new(format!(
                "a rollback leads to the baseline, {baseline}; `--rollback-target` is only for a retired one"
            ))
            .into()),
            Some(target) if target.is_same_model(&Target::of(&evaluation.candidate)) => {
                refuse("no_rollback_target", "the candidate cannot be its own rollback target")
            }
            named => Ok(named),
        }
    }

    /// Shared evidence does not speak for a tenant whose data would now go where it may not.
    fn keep_residency(&self, covered: &mut Coverage, from: Option<&ModelInfo>, to: &ModelInfo) {
        let privacy = self.privacy();
        let barred = |tenant, model| {
            let permitted = privacy.permits(Some(tenant), model);
            matches!(permitted, Err(Blocked::Region { .. } | Blocked::Hosted { .. }))
        };
        for tenant in privacy.tenants() {
            if barred(tenant, to) && !from.is_some_and(|from| barred(tenant, from)) {
                covered.tenants.remove(tenant);
                covered.excluded.insert(tenant.to_owned());
                covered.shared &= tenant != "*";
            }
        }
    }
}

/// A retired model may be known by its name alone.
fn baseline_of(evaluation: &Evaluation, route: &Route) -> Target {
    let (baseline, current) = (&evaluation.baseline, &route.stable(None).target);
    match &baseline.model {
        Some(model) => Target::of(model),
        None if baseline.name == current.name => current.clone(),
        None => {
            Target { name: baseline.name.clone(), model: baseline.name.clone(), ..current.clone() }
        }
    }
}

fn not_passed<T>(what: &str, complete: bool, verdict: Verdict) -> Result<T, EngineError> {
    let state = match verdict {
        _ if !complete => "is unfinished",
        Verdict::Fail => "failed",
        _ => "is inconclusive",
    };
    refuse("not_passed", format!("{what} {state}, and only a pass can be promoted"))
}

pub(super) fn raw(value: &impl Serialize) -> Result<Box<RawValue>, StoreError> {
    Ok(serde_json::value::to_raw_value(value)?)
}
