//! Reports of evaluations, promotions and calibrations.

use serde_json::{Value, json};
use valite_core::{
    calibration::Calibration,
    evidence::Evidence,
    report::{self, Report},
    scorecard::Evaluation,
};

use super::{
    formats::{evidence, steady, written},
    id,
};
use crate::{
    replay::{calls, number, settings},
    support::{Project, Server},
};

const EVALUATE: &str = "evaluate support --dataset tickets --json --candidate";

/// Sixty cases that `mock/small` answers well, and `mock/poor` badly one time in two.
async fn desk() -> (Project, Server) {
    let server = Server::answering(|model, question| match model {
        "poor" if number(question).is_multiple_of(2) => "a complaint".to_owned(),
        _ => "a refund of order 7731".to_owned(),
    });
    let server = server.await;
    let project = Project::new(&format!(
        "{}[aliases.support]\nmodel = \"mock/big\"\n\
         [aliases.support.scorecard]\nrequired_facts = 0.9\nmargin = 0.2\ncheaper = true",
        server.section()
    ));
    let case = |n: usize| {
        json!({"dataset_item_id": format!("t{n}"), "task": "summary", "tenant_scope": "shared_redacted",
            "input_messages": [{"role": "user", "content": format!("ticket {n}")}],
            "required_facts": ["regex:order 7731"]})
    };
    project.write("calls.jsonl", "");
    project.write_lines("golden.jsonl", (0..60).map(case));
    project.json("dataset build tickets --golden golden.jsonl");
    (project, server)
}

fn evaluation(result: &Value) -> &str {
    result["evaluation"].as_str().unwrap()
}

#[tokio::test]
async fn a_failed_evaluation_fails_in_junit_and_names_its_gates() {
    let (project, _server) = desk().await;
    let failed = project.run(&format!("{EVALUATE} mock/poor")).exits(1).json();
    let report = Report::new(steady::<Evaluation>(failed), evidence(&project)).without_text();
    insta::assert_snapshot!("evaluation_markdown", written(|out| report::markdown(&report, out)));
    insta::assert_snapshot!("evaluation_junit", written(|out| report::junit(&report, out)));

    // The check is named by its pattern, which quotes the case.
    assert!(project.run("report --format html").stdout.contains("regex:order 7731"));
    assert!(!project.run("report --format html --no-text").exits(0).stdout.contains("order 7731"));
}

#[tokio::test]
async fn a_promotion_shows_its_evidence_and_what_became_of_it() {
    let (project, _server) = desk().await;
    let failed = project.run(&format!("{EVALUATE} mock/poor")).exits(1).json();
    let passed = project.run(&format!("{EVALUATE} mock/small")).exits(0).json();
    let (failed, passed) = (evaluation(&failed), evaluation(&passed));
    assert!(!project.run("report --format junit").exits(0).stdout.contains("<failure"));
    let comparison = project.json(&format!("compare {failed} {passed}"));
    assert_eq!(comparison["items"], json!({"better": 30, "worse": 0, "same": 30}));

    let record = project.json(&format!("promote support --evaluation {passed} --approver dana"));
    let report = format!("report {}", record["promotion"].as_str().unwrap());
    let summary = project.run(&report).exits(0).stdout;
    assert!(summary.starts_with("## valite: Promoted support to mock/small\n"), "{summary}");
    assert!(summary.contains(&format!("Approved by dana, on the evidence of evaluation {passed}")));
    assert_eq!(project.json(&format!("{report} --format html"))["items"], 60);

    project.json("rollback support --approver lee");
    let summary = project.run(&report).exits(0).stdout;
    assert!(summary.contains("| rolled back | support | mock/small → mock/big |"), "{summary}");
}

#[tokio::test]
async fn a_calibration_is_listed_and_reported_and_is_not_compared_with_a_replay() {
    let server = Server::answering(|model, _| match model {
        "judge" => json!({"reason": "it came first", "verdict": "A"}).to_string(),
        _ => "indeed".to_owned(),
    });
    let server = server.await;
    let project =
        Project::new(&settings(&server, "incumbent = \"mock/big\"\njudge = \"mock/judge\""));
    project.write_lines("calls.jsonl", calls("a", 40));
    let replay = project.json("replay");
    let result = project.run("calibrate --json").exits(1).json();

    let runs = project.json("runs");
    assert_eq!([0, 1].map(|place| &runs["runs"][place]["kind"]), ["replay", "calibration"]);
    assert_eq!(project.json("report --format html")["run"], result["calibration"]);
    let compare = format!("compare {} {}", id(&replay), id(&runs["runs"][1]));
    assert!(project.run(&compare).exits(2).stderr.contains("two of one kind"));

    let report = Report::new(steady::<Calibration>(result), Evidence::default());
    insta::assert_snapshot!(written(|out| report::markdown(&report, out)));
}
