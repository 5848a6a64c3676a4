//! Scoring one answer on named criteria.

use std::{collections::BTreeMap, ops::RangeInclusive};

use async_trait::async_trait;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};
use valite_core::{Case, Grade, Grader, GraderError, Hasher, Message, Output, Role, SetupError};

use crate::{
    blind::Blinded,
    brief::{Brief, LAYOUT},
    consult::Consultant,
    reply,
};

const SCALE: RangeInclusive<u8> = 1..=5;

const TASK: &str = "You score an answer to the last turn of a conversation on each criterion below, \
with a whole number: 1 fails it outright, 2 has serious faults, 3 is passable, 4 has only minor \
faults and 5 has none. Length and confidence of tone count for nothing.";

/// A `[rubrics.NAME]` section of the config.
#[derive(Clone, Debug, Deserialize, Eq, PartialEq, Serialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct RubricConfig {
    /// The model that scores, as the config names it.
    pub model: String,
    /// The criteria, by name.
    pub criteria: BTreeMap<String, Criterion>,
}

impl RubricConfig {
    /// A rubric that `model` scores by. It needs at least one criterion.
    pub fn new(model: impl Into<String>) -> Self {
        Self { model: model.into(), criteria: BTreeMap::new() }
    }

    /// Adds a criterion: what a good answer does, and the lowest score from 1 to 5 that passes.
    #[must_use]
    pub fn with_criterion(
        mut self,
        name: impl Into<String>,
        description: impl Into<String>,
        minimum: u8,
    ) -> Self {
        self.criteria.insert(name.into(), Criterion { description: description.into(), minimum });
        self
    }
}

/// One thing that an answer is scored on.
#[derive(Clone, Debug, Deserialize, Eq, PartialEq, Serialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Criterion {
    /// What a good answer does, in the user's words.
    pub description: String,
    /// The lowest score that passes, from 1 to 5.
    pub minimum: u8,
}

/// A rubric judge's opinion of one answer.
#[derive(Clone, Debug, Deserialize, Eq, PartialEq, Serialize)]
#[non_exhaustive]
pub struct RubricScores {
    /// A score from 1 to 5 for every criterion, by name.
    pub scores: BTreeMap<String, u8>,
    /// Why.
    pub reason: String,
}

/// A grader that has a model score an answer, and fails it when any criterion is under its minimum.
///
/// An answer that passes gets its mean score out of 5. The model never sees the reference answer.
#[derive(Debug)]
pub struct Rubric {
    name: String,
    version: String,
    criteria: BTreeMap<String, Criterion>,
    instructions: String,
    question: String,
    consultant: Consultant,
}

impl Rubric {
    /// The rubric that the config calls `name`.
    pub fn new(name: &str, config: RubricConfig) -> Result<Self, SetupError> {
        let RubricConfig { model, criteria } = config;
        validate(&criteria).map_err(|why| why.at(format_args!("rubrics.{name}")))?;
        // The minimums are not shown, since a judge that knows the pass mark drifts towards it.
        let described: Vec<_> =
            criteria.iter().map(|(name, it)| format!("- {name}: {}", it.description)).collect();
        let instructions = format!("{TASK}\n\n{}\n\n{LAYOUT}", described.join("\n"));
        let slots: Vec<_> = criteria.keys().map(|name| format!("{}: 1-5", json!(name))).collect();
        let question = format!(
            r#"Score the answer. Reply with JSON alone, the reason first and brief: {{"reason": "…", "scores": {{{}}}}}"#,
            slots.join(", ")
        );
        let minimums: Vec<_> = criteria.values().map(|criterion| criterion.minimum).collect();
        let version =
            Hasher::new(&model).field(&instructions).field(&question).field(minimums).finish();
        let consultant = Consultant::new(&model, "scores", &schema(&criteria).to_string());
        let (name, version) = (name.to_owned(), version.short());
        Ok(Self { name, version, criteria, instructions, question, consultant })
    }

    /// The criteria, by name.
    pub fn criteria(&self) -> &BTreeMap<String, Criterion> {
        &self.criteria
    }

