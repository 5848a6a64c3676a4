//! Reads messages in any framework's shape, and writes them as OpenAI Chat messages.

use serde_json::{Value, json};
use valite_core::ToolCall;

use crate::import::fields::{Fields, as_text, decoded, is_set, items};

pub(super) const INSTRUCTIONS: &str = "system|instructions|system_instruction|systemInstruction";
pub(super) const MAX_WRAPPERS: u8 = 6;
const TOOL_CALLS: &str = "tool_calls|toolCalls|additional_kwargs/tool_calls|function_call|\
    additional_kwargs/function_call";

const CUT: &str = "the logged messages are cut off; raise the logger's limit on the length of a \
    value, such as `OTEL_ATTRIBUTE_VALUE_LENGTH_LIMIT`";
const LOST_PART: &str = "the log left out an attachment or other content; capture natively";
const LOST_TURNS: &str = "the log lacks earlier turns of the conversation; log the whole history";

/// The pieces of one turn.
#[derive(Default)]
pub(super) struct Turn {
    pub(super) content: Vec<Value>,
    /// Each call with its id, where the log has one.
    pub(super) calls: Vec<(Option<String>, ToolCall)>,
    results: Vec<ToolResult>,
    has_lost_part: bool,
}

struct ToolResult {
    id: Option<String>,
    name: Option<String>,
    text: String,
}

impl Turn {
    pub(super) fn read(message: &Value) -> Self {
        let mut turn = Self::default();
        let content = ["content", "parts", "contents"].iter().map(|name| &message[name]);
        match content.into_iter().find(|content| !content.is_null()) {
            _ if role(message).is_none() && is_part(message) => turn.add(message),
            Some(content) if is_parts(content) => items(content).iter().for_each(|p| turn.add(p)),
            Some(content) if is_set(content) || content.is_string() => turn.say(&as_text(content)),
            _ => {}
        }
        // LangChain repeats in `tool_calls` what the content already holds.
        if turn.calls.is_empty() {
            for call in items(&message.json(TOOL_CALLS)) {
                turn.call(call);
            }
        }
        turn
    }

    fn add(&mut self, part: &Value) {
        let kind = part["type"].as_str().unwrap_or_default().replace('-', "_");
        let call = part.pick("function_call|functionCall|toolUse");
        let result = part.pick("function_response|functionResponse|toolResult");
        match &*kind {
            _ if part.is("thought", "true") || part.has("reasoningContent") => {}
            "reasoning" | "thinking" | "redacted_thinking" => {}
            "tool_call" | "tool_use" | "function_call" => self.call(part),
            "tool_call_response" | "tool_result" | "function_call_output" => self.result(part),
            "text" | "input_text" | "output_text" | "refusal" => {
                let texts = ["text", "content", "refusal"].map(|name| &part[name]);
                self.say(&texts.map(as_text).concat());
            }
            "file" if part.has("file/file_data") => self.content.push(part.clone()),
            "input_audio" if part.has("input_audio/data") => self.content.push(part.clone()),
            _ if !call.is_null() => self.call(call),
            _ if !result.is_null() => self.result(result),
            "" if part.has("toolName") => self.call(part),
            "" if part.is_string() => self.say(&as_text(part)),
            "" if !part["text"].is_null() => self.say(&as_text(&part["text"])),
            _ => match image(part) {
                Some(image) => self.content.push(json!({"type": "image_url", "image_url": image})),
                None => self.has_lost_part = true,
            },
        }
    }

    fn say(&mut self, text: &str) {
        self.content.push(json!({"type": "text", "text": text}));
    }

    fn call(&mut self, call: &Value) {
        let arguments = call.pick("function/arguments|function.arguments|arguments|args|input");
        let tool = ToolCall {
            name: call.text("function/name|function.name|name|toolName").unwrap_or_default(),
            arguments: if arguments.is_null() { "{}".into() } else { as_text(arguments) },
        };
        self.calls.push((call.text("call_id|toolCallId|toolUseId|id"), tool));
    }

    fn result(&mut self, result: &Value) {
        let names = ["response", "result", "output", "content"];
        let value = names.iter().map(|name| &result[name]).find(|value| !value.is_null());
        let text = match value.unwrap_or(&Value::Null) {
            // The Vercel AI SDK wraps a result with its type.
            value if result.has("toolCallId") && value.has("type") => as_text(&value["value"]),
            value => self.result_text(value),
        };
        let id = result.text("call_id|tool_call_id|toolCallId|tool_use_id|toolUseId|id");
        self.results.push(ToolResult { id, name: result.text("name|toolName"), text });
    }

    fn result_text(&mut self, value: &Value) -> String {
        if !value.is_array() || !is_parts(value) {
            return as_text(value);
        }
        let mut inner = Self::default();
        for part in items(value) {
            inner.add(part);
        }
        self.has_lost_part |=
            inner.has_lost_part || inner.content.iter().any(|p| p["type"] != "text");
        inner.text()
    }

