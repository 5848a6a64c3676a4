//! Times a fleet of workers on a throw-away PostgreSQL server.
//!
//! The first argument is the `valite` binary, and any others choose measurements by name. Exits
//! with 1 if a figure misses its claim.

use std::io::{Write, stdout};
use std::path::PathBuf;
use std::process::ExitCode;

use valite_benches::{
    Failure,
    fleet::{MEASUREMENTS, measure},
};

#[tokio::main]
async fn main() -> Result<ExitCode, Failure> {
    let mut arguments = std::env::args().skip(1);
    let usage = || format!("usage: fleet PATH_OF_VALITE [{}]...", MEASUREMENTS.join(" | "));
    let valite = PathBuf::from(arguments.next().ok_or_else(usage)?).canonicalize()?;
    let mut names: Vec<String> = arguments.collect();
    if names.is_empty() {
        names = MEASUREMENTS.map(String::from).into();
    }
    let mut all_hold = true;
    for name in names {
        let (figures, holds) = measure(&name, &valite).await?;
        writeln!(stdout(), "{name}: {figures}{}", if holds { "" } else { " MISSED" })?;
        all_hold &= holds;
    }
    Ok(if all_hold { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
