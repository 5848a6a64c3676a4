//! One question to a judge, and what came of it.

use std::sync::Arc;

use valite_core::{
    Case, Grader, Output, Prompt,
    calibration::{JudgeKind, Specimen},
    judge::{Judge, Pair, Preference},
};
use valite_stats::{
    agreement::{Label, Votes},
    calibration::Probe,
};

use super::desk::{Clerk, Desk};
use crate::{Rubric, both_orders::same};

/// The judge that is being calibrated.
#[derive(Clone)]
pub(super) enum Subject {
    Pairwise(Arc<dyn Judge>),
    Rubric(Arc<Rubric>),
}

impl Subject {
    pub(super) fn name(&self) -> &str {
        match self {
            Self::Pairwise(judge) => judge.name(),
            Self::Rubric(rubric) => rubric.name(),
        }
    }

    pub(super) fn version(&self) -> &str {
        match self {
            Self::Pairwise(judge) => judge.version(),
            Self::Rubric(rubric) => rubric.version(),
        }
    }

    pub(super) fn models(&self) -> Vec<String> {
        match self {
            Self::Pairwise(judge) => judge.models(),
            Self::Rubric(rubric) => rubric.models(),
        }
    }

    pub(super) fn kind(&self) -> JudgeKind {
        match self {
            Self::Pairwise(_) => JudgeKind::Pairwise,
            Self::Rubric(_) => JudgeKind::Rubric,
        }
    }
}

/// Why a question is asked.
#[derive(Clone, Debug)]
pub(super) enum Purpose {
    /// To set the captured answer against a fresh one from this model.
    Bias(String),
    /// To tell it from a spoiled copy.
    Probe(Probe),
    /// To compare with a person's label. For a rubric, `A` is a pass and `Bad` a failure.
    Label(Label),
}

pub(super) struct Trial {
    pub(super) subject: Subject,
    pub(super) criteria: Option<String>,
    pub(super) purpose: Purpose,
    pub(super) specimen: Specimen,
}

pub(super) enum Outcome {
    /// A rubric's one opinion stands for both votes.
    Judged(Votes),
    Identical,
    /// The cause may quote a reply.
    Unanswered(String),
}

impl Trial {
    pub(super) async fn hold(&self, desk: &Desk) -> Outcome {
        let clerk = desk.clerk(&self.specimen.call, self.specimen.callsite.as_deref());
        self.ask(&clerk).await.unwrap_or_else(Outcome::Unanswered)
    }

    async fn ask(&self, clerk: &Clerk<'_>) -> Result<Outcome, String> {
        let prompt = Arc::new(self.specimen.call.prompt());
        let mut fresh = None;
        if let Purpose::Bias(model) = &self.purpose {
            let answer = clerk.regenerate(model, &prompt, Some(model)).await;
            fresh = Some(answer.map_err(|why| format!("`{model}` gave no fresh answer: {why}"))?);
        }
        let answers: Vec<_> = self.specimen.answers.iter().chain(&fresh).collect();
        match (&self.subject, &answers[..]) {
            (Subject::Pairwise(_), [a, b]) if same(a, b) => Ok(Outcome::Identical),
            (Subject::Pairwise(judge), [a, b]) => {
                let authors: Vec<_> = self.specimen.authors.iter().map(String::as_str).collect();
                let mut pair = Pair::new(&prompt, a, b);
                (pair.criteria, pair.authors) = (self.criteria.as_deref(), &authors);
                pair.models = clerk;
                votes(&**judge, pair).await.map(Outcome::Judged)
            }
            (Subject::Rubric(rubric), [answer]) => grade(rubric, &prompt, answer, clerk).await,
            _ => Err("the item has the wrong number of answers".to_owned()),
        }
    }
}

async fn votes(judge: &dyn Judge, pair: Pair<'_>) -> Result<Votes, String> {
    let judgement = judge.compare(&pair).await.map_err(|why| why.to_string())?;
    if let [forward, swapped] = &judgement.votes[..] {
        return Ok(Votes {
            forward: label(forward.preference),
            swapped: label(swapped.preference),
        });
    }
    // A judge that does not try both orders by itself could pass by always picking the first.
    let swapped = judge.compare(&pair.swapped()).await.map_err(|why| why.to_string())?;
    Ok(Votes::by_position(label(judgement.preference), label(swapped.preference)))
}

async fn grade(
    rubric: &Rubric,
    prompt: &Prompt,
    answer: &Output,
    clerk: &Clerk<'_>,
) -> Result<Outcome, String> {
    let mut case = Case::new(prompt, answer);
    case.models = clerk;
    let grade = rubric.grade(&case).await.map_err(|why| why.to_string())?;
    let label = if grade.passed() { Label::A } else { Label::Bad };
    Ok(Outcome::Judged(Votes { forward: label, swapped: label }))
}

fn label(preference: Preference) -> Label {
    match preference {
        Preference::A => Label::A,
        Preference::B => Label::B,
        Preference::Tie => Label::Tie,
        Preference::Bad => Label::Bad,
    }
}

/// The characters of an answer's text and of its tool calls' arguments.
pub(super) fn length(answer: &Output) -> usize {
    let arguments = answer.tool_calls.iter().map(|call| &call.arguments);
    arguments.chain([&answer.text]).map(|text| text.chars().count()).sum()
}
