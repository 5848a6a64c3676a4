//! How routes follow the record.

use futures_util::future::join_all;
use serde_json::json;
use valite_core::{canary::Arm, promotion::Approval};

use super::{Team, approve, refusal, replica};
use crate::support::{Ran, capture, warning_codes};

const BIG: &str = "mock/big";
const SMALL: &str = "mock/small";

#[tokio::test]
async fn a_promotion_moves_the_alias_and_records_its_evidence() {
    let team = Team::shared().await;
    assert_eq!(team.project.json("route support")["promotion"], json!(null));
    let record = team.promote("cool", "").exits(0).json();
    let fields = ["alias", "baseline", "candidate", "rollback_target", "approver", "owner"];
    assert_eq!(
        fields.map(|it| record[it].clone()),
        ["support", BIG, "cool", BIG, "dana", "helpdesk"]
    );
    let evidence = &record["evidence"]["evaluation"];
    assert_eq!(evidence["evaluation"], record["evaluation"]);
    assert_eq!(evidence["dataset"]["prompt_template_versions"], json!(["v7"]));
    assert_eq!(evidence["thresholds"]["compliance"], 0.8);

    team.edit_config("mock/small\"\nset = { temperature = 0.2", "mock/broken\"\nset = { top_p = 1");
    team.edit_config("model = \"mock/big\"", "model = \"mock/broken\"");
    let route = team.project.json("route support");
    assert_eq!(
        json!([route["model"], route["set"], route["promotion"]]),
        json!([SMALL, {"temperature": 0.2}, record["promotion"]])
    );
    team.approved("rollback support");
    let route = team.project.json("route support");
    assert_eq!((&route["model"], warning_codes(&route)), (&json!(BIG), vec!["config_ignored"]));
}

#[tokio::test]
async fn rollbacks_walk_back_through_history_and_never_forward() {
    let team = Team::shared().await;
    let first = team.promote(SMALL, "").exits(0).json();
    team.promote("mock/tiny", "").exits(0);
    team.approved("rollback support");
    assert_eq!(team.project.json("route support")["promotion"], first["promotion"]);
    team.promote("mock/tinier", "--tenants acme").exits(0);
    assert_eq!(team.models(), [SMALL, "mock/tinier", SMALL]);
    team.approved("rollback support");
    assert_eq!(team.models(), [SMALL; 3]);
    assert_eq!(team.approved("rollback support")["promotion"], first["promotion"]);
    assert_eq!(refusal(approve(&team.project, "rollback support")), "nothing_to_undo");
    assert_eq!(team.models(), [BIG; 3]);
}

#[tokio::test]
async fn a_canary_is_expanded_with_a_warning_and_undone_whole_even_with_a_broken_config() {
    let team = Team::shared().await;
    team.promote(SMALL, "--canary-tenants acme").exits(0);
    assert_eq!(team.models(), [BIG, SMALL, BIG]);
    assert_eq!(refusal(team.promote("mock/tiny", "")), "canary_live");
    assert_eq!(warning_codes(&team.approved("expand support")), ["canary_undecided"]);
    assert_eq!(team.models(), [SMALL; 3]);
    assert_eq!(refusal(approve(&team.project, "expand support")), "no_canary");

    team.project.write("valite.toml", "this is [not TOML");
    team.approved("rollback support");
    team.configure("");
    assert_eq!(team.models(), [BIG; 3]);
}

#[tokio::test]
async fn a_share_is_sticky_and_replicas_roll_a_canary_back_once() {
    let team = Team::shared().await;
    team.promote("mock/tiny", "").exits(0);
    let record = team.promote(SMALL, "--canary-share 0.1").exits(0).json();
    let id = record["promotion"].as_str().unwrap();
    let replicas = join_all([(); 4].map(|()| replica(&team.project))).await;
    let mut chosen = Vec::new();
    for engine in &replicas {
        let routes = engine.routes().await.unwrap();
        let choices =
            (0..10_000).map(|n| routes.alias("support").unwrap().choose(None, n.to_string()));
        let tried = |it: valite_core::promotion::Choice<'_>| {
            assert_eq!(it.target.model == SMALL, it.trial.unwrap().1 == Arm::Canary);
            it.target.model == SMALL
        };
        chosen.push(choices.map(tried).collect::<Vec<_>>());
    }
    assert!(chosen.iter().all(|it| *it == chosen[0]));
    assert!((850..1150).contains(&chosen[0].iter().filter(|tried| **tried).count()));

    let by = Approval::by("canary").unwrap();
    let race = replicas.iter().map(|engine| engine.ledger().rollback_canary("support", id, &by));
    let undone = join_all(race).await.into_iter().filter_map(Result::unwrap);
    assert_eq!(undone.count(), 1);
    assert_eq!(team.models(), ["mock/tiny"; 3]);
    assert_eq!(replicas[0].routes().await.unwrap().canaries().count(), 0);
}

