//! Grading by a program in any language, over JSON lines.

mod eval;
mod process;

use std::{
    fs,
    path::{Path, PathBuf},
    sync::{
        Arc,
        atomic::{AtomicU64, Ordering},
    },
    time::Duration,
};

use async_trait::async_trait;
use serde::{Deserialize, Serialize};
use tokio::sync::Mutex;
use valite_core::{
    Case, Grade, Grader, GraderError, Message, Output, SetupError, prompt::PlainMessage,
};

use crate::{answer::quoted, check::version};
pub use eval::EvalCommand;
use process::{Failure, Process};

/// A program that has never answered is not waited for again after this many time limits.
const PATIENCE: u32 = 2;

/// How long to listen for a second line after a score, while the program is on probation.
const SETTLING: Duration = Duration::from_millis(100);

/// How many clean answers end the probation of a program that has never printed a line too many.
const PROBATION: u32 = 2;

/// A grader that asks one long-lived program, one answer at a time.
///
/// The program starts on first use and after any failure, and ends, with its children, when this
/// is dropped. It needs a Tokio runtime.
#[derive(Debug)]
pub struct Command {
    version: String,
    next_id: AtomicU64,
    program: Arc<Mutex<Program>>,
}

impl Command {
    /// The time limit for one answer in a spec that gives none.
    pub const DEFAULT_TIMEOUT: Duration = Duration::from_secs(30);

    /// A grader that has the shell run `line` in `directory`, and waits `timeout` for each score.
    pub fn new(line: &str, directory: &Path, timeout: Duration) -> Result<Self, SetupError> {
        let line = line.trim();
        let directory = Path::new(".").join(directory);
        let version = script_version(line, &directory, timeout)?;
        let record = Record::default();
        let program = Program { line: line.to_owned(), directory, timeout, process: None, record };
        Ok(Self { version, next_id: AtomicU64::new(1), program: Arc::new(Mutex::new(program)) })
    }
}

/// Checks a command, and gives it a version that changes when its script is edited.
fn script_version(line: &str, directory: &Path, timeout: Duration) -> Result<String, SetupError> {
    if line.is_empty() || timeout.is_zero() {
        return Err(SetupError::new("a command needs a program, and a time limit above 0"));
    }
    let words = line.split_whitespace().map(|word| word.trim_matches(['"', '\'']));
    let files = words
        .chain(line.contains(' ').then_some(line))
        .map(|word| directory.join(word))
        .filter(|path| path.is_file());
    let scripts = files.filter_map(|path| fs::read(path).ok());
    Ok(version(scripts.chain([line.into()])))
}

#[derive(Serialize)]
struct Item<'a> {
    id: u64,
    messages: Vec<PlainMessage<'a>>,
    output: &'a Output,
    reference: Option<&'a Output>,
    tenant: Option<&'a str>,
}

#[derive(Deserialize)]
#[serde(untagged)]
enum Score {
    Bare(f64),
    Explained { score: f64, reason: Option<String>, id: Option<u64> },
}

#[async_trait]
impl Grader for Command {
    fn name(&self) -> &'static str {
        "command"
    }

    fn version(&self) -> &str {
        &self.version
    }

    async fn grade(&self, case: &Case<'_>) -> Result<Grade, GraderError> {
        let Case { prompt, output, reference, tenant, .. } = *case;
        let mut program = Arc::clone(&self.program).lock_owned().await;
        let id = self.next_id.fetch_add(1, Ordering::Relaxed);
        let messages = prompt.messages.iter().map(Message::plain).collect();
        let mut item = serde_json::to_vec(&Item { id, messages, output, reference, tenant })
            .map_err(GraderError::new)?;
        item.push(b'\n');
        // The exchange ends even if this future is dropped, so its score cannot reach the next item.
        let exchange = tokio::spawn(async move { program.grade(id, &item).await });
        exchange.await.map_err(GraderError::new)?
    }
}

#[derive(Debug)]
struct Program {
    line: String,
    directory: PathBuf,
    timeout: Duration,
    process: Option<Process>,
    record: Record,
}

/// How a program has behaved, over all its restarts.
#[derive(Debug, Default)]
struct Record {
    answers: u32,
    timeouts: u32,
    printed_too_much: bool,
    given_up: Option<GraderError>,
}

impl Program {
    async fn grade(&mut self, id: u64, item: &[u8]) -> Result<Grade, GraderError> {
        if let Some(error) = &self.record.given_up {
            return Err(error.clone());
        }
        loop {
            let reused = self.process.is_some();
            let mut process = self.process.take().map_or_else(|| self.start(), Ok)?;
            let on_probation = self.record.printed_too_much || self.record.answers < PROBATION;
            let reply =
                process.exchange(item, self.timeout, on_probation.then_some(SETTLING)).await;
            match reply.and_then(|line| read_score(&line, id)) {
                Ok(grade) => {
                    self.process = Some(process);
                    self.record.answers = self.record.answers.saturating_add(1);
                    return Ok(grade);
                }
                // A program may exit after each answer.
                Err(Failure::Ended(Some(status))) if reused && status.success() => {}
                Err(failure) => return Err(self.report(&failure, &process.end().await)),
            }
        }
    }

    fn start(&self) -> Result<Process, GraderError> {
        Process::start(&self.line, &self.directory).map_err(|why| {
            let (line, directory) = (&self.line, self.directory.display());
            GraderError::new(format!("`{line}` could not be started in {directory}: {why}"))
        })
    }

    fn report(&mut self, failure: &Failure, stderr: &str) -> GraderError {
        let heading = if stderr.is_empty() { "" } else { "; its stderr: " };
        let error = GraderError::new(format!("`{}` {failure}{heading}{stderr}", self.line));
        let record = &mut self.record;
        record.printed_too_much |= matches!(failure, Failure::OutOfStep);
        record.timeouts += u32::from(matches!(failure, Failure::TimedOut(_)));
        if record.answers == 0 && record.timeouts >= PATIENCE {
            record.given_up = Some(error.clone());
        }
        error
    }
}

fn read_score(line: &str, asked: u64) -> Result<Grade, Failure> {
    let not_a_score = || Failure::NotAScore(quoted(line));
    let score = line.parse().map(Score::Bare).or_else(|_| serde_json::from_str(line));
    let (score, reason) = match score.map_err(|_| not_a_score())? {
        Score::Explained { id: Some(id), .. } if id != asked => return Err(Failure::OutOfStep),
        Score::Explained { score, reason, .. } => (score, reason),
        Score::Bare(score) => (score, None),
    };
    Grade::scored(score, reason).map_err(|_| not_a_score())
}
