//! Gemini's older, OpenAPI-like schemas as JSON Schema, which graders and the other APIs read.

use serde_json::{Map, Value, json};

use super::camel_case;
use crate::dialect::{json::Raw, schema};

pub(super) fn to_json_schema(openapi: Raw<'_>) -> Option<valite_core::prompt::Schema> {
    let mut schema = serde_json::from_str(openapi.json()).ok().filter(Value::is_object)?;
    schema::walk(&mut schema, &mut convert);
    Some(valite_core::prompt::Schema::new(schema.to_string()))
}

fn convert(keywords: &mut Map<String, Value>) {
    let kind = keywords.get("type").and_then(Value::as_str).map(str::to_ascii_lowercase);
    let is_numeric = matches!(kind.as_deref(), Some("integer" | "number"));
    let nullable = keywords.shift_remove("nullable") == Some(Value::Bool(true));
    for (keyword, value) in std::mem::take(keywords) {
        let keyword = camel_case(&keyword);
        let (keyword, value) = match (&*keyword, value) {
            ("propertyOrdering", _) => continue,
            ("format", value) if value == "enum" => continue,
            ("type", Value::String(kind)) if kind.eq_ignore_ascii_case("type_unspecified") => {
                continue;
            }
            ("type", Value::String(kind)) => ("type", kind.to_ascii_lowercase().into()),
            ("defs", value) => ("$defs", value),
            ("ref", Value::String(to)) => ("$ref", to.replace("#/defs/", "#/$defs/").into()),
            ("enum", Value::Array(values)) if is_numeric => {
                ("enum", values.into_iter().map(number).collect())
            }
            (bound, value) if bound.starts_with("min") || bound.starts_with("max") => {
                (bound, number(value))
            }
            other => other,
        };
        keywords.insert(keyword.to_owned(), value);
    }
    if nullable {
        *keywords = Map::from_iter([("anyOf".to_owned(), json!([keywords, { "type": "null" }]))]);
    }
}

/// Protocol buffers write large integers, and every enum value, as strings.
fn number(value: Value) -> Value {
    value.as_str().and_then(|digits| digits.parse().ok()).map_or(value, Value::Number)
}
