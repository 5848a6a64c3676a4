//! Rewriting the OpenAPI style of schema, which some APIs take, as JSON Schema.
//!
//! Only keywords are touched: a property that is called `type` or `nullable` stays as it is.

use jsonschema::Draft;
use serde_json::{Map, Value, json};

type Keywords = Map<String, Value>;

/// Spellings that come from protocol buffers, and the keywords that they stand for.
const SPELLINGS: [(&str, &str); 10] = [
    ("additional_properties", "additionalProperties"),
    ("any_of", "anyOf"),
    ("defs", "$defs"),
    ("max_items", "maxItems"),
    ("max_length", "maxLength"),
    ("max_properties", "maxProperties"),
    ("min_items", "minItems"),
    ("min_length", "minLength"),
    ("min_properties", "minProperties"),
    ("ref", "$ref"),
];

pub(super) fn standardise(schema: &mut Value, draft: Draft) {
    let Some(keywords) = schema.as_object_mut() else { return };
    // SDKs write their unset fields as null.
    keywords.retain(|keyword, value| !value.is_null() || keyword == "const");
    respell(keywords, draft);
    lower_types(keywords);
    unquote_numbers(keywords);
    if draft != Draft::Draft4 {
        exclusive_bounds(keywords);
    }
    for (keyword, value) in &mut *keywords {
        for subschema in subschemas(keyword, value) {
            standardise(subschema, draft);
        }
    }
    if keywords.remove("nullable") == Some(Value::Bool(true)) {
        admit_null(keywords);
    }
}

fn subschemas<'a>(keyword: &str, value: &'a mut Value) -> Vec<&'a mut Value> {
    match (keyword, value) {
        (
            "properties" | "patternProperties" | "dependentSchemas" | "$defs" | "definitions",
            Value::Object(named),
        ) => named.values_mut().collect(),
        ("allOf" | "anyOf" | "oneOf" | "items" | "prefixItems", Value::Array(listed)) => {
            listed.iter_mut().collect()
        }
        (
            "items"
            | "additionalItems"
            | "additionalProperties"
            | "contains"
            | "propertyNames"
            | "not"
            | "if"
            | "then"
            | "else",
            one,
        ) => vec![one],
        _ => Vec::new(),
    }
}

fn respell(keywords: &mut Keywords, draft: Draft) {
    if let Some(Value::String(target)) = keywords.get_mut("ref")
        && let Some(name) = target.strip_prefix("#/defs/")
    {
        *target = format!("#/$defs/{name}");
    }
    let tuple = draft == Draft::Draft202012 && keywords.get("items").is_some_and(Value::is_array);
    let tuple = tuple.then_some([("items", "prefixItems"), ("additionalItems", "items")]);
    for (spelling, keyword) in SPELLINGS.into_iter().chain(tuple.into_iter().flatten()) {
        if let Some(value) = keywords.remove(spelling) {
            keywords.entry(keyword).or_insert(value);
        }
    }
}

fn lower_types(keywords: &mut Keywords) {
    let names = match keywords.get_mut("type") {
        Some(Value::Array(names)) => names.as_mut_slice(),
        Some(name) if name == "TYPE_UNSPECIFIED" => return drop(keywords.remove("type")),
        Some(name) => std::slice::from_mut(name),
        None => return,
    };
    for name in names {
        if let Value::String(name) = name {
            name.make_ascii_lowercase();
        }
    }
}

/// Protocol buffers write 64-bit limits, and the members of a numeric `enum`, as strings.
fn unquote_numbers(keywords: &mut Keywords) {
    let unquote = |value: &mut Value| {
        if let Some(number) = value.as_str().and_then(|text| text.parse().ok()) {
            *value = Value::Number(number);
        }
    };
    let numeric = keywords.get("type").is_some_and(|name| name == "integer" || name == "number");
    for (keyword, value) in keywords {
        match value {
            Value::Array(members) if numeric && keyword == "enum" => {
                members.iter_mut().for_each(unquote);
            }
            _ if keyword.starts_with("min") || keyword.starts_with("max") => unquote(value),
            _ => {}
        }
    }
}

fn exclusive_bounds(keywords: &mut Keywords) {
    for (flag, bound) in [("exclusiveMinimum", "minimum"), ("exclusiveMaximum", "maximum")] {
        if keywords.get(flag).is_some_and(Value::is_boolean)
            && keywords.remove(flag) == Some(Value::Bool(true))
            && let Some(limit) = keywords.remove(bound)
        {
            keywords.insert(flag.to_owned(), limit);
        }
    }
}

fn admit_null(keywords: &mut Keywords) {
    match keywords.get_mut("type") {
        Some(Value::Array(names)) if !names.contains(&json!("null")) => names.push(json!("null")),
        Some(name @ Value::String(_)) if name != "null" => *name = json!([name.take(), "null"]),
        _ => {}
    }
    if let Some(Value::Array(members)) = keywords.get_mut("enum")
        && !members.contains(&Value::Null)
    {
        members.push(Value::Null);
    }
    let excluding = ["$ref", "allOf", "anyOf", "oneOf", "const"];
    let unless_null: Keywords =
        excluding.into_iter().filter_map(|keyword| keywords.remove_entry(keyword)).collect();
    if !unless_null.is_empty() {
        keywords.insert("anyOf".to_owned(), json!([unless_null, { "type": "null" }]));
    }
}
