//! The parts of a request that Chat Completions and Responses write alike.

use serde::Deserialize;
use valite_core::{
    Prompt,
    dialect::DialectError,
    prompt::{Attachment, AttachmentKind, Format, Location, Part, ToolChoice},
};

use crate::dialect::{
    json::{List, Raw, Text, TextOr},
    media, view,
};

pub(super) type Content<'a> = List<TextOr<'a, Box<Block<'a>>>>;

#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
pub(super) struct Block<'a> {
    r#type: Text<'a>,
    text: Text<'a>,
    refusal: Text<'a>,
    #[serde(alias = "video_url", alias = "audio_url", alias = "document_url")]
    image_url: TextOr<'a, Link<'a>>,
    file_url: TextOr<'a, Link<'a>>,
    input_audio: TextOr<'a, Link<'a>>,
    file_data: Text<'a>,
    file_id: Text<'a>,
    filename: Text<'a>,
    file: Option<Box<Block<'a>>>,
    cache_control: Raw<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
struct Link<'a> {
    url: Text<'a>,
    detail: Text<'a>,
    data: Text<'a>,
    format: Text<'a>,
}

impl<'a> From<TextOr<'a, Link<'a>>> for Link<'a> {
    fn from(link: TextOr<'a, Self>) -> Self {
        match link {
            TextOr::Text(url) => Self { url, ..Self::default() },
            TextOr::Object(link) => link,
        }
    }
}

pub(super) fn parts(prompt: &mut Prompt, content: Content<'_>) -> Vec<Part> {
    let part = |block| match block {
        TextOr::Text(text) => Some(Part::Text(Text::into_string(text))),
        TextOr::Object(block) => Block::part(block, prompt),
    };
    let mut parts = Vec::with_capacity(content.0.len());
    parts.extend(content.into_iter().filter_map(part));
    parts
}

impl Block<'_> {
    fn part(self: Box<Self>, prompt: &mut Prompt) -> Option<Part> {
        if !self.cache_control.is_null() {
            view::other(prompt, "", "cache_control");
        }
        let kind = match &*self.r#type {
            "text" | "input_text" | "output_text" | "" => {
                return Some(Part::Text(self.text.into_string()));
            }
            "refusal" => return Some(Part::Text(self.refusal.into_string())),
            "thinking" | "redacted_thinking" | "reasoning_text" => return None,
            "image_url" | "input_image" => AttachmentKind::Image,
            "file" | "input_file" | "file_url" | "document_url" => AttachmentKind::Document,
            "input_audio" | "audio_url" => AttachmentKind::Audio,
            "video_url" => AttachmentKind::Video,
            other => return Some(view::unknown_part(other)),
        };
        Some(Part::Attachment(self.attachment(kind, prompt)))
    }

    fn attachment(self, kind: AttachmentKind, prompt: &mut Prompt) -> Attachment {
        if let Some(file) = self.file {
            return file.attachment(kind, prompt);
        }
        let name = self.filename.non_empty();
        let [image, file, audio] =
            [self.image_url, self.file_url, self.input_audio].map(Link::from);
        if !matches!(&*image.detail, "" | "auto") {
            view::other(prompt, "image_url", "detail");
        }
        let urls = [image.url, file.url, audio.url, audio.data, self.file_data];
        let given = urls.into_iter().find(|given| !given.is_empty()).unwrap_or_default();
        // Base64 has no colon, and every kind of URL has.
        if given.contains(':') {
            return view::linked(kind, &given, name);
        }
        let extension = name.as_deref().and_then(|name| name.rsplit('.').next());
        let media_type = media::type_of_extension(extension.unwrap_or(&audio.format));
        let data = given.non_empty();
        let location =
            data.map_or_else(|| Location::Uploaded(self.file_id.into_string()), Location::Inline);
        Attachment { kind, media_type: media_type.map(str::to_owned), name, location }
    }
}

