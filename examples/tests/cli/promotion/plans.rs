//! Promoting a replay's routing plan.

use serde_json::{Value, json};
use valite_core::canary::Limits;

use super::{approve, refusal, replica};
use crate::{
    bar::scores,
    replay::{calls, project, settings},
    support::{Project, Ran, Server},
};

async fn agreeing() -> Server {
    Server::answering(|_, _| "yes".into()).await
}

/// Replays, and checks the plan with scores around `mean` against a bar around 0.8.
fn checked(project: &Project, mean: f64) -> String {
    let run = project.json("replay")["run"].clone();
    check(project, mean, &format!("--plan {}", run.as_str().unwrap()))
}

fn check(project: &Project, mean: f64, of: &str) -> String {
    project.write("scores.txt", scores(0.8));
    project.json("bar freeze success --scores scores.txt");
    project.write("scores.txt", scores(mean));
    let check = project.run(&format!("bar check success --scores scores.txt --json {of}")).json();
    check["check"].as_str().unwrap().to_owned()
}

fn promote(project: &Project, check: &str, flags: &str) -> Ran {
    approve(project, &format!("promote --check {check} {flags}"))
}

#[tokio::test]
async fn a_plan_moves_in_one_record_and_each_route_is_undone_apart() {
    let server = agreeing().await;
    let project = project(&server, "", calls("a", 80).chain(calls("b", 80)));
    assert_eq!(refusal(promote(&project, &checked(&project, 0.7), "")), "not_passed");
    assert_eq!(refusal(promote(&project, &check(&project, 0.8, ""), "")), "another_plan");
    let id = checked(&project, 0.8);
    let record = promote(&project, &id, "").exits(0).json();
    assert_eq!(
        json!([record["moves"][1]["alias"], record["moves"][1]["baseline"]]),
        json!(["b", "big"])
    );
    assert_eq!(refusal(promote(&project, &id, "")), "stale_baseline");

    approve(&project, "rollback a").exits(0);
    let model = |callsite| project.json(&format!("route {callsite}"))["model"].clone();
    assert_eq!([model("a"), model("b")], ["big", "mock/small"]);
    let routes = replica(&project).await.routes().await.unwrap();
    let as_sent = |callsite| routes.callsite(callsite, "big").unwrap().choose(None, "").as_sent;
    assert_eq!([as_sent("a"), as_sent("b")], [true, false]);
    assert!(routes.callsite("b", "untested").is_none() && routes.alias("b").is_none());

    project.configure(&settings(&server, "[callsites.b]\nanchor = true"));
    assert!(replica(&project).await.routes().await.unwrap().callsite("b", "big").is_none());
    assert_eq!(refusal(promote(&project, &id, "")), "anchor");
}

#[tokio::test]
async fn a_check_does_not_vouch_for_a_plan_that_has_since_grown() {
    let server = agreeing().await;
    let project =
        project(&server, "[callsites.b]\nsample = 10", calls("a", 80).chain(calls("b", 80)));
    let id = checked(&project, 0.8);
    project.configure(&settings(&server, ""));
    assert_eq!(project.json("replay")["plan"]["routes"]["b"], "mock/small");
    assert_eq!(refusal(promote(&project, &id, "")), "another_plan");
}

#[tokio::test]
async fn a_plan_does_not_reach_a_tenant_whose_calls_were_not_tested() {
    let server = agreeing().await;
    let owned = |(number, mut call): (usize, Value)| {
        call["tenant"] = if number < 2 { "globex" } else { "acme" }.into();
        call
    };
    let project =
        project(&server, "[tenants.acme]\nconsent = true", calls("a", 100).enumerate().map(owned));
    let id = checked(&project, 0.8);
    for flags in ["", "--canary-tenants globex", "--canary-tenants initech"] {
        assert_eq!(refusal(promote(&project, &id, flags)), "beyond_evidence");
    }
    assert_eq!(promote(&project, &id, "--canary-tenants acme").exits(0).json()["alias"], "a");
    assert_eq!(project.json("route a --tenant acme")["model"], "mock/small");
    assert_eq!(project.json("route a --tenant globex")["model"], "big");
}

#[tokio::test]
async fn a_routed_callsite_moves_on_by_its_own_scorecard() {
    let server = agreeing().await;
    let project = project(&server, "[callsites.a.scorecard]\ncompliance = 0.8", calls("a", 80));
    promote(&project, &checked(&project, 0.8), "").exits(0);
    project.json("dataset build live --production 40");
    let evaluation = project.json("evaluate a --dataset live --candidate mock/tiny");
    assert_eq!(evaluation["baseline"]["name"], "mock/small");
    let id = evaluation["evaluation"].as_str().unwrap();
    approve(&project, &format!("promote a --evaluation {id}")).exits(0);
    assert_eq!(project.json("route a")["model"], "mock/tiny");
}

#[tokio::test]
async fn a_plans_canary_watches_the_latency_budget_that_its_callsite_states() {
    let server = agreeing().await;
    let budget = |p95_ms| format!("[callsites.a.scorecard]\np95_ms = {p95_ms}");
    let project = project(&server, &budget(0), calls("a", 80).chain(calls("b", 80)));
    let id = checked(&project, 0.8);
    let said = promote(&project, &id, "--canary-share 0.1").exits(2).stderr;
    assert!(said.contains("[callsites.\"a\".scorecard]: `p95_ms`"), "{said}");

    project.configure(&settings(&server, &budget(1500)));
    promote(&project, &id, "--canary-share 0.1").exits(0);
    let routes = replica(&project).await.routes().await.unwrap();
    let watched = routes.canaries().map(|(name, canary)| (name, Limits::from(canary).p95_ms));
    assert_eq!(watched.collect::<Vec<_>>(), [("a", Some(1500.0)), ("b", None)]);
}
