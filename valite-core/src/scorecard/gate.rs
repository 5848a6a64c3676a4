use serde::{Deserialize, Serialize};
use valite_stats::{Interval, Result, Verdict, scorecard::Scope};

use crate::Money;

/// One requirement of a scorecard, and whether the candidate meets it.
#[derive(Clone, Debug, Deserialize, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Gate {
    /// Its key in the config. A pass rate is `pass_rates.NAME`.
    pub name: String,
    /// Whether the data show that it holds.
    pub verdict: Verdict,
    /// Whether it stops a promotion. On a slice it must fail, or could once every item is answered.
    #[serde(default)]
    pub blocks: bool,
    /// What was observed, if anything was.
    pub value: Option<Figure>,
    /// What is required. For `cheaper` it is the baseline's cost.
    pub threshold: Option<Figure>,
    /// The 95% interval of the value. For a count it is that of the rate.
    pub interval: Option<Interval>,
    /// What it rests on: conversations, or items for a count, or labels for `min_kappa`.
    pub items: u64,
    /// How many of those have no result.
    pub unanswered: u64,
    /// How many it would take to pass, where that can be told.
    pub items_needed: Option<u64>,
    /// What stands in the way of a pass, where the figures do not show it.
    pub note: Option<String>,
}

impl Gate {
    /// An inconclusive gate with no figures.
    pub fn new(name: impl Into<String>) -> Self {
        Self {
            name: name.into(),
            verdict: Verdict::Inconclusive,
            blocks: true,
            value: None,
            threshold: None,
            interval: None,
            items: 0,
            unanswered: 0,
            items_needed: None,
            note: None,
        }
    }

    /// A gate on the whole dataset with this verdict.
    pub(super) fn settled(name: impl Into<String>, verdict: Verdict) -> Self {
        Self { verdict, blocks: Scope::Whole.blocks(verdict), ..Self::new(name) }
    }

    /// Takes back a pass, for a reason that the statistics cannot see.
    pub(super) fn withhold(&mut self, scope: Scope, reason: &str) {
        if self.verdict == Verdict::Pass {
            self.verdict = Verdict::Inconclusive;
            self.blocks = scope.blocks(self.verdict);
            self.note = Some(reason.to_owned());
        }
    }

    /// The items that are `needed`, if more could settle this gate.
    pub(super) fn if_open(&self, needed: impl Fn() -> Result<Option<u64>>) -> Result<Option<u64>> {
        if self.verdict == Verdict::Inconclusive { needed() } else { Ok(None) }
    }
}

/// A gate's value or threshold: a number in JSON, or for money a decimal string.
#[derive(Clone, Copy, Debug, Deserialize, PartialEq, Serialize)]
#[serde(untagged)]
#[non_exhaustive]
pub enum Figure {
    /// A number of items.
    Count(u64),
    /// A rate, a difference or a time.
    Number(f64),
    /// A cost.
    Usd(Money),
}
