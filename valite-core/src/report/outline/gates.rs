//! A scorecard's gates in words.

use valite_stats::Verdict;

use super::{Cell, Check};
use crate::{
    Money,
    report::{
        figures::{interval, milliseconds, or_unknown, percent},
        terminal::Tone,
    },
    scorecard::{Figure, Gate},
};

/// The headings of [`row`].
pub(super) const HEADINGS: &[&str] =
    &["Gate", "Verdict", ">Value", ">95% interval", ">Required", ">Items", "Note"];

/// A figure in the unit of its gate.
fn in_unit(gate: &Gate, figure: Figure) -> String {
    match (figure, gate.name.as_str()) {
        (Figure::Count(count), _) => count.to_string(),
        (Figure::Usd(usd), _) => usd.to_string(),
        (Figure::Number(usd), "cheaper") => or_unknown(Money::from_f64(usd)),
        (Figure::Number(time), "p95_ms") => format!("{} ms", milliseconds(Some(time))),
        (Figure::Number(lead), "margin" | "bar") => format!("{:+.3}", lead + 0.0),
        (Figure::Number(kappa), name) if name.starts_with("min_kappa") => format!("{kappa:.2}"),
        (Figure::Number(share), _) => percent(share),
    }
}

fn value(gate: &Gate) -> String {
    or_unknown(gate.value.map(|value| in_unit(gate, value)))
}

fn required(gate: &Gate) -> String {
    or_unknown(gate.threshold.map(|threshold| {
        let (sign, threshold) = match (gate.name.as_str(), threshold) {
            ("margin" | "bar", Figure::Number(margin)) => ('≥', Figure::Number(-margin)),
            ("cheaper", _) => ('<', threshold),
            ("p95_ms", _) | (_, Figure::Count(_)) => ('≤', threshold),
            _ => ('≥', threshold),
        };
        format!("{sign} {}", in_unit(gate, threshold))
    }))
}

/// What the figures do not show.
fn obstacle(gate: &Gate) -> Option<String> {
    let open = gate.verdict == Verdict::Inconclusive;
    let unanswered = (open && gate.unanswered > 0)
        .then(|| format!("{} of {} have no result", gate.unanswered, gate.items));
    let needed = gate.items_needed.filter(|_| open).map(|it| format!("needs about {it} items"));
    gate.note.clone().or(unanswered).or(needed)
}

pub(super) fn row(gate: &Gate) -> Vec<Cell> {
    let bounds = gate.interval.map(|bounds| {
        let end = |end| in_unit(gate, Figure::Number(end));
        let others = || format!("[{}, {}]", end(bounds.lower), end(bounds.upper));
        if gate.name == "margin" { interval(bounds) } else { others() }
    });
    vec![
        gate.name.clone().into(),
        Cell::verdict(gate.verdict.to_string(), gate.verdict.into()),
        value(gate).into(),
        or_unknown(bounds).into(),
        required(gate).into(),
        gate.items.to_string().into(),
        obstacle(gate).unwrap_or_default().into(),
    ]
}

/// A small slice often leaves a gate open without standing in the way.
pub(super) fn check(group: &str, gate: &Gate) -> Check {
    let harmless = gate.verdict == Verdict::Inconclusive && !gate.blocks;
    let tone = if harmless { Tone::Neutral } else { gate.verdict.into() };
    let why = obstacle(gate).map(|why| format!("; {why}")).unwrap_or_default();
    let figures = gate.value.map(|_| format!(": {}, and must be {}", value(gate), required(gate)));
    let summary = format!("{}{}{why}", gate.verdict, figures.unwrap_or_default());
    Check::new(group, &gate.name, tone, summary, gate)
}
