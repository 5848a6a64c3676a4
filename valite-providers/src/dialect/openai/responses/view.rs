use serde::Deserialize;
use valite_core::{Message, Prompt, Role, dialect::DialectError, prompt::Part};

use crate::dialect::{
    json::{self, Body, List, Raw, Text, TextOr, Turns},
    openai::view::{self as openai, Content},
    view,
};

type Input<'a> = List<TextOr<'a, Item<'a>>>;

impl Turns for Input<'_> {
    const KEY: Option<&'static str> = Some("input");
}

#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
struct Item<'a> {
    r#type: Text<'a>,
    role: Text<'a>,
    content: Content<'a>,
    name: Text<'a>,
    #[serde(alias = "input")]
    arguments: Raw<'a>,
    output: Raw<'a>,
    tools: Raw<'a>,
}

pub(super) fn view(request: &str) -> Result<Prompt, DialectError> {
    let body: Body<'_, Input<'_>> = json::parse(request, "the request")?;
    let mut prompt = Prompt::default();
    let has_input = body.turns.is_some();
    for item in body.turns.unwrap_or_default() {
        match item {
            TextOr::Text(text) => {
                prompt.messages.push(Message::new(Role::User, text.into_string()));
            }
            TextOr::Object(item) => item.add_to(&mut prompt)?,
        }
    }
    for (key, value) in body.fields {
        match &*key {
            "instructions" if !value.is_blank() => {
                view::instruct(&mut prompt, vec![Part::Text(value.text_or_json())]);
            }
            "text" => {
                for (key, value) in value.fields() {
                    match &*key {
                        "format" => openai::format(&mut prompt, "text.format", value),
                        key => view::other(&mut prompt, "text", key),
                    }
                }
            }
            key => openai::field(&mut prompt, key, value)?,
        }
    }
    // A stored prompt or conversation can stand in for the input.
    if !has_input && prompt.messages.is_empty() && prompt.unreplayable.is_none() {
        return Err(view::missing("input"));
    }
    Ok(prompt)
}

impl Item<'_> {
    fn add_to(self, prompt: &mut Prompt) -> Result<(), DialectError> {
        let (role, parts) = match &*self.r#type {
            // A reference may be an id alone.
            "item_reference" | "" if self.role.is_empty() => {
                view::forbid(prompt, view::STORED_CONTEXT);
                return Ok(());
            }
            "message" | "" => (view::role(&self.role), openai::parts(prompt, self.content)),
            "reasoning" => return Ok(()),
            "function_call" | "custom_tool_call" => {
                (Role::Assistant, vec![Part::ToolCall(view::tool_call(self.name, self.arguments))])
            }
            "function_call_output" | "custom_tool_call_output" => {
                let parts = match self.output.parse("output") {
                    Ok(content) if self.output.json().starts_with('[') => {
                        openai::parts(prompt, content)
                    }
                    _ => vec![Part::Text(self.output.text_or_json())],
                };
                (Role::Tool, view::tool_result(parts))
            }
            "computer_call_output" => (Role::Assistant, vec![view::unknown_part("screenshot")]),
            kind => {
                if kind == "mcp_approval_response" {
                    view::forbid(prompt, view::MCP_SERVER);
                }
                // An item can offer tools of its own, and a hosted one may be among them.
                if kind != "mcp_list_tools" {
                    openai::tools(prompt, self.tools)?;
                }
                (Role::Assistant, vec![view::unknown_part(kind)])
            }
        };
        match prompt.messages.last_mut() {
            // The other APIs keep a turn's words and its tool calls in one message.
            Some(last)
                if last.role == Role::Assistant && matches!(parts[..], [Part::ToolCall(_)]) =>
            {
                last.parts.extend(parts);
            }
            _ => prompt.messages.push(Message { role, parts }),
        }
        Ok(())
    }
}
