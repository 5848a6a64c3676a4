//! Figures as every report writes them. An unknown figure is never shown as zero.

use std::fmt::Display;

use valite_stats::Interval;

/// What stands in for a figure that is not known.
pub(super) const UNKNOWN: &str = "-";

/// A figure, or [`UNKNOWN`].
pub(super) fn or_unknown(figure: Option<impl Display>) -> String {
    figure.map_or_else(|| UNKNOWN.to_owned(), |figure| figure.to_string())
}

/// A share as a percentage. Only all is 100% and only none is 0%, however close others come.
pub(super) fn percent(share: f64) -> String {
    match share * 100.0 {
        near if near > 99.9 && near < 100.0 => ">99.9%".to_owned(),
        near if near > 0.0 && near < 0.1 => "<0.1%".to_owned(),
        tenths => format!("{}%", format!("{tenths:.1}").trim_end_matches(".0")),
    }
}

/// An interval of differences, rounded outwards so that it claims nothing more than it should.
pub(super) fn interval(Interval { lower, upper }: Interval) -> String {
    let (lower, upper) = ((lower * 100.0).floor() / 100.0, (upper * 100.0).ceil() / 100.0);
    format!("[{:+.2}, {:+.2}]", lower + 0.0, upper + 0.0)
}

/// Whole milliseconds, or [`UNKNOWN`].
pub(super) fn milliseconds(milliseconds: Option<f64>) -> String {
    or_unknown(milliseconds.map(|figure| format!("{figure:.0}")))
}

/// A count with its noun, which takes an `s` unless the count is 1.
pub fn count(count: u64, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
