//! What a promotion changes, and for whom.

use std::sync::Arc;

use serde_json::{Value, json};
use valite_examples::{Config, Setup};
use valite_providers::{
    dialect::Api,
    gateway::{Incoming, Offer, Resolver},
    store::SqlStore,
};
use wiremock::ResponseTemplate;

use super::harness::{CHAT, Desk, GOOD, Gateway, eventually, reply, send, ticket};
use crate::support::{capture, warning_codes};

async fn desk(settings: &str) -> Desk {
    Desk::new(settings, |body| reply(body, GOOD)).await
}

#[tokio::test]
async fn what_was_tested_is_what_every_replica_sends_until_a_rollback() {
    let variant = "[variants.low]\nmodel = 'mock/small'\nset = { reasoning_effort = 'low' }";
    let desk = Desk::new(variant, |body| match (body["model"].as_str(), body.get("temperature")) {
        (Some("small"), Some(_)) => ResponseTemplate::new(400).set_body_json(
            json!({"error": {"message": "Unsupported parameter", "param": "temperature"}}),
        ),
        _ => reply(body, GOOD),
    })
    .await;
    let warm = |number| {
        let mut request = ticket("support", number);
        request["temperature"] = 0.7.into();
        request
    };
    let gateway = Gateway::start(&desk.project);
    send(gateway.post(CHAT, "acme", &warm(1))).await;
    gateway.stop();
    desk.project.json("dataset build tickets --golden golden.jsonl --production 1");

    let running = Gateway::start(&desk.project);
    desk.promote("low", "");
    desk.reconfigure("'low' }", "'high' }");
    let replicas = [running, Gateway::start(&desk.project)];
    let mut tested = ticket("small", 2);
    tested["reasoning_effort"] = "low".into();
    for gateway in &replicas {
        gateway.serves("acme", "small").await;
        assert_eq!(send(gateway.post(CHAT, "acme", &warm(2))).await.status, 200);
        assert_eq!(desk.server.requests().await.last(), Some(&tested));
    }
    desk.project.json("rollback support --approver dana");
    for gateway in &replicas {
        gateway.serves("acme", "big").await;
    }
}

#[tokio::test]
async fn a_promotion_reaches_only_its_tenants_and_no_anchor() {
    let desk = desk("[callsites.judge]\nanchor = true").await;
    desk.promote("mock/small", "--tenants acme");
    let gateway = Gateway::start(&desk.project);
    assert_eq!(gateway.ask("acme", 1).await.model(), "small");
    assert_eq!(gateway.ask("globex", 1).await.model(), "big");
    let judge = gateway.post(CHAT, "acme", &ticket("support", 1));
    assert_eq!(send(judge.header("x-valite-callsite", "judge")).await.model(), "big");
}

#[tokio::test]
async fn residency_keeps_a_tenant_from_every_promoted_model_and_from_the_canarys_counts() {
    let desk = desk("").await;
    desk.promote("mock/small", "");
    desk.promote("mock/smaller", "");
    desk.promote("mock/tiny", "--canary-share 0.5");
    desk.reconfigure("[tenants.shy]", "[tenants.shy]\nregions = ['eu']");
    let gateway = Gateway::start(&desk.project);
    for number in 0..20 {
        assert_eq!(gateway.ask("shy", number).await.model(), "big");
    }
    assert_ne!(gateway.ask("acme", 1).await.model(), "big");
    assert_eq!(gateway.counter("uncovered").await, 20);
    gateway.stop();
    let status = &desk.project.json("route support")["canary_status"];
    let calls = ["canary_calls", "control_calls"].map(|arm| status[arm].as_u64().unwrap());
    assert_eq!(calls[0] + calls[1], 1);
}

#[tokio::test]
async fn a_plan_moves_only_its_callsites_calls_to_the_tested_model() {
    let desk = desk(
        "[replay]\ncandidates = ['mock/small']\nincumbent = 'mock/big'\ngraders = ['regex:refund']",
    )
    .await;
    desk.reconfigure("captures = []", "captures = ['calls.jsonl']");
    let project = &desk.project;
    let logged = |number| {
        let mut unlabelled = capture("", &format!("chat {number}"), GOOD);
        unlabelled["callsite"] = Value::Null;
        [capture("summary", &format!("ticket {number}"), GOOD), unlabelled]
    };
    project.write_lines("calls.jsonl", (0..600).flat_map(logged));
    let run = project.json("replay")["run"].as_str().unwrap().to_owned();
    project.write("scores", "0.78\n0.80\n0.82\n".repeat(10));
    project.json("bar freeze success --scores scores");
    project.write("scores", "0.79\n0.81\n0.83\n".repeat(10));
    let check = project.json(&format!("bar check success --scores scores --plan {run}"));
    let check = check["check"].as_str().unwrap();
    project.json(&format!("promote --check {check} --approver dana --tenants acme"));

    let gateway = Gateway::start(project);
    for (tenant, callsite, model, served) in [
        ("acme", "summary", "big", "small"),
        ("acme", "", "big", "small"),
        ("acme", "other", "big", "big"),
        ("acme", "summary", "mock/huge", "huge"),
        ("globex", "summary", "big", "big"),
    ] {
        let body = json!({"model": model, "messages": [{"role": "user", "content": "Hi"}]});
        let request = gateway.post(CHAT, tenant, &body).header("x-valite-callsite", callsite);
        assert_eq!(send(request).await.model(), served, "{tenant} {callsite} {model}");
    }
}

#[tokio::test]
async fn the_last_good_routes_stand_while_the_store_is_away() {
    let desk = desk("").await;
    desk.promote("mock/small", "");
    let store = SqlStore::open(desk.project.path(".valite").to_str().unwrap()).await.unwrap();
    let config = Config::load(&desk.project.path("valite.toml")).unwrap();
    let setup = Setup::new(config, Arc::new(store.clone())).await.unwrap();
    let engine = setup.engine().unwrap().build().unwrap();
    let resolver = Resolver::new(engine, setup.registry, Offer::default()).await.unwrap();
    tokio::spawn(resolver.clone().follow());
    store.close().await;
    eventually(async || resolver.counters()[2].value > 1).await;

    let (api, body) = (Api::OpenAiChat, &ticket("support", 1).to_string());
    let request = Incoming { api, body, tenant: None, callsite: None, conversation: None };
    assert_eq!(resolver.resolve(&request).unwrap().body, ticket("small", 1).to_string());
    // A built-in provider is not on offer merely because its key may be in the environment.
    let body = &ticket("openai/gpt-4o", 1).to_string();
    assert_eq!(
        resolver.resolve(&Incoming { body, ..request }).unwrap_err().code,
        "model_not_found"
    );
}

#[tokio::test]
async fn logs_may_be_empty_once_a_gateway_has_captures() {
    let desk = desk("").await;
    let project = &desk.project;
    assert!(warning_codes(&project.json("triage")).contains(&"no_calls"));
    project.write("calls.jsonl", "");
    desk.reconfigure("captures = []", "captures = ['calls.jsonl', 'logs/*.jsonl']");
    project.run("triage").exits(2);

    let gateway = Gateway::start(project);
    gateway.ask("acme", 1).await;
    gateway.stop();
    let triage = project.json("triage");
    assert_eq!([&triage["calls"], &triage["unreadable"]], [1, 0]);
    assert_eq!(warning_codes(&triage).into_iter().filter(|code| *code == "no_calls").count(), 2);
    project.run("triage calls.jsonl").exits(2);
}
