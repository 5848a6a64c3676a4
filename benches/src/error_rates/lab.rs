//! Runs trials, and compares what they measure with what is claimed.

use std::fmt;

use rand::SeedableRng;
use statrs::statistics::{Data, OrderStatistics, Statistics};
use valite_stats::Result;

pub(super) type Rng = rand_chacha::ChaCha8Rng;

/// What a figure should be.
#[derive(Clone, Copy, Debug)]
pub(super) enum Claim {
    About(f64),
    AtMost(f64),
    AtLeast(f64),
    /// The figure describes, and nothing was promised.
    Nothing,
}

/// One measured number.
#[derive(Clone, Debug)]
pub struct Figure {
    label: String,
    measured: f64,
    claim: Claim,
    /// How far chance may take the measurement from the claim.
    tolerance: f64,
}

impl Figure {
    /// Whether the measurement bears out the claim.
    pub fn holds(&self) -> bool {
        match self.claim {
            Claim::About(value) => (self.measured - value).abs() <= self.tolerance,
            Claim::AtMost(value) => self.measured <= value + self.tolerance,
            Claim::AtLeast(value) => self.measured >= value - self.tolerance,
            Claim::Nothing => true,
        }
    }
}

impl fmt::Display for Figure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:<68}{:>9.2}", self.label, self.measured)?;
        match self.claim {
            Claim::About(value) => write!(f, "  expected {value}")?,
            Claim::AtMost(value) => write!(f, "  at most {value}")?,
            Claim::AtLeast(value) => write!(f, "  at least {value}")?,
            Claim::Nothing => {}
        }
        if self.holds() { Ok(()) } else { write!(f, "  MISSED by over {:.2}", self.tolerance) }
    }
}

pub(super) struct Lab {
    rng: Rng,
    trials: usize,
    figures: Vec<Figure>,
}

impl Lab {
    pub(super) fn new(trials: usize) -> Self {
        Self { rng: Rng::seed_from_u64(0), trials, figures: Vec::new() }
    }

    pub(super) fn into_figures(self) -> Vec<Figure> {
        self.figures
    }

    pub(super) fn repeat<T>(&mut self, trial: impl Fn(&mut Rng) -> Result<T>) -> Result<Vec<T>> {
        (0..self.trials).map(|_| trial(&mut self.rng)).collect()
    }

    /// Records how often a trial comes out true.
    pub(super) fn chance(
        &mut self,
        label: &str,
        claim: Claim,
        trial: impl Fn(&mut Rng) -> Result<bool>,
    ) -> Result<()> {
        let outcomes = self.repeat(trial)?;
        self.percent(label, claim, outcomes);
        Ok(())
    }

    /// Records and returns the percentage of true outcomes.
    pub(super) fn percent(
        &mut self,
        label: &str,
        claim: Claim,
        outcomes: impl IntoIterator<Item = bool>,
    ) -> f64 {
        let measured = outcomes.into_iter().map(|hit| 100.0 * f64::from(hit)).mean();
        let expected = match claim {
            Claim::About(value) | Claim::AtMost(value) | Claim::AtLeast(value) => value,
            Claim::Nothing => measured,
        };
        // A rate far below one in `trials` still gives the odd hit, so it is given that variance.
        let trials = self.trials as f64;
        let variance = (expected * (100.0 - expected)).max(100.0 * 100.0 / trials);
        let tolerance = 4.0 * (variance / trials).sqrt() + 0.3;
        self.figures.push(Figure { label: format!("{label}, %"), measured, claim, tolerance });
        measured
    }

    /// Records the median of counts, where `None` is a count that was never reached.
    ///
    /// A median of whole numbers jumps, so the claim holds if it lies between the quantiles that
    /// chance could have put in the middle.
    pub(super) fn median(&mut self, label: &str, claim: Claim, counts: &[Option<u32>]) {
        let counts = counts.iter().map(|count| count.map_or(f64::MAX, f64::from));
        let mut counts = Data::new(counts.collect::<Vec<_>>());
        let slack = 2.0 / (self.trials as f64).sqrt();
        let [low, measured, high] = [0.5 - slack, 0.5, 0.5 + slack].map(|p| counts.quantile(p));
        let tolerance = (measured - low).max(high - measured).min(measured / 2.0);
        self.figures.push(Figure { label: label.to_owned(), measured, claim, tolerance });
    }

    /// Records a mean or a ratio, which must be within 5% on 2,000 trials or more.
    pub(super) fn amount(&mut self, label: &str, claim: Claim, measured: f64) {
        let tolerance = 0.05 * measured.abs() * (2_000.0 / self.trials as f64).sqrt().max(1.0);
        self.figures.push(Figure { label: label.to_owned(), measured, claim, tolerance });
    }
}
