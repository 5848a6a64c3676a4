//! Runs one item on both models, and compares their answers.

use std::sync::Arc;

use futures_util::future::join;

use super::{
    marking::{Findings, Marker, mark_absence},
    outcome::{Conduct, Contest, Event, Mark, Outcome, Status, Test},
    plan::{Plan, Task},
};
use crate::{
    Engine, Money, Output, Prompt, Provider, Reply,
    dataset::Class,
    judge::{JudgeError, Judgement, Pair, Preference},
    prompt::Format,
    provider::{Fault, Prepared, ProviderError, Request},
    runner::Caller,
};

/// One model's side of an item.
#[derive(Default)]
pub(super) struct Side {
    pub(super) conduct: Conduct,
    pub(super) reply: Option<Arc<Reply>>,
    pub(super) error: Option<ProviderError>,
    pub(super) findings: Findings,
}

impl Side {
    pub(super) fn output(&self) -> Option<&Output> {
        self.reply.as_ref().map(|reply| &reply.output)
    }

    fn unsent(status: Status) -> Self {
        Self { conduct: Conduct { status, ..Conduct::default() }, ..Self::default() }
    }

    fn answered(reply: Arc<Reply>, cost: Option<Money>) -> Self {
        let time = |ms: Option<f64>| ms.filter(|ms| ms.is_finite() && *ms >= 0.0);
        let conduct = Conduct {
            status: Status::Answered,
            latency_ms: time(reply.latency_ms),
            first_token_ms: time(reply.first_token_ms),
            changes: reply.changes.clone(),
            cost: cost.filter(|cost| *cost >= Money::ZERO),
            ..Conduct::default()
        };
        Self { conduct, reply: Some(reply), ..Self::default() }
    }
}

/// One item as it was run, text and all.
pub(super) struct Trial {
    pub(super) candidate: Side,
    pub(super) baseline: Side,
    pub(super) contest: Contest,
    /// Whether the request sets a format or offers tools.
    has_contract: bool,
    /// Whether a model or a judge was unreachable.
    met_outage: bool,
    pub(super) judgement: Option<Result<Judgement, JudgeError>>,
}

impl Trial {
    pub(super) async fn run(plan: &Plan, task: &Task, caller: &Caller) -> Self {
        let prompt = Arc::new(task.item.call.prompt());
        let prepared = |model| plan.prepare(caller.engine(), task, &prompt, model);
        let (mut candidate, mut baseline) = match (prepared(&*plan.candidate), &plan.live_baseline)
        {
            // With nothing to compare it with, the baseline's answer is not worth paying for.
            (Err(reason), _) => (
                Side::unsent(Status::Skipped(reason.clone())),
                Side::unsent(Status::Skipped(reason)),
            ),
            (request, Some(model)) => {
                let candidate = ask(plan, caller, &*plan.candidate, request);
                join(candidate, ask(plan, caller, &**model, prepared(&**model))).await
            }
            (request, None) => {
                (ask(plan, caller, &*plan.candidate, request).await, recorded(plan, task, caller))
            }
        };

        let (contract, ours, theirs) =
            (task.item.contract(), candidate.reply.clone(), baseline.reply.clone());
        let (ours, theirs) =
            (ours.as_ref().map(|it| &it.output), theirs.as_ref().map(|it| &it.output));
        let reference = task.item.reference().or(theirs);
        let marker = Marker { plan, task, contract: &contract, reference, caller };
        (candidate.findings, baseline.findings) = join(
            marker.mark(&mut candidate.conduct, ours),
            marker.mark(&mut baseline.conduct, theirs),
        )
        .await;

        let mut trial = Self {
            candidate,
            baseline,
            contest: Contest::Unknown,
            judgement: None,
            has_contract: binds(&contract),
            met_outage: false,
        };
        trial.contest = match trial.settled_by_checks(plan) {
            Some(contest) => contest,
            None => trial.compare(plan, task, &contract, caller).await,
        };
        trial.met_outage = caller.met_outage();
        trial
    }

    /// An item that was never run.
    pub(super) fn absent(task: &Task) -> Self {
        let (mut candidate, contract) = (Side::default(), task.item.contract());
        mark_absence(&mut candidate.conduct, task, &contract);
        Self {
            candidate,
            baseline: Side::default(),
            contest: Contest::Unknown,
            judgement: None,
            has_contract: binds(&contract),
            met_outage: false,
        }
    }

    /// The result, unless both answers pass their checks.
    fn settled_by_checks(&self, plan: &Plan) -> Option<Contest> {
        let baseline = &self.baseline.conduct;
        Some(match (self.candidate.conduct.quality(), baseline.quality()) {
            (Mark::Passed, _) if baseline.status == Status::Unrecorded => Contest::Unpaired,
            (Mark::Failed, _) if baseline.status == Status::Unrecorded => Contest::LOSS,
            // A baseline that is set up wrongly rejects everything, and that is no merit of another.
            _ if baseline.status == Status::Rejected => Contest::Unknown,
            (Mark::Unknown, _) | (_, Mark::Unknown) => Contest::Unknown,
            (Mark::Failed, Mark::Failed) => Contest::Bad,
            (Mark::Failed, Mark::Passed) => Contest::LOSS,
            // Calls are sampled for having failed, so any fresh answer would tend to beat them.
            (Mark::Passed, Mark::Failed) if plan.baseline.recorded => Contest::TIE,
            (Mark::Passed, Mark::Failed) => Contest::WIN,
            (Mark::Passed, Mark::Passed) => return None,
        })
    }

