//! `valite replay`: what is sent, and what is made of the answers.

use serde_json::{Value, json};
use wiremock::ResponseTemplate;

use crate::support::{Project, Server, capture, completion, question, says, warning_codes};

/// So many calls at a callsite, asking `CALLSITE 0` and so on, all answered `yes`.
pub(crate) fn calls(callsite: &str, count: usize) -> impl Iterator<Item = Value> {
    (0..count).map(move |n| capture(callsite, &format!("{callsite} {n}"), "yes"))
}

/// The number in a question of [`calls`].
pub(crate) fn number(question: &str) -> usize {
    question.rsplit(' ').next().unwrap().parse().unwrap()
}

/// The config that tries `mock/small` with the grader `agrees`, and these further settings.
pub(crate) fn settings(server: &Server, more: &str) -> String {
    let replay = "[replay]\ncandidates = [\"mock/small\"]\ngraders = [\"agrees\"]";
    format!("{}retries = 0\n{replay}\n{more}", server.section())
}

pub(crate) fn project(server: &Server, more: &str, calls: impl Iterator<Item = Value>) -> Project {
    let project = Project::new(&settings(server, more));
    project.write_lines("calls.jsonl", calls);
    project
}

/// The results, without what depends on the clock.
pub(crate) fn findings(replay: &Value) -> Value {
    let mut results = replay["results"].clone();
    for result in results.as_array_mut().unwrap() {
        result.as_object_mut().unwrap().retain(|key, _| !key.ends_with("_ms"));
    }
    json!([results, replay["plan"]["routes"], replay["plan"]["saving_usd"]])
}

async fn agreeing() -> Server {
    Server::answering(|_, _| "yes".into()).await
}

async fn asked(server: &Server) -> Vec<String> {
    let mut asked: Vec<_> = server.requests().await.iter().map(|it| question(it).into()).collect();
    asked.sort();
    asked
}

#[test]
fn the_demo_finds_a_pass_a_failure_and_an_open_question() {
    let project = Project::new("");
    let ran = project.run("demo").exits(0);
    assert!(ran.stdout.lines().all(|line| line.chars().count() <= 100));
    assert!(ran.stderr.contains("illustrative") && ran.stderr.contains("valite init"));
    assert!(!project.path(".valite").exists());
    let run = project.json("demo")["run"].as_str().unwrap().to_owned();
    insta::assert_snapshot!(ran.stdout.replace(&run, "RUN"));
}

#[tokio::test]
async fn an_equal_candidate_passes_early_and_a_second_run_pays_for_nothing() {
    let server = agreeing().await;
    let project = project(&server, "", calls("a", 300));
    let first = project.json("replay");
    let result = &first["results"][0];
    assert_eq!((&result["verdict"], &result["items"]), (&json!("screened_in"), &json!(59)));
    assert_eq!(
        result["cost"],
        json!({"per_call_usd": "0.00013", "per_accepted_usd": "0.00013", "incumbent_per_call_usd": "0.0013"})
    );
    assert_eq!(first["plan"]["routes"], json!({"a": "mock/small"}));
    assert_eq!(
        (&first["plan"]["saving_usd"], &first["plan"]["saving_share"]),
        (&json!("0.351"), &json!(0.9))
    );
    let sent = server.requests().await.len();
    assert!((59..=64).contains(&sent), "{sent}");

    let second = project.json("replay");
    assert_eq!(server.requests().await.len(), sent);
    for same in ["run", "results", "plan", "spent_usd"] {
        assert_eq!(second[same], first[same]);
    }
    assert_eq!(project.json("replay --dry-run")["estimate"]["calls"], 0);

    assert_ne!(project.json("replay --fresh")["run"], first["run"]);
    assert!(server.requests().await.len() >= sent + 59);
}

#[tokio::test]
async fn anchors_and_small_callsites_are_never_sent() {
    let server = agreeing().await;
    let logs = calls("a", 100).chain(calls("anchor", 100)).chain(calls("tiny", 1));
    let project = project(&server, "early_stop = false\n[callsites.anchor]\nanchor = true", logs);
    project.json("replay");
    assert_eq!(project.json("replay --callsite anchor")["results"], json!([]));
    let asked = asked(&server).await;
    assert_eq!(asked.len(), 100);
    assert!(asked.iter().all(|question| question.starts_with("a ")));
}

