//! Times whole commands of the release `valite` at two sizes, and prints a Markdown table.
//!
//! The first argument chooses scenarios by name. `VALITE_BIN` names another build to time.

mod meter;
mod project;
mod scenarios;

use std::{
    env,
    io::{Write, stdout},
    path::{self, PathBuf},
    process::Command,
};

use valite_benches::Failure;

use crate::{project::Project, scenarios::SCENARIOS};

type Result<T = ()> = std::result::Result<T, Failure>;

const HEADINGS: &str = "\
| Input | Command | 1×: wall, s | CPU, s | memory, MB | 10×: wall, s | CPU, s | memory, MB | CPU grows |
|---|---|--:|--:|--:|--:|--:|--:|--:|";

fn main() -> Result {
    let arguments: Vec<_> = env::args().skip(1).collect();
    if let [flag, command @ ..] = &arguments[..]
        && flag == meter::FLAG
    {
        return meter::serve(command);
    }
    // Cargo passes `--bench`, and any option of the other benchmark.
    let filter = arguments.first().filter(|it| !it.starts_with('-')).map_or("", String::as_str);
    let chosen = SCENARIOS.iter().filter(|it| format!("commands/{}", it.name).contains(filter));
    let chosen: Vec<_> = chosen.collect();
    if chosen.is_empty() {
        return Ok(());
    }
    let valite = binary()?;
    writeln!(stdout(), "{HEADINGS}")?;
    for scenario in chosen {
        let measure = |size| {
            let mut project = Project::new(&valite)?;
            (scenario.run)(&mut project, size)?;
            Ok::<_, Failure>(project.timings)
        };
        let (small, large) = (measure(scenario.size / 10)?, measure(scenario.size)?);
        let mut input = Some(scenario.input);
        for ((command, small), (_, large)) in small.iter().zip(large) {
            let (input, growth) = (input.take().unwrap_or_default(), large.cpu_s / small.cpu_s);
            writeln!(stdout(), "| {input} | `{command}` | {small} | {large} | {growth:.1}× |")?;
        }
    }
    Ok(())
}

/// The build to time. Cargo builds no other package's binary for a benchmark, so this does.
fn binary() -> Result<PathBuf> {
    if let Some(path) = env::var_os("VALITE_BIN") {
        return Ok(path::absolute(path)?);
    }
    let build = "build --release -p valite-examples --bin valite".split(' ');
    if !Command::new(env!("CARGO")).args(build).status()?.success() {
        return Err("valite could not be built".into());
    }
    Ok(concat!(env!("CARGO_TARGET_TMPDIR"), "/../release/valite").into())
}