#[tokio::test]
async fn of_racing_promotions_one_wins_for_each_alias() {
    let team = Team::shared().await;
    let rivals =
        [("support", SMALL), ("support", "mock/tiny"), ("support", "cool"), ("other", SMALL)];
    let commands = rivals.map(|(alias, model)| {
        format!("promote {alias} --approver dana --evaluation {}", team.evaluate(alias, model))
    });
    let children = commands.map(|command| team.project.command(&command).spawn().unwrap());
    let mut codes = children.map(|it| Ran::from(it.wait_with_output().unwrap()).code.unwrap());
    codes[..3].sort_unstable();
    assert_eq!(codes, [0, 1, 1, 0]);
    assert_eq!(team.project.json("audit")["length"], 2);
}

#[tokio::test]
async fn a_retired_baseline_needs_a_live_rollback_target_and_no_other_may_have_one() {
    let team = Team::shared().await;
    team.promote(SMALL, "--rollback-target mock/broken").exits(2);
    let retired = "mock/small --recorded-baseline";
    assert_eq!(refusal(team.promote(retired, "")), "no_rollback_target");
    let record = team.promote(retired, "--rollback-target mock/spare --canary-tenants acme");
    assert_eq!(record.exits(0).json()["rollback_target"], "mock/spare");
    team.approved("expand support");
    team.approved("rollback support");
    assert_eq!(team.models(), ["mock/spare"; 3]);
}

#[tokio::test]
async fn a_stray_call_with_no_tenant_does_not_speak_for_every_tenant() {
    let team = Team::shared().await;
    let build = |owned: usize| {
        let call = |number: usize| {
            let mut call = capture("summary", &format!("ticket {number}"), "{}");
            call["tenant"] = json!((number < owned).then_some("acme"));
            call
        };
        team.project.write_lines("calls.jsonl", (0..30).map(call));
        team.project.json("dataset build tickets --production 30")["tenant_scope"].clone()
    };
    assert_eq!(build(29), json!({"shared": false, "tenants": ["acme"]}));
    assert_eq!(refusal(team.promote(SMALL, "--tenants globex")), "beyond_evidence");
    assert_eq!(build(1), json!({"shared": true, "tenants": ["acme"]}));
    team.promote(SMALL, "").exits(0);
}

#[tokio::test]
async fn a_promotion_warns_of_what_its_evaluation_could_not_know() {
    let team = Team::shared().await;
    let promote = format!("promote support --evaluation {}", team.evaluate("support", SMALL));
    assert_eq!(team.approved(&promote)["warnings"], json!([]));
    team.approved("rollback support --reason slow");
    team.configure("p95_ms = 1");
    assert_eq!(
        warning_codes(&team.approved(&promote)),
        ["rolled_back_before", "scorecard_changed"]
    );
}

#[tokio::test]
async fn a_route_shows_the_model_that_residency_leaves_a_tenant() {
    let team = Team::shared().await;
    team.promote(SMALL, "").exits(0);
    team.configure("[tenants.acme]\nregions = ['us']");
    assert_eq!(team.models(), [SMALL, BIG, SMALL]);
    for alias in ["support", "other"] {
        let route = team.project.json(&format!("route {alias} --tenant acme"));
        assert_eq!(warning_codes(&route), ["residency"]);
    }
}

#[tokio::test]
async fn a_tenant_with_its_own_route_is_evaluated_against_that() {
    let team = Team::shared().await;
    team.promote(SMALL, "--tenants acme").exits(0);
    assert_eq!(refusal(team.promote("mock/tiny", "--tenants acme")), "stale_baseline");
    assert_eq!(refusal(team.promote("mock/tiny --tenant acme", "")), "stale_baseline");
    let record = team.promote("mock/tiny --tenant acme", "--tenants acme").exits(0).json();
    assert_eq!(record["baseline"], SMALL);
    assert_eq!(team.models(), [BIG, "mock/tiny", BIG]);
}
