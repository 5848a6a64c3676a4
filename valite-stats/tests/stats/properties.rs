//! What must hold on any input, tried on seeded random ones.

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use valite_stats::bar::{self, Settings};
use valite_stats::canary::{Arm, Randomised};
use valite_stats::screen::{Screen, Stop};
use valite_stats::{Difference, Verdict, agreement, cost, latency, paired, rate};

use crate::support::close;

/// Streams that lean either way or not at all, so that every kind of stop occurs.
fn items(most: usize) -> impl Strategy<Value = Vec<Difference>> {
    (1..12_u32, 1..12_u32).prop_flat_map(move |(wins, losses)| {
        let item = prop_oneof![
            wins => Just(Difference::WIN),
            losses => Just(Difference::LOSS),
            10 => Just(Difference::TIE),
            1 => Just(Difference::UNKNOWN),
            3 => (-1.0..=1.0).prop_map(|value| Difference::exactly(value).unwrap()),
        ];
        vec(item, 1..most)
    })
}

fn screened(items: &[Difference], margin: f64, cap: usize, candidates: usize) -> Screen {
    let mut screen = Screen::new(margin, cap, candidates).unwrap();
    for &item in items {
        screen.push(item);
    }
    screen
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 100,
        rng_seed: RngSeed::Fixed(0),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn a_screens_interval_agrees_with_its_stop(
        items in items(400), margin in 0.01..0.9, candidates in 1..5_usize,
    ) {
        let screen = screened(&items, margin, 300, candidates);
        let interval = screen.interval();
        prop_assert!(-1.0 <= interval.lower && interval.lower < interval.upper);
        prop_assert!(interval.upper <= 1.0);
        prop_assert_eq!(screen.stop() == Some(Stop::Pass), interval.lower >= -margin);
        prop_assert_eq!(screen.stop() == Some(Stop::Worse), interval.upper <= -margin);
    }

    #[test]
    fn items_after_the_stop_change_nothing(items in items(400)) {
        let screen = screened(&items, 0.1, 100, 1);
        prop_assert_eq!(&screen, &screened(&items[..screen.len()], 0.1, 100, 1));
    }

    #[test]
    fn no_screen_stops_before_its_fewest_items(items in items(600), cap in 1..1_500_usize) {
        let mut screen = Screen::new(0.1, cap, 1).unwrap();
        let mut earliest = 0;
        for item in items {
            earliest = earliest.max(screen.len() + screen.fewest_items_to_stop());
            if screen.push(item).is_some() {
                prop_assert_eq!((screen.len(), screen.fewest_items_to_stop()), (earliest, 0));
                break;
            }
        }
    }

    #[test]
    fn an_unanswered_item_never_adds_evidence(mut items in items(8), lost: prop::sample::Index) {
        let answered = screened(&items, 0.1, 1_000, 1).evidence();
        *lost.get_mut(&mut items) = Difference::UNKNOWN;
        let unanswered = screened(&items, 0.1, 1_000, 1).evidence();
        prop_assert!(unanswered.ln_pass <= answered.ln_pass);
        prop_assert!(unanswered.ln_worse <= answered.ln_worse);
    }

    #[test]
    fn a_paired_interval_ignores_order_and_holds_the_mean(mut items in items(100), seed: u64) {
        let comparison = paired::compare(&items, 0.1, 1, seed).unwrap();
        let mean = comparison.mean.unwrap();
        prop_assert!(comparison.interval.lower <= mean + 1e-12);
        prop_assert!(comparison.interval.upper >= mean - 1e-12);
        items.reverse();
        prop_assert_eq!(paired::compare(&items, 0.1, 1, seed).unwrap().interval, comparison.interval);
    }

    #[test]
    fn a_rates_interval_holds_its_estimate_and_rises_with_it(
        successes in 0..1_000_000_000_u64, failures in 1..2_000_u64, shift in 0..30_u32,
    ) {
        let successes = successes >> shift;
        let rate = rate::observed(successes, successes + failures).unwrap().unwrap();
        let higher = rate::interval(successes + 1, rate.trials).unwrap();
        prop_assert!(rate.interval.contains(rate.estimate));
        prop_assert!(rate.interval.lower < higher.lower && rate.interval.upper < higher.upper);
    }

    #[test]
    fn the_trials_needed_are_the_first_to_pass(failures in 0..200_u64, target in 0.5..0.999) {
        let trials = rate::trials_needed(failures, target).unwrap().unwrap();
        let gate = |trials| rate::gate(trials - failures, trials, target).unwrap();
        prop_assert_eq!(gate(trials), Verdict::Pass);
        prop_assert_ne!(gate(trials - 1), Verdict::Pass);
    }

    #[test]
    fn latency_bounds_surround_the_estimate(calls in vec(0.0..1e4, 1..300), q in 0.05..0.99) {
        let quantile = latency::quantile(&calls, q).unwrap();
        let estimate = quantile.estimate.unwrap();
        prop_assert!(calls.contains(&estimate));
        prop_assert!(quantile.lower.is_none_or(|lower| lower <= estimate));
        prop_assert!(quantile.upper.is_none_or(|upper| upper >= estimate));
    }

    #[test]
    fn a_costs_interval_holds_its_estimate(costs in vec(0.0..1.0, 2..100), accepted in 1..100_u64) {
        let cost = cost::per_accepted(&costs, accepted.min(costs.len() as u64)).unwrap();
        prop_assert!(cost.interval.unwrap().contains(cost.estimate.unwrap()));
    }

    #[test]
    fn lower_is_better_mirrors_higher_in_any_order(
        baseline in vec(0.0..1.0, 5..12), candidate in vec(-0.5..1.5, 3..12), seed: u64,
    ) {
        let mirror = |scores: &[f64]| scores.iter().rev().map(|score| -score).collect::<Vec<_>>();
        let higher = bar::freeze(&baseline, Settings::default()).unwrap();
        let settings = Settings { lower_is_better: true, ..Settings::default() };
        let lower = bar::freeze(&mirror(&baseline), settings).unwrap();
        prop_assert!(close(lower.bar, -higher.bar));
        let higher = bar::gate(&higher, &candidate, seed).unwrap();
        let lower = bar::gate(&lower, &mirror(&candidate), seed).unwrap();
        prop_assert_eq!((lower.verdict, lower.runs_needed), (higher.verdict, higher.runs_needed));
        prop_assert!(close(lower.difference.unwrap(), -higher.difference.unwrap()));
        prop_assert!(close(lower.interval.unwrap().upper, -higher.interval.unwrap().lower));
    }

    #[test]
    fn kappa_is_the_same_for_either_rater(labels in vec((0..4_u8, 0..4_u8), 5..80)) {
        let kappa = agreement::kappa(labels.iter().copied()).unwrap();
        prop_assert_eq!(kappa, agreement::kappa(labels.iter().map(|&(a, b)| (b, a))).unwrap());
        prop_assert!(kappa.is_none_or(|kappa| kappa.interval.contains(kappa.estimate)));
    }

    #[test]
    fn a_canary_weighs_a_batch_as_its_failures(
        arms in vec(prop_oneof![Just(Arm::Canary), Just(Arm::Control)], 0..200),
        share in 0.01..0.99,
    ) {
        let (mut singly, mut batched) = (Randomised::default(), Randomised::default());
        for arm in arms {
            singly.record(arm, share).unwrap();
        }
        let [canary, control] = [Arm::Canary, Arm::Control].map(|arm| singly.failures(arm));
        batched.record_counts(canary, control, share).unwrap();
        prop_assert!(close(singly.ln_rollback(), batched.ln_rollback()));
        prop_assert!(close(singly.ln_healthy(), batched.ln_healthy()));
    }
}
