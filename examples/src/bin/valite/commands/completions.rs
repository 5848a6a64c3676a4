use std::io::{self, Write};

use clap::CommandFactory;
use clap_complete::Shell;

use crate::{
    Cli,
    exit::{Exit, Outcome},
};

/// Print a completion script for a shell
#[derive(Debug, clap::Args)]
#[command(after_help = "Example:\n  source <(valite completions bash)")]
pub(crate) struct Args {
    /// The shell
    shell: Shell,
}

impl Args {
    pub(crate) fn run(self) -> Outcome {
        // The generator panics on a closed pipe, so it writes to memory.
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut Cli::command(), "valite", &mut script);
        io::stdout().write_all(&script)?;
        Ok(Exit::Done)
    }
}
