//! A team's own eval, as a command that prints a run's score.

use std::{
    io::{self, Write},
    path::{Path, PathBuf},
    time::Duration,
};

use async_trait::async_trait;
use tempfile::NamedTempFile;
use valite_core::{
    SetupError,
    eval::{Eval, Incomplete, Run},
};

use super::{process, script_version};

/// An [`Eval`] that has the shell run a command, and takes the last line that it prints as the
/// score.
///
/// The command gets `VALITE_ARM`, `VALITE_RUN` and `VALITE_ROUTES`, the path of the plan's JSON.
/// It is ended, with its children, at its time limit or when its future is dropped.
#[derive(Clone, Debug)]
pub struct EvalCommand {
    line: String,
    directory: PathBuf,
    timeout: Duration,
    version: String,
}

impl EvalCommand {
    /// The time limit for one run, unless another is given.
    pub const DEFAULT_TIMEOUT: Duration = Duration::from_hours(1);

    /// An eval that runs `line` in `directory`, and allows each run `timeout`.
    pub fn new(line: &str, directory: &Path, timeout: Duration) -> Result<Self, SetupError> {
        let (line, directory) = (line.trim().to_owned(), Path::new(".").join(directory));
        let version = script_version(&line, &directory, timeout)?;
        Ok(Self { line, directory, timeout, version })
    }

    async fn execute(&self, run: &Run<'_>) -> io::Result<process::Ending> {
        let mut routes = NamedTempFile::with_suffix(".json")?;
        routes.write_all(run.plan.as_bytes())?;
        let mut command = process::command(&self.line, &self.directory);
        command.env("VALITE_ARM", run.side.as_str()).env("VALITE_RUN", run.number.to_string());
        command.env("VALITE_ROUTES", routes.path());
        process::run_to_end(command, self.timeout).await
    }
}

#[async_trait]
impl Eval for EvalCommand {
    fn name(&self) -> &str {
        &self.line
    }

    fn version(&self) -> &str {
        &self.version
    }

    async fn run(&self, run: &Run<'_>) -> Result<f64, Incomplete> {
        let process::Ending { status, stdout, stderr } = self
            .execute(run)
            .await
            .map_err(|why| Incomplete::new(format!("could not be started: {why}")))?;
        // A progress bar redraws its line with a carriage return.
        let last = stdout.rsplit(['\n', '\r']).next().unwrap_or_default().trim();
        let last = last.trim_start_matches('\u{feff}');
        let (reason, detail) = match (status, last.parse::<f64>()) {
            (None, _) => (format!("was ended at its time limit of {:?}", self.timeout), &*stderr),
            (Some(status), _) if !status.success() => (format!("failed ({status})"), &*stderr),
            (_, Ok(score)) if score.is_finite() => return Ok(score),
            _ => ("printed no finite number as its last line".to_owned(), last),
        };
        Err(Incomplete::new(reason).with_detail(detail))
    }
}
