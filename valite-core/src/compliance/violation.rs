use std::fmt;

use serde::{Deserialize, Serialize};

/// How an answer breaks its contract.
#[derive(Clone, Debug, Deserialize, Eq, PartialEq, Serialize, thiserror::Error)]
#[error("{kind}: {detail}")]
#[non_exhaustive]
pub struct Violation {
    /// The kind of fault.
    pub kind: ViolationKind,
    /// What is wrong, and where. It may quote the answer.
    pub detail: String,
}

impl Violation {
    /// A violation of this kind.
    pub fn new(kind: ViolationKind, detail: impl Into<String>) -> Self {
        Self { kind, detail: detail.into() }
    }

    /// Whether the answer would pass once the fence or prose around its JSON is cut away.
    pub fn repairable(&self) -> bool {
        matches!(self.kind, ViolationKind::Fenced | ViolationKind::AmongProse)
    }
}

/// The kinds of [`Violation`].
#[derive(Clone, Copy, Debug, Deserialize, Eq, Hash, Ord, PartialEq, PartialOrd, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum ViolationKind {
    /// There is no text and no tool call.
    Empty,
    /// The answer reached its token limit.
    Truncated,
    /// The provider marked the answer as refused or filtered.
    Refused,
    /// Otherwise good JSON is in a code fence.
    Fenced,
    /// Otherwise good JSON has prose around it.
    AmongProse,
    /// The answer is not JSON.
    NotJson,
    /// The JSON does not fit the schema.
    Schema,
    /// A tool call is missing, was not allowed, or has bad arguments.
    ToolCall,
}

impl ViolationKind {
    /// The name in JSON and in reports.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Empty => "empty",
            Self::Truncated => "truncated",
            Self::Refused => "refused",
            Self::Fenced => "fenced",
            Self::AmongProse => "among_prose",
            Self::NotJson => "not_json",
            Self::Schema => "schema",
            Self::ToolCall => "tool_call",
        }
    }
}

impl fmt::Display for ViolationKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.as_str())
    }
}
