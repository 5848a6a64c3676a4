use std::{
    io,
    path::Path,
    process::{ExitStatus, Stdio},
    time::Duration,
};

use futures_util::FutureExt;
use tokio::{
    io::{AsyncBufReadExt, AsyncRead, AsyncReadExt, AsyncWriteExt, BufReader},
    process::{Child, ChildStdin, ChildStdout, Command},
    task::JoinHandle,
    time::timeout,
};

const LONGEST_LINE: u64 = 1 << 20;
const TAIL_KEPT: usize = 2000;
const LAST_WORDS: Duration = Duration::from_secs(1);

/// Why a process gave no score. It is never used again, since its next line could be a late one.
#[derive(Debug, thiserror::Error)]
pub(super) enum Failure {
    #[error("ended without a score{}", .0.map(|status| format!(" ({status})")).unwrap_or_default())]
    Ended(Option<ExitStatus>),
    #[error("gave no score in {0:?}; it must print and flush a line for each line that it reads")]
    TimedOut(Duration),
    #[error("printed {0}, which is not a score from 0 to 1")]
    NotAScore(String),
    #[error("is out of step: it must print exactly one line for each answer, and logs to stderr")]
    OutOfStep,
}

/// A running program, which ends with its children when this is dropped.
#[derive(Debug)]
pub(super) struct Process {
    group: Group,
    child: Child,
    stdin: ChildStdin,
    stdout: BufReader<ChildStdout>,
    stderr: JoinHandle<Vec<u8>>,
}

impl Process {
    pub(super) fn start(line: &str, directory: &Path) -> io::Result<Self> {
        let mut child = command(line, directory).stdin(Stdio::piped()).spawn()?;
        let group = Group(child.id());
        let pipes = child.stdin.take().zip(child.stdout.take()).zip(child.stderr.take());
        let ((stdin, stdout), stderr) = pipes.ok_or(io::ErrorKind::BrokenPipe)?;
        let (stdout, stderr) = (BufReader::new(stdout), tokio::spawn(tail(stderr)));
        Ok(Self { group, child, stdin, stdout, stderr })
    }

    /// Writes one line and reads one. With `settling`, waits that long to see if another follows.
    pub(super) async fn exchange(
        &mut self,
        item: &[u8],
        limit: Duration,
        settling: Option<Duration>,
    ) -> Result<String, Failure> {
        self.ensure_silent()?;
        let reply = timeout(limit, async {
            // A program that has ended breaks the pipe, and reading tells how it ended.
            self.stdin.write_all(item).await.ok();
            self.read_line().await
        });
        let Some(line) = reply.await.map_err(|_| Failure::TimedOut(limit))? else {
            let status = timeout(LAST_WORDS, self.child.wait()).await;
            return Err(Failure::Ended(status.ok().and_then(Result::ok)));
        };
        if let Some(wait) = settling {
            timeout(wait, self.stdout.fill_buf()).await.ok();
        }
        self.ensure_silent().map(|()| line)
    }

    fn ensure_silent(&mut self) -> Result<(), Failure> {
        match self.stdout.fill_buf().now_or_never() {
            Some(Ok(unasked)) if !unasked.trim_ascii().is_empty() => Err(Failure::OutOfStep),
            _ => Ok(()),
        }
    }

    async fn read_line(&mut self) -> Option<String> {
        let mut line = Vec::new();
        while line.trim_ascii().is_empty() {
            line.clear();
            let mut bounded = (&mut self.stdout).take(LONGEST_LINE);
            bounded.read_until(b'\n', &mut line).await.ok().filter(|read| *read > 0)?;
        }
        Some(String::from_utf8_lossy(line.trim_ascii()).into_owned())
    }

    /// Ends the program and its children, and returns the last of what they wrote to stderr.
    pub(super) async fn end(self) -> String {
        drop((self.group, self.child));
        last_words(self.stderr).await
    }
}

/// How a program ended, and the last of what it printed.
pub(super) struct Ending {
    /// `None` if it was still running at its time limit.
    pub(super) status: Option<ExitStatus>,
    pub(super) stdout: String,
    pub(super) stderr: String,
}

/// Runs a program that reads nothing. Its children end when it does.
pub(super) async fn run_to_end(mut command: Command, limit: Duration) -> io::Result<Ending> {
    let mut child = command.stdin(Stdio::null()).spawn()?;
    let group = Group(child.id());
    let pipes = child.stdout.take().zip(child.stderr.take());
    let (stdout, stderr) = pipes.ok_or(io::ErrorKind::BrokenPipe)?;
    let (stdout, stderr) = (tokio::spawn(tail(stdout)), tokio::spawn(tail(stderr)));
    let status = timeout(limit, child.wait()).await.ok().transpose()?;
    drop((group, child));
    Ok(Ending { status, stdout: last_words(stdout).await, stderr: last_words(stderr).await })
}

/// The shell, about to run `line` with its output piped.
pub(super) fn command(line: &str, directory: &Path) -> Command {
    let mut command = shell(line, directory);
    command.current_dir(directory).stdout(Stdio::piped()).stderr(Stdio::piped()).kill_on_drop(true);
    // Python holds back what it prints to a pipe, which would look like a hang.
    command.env("PYTHONUNBUFFERED", "1");
    command
}

async fn last_words(tail: JoinHandle<Vec<u8>>) -> String {
    let tail = timeout(LAST_WORDS, tail).await.ok().and_then(Result::ok);
    String::from_utf8_lossy(tail.unwrap_or_default().trim_ascii()).into_owned()
}

/// Drains a pipe, so that a talkative program never blocks on it, and keeps the end.
async fn tail(mut pipe: impl AsyncRead + Unpin) -> Vec<u8> {
    let mut tail = Vec::with_capacity(4 * TAIL_KEPT);
    while pipe.read_buf(&mut tail).await.is_ok_and(|read| read > 0) {
        tail.drain(..tail.len().saturating_sub(TAIL_KEPT));
    }
    tail
}

#[cfg(unix)]
fn shell(line: &str, directory: &Path) -> Command {
    let mut command = Command::new("sh");
    command.process_group(0).arg("-c");
    // The shell alone would neither look in this directory nor take a name with spaces.
    if directory.join(line).is_file() {
        command.arg(r#"exec "$0""#).arg(Path::new(".").join(line));
    } else {
        command.arg(format!(r#"PATH="$PATH:."; {line}"#));
    }
    command
}

#[cfg(windows)]
fn shell(line: &str, _: &Path) -> Command {
    let mut command = Command::new("cmd");
    command.arg("/C").raw_arg(line);
    command
}

/// The process group that a program leads, which is killed when this is dropped.
#[derive(Debug)]
struct Group(Option<u32>);

#[cfg(unix)]
impl Drop for Group {
    fn drop(&mut self) {
        use rustix::process::{Pid, Signal, kill_process_group};
        if let Some(leader) = self.0.and_then(|id| Pid::from_raw(id.try_into().ok()?)) {
            // This fails only if they have all ended already.
            kill_process_group(leader, Signal::KILL).ok();
        }
    }
}
