//! Reading an answer as JSON, and telling a wrapped value from a broken one.

use std::ops::Range;

use serde_json::Value;

use super::{CompiledSchema, Violation, ViolationKind};
use crate::ToolCall;

/// The JSON in an answer's text, wherever it stands.
#[derive(Clone, Debug, Eq, PartialEq)]
pub struct JsonAnswer {
    /// The value.
    pub value: Value,
    /// What a strict parser would trip on: a code fence, or prose.
    pub wrapping: Option<Violation>,
}

impl JsonAnswer {
    /// Reads all of `text`, or else the code fence that it is, or else its longest object or array.
    pub fn read(text: &str) -> Result<Self, Violation> {
        let error = match serde_json::from_str(text) {
            Ok(value) => return Ok(Self { value, wrapping: None }),
            Err(error) => error,
        };
        let wrapped =
            |value, kind, detail| Self { value, wrapping: Some(Violation::new(kind, detail)) };
        let fenced = |value| wrapped(value, ViolationKind::Fenced, "the JSON is in a code fence");
        let not_json = || Violation::new(ViolationKind::NotJson, error.to_string());
        if let Some(value) = unfence(text).and_then(|inner| serde_json::from_str(inner).ok()) {
            return Ok(fenced(value));
        }
        let (span, value) = longest_embedded(text).ok_or_else(not_json)?;
        let (before, after) = (&text[..span.start], &text[span.end..]);
        if before.contains("```") && after.trim_start().starts_with("```") {
            Ok(fenced(value))
        } else if [before, after].into_iter().any(is_prose) {
            Ok(wrapped(value, ViolationKind::AmongProse, "the JSON has prose around it"))
        } else {
            Err(not_json())
        }
    }
}

/// Reads `text` as strictly as an application's parser would, and checks it against `schema`.
///
/// Wrapped JSON that does not fit either is a [`ViolationKind::Schema`], since unwrapping it
/// would not repair it.
pub fn check_json(text: &str, schema: Option<&CompiledSchema>) -> Result<Value, Violation> {
    let JsonAnswer { value, wrapping } = JsonAnswer::read(text)?;
    match (schema.map_or(Ok(()), |schema| schema.fit(&value)), wrapping) {
        (Ok(()), None) => Ok(value),
        (Ok(()), Some(wrapping)) => Err(wrapping),
        (Err(why), None) => Err(Violation::new(ViolationKind::Schema, why)),
        (Err(why), Some(Violation { detail, .. })) => {
            Err(Violation::new(ViolationKind::Schema, format!("{why}; also, {detail}")))
        }
    }
}

/// A tool call's arguments. Streams spell "no arguments" as nothing at all.
pub fn read_arguments(call: &ToolCall) -> Result<Value, serde_json::Error> {
    serde_json::from_str(if call.arguments.trim().is_empty() { "{}" } else { &call.arguments })
}

/// What lies between the outermost marks of a text that is one code fence.
fn unfence(text: &str) -> Option<&str> {
    let text = text.trim();
    let mark = ['`', '~'].into_iter().find(|mark| text.starts_with(*mark))?;
    let inner = text.trim_matches(mark);
    Some(inner.strip_prefix("json").or_else(|| inner.strip_prefix("JSON")).unwrap_or(inner))
}

/// Stray punctuation and a second value are broken JSON, not prose.
fn is_prose(around: &str) -> bool {
    let around = around.trim_start();
    !around.starts_with(['{', '[', ',', '"']) && around.chars().any(char::is_alphabetic)
}

fn longest_embedded(text: &str) -> Option<(Range<usize>, Value)> {
    let is_citation = |value: &Value| {
        value.as_array().is_some_and(|items| items.len() <= 1 && items.iter().all(Value::is_number))
    };
    outermost_brackets(text)
        .filter_map(|span| Some((span.clone(), serde_json::from_str(&text[span]).ok()?)))
        .filter(|(_, value)| !is_citation(value))
        .max_by_key(|(span, _)| span.len())
}

/// Only outermost spans count, so a whole part of a broken value is never taken for the answer.
fn outermost_brackets(text: &str) -> impl Iterator<Item = Range<usize>> {
    let (mut start, mut depth) = (0, 0_usize);
    let (mut quoted, mut escaped) = (false, false);
    text.bytes().enumerate().filter_map(move |(at, byte)| {
        match byte {
            _ if escaped => escaped = false,
            b'\\' if quoted => escaped = true,
            b'"' if depth > 0 => quoted = !quoted,
            b'{' | b'[' if !quoted => {
                start = if depth == 0 { at } else { start };
                depth += 1;
            }
            b'}' | b']' if !quoted && depth > 0 => {
                depth -= 1;
                return (depth == 0).then_some(start..at + 1);
            }
            _ => {}
        }
        None
    })
}