    pub(super) fn text(&self) -> String {
        self.content.iter().filter_map(|part| part["text"].as_str()).collect()
    }
}

/// An image as Chat takes it, if the log kept its address or bytes.
fn image(part: &Value) -> Option<Value> {
    let holder =
        Some(part.pick("inline_data|inlineData|source")).filter(|holder| holder.is_object());
    let holder = holder.unwrap_or(part);
    let media = holder.text("mime_type|mimeType|media_type|mediaType").unwrap_or_default();
    let kinds = [part.text("type"), part.text("modality"), Some(media.clone())];
    kinds.iter().flatten().find(|kind| kind.contains("image"))?;
    let found =
        holder.text("image_url/url|image_url|image.image.url|url|uri|image|data|content")?;
    let url = match found {
        url if url.starts_with("http") || url.starts_with("data:") => url,
        bytes if media.starts_with("image/") && !bytes.contains([':', '<', ' ']) => {
            format!("data:{media};base64,{bytes}")
        }
        _ => return None,
    };
    Some(match part.text("image_url/detail|detail") {
        Some(detail) => json!({"url": url, "detail": detail}),
        None => json!({"url": url}),
    })
}

/// Whether this is a piece of a message, and not the application's own JSON.
pub(super) fn is_part(value: &Value) -> bool {
    const KINDS: &str = "text input_text output_text refusal image image_url input_image file \
        input_file document audio input_audio video blob uri reasoning thinking redacted_thinking \
        tool_call tool-call tool_use function_call tool_call_response tool-result tool_result \
        function_call_output item_reference";
    const UNTYPED: &str = "function_call|functionCall|function_response|functionResponse|toolUse|\
        toolResult|toolCallId|inline_data|inlineData|file_data|fileData|reasoningContent|\
        image/source|document/source";
    let only_text = |(name, value): (&String, &Value)| {
        name == "text" || name.starts_with("thought") || value.is_null()
    };
    match value["type"].as_str() {
        Some(kind) => KINDS.split(' ').any(|known| known == kind) || kind.ends_with("_call"),
        None if value["text"].is_string() => value.as_object().into_iter().flatten().all(only_text),
        None => value.has(UNTYPED),
    }
}

pub(in crate::import) fn is_parts(content: &Value) -> bool {
    content.as_array().is_some_and(|parts| parts.iter().any(is_part))
}

pub(super) fn role(message: &Value) -> Option<String> {
    let kind =
        message.text("type").filter(|kind| ["human", "ai", "system", "tool"].contains(&&**kind));
    let role = message.text("role").or(kind)?;
    Some(match &*role.to_ascii_lowercase() {
        "human" | "user" => "user".into(),
        "ai" | "model" | "assistant" => "assistant".into(),
        known @ ("system" | "developer" | "tool") => known.into(),
        _ => role,
    })
}

#[derive(Default)]
pub(super) struct Conversation {
    messages: Vec<Value>,
    /// Tool definitions that were logged among the messages.
    tools: Vec<Value>,
    /// The id and name of each call that has no result yet.
    awaited: Vec<(String, String)>,
    /// Why the conversation is not whole.
    gap: Option<&'static str>,
}

impl Conversation {
    pub(super) fn instruct(&mut self, system: Option<&Value>) {
        let Some(system) = system else { return };
        let whole = decoded(system);
        let content = [whole.pick("parts"), &whole].into_iter().find(|parts| is_parts(parts));
        self.add(&json!({"role": "system", "content": content.unwrap_or(system)}));
    }

    /// Reads the messages inside at most so many `wrappers`.
    pub(super) fn read(&mut self, logged: &Value, wrappers: u8) {
        let Some(wrappers) = wrappers.checked_sub(1) else { return };
        let input = decoded(logged);
        let inner = input.pick("messages|contents|input|prompt|kwargs/messages");
        match &*input {
            Value::Object(_) if role(&input).is_none() && !inner.is_null() => {
                self.read(inner, wrappers);
            }
            Value::Array(batch) if batch.len() == 1 && !batch[0].is_object() => {
                self.read(&batch[0], wrappers);
            }
            Value::String(text) if text.starts_with("[{") || text.starts_with("{\"") => {
                self.gap = Some(CUT);
                self.add(&json!({"role": "user", "content": text}));
            }
            Value::String(text) => self.read_text(text),
            list => {
                let messages = items(list).iter().map(|item| match item.pick("kwargs|message") {
                    Value::Null => item,
                    wrapped => wrapped,
                });
                let messages: Vec<_> = messages.map(decoded).collect();
                // Anything else is the application's own arguments, and not what the model saw.
                if messages.iter().any(|it| role(it).is_some() || is_part(it) || it.has("parts")) {
                    for message in &messages {
                        self.add(message);
                    }
                }
            }
        }
    }

