//! What a reader of a replay should know, each with its next step.

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::Arc,
};

use valite_stats::screen;

use super::{
    Screening,
    assess::{LIMIT_TOO_LOW, REJECTED},
    lane::{Lane, Obstacle, Site, Trust},
    method::Scorer,
    trial::Trial,
};
use crate::{
    Engine, Money, Warning,
    calibration::{JudgeKind, Standing, family_warnings},
    engine::EngineError,
    estimate::DryRun,
    evidence::Outcome,
    provider::{Action, Change, ModelInfo},
    triage::Triage,
};

/// How many callsites one message names.
const LISTED: usize = 5;

/// Gathers the callsites that a message is true of, so that each message is given once.
#[derive(Default)]
struct Notes(BTreeMap<(&'static str, String), BTreeSet<String>>);

impl Notes {
    fn add(&mut self, code: &'static str, site: &Site, message: impl Into<String>) {
        self.0.entry((code, message.into())).or_default().insert(site.callsite.name.clone());
    }

    fn finish(self) -> impl Iterator<Item = Warning> {
        self.0.into_iter().map(|((code, message), callsites)| {
            let mut names: Vec<_> =
                callsites.iter().take(LISTED).map(|it| format!("`{it}`")).collect();
            if callsites.len() > LISTED {
                names.push(format!("and {} more", callsites.len() - LISTED));
            }
            Warning::new(code, format!("at {}: {message}", names.join(", ")))
        })
    }
}

/// What can be said before spending.
pub(super) fn before(
    engine: &Engine,
    triage: &Triage,
    sites: &[Vec<Arc<Lane>>],
) -> Result<Vec<Warning>, EngineError> {
    let (mut notes, mut general) = (Notes::default(), BTreeSet::new());
    for lane in sites.iter().flatten() {
        about_skips(&mut notes, lane);
        if lane.conversations.is_empty() {
            continue;
        }
        let method = &lane.site.method;
        for model in [&lane.candidate].into_iter().chain(method.onlookers()) {
            general.extend(engine.price_warning(model.info()));
        }
        let judges = method.consultants.iter().map(|judge| judge.info().name.as_str());
        let captured = lane.site.callsite.models.keys().chain(&method.settings.incumbent);
        let authors = captured.chain([&lane.info().name]).map(String::as_str);
        general.extend(family_warnings(engine, judges, authors));
        about_method(&mut notes, lane)?;
    }
    if sites.is_empty() {
        let message = "no call is left to replay; `valite triage` shows why, callsite by callsite";
        general.insert(Warning::new("nothing_to_replay", message));
    }
    Ok(triage.warnings.iter().cloned().chain(general).chain(notes.finish()).collect())
}

fn about_skips(notes: &mut Notes, lane: &Lane) {
    // Many tenants may be blocked alike, and the fix for the first stands for the rest.
    let mut told = BTreeSet::new();
    for reason in lane.skipped.keys().filter(|reason| told.insert(reason.to_string())) {
        let message = format!("calls are not sent to `{}`: {reason}", lane.info().name);
        match reason {
            Obstacle::Privacy { fix, .. } => {
                notes.add("blocked_calls", &lane.site, format!("{message}\n{fix}"));
            }
            _ => notes.add("skipped_calls", &lane.site, message),
        }
    }
}

fn about_method(notes: &mut Notes, lane: &Lane) -> Result<(), EngineError> {
    let (site, method) = (&lane.site, &lane.site.method);
    let needed = screen::ties_to_pass(method.settings.margin, lane.rivals)?;
    if method.settings.early_stop && lane.conversations.len() < needed {
        let fix = site.way_to_more();
        let message = format!(
            "an equally good candidate cannot pass on fewer than {needed} conversations; {fix}, \
             or widen `margin`"
        );
        notes.add("too_few_conversations", site, message);
    }
    if matches!(method.scorer, Scorer::Proxy(_)) {
        let message = "quality is token overlap (F1), a weak proxy that seldom passes prose; set \
                       `judge` or `graders`";
        notes.add("proxy_metric", site, message);
    }
    for judge @ Trust { name, kind, standing } in &site.judges {
        if judge.failed() {
            let message = format!(
                "`{name}` failed calibration, so it screens nothing in; choose another judge"
            );
            notes.add("judge_failed_calibration", site, message);
        } else if !standing.as_ref().is_some_and(Standing::passed) {
            let flags = match kind {
                JudgeKind::Pairwise => "",
                JudgeKind::Rubric => " --rubric NAME --labels FILE",
            };
            let message =
                format!("`{name}` has no passed calibration; run `valite calibrate{flags}`");
            notes.add("judge_uncalibrated", site, message);
        }
    }
    Ok(())
}

pub(super) fn over_budget(dry_run: &DryRun, remaining: Money) -> Option<Warning> {
    let cost = dry_run.estimate.expected.cost_usd.filter(|&cost| cost > remaining)?;
    let message = format!(
        "this will probably cost {cost}, and {remaining} of the budget is left; raise \
         `budget_usd`, or it will stop early with the largest callsites finished"
    );
    Some(Warning::new("over_budget", message))
}

/// What the answers showed.
pub(super) fn after(tried: &[(Trial, Screening)]) -> Vec<Warning> {
    let (mut notes, mut halts) = (Notes::default(), BTreeSet::new());
    for (trial, row) in tried {
        let (site, name) = (&trial.lane.site, &row.candidate);
        for change @ Change { action, after_rejection, .. } in &row.changes {
            let code = if *action == Action::Dropped {
                "dropped_parameters"
            } else {
                "changed_parameters"
            };
            let why = if *after_rejection { ", which it rejects as captured" } else { "" };
            notes.add(code, site, format!("for `{name}`, {change}{why}; a route must do the same"));
        }
        if row.failures.contains_key(LIMIT_TOO_LOW) {
            notes.add("limit_too_low", site, more_room(trial.lane.info()));
        }
        if screen::mostly_bad(row.quality.bad, row.calls - row.unanswered) {
            let message = "over 20% of the captured answers fail as well, so nothing is screened \
                           in; check that the graders and the criteria fit";
            notes.add("mostly_bad", site, message);
        }
        let mut answers = trial.calls().filter_map(|(_, it, _)| it.candidate.as_ref());
        if answers.any(|answer| answer.reply.usage.is_none() && answer.cost.is_none()) {
            notes.add(
                "unpriced",
                site,
                format!("`{name}` gave no token counts, so its cost is unknown"),
            );
        }
        halts.extend(trial.halt.as_ref().map(|halt| Warning::new("stopped_early", &halt.message)));
    }
    notes.finish().chain(halts).collect()
}

fn more_room(model: &ModelInfo) -> String {
    let set = &model.limit_parameter;
    format!(
        "limit too low: `{}` spent the output limit on reasoning, which is not held against it. \
         Add this variant, and make it a candidate:\n[variants.roomy]\nmodel = \"{}/{}\"\nset = {{ {set} = 16000 }}",
        model.name, model.provider, model.model
    )
}

const EXAMPLE: &str = " The first: ";

/// Cuts the examples of [`errors`], which may quote an answer, from warnings to be stored.
pub(super) fn drop_examples(warnings: &mut [Warning]) {
    for Warning { message, .. } in warnings {
        message.truncate(message.find(EXAMPLE).unwrap_or(message.len()));
    }
}

/// One example of each reason that a candidate's calls were rejected or went unanswered for.
pub(super) fn errors(tried: &[(Trial, Screening)]) -> Vec<Warning> {
    let mut kinds = BTreeMap::new();
    for (trial, row) in tried {
        let scores = trial.calls().map(|(_, assessment, _)| &assessment.score);
        let failed = scores.filter(|it| {
            it.is(REJECTED) || (it.outcome == Outcome::Unanswered && !it.is(LIMIT_TOO_LOW))
        });
        for reason in failed.filter_map(|score| score.reason.as_deref()) {
            kinds.entry((&row.candidate, reason.kind.as_str())).or_insert((0, &reason.detail)).0 +=
                1;
        }
    }
    let warning = |((candidate, kind), (calls, example))| {
        if kind == REJECTED {
            let message = format!(
                "`{candidate}` rejected {calls} call(s), which are losses.{EXAMPLE}{example}"
            );
            return Warning::new("rejected_calls", message);
        }
        let message = format!(
            "{calls} call(s) for `{candidate}` are unanswered ({kind}); the same command retries \
             those that got no reply, and `--fresh` asks for all again.{EXAMPLE}{example}"
        );
        Warning::new("unanswered", message)
    };
    kinds.into_iter().map(warning).collect()
}
