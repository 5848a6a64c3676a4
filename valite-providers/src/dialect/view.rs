//! What viewing a request takes in every API.

use valite_core::{
    Message, Prompt, Role, ToolCall,
    dialect::DialectError,
    prompt::{Attachment, AttachmentKind, Format, Location, Part, Schema, Tool},
};

use super::json::{List, Raw, Text};

/// Top-level fields that tie a request to a real user or account, outlive the call, or let another
/// model answer. They never go out.
pub(super) const STRIPPED: &[&str] = &[
    "user",
    "user_id",
    "safety_identifier",
    "metadata",
    "labels",
    "requestMetadata",
    "billing_policy",
    "user_profile_id",
    "background",
    "background_options",
    "thread",
    "fallbacks",
    "models",
];

pub(super) const STORED_CONTEXT: &str =
    "it leans on context that is kept at the provider; log calls that carry their whole context";
pub(super) const HOSTED_TOOL: &str =
    "it offers a tool that the provider would run, and bill, on a replay";
pub(super) const MCP_SERVER: &str =
    "it lets the provider call an MCP server, which is a real system";
pub(super) const CONTAINER: &str = "it uses a live container at the provider";
pub(super) const WARM_UP: &str = "it only warms a cache, and has no answer to compare";

/// Marks a prompt as unreplayable. The first reason stands.
pub(super) fn forbid(prompt: &mut Prompt, reason: &str) {
    prompt.unreplayable.get_or_insert_with(|| reason.to_owned());
}

/// Whether a model searches the web or runs code by itself, whatever the request says.
pub(super) fn has_built_in_tools(model: &str) -> bool {
    let name = model.rsplit('/').next().unwrap_or(model);
    name.contains(":online") || name.contains("-search-") || name.starts_with("compound")
}

pub(super) fn missing(key: &str) -> DialectError {
    DialectError::Malformed(format!("the request has no `{key}`"))
}

/// Takes in a top-level field that means the same in every API, or notes it as having no neutral
/// form.
pub(super) fn common(prompt: &mut Prompt, key: &str, value: Raw<'_>) {
    match key {
        "model" | "modelId" => {
            let model = value.text();
            if has_built_in_tools(&model) {
                forbid(prompt, HOSTED_TOOL);
            }
            prompt.model = model.non_empty();
        }
        "stream" => prompt.stream = value.is_true(),
        "store" | "stream_options" => {}
        "prewarm" if value.is_true() => forbid(prompt, WARM_UP),
        "prompt_cache_options" if value.get("prewarm").is_true() => forbid(prompt, WARM_UP),
        "mcp_servers" | "mcpServers" if !value.is_blank() => forbid(prompt, MCP_SERVER),
        "container" if !value.is_blank() => forbid(prompt, CONTAINER),
        _ if STRIPPED.contains(&key) => {}
        _ => setting(prompt, "", key, value),
    }
}

/// Takes in a limit or sampling setting under any API's name for it, or notes the field, which is
/// in the object `parent`, as having no neutral form.
pub(super) fn setting(prompt: &mut Prompt, parent: &str, key: &str, value: Raw<'_>) {
    let settings = &mut prompt.settings;
    match key {
        // The newer name wins where a client sends both.
        "max_tokens" if settings.max_output_tokens.is_some() => {}
        "max_tokens"
        | "max_completion_tokens"
        | "max_output_tokens"
        | "maxOutputTokens"
        | "maxTokens" => {
            settings.max_output_tokens = value.whole();
            if settings.max_output_tokens == Some(0) {
                forbid(prompt, WARM_UP);
            }
        }
        "temperature" => settings.temperature = value.number(),
        "top_p" | "topP" => settings.top_p = value.number(),
        "top_k" | "topK" => settings.top_k = value.whole(),
        "frequency_penalty" | "frequencyPenalty" => settings.frequency_penalty = value.number(),
        "presence_penalty" | "presencePenalty" => settings.presence_penalty = value.number(),
        "seed" | "random_seed" => settings.seed = value.whole(),
        "n" | "candidateCount" | "candidate_count" => settings.choices = value.whole(),
        "reasoning_effort" | "effort" | "thinkingLevel" | "thinking_level" => {
            effort(prompt, &value.text());
        }
        "stop" | "stop_sequences" | "stopSequences" => {
            let stops = value.parse::<List<Text<'_>>>(key).unwrap_or_default();
            settings.stop = stops.into_iter().filter_map(Text::non_empty).collect();
        }
        "thinking" => thinking(prompt, parent, value),
        _ if value.is_blank() => {}
        _ => other(prompt, parent, key),
    }
}

/// Takes in an object of settings.
pub(super) fn settings(prompt: &mut Prompt, parent: &str, object: Raw<'_>) {
    for (key, value) in object.fields() {
        setting(prompt, parent, &key, value);
    }
}

fn effort(prompt: &mut Prompt, effort: &str) {
    // Reasoning that is turned off stays off, whatever effort is named beside it.
    if !effort.is_empty() && prompt.settings.reasoning_effort.as_deref() != Some("none") {
        prompt.settings.reasoning_effort = Some(effort.to_ascii_lowercase());
    }
}

