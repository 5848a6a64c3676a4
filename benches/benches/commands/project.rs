//! A folder with logs and a config, and a provider on loopback.

use std::{
    fs::{self, File},
    io::{BufWriter, Write},
    path::{Path, PathBuf},
    time::Duration,
};

use serde_json::Value;
use tempfile::TempDir;
use tokio::runtime::{self, Runtime};
use valite_benches::{
    ledger,
    mock::Mock,
    traffic::{GRADER, Traffic, completion, fresh_answer},
};
use valite_providers::store::SqlStore;

use crate::{
    Result,
    meter::{self, Used},
};

pub(crate) struct Project {
    pub(crate) timings: Vec<(&'static str, Used)>,
    valite: PathBuf,
    folder: TempDir,
    provider: Mock,
    runtime: Runtime,
}

impl Project {
    pub(crate) fn new(valite: &Path) -> Result<Self> {
        let answer = |request: &str| {
            completion(&fresh_answer(request, request.contains("json_schema")), request.len())
        };
        let runtime =
            runtime::Builder::new_multi_thread().worker_threads(1).enable_all().build()?;
        let provider = runtime.block_on(Mock::start(Duration::ZERO, answer))?;
        // The system's own temporary folder may be in memory.
        let folder = TempDir::new_in(env!("CARGO_TARGET_TMPDIR"))?;
        Ok(Self { timings: Vec::new(), valite: valite.to_owned(), folder, provider, runtime })
    }

    /// Writes so many `calls`, and a config that replays a `sample` of each callsite's.
    pub(crate) fn capture(&self, traffic: Traffic, calls: usize, sample: usize) -> Result {
        let mut log = BufWriter::new(File::create(self.folder.path().join("calls.jsonl"))?);
        for number in 0..calls {
            serde_json::to_writer(&mut log, &traffic.exchange(number).capture())?;
            writeln!(log)?;
        }
        // Otherwise the first command would share the disk with this.
        log.into_inner()?.sync_all()?;
        self.write(
            "prices.json",
            r#"{"big": {"input_cost_per_token": 1e-5, "output_cost_per_token": 3e-5}}"#,
        )?;
        let url = self.provider.url();
        let config = format!(
            r#"captures = ["calls.jsonl"]
providers.mock = {{ base_url = "{url}", concurrency = 64 }}
triage.min_share = 0
tenants."*".consent = true
[replay]
candidates = ["mock/small"]
graders = ["{GRADER}"]
sample = {sample}
early_stop = false
budget_usd = 100000
[prices]
catalogs = ["prices.json"]
models.big = {{ input = 10, output = 30 }}
models."mock/small" = {{ input = 1, output = 3 }}
[aliases.support]
model = "mock/big"
scorecard = {{ compliance = 0.9, margin = 0.1, p95_ms = 60000, cheaper = true }}
"#
        );
        self.write("valite.toml", &config)
    }

    pub(crate) fn write(&self, file: &str, text: &str) -> Result {
        Ok(fs::write(self.folder.path().join(file), text)?)
    }

    pub(crate) fn lengthen_ledger(&self, length: usize) -> Result {
        self.runtime.block_on(async {
            let store =
                SqlStore::open(&self.folder.path().join(".valite").to_string_lossy()).await?;
            ledger::lengthen(&store, length).await?;
            store.close().await;
            Ok(())
        })
    }

    pub(crate) fn run(&self, command: &str) -> Result<Used> {
        meter::run(&self.valite, command, self.folder.path())
    }

    /// Runs `command` with further `options`, for a row of the table.
    pub(crate) fn time(&mut self, command: &'static str, options: &str) -> Result {
        let used = self.run(format!("{command} {options}").trim())?;
        self.timings.push((command, used));
        Ok(())
    }

    /// The value at a JSON pointer in what the last command printed.
    pub(crate) fn printed(&self, pointer: &str) -> Result<Value> {
        let mut json: Value =
            serde_json::from_slice(&fs::read(self.folder.path().join(meter::OUTPUT))?)?;
        Ok(json.pointer_mut(pointer).ok_or(format!("the result has no {pointer}"))?.take())
    }

    /// Checks that the last command did all its work, since doing less would be quicker.
    pub(crate) fn counted(&self, pointer: &str, expected: usize) -> Result {
        match self.printed(pointer)? {
            found if found == expected => Ok(()),
            found => Err(format!("{pointer} is {found}, and not {expected}").into()),
        }
    }
}
