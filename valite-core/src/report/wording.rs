//! Verdicts and gates in words, so that the terminal and every report say the same.

use valite_stats::rate::Rate;

use super::{
    figures::{UNKNOWN, interval, milliseconds, or_unknown, percent},
    terminal::Tone,
};
use crate::{
    Money,
    replay::{QualityMethod, Screening, Verdict},
    scorecard::{Figure, Gate},
};

pub(super) fn verdict(result: &Screening) -> (&'static str, Tone) {
    match result.verdict {
        Verdict::ScreenedIn => ("holds up", Tone::Good),
        Verdict::ScreenedOut => ("worse", Tone::Bad),
        Verdict::Inconclusive => ("inconclusive", Tone::Doubtful),
        Verdict::Skipped => ("skipped", Tone::Neutral),
    }
}

pub(super) fn quality(result: &Screening) -> String {
    if result.items == 0 { UNKNOWN.to_owned() } else { interval(result.quality.interval) }
}

pub(super) fn method(result: &Screening) -> &'static str {
    match result.quality.method {
        QualityMethod::Judge => "judge",
        QualityMethod::Graders => "graders",
        QualityMethod::F1 => "F1 proxy",
    }
}

pub(super) fn share(rate: Option<Rate>) -> String {
    or_unknown(rate.map(|rate| percent(rate.estimate)))
}

/// A number in the unit of its gate.
fn number(gate: &Gate, number: f64) -> String {
    match gate.name.split('.').next() {
        Some("margin") => format!("{:+.3}", number + 0.0),
        Some("p95_ms") => milliseconds(Some(number)),
        Some("cheaper") => or_unknown(Money::from_f64(number)),
        Some("min_kappa" | "bar") => format!("{number:.3}"),
        _ => percent(number),
    }
}

fn figure(gate: &Gate, figure: Figure) -> String {
    match figure {
        Figure::Count(count) => count.to_string(),
        Figure::Number(value) => number(gate, value),
        Figure::Usd(usd) => usd.to_string(),
    }
}

pub(super) fn value(gate: &Gate) -> String {
    or_unknown(gate.value.map(|value| figure(gate, value)))
}

pub(super) fn threshold(gate: &Gate) -> String {
    or_unknown(gate.threshold.map(|threshold| match (gate.name.as_str(), threshold) {
        ("bar", _) => format!("within {}", figure(gate, threshold)),
        ("margin", Figure::Number(margin)) => format!("≥ {}", number(gate, -margin)),
        ("cheaper", _) => format!("< {}", figure(gate, threshold)),
        (name, _) if name == "p95_ms" || name.starts_with("max_") => {
            format!("≤ {}", figure(gate, threshold))
        }
        _ => format!("≥ {}", figure(gate, threshold)),
    }))
}

pub(super) fn bounds(gate: &Gate) -> String {
    or_unknown(gate.interval.map(|bounds| match &*gate.name {
        "margin" => interval(bounds),
        _ => format!("[{}, {}]", number(gate, bounds.lower), number(gate, bounds.upper)),
    }))
}
