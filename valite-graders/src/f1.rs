//! Overlap with the reference, as a weak proxy for quality where there is no judge.

use std::{
    cmp::Ordering,
    hash::{DefaultHasher, Hash, Hasher},
};

use async_trait::async_trait;
use serde_json::Value;
use unicode_segmentation::UnicodeSegmentation;
use valite_core::{
    Case, Grade, Grader, GraderError, Output,
    compliance::{JsonAnswer, read_arguments},
};

use crate::check::NO_REFERENCE;

/// Scores an answer by the F1 of its tokens against those of [`Case::reference`].
///
/// Tokens are lower-cased Unicode words, so each ideograph is one, and a number keeps its sign and
/// decimal point. The tokens of JSON and of tool calls are their leaves, each with its path.
#[derive(Clone, Copy, Debug, Default)]
pub struct TokenF1;

impl TokenF1 {
    /// The F1 of two answers, from 0 to 1. Two empty answers score 1.
    pub fn score(a: &Output, b: &Output) -> f64 {
        let (a, b) = (tokens(a), tokens(b));
        match a.len() + b.len() {
            0 => 1.0,
            total => (2 * overlap(&a, &b)) as f64 / total as f64,
        }
    }
}

#[async_trait]
impl Grader for TokenF1 {
    fn name(&self) -> &'static str {
        "f1"
    }

    fn version(&self) -> &'static str {
        "1"
    }

    async fn grade(&self, case: &Case<'_>) -> Result<Grade, GraderError> {
        let reference = case.reference.ok_or_else(|| GraderError::new(NO_REFERENCE))?;
        let score = Self::score(case.output, reference);
        Grade::scored(score, (score == 0.0).then(|| "it shares nothing with the reference".into()))
    }
}

/// The size of the multiset that two sorted lists share.
fn overlap(mut a: &[u64], mut b: &[u64]) -> usize {
    let mut shared = 0;
    while let ([x, after_x @ ..], [y, after_y @ ..]) = (a, b) {
        match x.cmp(y) {
            Ordering::Less => a = after_x,
            Ordering::Greater => b = after_y,
            Ordering::Equal => (a, b, shared) = (after_x, after_y, shared + 1),
        }
    }
    shared
}

/// The sorted hashes of an answer's tokens.
fn tokens(output: &Output) -> Vec<u64> {
    let mut tokens = Vec::new();
    match structure(output.text.trim()) {
        Some(value) => leaves(&value, 0, &mut tokens),
        None => words(&output.text, 0, &mut tokens),
    }
    for call in &output.tool_calls {
        let tool = under(1, &call.name);
        tokens.push(tool);
        match read_arguments(call) {
            Ok(arguments) => leaves(&arguments, tool, &mut tokens),
            Err(_) => words(&call.arguments, tool, &mut tokens),
        }
    }
    tokens.sort_unstable();
    tokens
}

/// The object or array that `text` is, bare or fenced.
fn structure(text: &str) -> Option<Value> {
    let value = if text.starts_with("```") && text.ends_with("```") {
        JsonAnswer::read(text).ok()?.value
    } else if text.starts_with(['{', '[']) {
        serde_json::from_str(text).ok()?
    } else {
        return None;
    };
    (value.is_object() || value.is_array()).then_some(value)
}

fn under(path: u64, step: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    (path, step).hash(&mut hasher);
    hasher.finish()
}

fn leaves(value: &Value, path: u64, tokens: &mut Vec<u64>) {
    match value {
        Value::Object(fields) if !fields.is_empty() => {
            for (key, field) in fields {
                leaves(field, under(path, key), tokens);
            }
        }
        Value::Array(items) if !items.is_empty() => {
            for (position, item) in items.iter().enumerate() {
                leaves(item, under(path, position), tokens);
            }
        }
        // Printing makes one number of 1 and 1.0.
        Value::Number(number) => {
            let printed = number.to_string();
            tokens.push(under(path, ('#', printed.strip_suffix(".0").unwrap_or(&printed))));
        }
        leaf => tokens.push(under(path, (leaf, leaf.is_array()))),
    }
}

fn words(text: &str, path: u64, tokens: &mut Vec<u64>) {
    let text = text.to_lowercase().replace('−', "-");
    let before = tokens.len();
    tokens.extend(text.unicode_word_indices().map(|(at, word)| {
        let signed = word.starts_with(|c: char| c.is_ascii_digit());
        let start = if signed { number_start(&text[..at]) } else { at };
        under(path, &text[start..at + word.len()])
    }));
    // Otherwise a thumb up and a thumb down would both be empty, and so agree.
    if tokens.len() == before {
        tokens.extend(text.split_whitespace().map(|symbols| under(path, symbols)));
    }
}

/// Where a number starts, given the text before its first digit. A hyphen is not a sign.
fn number_start(before: &str) -> usize {
    let rest = before.strip_suffix('.').unwrap_or(before);
    let rest = rest.strip_suffix('-').unwrap_or(rest);
    let joined = rest.ends_with(|c: char| c.is_ascii_alphanumeric() || c == '.' || c == '-');
    if joined { before.len() } else { rest.len() }
}
