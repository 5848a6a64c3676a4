//! Watches a canary's live failures, and may be read after every one.
//!
//! Count each conversation once. Both tests roll back a canary that is no worse with a chance of
//! at most [`ALPHA`], however long they run. They weigh everything since their start, so a long
//! healthy spell delays the rollback of a later regression.
//!
//! ```
//! use valite_stats::canary::{Arm, Randomised, State};
//!
//! // The canary has a tenth of the traffic, and all of the failures.
//! let mut test = Randomised::default();
//! for _ in 0..4 {
//!     test.record(Arm::Canary, 0.1)?;
//! }
//! assert_eq!(test.state(), State::Rollback);
//! # Ok::<(), valite_stats::Error>(())
//! ```

use serde::{Deserialize, Serialize};

use crate::error::{Result, fraction, proper_fraction};
use crate::numeric::ln_mean_exp;
use crate::{ALPHA, rate};

/// A canary is healthy once it is shown to fail less than this many times as often.
const TOLERATED_RATIO: f64 = 2.0;
/// The odds ratios that each test bets on, from slight to gross.
const RANDOMISED_RATIOS: [f64; 4] = [1.5, 2.0, 4.0, 8.0];
const FIXED_RATE_RATIOS: [f64; 4] = [2.0, 4.0, 8.0, 16.0];

/// Where a conversation was sent.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Arm {
    /// To the new model.
    Canary,
    /// To the old one.
    Control,
}

/// What the failures show so far. A test only moves down this list.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize,
)]
#[serde(rename_all = "snake_case")]
pub enum State {
    /// Nothing yet.
    #[default]
    Watching,
    /// The canary fails less than twice as often as the control.
    Healthy,
    /// The canary fails more often than it should. This is final.
    Rollback,
}

/// The test for a canary that gets a random share of conversations.
///
/// It asks only which arm each failure fell in, so an outage that hits both arms cannot fool it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Randomised {
    canary_failures: u64,
    control_failures: u64,
    ln_worse: [f64; 4],
    ln_healthy: [f64; 4],
    state: State,
}

impl Randomised {
    /// Records a conversation's first failure. `share` is the canary's share of traffic when the
    /// conversation was assigned, and may differ from one failure to the next.
    pub fn record(&mut self, arm: Arm, share: f64) -> Result<State> {
        self.record_counts(u64::from(arm == Arm::Canary), u64::from(arm == Arm::Control), share)
    }

    /// Records a batch of new failures in each arm, all assigned under one `share`.
    pub fn record_counts(&mut self, canary: u64, control: u64, share: f64) -> Result<State> {
        proper_fraction("the canary's share", share)?;
        let tolerated = TOLERATED_RATIO * share / (TOLERATED_RATIO * share + 1.0 - share);
        for (bet, ratio) in RANDOMISED_RATIOS.into_iter().enumerate() {
            self.ln_worse[bet] += ln_likelihood_ratio(ratio, share, canary, control);
            self.ln_healthy[bet] += ln_likelihood_ratio(1.0 / ratio, tolerated, canary, control);
        }
        self.canary_failures = self.canary_failures.saturating_add(canary);
        self.control_failures = self.control_failures.saturating_add(control);
        if convinces(self.ln_rollback()) {
            self.state = State::Rollback;
        } else if convinces(self.ln_healthy()) {
            self.state = self.state.max(State::Healthy);
        }
        Ok(self.state)
    }

    /// What the failures show. With none it stays `Watching`, so promote by a [`rate`] gate.
    pub fn state(&self) -> State {
        self.state
    }

    /// The failures recorded in this arm.
    pub fn failures(&self, arm: Arm) -> u64 {
        match arm {
            Arm::Canary => self.canary_failures,
            Arm::Control => self.control_failures,
        }
    }

    /// The logarithm of the evidence for `Rollback`, which takes `ln(1 / ALPHA)`.
    pub fn ln_rollback(&self) -> f64 {
        ln_mean_exp(self.ln_worse)
    }

    /// The logarithm of the evidence for `Healthy`, which takes `ln(1 / ALPHA)`.
    pub fn ln_healthy(&self) -> f64 {
        ln_mean_exp(self.ln_healthy)
    }
}

/// The test for a canary with no random control, such as a list of tenants: its own failure rate
/// against an allowed one. It never says `Healthy`; promote by a [`rate`] gate.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct AgainstRate {
    allowed: f64,
    failures: u64,
    successes: u64,
    state: State,
}

impl AgainstRate {
    /// Allows this share of conversations to fail.
    pub fn new(allowed: f64) -> Result<Self> {
        let allowed = fraction("the allowed failure rate", allowed)?;
        Ok(Self { allowed, failures: 0, successes: 0, state: State::Watching })
    }

    /// Allows the highest failure rate that the conversations before the canary cannot rule out.
    pub fn from_history(failures: u64, conversations: u64) -> Result<Self> {
        Self::new(rate::interval(failures, conversations)?.upper)
    }

    /// Records whether one conversation failed.
    pub fn record(&mut self, failed: bool) -> State {
        self.record_counts(u64::from(failed), u64::from(!failed))
    }

    /// Records a batch of new conversations.
    pub fn record_counts(&mut self, failures: u64, successes: u64) -> State {
        self.failures = self.failures.saturating_add(failures);
        self.successes = self.successes.saturating_add(successes);
        if failures > 0 && convinces(self.ln_rollback()) {
            self.state = State::Rollback;
        }
        self.state
    }

    /// `Watching` or `Rollback`.
    pub fn state(&self) -> State {
        self.state
    }

    /// The failure rate that is allowed.
    pub fn allowed(&self) -> f64 {
        self.allowed
    }

    /// The conversations that failed.
    pub fn failures(&self) -> u64 {
        self.failures
    }

    /// The conversations that did not.
    pub fn successes(&self) -> u64 {
        self.successes
    }

    /// The logarithm of the evidence for `Rollback`, which takes `ln(1 / ALPHA)`.
    pub fn ln_rollback(&self) -> f64 {
        ln_mean_exp(
            FIXED_RATE_RATIOS.map(|ratio| {
                ln_likelihood_ratio(ratio, self.allowed, self.failures, self.successes)
            }),
        )
    }
}

/// How much likelier the hits and misses are if the odds of a hit are `ratio` times what `chance`
/// gives.
fn ln_likelihood_ratio(ratio: f64, chance: f64, hits: u64, misses: u64) -> f64 {
    let (hits, misses) = (hits as f64, misses as f64);
    hits * ratio.ln() - (hits + misses) * (chance * (ratio - 1.0)).ln_1p()
}

fn convinces(ln_evidence: f64) -> bool {
    ln_evidence >= -ALPHA.ln()
}
