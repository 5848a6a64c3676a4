//! Scoring one answer.

use std::{fmt, sync::Arc};

use async_trait::async_trait;
use serde::{Deserialize, Serialize};

use crate::{
    Output, Prompt, SetupError,
    provider::{Ask, NoModels},
};

/// Scores one answer.
///
/// The engine grades the captured answer too, so that a check which nothing passes is not held
/// against the candidate, and screens nothing in.
#[async_trait]
pub trait Grader: Send + Sync {
    /// The name in the config and in results.
    fn name(&self) -> &str;

    /// Changes whenever the same answer could get another grade.
    fn version(&self) -> &str;

    /// Grades an answer. An error means "cannot tell", and leaves the item unanswered.
    async fn grade(&self, case: &Case<'_>) -> Result<Grade, GraderError>;

    /// Whether passing says only that an answer is well formed, and nothing about its quality.
    fn checks_format_only(&self) -> bool {
        false
    }

    /// The models that it asks through [`Case::models`], once for each grade. A grader that names
    /// none can ask none.
    fn models(&self) -> Vec<String> {
        Vec::new()
    }

    /// The rubric judges that it is or is made of. One that failed calibration screens nothing in.
    fn rubrics(&self) -> Vec<&dyn Grader> {
        Vec::new()
    }
}

/// An answer to grade, with its context.
#[derive(Clone, Copy)]
#[non_exhaustive]
pub struct Case<'a> {
    /// What was asked.
    pub prompt: &'a Prompt,
    /// The answer to grade.
    pub output: &'a Output,
    /// The captured or expected answer.
    pub reference: Option<&'a Output>,
    /// Whose data this is.
    pub tenant: Option<&'a str>,
    /// The way to consult a model.
    pub models: &'a dyn Ask,
}

impl<'a> Case<'a> {
    /// A case with no reference, tenant or models.
    pub fn new(prompt: &'a Prompt, output: &'a Output) -> Self {
        Self { prompt, output, reference: None, tenant: None, models: &NoModels }
    }

    /// Adds the captured or expected answer.
    #[must_use]
    pub fn with_reference(self, reference: &'a Output) -> Self {
        Self { reference: Some(reference), ..self }
    }
}

impl fmt::Debug for Case<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Case")
            .field("output", self.output)
            .field("reference", &self.reference)
            .finish_non_exhaustive()
    }
}

/// A score from 0 to 1. Zero is a failure, which no judge can rescue.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Grade {
    score: f64,
    reason: Option<String>,
}

impl Grade {
    /// Full marks.
    pub const PASS: Self = Self { score: 1.0, reason: None };

    /// A failure, with its reason.
    pub fn fail(reason: impl Into<String>) -> Self {
        Self { score: 0.0, reason: Some(reason.into()) }
    }

    /// A pass if `holds`, and else a failure with this reason.
    pub fn check(holds: bool, otherwise: impl Into<String>) -> Self {
        if holds { Self::PASS } else { Self::fail(otherwise) }
    }

    /// Any score from 0 to 1. Anything else, NaN included, is an error.
    pub fn scored(score: f64, reason: Option<String>) -> Result<Self, GraderError> {
        if !(0.0..=1.0).contains(&score) {
            return Err(GraderError::new(format!("the score {score} is not between 0 and 1")));
        }
        let reason = reason.or_else(|| (score == 0.0).then(|| "scored 0".to_owned()));
        Ok(Self { score, reason })
    }

    /// The score.
    pub fn score(&self) -> f64 {
        self.score
    }

    /// Whether the score is above zero.
    pub fn passed(&self) -> bool {
        self.score > 0.0
    }

    /// Why. A failure always has a reason.
    pub fn reason(&self) -> Option<&str> {
        self.reason.as_deref()
    }
}

/// A grader could not tell. That is neither a pass nor a failure.
#[derive(Clone, Debug, Eq, PartialEq, thiserror::Error)]
#[error("{0}")]
pub struct GraderError(String);

impl GraderError {
    /// An error with this message, or with that of another error: `.map_err(GraderError::new)`.
    pub fn new(message: impl fmt::Display) -> Self {
        Self(message.to_string())
    }
}

/// A grader as a config or a dataset asks for it: text such as `regex:\d+`, or a table.
#[derive(Clone, Debug, Deserialize, Eq, PartialEq, Serialize)]
#[serde(transparent)]
pub struct GraderSpec(pub serde_json::Value);

impl From<&str> for GraderSpec {
    fn from(spec: &str) -> Self {
        Self(spec.into())
    }
}

impl From<String> for GraderSpec {
    fn from(spec: String) -> Self {
        Self(spec.into())
    }
}

impl fmt::Display for GraderSpec {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.0.as_str() {
            Some(text) => f.write_str(text),
            None => self.0.fmt(f),
        }
    }
}

/// Builds graders from specs.
pub trait GraderFactory: Send + Sync {
    /// The grader that `spec` asks for. A bad spec is refused here, before any call is paid for.
    fn build(&self, spec: &GraderSpec) -> Result<Arc<dyn Grader>, SetupError>;

    /// The spec that `name` stands for, if it names one. A dataset redacts it with each case.
    fn definition(&self, _name: &str) -> Option<GraderSpec> {
        None
    }
}

/// Makes a grader of a closure.
pub fn from_fn<F>(name: impl Into<String>, version: impl Into<String>, grade: F) -> impl Grader
where
    F: Fn(&Case<'_>) -> Grade + Send + Sync,
{
    FromFn { name: name.into(), version: version.into(), grade }
}

struct FromFn<F> {
    name: String,
    version: String,
    grade: F,
}

#[async_trait]
impl<F: Fn(&Case<'_>) -> Grade + Send + Sync> Grader for FromFn<F> {
    fn name(&self) -> &str {
        &self.name
    }

    fn version(&self) -> &str {
        &self.version
    }

    async fn grade(&self, case: &Case<'_>) -> Result<Grade, GraderError> {
        Ok((self.grade)(case))
    }
}
