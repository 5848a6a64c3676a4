//! Intervals, sequential tests and agreement measures for comparing language models.

pub mod cost;
pub mod latency;
pub mod mean;
pub mod paired;
pub mod rate;
pub mod screen;

mod difference;
mod error;
mod numeric;
mod verdict;

pub use difference::Difference;
pub use error::{Error, Result};
pub use verdict::{ALPHA, Interval, Verdict};
