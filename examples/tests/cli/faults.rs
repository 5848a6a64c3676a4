//! `valite replay` when budgets end, providers fail and processes die.

use std::{
    process::Child,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering::Relaxed},
    },
    time::Duration,
};

use serde_json::{Value, json};
use wiremock::ResponseTemplate;

use crate::{
    replay::{calls, findings, number, project, settings},
    support::{Ran, Server, question, says, warning_codes},
};

fn dollars(figure: &Value) -> f64 {
    figure.as_str().unwrap().parse().unwrap()
}

async fn slow() -> Server {
    let answer = |n: usize| if n.is_multiple_of(30) { "no" } else { "yes" };
    Server::start(move |body| {
        says(answer(number(question(body)))).set_delay(Duration::from_millis(60))
    })
    .await
}

async fn until_sent(server: &Server, requests: usize, child: &mut Child) {
    while server.requests().await.len() < requests {
        assert!(child.try_wait().unwrap().is_none(), "it ended too soon");
        tokio::time::sleep(Duration::from_millis(5)).await;
    }
}

#[tokio::test]
async fn a_small_budget_buys_the_largest_callsite_whole_and_a_larger_one_resumes() {
    let server = Server::answering(|_, _| "yes".into()).await;
    let project =
        project(&server, "budget_usd = 0.011", calls("minor", 80).chain(calls("major", 300)));
    let stopped = project.run("replay --json").exits(3).json();
    assert_eq!(json!([stopped["complete"], stopped["halt"]["cause"]]), json!([false, "budget"]));
    assert_eq!(stopped["plan"]["routes"], json!({"major": "mock/small"}));
    assert!((0.0105..=0.011).contains(&dollars(&stopped["spent_usd"])), "{stopped}");

    let sent = server.requests().await.len();
    project.run("replay").exits(3);
    assert!(server.requests().await.len() <= sent + 1);

    project.configure(&settings(&server, "budget_usd = 1"));
    let finished = project.json("replay");
    assert_eq!(finished["run"], stopped["run"]);
    let paid = 0.00013 * server.requests().await.len() as f64;
    assert!((dollars(&finished["spent_usd"]) - paid).abs() < 1e-9);
}

#[tokio::test]
async fn outages_are_unanswered_and_a_rerun_retries_just_those() {
    let down = Arc::new(AtomicBool::new(true));
    let failing = Arc::clone(&down);
    let server = Server::start(move |body| {
        let fails = failing.load(Relaxed) && number(question(body)).is_multiple_of(10);
        if fails { ResponseTemplate::new(503) } else { says("yes") }
    })
    .await;
    let project = project(&server, "early_stop = false", calls("a", 80));
    let first = project.json("replay");
    let result = &first["results"][0];
    assert_eq!(
        json!([result["verdict"], result["unanswered"], result["quality"]["losses"]]),
        json!(["inconclusive", 8, 0])
    );
    assert_eq!(warning_codes(&first), ["unanswered"]);

    down.store(false, Relaxed);
    assert_eq!(project.json("replay")["results"][0]["verdict"], "screened_in");
    assert_eq!(server.requests().await.len(), 88);
}

#[tokio::test]
async fn calls_that_always_fail_do_not_make_a_rerun_take_the_model_for_down() {
    let server = Server::start(|body| match number(question(body)) % 10 {
        0 => ResponseTemplate::new(500),
        _ => says("yes"),
    })
    .await;
    let project = project(&server, "early_stop = false", calls("a", 80));
    let first = project.json("replay");
    assert_eq!(findings(&project.json("replay")), findings(&first));
    assert_eq!(server.requests().await.len(), 88);
}

#[tokio::test]
async fn a_broken_provider_ends_within_a_few_calls_and_holds_up_no_other() {
    let quota = json!({"error": {"code": "insufficient_quota", "message": "You exceeded your current quota"}});
    for (status, body, exit) in
        [(401, json!({}), 2), (404, json!({}), 2), (429, quota, 3), (500, json!({}), 3)]
    {
        let broken =
            Server::start(move |_| ResponseTemplate::new(status).set_body_json(&body)).await;
        let sound = Server::answering(|_, _| "yes".into()).await;
        let section = broken.section().replace("mock", "broken");
        let settings = format!(
            "[callsites.a]\ncandidates = [\"broken/x\", \"mock/small\"]\n{section}retries = 0"
        );
        let replay =
            project(&sound, &settings, calls("a", 200)).run("replay --json").exits(exit).json();
        assert_eq!(replay["plan"]["routes"], json!({"a": "mock/small"}));
        assert_eq!(replay["results"][1]["quality"]["losses"], 0);
        assert!(broken.requests().await.len() <= 20, "{status}");
    }
}

#[tokio::test]
async fn throttled_calls_are_tried_again_before_any_verdict() {
    let throttled = std::sync::Mutex::new(std::collections::HashSet::new());
    let server = Server::start(move |body| {
        let n = number(question(body));
        if n.is_multiple_of(8) && throttled.lock().unwrap().insert(n) {
            return ResponseTemplate::new(429).insert_header("retry-after-ms", "20");
        }
        says("yes")
    })
    .await;
    let project = project(&server, "", calls("a", 64));
    project.configure(&settings(&server, "").replace("retries = 0", ""));
    let result = &project.json("replay")["results"][0];
    assert_eq!(json!([result["verdict"], result["unanswered"]]), json!(["screened_in", 0]));
}

#[cfg(unix)]
#[tokio::test]
async fn ctrl_c_prints_the_result_so_far() {
    let server = slow().await;
    let project = project(&server, "early_stop = false", calls("a", 1000));
    let mut child = project.command("replay --json").spawn().unwrap();
    until_sent(&server, 64, &mut child).await;
    let pid = child.id().to_string();
    assert!(
        std::process::Command::new("sh")
            .args(["-c", "kill -INT $0", &pid])
            .status()
            .unwrap()
            .success()
    );
    let replay = Ran::from(child.wait_with_output().unwrap()).exits(3).json();
    assert_eq!(
        json!([replay["halt"]["cause"], replay["results"][0]["verdict"]]),
        json!(["interrupted", "inconclusive"])
    );
    assert!(replay["results"][0]["items"].as_u64().unwrap() > 0);
}

#[tokio::test]
async fn after_a_kill_the_run_resumes_on_its_frozen_sample_however_the_logs_grow() {
    const SETTINGS: &str = "early_stop = false\nsample = 400";
    let server = slow().await;
    let expected = findings(&project(&server, SETTINGS, calls("a", 500)).json("replay"));

    let project = project(&server, SETTINGS, calls("a", 500));
    let mut child = project.command("replay").spawn().unwrap();
    until_sent(&server, 400 + 200, &mut child).await;
    child.kill().unwrap();
    child.wait().unwrap();
    project.write_lines("calls.jsonl", calls("a", 900));
    assert_eq!(findings(&project.json("replay"))[0], expected[0]);
    let repaid = server.requests().await.len() - 2 * 400;
    assert!(repaid < 100, "{repaid}");
}

#[tokio::test]
async fn two_processes_on_one_state_agree_and_corrupt_nothing() {
    let server = slow().await;
    let project = project(&server, "early_stop = false", calls("a", 100));
    let children = [(); 2].map(|()| project.command("replay --json").spawn().unwrap());
    let [a, b] = children.map(|child| Ran::from(child.wait_with_output().unwrap()).exits(0).json());
    assert_eq!(findings(&a), findings(&b));
    let sent = server.requests().await.len();
    assert_eq!(findings(&project.json("replay")), findings(&a));
    assert_eq!(server.requests().await.len(), sent);
}
