//! The run-level gate. Unless it is equal, the candidate's true mean is one baseline standard
//! deviation lower, so a pass is false.

use rand::RngExt;
use rand_distr::{Exp1, StandardNormal};
use valite_stats::bar::{self, Bar, Settings};
use valite_stats::{Result, Verdict};

use super::lab::Claim::About;
use super::lab::{Lab, Rng};

/// Draws the score of one run.
type Score = fn(&mut Rng) -> f64;

const RUNS: [(usize, usize); 4] = [(5, 3), (5, 5), (10, 10), (20, 20)];

/// A name, the baseline, the candidate, and the pass percentage at each of [`RUNS`].
const CASES: [(&str, Score, Score, [f64; 4]); 6] = [
    ("equal", normal, normal, [2.0, 14.9, 48.4, 83.3]),
    ("normal", normal, |rng| normal(rng) - 1.0, [0.1, 0.6, 1.7, 2.4]),
    ("noisier candidate", normal, |rng| 3.0 * normal(rng) - 1.0, [1.1, 1.9, 2.0, 2.7]),
    ("0 or 1", |rng| coin(rng, 0.8), |rng| coin(rng, 0.4), [5.1, 1.1, 3.4, 4.1]),
    ("skewed", |rng| 1.0 - exponential(rng), |rng| -exponential(rng), [0.0, 2.5, 6.7, 8.6]),
    ("rare disasters", normal, |rng| normal(rng) - 10.0 * coin(rng, 0.1), [1.5, 8.5, 16.9, 10.4]),
];

pub(super) fn pass_rates(lab: &mut Lab) -> Result<()> {
    for (name, baseline, candidate, expected) in CASES {
        for ((baseline_runs, runs), pass) in RUNS.into_iter().zip(expected) {
            lab.chance(
                &format!("{name}, {baseline_runs} v {runs} runs: pass"),
                About(pass),
                |rng| {
                    let bar = freeze(&scores(rng, baseline, baseline_runs))?;
                    let scores = scores(rng, candidate, runs);
                    Ok(bar::gate(&bar, &scores, rng.random())?.verdict == Verdict::Pass)
                },
            )?;
        }
    }
    lab.chance("three deviations lower, 5 v 5 runs: fail", About(65.7), |rng| {
        let bar = freeze(&scores(rng, normal, 5))?;
        let scores = scores(rng, |rng| normal(rng) - 3.0, 5);
        Ok(bar::gate(&bar, &scores, rng.random())?.verdict == Verdict::Fail)
    })
}

pub(super) fn retries(lab: &mut Lab) -> Result<()> {
    lab.chance("normal, checked at each of 5 to 20 runs a side: any passes", About(7.0), |rng| {
        let baseline = scores(rng, normal, 20);
        let candidate = scores(rng, |rng| normal(rng) - 1.0, 20);
        (5..=20).try_fold(false, |any, runs| {
            let bar = freeze(&baseline[..runs])?;
            Ok(any || bar::gate(&bar, &candidate[..runs], rng.random())?.verdict == Verdict::Pass)
        })
    })
}

fn freeze(scores: &[f64]) -> Result<Bar> {
    bar::freeze(scores, Settings::default())
}

fn scores(rng: &mut Rng, score: Score, runs: usize) -> Vec<f64> {
    (0..runs).map(|_| score(rng)).collect()
}

pub(super) fn normal(rng: &mut Rng) -> f64 {
    rng.sample(StandardNormal)
}

fn exponential(rng: &mut Rng) -> f64 {
    rng.sample(Exp1)
}

fn coin(rng: &mut Rng, chance: f64) -> f64 {
    rng.random_bool(chance).into()
}
