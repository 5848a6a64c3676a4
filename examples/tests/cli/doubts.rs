//! Replays that would claim too much, or tell too little.

use serde_json::{Value, json};
use wiremock::ResponseTemplate;

use crate::{
    replay::{calls, project},
    support::{Project, Server, capture, says},
};

fn replay(server: &Server, settings: &str, calls: impl Iterator<Item = Value>) -> Value {
    let section = server.section();
    let project =
        Project::new(&format!("{section}[replay]\ncandidates = [\"mock/small\"]\n{settings}"));
    project.write_lines("calls.jsonl", calls);
    project.json("replay")
}

#[track_caller]
fn assert_doubted(replay: &Value, why: &str) {
    let result = &replay["results"][0];
    assert_eq!(json!([result["verdict"], replay["plan"]["routes"]]), json!(["inconclusive", {}]));
    assert!(result["reason"].as_str().unwrap().contains(why), "{result}");
}

#[tokio::test]
async fn beating_answers_that_the_log_lost_is_no_pass() {
    let server = Server::answering(|_, _| "nonsense".into()).await;
    let logs = (0..70).map(|n| capture("a", &format!("a {n}"), ""));
    assert_doubted(&replay(&server, "graders = [\"regex:.\"]", logs), "have no text");
}

#[tokio::test]
async fn a_judge_that_always_picks_the_first_answer_passes_nothing() {
    let answer = |model: &str| if model == "big" { r#"{"verdict": "A"}"# } else { "nonsense" };
    let server = Server::answering(move |model, _| answer(model).into()).await;
    let replay = replay(&server, "judge = \"mock/big\"", calls("a", 70));
    assert_doubted(&replay, "change with the order");
    assert_eq!(replay["results"][0]["quality"]["ties"], 59);
}

#[tokio::test]
async fn overlap_that_the_incumbent_lacks_too_passes_nothing() {
    let server = Server::answering(|model, _| model.into()).await;
    assert_doubted(&replay(&server, "incumbent = \"mock/big\"", calls("a", 70)), "any answer");
}

#[tokio::test]
async fn one_answer_in_place_of_three_is_no_saving() {
    let refusal = json!({"error": {"message": "Unsupported parameter", "param": "n"}});
    let server = Server::start(move |body| match body.get("n") {
        Some(_) => ResponseTemplate::new(400).set_body_json(&refusal),
        None => says("yes"),
    })
    .await;
    for (choices, routes) in [(3, json!({})), (1, json!({"a": "mock/small"}))] {
        let logs = calls("a", 70).map(|mut call| {
            call["request"]["n"] = json!(choices);
            call
        });
        let replay = project(&server, "", logs).json("replay");
        assert_eq!(replay["results"][0]["verdict"], "screened_in");
        assert_eq!(replay["plan"]["routes"], routes);
    }
}

#[tokio::test]
async fn a_callsites_only_model_is_tried_at_another_provider() {
    let server = Server::answering(|_, _| "yes".into()).await;
    let logs = calls("a", 70).map(|mut call| {
        call["url"] = json!("https://api.openai.com/v1/chat/completions");
        call
    });
    let mut logs: Vec<_> = logs.collect();
    let verdict = |logs: &[serde_json::Value]| {
        let settings = "[callsites.a]\ncandidates = [\"mock/big\"]";
        project(&server, settings, logs.iter().cloned()).json("replay")["results"][0]["verdict"]
            .clone()
    };
    assert_eq!(verdict(&logs), "screened_in");
    logs[0]["request"]["model"] = json!("bigger");
    assert_eq!(verdict(&logs), "inconclusive");
}

#[tokio::test]
async fn a_rejection_is_shown_in_the_providers_words() {
    let refusal = json!({"error": {"message": "roles must alternate"}});
    let server = Server::start(move |_| ResponseTemplate::new(400).set_body_json(&refusal)).await;
    let ran = project(&server, "", calls("a", 70)).run("replay").exits(0);
    assert!(ran.stderr.contains("rejected_calls") && ran.stderr.contains("alternate"), "{ran:?}");
}

#[tokio::test]
async fn a_pass_shows_its_first_token_and_its_skipped_calls() {
    let chunk = json!({"choices": [{"delta": {"content": "yes"}, "finish_reason": "stop"}]});
    let stream = format!("data: {chunk}\n\ndata: [DONE]\n\n");
    let server = Server::start(move |_| ResponseTemplate::new(200).set_body_string(&stream)).await;
    let logs = calls("a", 70).enumerate().map(|(n, mut call)| {
        call["request"]["stream"] = json!(true);
        call["status"] = json!(if n < 2 { 500 } else { 200 });
        call
    });
    let shown = project(&server, "", logs).run("replay").exits(0).stdout.replace('\n', " ");
    assert!(
        ["holds up", "first token in", "2 skipped"].iter().all(|it| shown.contains(it)),
        "{shown}"
    );
}
