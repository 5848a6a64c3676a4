//! The `valite` command: it parses arguments, composes an engine, calls it and prints the result.

mod commands;
mod console;
mod context;
mod exit;
mod filter;
#[cfg(all(test, feature = "manual"))]
mod manual;
mod progress;
mod sending;

use std::process::ExitCode;

use clap::Parser;

use commands::Command;
use context::Context;
use exit::Exit;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// Tells you, from your own captured LLM traffic, whether a cheaper model would hold up and what
/// it would save
#[derive(Debug, Parser)]
#[command(name = "valite", version, max_term_width = 100)]
#[command(after_help = "Example:
  valite demo              # needs no key
  valite init logs/        # then on your own traffic
  valite replay --dry-run")]
struct Cli {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    context: Context,
}

// The work is waiting on models, and one thread does that with the least CPU.
#[tokio::main(flavor = "current_thread")]
async fn main() -> ExitCode {
    let Cli { command, context } = Cli::parse();
    let outcome = command.run(&context).await;
    context.close().await;
    outcome.unwrap_or_else(|failure| Exit::after(&failure)).into()
}
