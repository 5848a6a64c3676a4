//! Hiding who wrote an answer, and nothing else.
//!
//! "Anthropic" may be a signature or the right answer to the question, so a name is hidden where a
//! text speaks of itself. Its other uses go too, unless the conversation brought the name up.

mod names;
mod self_reference;

use std::{
    borrow::Cow,
    collections::{BTreeMap, BTreeSet},
    ops::Range,
};

use valite_core::{Output, Prompt, Role, prompt::Part};

use names::Names;

/// A prompt and its answers as a judge may see them.
pub(crate) struct Blinded<'a, const N: usize> {
    pub(crate) prompt: Prompt,
    pub(crate) answers: [Cow<'a, Output>; N],
}

impl<'a, const N: usize> Blinded<'a, N> {
    pub(crate) fn new(original: &Prompt, answers: [&'a Output; N], authors: &[&str]) -> Self {
        let names = Names::new(authors.iter().copied().chain(original.model.as_deref()));
        let mut prompt = original.clone();
        prompt.model = None;
        let mut written = answers.into_iter().flat_map(texts).chain(turns(original, true));
        let mut answers = answers.map(Cow::Borrowed);
        if written.any(|text| !names.find(text).is_empty()) {
            let written = answers.iter_mut().flat_map(|answer| texts_mut(answer.to_mut()));
            hide(written.chain(own_turns_mut(&mut prompt)).collect(), &names, original);
        }
        Self { prompt, answers }
    }
}

fn hide(texts: Vec<&mut String>, names: &Names, prompt: &Prompt) {
    let subject = turns(prompt, false).collect::<Vec<_>>().join("\n").to_ascii_lowercase();
    let spans: Vec<_> = texts.iter().map(|text| telling(text, names, &subject)).collect();
    // Each spelling has a number of its own, so answers that differ still do.
    let spellings: BTreeSet<String> = (texts.iter().zip(&spans))
        .flat_map(|(text, spans)| spans.iter().map(|span| text[span.clone()].to_owned()))
        .collect();
    let unused = (1..usize::MAX)
        .map(|number| format!("[name {number}]"))
        .filter(|mask| !texts.iter().any(|text| text.contains(mask)));
    let masks: BTreeMap<_, _> = spellings.into_iter().zip(unused).collect();
    for (text, spans) in texts.into_iter().zip(spans) {
        let (mut masked, mut copied) = (String::with_capacity(text.len()), 0);
        for span in spans {
            masked.extend([&text[copied..span.start], &masks[&text[span.clone()]]]);
            copied = span.end;
        }
        *text = masked + &text[copied..];
    }
}

/// The names in `text` that tell who wrote it.
fn telling(text: &str, names: &Names, subject: &str) -> Vec<Range<usize>> {
    let mentions: Vec<_> = (names.find(text).into_iter())
        .map(|span| {
            (text[span.clone()].to_ascii_lowercase(), self_reference::at(text, &span), span)
        })
        .collect();
    let own: BTreeSet<_> =
        mentions.iter().filter(|(_, own, _)| *own).map(|(name, ..)| name).collect();
    // "Claude" alone still tells, once "Claude 3.5" has.
    let is_own = |name: &String| own.iter().any(|full| full.starts_with(name));
    let tells =
        |name: &String| (is_own(name) || names.is_author_id(name)) && !subject.contains(name);
    mentions
        .iter()
        .filter(|(name, own, _)| *own || tells(name))
        .map(|(.., span)| span.clone())
        .collect()
}

fn texts(answer: &Output) -> impl Iterator<Item = &str> {
    answer.tool_calls.iter().map(|call| &*call.arguments).chain([&*answer.text])
}

fn texts_mut(answer: &mut Output) -> impl Iterator<Item = &mut String> {
    answer.tool_calls.iter_mut().map(|call| &mut call.arguments).chain([&mut answer.text])
}

/// The text of the model's own earlier turns, or else of everybody else's.
fn turns(prompt: &Prompt, own: bool) -> impl Iterator<Item = &str> {
    let turns = prompt.messages.iter().filter(move |turn| (turn.role == Role::Assistant) == own);
    turns.flat_map(|turn| &turn.parts).filter_map(|part| match part {
        Part::Text(text) | Part::ToolResult(text) => Some(text.as_str()),
        _ => None,
    })
}

fn own_turns_mut(prompt: &mut Prompt) -> impl Iterator<Item = &mut String> {
    let turns = prompt.messages.iter_mut().filter(|turn| turn.role == Role::Assistant);
    turns.flat_map(|turn| &mut turn.parts).filter_map(|part| match part {
        Part::Text(text) => Some(text),
        _ => None,
    })
}
