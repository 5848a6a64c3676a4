//! The fields of one case, taken out one by one so that those left over can be reported.

use std::fmt;

use serde::{
    Deserialize, Deserializer,
    de::{MapAccess, Visitor},
};
use serde_json::{Map, Value};

/// Other names that people give a field.
const ALIASES: [(&str, &str); 4] = [
    ("id", "dataset_item_id"),
    ("messages", "input_messages"),
    ("prompt_version", "prompt_template_version"),
    ("tenant", "tenant_scope"),
];
/// An unknown field this close to a known one is a slip, and no note of the author's.
const MOST_SLIPS: usize = 2;

pub(super) struct Fields {
    left: Map<String, Value>,
    asked: Vec<&'static str>,
    doubts: Vec<String>,
}

/// An object's fields as they were written. A map would keep only the last of a repeated one.
#[derive(Default)]
pub(super) struct Written(Vec<(String, Value)>);

impl Fields {
    pub(super) fn new(Written(written): Written) -> Result<Self, String> {
        let mut fields = Map::new();
        for (key, value) in written.into_iter().filter(|(_, value)| !value.is_null()) {
            let key = key.trim().to_lowercase();
            let alias = ALIASES.iter().find(|(alias, _)| *alias == key);
            let key = alias.map_or(key.as_str(), |(_, name)| name);
            if fields.insert(key.to_owned(), value).is_some() {
                return Err(format!("`{key}` is given twice"));
            }
        }
        Ok(Self { left: fields, asked: Vec::new(), doubts: Vec::new() })
    }

    /// A field, unless it is absent or blank.
    pub(super) fn take(&mut self, name: &'static str) -> Option<Value> {
        self.asked.push(name);
        let value = self.left.shift_remove(name)?;
        (!value.as_str().is_some_and(|text| text.trim().is_empty())).then_some(value)
    }

    /// A string or a number, as text.
    pub(super) fn text(&mut self, name: &'static str) -> Result<Option<String>, String> {
        match self.take(name) {
            None => Ok(None),
            Some(Value::String(text)) => Ok(Some(text.trim().to_owned())),
            Some(Value::Number(number)) => Ok(Some(number.to_string())),
            Some(_) => Err(format!("`{name}` must be text")),
        }
    }

    /// A list, or one value that stands for a list of itself.
    pub(super) fn list(&mut self, name: &'static str) -> Vec<Value> {
        match self.take(name) {
            Some(Value::Array(values)) => values,
            value => Vec::from_iter(value),
        }
    }

    pub(super) fn object(
        &mut self,
        name: &'static str,
    ) -> Result<Option<Map<String, Value>>, String> {
        match self.take(name) {
            None => Ok(None),
            Some(Value::Object(object)) => Ok(Some(object)),
            Some(_) => Err(format!("`{name}` must be a JSON object")),
        }
    }

    pub(super) fn flag(&mut self, name: &'static str) -> Result<bool, String> {
        let written = self.take(name).map(|value| value.to_string().to_lowercase());
        match written.as_deref().map(|text| text.trim_matches('"').trim()) {
            None | Some("false" | "no" | "0") => Ok(false),
            Some("true" | "yes" | "1") => Ok(true),
            Some(_) => Err(format!("`{name}` must be true or false")),
        }
    }

    /// An object within the case, with its `known` fields in lower case. A misspelt one is an error.
    pub(super) fn within(
        &mut self,
        what: &str,
        object: Value,
        known: &str,
    ) -> Result<Value, String> {
        let Value::Object(written) = object else { return Ok(object) };
        let mut fields = Map::new();
        for (key, value) in written {
            let name = known.split(' ').find(|name| name.eq_ignore_ascii_case(key.trim()));
            if name.is_none() {
                refuse_slip(&key, known.split(' '))?;
                self.doubts.push(format!("`{key}` is no field of {what}, and is sent as it is"));
            }
            if fields.insert(name.unwrap_or(&key).to_owned(), value).is_some() {
                return Err(format!("`{key}` is given twice"));
            }
        }
        Ok(fields.into())
    }

    /// A sentence on each field that nothing asked for. A misspelt one is an error.
    pub(super) fn doubts(mut self) -> Result<Vec<String>, String> {
        for key in self.left.keys() {
            refuse_slip(key, self.asked.iter().copied())?;
            self.doubts.push(format!("`{key}` is no field of a case, and is not kept"));
        }
        Ok(self.doubts)
    }
}

fn refuse_slip<'a>(key: &str, mut known: impl Iterator<Item = &'a str>) -> Result<(), String> {
    let is_near = |name: &&str| {
        let most = MOST_SLIPS.min(name.len() / 5);
        key.len().abs_diff(name.len()) <= most
            && strsim::damerau_levenshtein(&key.to_lowercase(), name) <= most
    };
    match known.find(is_near) {
        Some(name) => Err(format!("unknown field `{key}`; did you mean `{name}`?")),
        None => Ok(()),
    }
}

/// Text as it is, and anything else as JSON.
pub(super) fn as_text(value: Value) -> String {
    match value {
        Value::String(text) => text,
        json => json.to_string(),
    }
}

impl<'de> Deserialize<'de> for Written {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(Self::default())
    }
}

impl<'de> Visitor<'de> for Written {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut map: A) -> Result<Self, A::Error> {
        while let Some(field) = map.next_entry()? {
            self.0.push(field);
        }
        Ok(self)
    }
}
