//! Scales for charts. Places are percentages, so a chart fits any width and its text keeps its size.

use std::{fmt, iter::successors};

/// A share of a chart's width or height.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
pub(super) struct Place(pub(super) f64);

impl Place {
    /// The same share from the other side, since heights are measured from the top.
    pub(super) fn flipped(self) -> Self {
        Self(1.0 - self.0)
    }
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:.2}%", self.0 * 100.0)
    }
}

pub(super) struct Axis {
    /// The ends, after `warp`.
    ends: (f64, f64),
    warp: fn(f64) -> f64,
    pub(super) ticks: Vec<(Place, String)>,
}

impl Axis {
    /// A linear axis for differences from -1 to 1, which shows zero and all of `values`.
    pub(super) fn of_differences(values: impl Iterator<Item = f64>) -> Self {
        let (least, most) = range(values.chain([-0.01, 0.01]));
        let steps = [0.01, 0.02, 0.05, 0.1, 0.2, 0.25];
        let step = steps.into_iter().find(|step| (most - least) / step <= 5.0).unwrap_or(0.5);
        let ticks = successors(Some((least / step).floor()), |it| Some(it + 1.0));
        let ticks = ticks.take_while(|&it| it <= (most / step).ceil()).map(|it| it * step);
        let label = |it: f64| if it == 0.0 { "0".to_owned() } else { format!("{it:+.2}") };
        Self::new(&ticks.collect::<Vec<_>>(), |it| it, label)
    }

    /// A logarithmic axis that shows the positive ones of `values`, if there are any.
    pub(super) fn of_magnitudes(
        values: impl Iterator<Item = f64>,
        label: fn(f64) -> String,
    ) -> Option<Self> {
        let (least, most) = range(values.filter(|value| value.is_normal() && *value > 0.0));
        if least > most {
            return None;
        }
        let (least, most) = (least / 1.1, most * 1.1);
        let (steps, stride): (&[f64], f64) = match (most / least).log10() {
            ..1.2 => (&[1.0, 2.0, 5.0], 1.0),
            ..2.2 => (&[1.0, 3.0], 1.0),
            decades => (&[1.0], (decades / 5.0).ceil()),
        };
        let decades = successors(Some(least.log10().floor()), |it| Some(it + stride));
        let decades = decades.take_while(|&it| it <= most.log10() + stride);
        let round: Vec<_> =
            decades.flat_map(|it| steps.iter().map(move |step| step * 10_f64.powf(it))).collect();
        let first = round.iter().rposition(|&it| it <= least).unwrap_or_default();
        let end = round.iter().position(|&it| it >= most)?;
        Some(Self::new(round.get(first..=end)?, f64::log10, label))
    }

    fn new(ticks: &[f64], warp: fn(f64) -> f64, label: fn(f64) -> String) -> Self {
        let ends = range(ticks.iter().copied().map(warp));
        let bare = Self { ends, warp, ticks: Vec::new() };
        Self { ticks: ticks.iter().map(|&it| (bare.place(it), label(it))).collect(), ..bare }
    }

    /// Where a value lies. One beyond an end, as zero is on a logarithmic axis, lies at that end.
    pub(super) fn place(&self, value: f64) -> Place {
        let share = ((self.warp)(value) - self.ends.0) / (self.ends.1 - self.ends.0);
        Place(if share.is_nan() { 0.0 } else { share.clamp(0.0, 1.0) })
    }
}

fn range(values: impl Iterator<Item = f64>) -> (f64, f64) {
    let none = (f64::INFINITY, f64::NEG_INFINITY);
    values.fold(none, |(least, most), value| (least.min(value), most.max(value)))
}
