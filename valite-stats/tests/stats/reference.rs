//! Values computed independently with `SciPy`.

use serde_json::Value;
use valite_stats::bar::{self, Flag, Settings};
use valite_stats::canary::{Arm, Randomised};
use valite_stats::screen::{Screen, Stop};
use valite_stats::{Difference, Interval, agreement, cost, latency, mean, paired, rate};

use crate::support::{assert_field, field, shared_file};

fn cases(name: &str) -> Vec<Value> {
    let all: Value = serde_json::from_str(&shared_file("reference_vectors.json")).unwrap();
    let cases: Vec<Value> = field(&all, name);
    assert!(!cases.is_empty());
    cases
}

#[track_caller]
fn assert_interval(interval: Interval, case: &Value) {
    assert_field(interval.lower, case, "lower");
    assert_field(interval.upper, case, "upper");
}

#[track_caller]
fn assert_resampled(interval: Interval, case: &Value) {
    for (actual, end) in [(interval.lower, "lower"), (interval.upper, "upper")] {
        let error = (actual - field::<f64>(case, end)).abs();
        assert!(error <= field(case, "tolerance"), "{end} is {actual} in {case}");
    }
}

#[test]
#[ignore = "needs ../shared"]
fn student_quantiles() {
    // Only the 0.975 quantile is ever used.
    let used: Vec<_> = cases("t_quantile").into_iter().filter(|case| case["p"] == 0.975).collect();
    assert!(!used.is_empty());
    for case in used {
        // A single 1 among zeros has a mean and a standard error of 1/n.
        let mut values = vec![0.0; field(&case, "df")];
        values.push(1.0);
        let upper = mean::interval(&values).unwrap().upper;
        assert_field(upper * values.len() as f64 - 1.0, &case, "value");
    }
}

#[test]
#[ignore = "needs ../shared"]
fn stretch() {
    for case in cases("stretch") {
        assert_field(bar::stretch(field(&case, "n")).unwrap(), &case, "value");
    }
}

#[test]
#[ignore = "needs ../shared"]
fn rate_intervals() {
    for case in cases("clopper_pearson") {
        assert_interval(rate::interval(field(&case, "x"), field(&case, "n")).unwrap(), &case);
    }
}

#[test]
#[ignore = "needs ../shared"]
fn trials_needed() {
    for case in cases("rate_n_needed") {
        let needed = rate::trials_needed(field(&case, "failures"), field(&case, "target"));
        assert_eq!(needed, Ok(field(&case, "n")), "{case}");
    }
}

#[test]
#[ignore = "needs ../shared"]
fn quantile_ranks() {
    for case in cases("quantile_ranks") {
        let ranks: Vec<f64> = (1..=field::<u32>(&case, "n")).rev().map(f64::from).collect();
        let expected = serde_json::from_value(case.clone()).unwrap();
        assert_eq!(latency::quantile(&ranks, field(&case, "q")), Ok(expected), "{case}");
    }
}

#[test]
#[ignore = "needs ../shared"]
fn frozen_bars() {
    for case in cases("bar") {
        let lower_is_better = !field::<bool>(&case, "higher_is_better");
        let settings = Settings { k: field(&case, "k"), min_margin: 0.0, lower_is_better };
        let bar = bar::freeze(&field::<Vec<f64>>(&case, "scores"), settings).unwrap();
        assert_field(bar.mean, &case, "mean");
        assert_field(bar.sigma, &case, "sd");
        assert_field(bar.bar, &case, "bar");
        assert_eq!(case["saturated"], bar.flags.contains(&Flag::Saturated), "{case}");
        assert_eq!(case["high_variance"], bar.flags.contains(&Flag::HighVariance), "{case}");
        assert_eq!(case["underpowered"], bar.flags.contains(&Flag::Underpowered), "{case}");
    }
}

#[test]
#[ignore = "needs ../shared"]
fn runs_needed() {
    for case in cases("runs_needed") {
        let [baseline, candidate, gap] =
            ["sd_baseline", "sd_candidate", "gap"].map(|name| field(&case, name));
        assert_eq!(bar::runs_needed(baseline, candidate, gap), Ok(field(&case, "n")), "{case}");
    }
}

