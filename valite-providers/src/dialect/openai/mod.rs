//! OpenAI's two APIs, and what they share.

pub(super) mod chat;
mod format;
pub(super) mod responses;
mod usage;
mod view;

/// Whether a top-level field of either API is a setting, and so holds nobody's data.
fn is_setting(key: &str) -> bool {
    matches!(
        key,
        "model"
            | "stream"
            | "stream_options"
            | "store"
            | "max_tokens"
            | "max_completion_tokens"
            | "max_output_tokens"
            | "max_tool_calls"
            | "temperature"
            | "top_p"
            | "top_k"
            | "frequency_penalty"
            | "presence_penalty"
            | "logit_bias"
            | "logprobs"
            | "top_logprobs"
            | "seed"
            | "random_seed"
            | "n"
            | "reasoning"
            | "reasoning_effort"
            | "thinking"
            | "verbosity"
            | "modalities"
            | "service_tier"
            | "tool_choice"
            | "function_call"
            | "parallel_tool_calls"
            | "prompt_cache_options"
            | "prompt_cache_retention"
            | "include"
            | "truncation"
            | "previous_response_id"
    )
}

/// Whether `path`, within a function's or a response format's definition, is protocol.
fn is_opaque_in_definition(path: &[&str]) -> bool {
    match path {
        ["type" | "name" | "strict"] | ["cache_control", _] => true,
        ["parameters" | "schema" | "output_schema", rest @ ..] => super::schema::is_structure(rest),
        ["function" | "custom" | "json_schema" | "tools", rest @ ..] => {
            is_opaque_in_definition(rest)
        }
        _ => false,
    }
}
