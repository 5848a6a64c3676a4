//! Runs an evaluation, and stores its result.

use std::{collections::HashSet, pin::pin};

use futures_util::{StreamExt, stream};

use super::{
    EVALUATIONS, Evaluation, cautions, decision, exhibit, outcome::Outcome, plan::Plan,
    trial::Trial,
};
use crate::{
    Digest, Engine, Warning,
    engine::{EngineError, records},
    runner::{Cause, Halt, Session, Withdrawal},
    store::StoreError,
};

/// The kind of record that fixes, before anything is sent, which thresholds will decide.
const TERMS: &str = "evaluation_terms";
/// The kind of record that lists the calls on which a candidate has timed out.
const TIMEOUTS: &str = "evaluation_timeouts";
/// Items under way for each request that a model takes at once, so that judging leaves none idle.
const ITEMS_PER_SLOT: usize = 4;

/// What to evaluate.
#[derive(Clone, Debug, Eq, PartialEq)]
#[non_exhaustive]
pub struct EvaluationRequest {
    /// The alias or routed callsite, whose current model is the baseline.
    pub alias: String,
    /// `NAME` or `NAME@VERSION`.
    pub dataset: String,
    /// The model that is proposed.
    pub candidate: String,
    /// A tenant whose own route is the baseline, in place of everyone's.
    pub tenant: Option<String>,
    /// Whether to compare with recorded answers without first trying the current model.
    pub recorded_baseline: bool,
}

impl EvaluationRequest {
    /// Compares `candidate` with the live model behind `alias`.
    pub fn new(
        alias: impl Into<String>,
        dataset: impl Into<String>,
        candidate: impl Into<String>,
    ) -> Self {
        let (alias, dataset, candidate) = (alias.into(), dataset.into(), candidate.into());
        Self { alias, dataset, candidate, tenant: None, recorded_baseline: false }
    }
}

impl Engine {
    /// Runs an alias's scorecard, and stores the result. Running it again pays only for what is
    /// still unanswered.
    pub async fn evaluate(&self, request: &EvaluationRequest) -> Result<Evaluation, EngineError> {
        let mut plan = Plan::new(self, request).await?;
        for name in &plan.panel.models {
            self.ready(&*self.model(name)?)?;
        }
        plan.arms().try_for_each(|model| self.ready(&**model))?;
        let moved = self.fix_terms(&plan).await?;
        plan.warnings.extend(moved);

        let session = plan.session(self).await?;
        let (mut trials, mut halt) = run(&plan, &session).await;
        if plan.finds_baseline_retired(&trials) {
            (plan.baseline.recorded, plan.live_baseline) = (true, None);
            (trials, halt) = run(&plan, &session).await;
        }
        let spending = session.flush().await?;
        self.carry_timeouts(&plan, &mut trials).await?;

        let run = plan.tasks.iter().zip(&trials);
        let mut exhibits = run.map(|(task, trial)| exhibit::of(&plan, task, trial));
        self.keep_evidence(&plan.id, &mut exhibits).await?;
        let unanswered = exhibit::unanswered(&trials);
        let run = trials.into_iter().zip(&plan.tasks);
        let outcomes: Vec<Outcome> =
            run.map(|(trial, task)| trial.into_outcome(&plan, task)).collect();
        let mut evaluation = decision::decide(self, &plan, &outcomes, halt).await?;
        evaluation.spent_usd = spending.total();
        evaluation.warnings = cautions::before(self, &plan)?;
        evaluation.warnings.extend(cautions::after(&evaluation, &outcomes));

        let stored = Evaluation { halt: None, ..evaluation.clone() };
        records::push(self.store(), EVALUATIONS, &plan.id, &stored).await?;
        if evaluation.halt.as_ref().is_none_or(|halt| halt.cause == Cause::Outage) {
            evaluation.warnings.extend(unanswered);
        }
        Ok(evaluation)
    }

