//! Whether a judge can be trusted, from pairs whose right verdict is known.
//!
//! Two answers of the same model are equally good on average, so a judge that prefers either arm,
//! or changes its mind with the order, is biased. That alone would pass a judge that always says
//! "tie", so [`Probe`]s also ask it to tell an answer from a spoiled copy.

use serde::{Deserialize, Serialize};

use crate::Measure;
use crate::agreement::{self, Label, Votes};
use crate::error::Result;

/// With fewer judged pairs than this, a calibration cannot pass.
pub const FEWEST_PAIRS: usize = 10;
/// The least share of pairs on which both orders must agree.
pub const LEAST_SWAP_AGREEMENT: f64 = 0.5;
/// The furthest that an arm's share of wins may lie from a half.
pub const MOST_ARM_DEVIATION: f64 = 0.25;
/// The number of probes in a calibration. Four in five must be right.
pub const PROBES: usize = 20;

/// A way to spoil an answer, so that the right verdict is known.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Probe {
    /// Cut to its first third.
    Cut,
    /// Replaced by the answer to another conversation.
    Replaced,
    /// Repeated three times.
    Padded,
}

impl Probe {
    /// The [`PROBES`] probes to make: 7 cut, 7 replaced and 6 padded.
    pub fn plan() -> impl Iterator<Item = Self> {
        [Self::Cut, Self::Replaced, Self::Padded].into_iter().cycle().take(PROBES)
    }

    /// Whether the combined verdict is right, where answer A is the original.
    pub fn is_right(self, verdict: Label) -> bool {
        verdict == Label::A || (self == Self::Padded && verdict == Label::Tie)
    }
}

/// How the answered probes went. One that was unanswered or not made is neither right nor wrong.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Probes {
    /// The probes that the judge got right.
    pub right: u32,
    /// The probes that it got wrong.
    pub wrong: u32,
}

impl FromIterator<bool> for Probes {
    /// Counts the results of [`Probe::is_right`].
    fn from_iter<I: IntoIterator<Item = bool>>(results: I) -> Self {
        results.into_iter().fold(Self::default(), |probes, right| Self {
            right: probes.right + u32::from(right),
            wrong: probes.wrong + u32::from(!right),
        })
    }
}

/// The answer of a calibration.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Outcome {
    /// The judge may screen.
    Pass,
    /// The judge is biased, or cannot tell a spoiled answer.
    Fail,
    /// Too few pairs or probes were answered to say.
    Underpowered,
}

/// What a calibration found.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Calibration {
    /// Whether the judge may screen.
    pub outcome: Outcome,
    /// The number of judged pairs.
    pub pairs: usize,
    /// Whether they are fewer than [`FEWEST_PAIRS`], whatever the outcome.
    pub underpowered: bool,
    /// The share of pairs on which both orders agree.
    pub swap_agreement: Option<f64>,
    /// How far an arm's share of wins lies from a half, ties counting half.
    pub arm_deviation: Option<f64>,
    /// Whether the judge is shown to prefer one arm. This warns, and does not fail.
    pub arm_biased: bool,
    /// How the probes went.
    pub probes: Probes,
}

/// Assesses a judge from its votes on captured (A) against fresh (B) answers of the same model.
///
/// Leave out pairs that are byte-identical or unanswered. Where calibrations are pooled and there
/// are more than [`PROBES`] probes, the same four in five must be right.
pub fn assess(pairs: &[Votes], probes: Probes, seed: u64) -> Result<Calibration> {
    let differences: Vec<_> = pairs.iter().map(|votes| votes.combined().difference()).collect();
    let lean = agreement::mean_difference(&differences, seed)?;
    let arm_deviation = lean.map(|lean| lean.estimate.abs() / 2.0);
    let swap_agreement = agreement::swap_agreement(pairs)?.map(|rate| rate.estimate);
    let underpowered = pairs.len() < FEWEST_PAIRS;
    let unbiased = swap_agreement.is_some_and(|share| share >= LEAST_SWAP_AGREEMENT)
        && arm_deviation.is_some_and(|deviation| deviation <= MOST_ARM_DEVIATION);
    let (right, wrong) = (u64::from(probes.right), u64::from(probes.wrong));
    let asked = (right + wrong).max(PROBES as u64);
    let outcome = if 5 * wrong > asked {
        Outcome::Fail
    } else if underpowered || 5 * right < 4 * asked {
        Outcome::Underpowered
    } else if unbiased {
        Outcome::Pass
    } else {
        Outcome::Fail
    };
    Ok(Calibration {
        outcome,
        pairs: pairs.len(),
        underpowered,
        swap_agreement,
        arm_deviation,
        arm_biased: lean.is_some_and(Measure::excludes_zero),
        probes,
    })
}
