//! The API dialects, through their public interface.

#![expect(clippy::unwrap_used, reason = "a test's helpers fail by panicking")]

mod corpus;
mod detect;
mod edit;
mod mangled;
mod opaque;
mod properties;
mod read;
mod same_api;
mod samples;
mod side_effects;
mod translation;
mod view;

use std::{collections::BTreeMap, sync::Arc};

use serde_json::{Value, json};
use valite_core::{
    Call,
    provider::{Prepared, Request, Skip},
};
use valite_providers::dialect::{Api, Target};

static NOTHING: BTreeMap<String, Value> = BTreeMap::new();

fn target(api: Api) -> Target<'static> {
    let (model, host) = ("acme-2", "127.0.0.1:8000");
    Target { api, model, host, same_provider: true, set: &NOTHING, max_output_tokens: None }
}

fn call(api: Api, request: &Value) -> Call {
    Call::new(api.dialect(), request.to_string())
}

fn prepare(call: &Call, target: Target<'_>) -> Result<Prepared, Skip> {
    target.prepare(&Request::captured(call, &Arc::new(call.prompt().unwrap()), None))
}

fn body(prepared: &Prepared) -> Value {
    serde_json::from_str(&prepared.body).unwrap()
}

fn changes(prepared: &Prepared) -> Vec<String> {
    prepared.changes.iter().map(ToString::to_string).collect()
}

/// The smallest request in an API, with `extra` fields added or put in place of its own.
fn hello(api: Api, extra: &Value) -> Call {
    let mut request = match api {
        Api::OpenAiChat => {
            json!({ "model": "old", "messages": [{ "role": "user", "content": "Hi" }] })
        }
        Api::OpenAiResponses => json!({ "model": "old", "input": "Hi" }),
        Api::Anthropic => {
            json!({ "model": "old", "max_tokens": 64, "messages": [{ "role": "user", "content": "Hi" }] })
        }
        Api::Gemini => json!({ "contents": [{ "role": "user", "parts": [{ "text": "Hi" }] }] }),
        Api::Bedrock => json!({ "messages": [{ "role": "user", "content": [{ "text": "Hi" }] }] }),
    };
    request.as_object_mut().unwrap().extend(extra.as_object().unwrap().clone());
    call(api, &request)
}

/// Every string and number in a body, with the object keys that lead to it.
fn leaves(value: &Value) -> Vec<(Vec<&str>, &Value)> {
    match value {
        Value::Array(items) => items.iter().flat_map(leaves).collect(),
        Value::Object(fields) => {
            let within = fields.iter().flat_map(|(key, value)| {
                leaves(value)
                    .into_iter()
                    .map(|(path, leaf)| ([&[key.as_str()], &path[..]].concat(), leaf))
            });
            within.collect()
        }
        Value::String(_) | Value::Number(_) => vec![(Vec::new(), value)],
        Value::Null | Value::Bool(_) => Vec::new(),
    }
}
