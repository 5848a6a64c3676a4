//! Watches a canary's live traffic, and says when to roll it back or to expand it.
//!
//! Each replica of a gateway gathers [`Observation`]s in a [`Tally`], and adds it to a log in the
//! store through a [`Watch`]. The [`Status`] follows from that log alone, so every replica and
//! every command reads the same one. The log holds counts and keyed hashes, and no text.
//!
//! Each [`Signal`] has a test of its own, so that a gain in speed cannot hide a loss in validity.
//! The tests share one chance of a false rollback.

mod evidence;
mod status;
mod tally;
mod terms;
mod ticket;
mod watch;

use serde::{Deserialize, Serialize};
pub use status::{Count, SignalStatus, State, Status};
pub use tally::{Observation, Tally};
pub use terms::{Limits, Terms};
pub use ticket::{Ticket, Tickets};
pub use valite_stats::canary::Arm;
pub use watch::Watch;

/// A way in which a live call can fail.
#[derive(Clone, Copy, Debug, Deserialize, Eq, Hash, Ord, PartialEq, PartialOrd, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Signal {
    /// The answer breaks the contract in its request: its schema, JSON mode or tools.
    Schema,
    /// There was no answer, or it broke off.
    Error,
    /// The answer took longer than the latency budget.
    Latency,
    /// The application reported that the answer had to be corrected.
    Correction,
}

impl Signal {
    /// Every signal.
    pub const ALL: [Self; 4] = [Self::Schema, Self::Error, Self::Latency, Self::Correction];

    /// What its failures are called.
    pub fn failures(self) -> &'static str {
        match self {
            Self::Schema => "schema failures",
            Self::Error => "errors",
            Self::Latency => "slow answers",
            Self::Correction => "corrections",
        }
    }
}
