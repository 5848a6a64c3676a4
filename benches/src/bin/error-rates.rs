//! Runs the error-rate simulations in full, or those named as arguments.
//!
//! Exits with 1 if a figure misses its claim, and with 2 for an unknown name.

use std::error::Error;
use std::io::{Write, stderr, stdout};
use std::process::ExitCode;

use valite_benches::error_rates::{Effort, SIMULATIONS};

fn main() -> Result<ExitCode, Box<dyn Error>> {
    let asked: Vec<String> = std::env::args().skip(1).collect();
    let names = SIMULATIONS.map(|simulation| simulation.name);
    if let Some(unknown) = asked.iter().find(|name| !names.contains(&name.as_str())) {
        writeln!(stderr(), "no simulation is named `{unknown}`; choose from {}", names.join(", "))?;
        return Ok(ExitCode::from(2));
    }
    let mut all_hold = true;
    for simulation in SIMULATIONS {
        if asked.is_empty() || asked.iter().any(|name| name == simulation.name) {
            let trials = simulation.trials(Effort::Full);
            writeln!(stdout(), "\n{} ({trials} trials a figure)", simulation.name)?;
            for figure in simulation.run(Effort::Full)? {
                writeln!(stdout(), "  {figure}")?;
                all_hold &= figure.holds();
            }
        }
    }
    Ok(if all_hold { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
