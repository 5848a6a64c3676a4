//! One rich exchange in each API. Every value that is somebody's data contains `PII`.

use serde_json::{Value, json};
use valite_providers::dialect::Api;

pub(crate) fn request(api: Api) -> Value {
    let data = json!({ "id": "PII", "name": "PII", "data": "PII", "type": "PII", "role": "PII", "model": "PII" });
    let schema = json!({
        "type": "object",
        "description": "PII",
        "properties": { "type": { "type": "string", "enum": ["PII"], "maxLength": 9, "default": data } },
        "required": ["type"],
    });
    match api {
        Api::OpenAiChat => json!({
            "model": "old", "temperature": 0.5, "user": "PII", "metadata": data, "stop": ["PII"],
            "messages": [
                { "role": "system", "content": "PII rules" },
                { "role": "user", "name": "PII", "content": [
                    { "type": "text", "text": "PII question" },
                    { "type": "file", "file": { "filename": "PII.pdf", "file_data": "JVBERi0x" } },
                ] },
                { "role": "assistant", "content": null, "tool_calls": [
                    { "id": "c1", "type": "function", "function": { "name": "find", "arguments": data.to_string() } },
                ] },
                { "role": "tool", "tool_call_id": "c1", "content": "PII result" },
            ],
            "tools": [{ "type": "function", "function": { "name": "find", "description": "PII", "parameters": schema } }],
            "tool_choice": { "type": "function", "function": { "name": "find" } },
        }),
        Api::OpenAiResponses => json!({
            "model": "old", "temperature": 0.5, "safety_identifier": "PII", "metadata": data, "instructions": "PII rules",
            "input": [
                { "role": "user", "content": [
                    { "type": "input_text", "text": "PII question" },
                    { "type": "input_file", "filename": "PII.pdf", "file_data": "JVBERi0x" },
                ] },
                { "type": "reasoning", "id": "r1", "encrypted_content": "c2ln", "summary": [{ "type": "summary_text", "text": "PII" }] },
                { "type": "function_call", "call_id": "c1", "name": "find", "arguments": data.to_string() },
                { "type": "function_call_output", "call_id": "c1", "output": "PII result" },
            ],
            "tools": [{ "type": "function", "name": "find", "description": "PII", "parameters": schema }],
            "tool_choice": { "type": "function", "name": "find" },
        }),
        Api::Anthropic => json!({
            "model": "old", "temperature": 0.5, "metadata": { "user_id": "PII" }, "stop_sequences": ["PII"], "system": "PII rules",
            "messages": [
                { "role": "user", "content": [
                    { "type": "document", "source": { "type": "text", "media_type": "text/plain", "data": "PII question" } },
                    { "type": "document", "title": "PII.pdf", "source": { "type": "file", "file_id": "f1" } },
                ] },
                { "role": "assistant", "content": [
                    { "type": "thinking", "thinking": "PII", "signature": "c2ln" },
                    { "type": "tool_use", "id": "c1", "name": "find", "input": data },
                ] },
                { "role": "user", "content": [{ "type": "tool_result", "tool_use_id": "c1", "content": [{ "type": "text", "text": "PII result" }] }] },
            ],
            "tools": [{ "name": "find", "description": "PII", "input_schema": schema }],
            "tool_choice": { "type": "tool", "name": "find" },
        }),
        Api::Gemini => json!({
            "generation_config": { "temperature": 0.5, "stop_sequences": ["PII"] }, "labels": data,
            "systemInstruction": { "parts": [{ "text": "PII rules" }] },
            "contents": [
                { "role": "user", "parts": [{ "text": "PII question" }, { "inline_data": { "mime_type": "application/pdf", "data": "JVBERi0x" } }] },
                { "role": "model", "parts": [{ "functionCall": { "name": "find", "args": data }, "thoughtSignature": "c2ln" }] },
                { "role": "user", "parts": [{ "functionResponse": { "name": "find", "response": data } }] },
            ],
            "tools": [{ "functionDeclarations": [{ "name": "find", "description": "PII", "parameters": schema }] }],
            "toolConfig": { "functionCallingConfig": { "mode": "ANY", "allowedFunctionNames": ["find"] } },
        }),
        Api::Bedrock => json!({
            "inferenceConfig": { "temperature": 0.5, "stopSequences": ["PII"] }, "requestMetadata": data, "system": [{ "text": "PII rules" }],
            "messages": [
                { "role": "user", "content": [{ "text": "PII question" }, { "document": { "name": "PII", "format": "pdf", "source": { "bytes": "JVBERi0x" } } }] },
                { "role": "assistant", "content": [{ "toolUse": { "toolUseId": "c1", "name": "find", "input": data } }] },
                { "role": "user", "content": [{ "toolResult": { "toolUseId": "c1", "content": [{ "json": data }] } }] },
            ],
            "toolConfig": {
                "tools": [{ "toolSpec": { "name": "find", "description": "PII", "inputSchema": { "json": schema } } }],
                "toolChoice": { "tool": { "name": "find" } },
            },
        }),
    }
}

