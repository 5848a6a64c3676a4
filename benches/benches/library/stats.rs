//! Each statistic, on so many values.

use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use valite_stats::{
    Difference,
    agreement::{self, Label, Votes},
    bar, calibration,
    canary::{Arm, Randomised},
    cost, latency, mean, paired, rate,
    screen::Screen,
};

use crate::harness::{Bench, Result, ensure};

const ITEMS: [usize; 2] = [100, 100_000];
const RUNS: [usize; 2] = [20, 1000];

pub(crate) fn measure(bench: &mut Bench<'_>) {
    let values = async |count| Ok(uniform(count).collect::<Vec<_>>());
    let pairs = async |count| Ok(uniform(count).map(|it| (it, 3.0 - it)).collect::<Vec<_>>());
    let scores = async |count| {
        Ok(uniform(count)
            .map(|it| Difference::exactly(it - 0.5))
            .collect::<valite_stats::Result<Vec<_>>>()?)
    };
    let verdicts = async |count| {
        let all = [Difference::WIN, Difference::LOSS, Difference::TIE];
        Ok(uniform(count)
            .map(|it| all[usize::from(it > 0.1) + usize::from(it > 0.2)])
            .collect::<Vec<_>>())
    };
    let votes = async |count| {
        let vote = |it: f64| Votes { forward: label(it), swapped: label(it * 1.2) };
        Ok(uniform(count).map(vote).collect::<Vec<_>>())
    };

    bench.time("stats/screen", ITEMS, async |count| Ok(count), async |&count| screen(count));
    bench.time("stats/paired_verdicts", ITEMS, verdicts, async |it| paired::compare(it, 0.1, 1, 0));
    bench.time("stats/paired_scores", ITEMS, scores, async |it| paired::compare(it, 0.1, 1, 0));
    bench.time(
        "stats/rate",
        ITEMS,
        async |count| Ok(count as u64),
        async |&trials| rate::interval(trials * 9 / 10, trials),
    );
    bench.time("stats/latency", ITEMS, values, async |it| latency::quantile(it, 0.95));
    bench.time("stats/mean", ITEMS, values, async |it| mean::interval(it));
    bench.time("stats/cost_per_accepted", ITEMS, values, async |costs| {
        cost::per_accepted(costs, costs.len() as u64 * 9 / 10)
    });
    bench.time("stats/cost_ratio", ITEMS, pairs, async |it| cost::ratio(it));
    bench.time("stats/kappa", ITEMS, votes, async |votes| {
        agreement::kappa(votes.iter().map(|it| (it.forward, it.swapped)))
    });
    bench.time("stats/calibration", ITEMS, votes, async |votes| {
        calibration::assess(votes, calibration::Probes::default(), 0)
    });
    bench.time("stats/canary", ITEMS, values, async |values| {
        let mut test = Randomised::default();
        let mut arms = values.iter().map(|&it| if it < 0.1 { Arm::Canary } else { Arm::Control });
        arms.try_for_each(|arm| test.record(arm, 0.1).map(drop)).map(|()| test)
    });
    bench.time("stats/bar", RUNS, values, async |scores| {
        bar::gate(&bar::freeze(scores, bar::Settings::default())?, scores, 0)
    });
}

fn uniform(count: usize) -> impl Iterator<Item = f64> {
    let mut random = ChaCha8Rng::seed_from_u64(0);
    (0..count).map(move |_| random.random())
}

fn label(draw: f64) -> Label {
    match draw {
        ..0.3 => Label::A,
        ..0.6 => Label::B,
        _ => Label::Tie,
    }
}

/// A screen that never stops early, since its scores lie evenly around the margin.
fn screen(items: usize) -> Result<valite_stats::Interval> {
    let mut screen = Screen::new(0.1, usize::MAX, 1)?;
    for (distance, side) in uniform(items / 2).flat_map(|it| [(it, 0.1), (it, -0.1)]) {
        screen.push(Difference::exactly(side * distance - 0.1)?);
    }
    ensure(screen.len() == items, screen.stop())?;
    Ok(screen.interval())
}
