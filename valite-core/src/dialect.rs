//! The seam between captured bytes and the neutral vocabulary.

use std::fmt::Debug;

use crate::{
    Prompt, Reply,
    provider::{Change, Skip},
};

/// The wire format of one API, as pure functions.
pub trait Dialect: Debug + Send + Sync {
    /// The API's name in captures and in the config.
    fn api(&self) -> &'static str;

    /// Views a request body as a prompt.
    fn view(&self, request: &str) -> Result<Prompt, DialectError>;

    /// Reads a response body: JSON, or the text of an event stream.
    fn read(&self, response: &str) -> Result<Reply, DialectError>;

    /// Writes a prompt as a request to `model`.
    fn render(&self, prompt: &Prompt, model: &str) -> Result<Rendered, Skip>;

    /// Whether the value at `path` belongs to the protocol rather than to the user: a model name,
    /// an id, a signature, a limit, Base64 bytes. Redaction rewrites every other value in place.
    ///
    /// The path holds the object keys from the root of a request. Array positions are left out.
    fn is_opaque(&self, path: &[&str]) -> bool;
}

/// A prompt written in some API.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Rendered {
    /// The request body.
    pub body: String,
    /// What could not be carried over as it was.
    pub changes: Vec<Change>,
}

/// Why a body could not be read.
#[derive(Clone, Debug, Eq, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum DialectError {
    /// It is not what the API sends, or it is cut off.
    #[error("{0}")]
    Malformed(String),
    /// It is well formed, and reports a failure in place of an answer.
    #[error("the provider reported a failure: {0}")]
    Failure(String),
}

impl From<serde_json::Error> for DialectError {
    fn from(error: serde_json::Error) -> Self {
        Self::Malformed(error.to_string())
    }
}

/// The dialect of calls that no API carried: its bodies are [`Prompt`] and [`Reply`] as JSON.
#[derive(Clone, Copy, Debug)]
pub struct Neutral;

impl Dialect for Neutral {
    fn api(&self) -> &'static str {
        "neutral"
    }

    fn view(&self, request: &str) -> Result<Prompt, DialectError> {
        Ok(serde_json::from_str(request)?)
    }

    fn read(&self, response: &str) -> Result<Reply, DialectError> {
        Ok(serde_json::from_str(response)?)
    }

    fn render(&self, prompt: &Prompt, _model: &str) -> Result<Rendered, Skip> {
        let body = serde_json::to_string(prompt).map_err(|error| Skip::new(error.to_string()))?;
        Ok(Rendered { body, changes: Vec::new() })
    }

    fn is_opaque(&self, path: &[&str]) -> bool {
        matches!(
            path,
            ["model" | "settings" | "tool_choice" | "other_parameters", ..]
                | ["messages", "role"]
                | ["messages", "parts", "tool_call", "name"]
                | ["tools", "name"]
                | ["format", "schema", "name"]
                | [.., "attachment", "kind" | "media_type"]
                | [.., "location", "inline" | "uploaded"]
        )
    }
}
