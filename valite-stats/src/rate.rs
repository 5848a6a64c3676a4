//! How often something succeeds, and whether that is often enough.
//!
//! The intervals are Clopper-Pearson's, which are exact for independent trials whose number was
//! fixed in advance. Gating again after every trial passes too often.
//!
//! ```
//! use valite_stats::{Verdict, rate};
//!
//! // A hundred clean answers do not show 99%.
//! assert_eq!(rate::gate(100, 100, 0.99)?, Verdict::Inconclusive);
//! assert_eq!(rate::trials_needed(0, 0.99)?, Some(368));
//! # Ok::<(), valite_stats::Error>(())
//! ```

use serde::{Deserialize, Serialize};

use crate::error::{Result, at_least, fraction, part_of, within};
use crate::numeric::{binomial_tail, bisect, least};
use crate::{ALPHA, Interval, Verdict};

/// Past this many trials the beta function loses its precision.
const MOST_TRIALS: u64 = 10_000_000_000;

/// An observed share, with its interval.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Rate {
    /// The trials that succeeded.
    pub successes: u64,
    /// All the trials.
    pub trials: u64,
    /// Successes over trials.
    pub estimate: f64,
    /// The 95% interval of the true rate.
    pub interval: Interval,
}

/// The observed rate with its interval, or `None` if there are no trials.
pub fn observed(successes: u64, trials: u64) -> Result<Option<Rate>> {
    part_of("successes", successes, trials)?;
    if trials == 0 {
        return Ok(None);
    }
    let estimate = successes as f64 / trials as f64;
    Ok(Some(Rate { successes, trials, estimate, interval: interval(successes, trials)? }))
}

/// The 95% interval of the true rate. It needs at least one trial.
pub fn interval(successes: u64, trials: u64) -> Result<Interval> {
    at_least("trials", trials, 1)?;
    within("the number of trials", trials as f64, ..=MOST_TRIALS as f64, "at most 1e10")?;
    part_of("successes", successes, trials)?;
    let lower = |count| bisect(0.0, 1.0, |rate| rules_out(count, trials, rate));
    Ok(Interval { lower: lower(successes), upper: 1.0 - lower(trials - successes) })
}

/// Whether the true rate reaches `target`. No trials are inconclusive, and a target of 1 never
/// passes.
pub fn gate(successes: u64, trials: u64, target: f64) -> Result<Verdict> {
    fraction("the target rate", target)?;
    let rate = observed(successes, trials)?;
    Ok(rate.map_or(Verdict::Inconclusive, |rate| rate.interval.at_least(target)))
}

/// The fewest trials that pass [`gate`] with this many failures among them, or `None` if no
/// number up to 1e10 does.
pub fn trials_needed(failures: u64, target: f64) -> Result<Option<u64>> {
    fraction("the target rate", target)?;
    Ok(least(failures.max(1), MOST_TRIALS, |trials| {
        target == 0.0 || rules_out(trials - failures, trials, target)
    }))
}

/// Whether so many successes would be too lucky at this rate.
fn rules_out(successes: u64, trials: u64, rate: f64) -> bool {
    successes > 0 && binomial_tail(successes, trials, rate) <= ALPHA
}
