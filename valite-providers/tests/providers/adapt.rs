//! Adapting to the parameters that a model refuses.

use futures_util::future::join_all;
use serde_json::{Value, json};
use valite_core::{
    Reply,
    provider::{Fault, Models},
};
use wiremock::MockServer;

use crate::support::*;

/// A server whose models, but for `lenient`, refuse a body that has any of these JSON pointers.
async fn refusing(refusals: Vec<(&'static str, Value)>) -> MockServer {
    serve(move |request: &wiremock::Request| {
        let body: Value = request.body_json().unwrap();
        match refusals.iter().find(|(pointer, _)| body.pointer(pointer).is_some()) {
            Some((_, complaint)) if body["model"] != "lenient" => status(400, complaint),
            _ if body["contents"].is_array() => {
                status(200, &json!({"candidates": [{"finishReason": "STOP"}]}))
            }
            _ => answer("ok"),
        }
    })
    .await
}

fn unsupported(parameter: &str) -> Value {
    let message = format!("Unsupported parameter: '{parameter}' is not supported with this model.");
    json!({"error": {"message": message, "param": parameter, "code": "unsupported_parameter"}})
}

fn changes(reply: &Reply) -> Vec<String> {
    assert!(reply.changes.iter().all(|change| change.after_rejection));
    reply.changes.iter().map(ToString::to_string).collect()
}

#[tokio::test]
async fn a_model_adapts_once_and_its_siblings_do_not() {
    let refusals = vec![
        ("/max_tokens", unsupported("max_tokens")),
        ("/temperature", unsupported("temperature")),
    ];
    let server = refusing(refusals).await;
    let registry = acme(&server.uri(), "retries = 0");
    let (model, sibling) =
        (registry.get("acme/new").unwrap(), registry.get("acme/lenient").unwrap());
    let call = chat(&json!({"max_tokens": 50, "temperature": 0.3}));
    let expected = ["`max_tokens` sent as `max_completion_tokens`", "`temperature` dropped"];

    for reply in join_all((0..8).map(|_| replay(&*model, &call))).await {
        assert_eq!(changes(&reply.unwrap()), expected);
    }
    server_is_asked_once(&server, replay(&*model, &call)).await.unwrap();
    let last: Value = received(&server).await.pop().unwrap().body_json().unwrap();
    assert_eq!(last["max_completion_tokens"], 50);

    assert!(replay(&*model, &chat(&Value::Null)).await.unwrap().changes.is_empty());
    assert!(replay(&*sibling, &call).await.unwrap().changes.is_empty());
}

async fn server_is_asked_once<T>(server: &MockServer, sending: impl Future<Output = T>) -> T {
    let before = received(server).await.len();
    let result = sending.await;
    assert_eq!(received(server).await.len(), before + 1);
    result
}

#[tokio::test]
async fn each_vendors_wording_is_understood() {
    let extra = |name: &str| json!({"type": "extra_forbidden", "loc": ["body", name], "msg": "Extra inputs are not permitted"});
    let mistral = json!({"message": {"detail": [extra("shiny"), extra("top_p")]}});
    #[rustfmt::skip]
    let cases = [
        ("/temperature", saying("`temperature` is deprecated for this model."), "`temperature` dropped"),
        ("/top_p", saying("`temperature` and `top_p` cannot both be specified"), "`top_p` dropped"),
        ("/stop", json!({"error": "Argument not supported on this model: stop"}), "`stop` dropped"),
        ("/shiny", saying("Unrecognized request argument supplied: shiny"), "`shiny` dropped"),
        ("/shiny", mistral, "`shiny` dropped, `top_p` dropped"),
    ];
    let call = chat(&json!({"temperature": 0.3, "top_p": 0.9, "stop": ["."], "shiny": 1}));
    for (pointer, complaint, expected) in cases {
        let server = refusing(vec![(pointer, complaint)]).await;
        let reply = replay(&*small(&server.uri()), &call).await.unwrap();
        assert_eq!(changes(&reply).join(", "), expected);
    }

    let penalty = saying("Penalty is not enabled for this model");
    let server = refusing(vec![("/generationConfig/presencePenalty", penalty)]).await;
    let model = acme(&server.uri(), "api = 'gemini'").get("acme/m").unwrap();
    let reply = replay(&*model, &chat(&json!({"presence_penalty": 0.5}))).await.unwrap();
    assert_eq!(changes(&reply), ["`generationConfig.presencePenalty` dropped"]);
}

#[tokio::test]
async fn a_refused_value_does_not_take_the_others_with_it() {
    let complaint = saying("Unsupported value: 'reasoning_effort' does not support 'none'.");
    let server = serve(move |request: &wiremock::Request| {
        let effort = request.body_json::<Value>().unwrap()["reasoning_effort"].take();
        if effort == "none" { status(400, &complaint) } else { answer("ok") }
    })
    .await;
    let model = small(&server.uri());
    for (effort, changed) in [("none", 1), ("low", 0)] {
        let reply = replay(&*model, &chat(&json!({"reasoning_effort": effort}))).await.unwrap();
        assert_eq!(reply.changes.len(), changed);
    }
}

#[tokio::test]
async fn the_contract_and_the_limits_stay() {
    let call = chat(&json!({
        "max_tokens": 99_999, "temperature": 1.9, "guided_json": {},
        "response_format": {"type": "json_object"},
        "tools": [{"type": "function", "function": {"name": "f"}}],
    }));
    let complaints = [
        unsupported("response_format"),
        unsupported("tools"),
        unsupported("guided_json"),
        unsupported("messages[0].role"),
        saying("'response_format' is not supported together with temperature"),
        saying("max_tokens is too large: more than 4096 is not supported"),
        saying("temperature: must be from 0 to 1"),
    ];
    for complaint in complaints {
        let server = serve(status(400, &complaint)).await;
        let error = server_is_asked_once(&server, replay(&*small(&server.uri()), &call)).await;
        assert_eq!(error.unwrap_err().fault, Fault::Rejected, "{complaint}");
    }
}

#[tokio::test]
async fn a_limit_that_is_refused_under_both_names_is_a_rejection() {
    let names =
        [("/max_tokens", "max_tokens"), ("/max_completion_tokens", "max_completion_tokens")];
    let server = refusing(names.map(|(pointer, name)| (pointer, unsupported(name))).into()).await;
    let error = replay(&*small(&server.uri()), &chat(&json!({"max_tokens": 9}))).await.unwrap_err();
    assert_eq!((error.fault, received(&server).await.len()), (Fault::Rejected, 2));
}

#[tokio::test]
async fn what_a_variant_sets_stays() {
    let server = refusing(vec![("/temperature", unsupported("temperature"))]).await;
    let variant = "[variants.cold]\nmodel = 'acme/m'\nset = { temperature = 0 }";
    let model = acme(&server.uri(), variant).get("cold").unwrap();
    let error = server_is_asked_once(&server, ask(&*model, "Hi")).await.unwrap_err();
    assert!(error.message.ends_with("(change `temperature` in [variants.cold])"), "{error}");
}
