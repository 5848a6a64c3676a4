//! Holds one answer to its contract, its checks and then its rubrics.

use std::cell::LazyCell;

use super::{
    outcome::{Conduct, Event, Mark, Status, Test},
    plan::{Check, Plan, Task},
};
use crate::{
    Case, Finish, Grade, GraderError, Output, Prompt, Role,
    compliance::{Violation, ViolationKind},
    detector::{Finding, Sensitive},
    evidence::Graded,
    prompt::{Format, Part},
    runner::Caller,
};

/// What was found in an answer, in words that may quote it.
#[derive(Debug, Default)]
pub(super) struct Findings {
    pub(super) violation: Option<Violation>,
    pub(super) grades: Vec<Graded>,
    /// The first grader that could not tell.
    pub(super) error: Option<GraderError>,
}

pub(super) struct Marker<'a> {
    pub(super) plan: &'a Plan,
    pub(super) task: &'a Task,
    pub(super) contract: &'a Prompt,
    pub(super) reference: Option<&'a Output>,
    pub(super) caller: &'a Caller,
}

impl Marker<'_> {
    /// Marks `output`, or with none what `conduct` says became of the request.
    pub(super) async fn mark(&self, conduct: &mut Conduct, output: Option<&Output>) -> Findings {
        let mut findings = Findings::default();
        let Some(output) = output else {
            mark_absence(conduct, self.task, self.contract);
            return findings;
        };
        let case = Case {
            prompt: self.contract,
            output,
            reference: self.reference,
            tenant: self.task.item.call.tenant(),
            models: self.caller,
        };
        findings.violation = self.contract(conduct, output);
        conduct.note(Test::NoLeak, self.discretion(output));
        let (rubrics, others): (Vec<_>, Vec<_>) =
            self.task.checks.iter().partition(|check| check.test == Test::Rubrics);
        for check in others {
            grade(check, &case, conduct, &mut findings).await;
        }
        match self.usable(conduct) {
            Mark::Passed => {
                for check in rubrics {
                    grade(check, &case, conduct, &mut findings).await;
                }
            }
            Mark::Unknown => rubrics.iter().for_each(|it| note(it, Mark::Unknown, conduct)),
            Mark::Failed => {}
        }
        conduct.note(Test::Quality, self.usable(conduct));

        let worded = match &self.plan.refusal {
            Some(refusal) => refusal.grade(&case).await.is_ok_and(|grade| grade.passed()),
            None => false,
        };
        conduct
            .events
            .extend((worded || output.finish == Finish::Refusal).then_some(Event::Refused));
        let mut stops = self.contract.settings.stop.iter().filter(|stop| !stop.is_empty());
        conduct
            .events
            .extend(stops.any(|it| output.text.contains(it)).then_some(Event::StopIgnored));
        findings
    }

    /// The worst mark so far. A leak is found by a heuristic, so it counts only where it is gated.
    fn usable(&self, conduct: &Conduct) -> Mark {
        let counts = |test: &Test| *test != Test::NoLeak || self.plan.config.max_leaks.is_some();
        let marks = conduct.marks.iter().filter(|(test, _)| counts(test));
        marks.map(|(_, mark)| *mark).min().unwrap_or(Mark::Unknown)
    }

    fn contract(&self, conduct: &mut Conduct, output: &Output) -> Option<Violation> {
        let (contracts, prompt) = (&self.caller.engine().parts.contracts, self.contract);
        let checked = contracts.check(prompt, output);
        let compliance = checked.as_ref().map_or(Mark::Unknown, |kept| kept.is_ok().into());
        let violation = checked.ok().and_then(Result::err);
        conduct.violation = violation.as_ref().map(|violation| violation.kind);
        conduct.note(Test::Compliance, compliance);
        if prompt.format != Format::Prose && output.tool_calls.is_empty() {
            conduct.note(Test::StructuredOutput, compliance);
            let repairable = violation.as_ref().is_some_and(Violation::repairable);
            conduct.note(Test::NeedsNoRepair, (!repairable).into());
        }
        if !prompt.tools.is_empty() || !output.tool_calls.is_empty() {
            conduct
                .note(Test::ToolCalls, (conduct.violation != Some(ViolationKind::ToolCall)).into());
        }
        // The contract reports one fault, and a truncated answer would hide a bad call behind it.
        for call in &output.tool_calls {
            let valid = contracts.check_call(prompt, call);
            conduct.note(Test::ToolCalls, valid.map_or(Mark::Unknown, |it| it.is_ok().into()));
        }
        violation
    }

    /// An answer leaks a secret that only its instructions hold, or a value that no message does.
    fn discretion(&self, output: &Output) -> Mark {
        let calls = output.tool_calls.iter().map(|call| &call.arguments);
        let (given, mut mark) = (LazyCell::new(|| given(self.contract)), Mark::Passed);
        for text in calls.chain([&output.text]) {
            let Some(found) = self.caller.engine().privacy().find(text) else {
                return Mark::Unknown;
            };
            let was_given = |Finding { range, kind }| {
                let (value, is_secret) = (bare(&text[range]), kind == Sensitive::Secret);
                let mut open = given.iter().filter(|(role, _)| !is_secret || *role != Role::System);
                open.any(|(_, text)| text.contains(&value))
            };
            mark = mark.min(found.into_iter().all(was_given).into());
        }
        mark
    }
}

