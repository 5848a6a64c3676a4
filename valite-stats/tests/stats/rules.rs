//! Each rule at the point where its answer changes.

use serde_json::json;
use valite_stats::Verdict::{Fail, Inconclusive, Pass};
use valite_stats::agreement::{self, Label, Labelled, Votes};
use valite_stats::bar::{self, Flag, Settings};
use valite_stats::calibration::{self, Outcome, Probes};
use valite_stats::canary::{AgainstRate, Arm, Randomised, State};
use valite_stats::scorecard::{self, Scope};
use valite_stats::screen::{self, Screen, Stop};
use valite_stats::{ALPHA, Difference, cost, latency, mean, paired, rate};

use crate::support::close;

fn screened(pattern: &[Difference], cap: usize) -> Screen {
    let mut screen = Screen::new(0.1, cap, 1).unwrap();
    pattern.iter().cycle().find_map(|&item| screen.push(item));
    screen
}

#[test]
fn uniform_screens_stop_at_known_points() {
    for (item, cap, stop, items) in [
        (Difference::WIN, 1_000, Stop::Pass, 8),
        (Difference::LOSS, 1_000, Stop::Worse, 10),
        (Difference::TIE, 59, Stop::Pass, 59),
        (Difference::TIE, 58, Stop::Cap, 58),
        (Difference::UNKNOWN, 1_000, Stop::Unlikely, 200),
    ] {
        let screen = screened(&[item], cap);
        assert_eq!((screen.stop(), screen.len()), (Some(stop), items));
    }
    assert_eq!(Screen::new(0.1, 1_000, 1).unwrap().fewest_items_to_stop(), 8);
    assert_eq!(screen::ties_to_pass(0.1, 1), Ok(59));
    assert_eq!(screen::ties_to_pass(0.05, 1), Ok(122));
    assert!(screen::ties_to_pass(0.1, 3).unwrap() > 59);
    assert!(screen::ties_to_pass(1e-12, 1).is_err());
}

#[test]
fn the_forecast_is_right_when_the_rest_is_like_the_start() {
    use Difference as D;
    for pattern in [[D::WIN, D::TIE, D::LOSS, D::TIE], [D::LOSS, D::TIE, D::TIE, D::TIE]] {
        let forecast = 20 + screened(&pattern, 20).items_to_settle().unwrap();
        let finished = screened(&pattern, 1_000);
        assert!(forecast.abs_diff(finished.len()) <= finished.len() / 10, "{forecast}");
        assert_eq!(finished.items_to_settle(), Some(0));
    }
    assert_eq!(screened(&[D::UNKNOWN], 20).items_to_settle(), None);
}

#[test]
fn compliance_and_bad_pairs_overrule_a_screen() {
    assert_eq!(screen::less_compliant(88, 100, 1.0, 0.01), Ok(true));
    assert_eq!(screen::less_compliant(99, 100, 1.0, 0.01), Ok(false));
    assert_eq!(screen::less_compliant(0, 100, 0.0, 0.01), Ok(false));
    assert_eq!([20, 21].map(|bad| screen::mostly_bad(bad, 100)), [false, true]);
}

#[test]
fn paired_intervals_match_their_closed_forms() {
    for (candidates, alpha) in [(1, ALPHA), (50, ALPHA / 50.0)] {
        let ties = paired::compare(&[Difference::TIE; 100], 0.1, candidates, 0).unwrap();
        let reach = 1.0 - alpha.powf(0.01);
        assert!((ties.interval.upper / reach - 1.0).abs() < 0.1, "{ties:?}");
    }
    let items = [vec![Difference::WIN; 30], vec![Difference::LOSS; 70]].concat();
    let comparison = paired::compare(&items, 0.1, 1, 0).unwrap();
    let wins = rate::interval(30, 100).unwrap();
    assert!((comparison.interval.lower - (2.0 * wins.lower - 1.0)).abs() < 0.02);
    assert!((comparison.interval.upper - (2.0 * wins.upper - 1.0)).abs() < 0.02);
    assert_eq!(comparison.verdict, Fail);
}

#[test]
fn many_distinct_values_are_rounded_outwards() {
    let values: Vec<f64> = (0..100_000).map(|step| f64::from(step).sin()).collect();
    let items: Vec<_> = values.iter().map(|&value| Difference::exactly(value).unwrap()).collect();
    let rounded = paired::compare(&items, 0.1, 1, 0).unwrap().interval;
    let student = mean::interval(&values).unwrap();
    for excess in [student.lower - rounded.lower, rounded.upper - student.upper] {
        assert!((0.0..1.0 / 256.0).contains(&excess), "{rounded:?} against {student:?}");
    }
}

