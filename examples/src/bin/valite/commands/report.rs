use std::{
    fs::{self, File},
    io::{self, BufWriter, Seek, Write},
    path::{Path, PathBuf},
};

use clap::ValueEnum;
use serde::Serialize;
use valite_core::{
    SetupError, Warning,
    report::{
        self, Kind, Report,
        figures::count,
        terminal::{Page, Terminal},
    },
};
use valite_examples::Failure;

use crate::{
    console,
    context::Context,
    exit::{Exit, Outcome},
};

/// Write a run as a web page, Markdown, JUnit XML, CSV or JSON lines
#[derive(Debug, clap::Args)]
#[command(after_help = "Example:\n  valite report --out report.html\n  \
    valite report 3fa85f645717 --format markdown --no-text")]
pub(crate) struct Args {
    /// A replay, evaluation, calibration or promotion [default: the last in `valite runs`]
    run: Option<String>,
    /// What to write [default: what --out ends in, or else markdown]
    #[arg(long, ignore_case = true)]
    format: Option<Format>,
    /// Where to write it. A file that is there is replaced [default: standard output]
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
    /// Leave out prompts, answers, and what graders and judges said of them
    #[arg(long)]
    no_text: bool,
}

#[derive(Clone, Copy, Debug, Serialize, ValueEnum)]
#[serde(rename_all = "snake_case")]
pub(super) enum Format {
    /// One page with charts and every answer, which loads nothing
    #[value(alias = "htm")]
    Html,
    /// A summary for a pull request
    #[value(alias = "md")]
    Markdown,
    /// A test case for each verdict
    #[value(alias = "xml")]
    Junit,
    /// A row for each item
    Csv,
    /// A line for each item
    #[value(alias = "ndjson")]
    Jsonl,
}

impl Format {
    fn write(self, report: &Report, out: impl Write) -> io::Result<()> {
        match self {
            Self::Html => report::html(report, out),
            Self::Markdown => report::markdown(report, out),
            Self::Junit => report::junit(report, out),
            Self::Csv => report::csv(report, out),
            Self::Jsonl => report::jsonl(report, out),
        }
    }

    fn render(self, report: &Report) -> Result<String, Failure> {
        let mut text = Vec::new();
        self.write(report, &mut text)?;
        Ok(String::from_utf8(text)?)
    }

    /// Writes a file, and gives its size. An earlier one stands until the new one is whole.
    pub(super) fn save(self, report: &Report, path: &Path) -> Result<u64, SetupError> {
        let save = || -> io::Result<u64> {
            let mut draft = BufWriter::new(tempfile::tempfile()?);
            self.write(report, &mut draft)?;
            let mut draft = draft.into_inner()?;
            draft.rewind()?;
            path.parent().map_or(Ok(()), fs::create_dir_all)?;
            io::copy(&mut draft, &mut File::create(path)?)
        };
        save().map_err(|error| SetupError::new(format!("cannot write {}: {error}", path.display())))
    }
}

#[derive(Serialize)]
struct Written<'a> {
    run: &'a str,
    kind: Kind,
    format: Format,
    out: Option<String>,
    bytes: u64,
    items: u64,
    withheld: u64,
    text: bool,
    /// The report itself, if it went to no file.
    #[serde(skip_serializing_if = "Option::is_none")]
    content: Option<String>,
    warnings: Vec<Warning>,
}

impl Args {
    pub(crate) async fn run(self, context: &Context) -> Outcome {
        let out = self.out.filter(|path| path != Path::new("-"));
        let implied = || Format::from_str(out.as_ref()?.extension()?.to_str()?, true).ok();
        let format = self.format.or_else(implied).unwrap_or(Format::Markdown);
        let report = context.state_engine().await?.report(self.run.as_deref()).await?;
        let report = if self.no_text { report.without_text() } else { report };
        let warnings = Vec::from_iter(report.gaps());

        let (bytes, inline) = if let Some(path) = &out {
            (format.save(&report, path)?, None)
        } else {
            let text = format.render(&report)?;
            if !context.json {
                console::warn(&warnings);
                io::stdout().write_all(text.as_bytes())?;
                return Ok(Exit::Done);
            }
            (text.len() as u64, Some(text))
        };
        context.show(&Written {
            run: report.subject().id(),
            kind: report.subject().kind(),
            format,
            bytes,
            items: report.evidence().items.len() as u64,
            withheld: report.evidence().erased,
            text: !self.no_text,
            content: inline,
            out: out.map(|path| path.display().to_string()),
            warnings,
        })?;
        Ok(Exit::Done)
    }
}

impl Terminal for Written<'_> {
    fn write(&self, page: &mut Page) {
        let (Self { kind, run, .. }, items) = (self, count(self.items, "item"));
        let out = self.out.as_deref().unwrap_or_default();
        page.text(&format!("Wrote {kind} {run}, with {items}, to {out}."));
    }

    fn warnings(&self) -> &[Warning] {
        &self.warnings
    }
}
