//! A quality bar frozen from a baseline's run-level scores, and the gate that checks a candidate
//! against it.
//!
//! The gate is a bootstrap of the difference in means, stretched to make up for having few runs.
//! It is approximate: it needs roughly symmetric scores, misses rare disastrous runs (use a
//! [`rate`](crate::rate) gate for those), and needs the number of runs to be chosen first.
//!
//! ```
//! use valite_stats::{Verdict, bar};
//!
//! let frozen = bar::freeze(&[0.82, 0.85, 0.79, 0.88, 0.84], bar::Settings::default())?;
//! assert_eq!(frozen.flags, [bar::Flag::Underpowered]);
//! assert_eq!(bar::gate(&frozen, &[0.70, 0.66, 0.72, 0.69, 0.73], 0)?.verdict, Verdict::Fail);
//! # Ok::<(), valite_stats::Error>(())
//! ```

use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use serde::{Deserialize, Serialize};

use crate::error::{Result, at_least, finite, non_negative};
use crate::numeric::{
    DRAWS, least, mean, quantile_of, reaches_student_t, sorted, standard_deviation, student_t,
};
use crate::{ALPHA, Interval, Verdict};

/// The fewest complete runs from which a bar can be frozen.
pub const FEWEST_BASELINE_RUNS: usize = 5;
/// The fewest complete runs on which a candidate can pass or fail.
pub const FEWEST_CANDIDATE_RUNS: usize = 3;

const MOST_RUNS_ADVISED: u64 = 1_000;
/// The normal quantile at `1 - ALPHA`.
const Z: f64 = 1.959_963_984_540_054;
/// A spread above this share of the mean is flagged.
const HIGH_VARIATION: f64 = 0.2;

/// How far from the baseline's mean the bar lies.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Settings {
    /// The margin, in standard deviations of the baseline's scores; 1 by default.
    pub k: f64,
    /// The least margin, in the metric's own units; 0 by default.
    pub min_margin: f64,
    /// Whether a lower score is a better one, as for an error rate.
    pub lower_is_better: bool,
}

impl Default for Settings {
    fn default() -> Self {
        Self { k: 1.0, min_margin: 0.0, lower_is_better: false }
    }
}

/// A warning about a baseline. None blocks a check.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Flag {
    /// Every run has the same score, so the metric may be too easy to tell models apart.
    Saturated,
    /// The scores vary by over a fifth of their mean, so the bar is a lax one.
    HighVariance,
    /// There are too few runs for an equal candidate to pass reliably.
    Underpowered,
}

/// A frozen baseline, in the metric's own units.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Bar {
    /// The scores of the baseline's complete runs.
    pub scores: Vec<f64>,
    /// The settings it was frozen with.
    pub settings: Settings,
    /// The mean score.
    pub mean: f64,
    /// The standard deviation of the scores.
    pub sigma: f64,
    /// How much worse than the mean a candidate may be.
    pub margin: f64,
    /// The mean, made worse by the margin.
    pub bar: f64,
    /// The runs a side that would pass an equal candidate about 80% of the time.
    pub runs_needed: Option<u64>,
    /// What to be wary of.
    pub flags: Vec<Flag>,
}

/// A candidate's result against a [`Bar`], in the metric's own units.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Check {
    /// Whether the candidate is within the margin.
    pub verdict: Verdict,
    /// The candidate's mean minus the baseline's; `None` if it has no runs.
    pub difference: Option<f64>,
    /// The 95% interval of the difference; `None` under [`FEWEST_CANDIDATE_RUNS`].
    pub interval: Option<Interval>,
    /// The bar's margin.
    pub margin: f64,
    /// If inconclusive, the runs a side that would probably settle it, unless that is over 1,000.
    pub runs_needed: Option<u64>,
    /// If the bar is saturated and no run scored worse, the share of runs that still could.
    pub could_score_worse: Option<f64>,
}

/// Freezes a bar from the scores of at least [`FEWEST_BASELINE_RUNS`] complete runs.
pub fn freeze(scores: &[f64], settings: Settings) -> Result<Bar> {
    check_baseline(scores)?;
    non_negative("k", settings.k)?;
    non_negative("the least margin", settings.min_margin)?;
    let ordered = sorted(scores.iter().copied());
    let mean = mean(&ordered);
    let saturated = ordered[ordered.len() - 1] - ordered[0] <= rounding_error(scores);
    let sigma = if saturated { 0.0 } else { standard_deviation(&ordered) };
    let margin = (settings.k * sigma).max(settings.min_margin);
    let runs_needed = runs_needed(sigma, sigma, margin)?;
    let enough_runs = runs_needed.is_some_and(|needed| needed <= scores.len() as u64);
    let flags = [
        saturated.then_some(Flag::Saturated),
        (sigma > HIGH_VARIATION * mean.abs()).then_some(Flag::HighVariance),
        (!saturated && !enough_runs).then_some(Flag::Underpowered),
    ];
    Ok(Bar {
        scores: scores.to_vec(),
        settings,
        mean,
        sigma,
        margin,
        bar: if settings.lower_is_better { mean + margin } else { mean - margin },
        runs_needed,
        flags: flags.into_iter().flatten().collect(),
    })
}

