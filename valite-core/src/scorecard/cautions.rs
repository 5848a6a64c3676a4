//! What the reader of an evaluation should know, beyond its gates.

use super::{
    Evaluation,
    outcome::{Contest, Mark, Outcome, Test},
    plan::Plan,
};
use crate::{Engine, SetupError, Warning, calibration::family_warnings};

/// What can be told before anything is sent.
pub(super) fn before(engine: &Engine, plan: &Plan) -> Result<Vec<Warning>, SetupError> {
    let mut warnings = [plan.warnings.clone(), engine.pricing().warnings()].concat();
    let judges = plan.panel.models.iter().map(|name| engine.model(name));
    let judges = judges.collect::<Result<Vec<_>, _>>()?;
    let models = plan.arms().chain(&judges);
    warnings.extend(models.filter_map(|model| engine.price_warning(model.info())));
    let authors = [&plan.candidate.info().name, &plan.baseline.name].map(String::as_str);
    warnings.extend(family_warnings(engine, plan.panel.models.iter().map(String::as_str), authors));
    let trust = plan.panel.gates(plan.config.min_kappa).unwrap_or_default();
    let doubts = trust.into_iter().filter_map(|(_, gate)| gate.note);
    warnings.extend(doubts.map(|doubt| Warning::new("judge_uncalibrated", doubt)));
    let named = plan.tasks.iter().filter(|task| task.item.expected.schema_name.is_some());
    let unchecked = named.filter(|task| task.checks.iter().all(|it| it.test != Test::Compliance));
    if let cases @ 1.. = unchecked.count() {
        let message = format!(
            "{cases} case(s) name a schema that was not in [checks], so their answers need only \
             be JSON; add it, and build the dataset again"
        );
        warnings.push(Warning::new("unknown_schema", message));
    }
    if plan.baseline.recorded {
        let message = format!(
            "recorded answers stand in for `{}`, so a promotion must name a live rollback target",
            plan.baseline.name
        );
        warnings.push(Warning::new("recorded_baseline", message));
    }
    Ok(warnings)
}

/// What the answers showed.
pub(super) fn after(evaluation: &Evaluation, outcomes: &[Outcome]) -> Vec<Warning> {
    let (config, candidate) = (&evaluation.thresholds, &evaluation.summary.candidate);
    let count = |holds: &dyn Fn(&Outcome) -> bool| outcomes.iter().filter(|it| holds(it)).count();
    let mut warnings = Vec::new();
    for (reason, items) in &candidate.skipped {
        let message = format!("{items} item(s) were not sent, and count against a pass: {reason}");
        warnings.push(Warning::new("blocked_calls", message));
    }
    if !evaluation.changes.is_empty() {
        let changes: Vec<_> = evaluation.changes.iter().map(ToString::to_string).collect();
        let message = format!("requests had to change for the candidate: {}", changes.join("; "));
        warnings.push(Warning::new("dropped_parameters", message));
    }
    for (test, gated, key, fault) in [
        (Test::Compliance, config.compliance.is_some(), "compliance", "break their contract"),
        (Test::RequiredFacts, config.required_facts.is_some(), "required_facts", "miss a fact"),
        (
            Test::NothingDisallowed,
            config.max_disallowed.is_some(),
            "max_disallowed",
            "hold disallowed content",
        ),
        (
            Test::Graders,
            config.quality.or(config.margin).is_some() || !config.pass_rates.is_empty(),
            "quality",
            "fail a grader",
        ),
        (Test::NoLeak, config.max_leaks.is_some(), "max_leaks", "may leak sensitive data"),
    ] {
        let answers = count(&|it| it.candidate.mark(&test) == Some(Mark::Failed));
        if answers > 0 && !gated {
            let message = format!("{answers} answer(s) {fault}; set `{key}` to gate on that");
            warnings.push(Warning::new("ungated_failures", message));
        }
    }
    let unexamined = count(&|it| it.contest == Contest::Unexamined);
    if unexamined > 0 {
        let message = format!(
            "{unexamined} pair(s) of different answers tie because only their form is checked; \
             add graders or a judge to compare what they say"
        );
        warnings.push(Warning::new("format_only", message));
    }
    warnings
}
