use serde::Deserialize;
use valite_core::{Finish, Output, Reply, ToolCall, Usage, dialect::DialectError};

use super::view::{Block, Content, Turn};
use crate::dialect::{
    json::{self, Body, List, NoTurns, Raw, Text, TextOr},
    read::{self, total},
    view,
};

/// A whole response, or the payload of one event.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase", bound(deserialize = "'de: 'a"))]
struct Response<'a> {
    output: Option<Answer<'a>>,
    start: Block<'a>,
    delta: Block<'a>,
    stop_reason: Text<'a>,
    usage: Option<Billed<'a>>,
    service_tier: Raw<'a>,
    /// Set only by errors.
    #[serde(alias = "Message")]
    message: Raw<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
struct Answer<'a> {
    message: Turn<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase", bound(deserialize = "'de: 'a"))]
struct Billed<'a> {
    input_tokens: Raw<'a>,
    cache_read_input_tokens: Raw<'a>,
    cache_write_input_tokens: Raw<'a>,
    cache_details: List<CacheWrite<'a>>,
    output_tokens: Raw<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase", bound(deserialize = "'de: 'a"))]
struct CacheWrite<'a> {
    ttl: Text<'a>,
    input_tokens: Raw<'a>,
}

pub(super) fn body(response: &str) -> Result<Reply, DialectError> {
    let mut response: Response<'_> = json::parse(response, "the response")?;
    read::check(response.message)?;
    let mut reply = Reply::default();
    let answer = response.output.take().ok_or_else(|| read::no_answer("output"))?;
    add_content(&mut reply.output, answer.message.content);
    read::finish(&mut reply.output, finish(&response.stop_reason)?);
    response.record_usage(&mut reply);
    Ok(reply)
}

/// Reads the events as an SDK decodes them: objects with the event's name as their one key.
pub(super) fn stream(events: &[&str]) -> Result<Reply, DialectError> {
    let (mut reply, mut stopped, mut in_call) = (Reply::default(), None, false);
    for event in events.iter().take_while(|event| **event != read::DONE) {
        for (name, payload) in json::parse::<Body<'_, NoTurns>>(event, "an event")?.fields {
            if name.ends_with("Exception") {
                read::check(payload)?;
                return Err(read::stopped_by(&name));
            }
            let payload: Response<'_> = payload.parse("event")?;
            payload.record_usage(&mut reply);
            let output = &mut reply.output;
            if let Some(call) = payload.start.tool_use {
                in_call = &*call.r#type != HOSTED_CALL;
                let call = ToolCall { name: call.name.into_string(), arguments: String::new() };
                output.tool_calls.extend(in_call.then_some(call));
            }
            if let Some((more, call)) = payload.delta.tool_use.zip(output.tool_calls.last_mut())
                && in_call
            {
                call.arguments += &more.input.text();
            }
            read::append(&mut output.text, payload.delta.text.unwrap_or_default());
            if &*name == "messageStop" {
                stopped = Some(finish(&payload.stop_reason)?);
            }
        }
    }
    for call in reply.output.tool_calls.iter_mut().filter(|call| call.arguments.is_empty()) {
        call.arguments += "{}";
    }
    read::finish(&mut reply.output, stopped.ok_or_else(read::unfinished)?);
    Ok(reply)
}

pub(super) fn shows_first_token(event: &str) -> bool {
    let event: Raw<'_> = serde_json::from_str(event).unwrap_or_default();
    let delta = event.get("contentBlockDelta").get("delta");
    delta.fields().iter().any(|(_, content)| !content.is_blank())
}

const HOSTED_CALL: &str = "server_tool_use";

fn add_content(output: &mut Output, content: Content<'_>) {
    for block in content {
        match block {
            TextOr::Text(text) | TextOr::Object(Block { text: Some(text), .. }) => {
                read::append(&mut output.text, text);
            }
            TextOr::Object(Block { tool_use: Some(call), .. }) if &*call.r#type != HOSTED_CALL => {
                output.tool_calls.push(view::tool_call(call.name, call.input));
            }
            TextOr::Object(Block { citations_content: Some(cited), .. }) => {
                add_content(output, cited.content);
            }
            TextOr::Object(_) => {}
        }
    }
}

fn finish(reason: &str) -> Result<Finish, DialectError> {
    Ok(match reason {
        "end_turn" | "stop_sequence" | "tool_use" => Finish::Stop,
        "max_tokens" | "model_context_window_exceeded" => Finish::Length,
        "guardrail_intervened" | "content_filtered" | "refusal" => Finish::Refusal,
        _ if reason.starts_with("malformed_") => return Err(read::stopped_by(reason)),
        _ => Finish::Other,
    })
}

impl Response<'_> {
    fn record_usage(&self, reply: &mut Reply) {
        let Some(billed) = &self.usage else { return };
        let read = billed.cache_read_input_tokens.count();
        let written = billed.cache_write_input_tokens.count();
        let long = billed.cache_details.0.iter().find(|write| &*write.ttl == "1h");
        reply.service_tier = read::tier(&self.service_tier.get("type").text());
        reply.usage = read::counted(Usage {
            cache_read_tokens: read,
            cache_write_tokens: written,
            long_cache_write_tokens: long
                .map_or(0, |write| write.input_tokens.count().min(written)),
            ..Usage::new(
                total([billed.input_tokens.count(), read, written]),
                billed.output_tokens.count(),
            )
        });
    }
}
