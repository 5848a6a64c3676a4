//! A trial as the evidence that reports show.

use std::collections::BTreeMap;

use valite_stats::Difference;

use super::{
    outcome::{Contest, Mark, Status},
    plan::{Plan, Task},
    trial::{Side, Trial},
};
use crate::{
    Warning,
    evidence::{Answer, Item, Outcome, Reason, excerpt},
    store::Owner,
};

pub(super) fn of(plan: &Plan, task: &Task, trial: &Trial) -> (Owner, Item) {
    let outcome = match trial.contest {
        Contest::Scored(by) if by > 0.0 => Outcome::Win,
        Contest::Scored(by) if by < 0.0 => Outcome::Loss,
        Contest::Scored(_) | Contest::Unexamined | Contest::Unpaired => Outcome::Tie,
        Contest::Bad => Outcome::Bad,
        Contest::Unknown => Outcome::Unanswered,
    };
    let (call, judgement) = (&task.item.call, trial.judgement.as_ref());
    let item = Item {
        call: call.identity(),
        id: Some(task.item.label.id.clone()),
        callsite: task.callsite.clone(),
        tenant: call.tenant().map(str::to_owned),
        model: plan.candidate.info().name.clone(),
        outcome,
        difference: trial.contest.difference().unwrap_or(Difference::TIE),
        reason: (outcome < Outcome::Win).then(|| reason(trial)),
        messages: excerpt(&call.prompt(), outcome),
        baseline: answer(&trial.baseline),
        candidate: answer(&trial.candidate),
        votes: judgement.iter().copied().flatten().flat_map(|it| it.votes.clone()).collect(),
    };
    (call.owner(), item)
}

/// One example of each reason that items have no result. It may quote them, so it is never stored.
pub(super) fn unanswered(trials: &[Trial]) -> Vec<Warning> {
    let mut kinds = BTreeMap::new();
    let sent =
        trials.iter().filter(|it| !matches!(it.candidate.conduct.status, Status::Skipped(_)));
    for Reason { kind, detail } in sent.filter(|it| it.contest == Contest::Unknown).map(reason) {
        kinds.entry(kind).or_insert((0, detail)).0 += 1;
    }
    let message =
        |(kind, (items, first))| format!("{items} pair(s) have no result ({kind}): {first}");
    kinds.into_iter().map(|kind| Warning::new("unanswered", message(kind))).collect()
}

fn answer(side: &Side) -> Option<Answer> {
    Some(Answer {
        violation: side.findings.violation.clone(),
        grades: side.findings.grades.clone(),
        ..Answer::new(side.reply.as_ref()?, side.conduct.cost)
    })
}

fn reason(trial: &Trial) -> Reason {
    let failed = trial.candidate.conduct.quality() == Mark::Failed;
    let blames_baseline = failed && trial.contest == Contest::Unknown;
    if let Some(reason) = fault(&trial.candidate).filter(|_| !blames_baseline) {
        return reason;
    }
    match (&trial.judgement, trial.contest) {
        (Some(Err(error)), _) => Reason::new("judge error", error.to_string()),
        (Some(Ok(judgement)), _) => {
            Reason::new("judge", judgement.votes.first().map_or("", |vote| &vote.reason))
        }
        (None, Contest::Unknown) => {
            let detail = fault(&trial.baseline).map(|reason| reason.detail);
            Reason::new("no baseline", detail.unwrap_or_default())
        }
        (None, _) => Reason::new("lower score", "the graders score the baseline's answer higher"),
    }
}

fn fault(Side { conduct, error, findings, .. }: &Side) -> Option<Reason> {
    let said = || error.as_ref().map(ToString::to_string).unwrap_or_default();
    match &conduct.status {
        Status::Rejected => return Some(Reason::new("rejected", said())),
        Status::Unanswered => return Some(Reason::new("no answer", said())),
        Status::Skipped(why) => return Some(Reason::new("skipped", why)),
        Status::Answered | Status::Unrecorded => {}
    }
    if let Some(violation) = &findings.violation {
        return Some(Reason::new(violation.kind.as_str(), &violation.detail));
    }
    let failed = findings.grades.iter().find(|graded| graded.score <= 0.0);
    let detail = failed.map(|it| format!("{}: {}", it.grader, it.reason.as_deref().unwrap_or("")));
    match conduct.faults().next() {
        Some(kind) => Some(Reason::new(kind, detail.unwrap_or_default())),
        None => Some(Reason::new("grader error", findings.error.as_ref()?.to_string())),
    }
}
