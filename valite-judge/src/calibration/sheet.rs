//! A blinded sheet for people to label in a spreadsheet.

use std::{collections::BTreeSet, fmt, sync::Arc};

use futures_util::FutureExt;
use valite_core::{
    Digest, Engine, Hasher, Output, Prompt, SetupError, ToolCall, Warning,
    calibration::{Sheet, Specimen},
    engine::EngineError,
    estimate::DryRun,
    prompt::Part,
    sample::Replayable,
};
use valite_stats::scorecard::FEWEST_LABELS;

use super::{
    CalibrationOptions,
    desk::{self, Desk, Notes},
    plan::{self, NO_CALLS},
};
use crate::{Rubric, blind::Blinded, both_orders::same};

/// Enough to leave [`FEWEST_LABELS`] once identical answers are left out.
const USUAL_ROWS: usize = 50;
/// A spreadsheet's cell holds 32,767 UTF-16 units, and a character may take two.
const LONGEST_CELL: usize = 16_000;
/// Begins the id of each row, so that no spreadsheet takes one for a number.
pub(super) const ID_PREFIX: &str = "valite-";

const NO_RIVAL: &str =
    "a pair needs a second answer; set `candidates` or `incumbent` under [replay]";

/// A sheet that is ready to be made. Making the plan sends nothing.
///
/// Each row has a captured answer and a candidate's, as the judge will meet them, or with no
/// candidates the incumbent's. For a rubric it has one of the two.
pub struct PreparedSheet {
    engine: Engine,
    rubric: Option<Arc<Rubric>>,
    rows: Vec<Row>,
    models: BTreeSet<String>,
    warnings: Vec<Warning>,
}

struct Row {
    call: Replayable,
    callsite: String,
    incumbent: Option<String>,
    rival: Option<String>,
    swapped: bool,
}

impl PreparedSheet {
    /// Samples the logs, and checks the settings.
    pub async fn new(engine: &Engine, options: CalibrationOptions) -> Result<Self, EngineError> {
        let CalibrationOptions { filter, sample, rubric, .. } = options;
        let (samples, mut warnings) =
            plan::sample(engine, &filter, sample.unwrap_or(USUAL_ROWS)).await?;
        let mut rows = Vec::new();
        for sample in &samples {
            let callsite = &sample.callsite.name;
            let settings = engine.replay_config(Some(callsite));
            let mut rivals = settings.candidates.iter().cycle();
            for call in sample.calls() {
                let mut coin = Hasher::new("sheet");
                let coin = coin.number(engine.seed()).field(call.identity().0).finish().prefix();
                let swapped = coin.is_multiple_of(2);
                let rival = rivals.next().or(settings.incumbent.as_ref()).cloned();
                let rival = rival.filter(|_| swapped || rubric.is_none());
                if rival.is_some() || rubric.is_some() {
                    let (call, callsite) = (call.clone(), callsite.clone());
                    let incumbent = settings.incumbent.clone();
                    rows.push(Row { call, callsite, incumbent, rival, swapped });
                }
            }
        }
        if rows.is_empty() {
            return Err(
                SetupError::new(if samples.is_empty() { NO_CALLS } else { NO_RIVAL }).into()
            );
        }
        let models = rows.iter().filter_map(|row| row.rival.clone()).collect();
        warnings.extend(desk::price_warnings(engine, &models)?);
        Ok(Self { engine: engine.clone(), rubric, rows, models, warnings })
    }

    /// What to know before spending. The result repeats them.
    pub fn warnings(&self) -> &[Warning] {
        &self.warnings
    }

    /// Works out what [`run`](Self::run) would send and cost. Nothing is sent.
    pub async fn estimate(&self) -> Result<DryRun, EngineError> {
        let (_, Notes { mut unsent, .. }) = self.gather(true).await?;
        unsent.warnings.clone_from(&self.warnings);
        Ok(unsent)
    }

    /// Gets the answers and keeps them with the state. Returns the CSV too, unless it ended early.
    pub async fn run(&self) -> Result<(Sheet, Option<Vec<u8>>), EngineError> {
        let (mut specimens, notes) = self.gather(false).await?;
        let (rows, mut warnings) = (specimens.len() as u64, self.warnings.clone());
        let halt = notes.halt.or(notes.outage.filter(|_| rows < FEWEST_LABELS));
        let rubric = self.rubric.as_deref().map(|it| valite_core::Grader::name(it).to_owned());
        if halt.is_some() {
            return Ok((Sheet { rows: 0, rubric, halt, spent_usd: notes.spent, warnings }, None));
        }
        if rows < FEWEST_LABELS {
            let left_out = self.rows.len() - specimens.len();
            let message = format!(
                "a scorecard needs {FEWEST_LABELS} labels; raise --sample or capture more traffic. \
                 Calls left out for no second answer, or the same one: {left_out}"
            );
            warnings.push(Warning::new("few_labels", message));
        }
        specimens.sort_by_cached_key(Specimen::key);
        self.engine.keep_specimens(&specimens).await?;
        let csv = self.write(&specimens).map_err(SetupError::new)?;
        Ok((Sheet { rows, rubric, halt, spent_usd: notes.spent, warnings }, Some(csv)))
    }

