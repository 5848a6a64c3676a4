//! Rewriting a JSON Schema into the subset that an API takes.
//!
//! Only keywords are touched: the names of properties and definitions, and the values of `enum`,
//! `const` and `default`, are the user's. Answers are graded by the captured schema.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Map, Value, json};
use valite_core::{prompt::Schema, provider::Skip};

type Keywords = Map<String, Value>;

/// Keywords whose value maps names to schemas.
const NAMED: [&str; 5] =
    ["properties", "$defs", "definitions", "patternProperties", "dependentSchemas"];
/// Keywords whose value is a schema or a list of schemas.
const NESTED: [&str; 12] = [
    "items",
    "prefixItems",
    "anyOf",
    "oneOf",
    "allOf",
    "additionalProperties",
    "not",
    "if",
    "then",
    "else",
    "contains",
    "propertyNames",
];
/// Keywords that say nothing about the answer, and so go without a note.
const SILENT: [&str; 4] = ["$schema", "$comment", "$id", "propertyOrdering"];

/// The string formats that both OpenAI and Anthropic enforce.
pub(super) const COMMON_FORMATS: [&str; 9] =
    ["date-time", "time", "date", "duration", "email", "hostname", "ipv4", "ipv6", "uuid"];

/// The instruction that stands in for a JSON mode, or that one needs.
pub(super) const ASK_FOR_JSON: &str = "Answer with JSON alone, with no code fence.";

/// The part of JSON Schema that an API takes.
pub(super) struct Subset {
    /// Whether it takes this keyword with this value.
    pub(super) takes: fn(&str, &Value) -> bool,
    /// Whether every object must forbid other properties.
    pub(super) closed: bool,
}

pub(super) fn parse(schema: &Schema) -> Result<Value, Skip> {
    let schema = serde_json::from_str(schema.as_str()).ok().filter(Value::is_object);
    schema.ok_or_else(|| Skip::new("its response schema is not a JSON object"))
}

/// Calls `visit` on a schema and then on every schema within it.
pub(super) fn walk(schema: &mut Value, visit: &mut impl FnMut(&mut Keywords)) {
    match schema {
        Value::Array(schemas) => schemas.iter_mut().for_each(|schema| walk(schema, visit)),
        Value::Object(keywords) => {
            visit(keywords);
            for (keyword, value) in keywords {
                match value {
                    Value::Object(named) if NAMED.contains(&keyword.as_str()) => {
                        named.values_mut().for_each(|schema| walk(schema, visit));
                    }
                    _ if NESTED.contains(&keyword.as_str()) => walk(value, visit),
                    _ => {}
                }
            }
        }
        _ => {}
    }
}

/// Whether `holds` is true of a schema and of every schema within it.
pub(super) fn all(schema: &mut Value, holds: impl Fn(&Keywords) -> bool) -> bool {
    let mut all = true;
    walk(schema, &mut |keywords| all &= holds(keywords));
    all
}

fn describes_object(keywords: &Keywords) -> bool {
    match keywords.get("type") {
        Some(Value::Array(types)) => types.iter().any(|kind| kind == "object"),
        Some(kind) => kind == "object",
        None => keywords.contains_key("properties"),
    }
}

/// Whether forbidding other properties leaves the schema's meaning. It does not where the keys are
/// the model's to choose, or are spread over several schemas.
pub(super) fn can_be_closed(keywords: &Keywords) -> bool {
    let named = keywords.get("properties").and_then(Value::as_object);
    let is_map = match keywords.get("additionalProperties") {
        Some(Value::Bool(false)) => false,
        Some(Value::Object(_)) => true,
        _ => named.is_none_or(Map::is_empty),
    };
    let combined = keywords.get("allOf").and_then(Value::as_array).is_some_and(|all| all.len() > 1);
    !(combined || describes_object(keywords) && is_map)
}

