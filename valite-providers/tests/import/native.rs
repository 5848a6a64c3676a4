use serde_json::json;
use valite_core::{Money, call::Fidelity};

use crate::{Read, body, capture, lines, question, tokens, with};

#[test]
fn a_capture_fills_the_call() {
    let fields = json!({
        "id": 17, "callsite": "faq", "tenant": 4, "conversation": "t-1", "prompt_version": "v2",
        "latency_ms": "840", "status": 200, "flags": ["corrected"], "cache_hit": true, "data": [{}],
        "url": "https://me:hunter2@models.example/v1/chat/completions?key=hunter2",
        "headers": {"Authorization": "Bearer hunter2", "OpenAI-Beta": "x=1"},
    });
    let call = Read::bytes(lines(&[with(capture(""), fields)])).only();
    let labels = [&call.id, &call.callsite, &call.tenant, &call.conversation, &call.prompt_version];
    assert_eq!(labels.map(|label| label.as_deref().unwrap()), ["17", "faq", "4", "t-1", "v2"]);
    assert_eq!(call.url.as_deref(), Some("https://models.example/v1/chat/completions"));
    assert_eq!(call.headers, [("openai-beta".to_owned(), "x=1".to_owned())]);
    assert_eq!(call.flags, ["corrected", "cache_hit"]);
    assert_eq!((call.logged_cost, tokens(&call)), (Some(Money::ZERO), Some((9, 2))));
    assert_eq!((call.request, call.fidelity), (question().to_string(), Fidelity::Exact));
    assert_eq!(call.reply.unwrap().latency_ms, Some(840.0));
}

#[test]
fn credentials_go_and_data_named_like_them_stays() {
    let schema = json!({"type": "object", "properties": {"api_key": {"type": "string"}}});
    let tools = json!([{"type": "function", "function": {"name": "login", "parameters": schema}}]);
    let clean = with(question(), json!({"tools": tools, "extra_body": {}}));
    let keys = json!({"api_key": "k", "extra_headers": {"a": "k"}, "extra_body": {"api_key": "k"}});
    let call = Read::bytes(json!({"request": with(clean.clone(), keys)}).to_string()).only();
    assert_eq!(body(&call), clean);
}

#[test]
fn a_failed_call_has_a_short_error_without_the_key() {
    let message = format!("Incorrect API key provided: sk-abc123def456. {}", "x".repeat(400));
    let refused = json!({"status": 401, "response": {"error": {"message": message}}});
    let cut = json!({"response": "data: {\"choices\":[{\"delta\":{\"content\":\"private"});
    let calls = Read::bytes(lines(&[with(capture("a"), refused), with(capture("b"), cut)])).clean();
    assert!(calls.iter().all(|call| call.reply.is_none()));
    let errors: Vec<_> = calls.into_iter().map(|call| call.error.unwrap()).collect();
    assert!(errors[0].starts_with("HTTP 401: Incorrect API") && errors[0].len() <= 200);
    assert!(!errors[0].contains("abc123") && !errors[1].contains("private"), "{errors:?}");
}

#[test]
fn embeddings_are_neither_calls_nor_faults() {
    let request = json!({"model": "text-embedding-3-small", "input": "hi"});
    let records =
        [json!({"url": "/v1/embeddings", "request": request}), json!({"request": request})];
    Read::bytes(lines(&records) + &capture("a").to_string()).only();
}

#[test]
fn a_tenant_and_a_conversation_are_read_in_their_usual_spellings() {
    for spelt in [
        json!({"tenant_id": "acme", "conversation_id": "t-1"}),
        json!({"tenantId": "acme", "conversationId": "t-1", "tenant": ""}),
        json!({"Tenant": "acme", "Conversation": "t-1"}),
        json!({"tenant": "acme", "tenant_id": 7, "conversation": "t-1", "conversation_id": 8}),
    ] {
        let call = Read::bytes(lines(&[with(capture("a"), spelt)])).only();
        assert_eq!(
            (call.tenant.unwrap(), call.conversation.unwrap()),
            ("acme".into(), "t-1".into())
        );
    }
}

#[test]
fn a_field_that_privacy_rests_on_is_never_passed_over() {
    let faults =
        [json!({"time": "01/02/2026"}), json!({"time": true}), json!({"tenant": ["acme"]})];
    let read = Read::bytes(lines(&faults.map(|fields| with(capture("a"), fields))));
    assert!(read.calls.is_empty());
    insta::assert_snapshot!(read.faults(), @"
    1: `time`: the order of day and month is ambiguous; write the date as YYYY-MM-DD
    2: `time` is neither text nor a number
    3: `tenant` is neither text nor a number
    ");
}
