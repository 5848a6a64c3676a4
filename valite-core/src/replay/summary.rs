//! Sums a trial up on the four axes: compliance, quality, latency and cost.

use std::collections::BTreeMap;

use valite_stats::screen;

use super::{
    Cost, Quality, QualityMethod, Screening,
    assess::{Assessment, Checked, LIMIT_TOO_LOW, REJECTED, TIMED_OUT},
    method::Method,
    trial::Trial,
    verdict,
};
use crate::{
    Money,
    engine::EngineError,
    evidence::Outcome,
    sample::Replayable,
    triage::{Callsite, Latency},
};

/// The row of a callsite and candidate, before anything is known of the candidate's answers.
pub(super) fn untried(callsite: &Callsite, method: &Method, candidate: &str) -> Screening {
    Screening {
        callsite: callsite.name.clone(),
        candidate: candidate.to_owned(),
        reason: callsite.reason.clone(),
        skipped: callsite.excluded.clone(),
        quality: Quality {
            method: method.measure(),
            measured_by: method.versions(),
            control: method.control.is_some(),
            margin: method.settings.margin,
            ..Quality::default()
        },
        ..Screening::default()
    }
}

pub(super) fn summarise(trial: &Trial, seed: u64) -> Result<Screening, EngineError> {
    let lane = &trial.lane;
    let mut row = untried(&lane.site.callsite, &lane.site.method, &lane.info().name);
    for (why, calls) in &lane.skipped {
        *row.skipped.entry(why.to_string()).or_default() += calls;
    }
    row.tested_share = lane.tested_share();
    row.items = trial.items.len() as u64;
    row.changes.clone_from(&lane.changes);
    row.changes.extend(answered(trial).flat_map(|(.., it)| it.reply.changes.iter().cloned()));
    count_outcomes(trial, &mut row);
    measure_latency(trial, &mut row);
    row.cost = cost(trial, row.quality.wins + row.quality.ties);

    measure_compliance(trial, &mut row);
    verdict::decide(trial, &mut row, less_compliant(trial)?, seed)?;
    Ok(row)
}

/// The calls that the candidate answered.
fn answered(trial: &Trial) -> impl Iterator<Item = (&Replayable, &Assessment, &Checked)> + Clone {
    trial.calls().filter_map(|(call, it, _)| Some((call, it, it.candidate.as_ref()?)))
}

fn count_outcomes(trial: &Trial, row: &mut Screening) {
    let mut failures = BTreeMap::<&str, u64>::new();
    for (_, Assessment { score, .. }, _) in trial.calls() {
        row.calls += 1;
        *match score.outcome {
            Outcome::Win => &mut row.quality.wins,
            Outcome::Tie => &mut row.quality.ties,
            Outcome::Loss => &mut row.quality.losses,
            Outcome::Bad => &mut row.quality.bad,
            Outcome::Unanswered => &mut row.unanswered,
        } += 1;
        if let Some(reason) = &score.reason {
            *failures.entry(&reason.kind).or_default() += 1;
        }
    }
    row.failures = failures.into_iter().map(|(kind, calls)| (kind.to_owned(), calls)).collect();
    row.quality.difference = mean(trial.items.iter().filter_map(|calls| {
        let known = calls.iter().filter(|call| call.score.outcome != Outcome::Unanswered);
        mean(known.map(|call| call.score.difference.lo()))
    }));
    if row.quality.method == QualityMethod::F1 {
        let overlaps = answered(trial).filter_map(|(.., answer)| answer.grades.first());
        row.quality.mean_f1 = mean(overlaps.map(|graded| graded.score));
    }
}

/// A rejected request got no valid answer, so it counts against the candidate as in a scorecard.
fn measure_compliance(trial: &Trial, row: &mut Screening) {
    let share = |holds: fn(&Assessment) -> bool| {
        let calls = trial.calls().map(|(_, it, _)| it);
        let settled = calls.filter(|it| it.candidate.is_some() || it.score.is(REJECTED));
        mean(settled.map(|it| f64::from(u8::from(holds(it)))))
    };
    row.compliance = share(|it| it.candidate.as_ref().is_some_and(|it| it.violation.is_none()));
    row.repairable = share(|it| {
        let violation = it.candidate.as_ref().and_then(|answer| answer.violation.as_ref());
        violation.is_some_and(|violation| violation.repairable())
    });
    row.incumbent_compliance = share(|it| it.captured_violation.is_none());
}

fn measure_latency(trial: &Trial, row: &mut Screening) {
    let latency = |of: fn(&Replayable, &Assessment) -> Option<f64>| {
        Latency::of(&trial.calls().filter_map(|(call, it, _)| of(call, it)).collect::<Vec<_>>())
    };
    row.latency_ms = latency(|_, it| match &it.candidate {
        Some(answer) => answer.reply.latency_ms,
        None => it.score.is(TIMED_OUT).then_some(f64::INFINITY),
    });
    row.first_token_ms = latency(|_, it| it.candidate.as_ref()?.reply.first_token_ms);
    row.incumbent_latency_ms = if row.quality.control {
        latency(|_, it| it.control.as_ref()?.latency_ms)
    } else {
        latency(|call, _| call.reply()?.latency_ms)
    };
}

fn cost(trial: &Trial, accepted: u64) -> Cost {
    let answers = answered(trial).count() as u64;
    let own: Option<Money> = answered(trial).map(|(.., answer)| answer.cost).sum();
    let captured: Option<Money> = answered(trial).map(|(call, ..)| call.cost()).sum();
    // An answer that nothing could judge is neither accepted nor wasted.
    let judged = answered(trial).filter(|(_, it, _)| it.score.outcome != Outcome::Unanswered);
    let judged: Option<Money> = judged.map(|(.., answer)| answer.cost).sum();
    Cost {
        per_call_usd: own.and_then(|cost| cost.per(answers)),
        per_accepted_usd: own.and(judged).and_then(|cost| cost.per(accepted)),
        incumbent_per_call_usd: captured.and_then(|cost| cost.per(answers)),
    }
}

/// It takes one call from each conversation, and none that a low limit cut short.
fn less_compliant(trial: &Trial) -> Result<bool, EngineError> {
    let first = trial.items.iter().filter_map(|calls| calls.first());
    let fair = first.filter(|it| it.candidate.is_some() && !it.score.is(LIMIT_TOO_LOW));
    let captured =
        mean(fair.clone().map(|it| f64::from(u8::from(it.captured_violation.is_none()))));
    let Some(captured) = captured else { return Ok(false) };
    let answers = fair.filter_map(|it| it.candidate.as_ref());
    let compliant = answers.clone().filter(|answer| answer.violation.is_none()).count();
    let margin = trial.lane.site.method.settings.compliance_margin;
    Ok(screen::less_compliant(compliant as u64, answers.count() as u64, captured, margin)?)
}

fn mean(values: impl Iterator<Item = f64>) -> Option<f64> {
    let (count, sum) = values.fold((0_u32, 0.0), |(count, sum), value| (count + 1, sum + value));
    (count > 0).then(|| sum / f64::from(count))
}
