//! The commands that change routes.

use std::collections::BTreeSet;

use valite_core::{
    SetupError,
    engine::EngineError,
    promotion::{Approval, Audience, Recorded, Rollout, Scope},
};

use crate::{
    context::Context,
    exit::{Exit, Outcome},
};

/// Move an alias or a routing plan to a new model, on evidence that passed
///
/// With no canary and no --tenants, everyone gets it at once.
#[derive(Debug, clap::Args)]
#[command(after_help = "Examples:\n  \
    valite promote support-fast --evaluation ID --approver dana --canary-share 0.05\n  \
    valite promote --check ID --approver dana")]
pub(crate) struct Promote {
    /// The alias, or a routed callsite
    #[arg(required_unless_present = "check", requires = "evaluation")]
    alias: Option<String>,
    /// The alias's evaluation
    #[arg(long, value_name = "ID", requires = "alias")]
    evaluation: Option<String>,
    /// The bar check of a routing plan
    #[arg(long, value_name = "ID", conflicts_with_all = ["alias", "evaluation", "rollback_target"])]
    check: Option<String>,
    #[command(flatten)]
    by: By,
    /// Try it first on all calls of these tenants
    #[arg(long, value_name = "A,B", value_delimiter = ',', group = "rollout")]
    canary_tenants: Option<Vec<String>>,
    /// Try it first on this share of conversations, such as 0.05
    #[arg(long, value_name = "SHARE", group = "rollout")]
    canary_share: Option<f64>,
    /// Give these tenants a route of their own, with no canary
    #[arg(long, value_name = "A,B", value_delimiter = ',', group = "rollout")]
    tenants: Option<Vec<String>>,
    /// The live model to roll back to, when the baseline is retired
    #[arg(long, value_name = "MODEL")]
    rollback_target: Option<String>,
}

/// End a canary by giving its model to everyone
#[derive(Debug, clap::Args)]
#[command(after_help = "Example:\n  valite expand support-fast --approver dana")]
pub(crate) struct Expand {
    /// The alias, or a routed callsite
    alias: String,
    #[command(flatten)]
    by: By,
    /// Give it only to these tenants, and to those that are trying it
    #[arg(long, value_name = "A,B", value_delimiter = ',')]
    tenants: Option<Vec<String>>,
}

/// Undo an alias's last promotion, at once and with no evaluation
#[derive(Debug, clap::Args)]
#[command(
    after_help = "Example:\n  valite rollback support-fast --approver dana --reason 'slow replies'"
)]
pub(crate) struct Rollback {
    /// The alias, or a routed callsite
    alias: String,
    #[command(flatten)]
    by: By,
}

#[derive(Debug, clap::Args)]
struct By {
    /// Who approves this
    #[arg(long, value_name = "NAME")]
    approver: String,
    /// Why, for the record
    #[arg(long, value_name = "TEXT")]
    reason: Option<String>,
}

impl Promote {
    pub(crate) async fn run(self, context: &Context) -> Outcome {
        let by = self.by.approval()?;
        let rollout = match (self.canary_tenants, self.canary_share) {
            (Some(tenants), _) => Rollout::Canary(Audience::Tenants(names(&tenants))),
            (_, Some(share)) => Rollout::Canary(Audience::Share(share)),
            (None, None) => Rollout::Full(scope(self.tenants)),
        };
        let engine = context.state_engine().await?;
        let promoted = async {
            let decision = match self.alias.zip(self.evaluation) {
                Some((alias, id)) => {
                    engine.passed_evaluation(&alias, &id, self.rollback_target.as_deref()).await?
                }
                None => engine.passed_check(&self.check.unwrap_or_default()).await?,
            };
            engine.promote(&decision, &rollout, &by).await
        };
        conclude(context, promoted.await)
    }
}

impl Expand {
    pub(crate) async fn run(self, context: &Context) -> Outcome {
        let engine = context.state_engine().await?;
        let (scope, by) = (scope(self.tenants), self.by.approval()?);
        conclude(context, engine.expand(&self.alias, &scope, &by).await)
    }
}

impl Rollback {
    pub(crate) async fn run(self, context: &Context) -> Outcome {
        let by = self.by.approval()?;
        conclude(context, context.ledger().await?.rollback(&self.alias, &by).await)
    }
}

impl By {
    fn approval(self) -> Result<Approval, SetupError> {
        let mut approval = Approval::by(&self.approver)?;
        approval.reason = self.reason;
        Ok(approval)
    }
}

fn names(tenants: &[String]) -> BTreeSet<String> {
    tenants.iter().map(|tenant| tenant.trim().to_owned()).collect()
}

fn scope(tenants: Option<Vec<String>>) -> Scope {
    tenants.map_or(Scope::Everyone, |tenants| Scope::Tenants(names(&tenants)))
}

/// A refusal is an error like any other, but a program that asked for JSON gets that too.
fn conclude(context: &Context, result: Result<Recorded, EngineError>) -> Outcome {
    if let (Err(EngineError::Refused(refusal)), true) = (&result, context.json) {
        context.show(refusal)?;
    }
    context.show(&result?)?;
    Ok(Exit::Done)
}
