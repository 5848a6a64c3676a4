//! Graders made of other graders.
//!
//! "Cannot tell" is a third outcome: it stands unless the other graders settle the matter.

use std::{fmt, sync::Arc};

use async_trait::async_trait;
use serde_json::Value;
use valite_core::{Case, Grade, Grader, GraderError, Output, SetupError};

use crate::{answer::documents, check::version, path::FieldPath};

/// A grader that joins, negates, narrows or renames others.
pub struct Combined {
    name: String,
    version: String,
    shape: Shape,
}

enum Shape {
    All(Vec<Arc<dyn Grader>>),
    Any(Vec<Arc<dyn Grader>>),
    Not(Arc<dyn Grader>),
    Field(FieldPath, Arc<dyn Grader>),
    Arguments(String, Arc<dyn Grader>),
    Named(Arc<dyn Grader>),
}

impl Shape {
    fn members(&self) -> &[Arc<dyn Grader>] {
        match self {
            Self::All(members) | Self::Any(members) => members,
            Self::Not(one) | Self::Field(_, one) | Self::Arguments(_, one) | Self::Named(one) => {
                std::slice::from_ref(one)
            }
        }
    }
}

impl Combined {
    /// Passes when all of `members` do, with the lowest score.
    pub fn all(members: Vec<Arc<dyn Grader>>) -> Result<Self, SetupError> {
        Ok(Self::new("all", "", Shape::All(at_least_one(members)?)))
    }

    /// Passes when any of `members` does, with the highest score.
    pub fn any(members: Vec<Arc<dyn Grader>>) -> Result<Self, SetupError> {
        Ok(Self::new("any", "", Shape::Any(at_least_one(members)?)))
    }

    /// Passes when `grader` fails.
    pub fn not(grader: Arc<dyn Grader>) -> Self {
        Self::new("not", "", Shape::Not(grader))
    }

    /// Grades each value at `path` as if it were the answer. There must be one.
    pub fn field(path: &str, grader: Arc<dyn Grader>) -> Result<Self, SetupError> {
        Ok(Self::new("field", path, Shape::Field(FieldPath::new(path)?, grader)))
    }

    /// Grades the arguments of each call to `tool` as if they were the answer. There may be none.
    pub fn tool_arguments(tool: &str, grader: Arc<dyn Grader>) -> Self {
        Self::new("tool_arguments", tool, Shape::Arguments(tool.to_owned(), grader))
    }

    /// The same grader under another name.
    pub fn named(name: impl Into<String>, grader: Arc<dyn Grader>) -> Self {
        Self {
            name: name.into(),
            version: grader.version().to_owned(),
            shape: Shape::Named(grader),
        }
    }

    fn new(name: &str, setting: &str, shape: Shape) -> Self {
        let members = shape.members().iter().flat_map(|member| [member.name(), member.version()]);
        let version = version([name, setting].into_iter().chain(members));
        Self { name: name.to_owned(), version, shape }
    }
}

fn at_least_one(members: Vec<Arc<dyn Grader>>) -> Result<Vec<Arc<dyn Grader>>, SetupError> {
    if members.is_empty() {
        Err(SetupError::new("the list of graders is empty"))
    } else {
        Ok(members)
    }
}

#[async_trait]
impl Grader for Combined {
    fn name(&self) -> &str {
        &self.name
    }

    fn version(&self) -> &str {
        &self.version
    }

    async fn grade(&self, case: &Case<'_>) -> Result<Grade, GraderError> {
        match &self.shape {
            Shape::Named(grader) => grader.grade(case).await,
            Shape::All(members) => {
                let parts = members.iter().map(|member| (member.name(), &**member, *case));
                lowest(parts.collect()).await
            }
            Shape::Any(members) => highest(members, case).await,
            Shape::Not(grader) if grader.grade(case).await?.passed() => {
                Ok(Grade::fail(format!("it passes `{}`, and must not", grader.name())))
            }
            Shape::Not(_) => Ok(Grade::PASS),
            Shape::Field(path, grader) => {
                let ours = match values_at(path, case.output) {
                    Ok(values) => values,
                    Err(reason) => return Ok(Grade::fail(reason)),
                };
                let theirs = case.reference.and_then(|output| values_at(path, output).ok());
                each(&path.to_string(), &**grader, case, &ours, &theirs.unwrap_or_default()).await
            }
            Shape::Arguments(tool, grader) => {
                let theirs = case.reference.map(|output| arguments_of(tool, output));
                let ours = arguments_of(tool, case.output);
                each(tool, &**grader, case, &ours, &theirs.unwrap_or_default()).await
            }
        }
    }

