//! The routing plan of `valite replay`, which must never overclaim.

use serde_json::{Value, json};
use wiremock::ResponseTemplate;

use crate::{
    replay::{calls, number, project},
    support::{Server, completion, warning_codes},
};

const TINY: &str = "[prices.models.\"mock/tiny\"]\ninput = 0.5\noutput = 1.5";

async fn plan(settings: &str, logs: impl Iterator<Item = Value>) -> Value {
    let server = Server::answering(|_, _| "yes".into()).await;
    project(&server, settings, logs).json("replay")
}

#[track_caller]
fn assert_left_out(replay: &Value, why: &str) {
    assert_eq!(replay["results"][0]["verdict"], "screened_in");
    assert_eq!(replay["plan"]["routes"], json!({}));
    assert!(replay["plan"]["left_out"]["a"].as_str().unwrap().contains(why), "{replay}");
    assert!([json!("0"), json!(null)].contains(&replay["plan"]["saving_usd"]));
}

#[tokio::test]
async fn a_format_check_alone_routes_nothing() {
    let replay = plan("[callsites.a]\ngraders = [\"nonempty\"]", calls("a", 80)).await;
    assert_left_out(&replay, "format holds, quality untested");
}

#[tokio::test]
async fn an_unpriced_candidate_is_never_free() {
    let replay = plan("[callsites.a]\ncandidates = [\"mock/new\"]", calls("a", 80)).await;
    assert_left_out(&replay, "unknown");
    assert_eq!(
        json!([replay["spent_usd"], replay["results"][0]["cost"]["per_call_usd"]]),
        json!([null, null])
    );
    assert_eq!(warning_codes(&replay), ["unpriced"]);
}

#[tokio::test]
async fn a_callsite_whose_spend_was_mostly_untestable_stays() {
    let logs = calls("a", 100).enumerate().map(|(n, mut call)| {
        if n < 20 {
            call["tenant"] = json!("no-policy");
        }
        call
    });
    let replay = plan("", logs).await;
    assert_left_out(&replay, "only 80%");
    assert_eq!(replay["results"][0]["skipped"].as_object().unwrap().values().next().unwrap(), 20);
}

#[tokio::test]
async fn the_incumbents_cache_discount_can_make_a_cheaper_model_dearer() {
    let logs = calls("a", 80).map(|mut call| {
        call["request"]["model"] = json!("cached");
        call["response"]["usage"]["prompt_tokens_details"] = json!({"cached_tokens": 100});
        call
    });
    let price = "[prices.models.cached]\ninput = 10\noutput = 3\ncache_read = 0.1";
    assert_left_out(&plan(price, logs).await, "not shown to be cheaper");
}

#[tokio::test]
async fn calls_that_the_candidate_served_are_never_its_baseline() {
    let replay = plan("[callsites.a]\ncandidates = [\"mock/big\"]", calls("a", 80)).await;
    let result = &replay["results"][0];
    assert_eq!(result["verdict"], "skipped");
    assert_eq!(result["skipped"], json!({"the candidate itself served the captured call": 80}));
}

#[tokio::test]
async fn the_route_goes_by_the_candidates_own_tokens_and_not_its_list_price() {
    let server = Server::start(|body| {
        let mut reply = completion("yes");
        reply["usage"]["completion_tokens"] = json!(if body["model"] == "tiny" { 400 } else { 10 });
        ResponseTemplate::new(200).set_body_json(reply)
    })
    .await;
    let settings = format!("[callsites.a]\ncandidates = [\"mock/small\", \"mock/tiny\"]\n{TINY}");
    let replay = project(&server, &settings, calls("a", 100)).json("replay");
    // Two candidates share the chance of a false pass, so each needs more than 59 ties.
    assert!(replay["results"][0]["items"].as_u64().unwrap() > 59);
    assert_eq!(replay["plan"]["routes"], json!({"a": "mock/small"}));
}

#[tokio::test]
async fn dearer_candidates_can_be_left_untried() {
    let candidates = "[callsites.a]\ncandidates = [\"mock/small\", \"mock/tiny\"]";
    let replay =
        plan(&format!("stop_at_first_pass = true\n{candidates}\n{TINY}"), calls("a", 100)).await;
    assert_eq!(replay["plan"]["routes"], json!({"a": "mock/tiny"}));
    assert_eq!(
        json!([replay["results"][1]["verdict"], replay["results"][1]["items"]]),
        json!(["skipped", 0])
    );
}

#[tokio::test]
async fn long_conversations_weigh_on_the_saving_by_their_calls() {
    // The candidate saves 90% on 100 lone calls, and nothing on 100 conversations of 9.
    let server = Server::start(|body| {
        let mut reply = completion("yes");
        if number(crate::support::question(body)) >= 100 {
            reply["usage"] = json!({"prompt_tokens": 1000, "completion_tokens": 100});
        }
        ResponseTemplate::new(200).set_body_json(reply)
    })
    .await;
    let logs = calls("a", 1000).enumerate().map(|(n, mut call)| {
        call["conversation"] = json!(format!("t{}", if n < 100 { n } else { 100 + n % 100 }));
        call["time"] = json!(if n == 0 { "2026-12-01T00:00:00Z" } else { "2026-12-04T00:00:00Z" });
        call
    });
    let replay = project(&server, "early_stop = false", logs).json("replay");
    let plan = &replay["plan"];
    assert_eq!(json!([plan["saving_usd"], plan["monthly_saving_usd"]]), json!(["0.117", "1.17"]));
}
