//! Seeded simulations of how often each decision is wrong, and how many items it takes.
//!
//! Each figure is compared with the value that the method is specified to have. The tests run
//! them on few trials, and the `error-rates` binary on many.

mod bar;
mod canary;
mod comparison;
mod coverage;
mod judge;
mod lab;
mod pipeline;

use valite_stats::Result;

pub use self::lab::Figure;
use self::lab::Lab;

/// Every simulation.
pub const SIMULATIONS: [Simulation; 10] = [
    Simulation { name: "screen", quick: 500, full: 20_000, body: comparison::screening },
    Simulation { name: "pipeline", quick: 30, full: 2_000, body: pipeline::screening },
    Simulation { name: "paired", quick: 150, full: 5_000, body: comparison::fixed_size },
    Simulation { name: "bar", quick: 150, full: 5_000, body: bar::pass_rates },
    Simulation { name: "bar-retries", quick: 50, full: 3_000, body: bar::retries },
    Simulation { name: "judge", quick: 100, full: 3_000, body: judge::calibration },
    Simulation { name: "rate", quick: 500, full: 20_000, body: coverage::rate_gate },
    Simulation { name: "coverage", quick: 200, full: 5_000, body: coverage::intervals },
    Simulation { name: "canary", quick: 200, full: 5_000, body: canary::randomised },
    Simulation { name: "canary-tenants", quick: 200, full: 10_000, body: canary::against_rate },
];

/// How many trials to run.
#[derive(Clone, Copy, Debug)]
pub enum Effort {
    /// Enough to catch a gross error.
    Quick,
    /// Enough to publish.
    Full,
}

/// A group of related figures.
#[derive(Clone, Copy, Debug)]
pub struct Simulation {
    /// The name that selects it on the command line.
    pub name: &'static str,
    quick: usize,
    full: usize,
    body: fn(&mut Lab) -> Result<()>,
}

impl Simulation {
    /// The trials behind each figure.
    pub fn trials(self, effort: Effort) -> usize {
        match effort {
            Effort::Quick => self.quick,
            Effort::Full => self.full,
        }
    }

    /// Measures the figures, always from the same seed.
    pub fn run(self, effort: Effort) -> Result<Vec<Figure>> {
        let mut lab = Lab::new(self.trials(effort));
        (self.body)(&mut lab)?;
        Ok(lab.into_figures())
    }
}
