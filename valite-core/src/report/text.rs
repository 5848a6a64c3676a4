//! What every format does to text that it did not write.

use std::{borrow::Cow, fmt::Write};

use crate::{
    Output,
    evidence::{Item, Outcome},
    judge::Preference,
};

/// Control codes, marks that reorder text, and what XML forbids.
fn is_hidden(c: char) -> bool {
    let reorders = matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    (c.is_control() && !matches!(c, '\n' | '\t'))
        || reorders
        || matches!(c, '\u{fffe}' | '\u{ffff}')
}

/// Spells out the characters that would act unseen. Line breaks and tabs stay.
pub(super) fn visible(text: &str) -> Cow<'_, str> {
    if !text.contains(is_hidden) {
        return Cow::Borrowed(text);
    }
    let mut spelt = String::with_capacity(text.len());
    for c in text.replace("\r\n", "\n").chars() {
        if is_hidden(c) { spelt.extend(c.escape_default()) } else { spelt.push(c) }
    }
    Cow::Owned(spelt)
}

/// The same compact JSON, safe in a terminal and inside a `script` element.
pub(super) fn inert_json(json: &str) -> String {
    let mut escaped = String::with_capacity(json.len());
    for c in json.chars() {
        if c == '<' || is_hidden(c) {
            let _ = write!(escaped, "\\u{:04x}", u32::from(c));
        } else {
            escaped.push(c);
        }
    }
    escaped
}

/// The start of a text, and how much is missing.
pub(super) fn clipped(text: &str, bytes: usize) -> Cow<'_, str> {
    match text.split_at(text.floor_char_boundary(bytes)) {
        (whole, "") => Cow::Borrowed(whole),
        (head, rest) => Cow::Owned(format!("{head} [… {} more bytes]", rest.len())),
    }
}

/// The pieces of a message, each with whether it stands between backticks.
pub(super) fn quoted(message: &str) -> Vec<(bool, &str)> {
    if message.matches('`').count() % 2 == 1 {
        return vec![(false, message)];
    }
    [false, true].into_iter().cycle().zip(message.split('`')).collect()
}

/// An answer's text, and then each of its tool calls on a line.
pub(super) fn answer(output: &Output) -> Cow<'_, str> {
    if output.tool_calls.is_empty() {
        return Cow::Borrowed(&output.text);
    }
    let calls = output.tool_calls.iter().map(|call| format!("{}({})", call.name, call.arguments));
    let text = (!output.text.is_empty()).then(|| output.text.clone());
    Cow::Owned(text.into_iter().chain(calls).collect::<Vec<_>>().join("\n"))
}

/// What an item is called: its own id, or else the start of its hash.
pub(super) fn name(item: &Item) -> String {
    item.id.clone().unwrap_or_else(|| item.call.short())
}

/// An outcome as JSON has it.
pub(super) fn outcome(outcome: Outcome) -> &'static str {
    match outcome {
        Outcome::Loss => "loss",
        Outcome::Bad => "bad",
        Outcome::Unanswered => "unanswered",
        Outcome::Win => "win",
        Outcome::Tie => "tie",
    }
}

/// Why an item went badly, with the particulars if the report has them.
pub(super) fn why(item: &Item) -> Option<String> {
    let reason = item.reason.as_ref()?;
    Some(match reason.detail.as_str() {
        "" => reason.kind.clone(),
        detail => format!("{}: {detail}", reason.kind),
    })
}

/// Which answer a judge voted for.
pub(super) fn preference(preference: Preference) -> &'static str {
    match preference {
        Preference::A => "baseline",
        Preference::B => "candidate",
        Preference::Tie => "tie",
        Preference::Bad => "both bad",
    }
}