/// "Hé there" and a call of `find` with `{"q":1}`, for 100 fresh and 900 cached tokens in and 500 out.
pub(crate) fn response(api: Api) -> Value {
    match api {
        Api::OpenAiChat => json!({
            "choices": [{ "finish_reason": "tool_calls", "message": {
                "content": "Hé there", "reasoning": "hm",
                "tool_calls": [{ "id": "c1", "function": { "name": "find", "arguments": "{\"q\":1}" } }],
            } }],
            "usage": { "prompt_tokens": 1000, "prompt_tokens_details": { "cached_tokens": 900 }, "completion_tokens": 500 },
        }),
        Api::OpenAiResponses => json!({
            "status": "completed",
            "output": [
                { "type": "reasoning", "content": [{ "type": "reasoning_text", "text": "hm" }] },
                { "type": "message", "content": [{ "type": "output_text", "text": "Hé there" }] },
                { "type": "function_call", "name": "find", "arguments": "{\"q\":1}" },
            ],
            "usage": { "input_tokens": 1000, "input_tokens_details": { "cached_tokens": 900 }, "output_tokens": 500 },
        }),
        Api::Anthropic => json!({
            "stop_reason": "tool_use",
            "content": [
                { "type": "thinking", "thinking": "hm" },
                { "type": "text", "text": "Hé there" },
                { "type": "tool_use", "name": "find", "input": { "q": 1 } },
            ],
            "usage": { "input_tokens": 100, "cache_read_input_tokens": 900, "output_tokens": 500 },
        }),
        Api::Gemini => json!({
            "candidates": [{ "finishReason": "STOP", "content": { "parts": [
                { "text": "hm", "thought": true }, { "text": "Hé there" }, { "functionCall": { "name": "find", "args": { "q": 1 } } },
            ] } }],
            "usageMetadata": { "promptTokenCount": 1000, "cachedContentTokenCount": 900, "candidatesTokenCount": 10, "thoughtsTokenCount": 490 },
        }),
        Api::Bedrock => json!({
            "stopReason": "tool_use",
            "output": { "message": { "content": [
                { "reasoningContent": { "reasoningText": { "text": "hm" } } },
                { "text": "Hé there" },
                { "toolUse": { "name": "find", "input": { "q": 1 } } },
            ] } },
            "usage": { "inputTokens": 100, "cacheReadInputTokens": 900, "outputTokens": 500 },
        }),
    }
}

/// The same response as events. The first has no content, the second has, and the last ends it.
pub(crate) fn events(api: Api) -> Vec<Value> {
    let whole = response(api);
    let chunk = |delta| json!({ "choices": [{ "index": 0, "delta": delta }] });
    let delta =
        |index: u8, delta| json!({ "type": "content_block_delta", "index": index, "delta": delta });
    match api {
        Api::OpenAiChat => vec![
            chunk(json!({ "role": "assistant", "content": "" })),
            chunk(json!({ "content": "Hé " })),
            chunk(json!({ "content": "there" })),
            chunk(
                json!({ "tool_calls": [{ "index": 0, "id": "c1", "function": { "name": "find", "arguments": "{\"q\"" } }] }),
            ),
            chunk(json!({ "tool_calls": [{ "index": 0, "function": { "arguments": ":1}" } }] })),
            json!({ "choices": [{ "delta": {}, "finish_reason": "tool_calls" }], "usage": whole["usage"] }),
        ],
        Api::OpenAiResponses => vec![
            json!({ "type": "response.created", "response": { "status": "in_progress", "output": [] } }),
            json!({ "type": "response.output_text.delta", "delta": "Hé there" }),
            json!({ "type": "response.completed", "response": whole }),
        ],
        Api::Anthropic => vec![
            json!({ "type": "message_start", "message": { "usage": { "input_tokens": 100, "cache_read_input_tokens": 900, "output_tokens": 1 } } }),
            delta(0, json!({ "type": "text_delta", "text": "Hé there" })),
            json!({ "type": "content_block_start", "index": 1, "content_block": { "type": "tool_use", "name": "find", "input": {} } }),
            delta(1, json!({ "type": "input_json_delta", "partial_json": "{\"q\"" })),
            delta(1, json!({ "type": "input_json_delta", "partial_json": ":1}" })),
            json!({ "type": "content_block_stop", "index": 1 }),
            json!({ "type": "message_delta", "delta": { "stop_reason": "tool_use" }, "usage": { "input_tokens": null, "output_tokens": 500 } }),
            json!({ "type": "message_stop" }),
        ],
        Api::Gemini => vec![
            json!({ "usageMetadata": { "promptTokenCount": 1000 } }),
            json!({ "candidates": [{ "content": { "parts": [{ "text": "hm", "thought": true }] } }] }),
            whole,
        ],
        Api::Bedrock => vec![
            json!({ "messageStart": { "role": "assistant" } }),
            json!({ "contentBlockDelta": { "delta": { "text": "Hé there" } } }),
            json!({ "contentBlockStart": { "start": { "toolUse": { "name": "find" } } } }),
            json!({ "contentBlockDelta": { "delta": { "toolUse": { "input": "{\"q\":1}" } } } }),
            json!({ "metadata": { "usage": whole["usage"] } }),
            json!({ "messageStop": { "stopReason": "tool_use" } }),
        ],
    }
}

pub(crate) fn stream(events: &[Value]) -> String {
    events.iter().map(|event| format!("event: e\ndata: {event}\n\n")).collect::<Vec<_>>().concat()
}
