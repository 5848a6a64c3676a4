//! A captured call: the bytes that were sent, and what the log knows about them.

use std::{fmt, num::NonZeroU64, sync::Arc};

use serde::{Deserialize, Serialize};

use crate::{
    Dialect, Digest, Hasher, Money, Output, Prompt, Reply, Timestamp,
    dialect::{DialectError, Neutral},
    prompt::{Location, Part},
};

/// One request to a model, as a log recorded it.
///
/// It keeps the captured bytes, and [`Call::prompt`] derives the neutral view from them.
#[derive(Clone, Debug, Deserialize, Serialize)]
#[non_exhaustive]
pub struct Call {
    /// The API that the request is written in.
    #[serde(skip, default = "neutral")]
    pub dialect: &'static dyn Dialect,
    /// The request body.
    pub request: String,
    /// The answer, with its latency. A call that failed, or whose answer was not logged, has none.
    pub reply: Option<Reply>,
    /// Why the call failed, if it did.
    pub error: Option<String>,
    /// The log's own id for the call.
    pub id: Option<String>,
    /// The log's own label for the place in the application that made the call.
    pub callsite: Option<String>,
    /// The model asked for, where the URL or the log names it in place of the body.
    pub model: Option<String>,
    /// The provider that served the call, where the log names it.
    pub provider: Option<String>,
    /// The endpoint, without credentials or a query.
    pub url: Option<String>,
    /// The API version and beta headers, and never any other.
    pub headers: Vec<(String, String)>,
    /// Whether the answer was streamed, where the body does not say.
    pub streamed: bool,
    /// When the call began.
    pub time: Option<Timestamp>,
    /// The team or customer whose data this is.
    pub tenant: Option<String>,
    /// The conversation that the call is part of.
    pub conversation: Option<String>,
    /// The version of the prompt template.
    pub prompt_version: Option<String>,
    /// What the application flagged about the call, such as `corrected` or `retried`.
    pub flags: Vec<String>,
    /// The cost that the logging tool worked out.
    pub logged_cost: Option<Money>,
    /// How faithfully the log kept the request.
    pub fidelity: Fidelity,
    /// Where the call was read, for messages.
    #[serde(skip)]
    pub origin: Origin,
    /// Proof that privacy has redacted this text before. Only the store's own captures have one:
    /// it is private, and never read from JSON.
    #[cfg(feature = "engine")]
    #[serde(skip)]
    pub(crate) seal: Option<Box<Digest>>,
}

fn neutral() -> &'static dyn Dialect {
    &Neutral
}

impl Call {
    /// A call with this request body, and nothing else known.
    pub fn new(dialect: &'static dyn Dialect, request: impl Into<String>) -> Self {
        Self {
            dialect,
            request: request.into(),
            reply: None,
            error: None,
            id: None,
            callsite: None,
            model: None,
            provider: None,
            url: None,
            headers: Vec::new(),
            streamed: false,
            time: None,
            tenant: None,
            conversation: None,
            prompt_version: None,
            flags: Vec::new(),
            logged_cost: None,
            fidelity: Fidelity::Exact,
            origin: Origin::default(),
            #[cfg(feature = "engine")]
            seal: None,
        }
    }

    /// A call that no API carried, for a source whose records are already neutral.
    pub fn from_prompt(prompt: &Prompt) -> Self {
        // A prompt has only string keys, so writing it cannot fail.
        Self::new(&Neutral, serde_json::to_string(prompt).unwrap_or_default())
    }

    /// The neutral view of the request, with the model and streaming that the log adds.
    pub fn prompt(&self) -> Result<Prompt, DialectError> {
        self.view(&self.request)
    }

    /// The same, for a call whose `request` is kept apart from it.
    pub(crate) fn view(&self, request: &str) -> Result<Prompt, DialectError> {
        let mut prompt = self.dialect.view(request)?;
        let answered = || self.reply.as_ref()?.model.clone();
        prompt.model = self.model.clone().or(prompt.model).or_else(answered);
        prompt.stream |= self.streamed;
        Ok(prompt)
    }

    /// The captured answer.
    pub fn output(&self) -> Option<&Output> {
        self.reply.as_ref().map(|reply| &reply.output)
    }

