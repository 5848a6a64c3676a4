//! The outcomes of a dataset or a slice, by conversation, as the statistics take them.

use std::collections::BTreeMap;

use valite_stats::{
    Difference, Result,
    cost::{self, PerAccepted},
};

use super::outcome::{Arm, Mark, Outcome, Test};
use crate::Money;

/// What to make of a missing result. A gate passes only if it would at worst, and fails only if
/// it would at best.
#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub(super) enum Assume {
    Worst,
    Best,
}

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Tally {
    pub(super) passed: u64,
    pub(super) failed: u64,
    pub(super) unknown: u64,
}

impl Tally {
    pub(super) fn known(self) -> u64 {
        self.passed + self.failed
    }

    pub(super) fn all(self) -> u64 {
        self.known() + self.unknown
    }

    pub(super) fn passes(self, assume: Assume) -> u64 {
        self.passed + if assume == Assume::Best { self.unknown } else { 0 }
    }
}

impl FromIterator<Mark> for Tally {
    fn from_iter<I: IntoIterator<Item = Mark>>(marks: I) -> Self {
        let mut tally = Self::default();
        for mark in marks {
            match mark {
                Mark::Passed => tally.passed += 1,
                Mark::Failed => tally.failed += 1,
                Mark::Unknown => tally.unknown += 1,
            }
        }
        tally
    }
}

pub(super) struct Cohort<'a> {
    conversations: Vec<Vec<&'a Outcome>>,
}

impl<'a> Cohort<'a> {
    pub(super) fn new(outcomes: impl IntoIterator<Item = &'a Outcome>) -> Self {
        let mut conversations = BTreeMap::<_, Vec<_>>::new();
        for outcome in outcomes {
            conversations.entry(outcome.conversation).or_default().push(outcome);
        }
        Self { conversations: conversations.into_values().collect() }
    }

    pub(super) fn conversations(&self) -> u64 {
        self.conversations.len() as u64
    }

    pub(super) fn items(&self) -> impl Iterator<Item = &'a Outcome> {
        self.conversations.iter().flatten().copied()
    }

    pub(super) fn count(&self, holds: impl Fn(&Outcome) -> bool) -> u64 {
        self.items().filter(|item| holds(item)).count() as u64
    }

    pub(super) fn by_item(&self, arm: Arm, test: &Test) -> Tally {
        self.items().filter_map(|item| item.of(arm).mark(test)).collect()
    }

    /// A conversation passes when all of its items do.
    pub(super) fn by_conversation(&self, arm: Arm, test: &Test) -> Tally {
        let worst =
            |items: &Vec<&Outcome>| items.iter().filter_map(|it| it.of(arm).mark(test)).min();
        self.conversations.iter().filter_map(worst).collect()
    }

    /// The mean difference of each conversation that has any.
    pub(super) fn differences(&self) -> Vec<Difference> {
        let mean = |items: &Vec<&Outcome>| {
            let each: Vec<_> = items.iter().filter_map(|item| item.contest.difference()).collect();
            Difference::mean(&each).ok()
        };
        self.conversations.iter().filter_map(mean).collect()
    }

    /// The slowest call of each conversation. With no assumption, unknown times are left out.
    pub(super) fn latencies(&self, arm: Arm, assume: Option<Assume>) -> Vec<f64> {
        let time = |item: &&Outcome| match (item.of(arm).timed_out, assume) {
            (true, _) => Some(f64::INFINITY),
            (_, None) => item.of(arm).latency_ms,
            (_, Some(Assume::Worst)) => item.of(arm).latency_ms.or(Some(f64::INFINITY)),
            (_, Some(Assume::Best)) => item.of(arm).latency_ms.or(Some(0.0)),
        };
        let slowest = |items: &Vec<&Outcome>| items.iter().filter_map(time).reduce(f64::max);
        self.conversations.iter().filter_map(slowest).collect()
    }

    /// The items whose costs are compared: one of each conversation.
    pub(super) fn tasks(&self) -> impl Iterator<Item = &'a Outcome> {
        self.conversations.iter().filter_map(|items| items.iter().copied().find(|it| it.billed))
    }

    /// Whether a model answered at a price that is not known.
    pub(super) fn is_unpriced(&self, arm: Arm) -> bool {
        let mut conducts = self.items().filter(|item| item.billed).map(|item| item.of(arm));
        conducts.any(|conduct| conduct.responded() && conduct.cost.is_none())
    }

    /// An arm's cost per accepted task. `assume` is from the candidate's side, and with none the
    /// tasks with no result are left out.
    pub(super) fn cost(&self, arm: Arm, assume: Option<Assume>) -> Result<PerAccepted> {
        if self.is_unpriced(arm) {
            return Ok(PerAccepted::default());
        }
        let lucky = assume.map(|assume| (assume == Assume::Best) == (arm == Arm::Candidate));
        let dearest = self.tasks().filter_map(|task| task.of(arm).cost).max();
        let Some(dearest) = dearest else { return Ok(PerAccepted::default()) };
        let unseen = if lucky == Some(true) { Money::ZERO } else { dearest };
        let (mut costs, mut accepted) = (Vec::new(), 0);
        for task in self.tasks() {
            if let Some(accepts) = task.contest.accepts(arm).or(lucky) {
                costs.push(task.of(arm).cost.unwrap_or(unseen).to_f64());
                accepted += u64::from(accepts);
            }
        }
        cost::per_accepted(&costs, accepted)
    }
}
