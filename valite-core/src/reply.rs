use serde::{Deserialize, Serialize};

use crate::{Money, provider::Change};

/// A model's answer with what it took to get it, whichever API carried it.
#[derive(Clone, Debug, Default, Deserialize, PartialEq, Serialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Reply {
    /// The answer.
    pub output: Output,
    /// The tokens billed. A reply without them has an unknown cost.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub usage: Option<Usage>,
    /// The provider's id for the reply.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub id: Option<String>,
    /// The model that says it answered, often a dated snapshot of the one asked for.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub model: Option<String>,
    /// What the provider itself says that it charged.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub stated_cost: Option<Money>,
    /// The service tier that answered, where it is not the standard one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub service_tier: Option<String>,
    /// The time of the successful attempt alone, without queueing or back-off.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub latency_ms: Option<f64>,
    /// The time to the first token of a streamed reply.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub first_token_ms: Option<f64>,
    /// What had to change, after the request was prepared, for the model to take it.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub changes: Vec<Change>,
}

impl Reply {
    /// A reply with this answer, and nothing else known.
    pub fn new(output: impl Into<Output>) -> Self {
        Self { output: output.into(), ..Self::default() }
    }

    /// Adds the tokens billed.
    #[must_use]
    pub fn with_usage(self, usage: Usage) -> Self {
        Self { usage: Some(usage), ..self }
    }
}

/// What the application sees of an answer. Reasoning is no part of it.
#[derive(Clone, Debug, Default, Deserialize, Eq, PartialEq, Serialize)]
#[serde(default)]
pub struct Output {
    /// The visible text.
    pub text: String,
    /// The tools that the application is asked to run, in order.
    pub tool_calls: Vec<ToolCall>,
    /// Why the model stopped.
    pub finish: Finish,
}

impl From<String> for Output {
    fn from(text: String) -> Self {
        Self { text, ..Self::default() }
    }
}

impl From<&str> for Output {
    fn from(text: &str) -> Self {
        text.to_owned().into()
    }
}

/// A request from the model that the application run a tool.
#[derive(Clone, Debug, Default, Deserialize, Eq, PartialEq, Serialize)]
pub struct ToolCall {
    /// The tool's name.
    pub name: String,
    /// The arguments as the model wrote them: JSON text, unless it erred or the tool is free-form.
    pub arguments: String,
}

/// Why a model stopped.
#[derive(Clone, Copy, Debug, Default, Deserialize, Eq, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Finish {
    /// It was done.
    #[default]
    Stop,
    /// It reached a token limit, so the answer is cut short.
    Length,
    /// It wants tools to be run.
    ToolCalls,
    /// The provider marked the answer as refused or filtered.
    Refusal,
    /// Anything else.
    Other,
}

/// The tokens billed for one call, counted alike for every API.
#[derive(Clone, Copy, Debug, Default, Deserialize, Eq, PartialEq, Serialize)]
#[serde(default)]
pub struct Usage {
    /// All prompt tokens, cache reads and writes included.
    pub input_tokens: u64,
    /// The part of the input that was read from a cache.
    pub cache_read_tokens: u64,
    /// The part of the input that was written to a cache.
    pub cache_write_tokens: u64,
    /// The part of the cache writes that is kept for an hour, at a higher price.
    #[serde(skip_serializing_if = "is_zero")]
    pub long_cache_write_tokens: u64,
    /// All billed output, reasoning included.
    pub output_tokens: u64,
    /// The part of the output that was reasoning.
    pub reasoning_tokens: u64,
}

impl Usage {
    /// So many tokens in and out, with no caching or reasoning.
    pub const fn new(input_tokens: u64, output_tokens: u64) -> Self {
        Self {
            input_tokens,
            cache_read_tokens: 0,
            cache_write_tokens: 0,
            long_cache_write_tokens: 0,
            output_tokens,
            reasoning_tokens: 0,
        }
    }
}

#[expect(clippy::trivially_copy_pass_by_ref, reason = "serde passes a reference")]
fn is_zero(count: &u64) -> bool {
    *count == 0
}
