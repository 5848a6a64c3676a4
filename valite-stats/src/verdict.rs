//! What every test answers with: an interval and a verdict.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::error::{Result, within};

/// The chance of error on each side of an interval, so intervals are 95%.
pub const ALPHA: f64 = 0.025;

/// Shares [`ALPHA`] among candidates, so that picking any that passes keeps its guarantee.
pub(crate) fn alpha_among(candidates: usize) -> Result<f64> {
    Ok(ALPHA / within("the number of candidates", candidates as f64, 1.0..=1e3, "from 1 to 1,000")?)
}

/// The values that the data cannot rule out. Serialises as `[lower, upper]`.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(from = "[f64; 2]", into = "[f64; 2]")]
pub struct Interval {
    /// The lowest plausible value.
    pub lower: f64,
    /// The highest plausible value.
    pub upper: f64,
}

impl Interval {
    /// Whether `value` lies in the interval, ends included.
    pub fn contains(self, value: f64) -> bool {
        (self.lower..=self.upper).contains(&value)
    }

    /// Passes if the whole interval reaches `threshold`, and fails if none of it does.
    pub fn at_least(self, threshold: f64) -> Verdict {
        Verdict::of(self.lower >= threshold, self.upper < threshold)
    }
}

impl From<[f64; 2]> for Interval {
    fn from([lower, upper]: [f64; 2]) -> Self {
        Self { lower, upper }
    }
}

impl From<Interval> for [f64; 2] {
    fn from(interval: Interval) -> Self {
        [interval.lower, interval.upper]
    }
}

/// A measure and its 95% interval.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Measure {
    /// The observed value.
    pub estimate: f64,
    /// The values that the data cannot rule out.
    pub interval: Interval,
}

impl Measure {
    /// Whether the data rule out 0. For a bias, this is the cue to warn.
    pub fn excludes_zero(self) -> bool {
        !self.interval.contains(0.0)
    }
}

/// The answer of a gate.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Verdict {
    /// The data show that the requirement holds.
    Pass,
    /// The data show that it does not.
    Fail,
    /// The data show neither.
    Inconclusive,
}

impl Verdict {
    pub(crate) fn of(passes: bool, fails: bool) -> Self {
        match (passes, fails) {
            (_, true) => Self::Fail,
            (true, false) => Self::Pass,
            (false, false) => Self::Inconclusive,
        }
    }
}

impl fmt::Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Pass => "pass",
            Self::Fail => "fail",
            Self::Inconclusive => "inconclusive",
        })
    }
}
