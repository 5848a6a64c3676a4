use serde::Deserialize;
use valite_core::{Finish, Reply, Usage, dialect::DialectError};

use crate::dialect::{
    json::{self, Raw, Text},
    read::{self, total},
    view,
};

#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
struct Message<'a> {
    id: Text<'a>,
    model: Text<'a>,
    content: Option<Vec<Block<'a>>>,
    stop_reason: Text<'a>,
    usage: Billed<'a>,
    error: Raw<'a>,
}

/// A block of content, or a stream's addition to one or to the message.
#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
struct Block<'a> {
    r#type: Text<'a>,
    text: Text<'a>,
    thinking: Raw<'a>,
    name: Text<'a>,
    input: Raw<'a>,
    partial_json: Text<'a>,
    stop_reason: Text<'a>,
}

#[derive(Clone, Copy, Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
struct Billed<'a> {
    input_tokens: Raw<'a>,
    cache_read_input_tokens: Raw<'a>,
    cache_creation_input_tokens: Raw<'a>,
    cache_creation: Raw<'a>,
    output_tokens: Raw<'a>,
    output_tokens_details: Raw<'a>,
    service_tier: Raw<'a>,
    speed: Raw<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
struct Event<'a> {
    r#type: Text<'a>,
    index: Raw<'a>,
    message: Message<'a>,
    content_block: Block<'a>,
    delta: Block<'a>,
    usage: Billed<'a>,
    error: Raw<'a>,
}

pub(super) fn body(response: &str) -> Result<Reply, DialectError> {
    let mut message: Message<'_> = json::parse(response, "the response")?;
    read::check(message.error)?;
    let mut reply = Reply::default();
    for block in message.content.take().ok_or_else(|| read::no_answer("content"))? {
        block.add_to(&mut reply);
    }
    message.complete(reply)
}

pub(super) fn stream(events: &[&str]) -> Result<Reply, DialectError> {
    let (mut message, mut reply) = (Message::default(), Reply::default());
    // The block of the application's tool call that is being written, and its input so far.
    let mut call: Option<(u64, String)> = None;
    for event in events.iter().take_while(|event| **event != read::DONE) {
        let event: Event<'_> = json::parse(event, "an event")?;
        read::check(event.error)?;
        match &*event.r#type {
            "message_start" => {
                message = event.message;
                message
                    .content
                    .take()
                    .into_iter()
                    .flatten()
                    .for_each(|block| block.add_to(&mut reply));
            }
            "content_block_start" => {
                let is_call = &*event.content_block.r#type == "tool_use";
                call = is_call.then(|| (event.index.count(), String::new()));
                event.content_block.add_to(&mut reply);
            }
            "content_block_delta" => match &mut call {
                Some((index, input)) if *index == event.index.count() => {
                    input.push_str(&event.delta.partial_json);
                }
                _ => event.delta.add_to(&mut reply),
            },
            "message_delta" => {
                message.usage.update(&event.usage);
                if !event.delta.stop_reason.is_empty() {
                    message.stop_reason = event.delta.stop_reason;
                }
            }
            _ => {}
        }
        // A call that the token limit cuts short has no event to close it.
        if matches!(&*event.r#type, "content_block_stop" | "message_delta")
            && let Some((_, input)) = call.take().filter(|(_, input)| !input.is_empty())
            && let Some(call) = reply.output.tool_calls.last_mut()
        {
            call.arguments = input;
        }
        if &*event.r#type == "message_stop" {
            return message.complete(reply);
        }
    }
    Err(read::unfinished())
}

pub(super) fn shows_first_token(event: &str) -> bool {
    let event: Event<'_> = serde_json::from_str(event).unwrap_or_default();
    [event.content_block, event.delta].iter().any(|block| {
        matches!(&*block.r#type, "tool_use" | "redacted_thinking")
            || !(block.text.is_empty()
                && block.thinking.is_blank()
                && block.partial_json.is_empty())
    })
}

impl Block<'_> {
    fn add_to(self, reply: &mut Reply) {
        match &*self.r#type {
            "text" | "text_delta" => read::append(&mut reply.output.text, self.text),
            "tool_use" => reply.output.tool_calls.push(view::tool_call(self.name, self.input)),
            _ => {}
        }
    }
}

impl Message<'_> {
    fn complete(self, mut reply: Reply) -> Result<Reply, DialectError> {
        let finish = match &*self.stop_reason {
            "schema_enforcement_failed" => return Err(read::stopped_by(&self.stop_reason)),
            "end_turn" | "stop_sequence" | "tool_use" => Finish::Stop,
            "max_tokens" | "model_context_window_exceeded" | "pause_turn" => Finish::Length,
            "refusal" => Finish::Refusal,
            _ => Finish::Other,
        };
        read::finish(&mut reply.output, finish);
        reply.id = self.id.non_empty();
        reply.model = self.model.non_empty();
        reply.usage = self.usage.usage();
        let tiers = [self.usage.speed, self.usage.service_tier];
        reply.service_tier = tiers.into_iter().find_map(|tier| read::tier(&tier.text()));
        Ok(reply)
    }
}

impl Billed<'_> {
    /// A stream's counts are running totals, so each replaces the one before.
    fn update(&mut self, later: &Self) {
        for (count, later) in [
            (&mut self.input_tokens, later.input_tokens),
            (&mut self.cache_read_input_tokens, later.cache_read_input_tokens),
            (&mut self.cache_creation_input_tokens, later.cache_creation_input_tokens),
            (&mut self.cache_creation, later.cache_creation),
            (&mut self.output_tokens, later.output_tokens),
            (&mut self.output_tokens_details, later.output_tokens_details),
        ] {
            if !later.is_null() {
                *count = later;
            }
        }
    }

    fn usage(&self) -> Option<Usage> {
        let read = self.cache_read_input_tokens.count();
        let written = self.cache_creation_input_tokens.count();
        let long =
            (written > 0).then(|| self.cache_creation.get("ephemeral_1h_input_tokens").count());
        read::counted(Usage {
            input_tokens: total([self.input_tokens.count(), read, written]),
            cache_read_tokens: read,
            cache_write_tokens: written,
            long_cache_write_tokens: long.unwrap_or_default().min(written),
            output_tokens: self.output_tokens.count(),
            reasoning_tokens: self.output_tokens_details.get("thinking_tokens").count(),
        })
    }
}
