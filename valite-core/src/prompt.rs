//! The neutral view of a request: what was asked, whichever API carried it.

use std::{borrow::Cow, sync::Arc};

use serde::{Deserialize, Serialize};

use crate::ToolCall;

/// A request in terms that every API shares. A [`Dialect`](crate::Dialect) derives it from a body.
#[derive(Clone, Debug, Default, Deserialize, PartialEq, Serialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Prompt {
    /// The model that the body names.
    pub model: Option<String>,
    /// The conversation so far, instructions included, in order.
    pub messages: Vec<Message>,
    /// The tools that the application offers to run.
    pub tools: Vec<Tool>,
    /// Whether the model must call one.
    pub tool_choice: ToolChoice,
    /// The form that the answer must take.
    pub format: Format,
    /// Limits and sampling.
    pub settings: Settings,
    /// Whether the body asks for a stream.
    pub stream: bool,
    /// The names of parameters that have no neutral form, so that a translation can report them.
    pub other_parameters: Vec<String>,
    /// Why this request cannot be sent again: it would run a hosted tool, say, or it leans on
    /// context that is kept at the provider.
    pub unreplayable: Option<String>,
}

impl Prompt {
    /// A request for prose, with default settings.
    pub fn new(messages: impl IntoIterator<Item = Message>) -> Self {
        Self { messages: messages.into_iter().collect(), ..Self::default() }
    }

    /// Every part of every message, in order.
    pub fn parts(&self) -> impl Iterator<Item = &Part> {
        self.messages.iter().flat_map(|message| &message.parts)
    }

    /// Whether tools are offered, or were used earlier in the conversation.
    pub fn uses_tools(&self) -> bool {
        !self.tools.is_empty()
            || self.parts().any(|part| matches!(part, Part::ToolCall(_) | Part::ToolResult(_)))
    }

    /// A rough count of input tokens, for estimates made before anything is sent.
    pub fn estimated_tokens(&self) -> u64 {
        const BYTES_PER_TOKEN: usize = 4;
        const BYTES_PER_MESSAGE: usize = 16;
        const BYTES_PER_ATTACHMENT: usize = 4000;
        let parts = self.parts().map(|part| match part {
            Part::Text(text) | Part::ToolResult(text) => text.len(),
            Part::ToolCall(call) => call.name.len() + call.arguments.len(),
            Part::Attachment(_) | Part::Other(_) => BYTES_PER_ATTACHMENT,
        });
        let schemas = self.tools.iter().filter_map(|tool| tool.parameters.as_ref());
        let schemas = schemas.chain(self.format.schema()).map(|schema| schema.as_str().len());
        let bytes = parts.chain(schemas).sum::<usize>() + self.messages.len() * BYTES_PER_MESSAGE;
        bytes.div_ceil(BYTES_PER_TOKEN) as u64
    }
}

/// One turn of a conversation.
#[derive(Clone, Debug, Deserialize, Eq, PartialEq, Serialize)]
pub struct Message {
    /// Who speaks.
    pub role: Role,
    /// What they say. Earlier reasoning is left out.
    pub parts: Vec<Part>,
}

impl Message {
    /// A turn of plain text.
    pub fn new(role: Role, text: impl Into<String>) -> Self {
        Self { role, parts: vec![Part::Text(text.into())] }
    }

    /// The text parts and tool results, with a line break between them.
    pub fn text(&self) -> Cow<'_, str> {
        let mut texts = self.parts.iter().filter_map(|part| match part {
            Part::Text(text) | Part::ToolResult(text) => Some(text.as_str()),
            _ => None,
        });
        let first = Cow::Borrowed(texts.next().unwrap_or_default());
        texts.fold(first, |joined, text| joined + "\n" + text)
    }

    /// The role and text alone, as commands and exports show a message.
    pub fn plain(&self) -> PlainMessage<'_> {
        PlainMessage { role: self.role, text: self.text() }
    }
}

/// A message as `{role, text}`.
#[derive(Clone, Debug, Deserialize, Eq, PartialEq, Serialize)]
pub struct PlainMessage<'a> {
    /// Who speaks.
    pub role: Role,
    /// See [`Message::text`].
    pub text: Cow<'a, str>,
}

/// Who speaks a message.
#[derive(Clone, Copy, Debug, Deserialize, Eq, Hash, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Role {
    /// The application's instructions, whether the API calls them system or developer.
    System,
    /// The user.
    User,
    /// The model.
    Assistant,
    /// A tool, answering the model.
    Tool,
}

