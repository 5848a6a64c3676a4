use serde::Deserialize;
use valite_core::{Message, Prompt, Role, dialect::DialectError, prompt::Part};

use crate::dialect::{
    json::{self, Body, List, Raw, Text, Turns},
    openai::view::{self as openai, Content},
    view,
};

#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
struct Turn<'a> {
    role: Text<'a>,
    name: Text<'a>,
    content: Content<'a>,
    refusal: Text<'a>,
    tool_calls: List<Call<'a>>,
    function_call: Option<Function<'a>>,
    audio: Raw<'a>,
    /// Where Ollama takes pictures, and routers return them.
    images: Raw<'a>,
}

impl Turns for Vec<Turn<'_>> {
    const KEY: Option<&'static str> = Some("messages");
}

#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
pub(super) struct Call<'a> {
    pub(super) index: Raw<'a>,
    pub(super) id: Text<'a>,
    pub(super) function: Option<Function<'a>>,
    pub(super) custom: Option<Function<'a>>,
}

#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
pub(super) struct Function<'a> {
    pub(super) name: Text<'a>,
    #[serde(alias = "input")]
    pub(super) arguments: Raw<'a>,
}

impl Function<'_> {
    /// Programs in Go write an absent call as one with empty fields.
    pub(super) fn is_present(&self) -> bool {
        !(self.name.is_empty() && self.arguments.is_blank())
    }
}

pub(super) fn view(request: &str) -> Result<Prompt, DialectError> {
    let body: Body<'_, Vec<Turn<'_>>> = json::parse(request, "the request")?;
    let mut prompt = Prompt::default();
    let turns = body.turns.ok_or_else(|| view::missing("messages"))?;
    prompt.messages = turns.into_iter().map(|turn| turn.message(&mut prompt)).collect();
    for (key, value) in body.fields {
        match &*key {
            "response_format" => openai::format(&mut prompt, &key, value),
            key => openai::field(&mut prompt, key, value)?,
        }
    }
    Ok(prompt)
}

impl Turn<'_> {
    fn message(self, prompt: &mut Prompt) -> Message {
        let role = view::role(&self.role);
        let mut parts = openai::parts(prompt, self.content);
        if !self.images.is_blank() {
            parts.push(view::unknown_part("images"));
        }
        if role == Role::Tool {
            return Message { role, parts: view::tool_result(parts) };
        }
        if !self.name.is_empty() {
            view::other(prompt, "messages", "name");
        }
        if !self.audio.get("id").is_blank() {
            view::forbid(prompt, view::STORED_CONTEXT);
        }
        parts.extend(self.refusal.non_empty().map(Part::Text));
        let calls = self.tool_calls.into_iter().flat_map(|call| [call.function, call.custom]);
        let calls = calls.chain([self.function_call]).flatten().filter(Function::is_present);
        parts.extend(calls.map(|call| Part::ToolCall(view::tool_call(call.name, call.arguments))));
        Message { role, parts }
    }
}