    /// The bytes of its request and its answer, which are most of the memory that it takes.
    pub fn text_bytes(&self) -> usize {
        let answer = self.output().into_iter().flat_map(|output| {
            output.tool_calls.iter().map(|call| &call.arguments).chain([&output.text])
        });
        self.request.len() + answer.map(String::len).sum::<usize>()
    }

    /// What makes this call itself: its id with its request, or with no id the whole record.
    ///
    /// It is taken over `prompt`, the call's own view, so that the way a file spells its JSON
    /// does not change which calls are sampled.
    pub fn identity(&self, prompt: &Prompt) -> Digest {
        let text = |field: &Option<String>, hasher: &mut Hasher| {
            hasher.field(field.as_deref().unwrap_or_default());
        };
        let mut hasher = Hasher::new("call");
        text(&self.id, &mut hasher);
        text(&prompt.model, &mut hasher);
        for message in &prompt.messages {
            hasher.field(message.role.as_str());
            message.parts.iter().for_each(|part| hash_part(part, &mut hasher));
        }
        for tool in &prompt.tools {
            hasher.field(&tool.name);
        }
        hasher.number(prompt.settings.max_output_tokens.unwrap_or_default());
        hasher.number(prompt.settings.temperature.unwrap_or(-1.0).to_bits());
        // An export with the answer must not be dropped as a duplicate of one without it.
        hasher.number(self.reply.is_some().into());
        if self.id.is_none() {
            for field in [&self.callsite, &self.tenant, &self.conversation, &self.error] {
                text(field, &mut hasher);
            }
            hasher.field(self.time.unwrap_or_default().as_nanosecond().to_le_bytes());
            hasher.field(serde_json::to_vec(&self.reply).unwrap_or_default());
        }
        hasher.finish()
    }

    /// The JSON that stores keep. Only calls that privacy has cleared should be stored.
    pub fn to_stored(&self) -> String {
        let stored = Stored { api: self.dialect.api(), call: self };
        // A call has only string keys, so writing it cannot fail.
        serde_json::to_string(&stored).unwrap_or_default()
    }

    /// Reads what [`Call::to_stored`] wrote, given the dialects that it may be in.
    pub fn from_stored(
        json: &str,
        dialects: &[&'static dyn Dialect],
    ) -> Result<Self, DialectError> {
        let Stored { api, call } = serde_json::from_str::<Stored<'_, Self>>(json)?;
        let dialect = dialects.iter().copied().chain([neutral()]).find(|known| known.api() == api);
        let dialect = dialect.ok_or_else(|| {
            DialectError::Malformed(format!("the API `{api}` is not among the engine's `dialects`"))
        })?;
        Ok(Self { dialect, ..call })
    }
}

fn hash_part(part: &Part, hasher: &mut Hasher) {
    match part {
        Part::Text(text) | Part::ToolResult(text) | Part::Other(text) => hasher.field(text),
        Part::ToolCall(call) => hasher.field(&call.name),
        Part::Attachment(attachment) => match &attachment.location {
            Location::Inline(at) | Location::Url(at) | Location::Uploaded(at) => hasher.field(at),
        },
    };
}

#[derive(Deserialize, Serialize)]
struct Stored<'a, C> {
    api: &'a str,
    call: C,
}

/// How faithfully a log kept a request.
#[derive(Clone, Debug, Default, Deserialize, Eq, PartialEq, Serialize)]
#[serde(rename_all = "snake_case", tag = "kind", content = "reason")]
pub enum Fidelity {
    /// The body is what was sent.
    #[default]
    Exact,
    /// The body was rebuilt from the log's own fields. The text says what may be lost.
    Reconstructed(String),
    /// Content was cut, masked or left out. The text says which, and the logging setting to change.
    NotReplayable(String),
}

/// The place in a log where something was read.
#[derive(Clone, Debug, Default, Eq, Ord, PartialEq, PartialOrd)]
pub struct Origin {
    /// The file, or another name for the source.
    pub source: Arc<str>,
    /// The line, from 1, where the source has lines.
    pub line: Option<NonZeroU64>,
}

impl Origin {
    /// The same source, at a line that is counted from 1.
    #[must_use]
    pub fn at(&self, line: u64) -> Self {
        Self { source: Arc::clone(&self.source), line: NonZeroU64::new(line) }
    }
}

impl fmt::Display for Origin {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.line {
            Some(line) => write!(f, "{}:{line}", self.source),
            None => f.write_str(&self.source),
        }
    }
}
