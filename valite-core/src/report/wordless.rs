//! Takes all captured and generated text out of a report.
//!
//! Each value is built again field by field, so a new field does not compile until it is dealt with.

use super::{Report, Subject};
use crate::{
    Output,
    compliance::Violation,
    evidence::{Answer, Graded, Item, Reason},
    judge::Vote,
};

impl Report {
    /// The same report with no prompt, answer or tool call, and no explanation by a grader, a judge
    /// or a provider. Ids, names, outcomes, scores and the kinds of failure stay.
    #[must_use]
    pub fn without_text(mut self) -> Self {
        // A check that a case spells out is named by its own text, which may quote the case.
        let is_public = |grader: &str| match self.subject.grounds() {
            Subject::Evaluation(it) => it.graders.iter().any(|used| used.name == grader),
            _ => true,
        };
        let items = self.evidence.items.into_iter().map(|it| item(it, &is_public));
        self.evidence.items = items.collect();
        Self { has_text: false, ..self }
    }
}

fn item(it: Item, is_public: &impl Fn(&str) -> bool) -> Item {
    let vote = |vote: &Vote| Vote { preference: vote.preference, reason: String::new() };
    Item {
        call: it.call,
        id: it.id,
        callsite: it.callsite,
        tenant: it.tenant,
        model: it.model,
        outcome: it.outcome,
        difference: it.difference,
        reason: it.reason.map(|reason| Reason::new(reason.kind, "")),
        messages: Vec::new(),
        baseline: it.baseline.map(|it| answer(it, is_public)),
        candidate: it.candidate.map(|it| answer(it, is_public)),
        votes: it.votes.iter().map(vote).collect(),
    }
}

fn answer(it: Answer, is_public: &impl Fn(&str) -> bool) -> Answer {
    let grade = |Graded { grader, score, reason: _ }| {
        let grader = if is_public(&grader) { grader } else { "a check of the case".to_owned() };
        Graded { grader, score, reason: None }
    };
    Answer {
        output: Output { finish: it.output.finish, ..Output::default() },
        violation: it.violation.map(|violation| Violation::new(violation.kind, "")),
        grades: it.grades.into_iter().map(grade).collect(),
        latency_ms: it.latency_ms,
        usage: it.usage,
        cost_usd: it.cost_usd,
    }
}
