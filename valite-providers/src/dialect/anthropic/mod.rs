//! Anthropic Messages.

mod read;
pub(super) mod render;
mod view;

use super::{Wire, schema};

pub(super) static WIRE: Wire = Wire {
    name: "anthropic",
    view: view::view,
    read_body: read::body,
    read_stream: read::stream,
    shows_first_token: read::shows_first_token,
    render: render::render,
    is_opaque,
    routed_by_url: false,
};

const SETTINGS: [&str; 12] = [
    "model",
    "max_tokens",
    "temperature",
    "top_p",
    "top_k",
    "thinking",
    "tool_choice",
    "cache_control",
    "service_tier",
    "speed",
    "inference_geo",
    "anthropic_version",
];

fn is_opaque(path: &[&str]) -> bool {
    match path {
        ["messages", "content", "id" | "tool_use_id" | "name" | "signature" | "data"]
        | ["output_config", "effort" | "task_budget", ..]
        | ["output_config", "format", "type"] => true,
        ["messages", "content", rest @ ..] | ["system", rest @ ..] => is_opaque_in_block(rest),
        ["tools", "input_schema", rest @ ..]
        | ["output_config", "format", "schema", rest @ ..]
        | ["output_format", "schema", rest @ ..] => schema::is_structure(rest),
        [key, ..] if SETTINGS.contains(key) => true,
        _ => matches!(
            path,
            ["messages", "role"]
                | ["output_format", "type"]
                | ["context_management", "edits", "type"]
                | ["context_management", "edits", _, "type" | "value"]
                | ["tools", "type" | "name" | "allowed_callers"]
                | ["tools", "cache_control", _]
        ),
    }
}

/// Whether `path` is protocol in any block, even one within a tool's result.
fn is_opaque_in_block(path: &[&str]) -> bool {
    match path {
        ["content", rest @ ..] | ["source", "content", rest @ ..] => is_opaque_in_block(rest),
        // `source.data` is left out: it is Base64 for a PDF, but the words of a text document.
        _ => matches!(
            path,
            ["type" | "tool_name" | "file_id" | "encrypted_content"]
                | ["cache_control" | "caller", _]
                | ["source", "type" | "media_type" | "file_id"]
                | ["citations", "type" | "encrypted_index"]
        ),
    }
}
