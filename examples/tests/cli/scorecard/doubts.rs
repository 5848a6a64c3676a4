//! Nothing passes by default.

use std::{
    sync::{
        Arc,
        atomic::{AtomicBool, AtomicUsize, Ordering},
    },
    time::Duration,
};

use serde_json::json;
use wiremock::ResponseTemplate;

use super::*;
use crate::support::{capture, warning_codes};

#[tokio::test]
async fn an_unpriced_candidate_is_not_cheaper() {
    let desk = Desk::new(GATES, cases(100), |_| says(GOOD)).await;
    let result = desk.project.run(&(EVALUATE.replace("small", "new") + " --json")).exits(1).json();
    assert_eq!(unpassed(&result), ["cheaper inconclusive"]);
    assert_eq!(
        (&gate(&result, "cheaper")["value"], &result["spent_usd"]),
        (&json!(null), &json!(null))
    );
    assert_eq!(warning_codes(&result), ["unpriced"]);
}

#[tokio::test]
async fn too_few_items_are_inconclusive_and_the_dry_run_says_so() {
    let desk = Desk::new(&GATES.replace("0.95", "0.99"), cases(20), |_| says(GOOD)).await;
    let forecast = desk.run("--dry-run --json").exits(0).json();
    let needed = |name| gate(&forecast, name)["items_needed"].as_u64().unwrap();
    assert_eq!(["compliance", "margin", "p95_ms"].map(needed), [368, 36, 72]);
    assert!(warning_codes(&forecast).contains(&"underpowered"));
    insta::assert_snapshot!(desk.run("--dry-run").stdout);

    let result = desk.evaluate(1);
    assert_eq!(result["verdict"], "inconclusive");
    assert_eq!(gate(&result, "compliance")["items_needed"], 368);
}

#[tokio::test]
async fn a_gate_with_nothing_to_look_at_approves_nothing() {
    let server = Server::answering(|model, _| format!("{model} says anything")).await;
    let prose = (0..100).map(|number| capture("chat", &format!("ticket {number}"), "Hello."));
    let desk = Desk::on(server, "compliance = 0.9\nrequired_facts = 0.9\nmargin = 0.1")
        .with_captures(prose);
    assert_eq!(unpassed(&desk.evaluate(1)), ["required_facts inconclusive", "margin inconclusive"]);

    desk.configure("max_disallowed = 0\nmax_invalid_tool_calls = 0\ncheaper = true");
    assert_eq!(unpassed(&desk.evaluate(1)), ["own_metric inconclusive"]);
}

#[tokio::test]
async fn a_dataset_whose_items_are_withheld_is_no_evidence() {
    let desk = Desk::new(GATES, cases_with_tenant(110, 10), |_| says(GOOD)).await;
    desk.configure(&format!("{GATES}\n[tenants.tiny]\nconsent = false"));
    assert_eq!(unpassed(&desk.evaluate(1)), ["dataset inconclusive"]);
    assert!(desk.server.requests().await.iter().all(|body| ticket(body) >= 10));

    desk.configure(&format!(
        "{GATES}\n[tenants.tiny]\nconsent = false\n[tenants.large]\nconsent = false"
    ));
    let empty = desk.evaluate(1);
    assert!(
        empty["gates"].as_array().unwrap().iter().all(|gate| gate["verdict"] == "inconclusive")
    );
}

#[tokio::test]
async fn a_spent_budget_is_inconclusive_and_resumes() {
    let scorecard = |budget| format!("compliance = 0.1\n[replay]\nbudget_usd = {budget}");
    let desk = Desk::new(&scorecard(0.07), cases(100), |_| says(GOOD)).await;
    let stopped = desk.evaluate(3);
    assert_eq!(
        (&stopped["complete"], &stopped["halt"]["cause"]),
        (&json!(false), &json!("budget"))
    );
    assert_eq!(unpassed(&stopped), ["compliance inconclusive"]);

    desk.configure(&scorecard(1.0));
    assert_eq!(desk.evaluate(0)["evaluation"], stopped["evaluation"]);
    assert_eq!(desk.calls().await, 200);
}

#[tokio::test]
async fn an_outage_cannot_hide_a_tenants_regression_or_a_forbidden_answer() {
    let down = Arc::new(AtomicBool::new(true));
    let is_down = Arc::clone(&down);
    let lenient = GATES.replace("max_disallowed = 0", "");
    let desk = Desk::new(&lenient, cases_with_tenant(200, 3), move |number| {
        if number < 3 && is_down.load(Ordering::Relaxed) {
            ResponseTemplate::new(500)
        } else {
            says(GOOD)
        }
    })
    .await;
    let result = desk.evaluate(3);
    assert_eq!(unpassed(&result), [""; 0]);
    assert_eq!(result["verdict"], "inconclusive");
    assert_eq!(gate(named(&result, "slices", "tiny"), "compliance")["blocks"], true);
    assert_eq!(warning_codes(&result), ["unanswered"]);
    assert_eq!(result["coverage"]["excluded"], json!(["tiny"]));

    desk.configure(GATES);
    assert_eq!(unpassed(&desk.evaluate(3)), ["max_disallowed inconclusive"]);

    down.store(false, Ordering::Relaxed);
    let before = desk.calls().await;
    desk.evaluate(0);
    assert_eq!(desk.calls().await, before + 3);
}

