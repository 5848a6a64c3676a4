use serde::Deserialize;
use valite_core::{Finish, Reply, Usage, dialect::DialectError};

use super::view::Block;
use crate::dialect::{
    json::{self, List, Raw, Text},
    read::{self, total},
    view,
};

/// A whole response, or one chunk of a stream. Logs of the Python SDK are in snake case.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase", bound(deserialize = "'de: 'a"))]
struct Chunk<'a> {
    candidates: List<Candidate<'a>>,
    #[serde(alias = "prompt_feedback")]
    prompt_feedback: Option<Feedback<'a>>,
    #[serde(alias = "usage_metadata")]
    usage_metadata: Option<Billed<'a>>,
    #[serde(alias = "model_version")]
    model_version: Text<'a>,
    #[serde(alias = "response_id")]
    response_id: Text<'a>,
    error: Raw<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase", bound(deserialize = "'de: 'a"))]
struct Candidate<'a> {
    index: Raw<'a>,
    content: Option<Content<'a>>,
    #[serde(alias = "finish_reason")]
    finish_reason: Text<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
struct Content<'a> {
    parts: List<Block<'a>>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase", bound(deserialize = "'de: 'a"))]
struct Feedback<'a> {
    #[serde(alias = "block_reason")]
    block_reason: Raw<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase", bound(deserialize = "'de: 'a"))]
struct Billed<'a> {
    #[serde(alias = "prompt_token_count")]
    prompt_token_count: Raw<'a>,
    #[serde(alias = "tool_use_prompt_token_count")]
    tool_use_prompt_token_count: Raw<'a>,
    #[serde(alias = "cached_content_token_count")]
    cached_content_token_count: Raw<'a>,
    #[serde(alias = "candidates_token_count")]
    candidates_token_count: Raw<'a>,
    #[serde(alias = "thoughts_token_count")]
    thoughts_token_count: Raw<'a>,
    #[serde(alias = "total_token_count")]
    total_token_count: Raw<'a>,
    #[serde(alias = "service_tier")]
    service_tier: Text<'a>,
    #[serde(alias = "traffic_type")]
    traffic_type: Text<'a>,
}

pub(super) fn body(response: &str) -> Result<Reply, DialectError> {
    let chunk: Chunk<'_> = json::parse(response, "the response")?;
    let answered = !chunk.candidates.0.is_empty();
    let mut reply = Reply::default();
    let finish = chunk.add_to(&mut reply)?.or(answered.then_some(Finish::Other));
    read::finish(&mut reply.output, finish.ok_or_else(|| read::no_answer("candidates"))?);
    Ok(reply)
}

pub(super) fn stream(events: &[&str]) -> Result<Reply, DialectError> {
    let (mut reply, mut finish) = (Reply::default(), None);
    for event in events.iter().take_while(|event| **event != read::DONE) {
        finish = json::parse::<Chunk<'_>>(event, "an event")?.add_to(&mut reply)?.or(finish);
    }
    read::finish(&mut reply.output, finish.ok_or_else(read::unfinished)?);
    Ok(reply)
}

pub(super) fn shows_first_token(event: &str) -> bool {
    let chunk: Chunk<'_> = serde_json::from_str(event).unwrap_or_default();
    let contents = chunk.candidates.into_iter().filter_map(|candidate| candidate.content);
    contents
        .flat_map(|content| content.parts)
        .any(|part| part.function_call.is_some() || part.text.is_some_and(|text| !text.is_empty()))
}

impl Chunk<'_> {
    /// Adds to the reply, and gives the reason for stopping if this chunk has one.
    fn add_to(self, reply: &mut Reply) -> Result<Option<Finish>, DialectError> {
        read::check(self.error)?;
        reply.id = reply.id.take().or_else(|| self.response_id.non_empty());
        reply.model = reply.model.take().or_else(|| self.model_version.non_empty());
        if let Some(billed) = self.usage_metadata {
            reply.usage = billed.usage().or(reply.usage);
            let tier =
                read::tier(&billed.service_tier).or_else(|| read::tier(&billed.traffic_type));
            reply.service_tier = tier.or(reply.service_tier.take());
        }
        let Some(first) =
            self.candidates.into_iter().find(|candidate| candidate.index.count() == 0)
        else {
            let blocked = self.prompt_feedback.is_some_and(|said| !said.block_reason.is_blank());
            return Ok(blocked.then_some(Finish::Refusal));
        };
        for part in first.content.unwrap_or_default().parts {
            if let Some(call) = part.function_call {
                reply.output.tool_calls.push(view::tool_call(call.name, call.args));
            } else if let Some(text) = part.text.filter(|_| !part.thought.is_true()) {
                read::append(&mut reply.output.text, text);
            }
        }
        Ok(Some(match &*first.finish_reason {
            "" | "FINISH_REASON_UNSPECIFIED" => return Ok(None),
            "STOP" => Finish::Stop,
            "MAX_TOKENS" | "CONTINUATION" => Finish::Length,
            "SAFETY"
            | "RECITATION"
            | "BLOCKLIST"
            | "PROHIBITED_CONTENT"
            | "SPII"
            | "MODEL_ARMOR"
            | "IMAGE_SAFETY"
            | "IMAGE_PROHIBITED_CONTENT"
            | "IMAGE_RECITATION" => Finish::Refusal,
            reason @ ("OTHER" | "MISSING_THOUGHT_SIGNATURE") => {
                return Err(read::stopped_by(reason));
            }
            reason if reason.starts_with("MALFORMED_") => return Err(read::stopped_by(reason)),
            _ => Finish::Other,
        }))
    }
}

impl Billed<'_> {
    fn usage(&self) -> Option<Usage> {
        let input =
            total([self.prompt_token_count.count(), self.tool_use_prompt_token_count.count()]);
        let (answer, thoughts) =
            (self.candidates_token_count.count(), self.thoughts_token_count.count());
        // Some models count their thoughts in the answer already, which only the total shows.
        let included =
            answer >= thoughts && self.total_token_count.count() == total([input, answer]);
        read::counted(Usage {
            cache_read_tokens: self.cached_content_token_count.count(),
            reasoning_tokens: thoughts,
            ..Usage::new(input, if included { answer } else { total([answer, thoughts]) })
        })
    }
}
