use crate::{
    context::Context,
    exit::{Exit, Outcome},
    sending::SendingArgs,
};

/// Price and grade an old replay under today's config, with no new call to a candidate
#[derive(Debug, clap::Args)]
#[command(
    after_help = "Example:\n  valite rescore 3fa85f645717   # after editing prices, graders or the margin"
)]
pub(crate) struct Args {
    /// The replay, as `valite runs` lists it. It is kept, and the result gets a new id
    run: String,
    #[command(flatten)]
    sending: SendingArgs,
}

impl Args {
    pub(crate) async fn run(self, context: &Context) -> Outcome {
        let prepared = self.sending.engine(context).await?.prepare_rescore(&self.run).await?;
        context.warn(prepared.warnings());
        let replay = prepared.run().await?;
        context.show(&replay)?;
        Ok(Exit::Done.unless(replay.halt.as_ref()))
    }
}
