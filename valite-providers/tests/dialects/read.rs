use serde_json::{Value, json};
use valite_core::{Finish, Money, Output, Reply, ToolCall, Usage, dialect::DialectError};
use valite_providers::dialect::Api;

use crate::samples::{self, events, stream};

fn read(api: Api, response: &Value) -> Result<Reply, DialectError> {
    api.dialect().read(&response.to_string())
}

fn chat(content: &str, usage: &Value) -> Reply {
    let choice = json!({ "message": { "content": content }, "finish_reason": "stop" });
    read(Api::OpenAiChat, &json!({ "choices": [choice], "usage": usage })).unwrap()
}

#[test]
fn one_answer_reads_alike_in_every_api_and_form() {
    let tool_calls = vec![ToolCall { name: "find".into(), arguments: r#"{"q":1}"#.into() }];
    let output = Output { text: "Hé there".into(), tool_calls, finish: Finish::ToolCalls };
    for api in Api::ALL {
        let sse = stream(&events(api));
        for response in [
            format!("\u{feff}\n{}", samples::response(api)),
            json!(events(api)).to_string(),
            format!(": keep-alive\r\n\r\n{}data: [DONE]", sse.replace('\n', "\r\n")),
            sse.replace("\n\n", "\n").replace("data: ", "data:"),
            sse.replace("data: {", "data: {\ndata: "),
            sse,
        ] {
            let reply = api.dialect().read(&response).unwrap();
            let usage = Usage { reasoning_tokens: 0, ..reply.usage.unwrap() };
            assert_eq!(reply.output, output, "{response}");
            assert_eq!(
                usage,
                Usage { cache_read_tokens: 900, ..Usage::new(1000, 500) },
                "{response}"
            );
        }
    }
}

#[test]
fn a_cut_response_is_never_an_answer() {
    for api in Api::ALL {
        for whole in [samples::response(api).to_string(), stream(&events(api))] {
            for (end, _) in whole.trim_end().char_indices() {
                let read = api.dialect().read(&whole[..end]);
                assert!(matches!(read, Err(DialectError::Malformed(_))), "{}", &whole[..end]);
            }
        }
        assert!(matches!(read(api, &json!({})), Err(DialectError::Malformed(_))));
    }
}

#[test]
fn the_first_token_is_the_first_content() {
    for api in Api::ALL {
        let first = events(api).iter().position(|event| api.shows_first_token(&event.to_string()));
        assert_eq!(first, Some(1), "{api}");
        assert!(!api.shows_first_token("[DONE]"));
    }
}

#[test]
fn a_failure_inside_a_success_is_a_failure() {
    let error = json!({ "type": "error", "error": { "message": "overloaded" } });
    for api in Api::ALL {
        let (body, event) = match api {
            Api::Bedrock => {
                (error["error"].clone(), json!({ "throttlingException": error["error"] }))
            }
            _ => (error.clone(), error.clone()),
        };
        let failure = Err(DialectError::Failure("overloaded".into()));
        assert_eq!(read(api, &body), failure);
        assert_eq!(api.dialect().read(&stream(&[events(api).remove(1), event])), failure);
    }
    for (api, response) in [
        (Api::OpenAiChat, json!({ "choices": [{ "message": {}, "finish_reason": "error" }] })),
        (Api::OpenAiResponses, json!({ "status": "failed", "output": [] })),
        (Api::Anthropic, json!({ "content": [], "stop_reason": "schema_enforcement_failed" })),
        (Api::Gemini, json!({ "candidates": [{ "finishReason": "MALFORMED_FUNCTION_CALL" }] })),
        (Api::Bedrock, json!({ "output": {}, "stopReason": "malformed_tool_use" })),
    ] {
        assert!(matches!(read(api, &response), Err(DialectError::Failure(_))), "{api}");
    }
}

#[test]
fn refusals_are_told_from_answers() {
    for (api, response) in [
        (
            Api::OpenAiChat,
            json!({ "choices": [{ "message": { "refusal": "No" }, "finish_reason": "stop" }] }),
        ),
        (
            Api::OpenAiResponses,
            json!({ "output": [{ "type": "message", "content": [{ "type": "refusal" }] }] }),
        ),
        (Api::Anthropic, json!({ "content": [], "stop_reason": "refusal" })),
        (Api::Gemini, json!({ "promptFeedback": { "blockReason": "SAFETY" } })),
        (Api::Bedrock, json!({ "output": {}, "stopReason": "guardrail_intervened" })),
    ] {
        let reply = read(api, &response).unwrap();
        assert_eq!((reply.output.finish, reply.usage), (Finish::Refusal, None), "{api}");
    }
}

#[test]
fn a_limit_spent_on_thinking_is_an_empty_truncated_billed_answer() {
    let response = json!({
        "candidates": [{ "content": { "role": "model" }, "finishReason": "MAX_TOKENS" }],
        "usageMetadata": { "promptTokenCount": 5, "thoughtsTokenCount": 16, "totalTokenCount": 21 },
    });
    let reply = read(Api::Gemini, &response).unwrap();
    assert_eq!(reply.output, Output { finish: Finish::Length, ..Output::default() });
    assert_eq!(reply.usage, Some(Usage { reasoning_tokens: 16, ..Usage::new(5, 16) }));
}

#[test]
fn a_call_with_empty_fields_is_no_call() {
    let message = json!({ "role": "assistant", "content": "4", "refusal": "", "audio": { "id": "" }, "function_call": { "name": "", "arguments": "" } });
    let response = json!({ "choices": [{ "message": message, "finish_reason": "stop" }] });
    assert_eq!(read(Api::OpenAiChat, &response).unwrap().output, "4".into());
    let prompt = crate::hello(Api::OpenAiChat, &json!({ "messages": [message] })).prompt().unwrap();
    assert!(!prompt.uses_tools() && prompt.unreplayable.is_none());
}

#[test]
fn only_a_leading_think_block_is_reasoning() {
    let text = |content| chat(content, &Value::Null).output.text;
    assert_eq!(text("<think>hm</think>\n\nYes"), "Yes");
    assert_eq!(text("<think>hm, and"), "");
    assert_eq!(text("Write <think>x</think>"), "Write <think>x</think>");
}

#[test]
fn usage_and_cost_are_what_was_billed() {
    let billed = |usage| chat("Yes", &usage);
    assert_eq!(billed(json!({ "prompt_tokens": 0, "completion_tokens": 0 })).usage, None);
    assert_eq!(
        billed(json!({ "prompt_tokens": 5, "completion_tokens": 10, "total_tokens": 505 })).usage,
        Some(Usage { reasoning_tokens: 490, ..Usage::new(5, 500) })
    );
    for (usage, dollars) in [
        (json!({ "cost": 0.25 }), Some(0.25)),
        (json!({ "cost_in_usd_ticks": 25_000_000_000_u64 }), Some(2.5)),
        (
            json!({ "cost": 0.25, "is_byok": true, "cost_details": { "upstream_inference_cost": 5 } }),
            Some(5.25),
        ),
        (json!({ "cost": 0, "is_byok": true }), None),
        (json!({ "cost": -1 }), None),
    ] {
        assert_eq!(billed(usage).stated_cost, dollars.and_then(Money::from_f64));
    }
    let usage = json!({ "input_tokens": 1, "cache_creation_input_tokens": 9, "cache_creation": { "ephemeral_1h_input_tokens": 7 }, "service_tier": "priority" });
    let reply = read(Api::Anthropic, &json!({ "content": [], "usage": usage })).unwrap();
    assert_eq!(
        reply.usage,
        Some(Usage { cache_write_tokens: 9, long_cache_write_tokens: 7, ..Usage::new(10, 0) })
    );
    assert_eq!(reply.service_tier.as_deref(), Some("priority"));
}
