use std::{
    fs::File,
    io::{self, Write},
    path::{self, Path, PathBuf},
    sync::Arc,
};

use valite_core::{SetupError, store::MemoryStore};
use valite_examples::{Config, Failure, Setup, starter::Starter};

use crate::{
    console,
    context::Context,
    exit::{Exit, Outcome},
    filter::FilterArgs,
};

/// Write a commented valite.toml from what your logs hold
///
/// It goes where --config says.
#[derive(Debug, clap::Args)]
#[command(after_help = "Example:\n  valite init 'logs/*.jsonl'")]
pub(crate) struct Args {
    /// The logs: files, folders or globs. Quote a glob to keep it one
    #[arg(required = true)]
    files: Vec<PathBuf>,
    /// A price catalog to use in place of the public ones (may be repeated)
    #[arg(long, value_name = "FILE|URL")]
    catalog: Vec<PathBuf>,
    /// Replace the config if there is one
    #[arg(long)]
    force: bool,
    /// Print the config, and write no file
    #[arg(long, conflicts_with = "force")]
    print: bool,
    #[command(flatten)]
    filter: FilterArgs,
}

impl Args {
    pub(crate) async fn run(self, context: &Context) -> Outcome {
        let path = context.config.as_deref().unwrap_or(Path::new(Config::USUAL_PATH));
        let shown = path.display().to_string();
        if !self.print && !self.force && path.exists() {
            let fix = "see a new one with --print, or replace it with --force";
            return Err(SetupError::new(format!("{shown} is there already; {fix}")).into());
        }
        let captures = as_seen_from(path, &self.files)?;
        let catalogs = Some(as_seen_from(path, &self.catalog)?).filter(|it| !it.is_empty());

        let mut config = Config { captures: self.files, ..Config::default() };
        config.prices.catalogs.clone_from(&catalogs);
        let setup = Setup::new(config, Arc::new(MemoryStore::default())).await?;
        let mut survey = setup.engine()?.build()?.survey(&self.filter.into()).await?;
        // A config gets committed, and a section in it would let the name into the state too.
        survey.triage.callsites.retain(|site| setup.privacy.redact_text(&site.name) == site.name);
        let starter = Starter::new(shown, captures, catalogs, survey, &setup.prices);

        if self.print && !context.json {
            write!(io::stdout(), "{starter}")?;
            console::warn(&starter.warnings);
            return Ok(Exit::Done);
        }
        if !self.print {
            let file = if self.force { File::create(path) } else { File::create_new(path) };
            let written = file.and_then(|mut file| file.write_all(starter.to_string().as_bytes()));
            written.map_err(|error| format!("cannot write {}: {error}", starter.config))?;
        }
        context.show(&starter)?;
        Ok(Exit::Done)
    }
}

/// How the config at `config` must name these inputs, since its paths start from its own folder.
fn as_seen_from(config: &Path, inputs: &[PathBuf]) -> Result<Vec<String>, Failure> {
    let is_here = config.parent().is_none_or(|it| it == Path::new("") || it == Path::new("."));
    let name = |input: &PathBuf| {
        let is_path = input.to_str().is_none_or(|text| text != "-" && !text.contains("://"));
        let input = if is_path && !is_here { path::absolute(input)? } else { input.clone() };
        let not_text = |name| format!("{} is not UTF-8; rename it", Path::new(&name).display());
        Ok(input.into_os_string().into_string().map_err(not_text)?)
    };
    inputs.iter().map(name).collect()
}
