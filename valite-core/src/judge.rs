//! Comparing two answers.

use std::fmt;

use async_trait::async_trait;
use serde::{Deserialize, Serialize};

use crate::{
    Output, Prompt,
    provider::{Ask, NoModels},
};

/// Says which of two answers is better.
#[async_trait]
pub trait Judge: Send + Sync {
    /// The name in the config and in results.
    fn name(&self) -> &str;

    /// Changes whenever the same pair could get another verdict, which voids its calibration.
    fn version(&self) -> &str;

    /// Compares a pair. An error means "cannot tell", and leaves the item unanswered.
    async fn compare(&self, pair: &Pair<'_>) -> Result<Judgement, JudgeError>;

    /// The models that it asks through [`Pair::models`].
    fn models(&self) -> Vec<String> {
        Vec::new()
    }
}

/// Two answers to one prompt. The engine puts the captured or baseline answer in `a`.
#[derive(Clone, Copy)]
#[non_exhaustive]
pub struct Pair<'a> {
    /// What was asked.
    pub prompt: &'a Prompt,
    /// The first answer.
    pub a: &'a Output,
    /// The second answer.
    pub b: &'a Output,
    /// What matters at this callsite, in the user's words.
    pub criteria: Option<&'a str>,
    /// The names of the models that answered, so that they can be hidden.
    pub authors: &'a [&'a str],
    /// The way to consult a model.
    pub models: &'a dyn Ask,
}

impl<'a> Pair<'a> {
    /// A pair with no criteria, authors or models.
    pub fn new(prompt: &'a Prompt, a: &'a Output, b: &'a Output) -> Self {
        Self { prompt, a, b, criteria: None, authors: &[], models: &NoModels }
    }

    /// The same pair in the other order.
    #[must_use]
    pub fn swapped(self) -> Self {
        Self { a: self.b, b: self.a, ..self }
    }
}

impl fmt::Debug for Pair<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Pair").field("a", self.a).field("b", self.b).finish_non_exhaustive()
    }
}

/// Which answer of a [`Pair`] is better.
#[derive(Clone, Copy, Debug, Deserialize, Eq, Hash, PartialEq, Serialize)]
#[serde(rename_all = "UPPERCASE")]
pub enum Preference {
    /// The first.
    A,
    /// The second.
    B,
    /// Neither: they are equally good.
    Tie,
    /// Neither: both are unusable.
    Bad,
}

impl Preference {
    /// The same opinion of the pair in the other order.
    #[must_use]
    pub fn swapped(self) -> Self {
        match self {
            Self::A => Self::B,
            Self::B => Self::A,
            neither => neither,
        }
    }
}

/// One opinion of a pair.
#[derive(Clone, Debug, Deserialize, Eq, PartialEq, Serialize)]
pub struct Vote {
    /// Which is better.
    pub preference: Preference,
    /// Why.
    pub reason: String,
}

/// A judge's verdict on a pair.
#[derive(Clone, Debug, Deserialize, Eq, PartialEq, Serialize)]
pub struct Judgement {
    /// Which is better.
    pub preference: Preference,
    /// The votes behind it: the given order, then the swapped one. Each preference is in terms of
    /// the pair as given. Identical answers tie with no votes.
    pub votes: Vec<Vote>,
}

/// A judge could not tell. That is never a tie, and never a loss.
#[derive(Clone, Debug, Eq, PartialEq, thiserror::Error)]
#[error("{0}")]
pub struct JudgeError(String);

impl JudgeError {
    /// An error with this message, or with that of another error: `.map_err(JudgeError::new)`.
    pub fn new(message: impl fmt::Display) -> Self {
        Self(message.to_string())
    }
}
