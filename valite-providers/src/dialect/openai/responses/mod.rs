//! OpenAI Responses.

mod read;
mod render;
mod view;

use crate::dialect::Wire;

pub(in crate::dialect) static WIRE: Wire = Wire {
    name: "openai_responses",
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
        ["tools", rest @ ..] | ["text", "format", rest @ ..] | ["input", "tools", rest @ ..] => {
            super::is_opaque_in_definition(rest)
        }
        ["input", rest @ ..] => matches!(
            rest,
            ["type"
                | "role"
                | "id"
                | "call_id"
                | "name"
                | "namespace"
                | "status"
                | "phase"
                | "encrypted_content"
                | "execution"
                | "container_id"]
                | ["summary", "type"]
                | ["content" | "output", "type" | "detail" | "file_id" | "file_data"]
                | ["content", "annotations", "type" | "file_id" | "start_index" | "end_index"]
                | ["content", "prompt_cache_breakpoint", _]
                | ["content", "input_audio", "data" | "format"]
        ),
        ["text", "verbosity"] => true,
        [key, ..] => super::is_setting(key),
        [] => false,
    }
}
