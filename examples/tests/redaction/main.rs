//! Redaction of requests in each provider's API.
#![cfg(test)]

use std::{collections::BTreeMap, sync::Arc};

use serde_json::{Value, json};
use valite_core::{
    Call, Dialect, Timestamp,
    privacy::{Privacy, PrivacyConfig, Secret},
    prompt::Part,
};
use valite_graders::detect::Builtin;
use valite_providers::dialect::{Api, DIALECTS};

const EMAIL: &str = "planted@corp.io";
/// Bytes that belong to the protocol, and by chance read as a card.
const SIGNATURE: &str = "AA/4111111111111111/AA";

fn privacy() -> Privacy {
    let mut config = PrivacyConfig::default();
    config.allow_attachments = true;
    Privacy::new(config, BTreeMap::new(), Arc::new(Builtin::default()), Secret::new("test"))
        .unwrap()
}

fn cleared(dialect: &'static dyn Dialect, request: &Value) -> String {
    let cleared = privacy().clear(Call::new(dialect, request.to_string()), Timestamp::UNIX_EPOCH);
    cleared.unwrap().call().request.clone()
}

/// A conversation with `email` in every place that holds a user's text.
fn conversation(api: Api, email: &str) -> Value {
    let input = json!({"to": email, email: {"id": email, "name": email, "type": email}});
    let arguments = input.to_string();
    let schema = json!({"type": "object", "properties": {
        "to": {"type": "string", "enum": [email], "description": email}, email: {"const": email}}});
    let url = format!("https://files.example.org/a.png?for={email}");
    match api.dialect().api() {
        "openai_chat" => json!({"model": "m", "user": email, "metadata": {"by": email},
            "tools": [{"type": "function", "function":
                {"name": "send", "description": email, "parameters": schema}}],
            "messages": [
                {"role": "user", "content": [{"type": "image_url", "image_url": {"url": url}},
                    {"type": "image_url", "image_url":
                        {"url": format!("data:image/png;base64,{SIGNATURE}")}}]},
                {"role": "assistant", "reasoning_content": email, "tool_calls": [{"id": SIGNATURE,
                    "type": "function", "function": {"name": "send", "arguments": arguments}}]},
                {"role": "tool", "tool_call_id": SIGNATURE, "content": arguments}]}),
        "openai_responses" => json!({"model": "m", "instructions": email,
            "tools": [{"type": "function", "name": "send", "parameters": schema}],
            "input": [
                {"role": "user", "content": [{"type": "input_image", "image_url": url}]},
                {"type": "reasoning", "encrypted_content": SIGNATURE,
                    "summary": [{"type": "summary_text", "text": email}]},
                {"type": "function_call", "call_id": "c", "name": "send", "arguments": arguments},
                {"type": "function_call_output", "call_id": "c", "output": arguments}]}),
        "anthropic" => json!({"model": "m", "max_tokens": 9, "system": email,
            "metadata": {"user_id": email}, "tools": [{"name": "send", "input_schema": schema}],
            "messages": [
                {"role": "user", "content": [{"type": "image", "source": {"type": "url", "url": url}}]},
                {"role": "assistant", "content": [
                    {"type": "thinking", "thinking": email, "signature": SIGNATURE},
                    {"type": "tool_use", "id": "c", "name": "send", "input": input}]},
                {"role": "user", "content":
                    [{"type": "tool_result", "tool_use_id": "c", "content": arguments}]}]}),
        "gemini" => json!({"systemInstruction": {"parts": [{"text": email}]},
            "tools": [{"functionDeclarations": [{"name": "send", "parameters": schema}]}],
            "contents": [
                {"role": "user", "parts": [{"fileData": {"mimeType": "image/png", "fileUri": url}}]},
                {"role": "model", "parts": [{"text": email, "thought": true},
                    {"functionCall": {"name": "send", "args": input}, "thoughtSignature": SIGNATURE}]},
                {"role": "user", "parts": [{"functionResponse": {"name": "send", "response": input}}]}]}),
        _ => json!({"system": [{"text": email}],
            "toolConfig": {"tools": [{"toolSpec": {"name": "send", "inputSchema": {"json": schema}}}]},
            "messages": [
                {"role": "user", "content": [{"text": email}]},
                {"role": "assistant", "content": [
                    {"reasoningContent": {"reasoningText": {"text": email, "signature": SIGNATURE}}},
                    {"toolUse": {"toolUseId": "c", "name": "send", "input": input}}]},
                {"role": "user", "content":
                    [{"toolResult": {"toolUseId": "c", "content": [{"json": input}]}}]}]}),
    }
}

#[test]
fn every_api_has_its_text_redacted_and_its_protocol_kept() {
    let pseudonym = privacy().redact_text(EMAIL);
    assert_ne!(pseudonym, EMAIL);
    for api in Api::ALL {
        let request = conversation(api, EMAIL);
        let expected = request.to_string().replace(EMAIL, &pseudonym);
        assert_eq!(cleared(api.dialect(), &request), expected, "{api:?}");
    }
}

/// Each recorded request that its dialect can view.
fn recorded() -> impl Iterator<Item = (&'static dyn Dialect, Value)> {
    DIALECTS.iter().flat_map(|&dialect| {
        let folder = concat!(env!("CARGO_MANIFEST_DIR"), "/../../shared/data/wire");
        let file = std::fs::read_to_string(format!("{folder}/{}.jsonl", dialect.api())).unwrap();
        let requests = file.lines().map(|line| line.parse::<Value>().unwrap()["request"].take());
        let viewable = requests.filter(|request| dialect.view(&request.to_string()).is_ok());
        viewable.map(|request| (dialect, request)).collect::<Vec<_>>()
    })
}

fn plant(value: &mut Value, texts: &[&str]) {
    match value {
        Value::String(text) if texts.contains(&text.as_str()) => *text = format!("{text} {EMAIL}"),
        Value::Array(items) => items.iter_mut().for_each(|item| plant(item, texts)),
        Value::Object(members) => members.values_mut().for_each(|member| plant(member, texts)),
        _ => {}
    }
}

#[test]
#[ignore = "needs ../shared"]
fn nothing_planted_in_the_text_of_a_recorded_request_survives() {
    let mut planted = 0;
    for (dialect, mut request) in recorded() {
        let prompt = dialect.view(&request.to_string()).unwrap();
        let texts = prompt.parts().filter_map(|part| match part {
            // A single word may also be a role or a tool's name.
            Part::Text(text) | Part::ToolResult(text) if text.contains(' ') => Some(text.as_str()),
            _ => None,
        });
        plant(&mut request, &texts.collect::<Vec<_>>());
        planted += usize::from(request.to_string().contains(EMAIL));
        assert!(!cleared(dialect, &request).contains(EMAIL), "{request}");
    }
    println!("planted in {planted} requests");
    assert!(planted > 1000);
}

#[test]
#[ignore = "needs ../shared"]
fn recorded_requests_are_mostly_left_alone() {
    let (mut changed, mut all) = (0, 0);
    for (dialect, request) in recorded() {
        let (before, after) = (request.to_string(), cleared(dialect, &request));
        changed += usize::from(before != after);
        all += 1;
    }
    println!("{changed} of {all} requests changed");
    assert!(changed * 20 < all);
}
