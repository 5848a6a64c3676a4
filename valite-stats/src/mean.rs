//! The mean of unbounded values, such as the saving on each call.

use crate::Interval;
use crate::error::{Result, at_least, finite};
use crate::numeric::{mean, standard_deviation, student_t};

/// Student's 95% interval of the mean of at least two independent values.
///
/// It is approximate: a few values with a long tail make it too narrow.
pub fn interval(values: &[f64]) -> Result<Interval> {
    let n = values.len() as u64;
    at_least("values", n, 2)?;
    for &value in values {
        finite("a value", value)?;
    }
    let mean = mean(values);
    let reach = student_t(n) * standard_deviation(values) / (n as f64).sqrt();
    Ok(Interval { lower: mean - reach, upper: mean + reach })
}
