//! One row for each item, in the order that they were used, for spreadsheets and scripts.

use std::{
    borrow::Cow,
    io::{self, Write},
};

use serde::Serialize;

use super::{Report, text};
use crate::evidence::{Answer, Item};

/// Writes each item as a line of JSON, with its text exactly as it is stored.
pub fn jsonl(report: &Report, mut out: impl Write) -> io::Result<()> {
    #[derive(Serialize)]
    struct Line<'a> {
        run: &'a str,
        #[serde(flatten)]
        item: &'a Item,
    }
    let run = report.subject.grounds().id();
    report
        .evidence
        .items
        .iter()
        .try_for_each(|item| writeln!(out, "{}", text::inert_json(&Line { run, item })?))
}

/// Writes each item as a row of CSV. No cell is a formula, and an unknown figure is empty.
pub fn csv(report: &Report, out: impl Write) -> io::Result<()> {
    let mut writer = ::csv::WriterBuilder::new();
    // Quotes keep a semicolon from starting a cell where that is the usual separator.
    let mut writer = writer.quote_style(::csv::QuoteStyle::NonNumeric).from_writer(out);
    let sides = ["baseline", "candidate"];
    let of_answers = sides.iter().flat_map(|side| ANSWER.map(|(name, _)| format!("{side}_{name}")));
    let of_item = ["run"].into_iter().chain(ITEM.map(|(name, _)| name)).map(str::to_owned);
    writer.write_record(of_item.chain(of_answers))?;

    let run = report.subject.grounds().id();
    for item in &report.evidence.items {
        let answers = [&item.baseline, &item.candidate].into_iter().flat_map(|answer| {
            ANSWER.map(|(_, cell)| answer.as_ref().map(cell).unwrap_or_default())
        });
        let own = [words(run)].into_iter().chain(ITEM.map(|(_, cell)| cell(item)));
        writer.write_record(own.chain(answers))?;
    }
    writer.flush()
}

type Column<T> = (&'static str, fn(&T) -> String);

const ITEM: [Column<Item>; 12] = [
    ("id", |it| words(&text::name(it))),
    ("callsite", |it| words(&it.callsite)),
    ("tenant", |it| words(it.tenant.as_deref().unwrap_or_default())),
    ("model", |it| words(&it.model)),
    ("outcome", |it| text::outcome(it.outcome).to_owned()),
    ("difference", |it| {
        number((it.difference.lo() >= it.difference.hi()).then_some(it.difference.lo()))
    }),
    ("reason", |it| words(it.reason.as_ref().map_or("", |reason| &reason.kind))),
    ("detail", |it| words(it.reason.as_ref().map_or("", |reason| &reason.detail))),
    ("votes", |it| lines(it.votes.iter().map(|vote| text::preference(vote.preference).into()))),
    ("vote_reasons", |it| lines(it.votes.iter().map(|vote| vote.reason.as_str().into()))),
    ("prompt", |it| {
        lines(it.messages.iter().map(|it| format!("{}: {}", it.role.as_str(), it.text).into()))
    }),
    ("call", |it| it.call.to_string()),
];

const ANSWER: [Column<Answer>; 7] = [
    ("text", |it| words(&text::answer(&it.output))),
    ("violation", |it| it.violation.as_ref().map_or("", |it| it.kind.as_str()).to_owned()),
    ("grades", |it| {
        lines(it.grades.iter().map(|it| format!("{}: {}", it.grader, it.score).into()))
    }),
    ("latency_ms", |it| number(it.latency_ms)),
    ("input_tokens", |it| number(it.usage.map(|usage| usage.input_tokens))),
    ("output_tokens", |it| number(it.usage.map(|usage| usage.output_tokens))),
    ("cost_usd", |it| number(it.cost_usd.map(|usd| usd.dollars().normalize()))),
];

fn number(figure: Option<impl ToString>) -> String {
    figure.map(|figure| figure.to_string()).unwrap_or_default()
}

fn lines<'a>(parts: impl Iterator<Item = Cow<'a, str>>) -> String {
    words(&parts.filter(|part| !part.is_empty()).collect::<Vec<_>>().join("\n"))
}

/// Text that a spreadsheet would evaluate gets an apostrophe before it.
fn words(text: &str) -> String {
    let text = text::visible(text);
    let is_formula = text.trim_start().starts_with(['=', '+', '-', '@', '＝', '＋', '－', '＠']);
    if is_formula || text.starts_with('\t') { format!("'{text}") } else { text.into_owned() }
}
