//! Blinded pairwise and rubric judges for valite, and their calibration.
//!
//! [`pairwise()`] asks a model which of two answers is better, and a [`Rubric`] has one score a
//! single answer. A judge of your own need only cast one vote: [`BothOrders`] does the rest.
//!
//! ```
//! use valite_core::{Output, Prompt, async_trait};
//! use valite_judge::{BothOrders, Judge, JudgeError, Pair, Preference, Vote, Voter};
//!
//! struct AlwaysFirst;
//!
//! #[async_trait]
//! impl Voter for AlwaysFirst {
//!     fn name(&self) -> &str { "always-first" }
//!     fn version(&self) -> &str { "1" }
//!     async fn vote(&self, _: &Pair<'_>) -> Result<Vote, JudgeError> {
//!         Ok(Vote { preference: Preference::A, reason: "it came first".into() })
//!     }
//! }
//!
//! # #[tokio::main(flavor = "current_thread")]
//! # async fn main() -> Result<(), JudgeError> {
//! let (prompt, a, b) = (Prompt::default(), Output::from("Yes."), Output::from("No."));
//! let judgement = BothOrders::new(AlwaysFirst).compare(&Pair::new(&prompt, &a, &b)).await?;
//! assert_eq!(judgement.preference, Preference::Tie);
//! # Ok(())
//! # }
//! ```

mod blind;
mod both_orders;
mod brief;
pub mod calibration;
mod consult;
mod pairwise;
mod pattern;
mod reply;
mod rubric;

pub use valite_core::judge::{Judge, JudgeError, Judgement, Pair, Preference, Vote};

pub use both_orders::{BothOrders, Voter};
pub use pairwise::{LlmVoter, pairwise};
pub use rubric::{Criterion, Rubric, RubricConfig, RubricScores};
