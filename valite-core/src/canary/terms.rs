//! What a canary is tested against.

use serde::{Deserialize, Serialize};
use valite_stats::rate;

use super::{Arm, Count, Signal, Tally};
use crate::promotion::Canary;

/// A p95 budget allows this share of calls to be slower.
const OVER_P95: f64 = 0.05;
/// The rate allowed where neither the scorecard nor earlier traffic gives one.
const WITHOUT_HISTORY: f64 = 0.05;
/// A long clean history would otherwise let two unlucky calls undo a promotion.
const LEAST_FROM_HISTORY: f64 = 0.01;
/// No number of calls shows that a rate is below zero.
const LEAST_TOLERATED: f64 = 0.001;

/// What the scorecard asked of the new model.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Limits {
    /// The share of answers that may break their contract.
    pub invalid: Option<f64>,
    /// The time after which an answer is slow. With none, latency is not watched.
    pub p95_ms: Option<f64>,
}

impl From<&Canary> for Limits {
    fn from(canary: &Canary) -> Self {
        Self { invalid: canary.allowed_failure_rate, p95_ms: canary.p95_ms }
    }
}

/// The terms of a canary's tests. The first replica to report fixes them for all.
#[derive(Clone, Debug, Deserialize, PartialEq, Serialize)]
pub struct Terms {
    /// The canary's random share of conversations. A canary by tenant list has none.
    pub(super) share: Option<f64>,
    pub(super) signals: Vec<Allowance>,
}

#[derive(Clone, Copy, Debug, Deserialize, PartialEq, Serialize)]
pub(super) struct Allowance {
    pub(super) signal: Signal,
    /// With no control, a rate shown to be above this is a regression.
    pub(super) allowed: f64,
    /// A rate shown to be below this is safe.
    pub(super) tolerated: f64,
}

impl Terms {
    /// The terms for a canary with a random `share`, or with none for one by tenant list.
    /// `before` is the traffic of those tenants on the old model.
    pub fn new(share: Option<f64>, limits: Limits, before: &Tally) -> Self {
        let allowance = |signal| {
            let stated = match signal {
                Signal::Schema => limits.invalid,
                Signal::Latency => Some(limits.p95_ms.map(|_| OVER_P95)?),
                Signal::Error | Signal::Correction => None,
            };
            let (allowed, tolerated) = match (stated, share) {
                (Some(allowed), _) => (allowed, allowed.max(LEAST_TOLERATED)),
                // The control takes the place of history.
                (None, Some(_)) => (LEAST_FROM_HISTORY, LEAST_FROM_HISTORY),
                (None, None) => from_history(before.arm(Arm::Control).of(signal)),
            };
            Some(Allowance { signal, allowed, tolerated })
        };
        Self { share, signals: Signal::ALL.into_iter().filter_map(allowance).collect() }
    }
}

/// Allows the highest rate that history cannot rule out. As with a control, less than twice the
/// rate seen is safe.
fn from_history(Count { failures, calls }: Count) -> (f64, f64) {
    let upper = rate::interval(failures, calls).map_or(1.0, |interval| interval.upper);
    let allowed = if failures == 0 { upper.min(WITHOUT_HISTORY) } else { upper };
    let doubled = 2.0 * failures as f64 / calls.max(1) as f64;
    (allowed.max(LEAST_FROM_HISTORY), doubled.clamp(LEAST_FROM_HISTORY, 1.0))
}
