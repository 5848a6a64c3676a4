//! Real logs against readings that were worked out apart from this code.

use std::{collections::HashMap, fs, path::Path};

use serde_json::{Value, json};
use valite_core::{Call, Role, call::Fidelity};

use crate::{Read, body, obstacle, tokens};

fn data(path: &str) -> std::path::PathBuf {
    Path::new(concat!(env!("CARGO_MANIFEST_DIR"), "/../../shared/data")).join(path)
}

fn json_lines(path: &str) -> Vec<Value> {
    fs::read_to_string(data(path)).unwrap().lines().map(|line| line.parse().unwrap()).collect()
}

fn expectations() -> serde_json::Map<String, Value> {
    serde_json::from_slice(&fs::read(data("captures/expected.json")).unwrap()).unwrap()
}

/// A sample's calls, with its companion file, from the earliest.
fn sample(name: &str) -> Vec<Call> {
    let expected = expectations();
    let names = [Some(name), expected[name]["with"].as_str()].into_iter().flatten();
    let mut calls = Read::paths(names.map(|name| data("captures").join(name))).clean();
    if !name.starts_with("openai-batch") {
        calls.sort_by_key(|call| call.time);
    }
    calls
}

fn first(call: &Call) -> Value {
    let prompt = call.prompt().unwrap();
    let start =
        |text: &str| Some(text.chars().take(40).collect::<String>()).filter(|it| !it.is_empty());
    let last_user = prompt.messages.iter().rfind(|message| message.role == Role::User);
    let output = call.output().unwrap();
    json!({
        "id": call.id,
        "model": prompt.model,
        "response_model": call.reply.as_ref().unwrap().model,
        "messages": Some(prompt.messages.len()).filter(|&count| count > 0),
        "last_user": last_user.and_then(|message| start(&message.text())),
        "answer": start(&output.text),
        "answer_tools": output.tool_calls.iter().map(|tool| &tool.name).collect::<Vec<_>>(),
        "input_tokens": tokens(call).map(|tokens| tokens.0),
        "output_tokens": tokens(call).map(|tokens| tokens.1),
    })
}

#[test]
#[ignore = "needs ../shared"]
fn every_sample_agrees() {
    let mut wrong = Vec::new();
    for (name, mut expected) in expectations() {
        let calls = sample(&name);
        let count = |is: fn(&Call) -> bool| calls.iter().filter(|call| is(call)).count();
        let counts = [
            ("calls", calls.len()),
            ("failed", count(|call| call.error.is_some())),
            ("cache_hits", count(|call| call.flags.contains(&"cache_hit".into()))),
            (
                "without_prompt",
                count(|call| {
                    obstacle(call).contains("masked the")
                        || obstacle(call).starts_with("the prompt")
                }),
            ),
        ];
        for (key, count) in counts {
            if expected[key].as_u64().unwrap_or_default() != count as u64 {
                wrong.push(format!("{name}: {key} is {count}"));
            }
        }
        // The reading leaves out instructions that only the response repeats. A replay needs them.
        if name == "langfuse/trace-openai-agents.json" {
            expected["first"]["messages"] =
                (expected["first"]["messages"].as_u64().unwrap() + 1).into();
        }
        let found = first(&calls[0]);
        for (key, value) in expected["first"].as_object().unwrap() {
            let is_unrecorded = value.is_null() && ["id", "response_model"].contains(&&**key);
            if found[key] != *value && !is_unrecorded {
                wrong.push(format!("{name}: {key} is {}, not {value}", found[key]));
            }
        }
    }
    assert!(wrong.is_empty(), "{wrong:#?}");
}

#[test]
#[ignore = "needs ../shared"]
fn batches_in_one_folder_are_kept_apart() {
    let read = Read::paths([data("captures/openai-batch")]).clean();
    assert_eq!(read.iter().filter(|call| call.reply.is_some()).count(), 5);
    for call in read {
        assert_eq!(call.prompt().unwrap().model, call.reply.unwrap().model);
    }
}

#[test]
#[ignore = "needs ../shared"]
fn requests_are_what_was_sent() {
    let mut sent = Read::paths([data("captures/sent-requests.jsonl")]).calls;
    sent.retain(|call| body(call).get("encoding_format").is_none());
    assert_eq!(sent.len(), 10);
    // Each sample with the calls that it cannot replay, and whether it keeps tools and schemas.
    let samples: [(&str, &[usize], bool); 7] = [
        ("litellm/standard-logging.jsonl", &[5], true),
        ("litellm/spend-logs.jsonl", &[6], true),
        ("openinference/openai-anthropic.json", &[], true),
        ("openllmetry/openai-anthropic.json", &[], true),
        ("otel-genai/span-attributes.json", &[1, 3, 5], false),
        ("otel-genai/details-event.traces.json", &[1, 3, 5], false),
        ("otel-genai/message-events.traces.json", &[1, 3], false),
    ];
    for (name, lost, keeps_schemas) in samples {
        let was_logged = |(at, _): &(usize, _)| !(name.contains("spend") && *at == 7);
        for (call, (at, sent)) in
            sample(name).iter().zip(sent.iter().enumerate().filter(was_logged))
        {
            assert_eq!(!obstacle(call).is_empty(), lost.contains(&at), "{name} {at}: {call:?}");
            if lost.contains(&at) {
                continue;
            }
            // Schemas are compared as text, so both bodies are written alike.
            let view = |call: &Call| call.dialect.view(&body(call).to_string()).unwrap();
            let (found, truth) = (view(call), view(sent));
            assert_eq!(found.messages, truth.messages, "{name} {at}");
            assert_eq!(found.settings.temperature, truth.settings.temperature, "{name} {at}");
            if call.error.is_none() {
                assert_eq!(call.output(), sent.output(), "{name} {at}");
            }
            if keeps_schemas {
                assert_eq!(
                    (found.tools, found.format.schema()),
                    (truth.tools, truth.format.schema())
                );
            }
            if call.fidelity == Fidelity::Exact {
                let unnamed = |call| crate::with(body(call), json!({"model": null}));
                assert_eq!(unnamed(call), unnamed(sent), "{name} {at}");
            }
        }
    }
}

#[test]
#[ignore = "needs ../shared"]
fn recorded_exchanges_are_captures() {
    let expected = json_lines("wire/expected.jsonl");
    let expected: HashMap<_, _> =
        expected.iter().map(|it| (it["id"].as_str().unwrap(), it)).collect();
    for api in ["openai_chat", "openai_responses", "anthropic", "gemini", "bedrock"] {
        let path = format!("wire/{api}.jsonl");
        let calls = Read::paths([data(&path)]).clean();
        assert_eq!(calls.len(), json_lines(&path).len());
        for call in calls {
            let failed =
                |it: &Value| it["note"].as_str().is_some_and(|note| note.contains("error inside"));
            let reading = expected.get(call.id.as_deref().unwrap()).filter(|it| !failed(it));
            let text = reading.and_then(|it| it["text"].as_str());
            assert_eq!(call.output().map(|output| &*output.text), text, "{:?}", call.id);
            assert_eq!((call.dialect.api(), call.error.is_some()), (api, text.is_none()));
        }
    }
}
