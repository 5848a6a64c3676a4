//! Unusable input never becomes a number.

use valite_stats::bar::{self, Settings};
use valite_stats::calibration::{self, Outcome, Probes};
use valite_stats::canary::{AgainstRate, Arm, Randomised};
use valite_stats::scorecard::{self, Scope};
use valite_stats::screen::{self, Screen, Stop};
use valite_stats::{Difference, Verdict, agreement, cost, latency, mean, paired, rate};

const SCORES: [f64; 5] = [0.82, 0.85, 0.79, 0.88, 0.84];

#[test]
fn nan_infinity_and_overflow_are_errors() {
    let frozen = bar::freeze(&SCORES, Settings::default()).unwrap();
    for bad in [f64::NAN, f64::INFINITY, f64::NEG_INFINITY, f64::MAX] {
        let values = [1.0, 2.0, bad, 4.0, 5.0];
        let errors = [
            Difference::exactly(bad).err(),
            Difference::between(0.0, bad).err(),
            Screen::new(bad, 10, 1).err(),
            screen::ties_to_pass(bad, 1).err(),
            screen::less_compliant(1, 2, bad, 0.01).err(),
            paired::compare(&[], bad, 1, 0).err(),
            rate::gate(0, 0, bad).err(),
            rate::trials_needed(0, bad).err(),
            latency::quantile(&SCORES, bad).err(),
            latency::gate(&SCORES, 0.5, bad).err(),
            cost::per_accepted(&values, 0).err(),
            mean::interval(&values).err(),
            bar::freeze(&values, Settings::default()).err(),
            bar::freeze(&SCORES, Settings { k: bad, ..Settings::default() }).err(),
            bar::freeze(&SCORES, Settings { min_margin: bad, ..Settings::default() }).err(),
            bar::gate(&frozen, &[bad], 0).err(),
            bar::runs_needed(1.0, 1.0, bad).err(),
            Randomised::default().record(Arm::Canary, bad).err(),
            AgainstRate::new(bad).err(),
            scorecard::rate_gate(1, 1, bad, Scope::Whole).err(),
            scorecard::kappa_gate(Some(bad), 0, 0.4).err(),
        ];
        assert_eq!(errors.iter().position(Option::is_none), None, "{bad}");
    }
    assert!(latency::quantile(&[1.0, f64::NAN], 0.5).is_err());
}

#[test]
fn errors_name_the_cause() {
    let cases = [
        (Difference::exactly(1.5).err(), "a difference must be from -1 to 1, but is 1.5"),
        (
            Difference::between(0.5, 0.0).err(),
            "a difference's upper end must be from its lower end to 1, but is 0",
        ),
        (Difference::mean(&[]).err(), "too few differences: found 0, need at least 1"),
        (Screen::new(0.0, 9, 1).err(), "the margin must be above 0 and below 1, but is 0"),
        (Screen::new(1.0, 9, 1).err(), "the margin must be above 0 and below 1, but is 1"),
        (
            Screen::new(0.1, 9, 0).err(),
            "the number of candidates must be from 1 to 1,000, but is 0",
        ),
        (rate::interval(0, 0).err(), "too few trials: found 0, need at least 1"),
        (rate::interval(3, 2).err(), "successes (3) cannot exceed the total (2)"),
        (latency::quantile(&[-1.0], 0.5).err(), "a latency must be 0 or more, but is -1"),
        (cost::per_accepted(&[1.0], 2).err(), "accepted tasks (2) cannot exceed the total (1)"),
        (mean::interval(&[1.0]).err(), "too few values: found 1, need at least 2"),
        (
            bar::freeze(&SCORES[..4], Settings::default()).err(),
            "too few complete baseline runs: found 4, need at least 5",
        ),
    ];
    for (error, message) in cases {
        assert_eq!(error.map(|error| error.to_string()).as_deref(), Some(message));
    }
}

#[test]
fn stored_values_are_checked_again() {
    assert!(serde_json::from_str::<Difference>("[0.5, 2]").is_err());
    let mut frozen = bar::freeze(&SCORES, Settings::default()).unwrap();
    frozen.scores.clear();
    assert!(bar::gate(&frozen, &SCORES, 0).is_err());
}

#[test]
fn no_data_gives_no_estimate_and_no_verdict() {
    let comparison = paired::compare(&[], 1.0, 1, 0).unwrap();
    assert_eq!((comparison.mean, comparison.verdict), (None, Verdict::Inconclusive));

    let screen = Screen::new(0.1, 0, 1).unwrap();
    assert_eq!(screen.stop(), Some(Stop::Cap));
    assert_eq!((screen.mean(), screen.items_to_settle()), (None, None));
    assert_eq!(screen.interval(), [-1.0, 1.0].into());

    let frozen = bar::freeze(&SCORES, Settings::default()).unwrap();
    let check = bar::gate(&frozen, &[], 0).unwrap();
    assert_eq!((check.difference, check.verdict), (None, Verdict::Inconclusive));

    let calibration = calibration::assess(&[], Probes::default(), 0).unwrap();
    assert_eq!((calibration.swap_agreement, calibration.outcome), (None, Outcome::Underpowered));

    assert_eq!(rate::gate(0, 0, 0.0), Ok(Verdict::Inconclusive));
    assert_eq!(latency::quantile(&[], 0.95), Ok(latency::Quantile::default()));
    assert_eq!(latency::gate(&[], 0.95, 1.0), Ok(Verdict::Inconclusive));
    assert_eq!(cost::per_accepted(&[], 0), Ok(cost::PerAccepted::default()));
    assert_eq!(agreement::kappa::<u8>([]), Ok(None));
    assert_eq!(agreement::position_bias(&[], 0), Ok(None));
    assert_eq!(agreement::verbosity_preference(&[]), Ok(None));
}
