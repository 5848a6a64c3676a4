use std::path::PathBuf;

use valite_examples::Setup;

use crate::{
    context::Context,
    exit::{Exit, Outcome},
    filter::FilterArgs,
};

/// Rank the callsites in the logs by spend, and say which are worth replaying
#[derive(Debug, clap::Args)]
#[command(after_help = "Example:\n  valite triage logs/ --since 2026-12-01")]
pub(crate) struct Args {
    /// Logs to read in place of the config's: files, folders, globs, or - for standard input
    files: Vec<PathBuf>,
    #[command(flatten)]
    filter: FilterArgs,
}

impl Args {
    pub(crate) async fn run(self, context: &Context) -> Outcome {
        let config = context.config_reading(&self.files)?;
        let engine = Setup::new(config, context.store_if_any().await?).await?.engine()?.build()?;
        context.show(&engine.triage(&self.filter.into()).await?)?;
        Ok(Exit::Done)
    }
}
