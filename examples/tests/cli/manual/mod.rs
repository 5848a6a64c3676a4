//! Runs what the manual shows. The checks that run nothing are in `src/bin/valite/manual`.
#![cfg(unix)]

mod completions;
mod getting_started;
mod json;
#[expect(dead_code, reason = "those checks use more of it")]
#[path = "../../../src/bin/valite/manual/page.rs"]
mod page;
mod walkthrough;

use std::{env, path::Path, process::Command};

/// A shell that finds both programs, and none of the user's settings for them.
fn shell(name: &str) -> Command {
    let programs = Path::new(env!("CARGO_BIN_EXE_valite")).parent().unwrap();
    let mut shell = Command::new(name);
    shell.env("PATH", format!("{}:{}", programs.display(), env::var("PATH").unwrap()));
    shell.env_remove("VALITE_STATE").env_remove("VALITE_SECRET");
    shell
}
