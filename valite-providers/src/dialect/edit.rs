//! Changing a few fields of a body, and leaving the bytes of the rest as they are.

use std::collections::BTreeMap;

use indexmap::IndexMap;
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::{Value, json, value::RawValue};
use valite_core::{
    dialect::DialectError,
    provider::{Action, Change},
};

use super::json;

/// The value with which a variant removes a parameter. TOML has no null, and `false` is a value.
const UNSET: &str = "unset";

const ROOM_FOR_EDITS: usize = 96;

/// Two names for the token limit, of which an API takes only one at a time.
const LIMITS: [&str; 2] = ["max_tokens", "max_completion_tokens"];

/// Makes to `body` the edits of a variant and of an adaptation.
///
/// In order: `model` replaces the body's model (pass `None` for an API that has it in the URL);
/// `set` is merged in deeply, where the string `"unset"` removes a parameter and either of
/// `max_tokens` and `max_completion_tokens` displaces the other; and the `changes` that drop or
/// rename a parameter are applied by dotted path. Everything else keeps its order and spelling.
pub fn edit(
    body: &str,
    model: Option<&str>,
    set: &BTreeMap<String, Value>,
    changes: &[Change],
) -> Result<String, DialectError> {
    let (bytes, mut body) = (body.len(), Object::parse(body)?);
    if let Some(model) = model {
        body.set("model", model);
    }
    body.merge(set);
    for change in changes {
        match &change.action {
            Action::Dropped => _ = body.remove(&change.parameter),
            Action::Renamed(name) => _ = body.rename(&change.parameter, name),
            Action::Adjusted(_) => {}
        }
    }
    body.write(bytes)
}

/// A JSON object that is parsed only as deeply as it is edited. Paths are dotted.
#[derive(Default, Serialize)]
pub(super) struct Object<'a>(IndexMap<String, Node<'a>>);

#[derive(Serialize)]
#[serde(untagged)]
enum Node<'a> {
    Captured(&'a RawValue),
    Opened(Object<'a>),
    New(Value),
}

impl<'de> Deserialize<'de> for Node<'de> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Deserialize::deserialize(deserializer).map(Self::Captured)
    }
}

impl<'a> Node<'a> {
    fn open(&mut self) -> Option<&mut Object<'a>> {
        if let Self::Captured(raw) = self {
            *self = Self::Opened(Object::parse(raw.get()).ok()?);
        }
        match self {
            Self::Opened(object) => Some(object),
            Self::Captured(_) | Self::New(_) => None,
        }
    }
}

impl<'a> Object<'a> {
    pub(super) fn parse(body: &'a str) -> Result<Self, DialectError> {
        json::parse(json::trimmed(body), "the request").map(Self)
    }

    /// Writes the object, given about how many `bytes` that takes.
    pub(super) fn write(&self, bytes: usize) -> Result<String, DialectError> {
        let mut json = Vec::with_capacity(bytes + ROOM_FOR_EDITS);
        serde_json::to_writer(&mut json, self)?;
        String::from_utf8(json).map_err(|error| DialectError::Malformed(error.to_string()))
    }

    pub(super) fn has(&self, key: &str) -> bool {
        self.0.contains_key(key)
    }

    pub(super) fn keys(&self) -> impl Iterator<Item = &str> {
        self.0.keys().map(String::as_str)
    }

    pub(super) fn set(&mut self, path: &str, value: impl Into<Value>) {
        self.put(path, Node::New(value.into()));
    }

    /// Removes a field, and says whether it was there.
    pub(super) fn remove(&mut self, path: &str) -> bool {
        self.take(path).is_some()
    }

    /// Moves a field, and says whether it was there. A value already at `to` stands.
    pub(super) fn rename(&mut self, from: &str, to: &str) -> bool {
        if !to.contains('.')
            && let Some(index) = self.0.get_index_of(from)
            && self.0.replace_index(index, to.to_owned()).is_ok()
        {
            return true;
        }
        let Some(moved) = self.take(from) else { return false };
        let standing = self
            .take(to)
            .filter(|node| !matches!(node, Node::Captured(raw) if raw.get() == "null"));
        self.put(to, standing.unwrap_or(moved));
        true
    }

    pub(super) fn merge(&mut self, set: &BTreeMap<String, Value>) {
        for [one, other] in [LIMITS, [LIMITS[1], LIMITS[0]]] {
            if set.get(one).is_some_and(|value| value != UNSET) && !set.contains_key(other) {
                self.rename(other, one);
            }
        }
        for (path, value) in set {
            // Reports name parameters by dotted path, and users copy them from there.
            let mut keys = path.split('.');
            let first = keys.next().unwrap_or(path);
            self.merge_field(first, &keys.rfold(value.clone(), |value, key| json!({ key: value })));
        }
    }

    fn merge_field(&mut self, key: &str, value: &Value) {
        let key = self.spelling(key);
        match value {
            Value::String(text) if text == UNSET => _ = self.0.shift_remove(&key),
            Value::Object(_) if only_unsets(value) && !self.has(&key) => {}
            Value::Object(fields) => self.within(key, |child| {
                fields.iter().for_each(|(key, value)| child.merge_field(key, value));
            }),
            _ => _ = self.0.insert(key, Node::New(value.clone())),
        }
    }

    /// The way this object spells `key`: Gemini takes both `topP` and `top_p`, but not together.
    fn spelling(&self, key: &str) -> String {
        let known = self.position(key).and_then(|index| self.0.get_index(index));
        known.map_or(key, |(known, _)| known).to_owned()
    }

    /// Where `key` stands, however it is spelt.
    fn position(&self, key: &str) -> Option<usize> {
        fn letters(key: &str) -> impl Iterator<Item = u8> {
            key.bytes().filter(|byte| *byte != b'_').map(|byte| byte.to_ascii_lowercase())
        }
        let initial = letters(key).next();
        let alike = self.keys().position(|known| {
            letters(known).next() == initial && letters(known).eq(letters(key))
        })?;
        Some(self.0.get_index_of(key).unwrap_or(alike))
    }

    /// Edits the object at `key`, which takes the place of any other kind of value there.
    fn within(&mut self, key: String, change: impl FnOnce(&mut Self)) {
        let node = self.0.entry(key).or_insert(Node::New(Value::Null));
        let mut child = node.open().map(std::mem::take).unwrap_or_default();
        change(&mut child);
        *node = Node::Opened(child);
    }

    fn put(&mut self, path: &str, node: Node<'a>) {
        match path.split_once('.') {
            Some((key, rest)) => self.within(self.spelling(key), |child| child.put(rest, node)),
            None => _ = self.0.insert(self.spelling(path), node),
        }
    }

    fn take(&mut self, path: &str) -> Option<Node<'a>> {
        match path.split_once('.') {
            Some((key, rest)) => self.0.get_index_mut(self.position(key)?)?.1.open()?.take(rest),
            None => Some(self.0.shift_remove_index(self.position(path)?)?.1),
        }
    }
}

fn only_unsets(value: &Value) -> bool {
    match value {
        Value::Object(fields) => !fields.is_empty() && fields.values().all(only_unsets),
        _ => value == UNSET,
    }
}