    /// Asks for the score on each criterion.
    pub async fn scores(&self, case: &Case<'_>) -> Result<RubricScores, GraderError> {
        let Blinded { prompt, answers: [answer] } = Blinded::new(case.prompt, [case.output], &[]);
        let brief = Brief::new(&prompt).with_answer("answer", &answer);
        let messages =
            || [Message::new(Role::System, &self.instructions), brief.message(&self.question)];
        let scores =
            self.consultant.consult(case.models, messages, |reply| self.read(reply, &brief));
        scores.await.map_err(GraderError::new)
    }

    fn read(&self, reply: &Output, brief: &Brief<'_>) -> Option<RubricScores> {
        let planted = || {
            let keyed =
                |text: &str| self.criteria.keys().all(|name| text.contains(&format!("\"{name}")));
            brief.texts().any(keyed)
        };
        let objects = reply::objects::<Value>(&reply.text);
        let stated = objects.iter().filter_map(|object| self.stated_in(object));
        let own = stated.filter(|it| !(reply::is_copied(&it.reason, brief) && planted()));
        reply::unanimous(own, |it| it.scores.clone())
    }

    /// A model that is asked in plain words may leave out the nesting, or quote its numbers.
    fn stated_in(&self, object: &Value) -> Option<RubricScores> {
        let stated = object.get("scores").unwrap_or(object);
        let score = |name: &String| {
            let written = stated.get(name)?.to_string();
            let score = written.trim_matches('"').trim_end_matches(".0").parse().ok()?;
            SCALE.contains(&score).then(|| (name.clone(), score))
        };
        let scores = self.criteria.keys().map(score).collect::<Option<_>>()?;
        Some(RubricScores {
            scores,
            reason: object["reason"].as_str().unwrap_or_default().to_owned(),
        })
    }
}

#[async_trait]
impl Grader for Rubric {
    fn name(&self) -> &str {
        &self.name
    }

    fn version(&self) -> &str {
        &self.version
    }

    async fn grade(&self, case: &Case<'_>) -> Result<Grade, GraderError> {
        let RubricScores { scores, reason } = self.scores(case).await?;
        let shortfalls: Vec<_> = (scores.iter().zip(self.criteria.values()))
            .filter(|((_, score), criterion)| **score < criterion.minimum)
            .map(|((name, score), it)| {
                format!("{name} is {score}, under its minimum of {}", it.minimum)
            })
            .collect();
        if !shortfalls.is_empty() {
            return Ok(Grade::fail(format!("{}: {reason}", shortfalls.join("; "))));
        }
        let total: f64 = scores.values().copied().map(f64::from).sum();
        Grade::scored(total / (f64::from(*SCALE.end()) * scores.len() as f64), Some(reason))
    }

    fn models(&self) -> Vec<String> {
        vec![self.consultant.model.clone()]
    }

    fn rubrics(&self) -> Vec<&dyn Grader> {
        vec![self]
    }
}

fn validate(criteria: &BTreeMap<String, Criterion>) -> Result<(), SetupError> {
    if criteria.is_empty() {
        return Err(SetupError::new("a rubric needs at least one criterion"));
    }
    let unusable =
        |it: &Criterion| it.description.trim().is_empty() || !SCALE.contains(&it.minimum);
    criteria.iter().find(|(_, criterion)| unusable(criterion)).map_or(Ok(()), |(name, _)| {
        Err(SetupError::new(format!("`{name}` needs a description, and a minimum from 1 to 5")))
    })
}

/// The range of a score is checked on reading, since not every API takes bounds in a schema.
fn schema(criteria: &BTreeMap<String, Criterion>) -> Value {
    let object = |properties: Map<String, Value>| {
        let required: Vec<_> = properties.keys().collect();
        json!({"type": "object", "properties": properties, "required": required, "additionalProperties": false})
    };
    let scores = criteria.keys().map(|name| (name.clone(), json!({"type": "integer"}))).collect();
    let fields = [("reason", json!({"type": "string"})), ("scores", object(scores))];
    object(fields.into_iter().map(|(name, schema)| (name.to_owned(), schema)).collect())
}