    /// A prompt, or a conversation that was flattened to `role: text` lines.
    fn read_text(&mut self, text: &str) {
        fn opening(line: &str) -> Option<(&str, &str)> {
            line.split_once(": ").filter(|(role, _)| ["system", "user", "assistant"].contains(role))
        }
        let is_flattened = opening(text).is_some();
        let mut turns: Vec<(&str, String)> = Vec::new();
        for line in text.split('\n') {
            match (opening(line).filter(|_| is_flattened), turns.last_mut()) {
                (Some((role, text)), _) => turns.push((role, text.into())),
                (None, Some((_, text))) => text.extend(["\n", line]),
                (None, None) => turns.push(("user", line.into())),
            }
        }
        for (role, text) in turns.iter().filter(|_| !text.is_empty()) {
            self.add(&json!({"role": role, "content": text}));
        }
    }

    fn add(&mut self, message: &Value) {
        let role = role(message);
        let answers_call = message.has("tool_call_id");
        let content = &message["content"];
        if role.as_deref() == Some("tool") && !answers_call && is_definition(&decoded(content)) {
            self.tools.push(decoded(content).into_owned());
            return;
        }
        let mut turn = Turn::read(message);
        // LangChain may give a result its tool's name as the role.
        let named = role.clone().filter(|role| self.awaited.iter().any(|(_, name)| name == role));
        let is_result = answers_call || matches!(role.as_deref(), Some("tool" | "function"));
        if (is_result || named.is_some()) && turn.results.is_empty() {
            let text = if content.is_null() { turn.text() } else { turn.result_text(content) };
            let (id, name) = (message.text("tool_call_id"), message.text("name").or(named));
            turn = Turn { has_lost_part: turn.has_lost_part, ..Turn::default() };
            turn.results.push(ToolResult { id, name, text });
        }
        let is_blank = turn.content.is_empty() && turn.calls.is_empty();
        let is_lost = is_blank && turn.results.is_empty() && role.as_deref() == Some("user");
        if turn.has_lost_part || is_lost {
            self.gap = self.gap.or(Some(LOST_PART));
        }
        for result in std::mem::take(&mut turn.results) {
            self.add_result(result);
        }
        match role.as_deref() {
            _ if is_blank && !is_lost => {}
            _ if !turn.calls.is_empty() => self.add_turn("assistant", turn, role.is_none()),
            Some(role @ ("system" | "developer" | "assistant")) => self.add_turn(role, turn, false),
            _ => self.add_turn("user", turn, false),
        }
    }

    /// `continues` is for APIs that log each of a turn's calls as an item of its own.
    fn add_turn(&mut self, role: &str, turn: Turn, continues: bool) {
        if !(continues && self.messages.last().is_some_and(|last| last["role"] == role)) {
            let content = match &turn.content[..] {
                _ if !turn.calls.is_empty() && turn.text().is_empty() => Value::Null,
                [] => "".into(),
                [part] if part["type"] == "text" => part["text"].clone(),
                parts => parts.into(),
            };
            self.messages.push(json!({"role": role, "content": content}));
        }
        let position = self.messages.len();
        let Some(message) = self.messages.last_mut() else { return };
        let mut calls = items(&message["tool_calls"]).to_vec();
        for (id, ToolCall { name, arguments }) in turn.calls {
            let id = id.unwrap_or_else(|| format!("call_{position}_{}", calls.len()));
            let function = json!({"name": name, "arguments": arguments});
            calls.push(json!({"id": id, "type": "function", "function": function}));
            self.awaited.push((id, name));
        }
        if !calls.is_empty() {
            message["tool_calls"] = calls.into();
        }
    }

    /// A result answers the call with its id, else the first with its name, else the first.
    fn add_result(&mut self, ToolResult { id, name, text }: ToolResult) {
        let by_id = self.awaited.iter().position(|call| Some(&call.0) == id.as_ref());
        let by_name = self.awaited.iter().position(|call| Some(&call.1) == name.as_ref());
        let id = if self.awaited.is_empty() {
            self.gap = self.gap.or(Some(LOST_TURNS));
            id.unwrap_or_default()
        } else {
            self.awaited.remove(by_id.or(by_name).unwrap_or(0)).0
        };
        self.messages.push(json!({"role": "tool", "tool_call_id": id, "content": text}));
    }

    /// The messages, the tools found among them, and why they are not whole.
    pub(super) fn finish(self) -> (Vec<Value>, Vec<Value>, Option<&'static str>) {
        (self.messages, self.tools, self.gap)
    }
}

fn is_definition(content: &Value) -> bool {
    content.has("function/name|function_declarations")
        || content.has("name") && content.has("input_schema|parameters/type")
}
