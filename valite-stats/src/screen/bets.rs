//! Bets that a mean lies above a point, after Waudby-Smith and Ramdas (2024).
//!
//! If the mean does not lie above the point, the bets are fair at best, and their wealth ever
//! reaches `1 / alpha` with a chance of at most `alpha`. That is why it may be read after every
//! item. A bet that the mean lies below a point is the same bet on the negated values.

use crate::numeric::{bisect, least, ln_mean_exp};

/// No bet risks more of its wealth, so that one loss cannot ruin it.
const LARGEST_STAKE: f64 = 0.8;
/// A forecast beyond this many items is as good as never.
const HORIZON: u64 = 1_000_000_000;

/// Four bets, from cautious to bold: no one stake suits both close and clear cases.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Bets {
    point: f64,
    stakes: [f64; 4],
    ln_wealths: [f64; 4],
    ln_goal: f64,
}

impl Bets {
    pub(super) fn above(point: f64, alpha: f64) -> Self {
        let margin = point.abs();
        let stakes = [margin, 2.0 * margin, 4.0 * margin, 1.0].map(|f| f.min(LARGEST_STAKE));
        Self { point, stakes, ln_wealths: [0.0; 4], ln_goal: -alpha.ln() }
    }

    /// Settles the bets on `count` items of this value.
    pub(super) fn settle(&mut self, value: f64, count: f64) {
        let gain = (value - self.point) / (1.0 + self.point);
        for (ln_wealth, stake) in self.ln_wealths.iter_mut().zip(self.stakes) {
            *ln_wealth += count * (stake * gain).ln_1p();
        }
    }

    pub(super) fn ln_wealth(&self) -> f64 {
        ln_mean_exp(self.ln_wealths)
    }

    pub(super) fn won(&self) -> bool {
        // A mean cannot reach the goal before one of its terms, and this check is far cheaper.
        self.ln_wealths.iter().any(|&ln_wealth| ln_wealth >= self.ln_goal)
            && self.ln_wealth() >= self.ln_goal
    }

    /// The highest point that these stakes would have won against on the grouped values, or -1.
    pub(super) fn lower_bound(&self, groups: &[(f64, f64)]) -> f64 {
        // Searching on one side of the point makes the bound agree with `won` despite rounding.
        let (inside, outside) = if self.won() { (self.point, 1.0) } else { (-1.0, self.point) };
        bisect(inside, outside, |point| {
            let mut bets = Self { point, ln_wealths: [0.0; 4], ..*self };
            for &(value, count) in groups {
                bets.settle(value, count);
            }
            bets.won()
        })
    }

    /// How many more items would win if each wealth grew as it has over the `seen` items.
    pub(super) fn items_to_win(&self, seen: usize) -> Option<u64> {
        least(0, HORIZON, |more| {
            let growth = 1.0 + more as f64 / seen.max(1) as f64;
            Self { ln_wealths: self.ln_wealths.map(|ln_wealth| ln_wealth * growth), ..*self }.won()
        })
    }
}
