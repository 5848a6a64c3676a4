//! `valite bar`.

#[cfg(unix)]
mod command;
mod files;

use serde_json::{Value, json};

use crate::support::{Project, warning_codes};

/// Twenty scores around `mean`, with a standard deviation of about 0.015.
pub(crate) fn scores(mean: f64) -> String {
    (0..20)
        .map(|n| format!("{:.2}\n", mean + f64::from(n % 5 - 2) / 100.0))
        .collect::<Vec<_>>()
        .concat()
}

fn frozen(flags: &str) -> Project {
    let project = Project::new("");
    project.write("baseline.txt", scores(0.8));
    project.json(&format!("bar freeze success --scores baseline.txt {flags}"));
    project
}

#[track_caller]
fn check(project: &Project, scores: &str, code: i32) -> Value {
    project.write("candidate.txt", scores);
    project.run("bar check success --scores candidate.txt --json").exits(code).json()
}

#[track_caller]
fn assert_near(value: &Value, expected: f64) {
    assert!((value.as_f64().unwrap() - expected).abs() < 1e-9, "{value} is not {expected}");
}

#[test]
fn the_bar_is_the_mean_less_k_standard_deviations() {
    let project = Project::new("");
    project.write("scores.txt", "10\n11\n12\n13\n14\n");
    let bar = project.json("bar freeze success --scores scores.txt --k 2");
    assert_eq!(json!([bar["runs"], bar["mean"], bar["flags"]]), json!([5, 12.0, ["underpowered"]]));
    assert_near(&bar["sigma"], 2.5_f64.sqrt());
    assert_near(&bar["bar"], 12.0 - 2.0 * 2.5_f64.sqrt());
}

#[test]
fn each_flag_comes_with_advice_and_four_runs_are_refused() {
    let project = Project::new("");
    for (scores, flags) in
        [("1\n".repeat(5), vec!["saturated"]), ("0\n1\n".repeat(10), vec!["high_variance"])]
    {
        project.write("scores.txt", scores);
        let bar = project.json("bar freeze success --scores scores.txt");
        assert_eq!((&bar["flags"], warning_codes(&bar)), (&json!(flags), flags));
    }
    project.write("scores.txt", "1\n2\n3\n4\nincomplete\n");
    let ran = project.run("bar freeze other --scores scores.txt").exits(2);
    assert!(ran.stderr.contains("at least 5 complete runs, and this has 4"), "{}", ran.stderr);
    project.run("bar history other").exits(2);
}

#[test]
fn a_check_passes_fails_or_says_how_many_runs_would_settle_it() {
    let project = frozen("");
    assert_eq!(check(&project, &scores(0.8), 0)["verdict"], "pass");
    let worse = check(&project, &scores(0.7), 1);
    assert_eq!(worse["verdict"], "fail");
    assert_near(&worse["difference"], -0.1);
    let close = check(&project, &scores(0.79), 1);
    assert_eq!(close["verdict"], "inconclusive");
    assert!(close["runs_needed"].as_u64().unwrap() > 20);
    assert_eq!(check(&project, "0.99\n0.99\n", 1)["verdict"], "inconclusive");
}

#[test]
fn a_lower_score_can_be_the_better_one() {
    let project = frozen("--lower-is-better");
    assert_near(&check(&project, &scores(0.7), 0)["difference"], -0.1);
    assert_eq!(check(&project, &scores(0.9), 1)["verdict"], "fail");
}

#[test]
fn freezing_again_keeps_the_old_version_and_the_count_of_checks() {
    let project = frozen("");
    assert_eq!(check(&project, &scores(0.7), 1)["earlier_checks"], 0);
    project.write("baseline.txt", scores(0.6));
    assert_eq!(project.json("bar freeze success --scores baseline.txt")["version"], 2);
    let second = check(&project, &scores(0.7), 0);
    assert_eq!(json!([second["version"], second["earlier_checks"]]), json!([2, 1]));
    assert_eq!(warning_codes(&second), ["earlier_checks"]);

    let history = project.json("bar history success");
    assert_near(&history["versions"][0]["mean"], 0.8);
    assert_eq!(history["versions"][0]["source"]["name"], "baseline.txt");
    assert_eq!(history["checks"][0]["verdict"], "fail");
}

#[test]
fn a_run_with_no_score_is_no_zero_and_blocks_a_pass() {
    let project = frozen("");
    let result = check(&project, &(scores(0.9) + "incomplete\n"), 1);
    assert_eq!(
        json!([result["verdict"], result["incomplete"][0]["run"]]),
        json!(["inconclusive", 21])
    );
    assert_near(&result["difference"], 0.1);
}

#[test]
fn the_answer_comes_first_in_a_terminal() {
    let project = Project::new("");
    project.write("baseline.txt", scores(0.8));
    project.write("candidate.txt", scores(0.79));
    let frozen = project.run("bar freeze success --scores baseline.txt").exits(0).stdout;
    let checked = project.run("bar check success --scores candidate.txt").exits(1).stdout;
    let id = project.json("bar history success")["checks"][0]["check"].clone();
    insta::assert_snapshot!((frozen + &checked).replace(id.as_str().unwrap(), "[the check ]"));
}
