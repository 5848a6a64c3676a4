//! One item's result in a comparison of two models.

use serde::{Deserialize, Serialize};

use crate::error::{Error, Result, at_least, within};

/// The candidate's score minus the incumbent's on one item, known to lie in `[lo, hi]`.
///
/// A range lets an unanswered item count as neither a loss nor a tie: evidence for the candidate
/// uses `lo`, and evidence against it uses `hi`. Serialises as `[lo, hi]`.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "[f64; 2]", into = "[f64; 2]")]
pub struct Difference {
    lo: f64,
    hi: f64,
}

impl Difference {
    /// The candidate's answer is better.
    pub const WIN: Self = Self { lo: 1.0, hi: 1.0 };
    /// The incumbent's answer is better.
    pub const LOSS: Self = Self { lo: -1.0, hi: -1.0 };
    /// Neither answer is better.
    pub const TIE: Self = Self { lo: 0.0, hi: 0.0 };
    /// The item went unanswered, so it could have been anything.
    pub const UNKNOWN: Self = Self { lo: -1.0, hi: 1.0 };

    /// A known difference, from -1 to 1.
    pub fn exactly(value: f64) -> Result<Self> {
        Self::between(value, value)
    }

    /// A difference known only to lie from `lo` to `hi`, both from -1 to 1.
    pub fn between(lo: f64, hi: f64) -> Result<Self> {
        within("a difference", lo, -1.0..=1.0, "from -1 to 1")?;
        within("a difference's upper end", hi, lo..=1.0, "from its lower end to 1")?;
        // Adding zero turns -0 into 0, so that equal values sort together.
        Ok(Self { lo: lo + 0.0, hi: hi + 0.0 })
    }

    /// Averages the calls of one conversation into one item, since they are not independent.
    pub fn mean(calls: &[Self]) -> Result<Self> {
        at_least("differences", calls.len() as u64, 1)?;
        let mean_of =
            |end: fn(Self) -> f64| calls.iter().copied().map(end).sum::<f64>() / calls.len() as f64;
        Self::between(mean_of(Self::lo), mean_of(Self::hi))
    }

    /// The least that the difference can be.
    pub const fn lo(self) -> f64 {
        self.lo
    }

    /// The most that the difference can be.
    pub const fn hi(self) -> f64 {
        self.hi
    }

    /// The middle of the range.
    pub const fn midpoint(self) -> f64 {
        self.lo.midpoint(self.hi)
    }
}

impl TryFrom<[f64; 2]> for Difference {
    type Error = Error;

    fn try_from([lo, hi]: [f64; 2]) -> Result<Self> {
        Self::between(lo, hi)
    }
}

impl From<Difference> for [f64; 2] {
    fn from(difference: Difference) -> Self {
        [difference.lo, difference.hi]
    }
}
