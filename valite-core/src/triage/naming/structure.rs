//! What a request's tools and schema say of its callsite.

use std::{borrow::Cow, collections::BTreeMap};

use serde::{Deserialize, de::IgnoredAny};

use super::{name::Name, vocabulary::known};
use crate::{Prompt, prompt::Format};

/// Descriptions and `enum`s are left out, since applications fill them in for each call.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Outline<'a> {
    #[serde(borrow)]
    #[expect(clippy::zero_sized_map_values, reason = "a set would be read from a list")]
    properties: BTreeMap<Cow<'a, str>, IgnoredAny>,
    items: Option<Box<Outline<'a>>>,
}

/// Adds the names of the schema, of its fields and of the tools.
pub(super) fn add(name: &mut Name, prompt: &Prompt) {
    if let Format::Schema { name: title, schema, .. } = &prompt.format {
        name.hash("schema");
        add_identifier(name, title.as_deref().unwrap_or_default());
        let outline: Outline<'_> = serde_json::from_str(schema.as_str()).unwrap_or_default();
        let fields = outline.items.as_deref().unwrap_or(&outline).properties.keys();
        fields.for_each(|field| add_identifier(name, field));
    }
    let mut tools: Vec<&str> = prompt.tools.iter().map(|tool| tool.name.as_str()).collect();
    tools.sort_unstable();
    tools.dedup();
    for tool in tools {
        name.hash("tool");
        add_identifier(name, tool);
    }
}

/// Adds the words of `snake_case` or `camelCase`, less any id among them.
fn add_identifier(name: &mut Name, identifier: &str) {
    const MOST_DIGITS: usize = 2;
    let is_word = |part: &&str| part.bytes().filter(u8::is_ascii_digit).count() <= MOST_DIGITS;
    for mut part in identifier.split(|c: char| !c.is_alphanumeric()).filter(is_word) {
        while !part.is_empty() {
            let mut pairs = part.as_bytes().windows(2);
            let hump =
                pairs.position(|it| it[0].is_ascii_lowercase() && it[1].is_ascii_uppercase());
            let word;
            (word, part) = part.split_at(hump.map_or(part.len(), |at| at + 1));
            match known(word) {
                Some(word) => name.add(word, true),
                None => name.hash(word),
            }
        }
    }
}
