//! Compares two models on a number of items that was fixed in advance.
//!
//! The interval is a Bayesian bootstrap, padded with one imagined item at the adverse extreme.
//! A plain bootstrap takes five ties as proof that no loss can happen; the padding leaves room
//! for the outcome that has not been seen yet. To stop early, use [`screen`](crate::screen).
//!
//! ```
//! use valite_stats::{Difference, Verdict, paired};
//!
//! let verdict = |ties| paired::compare(&vec![Difference::TIE; ties], 0.1, 1, 0).map(|c| c.verdict);
//! assert_eq!(verdict(5)?, Verdict::Inconclusive);
//! assert_eq!(verdict(50)?, Verdict::Pass);
//! # Ok::<(), valite_stats::Error>(())
//! ```

use rand::SeedableRng;
use rand_chacha::ChaCha8Rng;
use rand_distr::{Distribution, Exp1, Gamma};
use serde::{Deserialize, Serialize};

use crate::error::{Result, fraction};
use crate::numeric::{DRAWS, grouped, quantile_of};
use crate::verdict::alpha_among;
use crate::{Difference, Interval, Verdict};

/// Values are rounded to this many steps a unit once they are too varied to resample quickly.
const GRID: f64 = 256.0;
const MOST_DISTINCT: usize = 512;
/// Keeps ten draws beyond the quantile, however many candidates share the error rate.
const DRAWS_PER_CANDIDATE: usize = 400;

/// How the candidate compares with the incumbent.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Comparison {
    /// The mean of the items' midpoints; `None` if there are no items.
    pub mean: Option<f64>,
    /// The interval of the true mean difference.
    pub interval: Interval,
    /// Whether the candidate is within the margin of the incumbent.
    pub verdict: Verdict,
}

/// Tests whether the candidate is at most `margin` worse, as one of `candidates` that are tried.
///
/// Give one item for each conversation. The order of the items does not matter.
pub fn compare(
    items: &[Difference],
    margin: f64,
    candidates: usize,
    seed: u64,
) -> Result<Comparison> {
    fraction("the margin", margin)?;
    let alpha = alpha_among(candidates)?;
    let Ok(mean) = Difference::mean(items) else {
        let interval = Interval { lower: -1.0, upper: 1.0 };
        return Ok(Comparison { mean: None, interval, verdict: Verdict::Inconclusive });
    };
    let draws = DRAWS.max(DRAWS_PER_CANDIDATE * candidates);
    let bound = |values| quantile_of(&mut padded_means(values, draws, seed), alpha);
    let interval = Interval {
        lower: bound(grouped(items.iter().map(|item| item.lo()))),
        upper: -bound(grouped(items.iter().map(|item| -item.hi()))),
    };
    Ok(Comparison { mean: Some(mean.midpoint()), interval, verdict: interval.at_least(-margin) })
}

/// Draws plausible means of the grouped values and one imagined -1.
fn padded_means(mut groups: Vec<(f64, f64)>, draws: usize, seed: u64) -> Vec<f64> {
    if groups.len() > MOST_DISTINCT {
        round_down(&mut groups);
    }
    // Counts are at least 1, so every shape is valid.
    let weights: Vec<_> = groups
        .iter()
        .filter_map(|&(value, count)| Some((value, Gamma::new(count, 1.0).ok()?)))
        .collect();
    let mut rng = ChaCha8Rng::seed_from_u64(seed);
    let draw = |_| {
        let padding: f64 = Exp1.sample(&mut rng);
        let (mut sum, mut total) = (-padding, padding);
        for (value, weight) in &weights {
            let weight = weight.sample(&mut rng);
            sum += weight * value;
            total += weight;
        }
        sum / total
    };
    (0..draws).map(draw).collect()
}

/// Merges groups onto the grid. Rounding down can only lower the bound.
fn round_down(groups: &mut Vec<(f64, f64)>) {
    for (value, _) in groups.iter_mut() {
        *value = (*value * GRID).floor() / GRID;
    }
    groups.dedup_by(|(value, count), (kept, kept_count)| {
        let equal = value.total_cmp(kept).is_eq();
        if equal {
            *kept_count += *count;
        }
        equal
    });
}