/// Anthropic's `thinking`, which Bedrock and several compatible vendors take too.
fn thinking(prompt: &mut Prompt, parent: &str, value: Raw<'_>) {
    match value.get("budget_tokens").whole() {
        _ if &*value.get("type").text() == "disabled" => effort(prompt, "none"),
        Some(budget) => prompt.settings.reasoning_budget = Some(budget),
        None => other(prompt, parent, "thinking"),
    }
}

/// Notes a parameter that has no neutral form.
pub(super) fn other(prompt: &mut Prompt, parent: &str, key: &str) {
    let key = identifier(key);
    let path = if parent.is_empty() { key.to_owned() } else { format!("{parent}.{key}") };
    if !prompt.other_parameters.contains(&path) {
        prompt.other_parameters.push(path);
    }
}

/// A name from a body, fit to appear in a report: one that could be somebody's data is withheld.
pub(super) fn identifier(name: &str) -> &str {
    let plain = name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_');
    if plain && (1..=40).contains(&name.len()) { name } else { "unknown" }
}

pub(super) fn role(name: &str) -> Role {
    match name {
        "system" | "developer" => Role::System,
        "assistant" | "model" => Role::Assistant,
        "tool" | "function" => Role::Tool,
        "user" => Role::User,
        // Logs that were written by hand or by a framework may spell a role their own way.
        _ => match name.trim().to_ascii_lowercase() {
            plain if plain == name => Role::User,
            plain => role(&plain),
        },
    }
}

/// A turn. One that holds tool results and no words of the user's is the tool's, as it is in the
/// APIs that have such a role.
pub(super) fn message(role: Role, parts: Vec<Part>) -> Message {
    let from_tool = role == Role::User
        && parts.iter().any(|part| matches!(part, Part::ToolResult(_)))
        && !parts.iter().any(|part| matches!(part, Part::Text(_)));
    Message { role: if from_tool { Role::Tool } else { role }, parts }
}

/// Puts the instructions that an API keeps apart from the turns at their head.
pub(super) fn instruct(prompt: &mut Prompt, parts: Vec<Part>) {
    if !parts.is_empty() {
        prompt.messages.insert(0, Message { role: Role::System, parts });
    }
}

/// Turns content into what a tool returned. There is a result even when it has no text.
pub(super) fn tool_result(mut parts: Vec<Part>) -> Vec<Part> {
    for part in &mut parts {
        if let Part::Text(text) = part {
            *part = Part::ToolResult(std::mem::take(text));
        }
    }
    if !parts.iter().any(|part| matches!(part, Part::ToolResult(_))) {
        parts.insert(0, Part::ToolResult(String::new()));
    }
    parts
}

pub(super) fn tool_call(name: Text<'_>, arguments: Raw<'_>) -> ToolCall {
    let arguments = if arguments.is_null() { "{}".to_owned() } else { arguments.text_or_json() };
    ToolCall { name: name.into_string(), arguments }
}

pub(super) fn tool(name: Text<'_>, description: Text<'_>, parameters: Raw<'_>) -> Tool {
    let parameters = (!parameters.is_null()).then(|| Schema::new(parameters.json()));
    Tool { name: name.into_string(), description: description.non_empty(), parameters }
}

/// The format that a schema asks for. With no schema, any JSON will do.
pub(super) fn format(name: Option<String>, schema: Raw<'_>, strict: bool) -> Format {
    if schema.is_null() {
        return Format::Json;
    }
    Format::Schema { name, schema: Schema::new(schema.text_or_json()), strict }
}

pub(super) fn unknown_part(kind: &str) -> Part {
    Part::Other(identifier(kind).to_owned())
}

pub(super) fn kind_of(media_type: &str) -> AttachmentKind {
    match media_type.split('/').next() {
        Some("image") => AttachmentKind::Image,
        Some("audio") => AttachmentKind::Audio,
        Some("video") => AttachmentKind::Video,
        _ => AttachmentKind::Document,
    }
}

/// An attachment at a web address, in a data URI or, failing those, in a provider's own storage.
pub(super) fn linked(kind: AttachmentKind, url: &str, name: Option<String>) -> Attachment {
    let inline = url.strip_prefix("data:").and_then(|rest| rest.split_once(";base64,"));
    if let Some((header, data)) = inline {
        let media_type = header.split(';').next().unwrap_or_default();
        let kind = if kind == AttachmentKind::Document { kind_of(media_type) } else { kind };
        let media_type = (!media_type.is_empty()).then(|| media_type.to_owned());
        return Attachment { kind, media_type, name, location: Location::Inline(data.to_owned()) };
    }
    let public = ["http://", "https://", "data:"].iter().any(|scheme| url.starts_with(scheme))
        && !url.starts_with("https://generativelanguage.googleapis.com/");
    let location = if public { Location::Url } else { Location::Uploaded };
    Attachment { kind, media_type: None, name, location: location(url.to_owned()) }
}
