//! The arithmetic that the tests share: searches, moments, sorting and quantiles.

use statrs::function::beta::beta_reg;

use crate::ALPHA;

/// How many times a bootstrap resamples.
pub(crate) const DRAWS: usize = 2_000;

/// Narrows the range between a point where `holds` is true and one where it is false, and returns
/// the end where it is true. Neither starting point is evaluated.
pub(crate) fn bisect(mut inside: f64, mut outside: f64, holds: impl Fn(f64) -> bool) -> f64 {
    for _ in 0..50 {
        let middle = inside.midpoint(outside);
        if holds(middle) { inside = middle } else { outside = middle }
    }
    inside
}

/// The least number in `from..=to` that satisfies `holds`, which must stay true from there on.
pub(crate) fn least(mut from: u64, mut to: u64, holds: impl Fn(u64) -> bool) -> Option<u64> {
    if from > to || !holds(to) {
        return None;
    }
    while from < to {
        let middle = from.midpoint(to);
        if holds(middle) { to = middle } else { from = middle + 1 }
    }
    Some(to)
}

/// The chance of `successes` or more in `trials`, where `1 <= successes <= trials`.
pub(crate) fn binomial_tail(successes: u64, trials: u64, rate: f64) -> f64 {
    beta_reg(successes as f64, (trials - successes) as f64 + 1.0, rate)
}

/// Student's quantile at `1 - ALPHA` for the mean of `n >= 2` values.
pub(crate) fn student_t(n: u64) -> f64 {
    bisect(16.0, 1.0, |t| reaches_student_t(t, n))
}

/// Whether `t >= student_t(n)`, at a fiftieth of the cost.
pub(crate) fn reaches_student_t(t: f64, n: u64) -> bool {
    let freedom = n as f64 - 1.0;
    t > 0.0 && beta_reg(freedom / 2.0, 0.5, freedom / (freedom + t * t)) <= 2.0 * ALPHA
}

pub(crate) fn mean(values: &[f64]) -> f64 {
    values.iter().sum::<f64>() / values.len() as f64
}

/// The sample standard deviation, in two passes so that a large offset loses no precision.
pub(crate) fn standard_deviation(values: &[f64]) -> f64 {
    let mean = mean(values);
    let squares: f64 = values.iter().map(|value| (value - mean).powi(2)).sum();
    (squares / (values.len() as f64 - 1.0)).sqrt()
}

/// The logarithm of the mean of the numbers whose logarithms are given.
pub(crate) fn ln_mean_exp(logs: [f64; 4]) -> f64 {
    let largest = logs.into_iter().fold(f64::NEG_INFINITY, f64::max);
    largest + mean(&logs.map(|log| (log - largest).exp())).ln()
}

pub(crate) fn sorted(values: impl IntoIterator<Item = f64>) -> Vec<f64> {
    let mut values: Vec<f64> = values.into_iter().collect();
    values.sort_unstable_by(f64::total_cmp);
    values
}

/// The distinct values in rising order, each with its count.
pub(crate) fn grouped(values: impl IntoIterator<Item = f64>) -> Vec<(f64, f64)> {
    sorted(values)
        .chunk_by(|a, b| a.total_cmp(b).is_eq())
        .map(|equal| (equal[0], equal.len() as f64))
        .collect()
}

/// The quantile `p` of bootstrap draws, interpolated linearly, where `0 <= p < 1`.
#[expect(
    clippy::cast_possible_truncation,
    clippy::cast_sign_loss,
    reason = "the position lies within the slice"
)]
pub(crate) fn quantile_of(draws: &mut [f64], p: f64) -> f64 {
    let position = p * (draws.len() - 1) as f64;
    let (_, below, rest) = draws.select_nth_unstable_by(position as usize, f64::total_cmp);
    let above = rest.iter().copied().fold(f64::INFINITY, f64::min);
    *below + position.fract() * (above - *below)
}
