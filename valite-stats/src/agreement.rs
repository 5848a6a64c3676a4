//! How well a judge agrees with itself across the two orders, and with people.
//!
//! ```
//! use valite_stats::agreement::{Label, Votes};
//!
//! // A judge that picks whatever it is shown first has no opinion.
//! let votes = Votes::by_position(Label::A, Label::A);
//! assert_eq!(votes.combined(), Label::Tie);
//! ```

use std::cmp::Ordering;
use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::error::Result;
use crate::rate::{self, Rate};
use crate::{Difference, Interval, Measure, paired};

/// A verdict on a pair of answers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Label {
    /// Answer A is better.
    A,
    /// Answer B is better.
    B,
    /// They are equally good.
    Tie,
    /// Neither is acceptable.
    Bad,
}

impl Label {
    /// The same verdict with the answers' names exchanged.
    #[must_use]
    pub fn swapped(self) -> Self {
        match self {
            Self::A => Self::B,
            Self::B => Self::A,
            Self::Tie | Self::Bad => self,
        }
    }

    /// Answer B's score minus answer A's.
    pub(crate) fn difference(self) -> Difference {
        match self {
            Self::A => Difference::LOSS,
            Self::B => Difference::WIN,
            Self::Tie | Self::Bad => Difference::TIE,
        }
    }
}

/// A judge's votes on one pair in both orders. Each names an answer, not a position.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Votes {
    /// The vote with answer A shown first.
    pub forward: Label,
    /// The vote with answer B shown first.
    pub swapped: Label,
}

impl Votes {
    /// From votes as a judge gives them, where `A` is whichever answer was shown first.
    pub fn by_position(forward: Label, swapped: Label) -> Self {
        Self { forward, swapped: swapped.swapped() }
    }

    /// Whether the order made no difference.
    pub fn agree(self) -> bool {
        self.forward == self.swapped
    }

    /// The verdict of both orders, or a tie if they disagree.
    pub fn combined(self) -> Label {
        if self.agree() { self.forward } else { Label::Tie }
    }
}

/// One pair, as a person and the judge labelled it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Labelled {
    /// The person's label.
    pub human: Label,
    /// The judge's combined verdict.
    pub judge: Label,
    /// The lengths of answers A and B, in characters.
    pub lengths: [usize; 2],
}

impl Labelled {
    /// The label that picks the longer answer, if one is longer.
    fn longer(&self) -> Option<Label> {
        match self.lengths[0].cmp(&self.lengths[1]) {
            Ordering::Greater => Some(Label::A),
            Ordering::Less => Some(Label::B),
            Ordering::Equal => None,
        }
    }
}

/// The share of pairs on which both orders agree; `None` if there are no pairs.
pub fn swap_agreement(pairs: &[Votes]) -> Result<Option<Rate>> {
    share(pairs.iter().map(|votes| votes.agree()))
}

/// The share of votes for the answer shown first minus the share for the one shown second: 1 for
/// a judge that always picks the first, 0 for a fair one. `None` if there are no pairs.
pub fn position_bias(pairs: &[Votes], seed: u64) -> Result<Option<Measure>> {
    let lean = |votes: &Votes| {
        Difference::mean(&[votes.forward.swapped(), votes.swapped].map(Label::difference))
    };
    mean_difference(&pairs.iter().map(lean).collect::<Result<Vec<_>>>()?, seed)
}

/// The share of items to which two raters gave the same label; `None` if there are no items.
pub fn matching<T: PartialEq>(labels: impl IntoIterator<Item = (T, T)>) -> Result<Option<Rate>> {
    share(labels.into_iter().map(|(one, other)| one == other))
}

/// Cohen's kappa of two raters' labels of any kind: 1 is full agreement, and 0 is what chance
/// gives. `None` if there are no items, or both raters always gave one and the same label.
pub fn kappa<T: Ord>(labels: impl IntoIterator<Item = (T, T)>) -> Result<Option<Measure>> {
    let mut uses: BTreeMap<T, [f64; 2]> = BTreeMap::new();
    let agreement = share(labels.into_iter().map(|(one, other)| {
        let agree = one == other;
        uses.entry(one).or_default()[0] += 1.0;
        uses.entry(other).or_default()[1] += 1.0;
        agree
    }))?;
    Ok(agreement.filter(|_| uses.len() > 1).map(|Rate { trials, estimate, interval, .. }| {
        let matches_by_chance: f64 = uses.values().map(|[one, other]| one * other).sum();
        let chance = matches_by_chance / (trials as f64).powi(2);
        let beyond_chance = |observed: f64| ((observed - chance) / (1.0 - chance)).max(-1.0);
        let interval = [interval.lower, interval.upper].map(beyond_chance).into();
        Measure { estimate: beyond_chance(estimate), interval }
    }))
}

/// How much more often the judge overrules people towards the longer answer than towards the
/// shorter. `None` unless people picked the shorter in some pair and the longer in another.
pub fn verbosity_preference(pairs: &[Labelled]) -> Result<Option<Measure>> {
    let overruled_towards = |side: fn(Label) -> Label| {
        share(pairs.iter().filter_map(|pair| {
            let favoured = side(pair.longer()?);
            (pair.human == favoured.swapped()).then_some(pair.judge == favoured)
        }))
    };
    let rates = overruled_towards(|longer| longer)?.zip(overruled_towards(Label::swapped)?);
    Ok(rates.map(|(longer, shorter)| {
        let below = |rate: Rate| rate.estimate - rate.interval.lower;
        let above = |rate: Rate| rate.interval.upper - rate.estimate;
        let estimate = longer.estimate - shorter.estimate;
        let interval = Interval {
            lower: estimate - below(longer).hypot(above(shorter)),
            upper: estimate + above(longer).hypot(below(shorter)),
        };
        Measure { estimate, interval }
    }))
}

/// Of the pairs that people labelled bad, the share that the judge did too; `None` if there are
/// none.
pub fn bad_recall(pairs: &[Labelled]) -> Result<Option<Rate>> {
    share(pairs.iter().filter(|pair| pair.human == Label::Bad).map(|pair| pair.judge == Label::Bad))
}

pub(crate) fn mean_difference(items: &[Difference], seed: u64) -> Result<Option<Measure>> {
    let paired::Comparison { mean, interval, .. } = paired::compare(items, 0.0, 1, seed)?;
    Ok(mean.map(|estimate| Measure { estimate, interval }))
}

fn share(outcomes: impl Iterator<Item = bool>) -> Result<Option<Rate>> {
    let (hits, all) = outcomes.fold((0, 0), |(hits, all), hit| (hits + u64::from(hit), all + 1));
    rate::observed(hits, all)
}