    async fn gather(&self, dry: bool) -> Result<(Vec<Specimen>, Notes), EngineError> {
        let mut run = Hasher::new("sheet");
        for Row { call, rival, .. } in &self.rows {
            run.field(call.identity().0).field(rival.as_deref().unwrap_or_default());
        }
        let run = format!("sheet-{}", run.finish().short());
        let calls = self.rows.iter().map(|row| &row.call).collect();
        let desk = Desk::open(&self.engine, &run, calls, &self.models, dry).await?;
        let tasks = self.rows.iter().map(|row| self.fill(row, &desk).boxed()).collect();
        let (specimens, notes) = desk.work(tasks).await?;
        Ok((specimens.into_iter().flatten().flatten().collect(), notes))
    }

    async fn fill(&self, row: &Row, desk: &Desk) -> Option<Specimen> {
        let Row { call, callsite, incumbent, rival, swapped } = row;
        let mut answers = vec![call.output()?.clone()];
        if let Some(rival) = rival {
            let (clerk, prompt) = (desk.clerk(call, Some(callsite)), Arc::new(call.prompt()));
            let answer = clerk.regenerate(rival, &prompt, incumbent.as_deref()).await.ok()?;
            if self.rubric.is_none() && same(&answers[0], &answer) {
                return None;
            }
            answers.insert(usize::from(!swapped), answer);
            answers.truncate(if self.rubric.is_some() { 1 } else { 2 });
        }
        let authors = incumbent.iter().chain(rival).cloned().collect();
        Some(Specimen { call: call.clone(), callsite: Some(callsite.clone()), answers, authors })
    }

    fn write(&self, specimens: &[Specimen]) -> csv::Result<Vec<u8>> {
        // Without the byte-order mark, Excel takes the file for a legacy code page.
        let mut bytes = Vec::from("\u{feff}");
        let mut sheet =
            csv::WriterBuilder::new().quote_style(csv::QuoteStyle::Always).from_writer(&mut bytes);
        let answers: &[_] =
            if self.rubric.is_some() { &["answer"] } else { &["answer_a", "answer_b"] };
        sheet.write_record([&["id", "label", "criteria", "conversation"], answers].concat())?;
        for specimen in specimens {
            let (prompt, authors) = (specimen.call.prompt(), &specimen.authors);
            let authors: Vec<_> = authors.iter().map(String::as_str).collect();
            let texts = match &specimen.answers[..] {
                [a, b] => shown(&Blinded::new(&prompt, [a, b], &authors)),
                [answer, ..] => shown(&Blinded::new(&prompt, [answer], &authors)),
                [] => continue,
            };
            let cells = [id(&specimen.key()), String::new(), self.criteria(specimen)];
            sheet.write_record(cells.into_iter().chain(texts).map(cell))?;
        }
        sheet.flush()?;
        drop(sheet);
        Ok(bytes)
    }

    fn criteria(&self, specimen: &Specimen) -> String {
        let Some(rubric) = &self.rubric else {
            let settings = self.engine.replay_config(specimen.callsite.as_deref());
            return settings.criteria.unwrap_or_default();
        };
        let lines = (rubric.criteria().iter())
            .map(|(name, it)| format!("{name}, at least {} of 5: {}", it.minimum, it.description));
        lines.collect::<Vec<_>>().join("\n")
    }
}

/// The id of a row.
pub(super) fn id(key: &Digest) -> String {
    format!("{ID_PREFIX}{:016x}", key.prefix())
}

/// The conversation, and then each answer.
fn shown<const N: usize>(Blinded { prompt, answers }: &Blinded<'_, N>) -> Vec<String> {
    [conversation(prompt)].into_iter().chain(answers.iter().map(|it| answer(it))).collect()
}

fn conversation(prompt: &Prompt) -> String {
    let tools = prompt.tools.iter().map(|tool| {
        format!("offered tool: {} {}", tool.name, tool.description.as_deref().unwrap_or_default())
    });
    let turns = prompt.messages.iter().map(|message| {
        let parts = message.parts.iter().map(|part| match part {
            Part::Text(text) | Part::ToolResult(text) => text.clone(),
            Part::ToolCall(call) => tool_call(call),
            Part::Attachment(_) | Part::Other(_) => "[content that cannot be shown]".to_owned(),
        });
        format!("{}: {}", message.role.as_str(), parts.collect::<Vec<_>>().join("\n"))
    });
    tools.chain(turns).collect::<Vec<_>>().join("\n\n")
}

fn answer(output: &Output) -> String {
    let text = Some(output.text.clone()).filter(|text| !text.is_empty());
    text.into_iter().chain(output.tool_calls.iter().map(tool_call)).collect::<Vec<_>>().join("\n")
}

fn tool_call(ToolCall { name, arguments }: &ToolCall) -> String {
    format!("calls {name}({arguments})")
}

/// Text that fits a cell, and that no spreadsheet takes for a formula, a number or a date.
fn cell(mut text: String) -> String {
    let length = text.chars().count();
    if length > LONGEST_CELL {
        let at = |chars| text.char_indices().nth(chars).map_or(0, |(at, _)| at);
        let middle = at(LONGEST_CELL / 2)..at(length - LONGEST_CELL / 2);
        text.replace_range(middle, &format!("\n[{} characters left out]\n", length - LONGEST_CELL));
    }
    if text.starts_with(|first: char| !first.is_alphabetic() && !"{[".contains(first)) {
        text.insert(0, '\'');
    }
    text
}

impl fmt::Debug for PreparedSheet {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("PreparedSheet").field("rows", &self.rows.len()).finish_non_exhaustive()
    }
}
