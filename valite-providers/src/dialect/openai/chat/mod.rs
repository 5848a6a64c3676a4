//! OpenAI Chat Completions.

mod read;
mod render;
mod view;

use crate::dialect::Wire;

pub(in crate::dialect) static WIRE: Wire = Wire {
    name: "openai_chat",
    view: view::view,
    read_body: read::body,
    read_stream: read::stream,
    shows_first_token: read::shows_first_token,
    render: render::render,
    is_opaque,
    routed_by_url: false,
};

fn is_opaque(path: &[&str]) -> bool {
    match path {
        ["messages", rest @ ..] => matches!(
            rest,
            ["role" | "tool_call_id" | "thought_signature"]
                | ["audio", "id"]
                | ["function_call", "name"]
                | ["tool_calls", "id" | "type" | "index"]
                | ["tool_calls", "function" | "custom", "name"]
                | ["tool_calls", "extra_content", "google", "thought_signature"]
                | ["reasoning_details", "type" | "id" | "format" | "index" | "signature" | "data"]
                | ["thinking_blocks", "type" | "signature" | "data"]
                | ["content", "type" | "signature"]
                | ["content", "cache_control" | "prompt_cache_breakpoint", _]
                | ["content", "image_url", "detail"]
                | ["content", "input_audio", "data" | "format"]
                | ["content", "file", "file_data" | "file_id"]
        ),
        ["tools" | "functions" | "response_format", rest @ ..] => {
            super::is_opaque_in_definition(rest)
        }
        [key, ..] => super::is_setting(key),
        [] => false,
    }
}
