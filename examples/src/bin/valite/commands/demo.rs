use std::{
    fs,
    path::{Path, PathBuf},
};

use futures_util::TryStreamExt;
use valite_core::{CaptureSource, Filter, provider::ModelInfo, replay::ReplayOptions};
use valite_examples::{Config, Setup};
use valite_providers::{import::LogFiles, recorded::Recorded};

use super::report::Format;
use crate::{
    console,
    context::Context,
    exit::{Exit, Outcome},
};

const CONFIG: &str = include_str!("../../../../demo/valite.toml");
const TRAFFIC: &str = include_str!("../../../../demo/traffic.jsonl");
const ANSWERS: &str = include_str!("../../../../demo/candidate.jsonl");

const OPENING: &str = "\
A support desk runs on SmolLM2-360M. Would SmolLM2-135M do? The answers and latencies were recorded
from those two models, so nothing is sent. The prices are illustrative.

";
const CLOSING: &str = "
To ask the same of your own traffic:
  valite triage LOGS...     see where the money goes
  valite init LOGS...       write a valite.toml, and choose candidates in it
  valite replay --dry-run   see what an answer would cost
  valite replay
";

/// Replay bundled traffic on a recorded model, with no key and no network
#[derive(Debug, clap::Args)]
#[command(
    after_help = "Example:\n  valite demo --html report.html\n  valite demo --state demo-state   # keeps the run"
)]
pub(crate) struct Args {
    /// Also write the run's report to this file, as a web page
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,
}

impl Args {
    pub(crate) async fn run(self, context: &Context) -> Outcome {
        let folder = tempfile::tempdir()?;
        let config = Config { base: folder.path().to_owned(), ..Config::parse(CONFIG, "demo")? };
        fs::write(folder.path().join("traffic.jsonl"), TRAFFIC)?;
        let candidate = recorded(&folder.path().join("candidate.jsonl")).await?;
        let setup = Setup::new(config, context.store_if_named().await?).await?;
        let engine = setup.engine()?.provider(candidate).build()?;

        console::tell(OPENING);
        let replay = engine.replay(&ReplayOptions::default()).await?;
        context.show(&replay)?;
        if let Some(path) = &self.html {
            Format::Html.save(&engine.report(Some(&replay.run)).await?, path)?;
            console::tell(&format!("\nThe report is in {}.\n", path.display()));
        }
        console::tell(CLOSING);
        Ok(Exit::Done)
    }
}

async fn recorded(path: &Path) -> Result<Recorded, valite_examples::Failure> {
    fs::write(path, ANSWERS)?;
    let exchanges: Vec<_> = LogFiles::new([path]).calls(&Filter::default()).try_collect().await?;
    Ok(Recorded::new(ModelInfo::new("recorded", "smollm2-135m"), exchanges))
}