/// A tool or a response format. Chat Completions nests the definition, and Responses does not.
#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
struct Definition<'a> {
    r#type: Text<'a>,
    name: Text<'a>,
    description: Text<'a>,
    #[serde(alias = "schema")]
    parameters: Raw<'a>,
    strict: Raw<'a>,
    #[serde(alias = "custom", alias = "json_schema")]
    function: Option<Box<Definition<'a>>>,
    tools: List<Definition<'a>>,
}

impl Definition<'_> {
    fn flattened(mut self) -> Self {
        match self.function.take() {
            Some(inner) => Self { r#type: self.r#type, ..*inner },
            None => self,
        }
    }

    fn offer(self, prompt: &mut Prompt) {
        let tool = self.flattened();
        match &*tool.r#type {
            "function" | "custom" | "" if !tool.name.is_empty() => {
                prompt.tools.push(view::tool(tool.name, tool.description, tool.parameters));
            }
            "namespace" => tool.tools.into_iter().for_each(|tool| tool.offer(prompt)),
            "mcp" => view::forbid(prompt, view::MCP_SERVER),
            _ => view::forbid(prompt, view::HOSTED_TOOL),
        }
    }
}

pub(super) fn tools(prompt: &mut Prompt, tools: Raw<'_>) -> Result<(), DialectError> {
    let tools: List<Definition<'_>> = tools.parse("tools")?;
    tools.into_iter().for_each(|tool| tool.offer(prompt));
    Ok(())
}

pub(super) fn format(prompt: &mut Prompt, name: &str, format: Raw<'_>) {
    let format = format.parse::<Definition<'_>>(name).unwrap_or_default().flattened();
    prompt.format = match &*format.r#type {
        "json_object" | "json_schema" => {
            if !format.description.is_empty() {
                view::other(prompt, name, "description");
            }
            view::format(format.name.non_empty(), format.parameters, format.strict.is_true())
        }
        "text" => Format::Prose,
        _ => return prompt.other_parameters.push(name.to_owned()),
    };
}

fn tool_choice(choice: Raw<'_>) -> ToolChoice {
    let nested = ["function", "custom", "allowed_tools"].map(|key| choice.get(key));
    let inner = nested.into_iter().find(|inner| !inner.is_null()).unwrap_or(choice);
    if let Some(name) = inner.get("name").text().non_empty() {
        return ToolChoice::Named(name);
    }
    let mode = inner.get("mode");
    match &*if mode.is_null() { choice.text() } else { mode.text() } {
        "none" => ToolChoice::Forbidden,
        "required" | "any" => ToolChoice::Required,
        _ => ToolChoice::Auto,
    }
}

/// Takes in a top-level field that both APIs, or the vendors that speak them, have.
pub(super) fn field(prompt: &mut Prompt, key: &str, value: Raw<'_>) -> Result<(), DialectError> {
    match key {
        _ if value.is_blank() => {}
        "tools" | "functions" => tools(prompt, value)?,
        "tool_choice" | "function_call" => prompt.tool_choice = tool_choice(value),
        "reasoning" => {
            for (key, value) in value.fields() {
                match &*key {
                    "max_tokens" => prompt.settings.reasoning_budget = value.whole(),
                    "enabled" if !value.is_true() => {
                        prompt.settings.reasoning_effort = Some("none".to_owned());
                    }
                    key => view::setting(prompt, "reasoning", key, value),
                }
            }
        }
        "web_search_options" | "plugins" | "search_parameters" | "search_settings"
        | "enable_search" | "compound_custom" | "data_sources" => {
            view::forbid(prompt, view::HOSTED_TOOL);
        }
        "conversation" => view::forbid(prompt, "a replay would add to a stored conversation"),
        "previous_response_id" | "prompt" | "preset" => view::forbid(prompt, view::STORED_CONTEXT),
        _ => view::common(prompt, key, value),
    }
    Ok(())
}
