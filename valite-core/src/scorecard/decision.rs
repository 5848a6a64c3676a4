//! Turns the outcomes of a run into its [`Evaluation`].

use std::collections::{BTreeMap, BTreeSet};

use valite_stats::{Verdict, scorecard::Scope};

use super::{
    Coverage, DatasetUsed, Evaluation, FailedItem, Figure, Gate, GraderKind, Slice, SliceKind,
    cohort::Cohort,
    outcome::{Arm, Outcome, Status, Test},
    plan::Plan,
    rules::Rules,
    summary::summarise,
};
use crate::{
    Engine, Timestamp,
    dataset::{Class, Manifest},
    engine::EngineError,
    runner::{Cause, Halt},
    store::StoreError,
};

pub(super) async fn decide(
    engine: &Engine,
    plan: &Plan,
    outcomes: &[Outcome],
    halt: Option<Halt>,
) -> Result<Evaluation, EngineError> {
    let whole = Cohort::new(outcomes);
    let mut gates = gates(engine, plan, &whole).await?;
    let slices = slices(engine, plan, outcomes)?;
    if halt.is_some() {
        for gate in &mut gates {
            gate.withhold(Scope::Whole, "the run is incomplete");
        }
    }

    let blocking =
        || gates.iter().chain(slices.iter().flat_map(|it| &it.gates)).filter(|it| it.blocks);
    let verdict = match blocking().next() {
        _ if halt.is_some() => Verdict::Inconclusive,
        None => Verdict::Pass,
        Some(_) if blocking().any(|gate| gate.verdict == Verdict::Fail) => Verdict::Fail,
        Some(_) => Verdict::Inconclusive,
    };
    let undecided = verdict == Verdict::Inconclusive && blocking().any(|it| it.unanswered > 0);
    let halt = halt.or_else(|| outage(&whole).filter(|_| undecided));

    let changes = outcomes.iter().flat_map(|outcome| &outcome.candidate.changes);
    let failed = outcomes.iter().map(|it| FailedItem { id: it.id.clone(), faults: it.faults() });
    Ok(Evaluation {
        id: plan.id.clone(),
        passed: verdict == Verdict::Pass,
        verdict,
        complete: halt.is_none(),
        halt,
        time: Timestamp::now(),
        alias: plan.alias.clone(),
        dataset: DatasetUsed::of(&plan.manifest)?,
        baseline: plan.baseline.clone(),
        candidate: plan.candidate.info().clone(),
        changes: changes.collect::<BTreeSet<_>>().into_iter().cloned().collect(),
        thresholds: plan.config.clone(),
        thresholds_hash: plan.thresholds_hash,
        graders: plan.panel.used.clone(),
        gates,
        summary: summarise(&whole)?,
        slices,
        failed_items: failed.filter(|item| !item.faults.is_empty()).collect(),
        coverage: coverage(&plan.manifest, outcomes),
        // Rounding makes 1 - 0.99 the 0.01 that the config means.
        allowed_failure_rate: plan.config.compliance.map(|it| ((1.0 - it) * 1e12).round() / 1e12),
        spent_usd: None,
        warnings: Vec::new(),
    })
}

/// The gates on the whole dataset: those on its answers, and those on what the answers rest on.
pub(super) async fn gates(
    engine: &Engine,
    plan: &Plan,
    whole: &Cohort<'_>,
) -> Result<Vec<Gate>, EngineError> {
    let rules =
        Rules { config: &plan.config, cohort: whole, scope: Scope::Whole, seed: engine.seed() };
    let mut gates = rules.gates()?;
    for (used, trust) in plan.panel.gates(plan.config.min_kappa)? {
        let own_rate = format!("pass_rates.{}", used.name);
        let rests_on_it = |gate: &&mut Gate| match &*gate.name {
            "margin" => true,
            name => used.kind == GraderKind::Rubric && (name == "quality" || name == own_rate),
        };
        for gate in gates.iter_mut().filter(rests_on_it).filter(|_| trust.blocks) {
            gate.withhold(
                Scope::Whole,
                &format!("it rests on `{}`, which does not count", used.name),
            );
        }
        gates.push(trust);
    }
    if let Some(bar) = &plan.config.bar {
        gates.push(bar_gate(engine, plan, bar).await?);
    } else if !plan.has_own_metric(whole) {
        let note = "no deterministic gate applies to any item of this dataset";
        gates.push(Gate { note: Some(note.to_owned()), ..Gate::new("own_metric") });
    }
    let (usable, built) = (plan.tasks.len() as u64, plan.manifest.items.total());
    if usable < built {
        gates.push(Gate {
            value: Some(Figure::Count(usable)),
            threshold: Some(Figure::Count(built)),
            items: usable,
            note: Some("some items were erased or are now blocked; build it again".to_owned()),
            ..Gate::new("dataset")
        });
    }
    Ok(gates)
}

