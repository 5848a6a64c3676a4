use crate::{
    context::Context,
    exit::{Exit, Outcome},
};

/// List past replays, evaluations and calibrations, the newest last
#[derive(Debug, clap::Args)]
#[command(after_help = "Example:\n  valite runs")]
pub(crate) struct Runs {}

impl Runs {
    pub(crate) async fn run(self, context: &Context) -> Outcome {
        context.show(&context.state_engine().await?.runs().await?)?;
        Ok(Exit::Done)
    }
}

/// Show what changed between two runs of one kind
#[derive(Debug, clap::Args)]
#[command(after_help = "Example:\n  valite compare 3fa85f645717 9c1e07b2d4a6")]
pub(crate) struct Compare {
    /// The first run, as `valite runs` lists it
    before: String,
    /// The second
    after: String,
}

impl Compare {
    pub(crate) async fn run(self, context: &Context) -> Outcome {
        context.show(&context.state_engine().await?.compare(&self.before, &self.after).await?)?;
        Ok(Exit::Done)
    }
}
