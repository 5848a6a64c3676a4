//! The sample of a replay is kept in little room, and is sent as it was captured.

use serde_json::{Value, json};

use crate::support::{Project, Server, capture, question, warning_codes};

const SETTINGS: &str = r#"[privacy]
redact = false
[replay]
candidates = ["mock/small"]
graders = ["agrees"]
early_stop = false
budget_usd = 1000
"#;

/// Replays calls that ask `questions`, and checks that the model was asked just those.
async fn are_sent_whole(mut questions: Vec<String>) {
    let server = Server::answering(|_, _| "ok".to_owned()).await;
    let project = Project::new(&(server.section() + SETTINGS));
    project.write_lines("calls.jsonl", questions.iter().map(|text| capture("chat", text, "ok")));
    project.json("replay");
    let requests = server.requests().await;
    let mut sent: Vec<_> = requests.iter().map(question).collect();
    sent.sort_unstable();
    questions.sort_unstable();
    assert!(sent == questions, "{} of {} were sent", sent.len(), questions.len());
}

#[tokio::test]
async fn requests_that_begin_and_end_alike_are_sent_whole() {
    // These letters share bytes, so requests part ways inside a character, at every offset.
    let around = |middle: char| {
        (0..40).map(move |at| format!("{}{middle}{}", "€".repeat(at), "€".repeat(40 - at)))
    };
    let shorter = (1..40).map(|length| "€".repeat(length));
    are_sent_whole(['₭', 'ガ', 'x'].into_iter().flat_map(around).chain(shorter).collect()).await;
}

#[tokio::test]
async fn a_sample_too_large_to_hold_during_triage_is_fetched_whole() {
    are_sent_whole((0..14).map(|n| format!("{n} {}", "word ".repeat(800_000))).collect()).await;
}

#[test]
fn a_misspelt_callsite_is_pointed_out() {
    let project = Project::new("");
    project.write_lines("calls.jsonl", [capture("support", "Hi", "Hello")]);
    let warns = |triage: Value| warning_codes(&triage).contains(&"unknown_callsite");
    assert!(warns(project.json("triage --callsite suport")));
    assert!(!warns(project.json("triage --callsite support")));
    assert_eq!(project.json("triage --callsite suport")["calls"], json!(0));
}