#[tokio::test]
async fn the_sample_ignores_the_order_of_lines_and_a_larger_one_continues_the_run() {
    let (forwards, backwards) = (agreeing().await, agreeing().await);
    let lines: Vec<_> = calls("a", 200).collect();
    let ahead = project(&forwards, "sample = 20", lines.iter().cloned());
    let first = ahead.json("replay");
    project(&backwards, "sample = 20", lines.into_iter().rev()).json("replay");
    assert_eq!(asked(&forwards).await, asked(&backwards).await);
    assert_eq!(first["results"][0]["verdict"], "inconclusive");
    assert_eq!(first["results"][0]["next_step"]["items"], 39);
    assert_eq!(warning_codes(&first), ["too_few_conversations"]);

    ahead.configure(&settings(&forwards, "sample = 50"));
    assert_eq!(ahead.json("replay")["run"], first["run"]);
    assert_eq!(forwards.requests().await.len(), 50);
}

#[tokio::test]
async fn a_handful_of_items_is_not_taken_for_a_candidate_at_the_margin() {
    let server = Server::answering(|_, it| if number(it) == 0 { "no" } else { "yes" }.into()).await;
    let replay = project(&server, "", calls("a", 10)).json("replay");
    let advice = "even an equal candidate needs 59 conversations: capture more traffic";
    assert_eq!(replay["results"][0]["next_step"]["advice"], advice);
}

#[tokio::test]
async fn the_verdict_does_not_depend_on_concurrency_or_arrival_order() {
    let server = Server::start(|body| {
        let n = number(question(body));
        let delay = std::time::Duration::from_millis((n * 7 % 20) as u64);
        says(if n.is_multiple_of(25) { "no" } else { "yes" }).set_delay(delay)
    })
    .await;
    let with = |concurrency| {
        let project = project(&server, "margin = 0.2", calls("a", 200));
        let more = format!("concurrency = {concurrency}\nretries = 0");
        project.configure(&settings(&server, "margin = 0.2").replace("retries = 0", &more));
        findings(&project.json("replay"))
    };
    assert_eq!(with(1), with(32));
}

#[tokio::test]
async fn calls_of_one_conversation_are_one_item() {
    let server = agreeing().await;
    let logs = calls("a", 200).enumerate().map(|(n, mut call)| {
        call["conversation"] = json!(format!("t{}", n % 10));
        call
    });
    let replay = project(&server, "calls_per_conversation = 3", logs).json("replay");
    let result = &replay["results"][0];
    assert_eq!(
        json!([result["verdict"], result["items"], result["calls"]]),
        json!(["inconclusive", 10, 30])
    );
}

#[tokio::test]
async fn a_rejected_request_is_not_shown_as_valid() {
    let server = Server::start(|body| match number(question(body)) % 4 {
        0 => ResponseTemplate::new(400).set_body_json(json!({"error": {"message": "too long"}})),
        _ => says("yes"),
    })
    .await;
    let project = project(&server, "early_stop = false", calls("a", 20));
    assert_eq!(project.json("replay")["results"][0]["compliance"], 0.75);
    let shown = project.run("replay").exits(0).stdout;
    let row = shown.lines().find(|line| line.starts_with("a  ")).unwrap();
    assert_eq!(row.split_whitespace().nth(3), Some("75%"), "{shown}");
}

#[tokio::test]
async fn fenced_truncated_and_rejected_answers_are_losses_that_no_judge_sees() {
    let server = Server::start(|body| match number(question(body)) % 4 {
        0 => says("```json\n{\"n\": 1}\n```"),
        1 => says("{\"n\": \"one\"}"),
        2 => {
            let mut reply = completion("{\"n\": 1}");
            reply["choices"][0]["finish_reason"] = json!("length");
            ResponseTemplate::new(200).set_body_json(reply)
        }
        _ => ResponseTemplate::new(400)
            .set_body_json(json!({"error": {"message": "context too long"}})),
    })
    .await;
    let schema = json!({"type": "object", "properties": {"n": {"type": "integer"}}});
    let logs = (0..20).map(|n| {
        let mut call = capture("a", &format!("a {n}"), "{\"n\": 1}");
        let format = json!({"type": "json_schema", "json_schema": {"name": "n", "schema": schema}});
        call["request"]["response_format"] = format;
        call
    });
    let replay = project(&server, "judge = \"mock/big\"\nearly_stop = false", logs).json("replay");
    assert_eq!(server.requests().await.len(), 20);
    insta::assert_json_snapshot!(findings(&replay));
}

#[tokio::test]
async fn a_check_that_nothing_passes_screens_nothing_in() {
    let server = agreeing().await;
    let project = project(&server, "[callsites.a]\ngraders = [\"regex:never\"]", calls("a", 100));
    let replay = project.json("replay");
    let result = &replay["results"][0];
    assert_eq!(
        (&result["verdict"], &result["quality"]["bad"]),
        (&json!("inconclusive"), &result["items"])
    );
    assert_eq!(warning_codes(&replay), ["mostly_bad"]);
}

