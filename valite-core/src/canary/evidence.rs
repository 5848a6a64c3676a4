//! The tests, fed with the tallies of all replicas in the order of the log.

use std::collections::HashSet;

use valite_stats::{
    ALPHA, Result,
    canary::{AgainstRate, Randomised},
};

use super::{Arm, Count, Signal, SignalStatus, State, Status, Tally, Terms, terms::Allowance};

#[derive(Clone, Debug)]
pub(super) struct Evidence {
    share: Option<f64>,
    total: Tally,
    tests: Vec<Test>,
}

/// The test of one signal.
#[derive(Clone, Debug)]
struct Test {
    allowance: Allowance,
    /// A conversation's failures are not independent, so only its first one counts against it.
    failed: HashSet<u64>,
    against_control: Randomised,
    state: State,
}

impl Evidence {
    pub(super) fn new(terms: Terms) -> Self {
        let test = |allowance| Test {
            allowance,
            failed: HashSet::new(),
            against_control: Randomised::default(),
            state: State::Watching,
        };
        let tests = terms.signals.into_iter().map(test).collect();
        Self { share: terms.share, total: Tally::default(), tests }
    }

    pub(super) fn add(&mut self, tally: &Tally) -> Result<()> {
        self.total.add_counts(tally);
        // Any one signal can roll back, so they share the chance of doing so falsely. Expanding
        // takes all of them, so each may use the whole chance.
        let ln_to_roll_back = (self.tests.len() as f64 / ALPHA).ln();
        for test in self.tests.iter_mut().filter(|test| test.state != State::Regressed) {
            let signal = test.allowance.signal;
            let count = self.total.arm(Arm::Canary).of(signal);
            let (canary, control) = test.first_failures(tally);
            let ln_worse = if let Some(share) = self.share {
                if let Some(share) = share_seen(share, signal, tally) {
                    test.against_control.record_counts(canary, control, share)?;
                }
                test.against_control.ln_rollback()
            } else {
                let failures = test.failed.len() as u64;
                ln_above(test.allowance.allowed, failures, count.calls - count.failures)?
            };
            test.state = if ln_worse >= ln_to_roll_back {
                State::Regressed
            } else if test.is_safe(count)? {
                State::SafeToExpand
            } else {
                State::Watching
            };
        }
        Ok(())
    }

    pub(super) fn status(&self) -> Status {
        let [canary, control] = [Arm::Canary, Arm::Control].map(|arm| self.total.arm(arm));
        let signal = |test: &Test| {
            let Allowance { signal, allowed, .. } = test.allowance;
            let control = self.share.map(|_| control.of(signal));
            SignalStatus { signal, state: test.state, canary: canary.of(signal), control, allowed }
        };
        Status {
            state: self.tests.iter().map(|test| test.state).min().unwrap_or_default(),
            canary_calls: canary.calls(),
            control_calls: control.calls(),
            unchecked: canary.unchecked.saturating_add(control.unchecked),
            signals: self.tests.iter().map(signal).collect(),
        }
    }
}

impl Test {
    /// How many conversations failed for the first time, in the canary and in the control.
    fn first_failures(&mut self, tally: &Tally) -> (u64, u64) {
        let mut first = (0, 0);
        for &(signal, conversation, in_canary) in &tally.failed {
            if signal == self.allowance.signal && self.failed.insert(conversation) {
                *(if in_canary { &mut first.0 } else { &mut first.1 }) += 1;
            }
        }
        first
    }

    fn is_safe(&self, Count { failures, calls }: Count) -> Result<bool> {
        // A rate gate may be read only once. The rollback test may be read at any time, and
        // turned on the successes it shows that failures are rare.
        let ln_rare = ln_above(1.0 - self.allowance.tolerated, calls - failures, failures)?;
        Ok(calls > 0 && ln_rare.max(self.against_control.ln_healthy()) >= -ALPHA.ln())
    }
}

/// The logarithm of the evidence that the rate of hits is above `rate`.
fn ln_above(rate: f64, hits: u64, misses: u64) -> Result<f64> {
    let mut test = AgainstRate::new(rate)?;
    test.record_counts(hits, misses);
    Ok(test.ln_rollback())
}

/// The canary's share of the calls in which `signal` could be seen, or `None` if only one arm's
/// could. Overload may spare one arm more than the other, as when its answers are shorter.
fn share_seen(share: f64, signal: Signal, tally: &Tally) -> Option<f64> {
    let arms = [Arm::Canary, Arm::Control].map(|arm| tally.arm(arm));
    if signal != Signal::Schema || arms.iter().all(|arm| arm.unchecked == 0) {
        return Some(share);
    }
    let [canary, control] = arms.map(|arm| arm.of(signal).calls as f64);
    (canary > 0.0 && control > 0.0).then(|| canary / (canary + control))
}