    async fn compare(
        &mut self,
        plan: &Plan,
        task: &Task,
        prompt: &Prompt,
        caller: &Caller,
    ) -> Contest {
        let Some((a, b)) = self.baseline.output().zip(self.candidate.output()) else {
            return Contest::Unknown;
        };
        let Some(judge) = &task.judge else {
            let scores =
                self.candidate.conduct.mean_score().zip(self.baseline.conduct.mean_score());
            return match scores {
                Some((ours, theirs)) => Contest::Scored(ours - theirs),
                None if a == b || task.has_substance() => Contest::TIE,
                None => Contest::Unexamined,
            };
        };
        let models = plan.baseline.model.iter().chain([plan.candidate.info()]);
        let authors: Vec<_> = models.map(|model| model.model.as_str()).collect();
        let criteria = task.criteria.as_deref();
        let pair = Pair { prompt, a, b, criteria, authors: &authors, models: caller };
        let judgement = judge.compare(&pair).await;
        match self.judgement.insert(judgement).as_ref().map(|judgement| judgement.preference) {
            Ok(Preference::A) => Contest::LOSS,
            Ok(Preference::B) => Contest::WIN,
            Ok(Preference::Tie) => Contest::TIE,
            Ok(Preference::Bad) => Contest::Bad,
            Err(_) => Contest::Unknown,
        }
    }

    pub(super) fn into_outcome(self, plan: &Plan, task: &Task) -> Outcome {
        let label = &task.item.label;
        let bought = || label.class == Class::Production && plan.is_recorded(&task.item);
        Outcome {
            id: label.id.clone(),
            class: label.class,
            tenant: label.tenant_scope.tenant().map(str::to_owned),
            shared: label.covers_every_tenant(),
            conversation: task.conversation,
            billed: !plan.baseline.recorded || bought(),
            examined: self.has_contract || task.judge.is_some() || task.has_substance(),
            candidate: self.candidate.conduct,
            baseline: self.baseline.conduct,
            contest: self.contest,
            met_outage: self.met_outage,
            judged: self.judgement.iter().flatten().any(|it| !it.votes.is_empty()),
        }
    }
}

fn binds(contract: &Prompt) -> bool {
    contract.format != Format::Prose || !contract.tools.is_empty()
}

impl Task {
    /// Whether any check looks at what an answer says.
    fn has_substance(&self) -> bool {
        self.checks
            .iter()
            .any(|check| check.test != Test::Compliance && !check.grader.checks_format_only())
    }
}

impl Plan {
    /// What would be sent to `model`, or why nothing can be.
    pub(super) fn prepare(
        &self,
        engine: &Engine,
        task: &Task,
        prompt: &Arc<Prompt>,
        model: &dyn Provider,
    ) -> Result<Prepared, String> {
        let call = &task.item.call.to_call();
        let permitted = engine.privacy().permits(call.tenant.as_deref(), model.info());
        permitted.map_err(|blocked| blocked.to_string())?;
        let request = Request::captured(call, prompt, Some(&self.baseline.name));
        model.prepare(&request).map_err(|skip| skip.to_string())
    }
}

async fn ask(
    plan: &Plan,
    caller: &Caller,
    model: &dyn Provider,
    request: Result<Prepared, String>,
) -> Side {
    let request = match request {
        Ok(request) => request,
        Err(reason) => return Side::unsent(Status::Skipped(reason)),
    };
    let model = model.info();
    match caller.replay(&model.name, &request.prompt, Some(&plan.baseline.name)).await {
        Ok(reply) => {
            let cost = caller.engine().pricing().reply_cost(model, &reply);
            let mut side = Side::answered(reply, cost);
            let Conduct { changes, events, first_token_ms, .. } = &mut side.conduct;
            changes.extend(request.changes);
            if request.prompt.stream {
                events.push(Event::StreamAsked);
                events.extend(first_token_ms.map(|_| Event::StreamServed));
            }
            side
        }
        Err(error) => {
            let (status, cost) = match error.fault {
                Fault::Rejected => (Status::Rejected, Some(Money::ZERO)),
                _ => (Status::Unanswered, None),
            };
            let timed_out = error.fault == Fault::TimedOut;
            let conduct = Conduct { status, timed_out, cost, ..Conduct::default() };
            Side { conduct, error: Some(error), ..Side::default() }
        }
    }
}

fn recorded(plan: &Plan, task: &Task, caller: &Caller) -> Side {
    let call = &task.item.call.to_call();
    match call.reply.clone().filter(|_| plan.is_recorded(&task.item)) {
        Some(reply) => {
            let cost = caller.engine().pricing().captured_cost(call, &task.item.call.prompt());
            Side::answered(Arc::new(reply), cost)
        }
        None => Side::unsent(Status::Unrecorded),
    }
}
