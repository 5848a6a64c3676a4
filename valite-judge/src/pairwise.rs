//! A model's vote on a pair.

use async_trait::async_trait;
use valite_core::{
    Hasher, Message, Role,
    judge::{JudgeError, Pair, Vote},
};

use crate::{
    BothOrders, Voter,
    brief::{Brief, LAYOUT},
    consult::Consultant,
    reply,
};

const TASK: &str = "You compare two answers to the last turn of a conversation. Decide which better \
does what the conversation asks: first by correctness and by keeping to its instructions, then by \
usefulness. A tool call is judged by its choice of tool and its arguments. Order, length and \
confidence of tone count for nothing.";

const QUESTION: &str = r#"Which answer is better? Reply with JSON alone, the reason first and brief: {"reason": "…", "verdict": "A | B | TIE | BAD"}. A is answer_a and B is answer_b. TIE means equally good, and BAD that both are unusable."#;

const SCHEMA: &str = r#"{"type":"object","properties":{"reason":{"type":"string"},"verdict":{"type":"string","enum":["A","B","TIE","BAD"]}},"required":["reason","verdict"],"additionalProperties":false}"#;

/// The pairwise judge: the model that the config calls `model`, blinded and asked in both orders.
pub fn pairwise(model: &str) -> BothOrders<LlmVoter> {
    BothOrders::new(LlmVoter::new(model))
}

/// A [`Voter`] that asks a model.
#[derive(Debug)]
pub struct LlmVoter {
    consultant: Consultant,
    version: String,
}

impl LlmVoter {
    /// Asks the model that the config calls `model`.
    pub fn new(model: &str) -> Self {
        let wording = Hasher::new(TASK).field(LAYOUT).field(QUESTION).field(SCHEMA).finish();
        Self { consultant: Consultant::new(model, "verdict", SCHEMA), version: wording.short() }
    }
}

#[async_trait]
impl Voter for LlmVoter {
    fn name(&self) -> &str {
        &self.consultant.model
    }

    fn version(&self) -> &str {
        &self.version
    }

    async fn vote(&self, pair: &Pair<'_>) -> Result<Vote, JudgeError> {
        let brief =
            Brief::new(pair.prompt).with_answer("answer_a", pair.a).with_answer("answer_b", pair.b);
        let heading = pair.criteria.map_or("", |_| "\n\nWhat matters most here:\n");
        let task = [TASK, "\n\n", LAYOUT, heading, pair.criteria.unwrap_or_default()];
        let messages = || [Message::new(Role::System, task.concat()), brief.message(QUESTION)];
        let vote =
            self.consultant.consult(pair.models, messages, |output| reply::vote(output, &brief));
        vote.await.map_err(JudgeError::new)
    }

    fn models(&self) -> Vec<String> {
        vec![self.consultant.model.clone()]
    }
}