    fn checks_format_only(&self) -> bool {
        let mut members = self.shape.members().iter().map(Grader::checks_format_only);
        match self.shape {
            // An answer passes by saying nothing, or by calling no tool.
            Shape::Not(_) | Shape::Arguments(..) => true,
            // An answer passes by the weakest member.
            Shape::Any(_) => members.any(|format_only| format_only),
            _ => members.all(|format_only| format_only),
        }
    }

    fn models(&self) -> Vec<String> {
        self.shape.members().iter().flat_map(Grader::models).collect()
    }

    fn rubrics(&self) -> Vec<&dyn Grader> {
        self.shape.members().iter().flat_map(|member| member.rubrics()).collect()
    }
}

impl fmt::Debug for Combined {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Combined").field("name", &self.name).finish_non_exhaustive()
    }
}

fn values_at(path: &FieldPath, output: &Output) -> Result<Vec<Output>, String> {
    let documents = documents(output)?;
    let as_answer =
        |value: &Value| value.as_str().map_or_else(|| value.to_string().into(), Output::from);
    let values: Vec<_> = path.find(&documents).into_iter().map(as_answer).collect();
    if values.is_empty() { Err(format!("`{path}` is missing")) } else { Ok(values) }
}

fn arguments_of(tool: &str, output: &Output) -> Vec<Output> {
    let calls = output.tool_calls.iter().filter(|call| call.name == tool);
    calls
        .map(|call| if call.arguments.is_empty() { "{}" } else { &call.arguments }.into())
        .collect()
}

/// Grades pieces of an answer, each against the reference's piece in the same position.
async fn each(
    place: &str,
    grader: &dyn Grader,
    case: &Case<'_>,
    ours: &[Output],
    theirs: &[Output],
) -> Result<Grade, GraderError> {
    let absent = Output::default();
    let parts = ours.iter().enumerate().map(|(position, output)| {
        let mut piece = *case;
        piece.output = output;
        piece.reference = case.reference.map(|_| theirs.get(position).unwrap_or(&absent));
        (place, grader, piece)
    });
    lowest(parts.collect()).await
}

async fn lowest(parts: Vec<(&str, &dyn Grader, Case<'_>)>) -> Result<Grade, GraderError> {
    let mut lowest = Ok(Grade::PASS);
    for (label, grader, case) in parts {
        match grader.grade(&case).await {
            Ok(grade) if !grade.passed() => return Ok(Grade::fail(labelled(label, &grade))),
            Ok(grade) => {
                lowest = lowest.map(|low| if grade.score() < low.score() { grade } else { low });
            }
            Err(error) => lowest = lowest.and(Err(error)),
        }
    }
    lowest
}

async fn highest(members: &[Arc<dyn Grader>], case: &Case<'_>) -> Result<Grade, GraderError> {
    let (mut grades, mut error) = (Vec::new(), None);
    for member in members {
        match member.grade(case).await {
            Ok(grade) if grade.score() >= 1.0 => return Ok(grade),
            Ok(grade) => grades.push((member.name(), grade)),
            Err(cannot_tell) => error = error.or(Some(cannot_tell)),
        }
    }
    let best = grades.iter().map(|(_, grade)| grade.score()).fold(0.0, f64::max);
    let reasons: Vec<_> = grades.iter().map(|(name, grade)| labelled(name, grade)).collect();
    error.map_or_else(|| Grade::scored(best, Some(reasons.join("; "))), Err)
}

fn labelled(label: &str, grade: &Grade) -> String {
    format!("{label}: {}", grade.reason().unwrap_or("passed in part"))
}
