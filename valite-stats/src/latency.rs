//! Quantiles of latency, with bounds that assume nothing about its distribution.
//!
//! The bounds are order statistics, so they need enough calls: p95 has an upper bound from 72 on.
//! Give a call that timed out as `f64::INFINITY`, and leave cached replies out.

use serde::{Deserialize, Serialize};

use crate::error::{Result, non_negative, proper_fraction, within};
use crate::numeric::{binomial_tail, least, sorted};
use crate::{ALPHA, Verdict};

/// A quantile and its 95% bounds. Each is `None` if the calls are too few to give it, or if it
/// falls on a time-out.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Quantile {
    /// The observed quantile.
    pub estimate: Option<f64>,
    /// The true quantile is at least this.
    pub lower: Option<f64>,
    /// The true quantile is at most this.
    pub upper: Option<f64>,
}

/// The quantile `q` (0.95 for p95) of the latencies.
pub fn quantile(latencies: &[f64], q: f64) -> Result<Quantile> {
    let [estimate, lower, upper] =
        order_statistics(latencies, q)?.map(|latency| latency.filter(|value| value.is_finite()));
    Ok(Quantile { estimate, lower, upper })
}

/// Passes if the upper bound of the quantile is within `budget`, and fails if the lower bound is
/// over it, as a time-out always is.
pub fn gate(latencies: &[f64], q: f64, budget: f64) -> Result<Verdict> {
    non_negative("the latency budget", budget)?;
    let [_, lower, upper] = order_statistics(latencies, q)?;
    Ok(Verdict::of(upper.is_some_and(|at| at <= budget), lower.is_some_and(|at| at > budget)))
}

/// The estimate, the lower bound and the upper bound, time-outs included.
fn order_statistics(latencies: &[f64], q: f64) -> Result<[Option<f64>; 3]> {
    proper_fraction("the quantile", q)?;
    for &latency in latencies {
        within("a latency", latency, 0.0.., "0 or more")?;
    }
    let latencies = sorted(latencies.iter().copied());
    let n = latencies.len() as u64;
    // The chance that the true quantile lies below the value of this rank.
    let below = |rank| 1.0 - binomial_tail(rank, n, q);
    let estimate = least(1, n, |rank| rank as f64 >= n as f64 * q - 1e-9);
    let lower = least(1, n, |rank| below(rank) > ALPHA).map_or(n, |rank| rank - 1);
    let upper = least(1, n, |rank| below(rank) >= 1.0 - ALPHA);
    let value_of = |rank: u64| latencies.get(usize::try_from(rank).ok()?.checked_sub(1)?).copied();
    Ok([estimate.and_then(value_of), value_of(lower), upper.and_then(value_of)])
}
