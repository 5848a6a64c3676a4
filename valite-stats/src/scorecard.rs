//! The rules by which a scorecard's gates pass, and block a promotion.
//!
//! | Gate | Rule |
//! |---|---|
//! | a rate | [`rate_gate`] |
//! | a count | [`count_gate`] |
//! | the quality margin | [`paired::compare`](crate::paired::compare) |
//! | p95 latency | [`latency::gate`](crate::latency::gate) |
//! | cheaper | [`cost::cheaper`](crate::cost::cheaper) |
//! | the judge's kappa | [`kappa_gate`] |

use serde::{Deserialize, Serialize};

use crate::error::{Result, fraction, within};
use crate::{Verdict, rate};

/// The least kappa that a judge needs by default.
pub const DEFAULT_MIN_KAPPA: f64 = 0.4;
/// With fewer human labels than this, kappa is too rough to gate on.
pub const FEWEST_LABELS: u64 = 30;

/// The items that a gate was applied to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Scope {
    /// The whole dataset, on which every gate must pass.
    Whole,
    /// One class or tenant, which is often too small to pass, and so must only not fail.
    Slice,
}

impl Scope {
    /// Whether this verdict stops a promotion.
    pub fn blocks(self, verdict: Verdict) -> bool {
        match self {
            Self::Whole => verdict != Verdict::Pass,
            Self::Slice => verdict == Verdict::Fail,
        }
    }
}

/// As [`rate::gate`], but on the whole dataset an observed rate under the target already fails.
pub fn rate_gate(successes: u64, trials: u64, target: f64, scope: Scope) -> Result<Verdict> {
    fraction("the target rate", target)?;
    Ok(match rate::observed(successes, trials)? {
        None => Verdict::Inconclusive,
        Some(rate) if scope == Scope::Whole && rate.estimate < target => Verdict::Fail,
        Some(rate) => rate.interval.at_least(target),
    })
}

/// Passes if no more were `found` than are `allowed`. It speaks of the dataset alone, so show it
/// with the rate that [`rate::interval`] cannot rule out.
pub fn count_gate(found: u64, allowed: u64) -> Verdict {
    if found <= allowed { Verdict::Pass } else { Verdict::Fail }
}

/// Whether the judge's kappa reaches `min_kappa`. It is inconclusive if kappa is undefined or
/// rests on fewer than [`FEWEST_LABELS`].
pub fn kappa_gate(kappa: Option<f64>, labels: u64, min_kappa: f64) -> Result<Verdict> {
    let check = |name, value| within(name, value, -1.0..=1.0, "from -1 to 1");
    check("the least kappa", min_kappa)?;
    Ok(match kappa.map(|kappa| check("kappa", kappa)).transpose()? {
        // A kappa of exactly 0.4 is computed as 0.3999999999999999.
        Some(kappa) if labels >= FEWEST_LABELS => {
            if kappa >= min_kappa - 1e-12 {
                Verdict::Pass
            } else {
                Verdict::Fail
            }
        }
        _ => Verdict::Inconclusive,
    })
}
