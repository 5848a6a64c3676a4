use std::io::{self, Write};

use clap::CommandFactory;
use clap_complete::Shell;

use crate::{
    Cli,
    exit::{Exit, Outcome},
};

/// Print a completion script for a shell
#[derive(Debug, clap::Args)]
#[command(after_help = "Examples:
  source <(valite completions bash)  # in ~/.bashrc
  source <(valite completions zsh)   # in ~/.zshrc, after compinit
  valite completions fish | source   # in ~/.config/fish/config.fish")]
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
