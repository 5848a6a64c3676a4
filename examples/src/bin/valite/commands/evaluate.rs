use valite_core::scorecard::EvaluationRequest;

use crate::{
    context::Context,
    exit::{Exit, Outcome},
    sending::SendingArgs,
};

/// Run an alias's scorecard: compare a candidate with its current model on a dataset
#[derive(Debug, clap::Args)]
#[command(
    after_help = "Example:\n  valite evaluate support-fast --dataset support --candidate acme/small"
)]
pub(crate) struct Args {
    /// The alias or routed callsite
    alias: String,
    /// The dataset: its latest version, unless one is named
    #[arg(long, value_name = "NAME[@VERSION]")]
    dataset: String,
    /// The model that is proposed: provider/model, or a variant
    #[arg(long, value_name = "MODEL")]
    candidate: String,
    /// Compare with the model that serves this tenant, if it has a route of its own
    #[arg(long)]
    tenant: Option<String>,
    /// Compare with the dataset's recorded answers, as when the current model is retired
    #[arg(long)]
    recorded_baseline: bool,
    /// Send nothing, and show the calls, dollars and hours, and how many items each gate needs
    #[arg(long)]
    dry_run: bool,
    #[command(flatten)]
    sending: SendingArgs,
}

impl Args {
    pub(crate) async fn run(self, context: &Context) -> Outcome {
        let mut request = EvaluationRequest::new(self.alias, self.dataset, self.candidate);
        (request.tenant, request.recorded_baseline) = (self.tenant, self.recorded_baseline);
        let engine = self.sending.engine(context).await?;
        let forecast = engine.estimate_evaluation(&request).await?;
        if self.dry_run {
            context.show(&forecast)?;
            return Ok(Exit::Done);
        }
        context.warn(&forecast.work.warnings);
        let evaluation = engine.evaluate(&request).await?;
        context.show(&evaluation)?;
        Ok(Exit::gate(evaluation.passed).unless(evaluation.halt.as_ref()))
    }
}
