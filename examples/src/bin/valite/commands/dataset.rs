use std::{
    io::{self, BufWriter, Write},
    path::PathBuf,
};

use clap::ArgGroup;
use valite_core::{
    dataset::{Class, Recipe},
    report::json_line,
};
use valite_providers::import::{CaseFile, export_case};

use crate::{
    console,
    context::Context,
    exit::{Exit, Outcome},
    filter::FilterArgs,
};

/// Build, list and export the versioned datasets that models are evaluated on
#[derive(Debug, clap::Args)]
#[command(after_help = "Example:\n  valite dataset build support --golden golden.jsonl")]
pub(crate) struct Args {
    #[command(subcommand)]
    action: Action,
}

#[derive(Debug, clap::Subcommand)]
enum Action {
    Build(Build),
    /// List every version of every dataset, the newest first
    #[command(after_help = "Example:\n  valite dataset list")]
    List,
    /// Print a dataset's redacted items as cases, one JSON object a line
    #[command(after_help = "Example:\n  valite dataset export support > cases.jsonl")]
    Export {
        /// The dataset. With no version, the one that was built last
        #[arg(value_name = "NAME[@VERSION]")]
        dataset: String,
    },
}

/// Build a version from written cases and a sample of the logs. Nothing is sent
#[derive(Debug, clap::Args)]
#[command(after_help = "Example:\n  \
    valite dataset build support --golden golden.jsonl --production 300 --starter")]
#[command(group(
    ArgGroup::new("items")
        .args(["golden", "adversarial", "starter", "production"])
        .required(true)
        .multiple(true)
))]
struct Build {
    /// The dataset's name
    name: String,
    /// Cases that pin down the right behaviour (may be repeated)
    #[arg(long, value_name = "FILE")]
    golden: Vec<PathBuf>,
    /// Cases that provoke the wrong behaviour (may be repeated)
    #[arg(long, value_name = "FILE")]
    adversarial: Vec<PathBuf>,
    /// Add the bundled, synthetic adversarial cases
    #[arg(long)]
    starter: bool,
    /// Sample so many calls from the logs: typical ones and edge cases
    #[arg(long, value_name = "N")]
    production: Option<usize>,
    #[command(flatten)]
    filter: FilterArgs,
}

impl Args {
    pub(crate) async fn run(self, context: &Context) -> Outcome {
        match self.action {
            Action::Build(build) => return build.run(context).await,
            Action::List => {
                context.show(&context.state_engine().await?.datasets().await?)?;
            }
            Action::Export { dataset } => {
                let dataset = context.state_engine().await?.dataset(&dataset).await?;
                let mut out = BufWriter::new(io::stdout());
                for item in &dataset.items {
                    writeln!(out, "{}", json_line(&export_case(item))?)?;
                }
                out.flush()?;
                console::warn(dataset.warning().as_slice());
            }
        }
        Ok(Exit::Done)
    }
}

impl Build {
    async fn run(self, context: &Context) -> Outcome {
        let golden = self.golden.iter().map(|file| CaseFile::read(file, Class::Golden));
        let adversarial = self.adversarial.iter().map(|it| CaseFile::read(it, Class::Adversarial));
        let (mut recipe, mut warnings) = (Recipe::default(), Vec::new());
        for file in golden.chain(adversarial).chain(self.starter.then(CaseFile::starter)) {
            let file = file?;
            recipe.cases.extend(file.cases);
            warnings.extend(file.warnings);
        }
        recipe.production = self.production.unwrap_or_default();
        recipe.filter = self.filter.into();
        let engine = match recipe.production {
            0 => {
                let config = context.config_or_defaults()?;
                Context::offline_engine(config, context.store().await?).await?
            }
            _ => context.engine().await?,
        };
        let mut built = engine.build_dataset(&self.name, recipe).await?;
        built.warnings.extend(warnings);
        context.show(&built)?;
        Ok(Exit::Done)
    }
}
