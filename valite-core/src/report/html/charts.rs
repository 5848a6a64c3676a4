//! The geometry of the page's charts. Their markup is in `templates/charts.html`.

use std::fmt::Write;

use super::axis::{Axis, Place};
use crate::{
    Money,
    evidence::{Answer, Item},
    report::{
        failures::Group,
        figures::{interval, milliseconds, or_unknown},
        outline::Estimate,
    },
    triage::Latency,
};

/// An estimate along the axis of quality.
pub(super) struct Span<'a> {
    /// Its number, which is the same in every chart.
    pub(super) number: usize,
    pub(super) of: &'a Estimate,
    pub(super) label: String,
    pub(super) ends: (Place, Place),
    pub(super) point: Option<Place>,
    pub(super) margin: Place,
}

/// Each interval of quality, against its margin.
pub(super) struct Forest<'a> {
    pub(super) axis: Axis,
    pub(super) zero: Place,
    pub(super) spans: Vec<Span<'a>>,
}

impl<'a> Forest<'a> {
    pub(super) fn new(estimates: &'a [Estimate]) -> Option<Self> {
        let extent = |it: &Estimate| {
            [it.interval.lower, it.interval.upper, -it.margin * 1.2]
                .into_iter()
                .chain(it.difference)
        };
        let axis = Axis::of_differences(estimates.iter().flat_map(extent));
        let span = |(number, of): (usize, &'a Estimate)| Span {
            number,
            of,
            label: interval(of.interval),
            ends: (axis.place(of.interval.lower), axis.place(of.interval.upper)),
            point: of.difference.map(|difference| axis.place(difference)),
            margin: axis.place(-of.margin),
        };
        let spans: Vec<_> = (1..).zip(estimates).map(span).collect();
        (!spans.is_empty()).then(|| Self { zero: axis.place(0.0), axis, spans })
    }
}

/// A move from the baseline's cost, at no difference, to the candidate's cost and quality.
pub(super) struct Shift<'a> {
    pub(super) span: Span<'a>,
    pub(super) from: Place,
    pub(super) to: Place,
    pub(super) height: Place,
    pub(super) label: String,
}

/// Cost against quality, for the estimates whose costs are known.
pub(super) struct Scatter<'a> {
    pub(super) cost: Axis,
    pub(super) quality: Axis,
    pub(super) zero: Place,
    pub(super) shifts: Vec<Shift<'a>>,
}

impl<'a> Scatter<'a> {
    pub(super) fn new(estimates: &'a [Estimate]) -> Option<Self> {
        let Forest { axis: quality, zero, spans } = Forest::new(estimates)?;
        let thousand = |it: &Estimate| it.costs.map(|(old, new)| [old * 1000, new * 1000]);
        let costs = estimates.iter().filter_map(thousand).flatten().map(Money::to_f64);
        let cost = Axis::of_magnitudes(costs, |usd| {
            or_unknown(Money::from_f64(usd)).trim_end_matches(".00").to_owned()
        })?;
        let shift = |span: Span<'a>| {
            let [old, new] = thousand(span.of)?;
            let middle = Place(f64::midpoint(span.ends.0.0, span.ends.1.0));
            Some(Shift {
                from: cost.place(old.to_f64()),
                to: cost.place(new.to_f64()),
                height: span.point.unwrap_or(middle).flipped(),
                label: format!("{old} → {new}"),
                span,
            })
        };
        let shifts = spans.into_iter().filter_map(shift).collect();
        Some(Self { cost, quality, zero: zero.flipped(), shifts })
    }
}

/// The template draws histograms in a box this wide, and 100 high.
const BINS: usize = 48;

/// The latencies of one candidate at one callsite, and of its baseline.
pub(super) struct Histogram<'a> {
    pub(super) group: &'a Group<'a>,
    /// The outlines of the baseline's bars and the candidate's, as SVG paths.
    pub(super) paths: [String; 2],
    pub(super) medians: String,
    /// The calls that the candidate did not answer, which are not drawn.
    pub(super) missing: usize,
}

/// Latencies on one shared axis.
pub(super) struct Histograms<'a> {
    pub(super) axis: Axis,
    pub(super) bins: usize,
    pub(super) rows: Vec<Histogram<'a>>,
}

impl<'a> Histograms<'a> {
    pub(super) fn new(groups: &'a [Group<'a>]) -> Option<Self> {
        let latencies = |group: &Group<'_>| {
            let sides: [fn(&Item) -> Option<&Answer>; 2] =
                [|item| item.baseline.as_ref(), |item| item.candidate.as_ref()];
            sides.map(|side| {
                group.items.iter().filter_map(|it| side(it)?.latency_ms).collect::<Vec<_>>()
            })
        };
        let axis = Axis::of_magnitudes(groups.iter().flat_map(latencies).flatten(), duration)?;
        let row = |group: &'a Group<'a>| {
            let sides = latencies(group);
            let shares = sides.each_ref().map(|side| shares(side, &axis));
            let tallest = shares.iter().flatten().copied().fold(f64::MIN_POSITIVE, f64::max);
            let [old, new] = sides.each_ref().map(|side| milliseconds(Latency::of(side).p50));
            Histogram {
                group,
                paths: shares.map(|shares| outline(&shares, tallest)),
                medians: format!("{old} → {new} ms"),
                missing: group.items.iter().filter(|item| item.candidate.is_none()).count(),
            }
        };
        let rows = groups.iter().map(row).collect();
        Some(Self { axis, bins: BINS, rows })
    }
}

fn duration(milliseconds: f64) -> String {
    let (figure, unit) =
        if milliseconds < 999.0 { (milliseconds, "ms") } else { (milliseconds / 1000.0, "s") };
    format!("{} {unit}", (figure * 1000.0).round() / 1000.0)
}

/// The share of the latencies in each bin.
fn shares(latencies: &[f64], axis: &Axis) -> [f64; BINS] {
    let mut shares = [0.0; BINS];
    for &latency in latencies {
        #[expect(
            clippy::cast_possible_truncation,
            clippy::cast_sign_loss,
            reason = "from 0 to BINS"
        )]
        let bin = (axis.place(latency).0 * BINS as f64) as usize;
        shares[bin.min(BINS - 1)] += 1.0 / latencies.len() as f64;
    }
    shares
}

/// A bin that holds anything is tall enough to see, since the tail is what hurts.
fn outline(shares: &[f64], tallest: f64) -> String {
    let mut path = String::new();
    for (bin, share) in shares.iter().enumerate().filter(|(_, share)| **share > 0.0) {
        let height = (share / tallest * 100.0).max(8.0);
        let _ = write!(path, "M{bin} 100v-{height:.0}h.9V100z");
    }
    path
}
