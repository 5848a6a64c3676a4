//! The commands, a module each.

mod calls;
mod completions;
mod triage;

use crate::{context::Context, exit::Outcome};

#[derive(Debug, clap::Subcommand)]
pub(crate) enum Command {
    Calls(calls::Args),
    Triage(triage::Args),
    Completions(completions::Args),
}

impl Command {
    pub(crate) async fn run(self, context: &Context) -> Outcome {
        match self {
            Self::Calls(args) => args.run(context).await,
            Self::Triage(args) => args.run(context).await,
            Self::Completions(args) => args.run(),
        }
    }
}
