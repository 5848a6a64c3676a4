//! Screening and the fixed-size comparison, on items that are wins, ties and losses.

use rand::RngExt;
use statrs::distribution::{ContinuousCDF, Normal};
use statrs::statistics::Statistics;
use valite_stats::screen::{Screen, Stop};
use valite_stats::{ALPHA, Difference, Result, Verdict, paired};

use super::lab::Claim::{About, AtMost, Nothing};
use super::lab::{Lab, Rng};

const MARGIN: f64 = 0.1;
const CAP: usize = 1_000;

/// A candidate, by the share of items that it ties and its true mean difference.
#[derive(Clone, Copy)]
struct Candidate {
    ties: f64,
    mean: f64,
}

impl Candidate {
    fn item(self, rng: &mut Rng) -> Difference {
        let draw: f64 = rng.random();
        if draw < self.ties {
            Difference::TIE
        } else if draw < 1.0 - (1.0 - self.ties - self.mean) / 2.0 {
            Difference::WIN
        } else {
            Difference::LOSS
        }
    }
}

/// How one screen ended.
struct Run {
    stop: Stop,
    items: f64,
}

fn screen(candidates: usize, mut item: impl FnMut() -> Difference) -> Result<Run> {
    let mut screen = Screen::new(MARGIN, CAP, candidates)?;
    loop {
        if let Some(stop) = screen.push(item()) {
            return Ok(Run { stop, items: screen.len() as f64 });
        }
    }
}

/// A true mean difference, and the mean items, pass percentage and "worse" percentage expected.
type Row = (f64, [f64; 3]);

/// By share of ties: a better, an equal, a slightly worse and a much worse candidate, then one at
/// the margin; and the saving over a fixed-size test on an even mix of the first four.
#[rustfmt::skip]
const SCREENS: [(f64, [Row; 5], f64); 3] = [
    (0.8, [(0.1, [52.0, 100.0, 0.0]), (0.0, [191.0, 100.0, 0.0]), (-0.05, [524.0, 73.4, 0.0]),
           (-0.2, [118.0, 0.0, 89.0]), (-0.1, [321.0, 1.6, 0.7])], 1.66),
    (0.5, [(0.1, [112.0, 100.0, 0.0]), (0.0, [403.0, 92.1, 0.1]), (-0.05, [536.0, 30.7, 0.2]),
           (-0.3, [98.0, 0.0, 92.8]), (-0.1, [316.0, 1.9, 1.1])], 1.98),
    (0.2, [(0.1, [175.0, 99.9, 0.0]), (0.0, [510.0, 72.3, 0.2]), (-0.05, [501.0, 18.0, 0.3]),
           (-0.3, [135.0, 0.0, 66.4]), (-0.1, [314.0, 1.7, 1.2])], 1.58),
];

pub(super) fn screening(lab: &mut Lab) -> Result<()> {
    for (ties, rows, saving) in SCREENS {
        let title = format!("{:.0}% ties", 100.0 * ties);
        let mut measured = Vec::new();
        for (mean, [items, pass, worse]) in rows {
            let runs = lab.repeat(|rng| screen(1, || Candidate { ties, mean }.item(rng)))?;
            let label = format!("{title}, mean {mean:+.2}");
            measured.push(record(lab, &label, &runs, items, pass));
            let stops = runs.iter().map(|run| run.stop == Stop::Worse);
            lab.percent(&format!("{label}: worse"), About(worse), stops);
        }
        let mix = measured[..4].iter().map(|(items, _)| items).mean();
        let (_, equal_passes) = measured[1];
        let fixed = z_test_size(1.0 - ties, equal_passes / 100.0);
        lab.amount(&format!("{title}: items on the mix"), Nothing, mix);
        lab.amount(&format!("{title}: items of a fixed-size test"), Nothing, fixed);
        lab.amount(&format!("{title}: times fewer"), About(saving), fixed / mix);
    }
    hard_cases(lab)
}

/// Records and returns the mean items and the pass percentage.
fn record(lab: &mut Lab, label: &str, runs: &[Run], items: f64, pass: f64) -> (f64, f64) {
    let mean_items = runs.iter().map(|run| run.items).mean();
    lab.amount(&format!("{label}: items"), About(items), mean_items);
    let passes = runs.iter().map(|run| run.stop == Stop::Pass);
    (mean_items, lab.percent(&format!("{label}: pass"), About(pass), passes))
}

/// The items that a z-test, told the true variance, needs to pass an equal candidate this often.
fn z_test_size(variance: f64, power: f64) -> f64 {
    let z = |p| Normal::standard().inverse_cdf(p);
    (variance * ((z(1.0 - ALPHA) + z(power.min(0.99))) / MARGIN).powi(2)).ceil()
}

fn hard_cases(lab: &mut Lab) -> Result<()> {
    let equal = Candidate { ties: 0.5, mean: 0.0 };
    let marginal = Candidate { ties: 0.5, mean: -MARGIN };
    let runs = lab.repeat(|rng| screen(10, || equal.item(rng)))?;
    record(lab, "50% ties, equal, one of 10 candidates", &runs, 600.0, 80.1);
    lab.chance("50% ties, 3 candidates at the margin: any passes", AtMost(2.5), |rng| {
        (0..3).try_fold(false, |any, _| {
            Ok(any || screen(3, || marginal.item(rng))?.stop == Stop::Pass)
        })
    })?;
    for (unanswered, pass) in [(0.02, 72.7), (0.05, 28.4)] {
        let label = format!("50% ties, equal, {:.0}% unanswered: pass", 100.0 * unanswered);
        lab.chance(&label, About(pass), |rng| {
            let item =
                || if rng.random_bool(unanswered) { Difference::UNKNOWN } else { equal.item(rng) };
            Ok(screen(1, item)?.stop == Stop::Pass)
        })?;
    }
    lab.chance("50% ties, at the margin, every loss unanswered: pass", AtMost(2.5), |rng| {
        let hide = |item| if item == Difference::LOSS { Difference::UNKNOWN } else { item };
        Ok(screen(1, || hide(marginal.item(rng)))?.stop == Stop::Pass)
    })?;
    lab.chance("50% ties, at the margin, each item counted 5 times: pass", About(38.0), |rng| {
        let mut items = (0..).flat_map(|_| [marginal.item(rng); 5]);
        Ok(screen(1, || items.next().unwrap_or(Difference::UNKNOWN))?.stop == Stop::Pass)
    })
}

pub(super) fn fixed_size(lab: &mut Lab) -> Result<()> {
    let false_passes = [
        (0.9, [0.0, 0.0, 0.5, 1.8, 1.9]),
        (0.5, [0.0, 1.5, 1.7, 1.9, 2.0]),
        (0.0, [1.9, 2.3, 2.4, 2.0, 2.2]),
    ];
    for (ties, expected) in false_passes {
        for (size, pass) in [5, 20, 50, 200, 500].into_iter().zip(expected) {
            let label = format!("{:.0}% ties, at the margin, {size} items: pass", 100.0 * ties);
            lab.chance(&label, About(pass), |rng| {
                let candidate = Candidate { ties, mean: -MARGIN };
                let items: Vec<_> = (0..size).map(|_| candidate.item(rng)).collect();
                Ok(paired::compare(&items, MARGIN, 1, rng.random())?.verdict == Verdict::Pass)
            })?;
        }
    }
    Ok(())
}
