//! The fields of one case, taken out one by one so that those left over can be reported.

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
    fields: Map<String, Value>,
    asked: Vec<&'static str>,
}

impl Fields {
    pub(super) fn new(written: Map<String, Value>) -> Result<Self, String> {
        let mut fields = Map::new();
        for (key, value) in written.into_iter().filter(|(_, value)| !value.is_null()) {
            let key = key.trim().to_lowercase();
            let alias = ALIASES.iter().find(|(alias, _)| *alias == key);
            let key = alias.map_or(key.as_str(), |(_, name)| name);
            if fields.insert(key.to_owned(), value).is_some() {
                return Err(format!("`{key}` is given twice, under two names"));
            }
        }
        Ok(Self { fields, asked: Vec::new() })
    }

    /// A field, unless it is absent or blank.
    pub(super) fn take(&mut self, name: &'static str) -> Option<Value> {
        self.asked.push(name);
        let value = self.fields.shift_remove(name)?;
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

    /// The names of the fields that nothing asked for. A misspelt one is an error.
    pub(super) fn unused(self) -> Result<Vec<String>, String> {
        let keys: Vec<_> = self.fields.into_iter().map(|(key, _)| key).collect();
        for key in &keys {
            let is_near = |name: &&&str| {
                strsim::damerau_levenshtein(key, name) <= MOST_SLIPS.min(name.len() / 5)
            };
            if let Some(name) = self.asked.iter().find(is_near) {
                return Err(format!("unknown field `{key}`; did you mean `{name}`?"));
            }
        }
        Ok(keys)
    }
}
