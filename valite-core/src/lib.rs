//! The vocabulary, traits and workflow of valite.
//!
//! With default features this crate is vocabulary and traits alone, so a grader crate that depends
//! on it builds no runtime, HTTP client or database. The `engine` feature adds the workflow, and
//! `report` the renderers.
//!
//! Users implement four traits: [`CaptureSource`], [`Provider`], [`Grader`] and [`Judge`].
//!
//! ```
//! use valite_core::{Grade, Grader, grader};
//!
//! let signed = grader::from_fn("signed", "1", |case| {
//!     Grade::check(case.output.text.ends_with("Support"), "the reply is not signed")
//! });
//! assert_eq!(signed.name(), "signed");
//! ```

#[cfg(feature = "engine")]
pub mod bar;
#[cfg(feature = "engine")]
pub mod calibration;
pub mod call;
#[cfg(feature = "engine")]
pub mod canary;
#[cfg(feature = "engine")]
pub mod captures;
#[cfg(feature = "compliance")]
pub mod compliance;
#[cfg(feature = "engine")]
pub mod dataset;
pub mod detector;
pub mod dialect;
mod digest;
mod echo;
#[cfg(feature = "engine")]
pub mod engine;
#[cfg(feature = "engine")]
pub mod estimate;
pub mod eval;
#[cfg(feature = "engine")]
pub mod evidence;
mod executor;
pub mod grader;
pub mod judge;
#[cfg(feature = "engine")]
pub mod listing;
mod money;
pub mod pricing;
#[cfg(feature = "engine")]
pub mod privacy;
#[cfg(feature = "engine")]
pub mod promotion;
pub mod prompt;
pub mod provider;
#[cfg(feature = "engine")]
pub mod replay;
mod reply;
#[cfg(feature = "report")]
pub mod report;
#[cfg(feature = "engine")]
pub mod runner;
#[cfg(feature = "engine")]
pub mod sample;
#[cfg(feature = "engine")]
pub mod scorecard;
mod setup;
pub mod source;
pub mod store;
#[cfg(feature = "engine")]
pub mod triage;
mod warning;

pub use async_trait::async_trait;
pub use jiff::Timestamp;
pub use rust_decimal::Decimal;

pub use call::Call;
pub use detector::Detector;
pub use dialect::Dialect;
pub use digest::{Digest, Hasher};
#[cfg(feature = "engine")]
pub use engine::Engine;
pub use grader::{Case, Grade, Grader, GraderError};
pub use judge::Judge;
pub use money::Money;
pub use pricing::Pricing;
pub use prompt::{Message, Prompt, Role};
pub use provider::Provider;
pub use reply::{Finish, Output, Reply, ToolCall, Usage};
pub use setup::{Quoted, SetupError};
pub use source::{CaptureSource, Filter};
pub use store::Store;
pub use warning::Warning;