/// Whether some definition refers to itself, directly or through others.
pub(super) fn is_recursive(schema: &mut Value) -> bool {
    fn references(schema: &mut Value) -> BTreeSet<String> {
        let mut found = BTreeSet::new();
        walk(schema, &mut |keywords| {
            found.extend(keywords.get("$ref").and_then(Value::as_str).map(str::to_owned));
        });
        found
    }
    let mut open: BTreeMap<_, _> = BTreeMap::new();
    for name in references(schema) {
        let target = name.strip_prefix('#').and_then(|pointer| schema.pointer_mut(pointer));
        open.insert(name, target.map(references).unwrap_or_default());
    }
    // Whatever is left once every definition that leads nowhere is gone leads into a cycle.
    loop {
        let before = open.clone();
        open.retain(|_, leads_to| leads_to.iter().any(|name| before.contains_key(name)));
        if open.len() == before.len() {
            return !open.is_empty();
        }
    }
}

impl Subset {
    /// Rewrites `schema`, and gives the keywords that were changed.
    pub(super) fn fit(&self, schema: &mut Value) -> BTreeSet<String> {
        let mut changed = BTreeSet::new();
        walk(schema, &mut |keywords| self.fit_one(keywords, &mut changed));
        changed
    }

    fn fit_one(&self, keywords: &mut Keywords, changed: &mut BTreeSet<String>) {
        // Older generators wrap a reference in `allOf` to give it a description.
        if let Some([Value::Object(only)]) =
            keywords.get("allOf").and_then(Value::as_array).map(Vec::as_slice)
            && only.keys().all(|keyword| !keywords.contains_key(keyword))
        {
            let only = only.clone();
            keywords.shift_remove("allOf");
            keywords.extend(only);
        }
        let mut hints = Vec::new();
        for (keyword, value) in std::mem::take(keywords) {
            let (keyword, value) = match (keyword.as_str(), value) {
                ("definitions", value) => ("$defs".to_owned(), value),
                ("$ref", Value::String(to)) => {
                    (keyword, to.replace("#/definitions/", "#/$defs/").into())
                }
                (name, value) if (self.takes)(name, &value) => (keyword, value),
                (name, _) if SILENT.contains(&name) => continue,
                ("const", value) => ("enum".to_owned(), json!([value])),
                ("oneOf", value) => {
                    changed.insert(keyword);
                    ("anyOf".to_owned(), value)
                }
                (name, value) => {
                    hints.push(format!("{name}: {value}"));
                    changed.insert(super::view::identifier(name).to_owned());
                    continue;
                }
            };
            keywords.insert(keyword, value);
        }
        // What the API will not enforce, the model can still be told.
        if !hints.is_empty() {
            let said = keywords.get("description").and_then(Value::as_str).unwrap_or_default();
            let description = format!("{said} ({})", hints.join(", "));
            keywords.insert("description".into(), description.trim_start().into());
        }
        if self.closed && keywords.contains_key("$ref") && keywords.len() > 1 {
            // These APIs take no keywords beside a reference.
            if let Some(to) = keywords.shift_remove("$ref") {
                keywords.insert("anyOf".into(), json!([{ "$ref": to }]));
            }
        }
        if self.closed && describes_object(keywords) {
            let before = keywords.insert("additionalProperties".into(), false.into());
            if before != Some(Value::Bool(false)) {
                changed.insert("additionalProperties".into());
            }
        }
    }
}

/// Whether the value at `path` within a schema is structure, as opposed to prose or sample data.
pub(super) fn is_structure(path: &[&str]) -> bool {
    match path {
        [named, _name, rest @ ..] if NAMED.contains(named) => is_structure(rest),
        [nested, rest @ ..] if NESTED.contains(nested) => rest.is_empty() || is_structure(rest),
        [keyword] => {
            matches!(*keyword, "type" | "required" | "format" | "nullable" | "multipleOf")
                || matches!(*keyword, "$ref" | "$schema" | "$id" | "$anchor" | "propertyOrdering")
                || ["min", "max", "exclusiveM"].iter().any(|bound| keyword.starts_with(bound))
        }
        _ => false,
    }
}
