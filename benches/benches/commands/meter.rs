//! Measures what one process uses.
//!
//! On Linux a process starts with its parent's peak memory as its own. So the parent is a fresh
//! copy of this benchmark, which has made no input yet.

use std::{
    env, fmt,
    fs::{self, File},
    path::Path,
    process::Command,
    time::Instant,
};

use wait4::{ResUse, Wait4};

use crate::Result;

/// Makes this benchmark [`serve`].
pub(crate) const FLAG: &str = "--meter";
/// Where a command's standard output is left.
pub(crate) const OUTPUT: &str = "stdout";

#[derive(Clone, Copy)]
pub(crate) struct Used {
    wall_s: f64,
    pub(crate) cpu_s: f64,
    peak_mb: f64,
}

/// As three cells of a table.
impl fmt::Display for Used {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { wall_s, cpu_s, peak_mb } = *self;
        let places = if cpu_s < 0.1 { 3 } else { 2 };
        write!(f, "{wall_s:.places$} | {cpu_s:.places$} | {peak_mb:.0}")
    }
}

/// Runs `program` in `folder`, with none of the user's own settings. It must succeed.
pub(crate) fn run(program: &Path, arguments: &str, folder: &Path) -> Result<Used> {
    let mut meter = Command::new(env::current_exe()?);
    meter.arg(FLAG).arg(program).args(arguments.split(' ')).current_dir(folder).env_clear();
    let output = meter.env("XDG_CACHE_HOME", folder).output()?;
    if !output.status.success() {
        let said = String::from_utf8(output.stderr)? + &fs::read_to_string(folder.join(OUTPUT))?;
        return Err(format!("`valite {arguments}` failed:\n{said}").into());
    }
    let [wall_s, cpu_s, peak_mb] = serde_json::from_slice(&output.stdout)?;
    Ok(Used { wall_s, cpu_s, peak_mb })
}

/// Runs a command, and prints what it used.
pub(crate) fn serve(command: &[String]) -> Result {
    let (program, arguments) = command.split_first().ok_or("there is no command to measure")?;
    let (output, began) = (File::create(OUTPUT)?, Instant::now());
    let ResUse { status, rusage } =
        Command::new(program).args(arguments).stdout(output).spawn()?.wait4()?;
    let [wall_s, cpu_s] = [began.elapsed(), rusage.utime + rusage.stime].map(|it| it.as_secs_f64());
    serde_json::to_writer(std::io::stdout(), &[wall_s, cpu_s, rusage.maxrss as f64 / 1e6])?;
    if status.success() { Ok(()) } else { Err(status.to_string().into()) }
}
