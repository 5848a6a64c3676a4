//! Where captured calls come from.

use futures_util::{
    StreamExt,
    stream::{self, BoxStream},
};
use serde::{Deserialize, Serialize};

use crate::{Call, Prompt, Timestamp, call::Origin};

/// The calls of a source, one at a time.
pub type Calls<'a> = BoxStream<'a, Result<Call, SourceError>>;

/// A log of calls. A `Vec<Call>` is one.
pub trait CaptureSource: Send + Sync {
    /// Streams the calls, in any order.
    ///
    /// The filter lets a source read less. It may return more, since the engine filters again,
    /// and it should keep calls with no callsite label, which the engine may yet name.
    fn calls<'a>(&'a self, filter: &'a Filter) -> Calls<'a>;
}

impl CaptureSource for Vec<Call> {
    fn calls<'a>(&'a self, _filter: &'a Filter) -> Calls<'a> {
        stream::iter(self.iter().cloned().map(Ok)).boxed()
    }
}

/// Which calls to look at. The default is all of them.
#[derive(Clone, Debug, Default, Deserialize, Eq, PartialEq, Serialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Filter {
    /// Only these callsites, if any are given.
    pub callsites: Vec<String>,
    /// Only calls that asked for, or were answered by, one of these models, if any are given.
    pub models: Vec<String>,
    /// Only calls made with one of these prompt versions, if any are given.
    pub prompt_versions: Vec<String>,
    /// Only calls made at or after this time.
    pub since: Option<Timestamp>,
    /// Only calls made before this time.
    pub until: Option<Timestamp>,
}

impl Filter {
    /// Whether a call passes. One with no time passes no time limit.
    pub fn keeps(&self, call: &Call, prompt: &Prompt, callsite: &str) -> bool {
        let allows = |wanted: &[String], names: &[Option<&str>]| {
            wanted.is_empty() || wanted.iter().any(|name| names.contains(&Some(name)))
        };
        let answered = call.reply.as_ref().and_then(|reply| reply.model.as_deref());
        allows(&self.callsites, &[Some(callsite)])
            && allows(&self.models, &[prompt.model.as_deref(), answered])
            && allows(&self.prompt_versions, &[call.prompt_version.as_deref()])
            && self.since.is_none_or(|since| call.time.is_some_and(|time| time >= since))
            && self.until.is_none_or(|until| call.time.is_some_and(|time| time < until))
    }
}

/// What went wrong while reading a source.
#[derive(Clone, Debug, Eq, PartialEq, thiserror::Error)]
pub enum SourceError {
    /// One record cannot be read. It is counted and reported, and reading goes on.
    #[error("{origin}: {cause}")]
    Unreadable {
        /// Where the record is.
        origin: Origin,
        /// What is wrong with it, without quoting captured text.
        cause: String,
    },
    /// The input of this name has no call, and is allowed to. It is reported, and reading goes on.
    #[error("{0} holds no call")]
    Empty(String),
    /// The source cannot be used: a missing file, say, or one with no readable call.
    #[error("{0}")]
    Unusable(String),
}