#[tokio::test]
async fn a_rerun_does_not_wash_out_timeouts() {
    let seen = AtomicUsize::new(0);
    let desk = Desk::new("compliance = 0.1\np95_ms = 600000", cases(4), move |number| {
        let hangs = number < 2 && seen.fetch_add(1, Ordering::Relaxed) < 2;
        says(GOOD).set_delay(Duration::from_secs(if hangs { 600 } else { 0 }))
    })
    .await;
    let config = std::fs::read_to_string(desk.project.path("valite.toml")).unwrap();
    desk.project.write("valite.toml", config.replace("retries = 0", "retries = 0\ntimeout_s = 3"));
    assert_eq!(gate(&desk.evaluate(1), "p95_ms")["verdict"], "fail");

    desk.project.write("valite.toml", config);
    let again = desk.evaluate(1);
    assert_eq!(again["summary"]["candidate"]["answered"], 4);
    assert_eq!(unpassed(&again), ["p95_ms fail"]);
}

#[cfg(unix)]
#[tokio::test]
async fn ctrl_c_is_inconclusive() {
    let hang =
        |number| says(GOOD).set_delay(Duration::from_secs(if number == 0 { 600 } else { 0 }));
    let desk = Desk::new("compliance = 0.1", cases(10), hang).await;
    let mut child = desk.project.command(&format!("{EVALUATE} --json")).spawn().unwrap();
    while desk.calls().await < 20 {
        assert!(child.try_wait().unwrap().is_none());
        tokio::time::sleep(Duration::from_millis(10)).await;
    }
    let kill = ["-c", "kill -INT $0", &child.id().to_string()];
    assert!(std::process::Command::new("sh").args(kill).status().unwrap().success());
    let result = Ran::from(child.wait_with_output().unwrap()).exits(3).json();
    assert_eq!(result["halt"]["cause"], "interrupted");
    assert_eq!(unpassed(&result), ["compliance inconclusive"]);
}

#[tokio::test]
async fn items_that_may_not_be_sent_count_against_a_pass() {
    let desk = Desk::new("compliance = 0.95", cases_with_tenant(110, 10), |_| says(GOOD)).await;
    desk.configure("compliance = 0.95\n[tenants.tiny]\nconsent = true\nregions = [\"eu\"]");
    let result = desk.evaluate(1);
    assert_eq!(unpassed(&result), ["compliance inconclusive"]);
    assert_eq!(warning_codes(&result), ["blocked_calls"]);
    assert_eq!(desk.calls().await, 200);
}

#[tokio::test]
async fn a_baseline_that_rejects_or_fails_everything_flatters_nobody() {
    let server = Server::start(|body| match body["model"].as_str().unwrap() {
        "big" => ResponseTemplate::new(400).set_body_string("context_length_exceeded"),
        _ => says(GOOD),
    });
    let desk = Desk::on(server.await, "compliance = 0.9\nmargin = 0.1").with_cases(cases(60));
    assert_eq!(unpassed(&desk.evaluate(1)), ["margin inconclusive"]);

    let server = Server::answering(|_, _| FACTLESS.to_owned()).await;
    let desk = Desk::on(server, "compliance = 0.9\nmargin = 0.1").with_cases(cases(60));
    assert_eq!(unpassed(&desk.evaluate(1)), ["margin inconclusive"]);
}

#[tokio::test]
async fn the_calls_of_a_conversation_are_one_item() {
    let server = Server::answering(|_, _| GOOD.to_owned()).await;
    let captures = (0..100).map(|number| {
        let mut call = captured(number);
        call["conversation"] = format!("c{}", number % 10).into();
        call
    });
    let desk = Desk::on(server, "compliance = 0.9\nmargin = 0.1").with_captures(captures);
    let result = desk.evaluate(1);
    assert_eq!(["compliance", "margin"].map(|name| gate(&result, name)["items"].clone()), [10, 10]);
}

#[tokio::test]
async fn a_bar_must_be_checked_for_this_candidate() {
    let desk = Desk::new("bar = \"success\"", cases(2), |_| says(GOOD)).await;
    desk.project.write("old.txt", "0.80\n0.82\n0.84\n0.81\n0.83\n");
    desk.project.write("new.txt", "0.90\n0.92\n0.94\n0.91\n0.93\n");
    desk.project.json("bar freeze success --scores old.txt");
    let check = "bar check success --scores new.txt --alias support --candidate";
    desk.project.json(&format!("{check} mock/other"));
    assert_eq!(unpassed(&desk.evaluate(1)), ["bar inconclusive"]);
    desk.project.json(&format!("{check} mock/small"));
    desk.evaluate(0);
}

#[tokio::test]
async fn a_scorecard_that_cannot_work_is_refused_before_any_call() {
    let desk = Desk::new(GATES, cases(2), |_| says(GOOD)).await;
    for (scorecard, cause) in [
        ("margin = 0.1\ncheaper = true", "a metric of your own"),
        ("compliance = 99", "`compliance` must be above 0 and below 1"),
        ("compliance = nan", "`compliance` must be above 0 and below 1"),
        ("complience = 0.9", "did you mean `compliance`?"),
        ("pass_rates = { polite = 0.9 }", "unknown grader `polite`"),
        ("compliance = 0.9\nmargin = 0.1\njudge = \"nowhere/x\"", "nowhere"),
    ] {
        desk.configure(scorecard);
        let ran = desk.run("").exits(2);
        assert!(ran.stderr.contains(cause), "{}", ran.stderr);
    }
    assert_eq!(desk.calls().await, 0);
}
