use std::{fs::File, io::Write, num::NonZeroUsize, path::PathBuf, sync::Arc};

use valite_core::{Engine, SetupError};
use valite_examples::Failure;
use valite_judge::{
    Rubric,
    calibration::{CalibrationOptions, Labels, PreparedCalibration, PreparedSheet},
};
use valite_providers::import::open_text;

use crate::{
    context::Context,
    exit::{Exit, Outcome},
    filter::FilterArgs,
    sending::SendingArgs,
};

/// Measure whether the judge can be trusted
#[derive(Debug, clap::Args)]
#[command(after_help = "Examples:
  valite calibrate
  valite calibrate --export-sheet sheet.csv
  valite calibrate --labels sheet.csv")]
pub(crate) struct Args {
    /// Also compare the judge with people's labels: a filled-in sheet, or CSV or JSON lines with
    /// `prompt`, `answer_a`, `answer_b` and `label`
    #[arg(long, value_name = "FILE")]
    labels: Option<PathBuf>,
    /// Only write a blinded sheet for people to label, to this new file
    #[arg(long, value_name = "FILE", conflicts_with = "labels")]
    export_sheet: Option<PathBuf>,
    /// Calibrate this rubric of the config, in place of the pairwise judge
    #[arg(long, value_name = "NAME")]
    rubric: Option<String>,
    /// How many calls to take at each callsite [default: 30, or 50 for a sheet]
    #[arg(long, value_name = "N")]
    sample: Option<NonZeroUsize>,
    /// Send nothing, and estimate the calls and their cost
    #[arg(long)]
    dry_run: bool,
    #[command(flatten)]
    filter: FilterArgs,
    #[command(flatten)]
    sending: SendingArgs,
}

impl Args {
    pub(crate) async fn run(self, context: &Context) -> Outcome {
        let mut options = CalibrationOptions::default();
        options.labels = self.labels.map(read_labels).transpose()?;
        options.rubric = self.rubric.map(|name| rubric(context, &name)).transpose()?;
        (options.filter, options.sample) = (self.filter.into(), self.sample.map(usize::from));
        let engine = self.sending.engine(context).await?;
        if let Some(path) = self.export_sheet {
            return export(context, &engine, options, path, self.dry_run).await;
        }
        let prepared = PreparedCalibration::new(&engine, options).await?;
        context.warn(prepared.warnings());
        if self.dry_run {
            context.show(&prepared.estimate().await?)?;
            return Ok(Exit::Done);
        }
        let calibration = prepared.run().await?;
        context.show(&calibration)?;
        Ok(Exit::gate(calibration.passed).unless(calibration.halt.as_ref()))
    }
}

async fn export(
    context: &Context,
    engine: &Engine,
    options: CalibrationOptions,
    path: PathBuf,
    dry_run: bool,
) -> Outcome {
    if path.exists() {
        return Err(
            format!("{} exists and may hold labels; name a new file", path.display()).into()
        );
    }
    let prepared = PreparedSheet::new(engine, options).await?;
    context.warn(prepared.warnings());
    if dry_run {
        context.show(&prepared.estimate().await?)?;
        return Ok(Exit::Done);
    }
    let (sheet, csv) = prepared.run().await?;
    if let Some(csv) = csv {
        let written = File::create_new(&path).and_then(|mut file| file.write_all(&csv));
        written.map_err(|error| format!("cannot write {}: {error}", path.display()))?;
    }
    context.show(&sheet)?;
    Ok(Exit::Done.unless(sheet.halt.as_ref()))
}

fn read_labels(path: PathBuf) -> Result<Labels, Failure> {
    let name = path.display().to_string();
    let text = open_text(path).map_err(|error| format!("cannot read {name}: {error}"))?;
    Ok(Labels::read(text, &name)?)
}

fn rubric(context: &Context, name: &str) -> Result<Arc<Rubric>, SetupError> {
    let rubrics = context.config()?.rubrics;
    let unknown = || SetupError::unknown("rubric", name, rubrics.keys().map(String::as_str));
    Rubric::new(name, rubrics.get(name).ok_or_else(unknown)?.clone()).map(Arc::new)
}
