//! What a usable answer costs, once the unusable ones are paid for too.

use serde::{Deserialize, Serialize};

use crate::error::{Result, non_negative, part_of, within};
use crate::{Interval, Measure, Verdict, mean, rate};

/// The cost of one accepted task. The default is an unknown cost.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct PerAccepted {
    /// The whole spend over the accepted tasks; `None` if none was accepted.
    pub estimate: Option<f64>,
    /// Its 95% interval; `None` as well if there is only one task.
    pub interval: Option<Interval>,
}

/// The cost per accepted task, from the cost of every answered task, rejected ones included.
pub fn per_accepted(costs: &[f64], accepted: u64) -> Result<PerAccepted> {
    let tasks = costs.len() as u64;
    part_of("accepted tasks", accepted, tasks)?;
    let spend = costs.iter().map(|&cost| non_negative("a cost", cost)).sum::<Result<f64>>()?;
    let estimate = (accepted > 0).then(|| spend / accepted as f64);
    if accepted == 0 || tasks < 2 {
        return Ok(PerAccepted { estimate, interval: None });
    }
    let cost = mean::interval(costs)?;
    let share = rate::interval(accepted, tasks)?;
    let interval =
        Interval { lower: cost.lower.max(0.0) / share.upper, upper: cost.upper / share.lower };
    Ok(PerAccepted { estimate, interval: Some(interval) })
}

/// Passes if the candidate's interval lies below the baseline's, and fails if its estimate is no
/// lower. An unknown cost is inconclusive.
pub fn cheaper(candidate: &PerAccepted, baseline: &PerAccepted) -> Verdict {
    let intervals = candidate.interval.zip(baseline.interval);
    let estimates = candidate.estimate.zip(baseline.estimate);
    Verdict::of(
        intervals.is_some_and(|(candidate, baseline)| candidate.upper < baseline.lower),
        estimates.is_some_and(|(candidate, baseline)| candidate >= baseline),
    )
}

/// What the candidate costs for each dollar that the baseline does, with an approximate interval,
/// from the `(candidate, baseline)` costs of at least two sampled tasks.
///
/// Both costs follow a task's size, so pairing them gives a far narrower interval than two means.
pub fn ratio(costs: &[(f64, f64)]) -> Result<Measure> {
    let total = |of: fn(&(f64, f64)) -> f64| {
        costs.iter().map(|pair| non_negative("a cost", of(pair))).sum::<Result<f64>>()
    };
    let baseline =
        within("the baseline's cost", total(|it| it.1)?, f64::MIN_POSITIVE.., "above 0")?;
    let estimate = total(|it| it.0)? / baseline;
    let typical = baseline / costs.len() as f64;
    let errors: Vec<f64> =
        costs.iter().map(|(own, base)| (own - estimate * base) / typical).collect();
    let Interval { lower, upper } = mean::interval(&errors)?;
    let half = (upper - lower) / 2.0;
    let interval = Interval { lower: (estimate - half).max(0.0), upper: estimate + half };
    Ok(Measure { estimate, interval })
}
