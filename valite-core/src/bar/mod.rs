//! The quality bar: a team's own metric, frozen on today's models and checked on a proposed change.
//!
//! A [`Bar`] never changes, and freezing again makes a new version. A [`Check`] is recorded before
//! its first run, so one that is abandoned is counted like one that fails. The mathematics is in
//! [`valite_stats::bar`].
//!
//! ```
//! use valite_core::bar::{Proposal, Scores, Settings};
//!
//! # async fn gate(engine: valite_core::Engine) -> Result<(), valite_core::engine::EngineError> {
//! let baseline = Scores::given("nightly", [0.82, 0.85, 0.79, 0.88, 0.84]);
//! engine.freeze_bar("success", baseline, Settings::default()).await?;
//! let candidate = Scores::given("trial", [0.70, 0.66, 0.72, 0.69, 0.73]);
//! assert!(!engine.check_bar("success", candidate, Proposal::Unstated).await?.passed());
//! # Ok(()) }
//! ```

mod check;
mod file;
mod freeze;
mod history;
mod proposal;
mod scores;

pub use valite_stats::bar::{Flag, Settings};

pub use self::{
    check::Check,
    freeze::{Bar, Freezing},
    history::History,
    proposal::Proposal,
    scores::{Missed, Runs, Scores, Source, USUAL_RUNS},
};