    /// A rerun asks again what timed out. The time-out must still count, or enough reruns would
    /// pass any model whose calls are sometimes quick.
    async fn carry_timeouts(&self, plan: &Plan, trials: &mut [Trial]) -> Result<(), StoreError> {
        let subject = plan.subject()?.to_string();
        let earlier = records::all::<Vec<Digest>>(self.store(), TIMEOUTS, &subject).await?;
        let earlier: HashSet<_> = earlier.into_iter().flatten().collect();
        let mut new = Vec::new();
        for (task, trial) in plan.tasks.iter().zip(trials) {
            let (call, conduct) = (task.item.call.identity(), &mut trial.candidate.conduct);
            if earlier.contains(&call) {
                conduct.timed_out = true;
            } else if conduct.timed_out {
                new.push(call);
            }
        }
        if !new.is_empty() {
            records::push(self.store(), TIMEOUTS, &subject, &new).await?;
        }
        Ok(())
    }

    /// Records the thresholds, and warns if this very comparison was first made under others.
    async fn fix_terms(&self, plan: &Plan) -> Result<Option<Warning>, StoreError> {
        let (store, subject) = (self.store(), plan.subject()?.to_string());
        let latest = records::latest::<Digest>(store, TERMS, &subject).await?;
        if latest.is_none_or(|(_, hash)| hash != plan.thresholds_hash) {
            records::push(store, TERMS, &subject, &plan.thresholds_hash).await?;
        }
        let Some(first) = store.history(TERMS, &subject, 0, 1).await?.pop() else {
            return Ok(None);
        };
        let moved = serde_json::from_str::<Digest>(&first.body)? != plan.thresholds_hash;
        let message = "this candidate was first evaluated on this dataset version under other \
                       thresholds or graders; those chosen after seeing the answers prove less, so \
                       confirm a pass on fresh items";
        Ok(moved.then(|| Warning::new("thresholds_changed", message)))
    }
}

impl Plan {
    pub(super) async fn session(&self, engine: &Engine) -> Result<Session, EngineError> {
        let calls: Vec<_> = self.tasks.iter().map(|task| &task.item.call).collect();
        engine.session(&self.id, 0, &calls).await
    }

    /// Whether the provider no longer knows the current model, and recorded answers can stand in.
    fn finds_baseline_retired(&self, trials: &[Trial]) -> bool {
        let mut errors = trials.iter().filter_map(|trial| trial.baseline.error.as_ref());
        errors.any(|error| error.unknown_model)
            && self.tasks.iter().any(|task| self.is_recorded(&task.item))
    }
}

/// A trial for each task, in order. After a halt, only replies that are journalled are used.
async fn run(plan: &Plan, session: &Session) -> (Vec<Trial>, Option<Halt>) {
    let engine = session.engine();
    let withdrawal = &Withdrawal::default();
    let mut waiting = (0..plan.tasks.len()).map(|position| async move {
        let task = &plan.tasks[position];
        let caller = session.caller(task.item.call.clone()).until(withdrawal.clone());
        let trial = Trial::run(plan, task, &caller).await;
        // A journalled item never waits, and would keep a signal from being seen.
        tokio::task::yield_now().await;
        (position, trial, caller.halt())
    });
    let mut under_way = stream::FuturesUnordered::new();
    let attempts = stream::poll_fn(move |context| {
        // Read each time, since workers may join.
        let slots = plan.arms().map(|model| engine.concurrency(model.info())).fold(1, usize::max);
        let room = slots.saturating_mul(ITEMS_PER_SLOT).saturating_sub(under_way.len());
        under_way.extend(waiting.by_ref().take(room));
        under_way.poll_next_unpin(context)
    });
    let mut attempts = pin!(attempts.take_until(engine.parts.interrupt.triggered()));

    let mut trials: Vec<_> = plan.tasks.iter().map(|_| None).collect();
    let (mut halts, mut done, total) = (Vec::new(), 0, trials.len() as u64);
    while let Some((position, trial, halt)) = attempts.next().await {
        if let Some(halt) = halt {
            withdrawal.withdraw();
            halts.push(halt);
        }
        trials[position] = Some(trial);
        done += 1;
        session.report(done, total);
    }
    halts.extend((done < total).then(Halt::interrupted));
    let trials = trials.into_iter().zip(&plan.tasks);
    let trials = trials.map(|(trial, task)| trial.unwrap_or_else(|| Trial::absent(task)));
    (trials.collect(), halts.into_iter().min())
}
