//! Names for callsites. A name depends on one call alone, so it stays the same as logs grow.

use crate::{Call, Hasher, Prompt, Role, prompt::Format};

const WORDS_IN_NAME: usize = 4;
const WORDS_IN_TEMPLATE: usize = 24;

/// The log's own label, else a name from the call's tools or schema, else one from its template.
pub fn callsite_name(call: &Call, prompt: &Prompt) -> String {
    match &call.callsite {
        Some(label) => label.clone(),
        None => by_structure(prompt).unwrap_or_else(|| by_template(prompt)),
    }
}

fn by_structure(prompt: &Prompt) -> Option<String> {
    let mut words: Vec<&str> = prompt.tools.iter().map(|tool| tool.name.as_str()).collect();
    words.sort_unstable();
    if let Format::Schema { name, .. } = &prompt.format {
        words.insert(0, name.as_deref().unwrap_or("json"));
    }
    (!words.is_empty()).then(|| name(&words))
}

fn by_template(prompt: &Prompt) -> String {
    let Some(system) = prompt.messages.iter().find(|message| message.role == Role::System) else {
        return "chat".to_owned();
    };
    let text = system.text();
    let fixed = |word: &&str| word.chars().all(char::is_lowercase);
    let words: Vec<&str> = text.split_whitespace().take(WORDS_IN_TEMPLATE).filter(fixed).collect();
    name(&words)
}

fn name(words: &[&str]) -> String {
    let mut hasher = Hasher::new("callsite");
    for word in words {
        hasher.field(word);
    }
    let shown = &words[..words.len().min(WORDS_IN_NAME)];
    format!("{}-{}", shown.join("-"), &hasher.finish().short()[..6])
}
