//! Names for callsites.
//!
//! A name depends on one call alone. So it stays the same as logs grow, whatever their order, and a
//! gateway gives a live request the name that triage gave to its like.

mod clauses;
mod name;
mod sentence;
mod structure;
mod template;
mod vocabulary;

use std::sync::LazyLock;

use name::Name;
use regex::Regex;

use crate::{Call, Prompt, Role, prompt::Format};

/// Two agents may share their tools, and two judges their schema. So many instructions tell them
/// apart, and leave out the state that agents keep further down in their prompts.
const INSTRUCTIONS_BESIDE_STRUCTURE: usize = 2;

/// The log's own label, else a name from the call's tools or schema, else one from its template.
///
/// A name that is made here shows only words from a fixed list, and a short hash of the template.
///
/// ```
/// use valite_core::{Call, Message, Prompt, Role, triage::callsite_name};
///
/// let name = |text: &str| {
///     let prompt = Prompt::new([Message::new(Role::User, text)]);
///     callsite_name(&Call::from_prompt(&prompt), &prompt)
/// };
/// let first = name("Summarise this ticket from Ada Byron: My lamp is broken.");
/// assert!(first.starts_with("summarise-ticket-"));
/// assert_eq!(first, name("Summarise this ticket from Wu Lin: Where is order 17?"));
/// ```
pub fn callsite_name(call: &Call, prompt: &Prompt) -> String {
    match &call.callsite {
        Some(label) => without_values(label),
        None => made_up(prompt),
    }
}

fn made_up(prompt: &Prompt) -> String {
    // Later system messages come and go in the course of one conversation.
    let system = || prompt.messages.iter().take_while(|message| message.role == Role::System);
    let mut name = Name::default();
    structure::add(&mut name, prompt);
    if !name.is_empty() {
        if let Some(message) = system().next() {
            template::add_instructions(&mut name, &message.text(), INSTRUCTIONS_BESIDE_STRUCTURE);
        }
        return name.finish(if prompt.tools.is_empty() { "json" } else { "tools" });
    }

    for message in system() {
        template::add_instructions(&mut name, &message.text(), usize::MAX);
    }
    if let Some(message) = system().next().filter(|_| name.is_empty()) {
        template::add_opening(&mut name, &message.text());
    }
    let stands_alone = name.is_empty();
    let request = prompt.messages.iter().find(|message| message.role == Role::User);
    if let Some(message) = request.filter(|_| !name.has_task()) {
        template::add_request(&mut name, &message.text(), stands_alone);
    }
    if prompt.format == Format::Json {
        name.hash("json");
        return name.finish("json");
    }
    let otherwise = if name.is_empty() { "chat" } else { "prompt" };
    name.finish(otherwise)
}

/// A label with `*` for any address, key or phone number in it, as the name of a span may have.
/// An id stays, since it may be all that tells two prompts apart.
fn without_values(label: &str) -> String {
    static VALUE: LazyLock<Option<Regex>> = LazyLock::new(|| {
        let values = [
            r"[\w.+-]+(?:@|%40)[a-z][\w-]*(?:\.[\w-]+)*\.[a-z]{2,}",
            r"\b(?:sk-|gsk_|xai-|ghp_|xox[a-z]-|(?-i:AIza|AKIA|eyJ))[\w.-]{16,}",
            r"\b\d{1,3}(?:\.\d{1,3}){3}\b|\b\d{3}[ .-]\d{2,3}[ .-]\d{4}\b|\b\d{4}(?:[ -]\d{4}){3}\b",
            r"\+\d{9,}",
        ];
        Regex::new(&format!("(?i-u){}", values.join("|"))).ok()
    });
    match &*VALUE {
        Some(value)
            if label.bytes().any(|byte| byte.is_ascii_digit() || b"@-_".contains(&byte)) =>
        {
            value.replace_all(label, "*").into_owned()
        }
        _ => label.to_owned(),
    }
}
