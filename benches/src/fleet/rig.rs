//! A database, a provider on loopback, and a project that uses both.

use std::fs;
use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use serde_json::{Value, json};
use tempfile::TempDir;
use tokio::task::spawn_blocking;
use tokio::time::{sleep, timeout};

use crate::{Failure, mock::Mock, traffic};

/// So many bytes of made-up words, which compress about as badly as real ones.
pub(super) fn prose(seed: u64, bytes: usize) -> String {
    let mut random = ChaCha8Rng::seed_from_u64(seed);
    let letters = b"etaoinshrdlu   ";
    (0..bytes).map(|_| char::from(letters[random.random_range(0..letters.len())])).collect()
}

fn completion() -> Value {
    traffic::completion("sure", 1000)
}

fn output(command: &mut Command) -> Result<String, Failure> {
    let output = command.stderr(Stdio::inherit()).output()?;
    if !output.status.success() {
        return Err(format!("{} failed", command.get_program().display()).into());
    }
    Ok(String::from_utf8(output.stdout)?.trim().to_owned())
}

pub(super) struct Postgres {
    pub(super) url: String,
}

impl Postgres {
    pub(super) fn start() -> Result<Self, Failure> {
        Ok(Self { url: Self::script(&[])? })
    }

    pub(super) fn restart(&self) -> Result<(), Failure> {
        Self::script(&["restart", &self.url]).map(drop)
    }

    /// The CPU time of the server's connections that have ended, as Linux counts it.
    pub(super) async fn cpu(&self) -> Result<Duration, Failure> {
        sleep(Duration::from_secs(1)).await;
        let sql = "SELECT pg_read_file('/proc/' \
                   || split_part(pg_read_file('postmaster.pid'), E'\\n', 1) || '/stat')";
        let stat = output(Command::new("psql").args(["-XAtc", sql, &self.url]))?;
        let childrens_ticks = stat.split(' ').skip(15).take(2).map(str::parse::<u64>);
        Ok(Duration::from_millis(10 * childrens_ticks.sum::<Result<u64, _>>()?))
    }

    fn script(arguments: &[&str]) -> Result<String, Failure> {
        output(
            Command::new(concat!(env!("CARGO_MANIFEST_DIR"), "/../.ci/postgres")).args(arguments),
        )
    }
}

impl Drop for Postgres {
    fn drop(&mut self) {
        let _ = Self::script(&["stop", &self.url]);
    }
}

/// A process that is killed, as by `kill -9`, when it is dropped.
pub(super) struct Running(Child);

impl Drop for Running {
    fn drop(&mut self) {
        let _ = (self.0.kill(), self.0.wait());
    }
}

pub(super) async fn finish(mut replay: Running) -> Result<(), Failure> {
    let status = spawn_blocking(move || replay.0.wait()).await??;
    if status.success() { Ok(()) } else { Err(format!("the replay ended with {status}").into()) }
}

pub(super) struct Rig {
    pub(super) postgres: Postgres,
    valite: PathBuf,
    folder: TempDir,
    provider: Mock,
}

impl Rig {
    /// So many `calls` of 1 kB, for workers with so many `slots` each.
    pub(super) async fn new(
        valite: &Path,
        calls: usize,
        slots: usize,
        latency: Duration,
    ) -> Result<Self, Failure> {
        let provider = Mock::start(latency, |_| completion()).await?;
        let url = provider.url();
        let folder = TempDir::new()?;
        let config = format!(
            r#"captures = ["calls.jsonl"]
providers.mock = {{ base_url = "{url}", concurrency = {slots} }}
[replay]
candidates = ["mock/small"]
graders = ["agrees"]
sample = {calls}
early_stop = false
budget_usd = 1000
[prices]
catalogs = []
models.big = {{ input = 10, output = 30 }}
models."mock/small" = {{ input = 1, output = 3 }}
"#
        );
        fs::write(folder.path().join("valite.toml"), config)?;
        let lines = (0..).take(calls).map(|number| {
            let messages = [json!({"role": "user", "content": prose(number, 1000)})];
            let request = json!({"model": "big", "messages": messages});
            json!({"callsite": "a", "request": request, "response": completion()}).to_string()
        });
        fs::write(folder.path().join("calls.jsonl"), lines.collect::<Vec<_>>().join("\n"))?;
        let postgres = Postgres::start()?;
        Ok(Self { postgres, valite: valite.to_owned(), folder, provider })
    }

    fn command(&self, arguments: &[&str]) -> Command {
        let mut command = Command::new(&self.valite);
        command.args(arguments).env("VALITE_STATE", &self.postgres.url);
        command.current_dir(self.folder.path()).stdout(Stdio::null());
        command
    }

    /// Starts workers, and waits until they are ready.
    pub(super) async fn workers(&self, count: usize) -> Result<Vec<Running>, Failure> {
        let mut workers = Vec::new();
        for _ in 0..count {
            let mut worker = Running(self.command(&["worker"]).stderr(Stdio::piped()).spawn()?);
            let ready = spawn_blocking(move || {
                let mut said =
                    BufReader::new(worker.0.stderr.as_mut()?).lines().map_while(Result::ok);
                said.any(|line| line.contains("waiting for work")).then_some(())?;
                Some(worker)
            });
            workers.push(ready.await?.ok_or("a worker did not start")?);
        }
        Ok(workers)
    }

    pub(super) fn replay(&self) -> Result<Running, Failure> {
        Ok(Running(self.command(&["replay", "--distributed"]).spawn()?))
    }

    pub(super) fn requests(&self) -> usize {
        self.provider.requests()
    }

    pub(super) async fn await_requests(&self, count: usize) -> Result<(), Failure> {
        let enough = async {
            while self.requests() < count {
                sleep(Duration::from_millis(5)).await;
            }
        };
        Ok(timeout(Duration::from_mins(2), enough).await?)
    }
}
