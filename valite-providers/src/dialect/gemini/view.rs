use serde::Deserialize;
use valite_core::{
    Prompt,
    dialect::DialectError,
    prompt::{Attachment, Format, Location, Part, ToolChoice},
};

use super::{camel_case, openapi};
use crate::dialect::{
    json::{self, Body, List, Raw, Text, TextOr, Turns},
    view,
};

type Contents<'a> = List<TextOr<'a, Content<'a>>>;

impl Turns for Contents<'_> {
    const KEY: Option<&'static str> = Some("contents");
}

#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
struct Content<'a> {
    role: Text<'a>,
    parts: List<TextOr<'a, Block<'a>>>,
    /// SDKs take a bare part in place of a turn, and logs of their arguments show it.
    text: Text<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase", bound(deserialize = "'de: 'a"))]
pub(super) struct Block<'a> {
    pub(super) text: Option<Text<'a>>,
    pub(super) thought: Raw<'a>,
    #[serde(alias = "function_call")]
    pub(super) function_call: Option<Box<Function<'a>>>,
    #[serde(alias = "function_response")]
    function_response: Option<Box<Function<'a>>>,
    #[serde(alias = "inline_data")]
    inline_data: Option<Box<Media<'a>>>,
    #[serde(alias = "file_data")]
    file_data: Option<Box<Media<'a>>>,
    #[serde(alias = "thought_signature")]
    thought_signature: Raw<'a>,
    #[serde(alias = "executable_code")]
    executable_code: Raw<'a>,
    #[serde(alias = "code_execution_result")]
    code_execution_result: Raw<'a>,
    #[serde(alias = "tool_call")]
    tool_call: Raw<'a>,
    #[serde(alias = "tool_response")]
    tool_response: Raw<'a>,
    #[serde(alias = "video_metadata")]
    video_metadata: Raw<'a>,
}

/// A function's declaration, a call to it, or its result.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase", bound(deserialize = "'de: 'a"))]
pub(super) struct Function<'a> {
    pub(super) name: Text<'a>,
    pub(super) args: Raw<'a>,
    response: Raw<'a>,
    parts: List<TextOr<'a, Block<'a>>>,
    description: Text<'a>,
    parameters: Raw<'a>,
    #[serde(alias = "parameters_json_schema")]
    parameters_json_schema: Raw<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase", bound(deserialize = "'de: 'a"))]
struct Media<'a> {
    #[serde(alias = "mime_type")]
    mime_type: Text<'a>,
    #[serde(alias = "fileUri", alias = "file_uri")]
    data: Text<'a>,
}

pub(super) fn view(request: &str) -> Result<Prompt, DialectError> {
    let body: Body<'_, Contents<'_>> = json::parse(request, "the request")?;
    let mut prompt = Prompt::default();
    for content in body.turns.ok_or_else(|| view::missing("contents"))? {
        let role = match &content {
            TextOr::Object(content) => view::role(&content.role),
            TextOr::Text(_) => valite_core::Role::User,
        };
        let parts = content_parts(&mut prompt, content);
        prompt.messages.push(view::message(role, parts));
    }
    for (key, value) in body.fields {
        match &*camel_case(&key) {
            _ if value.is_blank() => {}
            "systemInstruction" => {
                let contents = value.parse::<Contents<'_>>(&key)?.into_iter();
                let parts =
                    contents.flat_map(|content| content_parts(&mut prompt, content)).collect();
                view::instruct(&mut prompt, parts);
            }
            "generationConfig" => generation_config(&mut prompt, value),
            "tools" => tools(&mut prompt, value)?,
            "toolConfig" => prompt.tool_choice = tool_choice(value),
            "cachedContent" => view::forbid(&mut prompt, view::STORED_CONTEXT),
            "generationOutputConfig" => view::forbid(&mut prompt, WRITES_TO_BUCKET),
            _ => view::common(&mut prompt, &key, value),
        }
    }
    if let Some(name) = prompt.model.as_ref().and_then(|model| model.strip_prefix("models/")) {
        prompt.model = Some(name.to_owned());
    }
    Ok(prompt)
}

const WRITES_TO_BUCKET: &str = "a replay would write its output to a storage bucket";

fn get<'a>(object: Raw<'a>, name: &str) -> Raw<'a> {
    let field = object.fields().into_iter().find(|(key, _)| camel_case(key) == name);
    field.map(|(_, value)| value).unwrap_or_default()
}

