//! A summary that fits a pull request's comment.

mod escape;

use std::io::{self, Write};

use self::escape::{block, inline};
use super::{
    Report,
    failures::{Failure, failures, groups},
    figures::percent,
    outline::{Cell, Figure, Outline, Table, minute},
    text::{self, clipped},
};
use crate::evidence::{Answer, Item};

/// Forges limit a comment to about 65,000 characters.
const MOST_ROWS: usize = 30;
const MOST_EXAMPLES: usize = 5;
const MOST_BYTES: usize = 600;

/// Writes GitHub-flavoured Markdown: the answer, its tables, and the worst few items.
pub fn markdown(report: &Report, mut out: impl Write) -> io::Result<()> {
    let subject = &report.subject;
    let Outline { headline, lead, figures, tables, facts, commands, .. } = subject.outline();
    let mut blocks = vec![format!("## valite: {}", inline(&headline))];
    blocks.extend(lead.iter().map(|paragraph| inline(paragraph)));
    blocks.push(bullets(figures.iter().map(|Figure { label, value, note }| {
        (*label, if note.is_empty() { value.clone() } else { format!("{value} ({note})") })
    })));
    blocks.extend(tables.iter().chain(&[failures_of(report)]).flat_map(table));

    let warnings = report.warnings();
    if !warnings.is_empty() {
        blocks.push("### Warnings".to_owned());
        blocks.push(bullets(warnings.iter().map(|it| (it.code.as_str(), it.message.clone()))));
    }
    let failed = report.ranked().into_iter().filter(|it| it.reason.is_some() && report.has_text);
    let examples: Vec<_> = failed.take(MOST_EXAMPLES).flat_map(example).collect();
    if !examples.is_empty() {
        blocks.push("<details>\n<summary>The worst items</summary>".to_owned());
        blocks.extend(examples);
        blocks.push("</details>".to_owned());
    }

    blocks.push("### How to reproduce".to_owned());
    blocks.push(block(&commands.join("\n")));
    let run = format!("{} `{}`, {}", subject.kind(), subject.id(), minute(subject.time()));
    blocks.push(bullets([("Run", run)].into_iter().chain(facts)));
    blocks.retain(|block| !block.is_empty());
    writeln!(out, "{}", blocks.join("\n\n"))
}

/// A line for each of the first few rows, and how many are missing.
fn first<T>(mut rows: impl Iterator<Item = T>, line: impl Fn(T) -> String) -> String {
    let mut lines: Vec<_> = rows.by_ref().take(MOST_ROWS).map(line).collect();
    if let more @ 1.. = rows.count() {
        lines.push(format!("\nThe HTML report has {more} more."));
    }
    lines.join("\n")
}

fn bullets<'a>(pairs: impl Iterator<Item = (&'a str, String)>) -> String {
    let bullet = |(label, text): (_, String)| {
        format!("- **{}**: {}", inline(label), inline(&clipped(&text, MOST_BYTES)))
    };
    first(pairs, bullet)
}

fn table(table: &Table) -> Vec<String> {
    if table.rows.is_empty() {
        return Vec::new();
    }
    let line = |cells: Vec<String>| format!("| {} |", cells.join(" | "));
    let headings = line(table.columns().map(|(heading, _)| heading.to_owned()).collect());
    let rule = table.columns().map(|(_, figures)| if figures { "--:" } else { "---" }.to_owned());
    let cell = |cell: &Cell| inline(&clipped(&cell.text, MOST_BYTES));
    let rows = first(table.rows.iter(), |cells| line(cells.iter().map(cell).collect()));
    let lines = format!("{headings}\n{}\n{rows}", line(rule.collect()));
    vec![format!("### {}", table.title), lines, inline(table.note)]
}

fn failures_of(report: &Report) -> Table {
    let row = |it: &Failure<'_>| {
        let calls = format!("{} of {} ({})", it.items, it.of, percent(it.share()));
        [it.kind, it.callsite, it.candidate, &calls].map(Cell::from).into()
    };
    let rows = failures(&groups(&report.evidence.items)).iter().map(row).collect();
    let headings = &["Reason", "Callsite", "Candidate", ">Calls"];
    Table { title: "Failures by reason", note: "", headings, rows }
}

fn example(item: &Item) -> [String; 2] {
    let answer = |it: &Option<Answer>| it.as_ref().map(|it| text::answer(&it.output).into_owned());
    let parts = [
        ("prompt", item.messages.last().map(|message| message.text.to_string())),
        ("baseline", answer(&item.baseline)),
        ("candidate", answer(&item.candidate)),
        ("why", text::why(item)),
    ];
    let parts = parts.iter().filter_map(|(label, text)| {
        Some(format!("[{label}]\n{}", clipped(text.as_ref()?, MOST_BYTES)))
    });
    let title = format!("Item {} at {}, on {}:", text::name(item), item.callsite, item.model);
    [inline(&clipped(&title, MOST_BYTES)), block(&parts.collect::<Vec<_>>().join("\n\n"))]
}
