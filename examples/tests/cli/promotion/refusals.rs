//! What cannot be promoted.

use serde_json::json;
use valite_core::canary::{Arm, Limits, Observation, Tally, Terms, Watch};

use super::{Team, approve, refusal, replica};
use crate::bar::scores;

#[tokio::test]
async fn only_a_pass_for_this_alias_against_todays_model_is_promoted() {
    let team = Team::shared().await;
    let promote = |id: &str| approve(&team.project, &format!("promote support --evaluation {id}"));
    assert_eq!(refusal(team.promote("mock/broken", "")), "not_passed");
    team.edit_config("]\ncompliance = 0.8", "]\ncompliance = 0.99");
    assert_eq!(refusal(team.promote("mock/small", "")), "not_passed");
    team.configure("");
    assert_eq!(refusal(promote(&team.evaluate("other", "mock/small"))), "another_alias");
    promote("000000000000").exits(2);
    for flags in ["--canary-share 5", "--canary-share NaN", "--canary-tenants acme,"] {
        team.promote("mock/small", flags).exits(2);
    }
    assert_eq!(team.project.json("audit")["records"], json!([]));

    let earlier = team.evaluate("support", "mock/tiny");
    team.promote("mock/small", "").exits(0);
    assert_eq!(refusal(promote(&earlier)), "stale_baseline");
}

#[tokio::test]
async fn one_tenants_evidence_moves_that_tenant_alone() {
    let team = Team::new("acme").await;
    for flags in ["", "--canary-share 0.1", "--canary-tenants acme,globex", "--tenants globex"] {
        assert_eq!(refusal(team.promote("mock/small", flags)), "beyond_evidence");
    }
    team.promote("mock/small", "--canary-tenants acme").exits(0);
    assert_eq!(refusal(approve(&team.project, "expand support")), "beyond_evidence");
    team.approved("expand support --tenants acme");
    assert_eq!(team.models(), ["mock/big", "mock/small", "mock/big"]);
}

#[tokio::test]
async fn shared_evidence_does_not_take_a_tenant_out_of_its_region() {
    let team = Team::shared().await;
    let abroad = team.server.section().replace("providers.mock", "providers.abroad");
    team.configure(&format!(
        "{abroad}region = \"us\"\n[tenants.acme]\nconsent = true\nregions = [\"eu\"]"
    ));
    for flags in ["", "--canary-tenants acme"] {
        assert_eq!(refusal(team.promote("abroad/small", flags)), "beyond_evidence");
    }
    team.promote("abroad/small", "--tenants globex").exits(0);
}

#[tokio::test]
async fn a_model_of_another_api_is_refused_with_the_fix() {
    let team = Team::shared().await;
    let foreign = team.server.section().replace("providers.mock", "providers.foreign");
    team.configure(&format!("{foreign}api = \"anthropic\""));
    team.edit_config("model = \"mock/big\"", "model = \"foreign/big\"");
    let ran = team.promote("mock/small --recorded-baseline", "--rollback-target foreign/spare");
    assert!(ran.stderr.contains("`api = \"anthropic\"`"), "{}", ran.stderr);
    assert_eq!(refusal(ran), "another_api");
}

#[tokio::test]
async fn an_anchor_is_never_rerouted() {
    let team = Team::shared().await;
    let id = team.evaluate("support", "mock/small");
    team.configure("[callsites.support]\nanchor = true");
    assert_eq!(
        refusal(approve(&team.project, &format!("promote support --evaluation {id}"))),
        "anchor"
    );
}

#[tokio::test]
async fn the_scorecards_bar_must_have_been_passed_last_by_this_candidate() {
    let team = Team::shared().await;
    let id = team.evaluate("support", "mock/small");
    let promote = || approve(&team.project, &format!("promote support --evaluation {id}"));
    let check = |mean, candidate| {
        team.project.write("scores.txt", scores(mean));
        team.project.run(&format!(
            "bar check success --scores scores.txt --alias support --candidate {candidate}"
        ))
    };
    team.configure("bar = \"success\"");
    team.project.write("scores.txt", scores(0.8));
    team.project.json("bar freeze success --scores scores.txt");
    check(0.8, "cool").exits(0);
    assert_eq!(refusal(promote()), "bar_not_passed");
    check(0.8, "mock/small").exits(0);
    check(0.7, "mock/small").exits(1);
    assert_eq!(refusal(promote()), "bar_not_passed");
    check(0.8, "mock/small").exits(0);
    assert_eq!(promote().exits(0).json()["evidence"]["check"]["earlier_checks"], 3);
}

#[tokio::test]
async fn a_canary_that_regressed_is_not_expanded() {
    let team = Team::shared().await;
    let record = team.promote("mock/small", "--canary-share 0.1").exits(0).json();
    let mut tally = Tally::default();
    for conversation in 0..20 {
        tally.observe(Arm::Canary, conversation, Observation::Failed { slow: false });
    }
    let terms = Terms::new(Some(0.1), Limits::default(), &Tally::default());
    let mut watch = Watch::new("support", record["promotion"].as_str().unwrap());
    watch.report(replica(&team.project).await.store(), &terms, &tally).await.unwrap();
    assert_eq!(refusal(approve(&team.project, "expand support")), "regressed");
    assert_eq!(team.project.json("route support")["canary_status"]["state"], "regressed");
}
