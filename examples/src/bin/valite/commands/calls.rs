use std::{
    io::{self, BufWriter, Write},
    path::PathBuf,
};

use valite_core::{
    Filter,
    listing::Text,
    report::{json_line, terminal::calls},
};
use valite_examples::Setup;

use crate::{
    console,
    context::Context,
    exit::{Exit, Outcome},
    filter::FilterArgs,
};

/// List the calls in the logs, as valite reads them
#[derive(Debug, clap::Args)]
#[command(after_help = "Example:\n  valite calls logs/today.jsonl --redacted --json")]
pub(crate) struct Args {
    /// Logs to read in place of the config's: files, folders, globs, or - for standard input
    files: Vec<PathBuf>,
    /// Show only what privacy allows, as a model would be sent it
    #[arg(long)]
    redacted: bool,
    #[command(flatten)]
    filter: FilterArgs,
}

impl Args {
    pub(crate) async fn run(self, context: &Context) -> Outcome {
        let config = context.config_reading(&self.files)?;
        // Pseudonyms come from the state's secret, so that they are those of a replay.
        let (store, text) = if self.redacted {
            (context.store().await?, Text::Redacted)
        } else {
            (context.store_if_any().await?, Text::AsCaptured)
        };
        let engine = Setup::new(config, store).await?.engine()?.build()?;
        let filter = Filter::from(self.filter);
        let mut listing = engine.list_calls(&filter, text);
        let mut out = BufWriter::new(io::stdout());
        let mut heading = (!context.json).then(calls::heading);
        while let Some(call) = listing.next().await? {
            out.write_all(heading.take().unwrap_or_default().as_bytes())?;
            let line = if context.json { json_line(&call)? } else { calls::row(&call) };
            writeln!(out, "{line}")?;
        }
        out.flush()?;
        console::warn(&listing.warnings());
        Ok(Exit::Done)
    }
}
