//! The canary tests, read after every failure.

use rand::RngExt;
use valite_stats::Result;
use valite_stats::canary::{AgainstRate, Arm, Randomised, State};

use super::lab::Claim::{About, AtMost, Nothing};
use super::lab::{Lab, Rng};

const FAILURES: u32 = 2_000;
const CONVERSATIONS: u32 = 20_000;

/// Feeds up to [`FAILURES`] failures of a canary that fails `ratio` times as often as the control,
/// and returns how many it took to reach a state that is `wanted`.
fn watch(
    rng: &mut Rng,
    test: &mut Randomised,
    ratio: f64,
    share_at: impl Fn(u32) -> f64,
    wanted: impl Fn(State) -> bool,
) -> Result<Option<u32>> {
    for failure in 1..=FAILURES {
        let share = share_at(failure);
        let in_canary = rng.random_bool(ratio * share / (ratio * share + 1.0 - share));
        if wanted(test.record(if in_canary { Arm::Canary } else { Arm::Control }, share)?) {
            return Ok(Some(failure));
        }
    }
    Ok(None)
}

pub(super) fn randomised(lab: &mut Lab) -> Result<()> {
    let rolled_back = |state| state == State::Rollback;
    let decided = |state| state != State::Watching;
    let cases = [(0.1, 1.5, 2.2, [136.0, 127.0, 17.0]), (0.5, 2.1, 1.7, [65.0, 67.0, 15.0])];
    for (share, false_rollback, false_healthy, medians) in cases {
        lab.chance(&format!("share {share}, equal: rollback"), About(false_rollback), |rng| {
            Ok(watch(rng, &mut Randomised::default(), 1.0, |_| share, rolled_back)?.is_some())
        })?;
        lab.chance(&format!("share {share}, 2 times: healthy"), About(false_healthy), |rng| {
            let mut test = Randomised::default();
            watch(rng, &mut test, 2.0, |_| share, decided)?;
            Ok(test.state() == State::Healthy)
        })?;
        for (ratio, median) in [1.0, 2.0, 5.0].into_iter().zip(medians) {
            let counts = lab
                .repeat(|rng| watch(rng, &mut Randomised::default(), ratio, |_| share, decided))?;
            let label = format!("share {share}, {ratio} times: median failures to decide");
            lab.median(&label, About(median), &counts);
        }
    }
    lab.chance("share 0.05, then 0.5 from failure 100, equal: rollback", AtMost(2.5), |rng| {
        let share_at = |failure| if failure < 100 { 0.05 } else { 0.5 };
        Ok(watch(rng, &mut Randomised::default(), 1.0, share_at, rolled_back)?.is_some())
    })?;
    let counts = lab.repeat(|rng| {
        let mut test = Randomised::default();
        watch(rng, &mut test, 1.0, |_| 0.1, |_| false)?;
        watch(rng, &mut test, 5.0, |_| 0.1, rolled_back)
    })?;
    let label = "share 0.1, equal for 2,000, then 5 times: median failures more";
    lab.median(label, Nothing, &counts);
    Ok(())
}

pub(super) fn against_rate(lab: &mut Lab) -> Result<()> {
    for allowed in [0.01, 0.05] {
        let rollback_at = |rng: &mut Rng, rate: f64| {
            let mut test = AgainstRate::new(allowed)?;
            Ok((1..=CONVERSATIONS).find(|_| test.record(rng.random_bool(rate)) == State::Rollback))
        };
        lab.chance(&format!("allowed {allowed}, at that rate: rollback"), AtMost(2.5), |rng| {
            Ok(rollback_at(rng, allowed)?.is_some())
        })?;
        for ratio in [2.0, 5.0] {
            let counts = lab.repeat(|rng| rollback_at(rng, ratio * allowed))?;
            let label =
                format!("allowed {allowed}, {ratio} times: median conversations to roll back");
            lab.median(&label, Nothing, &counts);
        }
    }
    Ok(())
}
