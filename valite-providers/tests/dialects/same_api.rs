use serde_json::json;
use valite_core::Call;
use valite_providers::dialect::{Api, Target};

use crate::{body, changes, hello, prepare, target};

#[test]
fn the_body_goes_out_as_captured() {
    let request = r#"{"zeta":{"b":1.50, "a":1e2},"model":"old","messages":[{"role":"developer","content":"\u00e9"}],"temperature":1.0}"#;
    let prepared =
        prepare(&Call::new(Api::OpenAiChat.dialect(), request), target(Api::OpenAiChat)).unwrap();
    assert_eq!(prepared.body, request.replace("old", "acme-2"));
    assert!(prepared.changes.is_empty() && !prepared.stream);
}

#[test]
fn version_headers_go_to_their_own_api_alone() {
    let mut call = hello(Api::Anthropic, &json!({}));
    let header = |name: &str| (name.to_owned(), "1".to_owned());
    call.headers =
        ["anthropic-version", "Anthropic-Beta", "anthropic-user-profile-id"].map(header).into();
    assert_eq!(prepare(&call, target(Api::Anthropic)).unwrap().headers, call.headers[..2]);
    assert_eq!(prepare(&call, target(Api::OpenAiChat)).unwrap().headers, []);
}

#[test]
fn a_streamed_call_is_replayed_as_a_stream() {
    for (from, to) in Api::ALL.into_iter().flat_map(|from| Api::ALL.map(|to| (from, to))) {
        let mut call = hello(from, &json!({}));
        call.streamed = true;
        let prepared = prepare(&call, target(to)).unwrap();
        let (body, noted) = (body(&prepared), changes(&prepared).concat().contains("unstreamed"));
        assert_eq!((prepared.stream, noted), (to != Api::Bedrock, to == Api::Bedrock));
        assert_eq!(body["stream"] == true, !matches!(to, Api::Gemini | Api::Bedrock));
        assert_eq!(body["stream_options"]["include_usage"] == true, to == Api::OpenAiChat);
    }
}

#[test]
fn a_variant_has_the_last_word() {
    let set = json!({ "max_completion_tokens": 900, "temperature": "unset", "stream": false });
    let set = serde_json::from_value(set).unwrap();
    let extra = json!({ "max_tokens": 16, "temperature": 0.3, "stream": true });
    for from in [Api::OpenAiChat, Api::Anthropic] {
        let prepared =
            prepare(&hello(from, &extra), Target { set: &set, ..target(Api::OpenAiChat) }).unwrap();
        let messages = json!([{ "role": "user", "content": "Hi" }]);
        assert_eq!(
            body(&prepared),
            json!({ "model": "acme-2", "messages": messages, "max_completion_tokens": 900, "stream": false })
        );
        assert!(!prepared.stream);
    }
}

#[test]
fn vendors_get_the_fields_that_they_take() {
    let call = hello(
        Api::OpenAiChat,
        &json!({ "max_completion_tokens": 9, "seed": 1, "logprobs": true, "store": true }),
    );
    let at = |host| prepare(&call, Target { host, ..target(Api::OpenAiChat) }).unwrap();
    let renamed = "`max_completion_tokens` sent as `max_tokens`";
    assert_eq!(
        changes(&at("api.mistral.ai")),
        [renamed, "`seed` sent as `random_seed`", "`logprobs` dropped"]
    );
    assert_eq!(changes(&at("localhost:11434")), [renamed]);
    assert_eq!(body(&at("localhost:11434"))["max_tokens"], 9);
    assert!(at("api.openai.com").changes.is_empty() && at("notmistral.ai").changes.is_empty());
}
