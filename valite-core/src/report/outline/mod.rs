//! What a result has to say, in no format. The page, Markdown and JUnit are all written from it,
//! so they cannot disagree.

mod calibration;
mod evaluation;
mod gates;
mod promotion;
mod replay;

use serde::Serialize;
use valite_stats::Interval;

use super::{Subject, terminal::Tone};
use crate::{Money, Timestamp, runner::Cause};

#[derive(Default)]
pub(super) struct Outline {
    pub(super) tone: Tone,
    /// The answer, in a sentence.
    pub(super) headline: String,
    /// How far to rely on it, and what to do next.
    pub(super) lead: Vec<String>,
    pub(super) figures: Vec<Figure>,
    /// The one that the decision rests on comes first.
    pub(super) tables: Vec<Table>,
    pub(super) estimates: Vec<Estimate>,
    pub(super) checks: Vec<Check>,
    /// The terms that it was run on.
    pub(super) facts: Vec<(&'static str, String)>,
    /// The commands that reproduce it.
    pub(super) commands: Vec<String>,
}

/// A figure that is worth large type.
pub(super) struct Figure {
    pub(super) label: &'static str,
    pub(super) value: String,
    pub(super) note: String,
}

impl Figure {
    fn new(label: &'static str, value: impl Into<String>, note: impl Into<String>) -> Self {
        Self { label, value: value.into(), note: note.into() }
    }
}

pub(super) struct Table {
    pub(super) title: &'static str,
    /// How to read it.
    pub(super) note: &'static str,
    /// A heading that starts with `>` is of figures.
    pub(super) headings: &'static [&'static str],
    pub(super) rows: Vec<Vec<Cell>>,
}

impl Table {
    /// Each heading, with whether it is of figures.
    pub(super) fn columns(&self) -> impl Iterator<Item = (&'static str, bool)> {
        self.headings.iter().map(|it| (it.trim_start_matches('>'), it.starts_with('>')))
    }
}

pub(super) struct Cell {
    pub(super) text: String,
    /// A verdict has one.
    pub(super) tone: Option<Tone>,
}

impl Cell {
    fn verdict(word: impl Into<String>, tone: Tone) -> Self {
        Self { text: word.into(), tone: Some(tone) }
    }
}

impl From<String> for Cell {
    fn from(text: String) -> Self {
        Self { text, tone: None }
    }
}

impl From<&str> for Cell {
    fn from(text: &str) -> Self {
        text.to_owned().into()
    }
}

/// A candidate's quality and cost against the baseline's, for the charts.
pub(super) struct Estimate {
    pub(super) label: String,
    pub(super) candidate: String,
    pub(super) verdict: String,
    pub(super) tone: Tone,
    pub(super) difference: Option<f64>,
    pub(super) interval: Interval,
    pub(super) margin: f64,
    /// The cost of a call: the baseline's, and the candidate's.
    pub(super) costs: Option<(Money, Money)>,
}

/// One verdict of a run: on a candidate at a callsite, on a gate, or on a judge.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Check {
    /// The callsite, slice or judge that it belongs to.
    #[serde(skip)]
    pub group: String,
    /// Its name there.
    #[serde(skip)]
    pub name: String,
    /// What it means for the run. A check that neither passes nor stands in the way is neutral.
    #[serde(skip)]
    pub tone: Tone,
    /// The verdict and its figures, for people.
    pub summary: String,
    /// The same as the run's own JSON has it.
    #[serde(flatten)]
    pub result: serde_json::Value,
}

impl Check {
    fn new(group: &str, name: &str, tone: Tone, summary: String, result: &impl Serialize) -> Self {
        let result = serde_json::to_value(result).unwrap_or_default();
        Self { group: group.to_owned(), name: name.to_owned(), tone, summary, result }
    }
}

impl Subject {
    pub(super) fn outline(&self) -> Outline {
        let mut outline = match self {
            Self::Replay(it) => replay::outline(it),
            Self::Evaluation(it) => evaluation::outline(it),
            Self::Calibration(it) => calibration::outline(it),
            Self::Promotion(it) => promotion::outline(it),
        };
        outline.tables.retain(|table| !table.rows.is_empty());
        outline.facts.retain(|(_, value)| !value.is_empty());
        if let (false, halt) = self.progress() {
            let why = match halt.map(|halt| halt.cause) {
                Some(Cause::Budget) => "The budget ran out. Raise `budget_usd`, and run",
                Some(Cause::Setup) => "A key or a model was refused. Fix that, and run",
                Some(Cause::Outage) => "A provider or the state was unavailable. Run",
                _ => "Run",
            };
            outline.tone = Tone::Doubtful;
            outline.headline.insert_str(0, "Stopped early. So far: ");
            outline.lead.insert(0, format!("{why} the same command to resume."));
        }
        outline
    }
}

/// A time to the minute.
pub(super) fn minute(time: Timestamp) -> String {
    time.strftime("%Y-%m-%d %H:%M UTC").to_string()
}

fn spent(usd: Option<Money>) -> String {
    usd.map_or_else(|| "unknown".to_owned(), |usd| usd.to_string())
}

fn list(parts: impl IntoIterator<Item = impl ToString>) -> String {
    parts.into_iter().map(|part| part.to_string()).collect::<Vec<_>>().join(", ")
}

/// A name as one word of a shell command. Commands are shown to be pasted, and logs choose names.
fn word(name: &str) -> String {
    let plain = |c: char| c.is_ascii_alphanumeric() || "-_./:@".contains(c);
    if !name.is_empty() && name.chars().all(plain) {
        return name.to_owned();
    }
    format!("'{}'", name.replace('\'', r"'\''"))
}
