//! Intervals, sequential tests and agreement measures for comparing language models.
//!
//! | Question | Module |
//! |---|---|
//! | Does a candidate hold up, on as few items as possible? | [`screen`] |
//! | Does it hold up on a fixed dataset? | [`paired`] |
//! | Does it hold up on my own run-level metric? | [`bar`] |
//! | Is it valid often enough, fast enough, cheaper? | [`rate`], [`latency`], [`cost`], [`mean`] |
//! | Can the judge be trusted? | [`calibration`], [`agreement`] |
//! | May it be promoted, and may it stay? | [`scorecard`], [`canary`] |
//!
//! Everything here is pure: there is no I/O and no clock, and whatever resamples takes a seed and
//! ignores the order of its input. Intervals are 95%.
//!
//! A NaN, infinite or out-of-range input is an [`Error`], and is never dropped or clamped. With
//! too little data, a function that returns a bare number or interval gives an error; one whose
//! result can say "unknown" gives `None` and [`Verdict::Inconclusive`].

pub mod agreement;
pub mod bar;
pub mod calibration;
pub mod canary;
pub mod cost;
pub mod latency;
pub mod mean;
pub mod paired;
pub mod rate;
pub mod scorecard;
pub mod screen;

mod difference;
mod error;
mod numeric;
mod verdict;

pub use difference::Difference;
pub use error::{Error, Result};
pub use verdict::{ALPHA, Interval, Measure, Verdict};
