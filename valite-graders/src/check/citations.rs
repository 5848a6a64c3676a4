use std::collections::BTreeSet;

use serde::Deserialize;
use valite_core::{Role, SetupError};

use super::{Check, ensure, filled, pattern};
use crate::answer::{quoted, searchable};

/// What [`Check::citations`] expects.
#[derive(Clone, Debug, Deserialize, Eq, PartialEq)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Citations {
    /// What a citation looks like. Its first group, if it has one, is the source's id.
    pub pattern: String,
    /// The fewest distinct sources to cite.
    pub min: usize,
    /// Whether each id must occur in what the model was given, so that none is made up.
    pub from_prompt: bool,
}

impl Default for Citations {
    /// At least one id in square brackets, from the prompt.
    fn default() -> Self {
        Self { pattern: r"\[([\w#:./-]*\d[\w#:./-]*)\]".into(), min: 1, from_prompt: true }
    }
}

impl Check {
    /// The answer cites enough sources, and makes none up.
    pub fn citations(rule: &Citations) -> Result<Self, SetupError> {
        let Citations { min, from_prompt, .. } = *rule;
        let citation = pattern(&rule.pattern)?;
        Ok(Self::new("citations", &format!("{rule:?}"), move |case| {
            let texts: Vec<_> = searchable(case.output).collect();
            let ids: BTreeSet<_> = (texts.iter().flat_map(|text| citation.captures_iter(text)))
                .filter_map(|found| Some(found.get(1).or(found.get(0))?.as_str()))
                .collect();
            ensure(ids.len() >= min, || {
                format!("it cites {} of the {min} sources needed", ids.len())
            })?;
            let given = case.prompt.messages.iter().filter(|turn| turn.role != Role::Assistant);
            ids.iter().filter(|_| from_prompt).try_for_each(|id| {
                ensure(given.clone().any(|turn| names(&turn.text(), id)), || {
                    format!("it cites {}, which is not in the prompt", quoted(id))
                })
            })
        }))
    }

    /// The answer names each of these source ids.
    pub fn cites(ids: impl IntoIterator<Item = impl Into<String>>) -> Result<Self, SetupError> {
        let ids = filled(ids)?;
        Ok(Self::new("cites", &format!("{ids:?}"), move |case| {
            ids.iter().try_for_each(|id| {
                let cited = searchable(case.output).any(|text| names(&text, id));
                ensure(cited, || format!("{} is not cited", quoted(id)))
            })
        }))
    }
}

/// Whether `id` occurs whole: `doc-12` does not name `doc-1`.
fn names(text: &str, id: &str) -> bool {
    let continues = |c: char| c.is_ascii_alphanumeric() || c == '_';
    text.match_indices(id).any(|(at, _)| {
        !text[..at].ends_with(continues) && !text[at + id.len()..].starts_with(continues)
    })
}
