use serde::Deserialize;
use valite_core::{
    Prompt,
    dialect::DialectError,
    prompt::{Attachment, AttachmentKind, Location, Part, ToolChoice},
};

use crate::dialect::{
    json::{self, Body, List, Raw, Text, TextOr, Turns},
    media, view,
};

pub(super) type Content<'a> = List<TextOr<'a, Block<'a>>>;

#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
pub(super) struct Turn<'a> {
    role: Text<'a>,
    pub(super) content: Content<'a>,
}

impl Turns for Vec<Turn<'_>> {
    const KEY: Option<&'static str> = Some("messages");
}

/// One of its fields is set, and says what the block is.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase", bound(deserialize = "'de: 'a"))]
pub(super) struct Block<'a> {
    pub(super) text: Option<Text<'a>>,
    pub(super) tool_use: Option<Box<ToolUse<'a>>>,
    pub(super) citations_content: Option<Turn<'a>>,
    pub(super) reasoning_content: Raw<'a>,
    tool_result: Option<Turn<'a>>,
    json: Raw<'a>,
    image: Option<Box<Media<'a>>>,
    document: Option<Box<Media<'a>>>,
    video: Option<Box<Media<'a>>>,
    audio: Option<Box<Media<'a>>>,
    guard_content: Raw<'a>,
    cache_point: Raw<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
pub(super) struct ToolUse<'a> {
    pub(super) r#type: Text<'a>,
    pub(super) name: Text<'a>,
    pub(super) input: Raw<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
struct Media<'a> {
    format: Text<'a>,
    name: Text<'a>,
    context: Text<'a>,
    citations: Raw<'a>,
    source: Source<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase", bound(deserialize = "'de: 'a"))]
struct Source<'a> {
    bytes: Raw<'a>,
    s3_location: Raw<'a>,
    text: Text<'a>,
    content: Content<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase", bound(deserialize = "'de: 'a"))]
struct Tool<'a> {
    tool_spec: Option<ToolSpec<'a>>,
    cache_point: Raw<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase", bound(deserialize = "'de: 'a"))]
struct ToolSpec<'a> {
    name: Text<'a>,
    description: Text<'a>,
    input_schema: Raw<'a>,
}

pub(super) fn view(request: &str) -> Result<Prompt, DialectError> {
    let body: Body<'_, Vec<Turn<'_>>> = json::parse(request, "the request")?;
    let mut prompt = Prompt::default();
    let has_messages = body.turns.is_some();
    for turn in body.turns.unwrap_or_default() {
        let parts = parts(&mut prompt, turn.content);
        prompt.messages.push(view::message(view::role(&turn.role), parts));
    }
    for (key, value) in body.fields {
        match &*key {
            "system" => {
                let parts = parts(&mut prompt, value.parse(&key)?);
                view::instruct(&mut prompt, parts);
            }
            "inferenceConfig" => view::settings(&mut prompt, &key, value),
            "additionalModelRequestFields" => model_fields(&mut prompt, &key, value),
            "outputConfig" => output_config(&mut prompt, value),
            "toolConfig" => tool_config(&mut prompt, value)?,
            "promptVariables" => view::forbid(&mut prompt, view::STORED_CONTEXT),
            key => view::common(&mut prompt, key, value),
        }
    }
    if !has_messages && prompt.unreplayable.is_none() {
        return Err(view::missing("messages"));
    }
    Ok(prompt)
}

/// Fields that Bedrock hands to the model unread, in that vendor's own terms.
fn model_fields(prompt: &mut Prompt, parent: &str, fields: Raw<'_>) {
    for (key, value) in fields.fields() {
        match &*key {
            _ if value.is_blank() => {}
            "tools" => view::forbid(prompt, view::HOSTED_TOOL),
            "mcp_servers" | "container" => view::common(prompt, &key, value),
            "inferenceConfig" | "output_config" => {
                view::settings(prompt, &format!("{parent}.{}", &*key), value);
            }
            "reasoning_config" if value.text().is_empty() => {
                view::setting(prompt, parent, "thinking", value);
            }
            "reasoning_config" => view::setting(prompt, parent, "effort", value),
            "reasoningConfig" => {
                view::setting(prompt, parent, "effort", value.get("maxReasoningEffort"));
            }
            key => view::setting(prompt, parent, key, value),
        }
    }
}

