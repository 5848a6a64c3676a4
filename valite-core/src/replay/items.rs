//! The evidence that a trial leaves for reports.

use super::{assess::Assessment, trial::Trial};
use crate::{
    Engine,
    evidence::{Answer, Item, excerpt},
    sample::Replayable,
    store::Owner,
};

pub(super) fn evidence<'a>(
    engine: &'a Engine,
    trial: &'a Trial,
) -> impl Iterator<Item = (Owner, Item)> + 'a {
    trial.calls().map(move |(call, assessment, _)| {
        let Assessment { score, candidate, votes, .. } = assessment;
        let item = Item {
            call: call.identity(),
            id: call.id().map(str::to_owned),
            callsite: trial.lane.site.callsite.name.clone(),
            tenant: call.tenant().map(str::to_owned),
            model: trial.lane.info().name.clone(),
            outcome: score.outcome,
            difference: score.difference,
            reason: score.reason.as_deref().cloned(),
            messages: excerpt(&call.prompt(), score.outcome),
            baseline: baseline(engine, trial, call, assessment),
            candidate: candidate.as_ref().map(|checked| Answer {
                violation: checked.violation.as_deref().cloned(),
                grades: checked.grades.clone(),
                ..Answer::new(&checked.reply, checked.cost)
            }),
            votes: votes.clone(),
        };
        (call.owner(), item)
    })
}

fn baseline(engine: &Engine, trial: &Trial, call: &Replayable, it: &Assessment) -> Option<Answer> {
    let answer = match it.control.as_ref().zip(trial.lane.site.method.control.as_ref()) {
        Some((reply, model)) => {
            Answer::new(reply, engine.pricing().reply_cost(model.info(), reply))
        }
        None => Answer {
            violation: it.captured_violation.as_deref().cloned(),
            ..Answer::new(call.reply()?, call.cost())
        },
    };
    Some(Answer { grades: it.baseline_grades.clone(), ..answer })
}