#[test]
fn a_saturated_bar_passes_a_match_and_says_what_it_cannot_see() {
    let frozen = bar::freeze(&[0.1; 7], Settings::default()).unwrap();
    assert_eq!(frozen.flags, [Flag::Saturated]);
    let check = bar::gate(&frozen, &[0.1; 5], 0).unwrap();
    assert_eq!((check.verdict, check.interval), (Pass, Some([0.0, 0.0].into())));
    assert!((check.could_score_worse.unwrap() - 0.52).abs() < 0.005);
    assert_eq!(bar::gate(&frozen, &[0.09; 5], 0).unwrap().verdict, Fail);

    let lenient = bar::freeze(&[0.1; 7], Settings { min_margin: 0.01, ..frozen.settings }).unwrap();
    assert_eq!(bar::gate(&lenient, &[0.09; 5], 0).unwrap().verdict, Pass);
}

#[test]
fn an_inconclusive_check_says_how_many_runs_it_needs() {
    let scores = [0.82, 0.85, 0.79, 0.88, 0.84];
    let frozen = bar::freeze(&scores, Settings::default()).unwrap();
    for candidate in [&scores[..], &[9.0, 9.0]] {
        let check = bar::gate(&frozen, candidate, 0).unwrap();
        assert_eq!((check.verdict, check.runs_needed), (Inconclusive, Some(20)));
    }
    let check = bar::gate(&frozen, &[9.0; 3], 0).unwrap();
    assert_eq!((check.verdict, check.runs_needed), (Pass, None));
}

#[test]
fn time_outs_are_unbounded_and_over_any_budget() {
    let all_late = [f64::INFINITY; 100];
    assert_eq!(latency::quantile(&all_late, 0.95), Ok(latency::Quantile::default()));
    assert_eq!(latency::gate(&all_late, 0.95, 1e9), Ok(Fail));
    assert_eq!(latency::gate(&[5.0; 71], 0.95, 5.0), Ok(Inconclusive));
    assert_eq!(latency::gate(&[5.0; 72], 0.95, 5.0), Ok(Pass));
    assert_eq!(latency::gate(&[5.0; 72], 0.95, 4.9), Ok(Fail));
}

#[test]
fn rejected_answers_can_make_a_cheap_model_dear() {
    let cost = |each, accepted| cost::per_accepted(&[each; 100], accepted).unwrap();
    let baseline = cost(1.0, 100);
    assert_eq!(cost::cheaper(&cost(0.5, 100), &baseline), Pass);
    assert_eq!(cost::cheaper(&cost(0.5, 55), &baseline), Inconclusive);
    assert_eq!(cost::cheaper(&cost(0.5, 50), &baseline), Fail);
    assert_eq!(cost::cheaper(&cost::PerAccepted::default(), &baseline), Inconclusive);
}

#[test]
fn the_whole_dataset_must_pass_and_a_slice_must_not_fail() {
    assert_eq!(scorecard::rate_gate(98, 100, 0.99, Scope::Whole), Ok(Fail));
    assert_eq!(scorecard::rate_gate(98, 100, 0.99, Scope::Slice), Ok(Inconclusive));
    assert_eq!(scorecard::rate_gate(99, 100, 0.99, Scope::Whole), Ok(Inconclusive));
    assert_eq!(scorecard::rate_gate(368, 368, 0.99, Scope::Whole), Ok(Pass));
    assert_eq!(rate::gate(1_000_000, 1_000_000, 1.0), Ok(Inconclusive));
    assert_eq!(rate::trials_needed(0, 1.0), Ok(None));
    assert_eq!([0, 1].map(|found| scorecard::count_gate(found, 0)), [Pass, Fail]);
    let blocks = |scope: Scope| [Pass, Inconclusive, Fail].map(|verdict| scope.blocks(verdict));
    assert_eq!(blocks(Scope::Whole), [false, true, true]);
    assert_eq!(blocks(Scope::Slice), [false, false, true]);
}

#[test]
fn kappa_gates_on_thirty_labels() {
    let labels = [vec![(0, 0); 20], vec![(0, 1); 5], vec![(1, 0); 10], vec![(1, 1); 15]].concat();
    let two_fifths = agreement::kappa(labels).unwrap().map(|kappa| kappa.estimate);
    assert_eq!(scorecard::kappa_gate(two_fifths, 30, 0.4), Ok(Pass));
    assert_eq!(scorecard::kappa_gate(two_fifths, 30, 0.41), Ok(Fail));
    assert_eq!(scorecard::kappa_gate(two_fifths, 29, 0.4), Ok(Inconclusive));
    assert_eq!(scorecard::kappa_gate(None, 30, 0.4), Ok(Inconclusive));
}

fn both(label: Label, pairs: usize) -> Vec<Votes> {
    vec![Votes { forward: label, swapped: label }; pairs]
}