fn output_config(prompt: &mut Prompt, config: Raw<'_>) {
    for (key, value) in config.fields() {
        if &*key == "textFormat" {
            let definition = value.get("structure").get("jsonSchema");
            let name = definition.get("name").text().non_empty();
            prompt.format = view::format(name, definition.get("schema"), true);
        } else {
            view::setting(prompt, "outputConfig", &key, value);
        }
    }
}

fn tool_config(prompt: &mut Prompt, config: Raw<'_>) -> Result<(), DialectError> {
    for tool in config.get("tools").parse::<List<Tool<'_>>>("toolConfig.tools")? {
        match tool.tool_spec {
            Some(spec) => prompt.tools.push(view::tool(
                spec.name,
                spec.description,
                spec.input_schema.get("json"),
            )),
            None if tool.cache_point.is_null() => view::forbid(prompt, view::HOSTED_TOOL),
            None => {}
        }
    }
    let choice = config.get("toolChoice");
    if let Some(name) = choice.get("tool").get("name").text().non_empty() {
        prompt.tool_choice = ToolChoice::Named(name);
    } else if !choice.get("any").is_null() {
        prompt.tool_choice = ToolChoice::Required;
    }
    Ok(())
}

fn parts(prompt: &mut Prompt, content: Content<'_>) -> Vec<Part> {
    let mut parts = Vec::with_capacity(content.0.len());
    for block in content {
        match block {
            TextOr::Text(text) => parts.push(Part::Text(text.into_string())),
            TextOr::Object(block) => block.add_to(&mut parts, prompt),
        }
    }
    parts
}

impl Block<'_> {
    fn add_to(self, to: &mut Vec<Part>, prompt: &mut Prompt) {
        let media = [
            (AttachmentKind::Image, self.image),
            (AttachmentKind::Document, self.document),
            (AttachmentKind::Video, self.video),
            (AttachmentKind::Audio, self.audio),
        ];
        if let Some(text) = self.text {
            to.push(Part::Text(text.into_string()));
        } else if let Some((kind, media)) =
            media.into_iter().find_map(|(kind, media)| Some((kind, media?)))
        {
            media.add_to(to, prompt, kind);
        } else if let Some(call) = self.tool_use {
            to.push(Part::ToolCall(view::tool_call(call.name, call.input)));
        } else if let Some(result) = self.tool_result {
            to.extend(view::tool_result(parts(prompt, result.content)));
        } else if let Some(cited) = self.citations_content {
            to.extend(parts(prompt, cited.content));
        } else if !self.json.is_null() {
            to.push(Part::Text(self.json.json().to_owned()));
        } else if let Some(text) = self.guard_content.get("text").get("text").text().non_empty() {
            to.push(Part::Text(text));
        } else if !self.guard_content.get("image").is_null() {
            to.push(view::unknown_part("image"));
        } else if !self.cache_point.is_null() {
            view::other(prompt, "", "cachePoint");
        } else if self.reasoning_content.is_null() {
            to.push(view::unknown_part("unknown"));
        }
    }
}

impl Media<'_> {
    fn add_to(self, to: &mut Vec<Part>, prompt: &mut Prompt, kind: AttachmentKind) {
        if self.citations.get("enabled").is_true() {
            view::other(prompt, "", "citations");
        }
        to.extend(self.context.non_empty().map(Part::Text));
        let Source { bytes, s3_location, text, content } = self.source;
        if bytes.is_null() && s3_location.is_null() {
            to.extend(text.non_empty().map(Part::Text));
            return to.extend(parts(prompt, content));
        }
        let uploaded = || Location::Uploaded(s3_location.get("uri").text().into_string());
        let location = bytes.text().non_empty().map_or_else(uploaded, Location::Inline);
        let media_type = media::type_of_extension(&self.format).map(str::to_owned);
        to.push(Part::Attachment(Attachment {
            kind,
            media_type,
            name: self.name.non_empty(),
            location,
        }));
    }
}