#[test]
#[ignore = "needs ../shared"]
fn bar_gates() {
    for case in cases("gate") {
        let bar = bar::freeze(&field::<Vec<f64>>(&case, "baseline"), Settings::default()).unwrap();
        for seed in 0..10 {
            let check = bar::gate(&bar, &field::<Vec<f64>>(&case, "candidate"), seed).unwrap();
            assert_field(check.margin, &case, "margin");
            assert_resampled(check.interval.unwrap(), &case);
            assert_eq!(case["verdict"], check.verdict.to_string().to_uppercase());
        }
    }
}

#[test]
#[ignore = "needs ../shared"]
fn paired_intervals() {
    for case in cases("paired") {
        let (values, counts): (Vec<f64>, Vec<usize>) =
            (field(&case, "values"), field(&case, "counts"));
        let groups = values.into_iter().zip(counts);
        let items: Vec<_> =
            groups.flat_map(|(value, n)| vec![Difference::exactly(value).unwrap(); n]).collect();
        for seed in 0..3 {
            assert_resampled(paired::compare(&items, 0.1, 1, seed).unwrap().interval, &case);
        }
    }
}

#[test]
#[ignore = "needs ../shared"]
fn screens() {
    for case in cases("screen") {
        let mut screen = Screen::new(field(&case, "margin"), field(&case, "cap"), 1).unwrap();
        let mut items = field::<Vec<Difference>>(&case, "repeat_items").into_iter().cycle();
        let mut evidence = Vec::new();
        while screen.stop().is_none() {
            screen.push(items.next().unwrap());
            evidence.push(screen.evidence());
        }
        for point in field::<Vec<Value>>(&case, "trace") {
            let evidence = evidence[field::<usize>(&point, "n") - 1];
            assert_field(evidence.ln_pass, &point, "ln_pass");
            assert_field(evidence.ln_worse, &point, "ln_worse");
        }
        let verdict = match screen.stop().unwrap() {
            Stop::Pass => "PASS",
            Stop::Worse => "WORSE",
            Stop::Cap | Stop::Unlikely => "INCONCLUSIVE",
        };
        assert_eq!(case["verdict"], verdict);
        assert_eq!(case["items_used"], screen.len());
        assert_interval(screen.interval(), &case);
    }
}

#[test]
#[ignore = "needs ../shared"]
fn kappas() {
    for case in cases("kappa") {
        let mut labels = Vec::new();
        for (row, counts) in field::<Vec<Vec<usize>>>(&case, "table").into_iter().enumerate() {
            for (column, count) in counts.into_iter().enumerate() {
                labels.extend(vec![(row, column); count]);
            }
        }
        match agreement::kappa(labels).unwrap() {
            None => assert!(case["kappa"].is_null(), "{case}"),
            Some(kappa) => {
                assert_field(kappa.estimate, &case, "kappa");
                assert_interval(kappa.interval, &case);
            }
        }
    }
}

#[test]
#[ignore = "needs ../shared"]
fn costs_per_accepted() {
    for case in cases("cost_per_accepted") {
        let costs: Vec<f64> = field(&case, "costs");
        let cost = cost::per_accepted(&costs, field(&case, "accepted")).unwrap();
        assert_field(cost.estimate.unwrap(), &case, "estimate");
        assert_interval(cost.interval.unwrap(), &case);
    }
}

#[test]
#[ignore = "needs ../shared"]
fn canaries() {
    for case in cases("canary") {
        let mut test = Randomised::default();
        for (arm, name) in [(Arm::Canary, "canary_failures"), (Arm::Control, "control_failures")] {
            for _ in 0..field::<u64>(&case, name) {
                test.record(arm, field(&case, "share")).unwrap();
            }
            assert_eq!(case[name], test.failures(arm));
        }
        assert_field(test.ln_rollback(), &case, "ln_rollback");
        assert_field(test.ln_healthy(), &case, "ln_healthy");
    }
}
