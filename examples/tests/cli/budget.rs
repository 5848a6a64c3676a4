//! What the budget and the dry run allow for.

use std::time::Duration;

use serde_json::json;
use wiremock::ResponseTemplate;

use crate::{
    replay::{calls, project},
    support::{Server, completion, says},
};

#[tokio::test]
async fn a_hung_provider_leaves_the_others_some_of_the_budget() {
    let hung = Server::start(|_| says("yes").set_delay(Duration::from_hours(1))).await;
    let sound = Server::answering(|_, _| "yes".into()).await;
    let settings = format!(
        "budget_usd = 1\n[callsites.a]\ncandidates = [\"hung/x\", \"mock/small\"]\n{}\
         [prices.models.\"hung/x\"]\ninput = 0.5\noutput = 2",
        hung.section().replace("mock", "hung")
    );
    let project = project(&sound, &settings, calls("a", 100));
    let mut child = project.command("replay").spawn().unwrap();
    let served = tokio::time::timeout(Duration::from_mins(2), async {
        while sound.requests().await.len() < 59 {
            tokio::time::sleep(Duration::from_millis(20)).await;
        }
    });
    let served = served.await;
    child.kill().unwrap();
    child.wait().unwrap();
    assert!(served.is_ok(), "the sound provider was held up");
}

#[tokio::test]
async fn the_worst_case_goes_by_the_limit_that_a_variant_sets() {
    let server = Server::answering(|_, _| "yes".into()).await;
    for set in ["max_completion_tokens = 16000", "generationConfig.maxOutputTokens = 16000"] {
        let settings = format!(
            "[callsites.a]\ncandidates = [\"roomy\"]\n\
             [variants.roomy]\nmodel = \"mock/small\"\nset = {{ {set} }}"
        );
        let dry_run = project(&server, &settings, calls("a", 10)).json("replay --dry-run");
        // Ten calls of 129 tokens in and 16,000 out.
        assert_eq!(dry_run["estimate"]["worst_case"]["cost_usd"], "0.48129");
    }
}

#[tokio::test]
async fn replies_with_no_token_counts_do_not_get_a_new_budget_on_each_resume() {
    let server = Server::start(|_| {
        let mut reply = completion("yes");
        reply["usage"] = json!(null);
        ResponseTemplate::new(200).set_body_json(reply)
    })
    .await;
    let project = project(&server, "budget_usd = 0.02", calls("a", 70));
    project.run("replay").exits(3);
    let sent = server.requests().await.len();
    project.run("replay").exits(3);
    project.run("replay").exits(3);
    assert!(server.requests().await.len() <= sent + 4);
}

#[tokio::test]
async fn a_resume_knows_what_calls_cost_and_stays_within_the_budget() {
    let server = Server::answering(|_, _| "yes".into()).await;
    // Twenty calls fit, with enough left for what so short a prompt seems to cost.
    let project = project(&server, "budget_usd = 0.0027", calls("a", 70));
    for _ in 0..2 {
        assert_eq!(project.run("replay --json").exits(3).json()["spent_usd"], "0.0026");
    }
}

#[tokio::test]
async fn a_captured_limit_of_any_size_can_be_estimated() {
    let server = Server::answering(|_, _| "yes".into()).await;
    let unlimited = calls("a", 5).map(|mut call| {
        call["request"]["max_tokens"] = u64::MAX.into();
        call
    });
    assert_eq!(project(&server, "", unlimited).json("replay --dry-run")["estimate"]["calls"], 5);
}
