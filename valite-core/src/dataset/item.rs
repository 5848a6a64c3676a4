//! One case of a dataset.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::{Call, Output, Prompt, grader::GraderSpec, prompt::Format, sample::Replayable};

/// A case that may be sent today.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Item {
    /// What it is, and why it is here.
    pub label: Label,
    /// What its answer is held to.
    pub expected: Expected,
    /// The redacted call. Its reply is the recorded or the expected answer.
    pub call: Replayable,
}

impl Item {
    /// The recorded answer of a production item, or the expected answer of a written case.
    pub fn reference(&self) -> Option<&Output> {
        self.call.output()
    }

    /// The prompt to check compliance against. It differs from the one sent where a case only
    /// names its schema: the answer must then be JSON, though the request does not say so.
    pub fn contract(&self) -> Prompt {
        let mut prompt = self.call.prompt();
        if self.expected.schema_name.is_some() && prompt.format == Format::Prose {
            prompt.format = Format::Json;
        }
        prompt
    }
}

/// What an item is, and why it is in its dataset.
#[derive(Clone, Debug, Deserialize, Eq, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Label {
    /// Its id, which no other item of the dataset has.
    pub id: String,
    /// Its class.
    pub class: Class,
    /// The job that it is an instance of.
    pub task: Option<String>,
    /// The place in the application that makes such calls. Every production item has one.
    pub callsite: Option<String>,
    /// Whose traffic it is evidence about.
    pub tenant_scope: Scope,
    /// Whether it was made up, and not drawn from real use.
    pub synthetic: bool,
    /// Why it was taken.
    pub reason: Reason,
}

impl Label {
    /// Whether it is evidence about every tenant. A made-up attack is like nobody's traffic, so
    /// adding some never widens the scope of a promotion.
    pub fn covers_every_tenant(&self) -> bool {
        let made_up_attack = self.class == Class::Adversarial && self.synthetic;
        self.tenant_scope == Scope::SharedRedacted && !made_up_attack
    }
}

/// What an answer is held to, beyond the contract in its request.
///
/// Specs that quote a redacted value quote its pseudonym, as the prompt does.
#[derive(Clone, Debug, Default, Deserialize, Eq, PartialEq, Serialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Expected {
    /// The schema that a case names without giving it. See [`Item::contract`].
    pub schema_name: Option<String>,
    /// Graders that must each pass.
    pub required_facts: Vec<GraderSpec>,
    /// Graders that find forbidden content: an answer that passes one is at fault.
    pub disallowed_content: Vec<GraderSpec>,
    /// Graders that say how far an answer may vary.
    pub graders: Vec<GraderSpec>,
    /// What a judge should look for.
    pub rubric: Option<String>,
}

/// The classes of item, which every result keeps apart.
#[derive(Clone, Copy, Debug, Deserialize, Eq, Hash, Ord, PartialEq, PartialOrd, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Class {
    /// Written to pin down the right behaviour.
    Golden,
    /// Sampled from captured traffic.
    Production,
    /// Written to provoke the wrong behaviour.
    Adversarial,
}

impl Class {
    /// Every class, in the order that results show them.
    pub const ALL: [Self; 3] = [Self::Golden, Self::Production, Self::Adversarial];

    /// The name in JSON.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Golden => "golden",
            Self::Production => "production",
            Self::Adversarial => "adversarial",
        }
    }
}

impl fmt::Display for Class {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.as_str())
    }
}

/// Whose traffic an item is evidence about: in JSON, `shared_redacted` or a tenant's name.
#[derive(Clone, Debug, Default, Deserialize, Eq, Ord, PartialEq, PartialOrd, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Scope {
    /// Every tenant's. The item itself belongs to none.
    #[default]
    SharedRedacted,
    /// This tenant's, whose policy governs it.
    #[serde(untagged)]
    Tenant(String),
}

impl Scope {
    pub(super) fn of(call: &Call) -> Self {
        call.tenant.clone().map_or(Self::SharedRedacted, Self::Tenant)
    }

    /// The tenant that the item belongs to.
    pub fn tenant(&self) -> Option<&str> {
        match self {
            Self::SharedRedacted => None,
            Self::Tenant(tenant) => Some(tenant),
        }
    }
}

/// Why an item was taken.
#[derive(Clone, Copy, Debug, Deserialize, Eq, Hash, Ord, PartialEq, PartialOrd, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Reason {
    /// It was given as a case.
    Written,
    /// It was drawn at random.
    Typical,
    /// The application flagged it: corrected, overridden or of low confidence, say.
    Flagged,
    /// It got an error in place of an answer.
    Failed,
    /// The application had to send it again.
    Retried,
    /// Its recorded answer breaks the request's schema or tools.
    SchemaBreaking,
    /// Its recorded answer calls a tool that is seldom called.
    RareTool,
    /// Its tenant has little of the traffic.
    SmallTenant,
    /// It is among the dearest.
    Costly,
    /// Its prompt is among the longest.
    LongContext,
    /// It is among the slowest.
    Slow,
}

impl Reason {
    /// The name in JSON.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Written => "written",
            Self::Typical => "typical",
            Self::Flagged => "flagged",
            Self::Failed => "failed",
            Self::Retried => "retried",
            Self::SchemaBreaking => "schema_breaking",
            Self::RareTool => "rare_tool",
            Self::SmallTenant => "small_tenant",
            Self::Costly => "costly",
            Self::LongContext => "long_context",
            Self::Slow => "slow",
        }
    }
}
