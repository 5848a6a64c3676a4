//! Canaries under live traffic.

use std::{sync::Arc, time::Duration};

use futures_util::{TryStreamExt, future::join_all};
use serde_json::{Value, json};
use valite_core::{CaptureSource, Filter, captures::StoredCaptures};
use valite_providers::{dialect::DIALECTS, store::SqlStore};
use wiremock::ResponseTemplate;

use super::harness::{CHAT, Desk, GOOD, Gateway, eventually, reply, send, ticket};
use crate::support::question;

/// A desk whose `small` passes its evaluation, and answers live tickets as `live` says.
async fn degrading(settings: &str, live: fn(&Value) -> ResponseTemplate) -> Desk {
    Desk::new(settings, move |body| {
        let degrades = body["model"] == "small" && question(body).contains("from");
        if degrades { live(body) } else { reply(body, GOOD) }
    })
    .await
}

async fn rolls_back(desk: &Desk, reason: &str) {
    eventually(async || !desk.rollbacks().is_empty()).await;
    let rollbacks = desk.rollbacks();
    assert!(matches!(&rollbacks[..], [only] if only.contains(reason)), "{rollbacks:?}");
}

#[tokio::test]
async fn a_share_sticks_to_conversations_on_every_replica_and_splits_a_template() {
    let desk = degrading("", |body| reply(body, GOOD)).await;
    desk.promote("mock/small", "--canary-share 0.3");
    let [one, other] = [(); 2].map(|()| Gateway::start(&desk.project));
    let mut tried = [0; 3];
    for number in 0..200 {
        let first = one.ask("acme", number).await;
        let mut later = ticket("support", number);
        let turns = [("assistant", "Done"), ("user", "Thanks")];
        let turns = turns.map(|(role, text)| json!({"role": role, "content": text}));
        later["messages"].as_array_mut().unwrap().extend(turns);
        assert_eq!(send(other.post(CHAT, "acme", &later)).await.model(), first.model());

        let named = |gateway: &Gateway, about| {
            let request = gateway.post(CHAT, "acme", &ticket("support", about));
            send(request.header("x-valite-conversation", number))
        };
        let by_name = named(&one, 1).await;
        assert_eq!(named(&other, 2).await.model(), by_name.model());

        let template = one.ask("acme", 1000).await;
        for (count, answer) in tried.iter_mut().zip([first, by_name, template]) {
            *count += u32::from(answer.model() == "small");
        }
    }
    assert!(tried.iter().all(|count| (20..120).contains(count)), "{tried:?}");
}

#[tokio::test]
async fn replicas_pool_failures_and_undo_only_the_canary_even_with_nothing_captured() {
    // The delay lets every call be routed before any fails, and so before the rollback.
    let desk = degrading("", |body| reply(body, "Sure!").set_delay(Duration::from_secs(5))).await;
    desk.promote("mock/medium", "");
    desk.promote("mock/small", "--canary-tenants shy");
    let replicas = [(); 3].map(|()| Gateway::start(&desk.project));
    // Two failures are too few for any one replica to act on.
    let asked = (0..6).map(|number| replicas[number % 3].ask("shy", number));
    assert!(join_all(asked).await.iter().all(|answer| answer.model() == "small"));
    rolls_back(&desk, "schema failures in").await;
    let mut rollbacks = 0;
    for gateway in replicas {
        gateway.serves("shy", "medium").await;
        assert_eq!(gateway.counter("captures_stored").await, 0);
        rollbacks += gateway.counter("rollbacks").await;
        gateway.stop();
    }
    assert_eq!((rollbacks, desk.rollbacks().len()), (1, 1));
}

#[tokio::test]
async fn errors_roll_back_however_they_show() {
    let ways: [fn(&Value) -> ResponseTemplate; 3] = [
        |_| ResponseTemplate::new(500),
        |_| ResponseTemplate::new(200).set_body_string("data: {\"choices\":[{\"delta\":{}}]}\n\n"),
        |body| reply(body, GOOD).set_delay(Duration::from_mins(10)),
    ];
    for live in ways {
        let desk = degrading("", live).await;
        desk.promote("mock/small", "--canary-tenants acme");
        let gateway = Gateway::start(&desk.project);
        let impatient = async |number| {
            let request = gateway.post(CHAT, "acme", &ticket("support", number));
            request.timeout(Duration::from_secs(3)).send().await?.bytes().await
        };
        join_all((0..10).map(impatient)).await;
        rolls_back(&desk, "errors in").await;
    }
}

#[tokio::test]
async fn answers_over_the_evaluated_latency_budget_roll_back() {
    let slow = |body: &Value| reply(body, GOOD).set_delay(Duration::from_millis(5100));
    let desk = degrading("p95_ms = 5000", slow).await;
    desk.promote("mock/small", "--canary-share 0.3");
    desk.reconfigure("p95_ms = 5000", "");
    let gateway = Gateway::start(&desk.project);
    join_all((0..100).map(|number| gateway.ask("acme", number))).await;
    rolls_back(&desk, "slow answers in").await;
}

#[tokio::test]
async fn corrections_count_once_at_any_replica_and_flag_their_captures() {
    let desk = degrading("", |body| reply(body, GOOD)).await;
    desk.promote("mock/small", "--canary-tenants acme");
    let [one, other] = [(); 2].map(|()| Gateway::start(&desk.project));
    let mut calls = Vec::new();
    for number in 0..10 {
        let answer = one.ask("acme", number).await;
        calls.push(json!({"call": answer.headers["x-valite-call"].to_str().unwrap()}));
    }
    one.stop();
    for (tenant, status) in [("acme", 204), ("globex", 404)].repeat(10) {
        assert_eq!(send(other.post("/v1/corrections", tenant, &calls[0])).await.status, status);
    }
    other.stop();
    assert!(desk.rollbacks().is_empty());
    let store = SqlStore::open(desk.project.path(".valite").to_str().unwrap()).await.unwrap();
    let captures = StoredCaptures::new(Arc::new(store), DIALECTS);
    let captures: Vec<_> = captures.calls(&Filter::default()).try_collect().await.unwrap();
    let flagged: Vec<_> = captures.iter().filter(|call| call.flags == ["corrected"]).collect();
    assert_eq!((captures.len(), flagged.len()), (10, 1));
    assert!(flagged[0].request.contains("ticket 0 "));

    let restarted = Gateway::start(&desk.project);
    for call in &calls {
        send(restarted.post("/v1/corrections", "acme", call)).await;
    }
    rolls_back(&desk, "corrections in").await;
}
