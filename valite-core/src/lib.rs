//! The vocabulary, traits and workflow of valite, which tells from captured LLM traffic whether
//! a cheaper model holds up.
//!
//! | Feature | What it adds |
//! |---|---|
//! | none | [`Call`], [`Prompt`], [`Reply`] and the traits, with no runtime, HTTP client or database |
//! | `compliance` | checking an answer against the schema and tools of its request |
//! | `engine` | `Engine`, with a method for each step from triage to promotion |
//! | `report` | results as terminal text, HTML, Markdown, `JUnit` and CSV |
//!
//! Users implement four traits: [`CaptureSource`] for a log, [`Provider`] for a model, and
//! [`Grader`] and [`Judge`] for quality. `valite-providers`, `valite-graders` and `valite-judge`
//! have ready ones.
//!
//! # A grader
//!
//! ```
//! use valite_core::{Case, Grade, Grader, Output, Prompt, grader};
//!
//! # #[tokio::main(flavor = "current_thread")]
//! # async fn main() -> Result<(), valite_core::GraderError> {
//! let signed = grader::from_fn("signed", "1", |case| {
//!     Grade::check(case.output.text.ends_with("Support"), "the reply is not signed")
//! });
//! let grade = signed.grade(&Case::new(&Prompt::default(), &Output::from("Hello."))).await?;
//! assert_eq!(grade.reason(), Some("the reply is not signed"));
//! # Ok(())
//! # }
//! ```
//!
//! # A replay
//!
//! With the `engine` feature, and every part written by hand:
//!
//! ```
//! # #[cfg(not(feature = "engine"))]
//! # fn main() {}
//! # #[cfg(feature = "engine")]
//! # #[tokio::main(flavor = "current_thread")]
//! # async fn main() -> Result<(), Box<dyn std::error::Error>> {
//! use std::sync::Arc;
//!
//! use valite_core::{
//!     Call, Detector, Engine, Grade, Message, Prompt, Provider, Reply, Role, async_trait,
//!     detector::Finding,
//!     engine::ReplayConfig,
//!     grader,
//!     privacy::{Privacy, Secret},
//!     provider::{ModelInfo, Prepared, ProviderError},
//!     replay::{ReplayOptions, Verdict},
//! };
//!
//! struct Stubborn(ModelInfo);
//!
//! #[async_trait]
//! impl Provider for Stubborn {
//!     fn info(&self) -> &ModelInfo {
//!         &self.0
//!     }
//!
//!     async fn send(&self, _: &Prepared) -> Result<Reply, ProviderError> {
//!         Ok(Reply::new("yes"))
//!     }
//! }
//!
//! // Real traffic needs a real one, such as `valite_graders::detect::Builtin`.
//! struct NothingSensitive;
//!
//! impl Detector for NothingSensitive {
//!     fn detect(&self, _: &str) -> Vec<Finding> {
//!         Vec::new()
//!     }
//! }
//!
//! let calls = Vec::from_iter((0..200).map(|n| {
//!     let question = Message::new(Role::User, format!("Is {n} even?"));
//!     let mut call = Call::from_prompt(&Prompt::new([question]));
//!     call.callsite = Some("parity".into());
//!     call.reply = Some(Reply::new(if n % 2 == 0 { "yes" } else { "no" }));
//!     call
//! }));
//! let same = grader::from_fn("same", "1", |case| {
//!     Grade::check(Some(case.output) == case.reference, "it differs from the captured answer")
//! });
//! let candidate = Arc::new(Stubborn(ModelInfo::new("acme", "small")));
//! let engine = Engine::builder()
//!     .privacy(Privacy::with_defaults(NothingSensitive, Secret::new("keep this safe")))
//!     .source(calls)
//!     .provider(Arc::clone(&candidate))
//!     .grader(same)
//!     .replay(ReplayConfig::new([&candidate.info().name]).with_graders(["same"]))
//!     .build()?;
//!
//! let replay = engine.replay(&ReplayOptions::default()).await?;
//! assert_eq!(replay.results[0].verdict, Verdict::ScreenedOut);
//! # Ok(())
//! # }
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
mod shared;
pub mod source;
pub mod store;
#[cfg(feature = "engine")]
pub mod time;
#[cfg(feature = "engine")]
pub mod triage;
mod warning;

pub use async_trait::async_trait;
pub use jiff::Timestamp;
pub use rust_decimal::Decimal;
#[cfg(feature = "engine")]
pub use valite_stats as stats;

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