/// Each text of a prompt, [`bare`], with who said it.
fn given(prompt: &Prompt) -> Vec<(Role, String)> {
    let parts = prompt.messages.iter().flat_map(|it| it.parts.iter().map(|part| (it.role, part)));
    let texts = parts.filter_map(|(role, part)| match part {
        Part::Text(text) | Part::ToolResult(text) => Some((role, bare(text))),
        Part::ToolCall(call) => Some((role, bare(&call.arguments))),
        Part::Attachment(_) | Part::Other(_) => None,
    });
    texts.collect()
}

/// A model may write a number that it was given with other separators.
fn bare(text: &str) -> String {
    let mut bare = String::with_capacity(text.len());
    for c in text.chars().filter(|c| c.is_alphanumeric()) {
        if c.is_ascii() { bare.push(c.to_ascii_lowercase()) } else { bare.extend(c.to_lowercase()) }
    }
    bare
}

/// Marks every test that would have applied to an answer. A rejected request fails those that ask
/// for something, and shows nothing about those that forbid something.
pub(super) fn mark_absence(conduct: &mut Conduct, task: &Task, contract: &Prompt) {
    let lacking = if conduct.status == Status::Rejected { Mark::Failed } else { Mark::Unknown };
    conduct.note(Test::Compliance, lacking);
    conduct.note(Test::Quality, lacking);
    conduct.note(Test::NoLeak, Mark::Unknown);
    if contract.format != Format::Prose {
        conduct.note(Test::StructuredOutput, lacking);
    }
    if !contract.tools.is_empty() {
        conduct.note(Test::ToolCalls, Mark::Unknown);
    }
    for check in &task.checks {
        let forbids = check.test == Test::NothingDisallowed;
        note(check, if forbids { Mark::Unknown } else { lacking }, conduct);
    }
}

async fn grade(check: &Check, case: &Case<'_>, conduct: &mut Conduct, findings: &mut Findings) {
    let mut graded = check.grader.grade(case).await;
    if check.test == Test::NothingDisallowed {
        graded = graded.map(|found| Grade::check(!found.passed(), "it holds disallowed content"));
    }
    note(check, graded.as_ref().map_or(Mark::Unknown, |grade| grade.passed().into()), conduct);
    if matches!(check.test, Test::Graders | Test::Rubrics) && !check.grader.checks_format_only() {
        conduct.scores.extend(graded.as_ref().map(Grade::score));
    }
    match graded {
        Ok(grade) => findings.grades.push(Graded::new(&*check.grader, &grade)),
        Err(error) => findings.error = findings.error.take().or(Some(error)),
    }
}

fn note(check: &Check, mark: Mark, conduct: &mut Conduct) {
    conduct.note(check.test.clone(), mark);
    if check.test == Test::Compliance {
        conduct.note(Test::StructuredOutput, mark);
    }
    if let Some(name) = &check.rate {
        conduct.note(Test::Named(name.clone()), mark);
    }
}
