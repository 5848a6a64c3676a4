use valite_core::replay::ReplayOptions;

use crate::{
    context::Context,
    exit::{Exit, Outcome},
    filter::FilterArgs,
    sending::SendingArgs,
};

/// Send a sample of the logs to the candidates, and say where they hold up and what they would save
#[derive(Debug, clap::Args)]
#[command(
    after_help = "Example:\n  valite replay --dry-run\n  valite replay --callsite support.summary"
)]
pub(crate) struct Args {
    /// Send nothing, and estimate the calls, dollars and hours
    #[arg(long)]
    dry_run: bool,
    /// Start a new run, and pay for new answers in place of those in the journal
    #[arg(long)]
    fresh: bool,
    #[command(flatten)]
    filter: FilterArgs,
    #[command(flatten)]
    sending: SendingArgs,
}

impl Args {
    pub(crate) async fn run(self, context: &Context) -> Outcome {
        let mut options = ReplayOptions::default();
        (options.filter, options.fresh) = (self.filter.into(), self.fresh);
        let prepared = self.sending.engine(context).await?.prepare_replay(&options).await?;
        if self.dry_run {
            context.show(&prepared.estimate()?)?;
            return Ok(Exit::Done);
        }
        context.warn(prepared.warnings());
        let replay = prepared.run().await?;
        context.show(&replay)?;
        Ok(Exit::Done.unless(replay.halt.as_ref()))
    }
}