/// Checks the scores of a candidate's complete runs against the bar. Their order does not matter.
pub fn gate(bar: &Bar, scores: &[f64], seed: u64) -> Result<Check> {
    check_baseline(&bar.scores)?;
    check_scores(scores)?;
    let margin = non_negative("the margin", bar.margin)?;
    // From here on higher is better. Measuring from one baseline score keeps equal runs at 0.
    let sign = if bar.settings.lower_is_better { -1.0 } else { 1.0 };
    let origin = bar.scores.iter().map(|score| sign * score).fold(f64::INFINITY, f64::min);
    let gains = |scores: &[f64]| sorted(scores.iter().map(|score| sign * score - origin));
    let in_units = |gain: f64| sign * gain + 0.0;
    let (baseline, candidate) = (gains(&bar.scores), gains(scores));
    let gain = (!scores.is_empty()).then(|| mean(&candidate) - mean(&baseline));
    let saturated = bar.flags.contains(&Flag::Saturated);
    let mut check = Check {
        verdict: Verdict::Inconclusive,
        difference: gain.map(in_units),
        interval: None,
        margin,
        runs_needed: if saturated { Some(FEWEST_CANDIDATE_RUNS as u64) } else { bar.runs_needed },
        could_score_worse: None,
    };
    let Some(gain) = gain.filter(|_| scores.len() >= FEWEST_CANDIDATE_RUNS) else {
        return Ok(check);
    };
    let slack = rounding_error(&bar.scores).max(rounding_error(scores));
    let interval = stretched_bootstrap(&baseline, &candidate, gain, seed)?;
    let (one_end, other_end) = (in_units(interval.lower), in_units(interval.upper));
    check.interval = Some([one_end.min(other_end), one_end.max(other_end)].into());
    check.verdict = interval.at_least(-margin - slack);
    check.runs_needed = match check.verdict {
        Verdict::Pass | Verdict::Fail => None,
        Verdict::Inconclusive => {
            runs_needed(bar.sigma, standard_deviation(&candidate), (gain + margin).abs())?
        }
    };
    check.could_score_worse =
        (saturated && candidate[0] >= -slack).then(|| 1.0 - ALPHA.powf(1.0 / scores.len() as f64));
    Ok(check)
}

/// The runs a side, from 5 to 1,000, that settle a check about 80% of the time when the true
/// difference lies `gap` away from the margin. `None` if more are needed or there is no gap.
pub fn runs_needed(sd_baseline: f64, sd_candidate: f64, gap: f64) -> Result<Option<u64>> {
    let spread = non_negative("the baseline's standard deviation", sd_baseline)?
        .hypot(non_negative("the candidate's standard deviation", sd_candidate)?);
    finite("the gap", gap)?;
    Ok(least(FEWEST_BASELINE_RUNS as u64, MOST_RUNS_ADVISED, |runs| {
        // One standard error to spare gives the power.
        gap > 0.0 && reaches_student_t(gap * (runs as f64).sqrt() / spread - 1.0, runs)
    }))
}

/// How much [`gate`] widens its bootstrap when the smaller side has this many runs.
///
/// A bootstrap of few runs is too narrow twice over: it divides by `n` where `n - 1` is due, and
/// takes the spread as known.
pub fn stretch(runs: u64) -> Result<f64> {
    at_least("runs", runs, 2)?;
    Ok(student_t(runs) / Z * (runs as f64 / (runs as f64 - 1.0)).sqrt())
}

fn stretched_bootstrap(
    baseline: &[f64],
    candidate: &[f64],
    gain: f64,
    seed: u64,
) -> Result<Interval> {
    let mut rng = ChaCha8Rng::seed_from_u64(seed);
    let mut resampled_mean = |runs: &[f64]| {
        runs.iter().map(|_| runs[rng.random_range(0..runs.len())]).sum::<f64>() / runs.len() as f64
    };
    let mut draws: Vec<f64> =
        (0..DRAWS).map(|_| resampled_mean(candidate) - resampled_mean(baseline)).collect();
    let stretch = stretch(baseline.len().min(candidate.len()) as u64)?;
    Ok([ALPHA, 1.0 - ALPHA].map(|p| gain + stretch * (quantile_of(&mut draws, p) - gain)).into())
}

/// Scores closer than this differ only by rounding.
fn rounding_error(scores: &[f64]) -> f64 {
    1e-12 * scores.iter().map(|score| score.abs()).fold(0.0, f64::max)
}

fn check_baseline(scores: &[f64]) -> Result<()> {
    at_least("complete baseline runs", scores.len() as u64, FEWEST_BASELINE_RUNS as u64)?;
    check_scores(scores)
}

fn check_scores(scores: &[f64]) -> Result<()> {
    scores.iter().try_for_each(|&score| finite("a score", score).map(drop))
}