fn generation_config(prompt: &mut Prompt, config: Raw<'_>) {
    const PARENT: &str = "generationConfig";
    for (key, value) in config.fields() {
        match &*camel_case(&key) {
            "responseMimeType" => match &*value.text() {
                "application/json" if prompt.format == Format::Prose => {
                    prompt.format = Format::Json;
                }
                "application/json" | "text/plain" => {}
                _ => view::other(prompt, PARENT, &key),
            },
            // The answer is then a bare word, and not JSON.
            "responseSchema" | "responseJsonSchema"
                if &*get(config, "responseMimeType").text() == "text/x.enum" =>
            {
                view::other(prompt, PARENT, &key);
            }
            "responseJsonSchema" => prompt.format = view::format(None, value, true),
            "responseSchema" => {
                if let Some(schema) = openapi::to_json_schema(value) {
                    prompt.format = Format::Schema { name: None, schema, strict: true };
                }
            }
            "thinkingConfig" => {
                for (key, value) in value.fields() {
                    match (&*camel_case(&key), value.whole()) {
                        ("thinkingBudget", Some(0)) => {
                            prompt.settings.reasoning_effort = Some("none".into());
                        }
                        ("thinkingBudget", budget @ Some(_)) => {
                            prompt.settings.reasoning_budget = budget;
                        }
                        (key, _) => {
                            view::setting(prompt, "generationConfig.thinkingConfig", key, value);
                        }
                    }
                }
            }
            "responseModalities" => {
                let kinds = value.parse::<List<Text<'_>>>(&key).unwrap_or_default();
                if !kinds.into_iter().all(|kind| kind.eq_ignore_ascii_case("text")) {
                    view::other(prompt, PARENT, &key);
                }
            }
            "generationOutputConfig" => view::forbid(prompt, WRITES_TO_BUCKET),
            key => view::setting(prompt, PARENT, key, value),
        }
    }
}

fn tools(prompt: &mut Prompt, tools: Raw<'_>) -> Result<(), DialectError> {
    for tool in tools.parse::<List<Body<'_, json::NoTurns>>>("tools")? {
        for (kind, value) in tool.fields {
            match &*camel_case(&kind) {
                "functionDeclarations" => {
                    for function in value.parse::<List<Function<'_>>>(&kind)? {
                        let mut tool = view::tool(
                            function.name,
                            function.description,
                            function.parameters_json_schema,
                        );
                        tool.parameters = tool
                            .parameters
                            .or_else(|| openapi::to_json_schema(function.parameters));
                        prompt.tools.push(tool);
                    }
                }
                "mcpServers" => view::forbid(prompt, view::MCP_SERVER),
                _ => view::forbid(prompt, view::HOSTED_TOOL),
            }
        }
    }
    Ok(())
}

fn tool_choice(config: Raw<'_>) -> ToolChoice {
    let config = get(config, "functionCallingConfig");
    let names: List<Text<'_>> =
        get(config, "allowedFunctionNames").parse("names").unwrap_or_default();
    match (&*config.get("mode").text().to_ascii_lowercase(), &names.0[..]) {
        ("any", [name]) => ToolChoice::Named(name.to_string()),
        ("any", _) => ToolChoice::Required,
        ("none", _) => ToolChoice::Forbidden,
        _ => ToolChoice::Auto,
    }
}

fn content_parts(prompt: &mut Prompt, content: TextOr<'_, Content<'_>>) -> Vec<Part> {
    match content {
        TextOr::Text(text) => vec![Part::Text(text.into_string())],
        TextOr::Object(content) => {
            let mut parts = Vec::from_iter(content.text.non_empty().map(Part::Text));
            add_parts(&mut parts, prompt, content.parts);
            parts
        }
    }
}

fn add_parts(to: &mut Vec<Part>, prompt: &mut Prompt, blocks: List<TextOr<'_, Block<'_>>>) {
    for block in blocks {
        let block = match block {
            TextOr::Text(text) => Block { text: Some(text), ..Block::default() },
            TextOr::Object(block) if block.thought.is_true() => continue,
            TextOr::Object(block) => block,
        };
        if !block.video_metadata.is_null() {
            view::other(prompt, "", "videoMetadata");
        }
        if let Some(call) = block.function_call {
            to.push(Part::ToolCall(view::tool_call(call.name, call.args)));
        } else if let Some(result) = block.function_response {
            to.push(Part::ToolResult(result.response.text_or_json()));
            add_parts(to, prompt, result.parts);
        } else if let Some(media) = block.inline_data {
            to.push(Part::Attachment(media.inline()));
        } else if let Some(media) = block.file_data {
            let linked = view::linked(view::kind_of(&media.mime_type), &media.data, None);
            to.push(Part::Attachment(Attachment {
                media_type: media.mime_type.non_empty(),
                ..linked
            }));
        } else if let Some(text) = block.text {
            to.push(Part::Text(text.into_string()));
        } else if !(block.executable_code.is_null() && block.code_execution_result.is_null()) {
            to.push(view::unknown_part("executableCode"));
        } else if !(block.tool_call.is_null() && block.tool_response.is_null()) {
            to.push(view::unknown_part("toolCall"));
        } else if block.thought_signature.is_null() {
            to.push(view::unknown_part("unknown"));
        }
    }
}

impl Media<'_> {
    fn inline(self) -> Attachment {
        // Google's SDKs write the URL-safe alphabet, which no other API takes.
        let mut data = self.data.replace('-', "+").replace('_', "/");
        data.push_str(&"=".repeat(data.len().next_multiple_of(4) - data.len()));
        let kind = view::kind_of(&self.mime_type);
        Attachment {
            kind,
            media_type: self.mime_type.non_empty(),
            name: None,
            location: Location::Inline(data),
        }
    }
}
