//! What one replica has seen, and not yet shared.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use super::{Arm, Count, Signal};

/// How one call went.
#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub enum Observation {
    /// It was answered.
    Answered {
        /// Whether the answer keeps to its request's contract, if it could be checked.
        valid: Option<bool>,
        /// Whether it took longer than the budget.
        slow: bool,
    },
    /// It got no answer, or the answer broke off.
    Failed {
        /// Whether it took longer than the budget.
        slow: bool,
    },
    /// The client left in the middle of the answer, which says nothing against the model.
    Abandoned {
        /// Whether it had already taken longer than the budget.
        slow: bool,
    },
    /// The application corrected the answer to a call that was observed before.
    Corrected,
}

/// Counts of observations.
#[derive(Clone, Debug, Default, Deserialize, PartialEq, Serialize)]
#[serde(default)]
pub struct Tally {
    canary: Counts,
    control: Counts,
    /// The conversations that failed, so that each counts once whichever replicas it reached.
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub(super) failed: BTreeSet<(Signal, u64, InCanary)>,
}

pub(super) type InCanary = bool;

/// The counts of one arm.
#[derive(Clone, Copy, Debug, Default, Deserialize, PartialEq, Serialize)]
pub(super) struct Counts {
    /// The failures and the calls, for each signal.
    signals: [(u64, u64); 4],
    pub(super) unchecked: u64,
}

impl Counts {
    pub(super) fn of(&self, signal: Signal) -> Count {
        let (failures, calls) = self.signals[signal as usize];
        // A correction can be reported twice, or before its call is.
        Count { failures: failures.min(calls), calls }
    }

    pub(super) fn calls(&self) -> u64 {
        self.of(Signal::Error).calls
    }

    fn add(&mut self, other: &Self) {
        for (own, other) in self.signals.iter_mut().zip(other.signals) {
            *own = (own.0.saturating_add(other.0), own.1.saturating_add(other.1));
        }
        self.unchecked = self.unchecked.saturating_add(other.unchecked);
    }
}

impl Tally {
    /// Past this many failed conversations only the counts grow, so an absent store costs no memory.
    const MOST_FAILED: usize = 1 << 16;

    /// Counts a call of `conversation`.
    pub fn observe(&mut self, arm: Arm, conversation: u64, observation: Observation) {
        for signal in self.count(arm, observation) {
            if self.failed.len() < Self::MOST_FAILED {
                self.failed.insert((signal, conversation, arm == Arm::Canary));
            }
        }
    }

    /// Counts a call that no canary covers. Such calls set the [`Terms`](super::Terms) of a later one.
    pub fn observe_before(&mut self, observation: Observation) {
        self.count(Arm::Control, observation).for_each(drop);
    }

    /// Adds the counts of `other`.
    pub fn add(&mut self, other: &Self) {
        self.add_counts(other);
        let room = Self::MOST_FAILED.saturating_sub(self.failed.len());
        self.failed.extend(other.failed.iter().take(room));
    }

    /// The calls in both arms.
    pub fn calls(&self) -> u64 {
        self.canary.calls().saturating_add(self.control.calls())
    }

    /// Whether any call failed.
    pub fn has_failures(&self) -> bool {
        !self.failed.is_empty()
    }

    pub(super) fn add_counts(&mut self, other: &Self) {
        self.canary.add(&other.canary);
        self.control.add(&other.control);
    }

    pub(super) fn arm(&self, arm: Arm) -> &Counts {
        if arm == Arm::Canary { &self.canary } else { &self.control }
    }

    /// Updates the counts, and gives the signals that failed.
    fn count(
        &mut self,
        arm: Arm,
        observation: Observation,
    ) -> impl Iterator<Item = Signal> + use<> {
        let counts = if arm == Arm::Canary { &mut self.canary } else { &mut self.control };
        // For each signal, whether it failed, or `None` if this observation says nothing of it.
        let outcomes = match observation {
            Observation::Answered { valid, slow } => {
                counts.unchecked += u64::from(valid.is_none());
                [valid.map(|valid| !valid), Some(false), Some(slow), Some(false)]
            }
            Observation::Failed { slow } => [None, Some(true), Some(slow), None],
            Observation::Abandoned { slow } => [None, Some(false), Some(slow), None],
            Observation::Corrected => [None, None, None, Some(true)],
        };
        for ((failures, calls), outcome) in counts.signals.iter_mut().zip(outcomes) {
            *failures += u64::from(outcome == Some(true));
            *calls += u64::from(outcome.is_some() && observation != Observation::Corrected);
        }
        let failed = Signal::ALL.into_iter().zip(outcomes);
        failed.filter_map(|(signal, outcome)| (outcome == Some(true)).then_some(signal))
    }
}
