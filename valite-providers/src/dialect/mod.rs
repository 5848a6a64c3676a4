//! The wire formats of the model APIs, as pure functions.
//!
//! An [`Api`] views its requests as neutral prompts and reads its responses. A [`Target`] works
//! out the body that replays a call on some model, and [`edit`] changes a body in place.
//!
//! ```
//! use valite_providers::dialect::Api;
//!
//! let request = r#"{"model":"gpt-4o","messages":[{"role":"user","content":"Hi"}]}"#;
//! assert_eq!(Api::detect(None, request, None), Some(Api::OpenAiChat));
//! let prompt = Api::OpenAiChat.dialect().view(request)?;
//! assert_eq!(prompt.messages[0].text(), "Hi");
//! # Ok::<(), valite_core::dialect::DialectError>(())
//! ```

mod anthropic;
mod bedrock;
mod detect;
mod draft;
mod edit;
mod gemini;
mod json;
mod media;
mod openai;
mod read;
mod schema;
mod target;
mod turn;
mod vendor;
mod view;

use std::{fmt, str::FromStr};

use serde::{Deserialize, Serialize};
use valite_core::{
    Dialect, Prompt, Reply,
    dialect::{DialectError, Rendered},
    provider::Skip,
};

use draft::{Draft, Room};
pub use edit::edit;
pub use target::Target;

/// An API that valite reads and sends.
#[derive(Clone, Copy, Debug, Deserialize, Eq, Hash, Ord, PartialEq, PartialOrd, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Api {
    /// OpenAI Chat Completions, which Azure and most other vendors speak too.
    #[serde(rename = "openai_chat")]
    OpenAiChat,
    /// OpenAI Responses.
    #[serde(rename = "openai_responses")]
    OpenAiResponses,
    /// Anthropic Messages.
    Anthropic,
    /// Gemini's `generateContent`, on the Gemini API and on Vertex AI.
    Gemini,
    /// Amazon Bedrock's Converse.
    Bedrock,
}

/// The dialect of every [`Api`].
pub static DIALECTS: &[&dyn Dialect] = &[
    &openai::chat::WIRE,
    &openai::responses::WIRE,
    &anthropic::WIRE,
    &gemini::WIRE,
    &bedrock::WIRE,
];

impl Api {
    /// Every API.
    pub const ALL: [Self; 5] =
        [Self::OpenAiChat, Self::OpenAiResponses, Self::Anthropic, Self::Gemini, Self::Bedrock];

    /// Its wire format.
    pub fn dialect(self) -> &'static dyn Dialect {
        self.wire()
    }

    /// The dotted path of the parameter that limits output.
    #[cfg(feature = "http")]
    pub(crate) fn limit_parameter(self) -> &'static str {
        match self {
            Self::OpenAiChat => "max_completion_tokens",
            Self::OpenAiResponses => "max_output_tokens",
            Self::Anthropic => "max_tokens",
            Self::Gemini => "generationConfig.maxOutputTokens",
            Self::Bedrock => "inferenceConfig.maxTokens",
        }
    }

    /// Whether the data of one server-sent event carries answer or reasoning content.
    pub fn shows_first_token(self, event_data: &str) -> bool {
        (self.wire().shows_first_token)(event_data)
    }

    fn wire(self) -> &'static Wire {
        match self {
            Self::OpenAiChat => &openai::chat::WIRE,
            Self::OpenAiResponses => &openai::responses::WIRE,
            Self::Anthropic => &anthropic::WIRE,
            Self::Gemini => &gemini::WIRE,
            Self::Bedrock => &bedrock::WIRE,
        }
    }
}

impl fmt::Display for Api {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.wire().name)
    }
}

impl FromStr for Api {
    type Err = UnknownApi;

    fn from_str(name: &str) -> Result<Self, UnknownApi> {
        let known = Self::ALL.into_iter().find(|api| api.wire().name == name);
        known.ok_or_else(|| UnknownApi(name.to_owned()))
    }
}

/// A name that no [`Api`] has.
#[derive(Clone, Debug, Eq, PartialEq, thiserror::Error)]
#[error("unknown API `{0}`; use one of {names}", names = Api::ALL.map(|api| api.wire().name).join(", "))]
pub struct UnknownApi(String);

/// Everything that is particular to one API.
struct Wire {
    name: &'static str,
    view: fn(&str) -> Result<Prompt, DialectError>,
    read_body: fn(&str) -> Result<Reply, DialectError>,
    read_stream: fn(&[&str]) -> Result<Reply, DialectError>,
    shows_first_token: fn(&str) -> bool,
    render: fn(&mut Draft<'_>) -> Result<(), Skip>,
    is_opaque: fn(&[&str]) -> bool,
    /// Whether the URL, and not the body, names the model and asks for a stream.
    routed_by_url: bool,
}

impl Wire {
    fn translate(&self, prompt: &Prompt, model: &str, room: Room) -> Result<Rendered, Skip> {
        let mut draft = Draft::new(prompt, model, room)?;
        if !self.routed_by_url {
            draft.set("model", model);
        }
        (self.render)(&mut draft)?;
        if prompt.stream && !self.routed_by_url {
            draft.set("stream", true);
        }
        Ok(draft.finish())
    }

    fn read_either(&self, response: &str) -> Result<Reply, DialectError> {
        if response.starts_with('{') {
            return (self.read_body)(response);
        }
        let events = read::events(response)?;
        (self.read_stream)(&events.iter().map(AsRef::as_ref).collect::<Vec<_>>())
    }
}

impl fmt::Debug for Wire {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name)
    }
}

impl Dialect for Wire {
    fn api(&self) -> &'static str {
        self.name
    }

    fn view(&self, request: &str) -> Result<Prompt, DialectError> {
        json::leniently(request, self.view)
    }

    fn read(&self, response: &str) -> Result<Reply, DialectError> {
        json::leniently(response, |response| self.read_either(response))
    }

    fn render(&self, prompt: &Prompt, model: &str) -> Result<Rendered, Skip> {
        self.translate(prompt, model, Room::default())
    }

    fn is_opaque(&self, path: &[&str]) -> bool {
        (self.is_opaque)(path)
    }
}
