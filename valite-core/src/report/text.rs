//! What every format does to text that it did not write.

use std::{borrow::Cow, fmt::Write};

use serde::Serialize;

use crate::{
    Output,
    evidence::{Item, Outcome},
    judge::Preference,
};

/// Control codes, marks that reorder text, and what XML forbids.
pub(super) fn is_hidden(c: char) -> bool {
    let reorders = matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    (c.is_control() && !matches!(c, '\n' | '\t'))
        || reorders
        || matches!(c, '\u{fffe}' | '\u{ffff}')
}

/// Spells out the characters that would act unseen. Line breaks and tabs stay.
pub(super) fn visible(text: &str) -> Cow<'_, str> {
    if holds(text, is_hidden) {
        Cow::Owned(spell_out(&text.replace("\r\n", "\n"), is_hidden).into_owned())
    } else {
        Cow::Borrowed(text)
    }
}

/// Writes the `unwanted` characters as Rust's escapes.
pub(super) fn spell_out(text: &str, unwanted: impl Fn(char) -> bool) -> Cow<'_, str> {
    replace(text, unwanted, |c, spelt| spelt.extend(c.escape_default()))
}

/// A value as one line of JSON that is safe to print.
///
/// JSON itself escapes only the first 32 control codes. This escapes the others too, and the marks
/// that reorder text. A parser reads the same value either way.
///
/// ```
/// let line = valite_core::report::json_line(&["é\u{9b}2J"])?;
/// assert_eq!(line, r#"["é\u009b2J"]"#);
/// # Ok::<(), serde_json::Error>(())
/// ```
pub fn json_line(value: &impl Serialize) -> serde_json::Result<String> {
    let json = serde_json::to_string(value)?;
    // These can stand only inside a string, where an escape means the same.
    let acts = |c| {
        c > '~'
            && (is_hidden(c)
                || matches!(c, '\u{61c}' | '\u{200e}' | '\u{200f}' | '\u{2028}' | '\u{2029}'))
    };
    let escaped = replace(&json, acts, |c, escaped| _ = write!(escaped, "\\u{:04x}", u32::from(c)));
    Ok(if let Cow::Owned(escaped) = escaped { escaped } else { json })
}

/// As [`json_line`], and safe inside a `script` element too.
pub(super) fn inert_json(value: &impl Serialize) -> serde_json::Result<String> {
    Ok(json_line(value)?.replace('<', "\\u003c"))
}

/// Whether any character is `unwanted`, which line breaks and printable ASCII never are.
fn holds(text: &str, unwanted: impl Fn(char) -> bool) -> bool {
    const BLOCK: usize = 64;
    // With no early exit, the test of a block compiles to vector instructions.
    let is_plain = |block: &[u8]| {
        block.iter().fold(true, |all, byte| all & matches!(byte, b'\n' | b' '..=b'~'))
    };
    let blocks = (0..).step_by(BLOCK).zip(text.as_bytes().chunks(BLOCK));
    blocks.filter(|(_, block)| !is_plain(block)).any(|(at, _)| {
        text[text.floor_char_boundary(at)..text.floor_char_boundary(at + BLOCK)].contains(&unwanted)
    })
}

fn replace(
    text: &str,
    unwanted: impl Fn(char) -> bool,
    write: impl Fn(char, &mut String),
) -> Cow<'_, str> {
    if !holds(text, &unwanted) {
        return Cow::Borrowed(text);
    }
    let mut replaced = String::with_capacity(text.len());
    for c in text.chars() {
        if unwanted(c) { write(c, &mut replaced) } else { replaced.push(c) }
    }
    Cow::Owned(replaced)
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
