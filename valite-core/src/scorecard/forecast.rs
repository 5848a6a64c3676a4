//! What an evaluation would cost, and whether its dataset is large enough to pass.

use std::sync::Arc;

use serde::Serialize;

use super::{
    EvaluationRequest, Gate, cautions, cohort::Cohort, decision, plan::Plan, trial::Trial,
};
use crate::{
    Digest, Engine, Warning,
    engine::EngineError,
    estimate::{DryRun, Purpose},
    runner::Session,
};

/// The dry run of an evaluation.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct EvaluationDryRun {
    /// The id that the evaluation would have.
    pub evaluation: String,
    /// The hash of the thresholds and of the graders' versions.
    pub thresholds_hash: Digest,
    /// Each gate with no answers yet: the items that it has, and the fewest that could pass it.
    pub gates: Vec<Gate>,
    /// The calls, dollars and hours, with the warnings.
    #[serde(flatten)]
    pub work: DryRun,
}

impl Engine {
    /// Works out what [`Engine::evaluate`] would take. Nothing is sent.
    pub async fn estimate_evaluation(
        &self,
        request: &EvaluationRequest,
    ) -> Result<EvaluationDryRun, EngineError> {
        let plan = Plan::new(self, request).await?;
        let session = plan.session(self).await?;
        let mut work = self.work(&plan, &session)?;
        let outcomes = plan.tasks.iter().map(|task| Trial::absent(task).into_outcome(&plan, task));
        let outcomes: Vec<_> = outcomes.collect();
        let gates = decision::gates(self, &plan, &Cohort::new(&outcomes)).await?;

        work.warnings = cautions::before(self, &plan)?;
        for Gate { name, items, items_needed, .. } in &gates {
            if let Some(needed) = items_needed.filter(|needed| needed > items) {
                let message =
                    format!("`{name}` cannot pass on {items}: it needs at least {needed}");
                work.warnings.push(Warning::new("underpowered", message));
            }
        }
        let left = session.remaining();
        if let Some(cost) = work.estimate.expected.cost_usd.filter(|cost| *cost > left) {
            let message = format!(
                "this will probably cost {cost}, and {left} of the budget is left; raise \
                 `budget_usd`, since an incomplete run cannot pass"
            );
            work.warnings.push(Warning::new("over_budget", message));
        }
        Ok(EvaluationDryRun {
            evaluation: plan.id,
            thresholds_hash: plan.thresholds_hash,
            gates,
            work,
        })
    }

    fn work(&self, plan: &Plan, session: &Session) -> Result<DryRun, EngineError> {
        let mut work = DryRun::default();
        for task in &plan.tasks {
            let call = &task.item.call;
            let (prompt, captured) = (Arc::new(call.prompt()), call.reply());
            let mut unanswered = false;
            for (model, purpose) in plan.arms().zip([Purpose::Candidate, Purpose::Control]) {
                let Ok(request) = plan.prepare(self, task, &prompt, &**model) else { break };
                if !session.knows(call, model.info(), &request) {
                    let answer = self.tariff(model.info()).answer(&prompt, captured);
                    work.add(&task.callsite, purpose, answer);
                    unanswered = true;
                }
            }
            // A rubric reads each of two answers, and a judge reads them in each of two orders.
            let rubrics = task.checks.iter().flat_map(|check| check.grader.models());
            for name in rubrics.chain(task.judge.iter().flat_map(|judge| judge.models())) {
                let opinions =
                    self.tariff(self.model(&name)?.info()).opinions(2, &prompt, captured);
                // Answers that are journalled have most likely been judged as well.
                let opinions = if unanswered { opinions } else { opinions.unlikely() };
                work.add(&task.callsite, Purpose::Judge, opinions);
            }
        }
        Ok(work)
    }
}
