//! Intervals, sequential tests and agreement measures for comparing language models.
//!
//! ```
//! use valite_stats::{Difference, Verdict, paired, rate};
//!
//! // 97 valid answers in 100 do not show that 95% are valid, and 970 in 1,000 do.
//! assert_eq!(rate::gate(97, 100, 0.95)?, Verdict::Inconclusive);
//! assert_eq!(rate::gate(970, 1_000, 0.95)?, Verdict::Pass);
//!
//! // A candidate that wins 10 items, loses 12 and ties 178 is within a margin of 10%.
//! let items = [[Difference::WIN; 10].as_slice(), &[Difference::LOSS; 12], &[Difference::TIE; 178]];
//! let (margin, candidates, seed) = (0.1, 1, 0);
//! assert_eq!(paired::compare(&items.concat(), margin, candidates, seed)?.verdict, Verdict::Pass);
//! # Ok::<(), valite_stats::Error>(())
//! ```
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
