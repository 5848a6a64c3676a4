//! Compares two models item by item, and stops as soon as the answer is known.
//!
//! A [`Screen`] may be read after every item, and still passes a candidate that is worse by the
//! margin or more with a chance of at most [`ALPHA`](crate::ALPHA). Items must be independent
//! (one for each conversation) and come in an order that does not depend on their results.
//!
//! ```
//! use valite_stats::Difference;
//! use valite_stats::screen::{Screen, Stop};
//!
//! let mut screen = Screen::new(0.1, 1_000, 1)?;
//! while screen.push(Difference::TIE).is_none() {}
//! assert_eq!((screen.stop(), screen.len()), (Some(Stop::Pass), 59));
//! assert!(screen.interval().lower >= -0.1);
//! # Ok::<(), valite_stats::Error>(())
//! ```

mod bets;

use serde::{Deserialize, Serialize};

use self::bets::Bets;
use crate::error::{Error, Result, fraction, proper_fraction};
use crate::numeric::grouped;
use crate::verdict::alpha_among;
use crate::{Difference, Interval, Verdict, rate};

/// Before this many items, the mean and spread are too rough to give up on.
const FEWEST_TO_GIVE_UP: usize = 200;
/// Above this share of pairs with two bad answers, ties say little about the candidate.
const MOST_BAD: f64 = 0.2;

/// Why a screen stopped.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Stop {
    /// The candidate is within the margin.
    Pass,
    /// The candidate is worse by more than the margin.
    Worse,
    /// The items ran out.
    Cap,
    /// The remaining items are unlikely to bring a pass, so they are not worth paying for.
    Unlikely,
}

impl Stop {
    /// What the stop says about the candidate.
    pub fn verdict(self) -> Verdict {
        Verdict::of(self == Self::Pass, self == Self::Worse)
    }
}

/// The natural logarithm of the evidence each way. A side wins at `ln(candidates / ALPHA)`.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Evidence {
    /// That the candidate is within the margin.
    pub ln_pass: f64,
    /// That it is worse by more than the margin.
    pub ln_worse: f64,
}

/// A sequential test of one candidate against the incumbent.
#[derive(Clone, Debug, PartialEq)]
pub struct Screen {
    tally: Tally,
    items: Vec<Difference>,
}

impl Screen {
    /// A test that tolerates a mean difference down to `-margin` and takes at most `cap` items.
    ///
    /// The error rate is shared among the `candidates` that are tried for the same job.
    pub fn new(margin: f64, cap: usize, candidates: usize) -> Result<Self> {
        proper_fraction("the margin", margin)?;
        let alpha = alpha_among(candidates)?;
        let tally = Tally {
            margin,
            cap,
            pass: Bets::above(-margin, alpha),
            worse: Bets::above(margin, alpha),
            seen: 0,
            mean_lo: 0.0,
            squared_deviations: 0.0,
            stop: (cap == 0).then_some(Stop::Cap),
        };
        Ok(Self { tally, items: Vec::new() })
    }

    /// Adds the next item and returns [`stop`](Self::stop). Items after the stop are ignored.
    pub fn push(&mut self, item: Difference) -> Option<Stop> {
        if self.tally.stop.is_none() {
            self.items.push(item);
            self.tally.add(item);
        }
        self.tally.stop
    }

    /// Why the test stopped, or `None` while it wants more items.
    pub fn stop(&self) -> Option<Stop> {
        self.tally.stop
    }

    /// The number of items that entered the test.
    pub fn len(&self) -> usize {
        self.items.len()
    }

    /// Whether no item has entered the test.
    pub fn is_empty(&self) -> bool {
        self.items.is_empty()
    }

    /// The evidence so far.
    pub fn evidence(&self) -> Evidence {
        Evidence { ln_pass: self.tally.pass.ln_wealth(), ln_worse: self.tally.worse.ln_wealth() }
    }

    /// The interval of the true mean difference, which is valid whenever it is read.
    ///
    /// It lies at or above `-margin` exactly on a pass, and at or below it exactly on `Worse`.
    pub fn interval(&self) -> Interval {
        let items = self.items.iter();
        Interval {
            lower: self.tally.pass.lower_bound(&grouped(items.clone().map(|item| item.lo()))),
            upper: -self.tally.worse.lower_bound(&grouped(items.map(|item| -item.hi()))),
        }
    }