#[test]
fn calibration_weighs_probes_then_power_then_bias() {
    let flips = |pairs| vec![Votes::by_position(Label::A, Label::A); pairs];
    for (pairs, right, wrong, outcome) in [
        (both(Label::Tie, 10), 16, 4, Outcome::Pass),
        (both(Label::Tie, 9), 20, 0, Outcome::Underpowered),
        (both(Label::Tie, 10), 15, 4, Outcome::Underpowered),
        (both(Label::Tie, 9), 15, 5, Outcome::Fail),
        (both(Label::Tie, 10), 32, 8, Outcome::Pass),
        (both(Label::Tie, 10), 31, 9, Outcome::Fail),
        ([both(Label::Bad, 15), flips(15)].concat(), 20, 0, Outcome::Pass),
        ([both(Label::Bad, 14), flips(16)].concat(), 20, 0, Outcome::Fail),
        ([both(Label::Tie, 15), both(Label::B, 15)].concat(), 20, 0, Outcome::Pass),
        ([both(Label::Tie, 14), both(Label::A, 16)].concat(), 20, 0, Outcome::Fail),
    ] {
        let calibration = calibration::assess(&pairs, Probes { right, wrong }, 0).unwrap();
        assert_eq!(calibration.outcome, outcome, "{calibration:?}");
    }
    let biased =
        |pairs: &[Votes]| calibration::assess(pairs, Probes::default(), 0).unwrap().arm_biased;
    assert!(biased(&[both(Label::Tie, 15), both(Label::B, 15)].concat()));
    assert!(!biased(&[both(Label::A, 15), both(Label::B, 15)].concat()));
}

#[test]
fn position_bias_is_the_lean_towards_the_first_answer() {
    let bias = |forward, swapped| {
        agreement::position_bias(&[Votes::by_position(forward, swapped); 20], 0).unwrap().unwrap()
    };
    assert!(close(bias(Label::A, Label::A).estimate, 1.0));
    assert!(close(bias(Label::B, Label::Tie).estimate, -0.5));
    assert!(bias(Label::B, Label::B).excludes_zero());
    assert!(!bias(Label::A, Label::B).excludes_zero());
}

#[test]
fn bad_recall_counts_only_what_people_labelled_bad() {
    let pairs = [(Label::A, Label::Bad), (Label::Bad, Label::Bad), (Label::Bad, Label::Tie)]
        .map(|(human, judge)| Labelled { human, judge, lengths: [1, 1] });
    assert_eq!(agreement::bad_recall(&pairs), rate::observed(1, 2));
    assert_eq!(agreement::bad_recall(&pairs[..1]), Ok(None));
}

#[test]
fn a_rollback_overrules_health_and_survives_storage() {
    let mut test = Randomised::default();
    assert_eq!(test.record_counts(0, 0, 0.1), Ok(State::Watching));
    assert_eq!(test.record_counts(20, 180, 0.1), Ok(State::Healthy));
    assert_eq!(test.record_counts(60, 0, 0.5), Ok(State::Rollback));
    let mut stored: Randomised = serde_json::from_value(json!(test)).unwrap();
    assert_eq!(stored, test);
    assert_eq!(stored.record_counts(0, 10_000, 0.5), Ok(State::Rollback));
    assert_eq!(stored.failures(Arm::Canary), 80);
}

#[test]
fn a_tenant_canary_bets_on_higher_odds_of_failure() {
    let mut test = AgainstRate::new(0.01).unwrap();
    assert_eq!(test.record_counts(3, 97), State::Watching);
    let likelihoods = [2.0, 4.0, 8.0, 16.0].map(|ratio| {
        let rate: f64 = ratio * 0.01 / (0.99 + ratio * 0.01);
        (rate / 0.01).powi(3) * ((1.0 - rate) / 0.99).powi(97)
    });
    assert!(close(test.ln_rollback(), (likelihoods.iter().sum::<f64>() / 4.0).ln()));
    assert_eq!(test.record_counts(3, 0), State::Rollback);
    assert_eq!(test.record_counts(1, 100_000), State::Rollback);

    let mut strict = AgainstRate::new(0.0).unwrap();
    assert_eq!([strict.record(true), strict.record(true)], [State::Watching, State::Rollback]);
    let clean_history = AgainstRate::from_history(0, 100).unwrap();
    assert!(close(clean_history.allowed(), 1.0 - ALPHA.powf(0.01)));
}

#[test]
fn results_serialise_plainly() {
    let comparison = paired::compare(&[], 0.1, 1, 0).unwrap();
    let expected = json!({"mean": null, "interval": [-1.0, 1.0], "verdict": "inconclusive"});
    assert_eq!(json!(comparison), expected);
    assert_eq!(json!(Flag::HighVariance), "high_variance");
}
