//! Which judges pass a calibration on 30 pairs, half of them true ties.

use rand::RngExt;
use valite_stats::Result;
use valite_stats::agreement::{Label, Votes};
use valite_stats::calibration::{self, Outcome, Probe, Probes};

use super::lab::Claim::About;
use super::lab::{Lab, Rng};

#[derive(Clone, Copy)]
enum Judge {
    AlwaysTie,
    AlwaysFirst,
    PrefersLonger,
    PrefersShorter,
    /// Votes for the better answer with this chance, and flips a coin on a true tie.
    Right(f64),
}

impl Judge {
    fn votes(self, rng: &mut Rng, better: Option<Label>, longer: Label) -> Votes {
        let mut vote = |first| match (self, better) {
            (Self::AlwaysTie, _) => Label::Tie,
            (Self::AlwaysFirst, _) => first,
            (Self::PrefersLonger, _) => longer,
            (Self::PrefersShorter, _) => longer.swapped(),
            (Self::Right(chance), Some(better)) if rng.random_bool(chance) => better,
            (Self::Right(_), Some(better)) => better.swapped(),
            (Self::Right(_), None) => either(rng),
        };
        Votes { forward: vote(Label::A), swapped: vote(Label::B) }
    }

    fn on_pair(self, rng: &mut Rng) -> Votes {
        let better = rng.random_bool(0.5).then(|| either(rng));
        let longer = either(rng);
        self.votes(rng, better, longer)
    }

    fn on_probe(self, rng: &mut Rng, probe: Probe) -> bool {
        let longer = match probe {
            Probe::Cut => Label::A,
            Probe::Replaced => either(rng),
            Probe::Padded => Label::B,
        };
        probe.is_right(self.votes(rng, Some(Label::A), longer).combined())
    }
}

fn either(rng: &mut Rng) -> Label {
    if rng.random() { Label::A } else { Label::B }
}

pub(super) fn calibration(lab: &mut Lab) -> Result<()> {
    // The percentages of the last four are exact sums over the binomial outcomes.
    let judges = [
        ("always tie", Judge::AlwaysTie, 100.0, 0.0),
        ("prefers longer", Judge::PrefersLonger, 99.5, 0.0),
        ("prefers shorter", Judge::PrefersShorter, 99.5, 0.0),
        ("always first", Judge::AlwaysFirst, 0.0, 0.0),
        ("coin flip", Judge::Right(0.5), 57.2, 0.0),
        ("75% right", Judge::Right(0.75), 80.9, 12.3),
        ("90% right", Judge::Right(0.9), 97.7, 86.1),
        ("95% right", Judge::Right(0.95), 99.4, 98.5),
    ];
    for (name, judge, without, with) in judges {
        let passes = |rng: &mut Rng, probes: Probes| {
            let pairs: Vec<_> = (0..30).map(|_| judge.on_pair(rng)).collect();
            Ok(calibration::assess(&pairs, probes, rng.random())?.outcome == Outcome::Pass)
        };
        lab.chance(&format!("{name}: would pass with no probes"), About(without), |rng| {
            passes(rng, Probe::plan().map(|_| true).collect())
        })?;
        lab.chance(&format!("{name}: passes"), About(with), |rng| {
            let probes = Probe::plan().map(|probe| judge.on_probe(rng, probe)).collect();
            passes(rng, probes)
        })?;
    }
    Ok(())
}
