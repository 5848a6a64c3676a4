use serde::{Deserialize, Serialize};

/// Something that the reader of a result should know, with the next step.
#[derive(Clone, Debug, Deserialize, Eq, Ord, PartialEq, PartialOrd, Serialize)]
#[non_exhaustive]
pub struct Warning {
    /// A stable name in snake case, for programs.
    pub code: String,
    /// What happened and what to do, for people.
    pub message: String,
}

impl Warning {
    /// A warning with this code and message.
    pub fn new(code: &str, message: impl Into<String>) -> Self {
        Self { code: code.to_owned(), message: message.into() }
    }
}
