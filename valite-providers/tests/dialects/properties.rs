//! What must hold for any conversation and any stream, tried on seeded random ones.

use proptest::{collection::vec, prelude::*, sample::select, test_runner::RngSeed};
use serde_json::{Value, json};
use valite_core::{Finish, Message, Output, Prompt, Role, ToolCall};
use valite_providers::dialect::Api;

use crate::{body, hello, prepare, samples, target};

/// Text that begins with a letter, and goes on with what JSON or an event stream could trip over.
const TEXT: &str =
    "[a-z]([a-z \"\\\\/{}\\[\\]:,\n\r\té猫😀\u{2028}]|data: |\\[DONE\\]|\\\\u00){0,12}";

/// `text` in pieces of so many characters.
fn pieces(text: &str, size: usize) -> Vec<String> {
    text.chars().collect::<Vec<_>>().chunks(size).map(String::from_iter).collect()
}

/// The events that stream `text` and then a call of `find`, so many characters at a time.
fn events(api: Api, text: &str, arguments: &Value, size: usize) -> Vec<Value> {
    let each = |text: &str, event: &dyn Fn(String) -> Value| {
        pieces(text, size).into_iter().map(event).collect::<Vec<_>>()
    };
    let written = arguments.to_string();
    match api {
        Api::OpenAiChat => {
            let chunk = |delta: Value| json!({ "choices": [{ "index": 0, "delta": delta }] });
            let tool =
                |function| chunk(json!({ "tool_calls": [{ "index": 0, "function": function }] }));
            let stop = json!({ "choices": [{ "delta": {}, "finish_reason": "tool_calls" }] });
            [
                each(text, &|piece| chunk(json!({ "content": piece }))),
                vec![tool(json!({ "name": "find" }))],
                each(&written, &|piece| tool(json!({ "arguments": piece }))),
                vec![stop],
            ]
            .concat()
        }
        Api::OpenAiResponses => {
            let message =
                json!({ "type": "message", "content": [{ "type": "output_text", "text": text }] });
            let call = json!({ "type": "function_call", "name": "find", "arguments": written });
            let response = json!({ "status": "completed", "output": [message, call] });
            [
                each(
                    text,
                    &|piece| json!({ "type": "response.output_text.delta", "delta": piece }),
                ),
                vec![json!({ "type": "response.completed", "response": response })],
            ]
            .concat()
        }
        Api::Anthropic => {
            let delta = |index: u8, delta| json!({ "type": "content_block_delta", "index": index, "delta": delta });
            let call = json!({ "type": "tool_use", "name": "find", "input": {} });
            [
                vec![json!({ "type": "message_start", "message": {} })],
                each(text, &|piece| delta(0, json!({ "type": "text_delta", "text": piece }))),
                vec![json!({ "type": "content_block_start", "index": 1, "content_block": call })],
                each(&written, &|piece| {
                    delta(1, json!({ "type": "input_json_delta", "partial_json": piece }))
                }),
                vec![json!({ "type": "message_delta", "delta": { "stop_reason": "tool_use" } })],
                vec![json!({ "type": "message_stop" })],
            ]
            .concat()
        }
        Api::Gemini => {
            let call = json!({ "functionCall": { "name": "find", "args": arguments } });
            [
                each(text, &|piece| json!({ "candidates": [{ "content": { "parts": [{ "text": piece }] } }] })),
                vec![json!({ "candidates": [{ "finishReason": "STOP", "content": { "parts": [call] } }] })],
            ]
            .concat()
        }
        Api::Bedrock => {
            let delta = |delta| json!({ "contentBlockDelta": { "delta": delta } });
            [
                each(text, &|piece| delta(json!({ "text": piece }))),
                vec![
                    json!({ "contentBlockStart": { "start": { "toolUse": { "name": "find" } } } }),
                ],
                each(&written, &|piece| delta(json!({ "toolUse": { "input": piece } }))),
                vec![json!({ "messageStop": { "stopReason": "tool_use" } })],
            ]
            .concat()
        }
    }
}

fn said(prompt: &Prompt) -> Vec<(Role, String)> {
    prompt.messages.iter().map(|message| (message.role, message.text().to_string())).collect()
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(8), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn a_stream_reads_the_same_however_it_is_cut_into_events(
        api in select(&Api::ALL[..]),
        text in TEXT,
        query in TEXT,
        size in 1..9_usize,
        parting in select(&["\n\n", "\r\n\r\n", "\n", "\n\n: keep-alive\n\n"][..]),
    ) {
        let arguments = json!({ "q": query });
        let stream = samples::stream(&events(api, &text, &arguments, size)).replace("\n\n", parting);
        let tool_calls = vec![ToolCall { name: "find".into(), arguments: arguments.to_string() }];
        let read = api.dialect().read(&stream).map(|reply| reply.output);
        prop_assert_eq!(read, Ok(Output { text, tool_calls, finish: Finish::ToolCalls }));
    }

    #[test]
    fn a_conversation_keeps_its_words_through_any_apis(
        apis in vec(select(&Api::ALL[..]), 1..4),
        system in TEXT,
        history in vec((TEXT, TEXT), 0..3),
        question in TEXT,
    ) {
        let mut messages = vec![Message::new(Role::System, system)];
        for (asked, answered) in history {
            messages.extend([Message::new(Role::User, asked), Message::new(Role::Assistant, answered)]);
        }
        messages.push(Message::new(Role::User, question));
        let mut prompt = Prompt::new(messages);
        let expected = said(&prompt);
        for api in apis {
            let rendered = api.dialect().render(&prompt, "acme-2").unwrap();
            prompt = api.dialect().view(&rendered.body).unwrap();
            prop_assert_eq!(&said(&prompt), &expected, "{}", api);
        }
    }

    #[test]
    fn a_replay_in_the_same_api_keeps_any_unknown_field(
        api in select(&Api::ALL[..]),
        (key, text) in (TEXT, TEXT),
        number: i64,
    ) {
        let (key, value) = (format!("x-{key}"), json!({ "model": text, "store": [number, null] }));
        let call = hello(api, &json!({ &key: value }));
        prop_assert_eq!(&body(&prepare(&call, target(api)).unwrap())[&key], &value);
    }
}
