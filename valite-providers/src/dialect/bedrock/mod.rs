//! Amazon Bedrock's Converse.

mod read;
mod render;
mod view;

use super::{Wire, schema};

pub(super) static WIRE: Wire = Wire {
    name: "bedrock",
    view: view::view,
    read_body: read::body,
    read_stream: read::stream,
    shows_first_token: read::shows_first_token,
    render: render::render,
    is_opaque,
    routed_by_url: true,
};

fn is_opaque(path: &[&str]) -> bool {
    match path {
        ["messages", "content", rest @ ..] | ["system", rest @ ..] => is_opaque_in_block(rest),
        ["toolConfig", "tools", "toolSpec", "inputSchema", "json", rest @ ..] => {
            schema::is_structure(rest)
        }
        _ => matches!(
            path,
            ["modelId"]
                | ["messages", "role"]
                | ["inferenceConfig", "maxTokens" | "temperature" | "topP"]
                | ["guardrailConfig" | "performanceConfig" | "serviceTier", _]
                | ["toolConfig", "toolChoice", ..]
                | ["toolConfig", "tools", "toolSpec" | "systemTool", "name"]
                | ["toolConfig", "tools", "cachePoint", _]
                | ["outputConfig", "effort"]
                | ["outputConfig", "textFormat", "type"]
                | ["outputConfig", "textFormat", "structure", "jsonSchema", "name"]
                | ["additionalModelRequestFields", "top_k" | "reasoning_effort" | "anthropic_beta"]
                | [
                    "additionalModelRequestFields",
                    "thinking" | "reasoning_config" | "reasoningConfig",
                    ..
                ]
        ),
    }
}

fn is_opaque_in_block(path: &[&str]) -> bool {
    match path {
        ["toolResult", "content", rest @ ..] | ["guardContent", rest @ ..] => {
            is_opaque_in_block(rest)
        }
        _ => matches!(
            path,
            ["cachePoint", _]
                | ["image" | "document" | "video" | "audio", "format"]
                | ["image" | "document" | "video" | "audio", "source", "bytes"]
                | ["toolUse", "toolUseId" | "name" | "type"]
                | ["toolResult", "toolUseId" | "status" | "type"]
                | ["reasoningContent", "redactedContent"]
                | ["reasoningContent", "reasoningText", "signature"]
        ),
    }
}
