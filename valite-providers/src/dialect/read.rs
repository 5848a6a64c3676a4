//! What reading a response takes in every API.

use std::borrow::Cow;

use valite_core::{Finish, Output, Usage, dialect::DialectError};

use super::json::{self, Raw, Text};

/// The data of each server-sent event, or each element of a JSON list of events, which is how
/// Gemini streams without `alt=sse` and how some logs keep a stream.
pub(super) fn events(stream: &str) -> Result<Vec<Cow<'_, str>>, DialectError> {
    if stream.starts_with('[') {
        let events: Vec<Raw<'_>> = json::parse(stream, "the response")?;
        return Ok(events.into_iter().map(|event| event.json().into()).collect());
    }
    let mut events: Vec<Cow<'_, str>> = Vec::new();
    let mut in_event = false;
    for line in stream.lines() {
        let Some(data) = line.strip_prefix("data:").map(str::trim) else {
            in_event &= !line.is_empty();
            continue;
        };
        match events.last_mut() {
            // Logs often lose the blank lines, so data goes on only where it is not yet whole.
            Some(event) if in_event && !is_whole(event) => *event.to_mut() += data,
            _ if data.is_empty() => continue,
            _ => events.push(data.into()),
        }
        in_event = true;
    }
    if events.is_empty() {
        return Err(DialectError::Malformed("the response is neither JSON nor a stream".into()));
    }
    Ok(events)
}

fn is_whole(data: &str) -> bool {
    data.ends_with('}') && serde_json::from_str::<Raw<'_>>(data).is_ok()
}

/// The event with which OpenAI, and proxies in front of any API, end a stream.
pub(super) const DONE: &str = "[DONE]";

pub(super) fn unfinished() -> DialectError {
    DialectError::Malformed("the stream ends before its last event".into())
}

pub(super) fn no_answer(key: &str) -> DialectError {
    DialectError::Malformed(format!("the response has no `{key}`"))
}

/// Fails if there is an error, whether it is a string or an object with a message.
pub(super) fn check(error: Raw<'_>) -> Result<(), DialectError> {
    const MAX_CHARS: usize = 500;
    if error.is_blank() || error.json() == "{}" {
        return Ok(());
    }
    let said = [error.get("message"), error, error.get("code"), error.get("type")];
    let message = said.into_iter().find_map(|value| value.text().non_empty());
    let message = message.as_deref().unwrap_or("no reason was given");
    Err(DialectError::Failure(message.chars().take(MAX_CHARS).collect()))
}

/// A failure that the provider gives as its reason for stopping.
pub(super) fn stopped_by(reason: &str) -> DialectError {
    DialectError::Failure(format!("generation stopped with `{}`", super::view::identifier(reason)))
}

/// A normal stop after a tool call is a stop for that call, whatever the vendor calls it.
pub(super) fn finish(output: &mut Output, finish: Finish) {
    let for_tools = finish == Finish::Stop && !output.tool_calls.is_empty();
    output.finish = if for_tools { Finish::ToolCalls } else { finish };
}

/// Adds to an answer, without a copy when this is all of it.
pub(super) fn append(answer: &mut String, text: Text<'_>) {
    if answer.is_empty() {
        *answer = text.into_string();
    } else {
        answer.push_str(&text);
    }
}

/// A service tier, unless it is the standard one.
pub(super) fn tier(name: &str) -> Option<String> {
    let name = name.to_ascii_lowercase();
    let name = name.strip_prefix("on_demand_").unwrap_or(&name);
    let standard = matches!(name, "" | "auto" | "default" | "standard" | "on_demand");
    (!standard).then(|| name.to_owned())
}

/// Adds counts that come from outside, and so could overflow.
pub(super) fn total<const N: usize>(counts: [u64; N]) -> u64 {
    counts.into_iter().fold(0, u64::saturating_add)
}

/// The usage, unless it is all zeros: servers that do not count must not pass for free.
pub(super) fn counted(usage: Usage) -> Option<Usage> {
    (usage.input_tokens > 0 || usage.output_tokens > 0).then_some(usage)
}