/// A candidate that answers `wrong`, and a judge that answers as `vote` does of its prompt.
async fn judged(vote: fn(&str) -> &'static str) -> Value {
    let server = Server::answering(move |model, prompt| match model {
        "small" => "wrong".into(),
        _ => vote(prompt).into(),
    })
    .await;
    let settings = "judge = \"mock/big\"\n[callsites.a]\ngraders = []";
    project(&server, settings, calls("a", 80)).json("replay")
}

#[tokio::test]
async fn the_judge_votes_in_both_orders_and_an_unreadable_vote_is_never_a_tie() {
    let fair = judged(|prompt| {
        let first_is_wrong = prompt.find("\nwrong") < prompt.find("\nyes");
        if first_is_wrong { r#"{"verdict": "B"}"# } else { r#"{"verdict": "A"}"# }
    });
    let fair = fair.await;
    let result = &fair["results"][0];
    assert_eq!(
        json!([result["verdict"], result["quality"]["losses"]]),
        json!(["screened_out", 10])
    );
    assert_eq!(
        warning_codes(&fair),
        ["judge_family_unknown", "judge_same_family", "judge_uncalibrated"]
    );

    let garbage = judged(|_| "hard to say").await;
    let result = &garbage["results"][0];
    assert_eq!(
        json!([result["verdict"], result["items"], result["unanswered"]]),
        json!(["inconclusive", 30, 30])
    );
}

#[tokio::test]
async fn under_f1_the_control_arm_is_the_noise_floor_unless_it_is_broken() {
    async fn verdict(control: Option<&'static str>) -> Value {
        let answer = move |model: &str, _: &str| {
            control.filter(|_| model == "big").unwrap_or("yes indeed").into()
        };
        let server = Server::answering(answer).await;
        let incumbent = if control.is_some() { "incumbent = \"mock/big\"" } else { "" };
        let settings = format!("{incumbent}\n[callsites.a]\ngraders = []");
        let replay = project(&server, &settings, calls("a", 100)).json("replay");
        assert!(warning_codes(&replay).contains(&"proxy_metric"));
        replay["results"][0]["verdict"].clone()
    }
    assert_eq!(verdict(None).await, "inconclusive");
    assert_eq!(verdict(Some("yes surely")).await, "screened_in");
    assert_eq!(verdict(Some("")).await, "inconclusive");
}

#[tokio::test]
async fn a_limit_spent_on_reasoning_is_not_held_against_the_model() {
    let server = Server::start(|body| {
        if body["max_completion_tokens"] == 16000 {
            return says("yes");
        }
        let mut reply = completion("");
        reply["choices"][0]["finish_reason"] = json!("length");
        reply["usage"]["completion_tokens_details"] = json!({"reasoning_tokens": 10});
        ResponseTemplate::new(200).set_body_json(reply)
    })
    .await;
    let project = project(&server, "", calls("a", 100));
    let replay = project.json("replay");
    assert_eq!(replay["results"][0]["verdict"], "inconclusive");
    assert_eq!(warning_codes(&replay), ["limit_too_low"]);

    let message = replay["warnings"][0]["message"].as_str().unwrap();
    let variant = &message[message.find("[variants").unwrap()..];
    project.configure(&settings(
        &server,
        &format!("[callsites.a]\ncandidates = [\"roomy\"]\n{variant}"),
    ));
    assert_eq!(project.json("replay")["plan"]["routes"], json!({"a": "roomy"}));
}

#[tokio::test]
async fn a_dry_run_sends_nothing_and_counts_each_role() {
    let server = agreeing().await;
    let settings =
        "judge = \"mock/big\"\nincumbent = \"mock/big\"\ncontrol = true\nbudget_usd = 0.1";
    let project = project(&server, settings, calls("a", 400));
    let ran = project.run("replay --dry-run").exits(0);
    assert!(ran.stderr.contains("over_budget"));
    assert!(server.requests().await.is_empty());
    insta::assert_snapshot!(ran.stdout);
}

#[tokio::test]
async fn bad_settings_exit_2_before_anything_is_sent() {
    let server = agreeing().await;
    let keyed = "[providers.keyed]\nbase_url = \"http://127.0.0.1:9/v1\"\napi_key_env = \"VALITE_TEST_UNSET\"";
    let said = [
        "[callsites.a]\ngraders = [\"regex:(\"]".to_owned(),
        "[callsites.a]\ncandidates = [\"mok/small\"]".to_owned(),
        "control = true".to_owned(),
        format!("judge = \"keyed/judge\"\n{keyed}\n[prices.models.\"keyed/judge\"]\ninput = 1\noutput = 1"),
    ]
    .map(|settings| project(&server, &settings, calls("a", 60)).run("replay").exits(2).stderr);
    assert!(server.requests().await.is_empty());
    insta::assert_snapshot!(
        said.map(|said| said[said.find("error").unwrap()..].to_owned()).concat()
    );
}
