use serde::Deserialize;
use valite_core::{
    Prompt,
    dialect::DialectError,
    prompt::{Attachment, AttachmentKind, Location, Part, ToolChoice},
};

use crate::dialect::{
    json::{self, Body, List, Raw, Text, TextOr, Turns},
    view,
};

type Content<'a> = List<TextOr<'a, Block<'a>>>;

#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
struct Turn<'a> {
    role: Text<'a>,
    content: Content<'a>,
}

impl Turns for Vec<Turn<'_>> {
    const KEY: Option<&'static str> = Some("messages");
}

#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
struct Block<'a> {
    r#type: Text<'a>,
    text: Text<'a>,
    name: Text<'a>,
    title: Text<'a>,
    context: Text<'a>,
    input: Raw<'a>,
    content: Content<'a>,
    source: TextOr<'a, Box<Source<'a>>>,
    citations: Raw<'a>,
    cache_control: Raw<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
struct Source<'a> {
    r#type: Text<'a>,
    media_type: Text<'a>,
    #[serde(alias = "url", alias = "file_id")]
    data: Text<'a>,
    content: Content<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
struct Tool<'a> {
    r#type: Text<'a>,
    name: Text<'a>,
    description: Text<'a>,
    input_schema: Raw<'a>,
}

pub(super) fn view(request: &str) -> Result<Prompt, DialectError> {
    let body: Body<'_, Vec<Turn<'_>>> = json::parse(request, "the request")?;
    let mut prompt = Prompt::default();
    for turn in body.turns.ok_or_else(|| view::missing("messages"))? {
        let parts = parts(&mut prompt, turn.content);
        prompt.messages.push(view::message(view::role(&turn.role), parts));
    }
    for (key, value) in body.fields {
        field(&mut prompt, &key, value)?;
    }
    Ok(prompt)
}

fn field(prompt: &mut Prompt, key: &str, value: Raw<'_>) -> Result<(), DialectError> {
    match key {
        _ if value.is_blank() => {}
        "system" => {
            let parts = parts(prompt, value.parse(key)?);
            view::instruct(prompt, parts);
        }
        "tools" => {
            for tool in value.parse::<List<Tool<'_>>>(key)? {
                if matches!(&*tool.r#type, "" | "custom") {
                    prompt.tools.push(view::tool(tool.name, tool.description, tool.input_schema));
                } else {
                    view::forbid(prompt, view::HOSTED_TOOL);
                }
            }
        }
        "tool_choice" => {
            prompt.tool_choice = match &*value.get("type").text() {
                "any" => ToolChoice::Required,
                "none" => ToolChoice::Forbidden,
                "tool" => ToolChoice::Named(value.get("name").text().into_string()),
                _ => ToolChoice::Auto,
            };
        }
        "output_format" => prompt.format = view::format(None, value.get("schema"), true),
        "output_config" => {
            for (name, value) in value.fields() {
                match &*name {
                    "format" => field(prompt, "output_format", value)?,
                    name => view::setting(prompt, key, name, value),
                }
            }
        }
        "thread" if &*value.get("type").text() != "create" => {
            view::forbid(prompt, view::STORED_CONTEXT);
        }
        "anthropic_version" => {}
        _ => view::common(prompt, key, value),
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
        if !self.cache_control.is_null() {
            view::other(prompt, "", "cache_control");
        }
        if self.citations.get("enabled").is_true() {
            view::other(prompt, "", "citations");
        }
        match (&*self.r#type, self.source) {
            ("text" | "", _) => to.push(Part::Text(self.text.into_string())),
            ("thinking" | "redacted_thinking", _) => {}
            ("tool_use", _) => to.push(Part::ToolCall(view::tool_call(self.name, self.input))),
            ("tool_result", _) => to.extend(view::tool_result(parts(prompt, self.content))),
            ("image", TextOr::Object(source)) => {
                source.add_to(to, prompt, AttachmentKind::Image, None);
            }
            ("document", TextOr::Object(source)) => {
                to.extend(self.context.non_empty().map(Part::Text));
                source.add_to(to, prompt, AttachmentKind::Document, self.title.non_empty());
            }
            (kind, _) => {
                if kind == "container_upload" {
                    view::forbid(prompt, view::CONTAINER);
                }
                to.push(view::unknown_part(kind));
            }
        }
    }
}

impl Source<'_> {
    fn add_to(
        self,
        to: &mut Vec<Part>,
        prompt: &mut Prompt,
        kind: AttachmentKind,
        name: Option<String>,
    ) {
        let mut media_type = self.media_type.non_empty();
        let location = match &*self.r#type {
            "text" | "content" => {
                to.extend(name.into_iter().chain(self.data.non_empty()).map(Part::Text));
                return to.extend(parts(prompt, self.content));
            }
            "base64" => Location::Inline,
            "url" => Location::Url,
            _ => Location::Uploaded,
        };
        if kind == AttachmentKind::Document && &*self.r#type == "url" {
            media_type = Some("application/pdf".to_owned());
        }
        let location = location(self.data.into_string());
        to.push(Part::Attachment(Attachment { kind, media_type, name, location }));
    }
}