impl Role {
    /// The name in JSON.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::System => "system",
            Self::User => "user",
            Self::Assistant => "assistant",
            Self::Tool => "tool",
        }
    }
}

/// A piece of a message.
#[derive(Clone, Debug, Deserialize, Eq, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Part {
    /// Text.
    Text(String),
    /// An image, document or recording.
    Attachment(Attachment),
    /// A tool call that the model made earlier.
    ToolCall(ToolCall),
    /// The text that a tool returned.
    ToolResult(String),
    /// Content with no neutral form, by the name that its API gives it. It cannot be translated.
    Other(String),
}

/// Content that is not text.
#[derive(Clone, Debug, Deserialize, Eq, PartialEq, Serialize)]
pub struct Attachment {
    /// What it is.
    pub kind: AttachmentKind,
    /// Its media type, such as `image/png`.
    pub media_type: Option<String>,
    /// Its file name.
    pub name: Option<String>,
    /// Where its bytes are.
    pub location: Location,
}

/// What an attachment is.
#[derive(Clone, Copy, Debug, Deserialize, Eq, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum AttachmentKind {
    /// A picture.
    Image,
    /// A PDF or another file.
    Document,
    /// Sound.
    Audio,
    /// A film.
    Video,
}

/// Where an attachment's bytes are.
#[derive(Clone, Debug, Deserialize, Eq, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Location {
    /// In the request, in Base64.
    Inline(String),
    /// At an address that any provider can fetch.
    Url(String),
    /// In one account at one provider, under this id.
    Uploaded(String),
}

/// A tool that the application offers to run.
#[derive(Clone, Debug, Default, Deserialize, Eq, PartialEq, Serialize)]
pub struct Tool {
    /// Its name.
    pub name: String,
    /// What it is for.
    pub description: Option<String>,
    /// The schema of its arguments. Without one, any arguments are accepted, JSON or not.
    pub parameters: Option<Schema>,
}

/// Whether the model must call a tool.
#[derive(Clone, Debug, Default, Deserialize, Eq, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum ToolChoice {
    /// It may.
    #[default]
    Auto,
    /// It must not.
    Forbidden,
    /// It must call some tool.
    Required,
    /// It must call this one.
    Named(String),
}

/// The form that an answer must take.
#[derive(Clone, Debug, Default, Deserialize, Eq, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Format {
    /// Any text.
    #[default]
    Prose,
    /// Any JSON.
    Json,
    /// JSON that fits a schema.
    Schema {
        /// The schema's name, where the API has one.
        name: Option<String>,
        /// The schema.
        schema: Schema,
        /// Whether the provider was asked to enforce it.
        strict: bool,
    },
}

impl Format {
    /// The schema, if there is one.
    pub fn schema(&self) -> Option<&Schema> {
        match self {
            Self::Schema { schema, .. } => Some(schema),
            Self::Prose | Self::Json => None,
        }
    }
}

/// The text of a JSON Schema. It stays text until it is needed, and so keeps its key order.
#[derive(Clone, Debug, Deserialize, Eq, Hash, PartialEq, Serialize)]
#[serde(transparent)]
pub struct Schema(Arc<str>);

impl Schema {
    /// Wraps JSON text.
    pub fn new(json: impl Into<Arc<str>>) -> Self {
        Self(json.into())
    }

    /// The JSON text.
    pub fn as_str(&self) -> &str {
        &self.0
    }
}

/// Limits and sampling. Whatever is left out is the model's own default.
#[derive(Clone, Debug, Default, Deserialize, PartialEq, Serialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Settings {
    /// The most output tokens, reasoning included.
    pub max_output_tokens: Option<u64>,
    /// The sampling temperature.
    pub temperature: Option<f64>,
    /// The probability mass sampled from.
    pub top_p: Option<f64>,
    /// The number of tokens sampled from.
    pub top_k: Option<u64>,
    /// The penalty on a token for each time it has appeared.
    pub frequency_penalty: Option<f64>,
    /// The penalty on a token that has appeared.
    pub presence_penalty: Option<f64>,
    /// Text that ends the answer.
    pub stop: Vec<String>,
    /// The provider's sampling seed.
    pub seed: Option<i64>,
    /// How many answers to generate.
    pub choices: Option<u64>,
    /// How hard to reason, such as `none`, `low` or `high`.
    pub reasoning_effort: Option<String>,
    /// The most tokens to reason with.
    pub reasoning_budget: Option<u64>,
}
