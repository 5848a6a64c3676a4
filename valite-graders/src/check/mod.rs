//! The graders that pass or fail an answer by a rule, with no process or model.

mod agreement;
mod citations;
mod json;
mod number;
mod refusal;
mod text;
mod tools;

use std::fmt;

use async_trait::async_trait;
use valite_core::{Case, Grade, Grader, GraderError, Hasher, Output, SetupError};

pub use citations::Citations;
pub use number::NumberRule;
pub use refusal::Refusal;
pub use tools::AllowedTools;

/// Goes up whenever a built-in grader changes its mind about any answer.
const REVISION: &str = "1";

/// Why a rule does not pass an answer.
enum Miss {
    Failed(String),
    CannotTell(&'static str),
}

impl From<String> for Miss {
    fn from(reason: String) -> Self {
        Self::Failed(reason)
    }
}

type Rule = dyn Fn(&Case<'_>) -> Result<(), Miss> + Send + Sync;

/// A deterministic grader that passes or fails. Each constructor is one rule.
pub struct Check {
    name: &'static str,
    version: String,
    format_only: bool,
    rule: Box<Rule>,
}

impl Check {
    fn new(
        name: &'static str,
        settings: &str,
        rule: impl Fn(&Case<'_>) -> Result<(), Miss> + Send + Sync + 'static,
    ) -> Self {
        Self { name, version: version([name, settings]), format_only: false, rule: Box::new(rule) }
    }

    /// Marks a rule that a worthless answer can pass, and that so must not screen a model in.
    fn format_only(self) -> Self {
        Self { format_only: true, ..self }
    }
}

#[async_trait]
impl Grader for Check {
    fn name(&self) -> &str {
        self.name
    }

    fn version(&self) -> &str {
        &self.version
    }

    async fn grade(&self, case: &Case<'_>) -> Result<Grade, GraderError> {
        match (self.rule)(case) {
            Ok(()) => Ok(Grade::PASS),
            Err(Miss::Failed(reason)) => Ok(Grade::fail(reason)),
            Err(Miss::CannotTell(why)) => Err(GraderError::new(why)),
        }
    }

    fn checks_format_only(&self) -> bool {
        self.format_only
    }
}

impl fmt::Debug for Check {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Check").field("name", &self.name).finish_non_exhaustive()
    }
}

/// The version of a built-in grader with these settings.
pub(crate) fn version(settings: impl IntoIterator<Item = impl AsRef<[u8]>>) -> String {
    let mut hasher = Hasher::new("grader version");
    for setting in settings {
        hasher.field(setting);
    }
    format!("{REVISION}-{}", hasher.finish().short())
}

pub(crate) const NO_REFERENCE: &str = "there is no captured or expected answer to compare with";

fn reference<'a>(case: &Case<'a>) -> Result<&'a Output, Miss> {
    case.reference.ok_or(Miss::CannotTell(NO_REFERENCE))
}

fn ensure(holds: bool, otherwise: impl FnOnce() -> String) -> Result<(), Miss> {
    if holds { Ok(()) } else { Err(otherwise().into()) }
}

/// Refuses an empty list or entry, with which a rule would pass everything or nothing.
fn filled(items: impl IntoIterator<Item = impl Into<String>>) -> Result<Vec<String>, SetupError> {
    let items: Vec<String> = items.into_iter().map(Into::into).collect();
    if items.is_empty() || items.iter().any(|item| item.trim().is_empty()) {
        return Err(SetupError::new("a value is missing or blank"));
    }
    Ok(items)
}

fn pattern(source: &str) -> Result<regex::Regex, SetupError> {
    filled([source])?;
    regex::Regex::new(source).map_err(SetupError::new)
}
