//! The three APIs, streamed and not.

use std::{env, fmt::Write, process::Command};

use serde_json::{Value, json};
use wiremock::ResponseTemplate;

use super::harness::{CHAT, Gateway, TENANTS, without_logs};
use crate::support::{Project, Ran, Server, completion};

/// The reply `Hello`, in the API that the model is named after.
fn hello(model: &str, stream: bool) -> String {
    let usage = json!({"input_tokens": 5, "output_tokens": 2});
    let (whole, events) = match model {
        "openai_chat" => {
            let chunk = |text, finish: Option<&str>| json!({"choices": [{"index": 0, "delta": {"content": text}, "finish_reason": finish}]});
            (completion("Hello"), vec![chunk("Hel", None), chunk("lo", Some("stop"))])
        }
        "openai_responses" => {
            let content = json!([{"type": "output_text", "text": "Hello"}]);
            let output = json!([{"type": "message", "role": "assistant", "content": content}]);
            let whole = json!({"status": "completed", "output": output, "usage": usage});
            let delta = |text| json!({"type": "response.output_text.delta", "delta": text});
            let end = json!({"type": "response.completed", "response": whole});
            (whole, vec![delta("Hel"), delta("lo"), end])
        }
        _ => {
            let block = |text| json!({"type": "text", "text": text});
            let message = |content: Value, stop: Option<&str>| {
                json!({"type": "message", "role": "assistant", "content": content,
                    "stop_reason": stop, "usage": usage})
            };
            let delta = |text| {
                let delta = json!({"type": "text_delta", "text": text});
                json!({"type": "content_block_delta", "index": 0, "delta": delta})
            };
            let events = vec![
                json!({"type": "message_start", "message": message(json!([]), None)}),
                json!({"type": "content_block_start", "index": 0, "content_block": block("")}),
                delta("Hel"),
                delta("lo"),
                json!({"type": "content_block_stop", "index": 0}),
                json!({"type": "message_delta", "delta": {"stop_reason": "end_turn"}, "usage": usage}),
                json!({"type": "message_stop"}),
            ];
            (message(json!([block("Hello")]), Some("end_turn")), events)
        }
    };
    if !stream {
        return whole.to_string();
    }
    let mut text = String::new();
    for event in events {
        event["type"].as_str().inspect(|name| writeln!(text, "event: {name}").unwrap());
        writeln!(text, "data: {event}\n").unwrap();
    }
    if model == "openai_chat" { text + "data: [DONE]\n\n" } else { text }
}

const ALIASES: [(&str, &str, &str); 3] = [
    ("chatty", "openai_chat", CHAT),
    ("responsive", "openai_responses", "/v1/responses"),
    ("wordy", "anthropic", "/v1/messages"),
];

async fn start() -> (Project, Server, Gateway) {
    let server = Server::start(|body| {
        let stream = body["stream"] == true;
        let kind = if stream { "text/event-stream" } else { "application/json" };
        ResponseTemplate::new(200)
            .set_body_raw(hello(body["model"].as_str().unwrap(), stream), kind)
    });
    let server = server.await;
    let sections = ALIASES.map(|(alias, api, _)| {
        let provider = server.section().replace("mock", api);
        format!("{provider}api = '{api}'\n[aliases.{alias}]\nmodel = '{api}/{api}'\n")
    });
    let project = without_logs(&(sections.concat() + TENANTS));
    let gateway = Gateway::start(&project);
    (project, server, gateway)
}

fn assert_each_api_was_captured_twice(project: &Project) {
    let calls = project.run("calls --json").exits(0).lines();
    let calls = calls.iter().map(|call| json!([call["api"], call["output"]["text"]]));
    let expected = ALIASES.iter().flat_map(|(_, api, _)| [(); 2].map(|()| json!([api, "Hello"])));
    assert_eq!(calls.collect::<Value>(), expected.collect::<Value>());
}

#[tokio::test]
async fn replies_pass_byte_for_byte_and_are_captured() {
    let (project, _server, gateway) = start().await;
    for (alias, api, path) in ALIASES {
        for stream in [false, true] {
            let turns = if alias == "responsive" { "input" } else { "messages" };
            let body = json!({"model": alias, "stream": stream, turns: [{"role": "user", "content": "Hi"}]});
            let response = gateway.post(path, "acme", &body).send().await.unwrap();
            assert_eq!(response.text().await.unwrap(), hello(api, stream));
        }
    }
    gateway.stop();
    assert_each_api_was_captured_twice(&project);
}

#[tokio::test]
#[ignore = "needs VALITE_TEST_PYTHON, an interpreter that has `openai` and `anthropic`"]
async fn the_official_python_clients_work() {
    let (project, _server, gateway) = start().await;
    let mut python = Command::new(env::var_os("VALITE_TEST_PYTHON").expect("VALITE_TEST_PYTHON"));
    Ran::from(python.args(["-c", include_str!("clients.py"), &gateway.url]).output().unwrap())
        .exits(0);
    gateway.stop();
    assert_each_api_was_captured_twice(&project);
}
