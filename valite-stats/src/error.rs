//! The crate's error, and the input checks that raise it.

use std::ops::RangeBounds;

/// The result of a calculation whose input may be unusable.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Input from which no honest number can be computed.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A value is NaN, infinite or outside its range.
    #[error("{name} must be {expected}, but is {value}")]
    OutOfRange {
        /// What the value stands for.
        name: &'static str,
        /// The values that are allowed.
        expected: &'static str,
        /// The value that was given.
        value: f64,
    },
    /// There are too few values.
    #[error("too few {name}: found {found}, need at least {needed}")]
    TooFew {
        /// What was counted.
        name: &'static str,
        /// The least number that will do.
        needed: u64,
        /// The number that was given.
        found: u64,
    },
    /// A count is larger than the total that it is part of.
    #[error("{name} ({part}) cannot exceed the total ({total})")]
    PartExceedsTotal {
        /// What was counted.
        name: &'static str,
        /// The count.
        part: u64,
        /// The total.
        total: u64,
    },
}

/// Leaves room to square and sum values without overflow.
const LARGEST: f64 = 1e100;

pub(crate) fn within(
    name: &'static str,
    value: f64,
    range: impl RangeBounds<f64>,
    expected: &'static str,
) -> Result<f64> {
    if range.contains(&value) {
        Ok(value)
    } else {
        Err(Error::OutOfRange { name, expected, value })
    }
}

pub(crate) fn finite(name: &'static str, value: f64) -> Result<f64> {
    within(name, value, -LARGEST..=LARGEST, "a number from -1e100 to 1e100")
}

pub(crate) fn non_negative(name: &'static str, value: f64) -> Result<f64> {
    within(name, value, 0.0..=LARGEST, "a number from 0 to 1e100")
}

pub(crate) fn fraction(name: &'static str, value: f64) -> Result<f64> {
    within(name, value, 0.0..=1.0, "from 0 to 1")
}

pub(crate) fn proper_fraction(name: &'static str, value: f64) -> Result<f64> {
    within(name, value, f64::MIN_POSITIVE..1.0, "above 0 and below 1")
}

pub(crate) fn at_least(name: &'static str, found: u64, needed: u64) -> Result<()> {
    if found >= needed { Ok(()) } else { Err(Error::TooFew { name, needed, found }) }
}

pub(crate) fn part_of(name: &'static str, part: u64, total: u64) -> Result<()> {
    if part <= total { Ok(()) } else { Err(Error::PartExceedsTotal { name, part, total }) }
}
