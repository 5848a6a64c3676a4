//! A scorecard's gates in words.

use valite_stats::Verdict;

use super::{Cell, Check};
use crate::{
    report::{
        terminal::Tone,
        wording::{bounds, threshold, value},
    },
    scorecard::Gate,
};

/// The headings of [`row`].
pub(super) const HEADINGS: &[&str] =
    &["Gate", "Verdict", ">Value", ">95% interval", ">Required", ">Items", "Note"];

/// What the figures do not show.
fn obstacle(gate: &Gate) -> Option<String> {
    let open = gate.verdict == Verdict::Inconclusive;
    let unanswered = (open && gate.unanswered > 0)
        .then(|| format!("{} of {} have no result", gate.unanswered, gate.items));
    let needed = gate.items_needed.filter(|_| open).map(|it| format!("needs about {it} items"));
    gate.note.clone().or(unanswered).or(needed)
}

pub(super) fn row(gate: &Gate) -> Vec<Cell> {
    vec![
        gate.name.clone().into(),
        Cell::verdict(gate.verdict.to_string(), gate.verdict.into()),
        value(gate).into(),
        bounds(gate).into(),
        threshold(gate).into(),
        gate.items.to_string().into(),
        obstacle(gate).unwrap_or_default().into(),
    ]
}

/// A small slice often leaves a gate open without standing in the way.
pub(super) fn check(group: &str, gate: &Gate) -> Check {
    let harmless = gate.verdict == Verdict::Inconclusive && !gate.blocks;
    let tone = if harmless { Tone::Neutral } else { gate.verdict.into() };
    let why = obstacle(gate).map(|why| format!("; {why}")).unwrap_or_default();
    let figures = gate.value.map(|_| format!(": {}, and must be {}", value(gate), threshold(gate)));
    let summary = format!("{}{}{why}", gate.verdict, figures.unwrap_or_default());
    Check::new(group, &gate.name, tone, summary, gate)
}