    /// The mean of the items' midpoints. Stopping on a pass biases it upwards, so do not rank
    /// candidates by it.
    pub fn mean(&self) -> Option<f64> {
        Difference::mean(&self.items).ok().map(Difference::midpoint)
    }

    /// How many more items would give `Pass` or `Worse` if the evidence kept growing as it has,
    /// ignoring the cap. It is 0 once they have, and `None` if the evidence is not growing.
    pub fn items_to_settle(&self) -> Option<usize> {
        let sides = [self.tally.pass, self.tally.worse];
        sides.iter().filter_map(|bets| bets.items_to_win(self.len())).min()?.try_into().ok()
    }

    /// How many more items a run of wins or of losses would need to stop the test, so that a
    /// runner can send that many at once and waste none. It is 0 once the test has stopped.
    pub fn fewest_items_to_stop(&self) -> usize {
        let (mut winning, mut losing) = (self.tally, self.tally);
        while winning.stop.is_none() && losing.stop.is_none() {
            winning.add(Difference::WIN);
            losing.add(Difference::LOSS);
        }
        winning.seen - self.tally.seen
    }
}

/// All that the stopping rules need, small enough to copy for a look ahead.
#[derive(Clone, Copy, Debug, PartialEq)]
struct Tally {
    margin: f64,
    cap: usize,
    pass: Bets,
    worse: Bets,
    seen: usize,
    mean_lo: f64,
    squared_deviations: f64,
    stop: Option<Stop>,
}

impl Tally {
    fn add(&mut self, item: Difference) {
        self.pass.settle(item.lo(), 1.0);
        self.worse.settle(-item.hi(), 1.0);
        self.seen += 1;
        let deviation = item.lo() - self.mean_lo;
        self.mean_lo += deviation / self.seen as f64;
        self.squared_deviations += deviation * (item.lo() - self.mean_lo);
        self.stop = if self.pass.won() {
            Some(Stop::Pass)
        } else if self.worse.won() {
            Some(Stop::Worse)
        } else if self.seen == self.cap {
            Some(Stop::Cap)
        } else {
            self.pass_is_unlikely().then_some(Stop::Unlikely)
        };
    }

    /// Whether even a lucky rest of the sample would leave the mean too near the margin to pass.
    fn pass_is_unlikely(&self) -> bool {
        let (seen, cap) = (self.seen as f64, self.cap as f64);
        let spread = (self.squared_deviations / seen).sqrt();
        let luck = 2.0 * spread * (1.0 / seen - 1.0 / cap).sqrt();
        self.seen >= FEWEST_TO_GIVE_UP
            && self.mean_lo + self.margin + luck < 3.0 * spread / cap.sqrt()
    }
}

/// How many items a candidate that always ties needs to pass: 59 at a margin of 0.1.
///
/// With fewer conversations than this, only a candidate that is better can pass.
pub fn ties_to_pass(margin: f64, candidates: usize) -> Result<usize> {
    let mut screen = Screen::new(margin, usize::MAX, candidates)?;
    screen.push(Difference::TIE);
    screen.items_to_settle().map(|more| more + 1).ok_or(Error::OutOfRange {
        name: "the margin",
        expected: "wide enough for a billion ties to pass",
        value: margin,
    })
}

/// Whether the candidate's true rate of compliant answers is shown to be more than `margin` below
/// the `captured` answers' rate. Such a candidate is screened out whatever its quality.
pub fn less_compliant(compliant: u64, answered: u64, captured: f64, margin: f64) -> Result<bool> {
    let floor = fraction("the captured answers' compliance", captured)?
        - fraction("the compliance margin", margin)?;
    Ok(rate::gate(compliant, answered, floor.max(0.0))? == Verdict::Fail)
}

/// Whether both answers were bad in so many of the `judged` pairs that a pass means little.
pub fn mostly_bad(bad: u64, judged: u64) -> bool {
    bad as f64 > MOST_BAD * judged as f64
}

/// The most false passes to expect, on average, from screening this many callsites.
pub fn expected_false_passes(callsites: usize) -> f64 {
    callsites as f64 * crate::ALPHA
}