async fn bar_gate(engine: &Engine, plan: &Plan, bar: &str) -> Result<Gate, EngineError> {
    let (alias, candidate) = (&plan.alias, plan.candidate.info());
    let Some(check) = engine.latest_check(bar, alias, candidate).await? else {
        let note = format!(
            "run `valite bar check {bar} --alias {alias} --candidate {}`, and evaluate again",
            candidate.name
        );
        return Ok(Gate { note: Some(note), ..Gate::new("bar") });
    };
    Ok(Gate {
        value: check.outcome.difference.map(Figure::Number),
        threshold: Some(Figure::Number(check.outcome.margin)),
        interval: check.outcome.interval,
        items: check.runs.scored as u64,
        note: Some(format!("check {} of `{bar}`", check.id)),
        ..Gate::settled("bar", check.outcome.verdict)
    })
}

fn slices(engine: &Engine, plan: &Plan, outcomes: &[Outcome]) -> Result<Vec<Slice>, EngineError> {
    let (mut classes, mut tenants) = (BTreeMap::<_, Vec<_>>::new(), BTreeMap::<_, Vec<_>>::new());
    for outcome in outcomes {
        classes.entry(outcome.class).or_default().push(outcome);
        if let Some(tenant) = &outcome.tenant {
            tenants.entry(tenant.as_str()).or_default().push(outcome);
        }
    }
    let classes =
        classes.into_iter().map(|(class, items)| (SliceKind::Class, class.as_str(), items));
    let tenants = tenants.into_iter().map(|(name, items)| (SliceKind::Tenant, name, items));
    let slice = |(kind, name, items): (_, &str, Vec<_>)| {
        let cohort = &Cohort::new(items);
        let rules =
            Rules { config: &plan.config, cohort, scope: Scope::Slice, seed: engine.seed() };
        Ok(Slice {
            kind,
            name: name.to_owned(),
            gates: rules.gates()?,
            summary: summarise(cohort)?,
        })
    };
    classes.chain(tenants).map(slice).collect()
}

/// The halt of a run that asking again could settle.
fn outage(whole: &Cohort<'_>) -> Option<Halt> {
    let items = whole.count(|item| item.met_outage);
    let message = format!("{items} item(s) got no answer; run the same command to ask again");
    (items > 0).then(|| Halt::new(Cause::Outage, message))
}

fn coverage(dataset: &Manifest, outcomes: &[Outcome]) -> Coverage {
    let answered = || outcomes.iter().filter(|it| it.candidate.status == Status::Answered);
    let tenants: BTreeSet<_> = answered().filter_map(|it| it.tenant.clone()).collect();
    let present = outcomes.iter().filter_map(|it| it.tenant.as_ref());
    let excluded = present.filter(|tenant| !tenants.contains(*tenant)).cloned().collect();
    let shared = dataset.tenant_scope.shared && answered().any(|it| it.shared);
    Coverage { shared, tenants, excluded }
}

impl Plan {
    /// Whether a gate that asks no model has anything to look at.
    fn has_own_metric(&self, whole: &Cohort<'_>) -> bool {
        let config = &self.config;
        let checks = || self.tasks.iter().flat_map(|task| &task.checks);
        let deterministic = || checks().filter(|check| check.grader.models().is_empty());
        let checked = |test| deterministic().any(|check| check.test == test);
        let applies = |test| whole.by_item(Arm::Candidate, &test).all() > 0;
        (config.compliance.or(config.quality).is_some() && applies(Test::Compliance))
            || (config.required_facts.is_some() && checked(Test::RequiredFacts))
            || (config.max_disallowed.is_some() && checked(Test::NothingDisallowed))
            || (config.max_invalid_tool_calls.is_some() && applies(Test::ToolCalls))
            || deterministic().any(|check| check.rate.is_some())
    }
}

impl DatasetUsed {
    fn of(manifest: &Manifest) -> Result<Self, StoreError> {
        let tools = manifest.tool_schema_versions.iter();
        let tools = tools.flat_map(|(tool, all)| all.iter().map(move |it| format!("{tool}@{it}")));
        Ok(Self {
            name: manifest.name.clone(),
            version: manifest.version.clone(),
            provenance: serde_json::to_value(&manifest.provenance)?,
            items: Class::ALL.map(|class| (class.to_string(), manifest.items.of(class))).into(),
            prompt_template_versions: manifest.prompt_template_versions.clone(),
            tool_schema_versions: tools.collect(),
        })
    }
}
