//! Keys, models, errors and captures, before any promotion.

use std::time::Duration;

use serde_json::json;
use wiremock::ResponseTemplate;

use super::harness::{CHAT, GOOD, Gateway, TENANTS, command, eventually, reply, send, ticket};
use crate::support::{Project, Ran, Server, capture};

const ALIAS: &str = "[aliases.support]\nmodel = \"mock/big\"";

async fn keyed(server: impl Future<Output = Server>) -> (Project, Server, Gateway) {
    let server = server.await;
    let provider = server.section() + "api_key_env = \"PROVIDER_KEY\"";
    let project = Project::new(&format!("{provider}\n{ALIAS}\n{TENANTS}"));
    project.write_lines("calls.jsonl", [capture("logged", "Hi", "Hello")]);
    let gateway = Gateway::start(&project);
    (project, server, gateway)
}

#[tokio::test]
async fn captures_are_redacted_once_and_join_the_configs_logs_alone() {
    let (project, server, gateway) = keyed(Server::start(|body| reply(body, GOOD))).await;
    let answer = gateway.ask("acme", 1).await;
    assert_eq!(
        (answer.model(), &answer.headers["x-valite-model"]),
        ("big", &"mock/big".parse().unwrap())
    );
    let direct = gateway.post(CHAT, "globex", &ticket("mock/small", 2));
    send(direct.header("x-valite-callsite", "triage")).await;
    assert_eq!(gateway.ask("shy", 3).await.model(), "big");
    gateway.stop();

    let sent = server.0.received_requests().await.unwrap().remove(0);
    assert_eq!(sent.body, ticket("big", 1).to_string().as_bytes());
    assert_eq!(sent.headers["authorization"], "Bearer provider-key");
    let calls = project.run("calls --json").exits(0).lines();
    let fields = ["callsite", "tenant", "model", "cost_usd"];
    let listed = calls.iter().map(|call| fields.map(|field| call[field].as_str().unwrap_or("-")));
    assert_eq!(
        listed.map(|fields| fields.join(" ")).collect::<Vec<_>>(),
        ["logged - big 0.0013", "support acme big 0.0013", "triage globex small 0.00013"]
    );
    assert_eq!(project.run("calls --json --redacted").exits(0).lines()[1..], calls[1..]);
    assert_eq!(project.run("calls calls.jsonl --json").exits(0).lines(), calls[..1]);
    for file in project.path(".valite").read_dir().unwrap() {
        let text =
            String::from_utf8_lossy(&std::fs::read(file.unwrap().path()).unwrap()).into_owned();
        for private in ["ana@corp.io", "acme-key", "provider-key", "ticket 3"] {
            assert!(!text.contains(private), "{private}");
        }
    }
}

#[tokio::test]
async fn refusals_come_in_the_clients_shape_and_are_neither_sent_nor_stored() {
    let (_project, server, gateway) = keyed(Server::start(|body| reply(body, GOOD))).await;
    let refusals = [
        (CHAT, "stranger", ticket("support", 1)),
        ("/v1/messages", "stranger", ticket("support", 1)),
        ("/v1/messages", "acme", ticket("support", 1)),
        ("/v1/responses", "acme", ticket("support", 1)),
        (CHAT, "acme", ticket("suport", 1)),
        (CHAT, "acme", ticket("elsewhere/big", 1)),
        (CHAT, "acme", json!({"messages": []})),
        (CHAT, "acme", json!(["support", false])),
        ("/v1/corrections", "stranger", json!({"call": "1"})),
        ("/v1/corrections", "acme", json!({"call": "1"})),
    ];
    let mut answers = String::new();
    for (path, tenant, body) in refusals {
        let answer = send(gateway.post(path, tenant, &body)).await;
        answers +=
            &[path, " ", &answer.status.to_string(), " ", &answer.body.to_string(), "\n"].concat();
    }
    insta::assert_snapshot!(answers);
    let huge = gateway.post(CHAT, "acme", &json!({})).body(vec![b' '; (32 << 20) + 1]);
    assert_eq!(send(huge).await.status, 413);
    assert!(server.requests().await.is_empty());
    assert_eq!(gateway.counter("calls").await, 0);
}

#[tokio::test]
async fn a_providers_errors_pass_without_its_key_or_its_accounts_headers() {
    let server = Server::start(|body| {
        ResponseTemplate::new(body["model"].as_str().unwrap().parse::<u16>().unwrap())
            .insert_header("retry-after", "7")
            .insert_header("openai-organization", "ours")
            .set_body_json(json!({"error": {"message": "not for provider-key"}}))
    });
    let (_project, _server, gateway) = keyed(server).await;
    let throttled = send(gateway.post(CHAT, "acme", &ticket("mock/429", 1))).await;
    assert_eq!(
        (throttled.status, &throttled.body["error"]["message"]),
        (429, &json!("not for [key]"))
    );
    assert_eq!(throttled.headers["retry-after"], "7");
    assert!(!throttled.headers.contains_key("openai-organization"));
    assert_eq!(send(gateway.post(CHAT, "acme", &ticket("mock/401", 1))).await.status, 502);
}

#[tokio::test]
async fn a_call_under_way_at_sigterm_is_answered_and_stored() {
    let slow = Server::start(|body| reply(body, GOOD).set_delay(Duration::from_millis(500)));
    let (project, server, gateway) = keyed(slow).await;
    let (answer, ()) = tokio::join!(gateway.ask("acme", 1), async {
        eventually(async || !server.requests().await.is_empty()).await;
        gateway.terminate();
    });
    assert_eq!(answer.model(), "big");
    gateway.stop();
    assert_eq!(project.run("calls --json --callsite support").exits(0).lines().len(), 1);
}

#[tokio::test]
async fn with_no_keys_it_serves_only_programs_on_loopback() {
    let server = Server::start(|body| reply(body, GOOD)).await;
    let project = Project::new(&(server.section() + ALIAS));
    // An address kept for documentation, which no machine could bind.
    let refused = Ran::from(command(&project, "192.0.2.1:0").output().unwrap()).exits(2);
    assert!(refused.stderr.contains("listen on loopback"), "{}", refused.stderr);

    let gateway = Gateway::start(&project);
    let request = || gateway.post(CHAT, "anybody", &ticket("big", 1));
    assert_eq!(send(request()).await.model(), "big");
    assert_eq!(send(request().header("origin", "https://page.example")).await.status, 403);
}

#[test]
fn keys_that_name_no_one_tenant_stop_the_start() {
    let faults = [
        ("a.key_env = 'UNSET_KEY'", "[tenants.a]: the variable that `key_env` names is not set"),
        ("a.key_env = 'ACME_KEY'\nb.key_env = 'ACME_KEY'", "tenant a has the same key"),
        ("'*'.key_env = 'ACME_KEY'", "a key names one tenant"),
    ];
    for (tenants, cause) in faults {
        let project = Project::new(&format!("[tenants]\n{tenants}"));
        let refused = Ran::from(command(&project, "127.0.0.1:0").output().unwrap()).exits(2);
        assert!(refused.stderr.contains(cause), "{}", refused.stderr);
    }
}
