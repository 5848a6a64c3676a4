//! Asking either of OpenAI's APIs for JSON.

use serde_json::Value;
use valite_core::{Role, prompt::Format, provider::Skip};

use crate::dialect::{
    draft::Draft,
    schema::{self, Subset},
    turn::{Piece, Turn},
};

const STRICT: Subset = Subset { takes: strict_mode_takes, closed: true };

fn strict_mode_takes(keyword: &str, value: &Value) -> bool {
    const LOOKAROUND: [&str; 4] = ["(?=", "(?!", "(?<=", "(?<!"];
    let text = value.as_str().unwrap_or_default();
    match keyword {
        "type"
        | "title"
        | "description"
        | "enum"
        | "const"
        | "anyOf"
        | "$ref"
        | "$defs"
        | "properties"
        | "required"
        | "additionalProperties"
        | "items"
        | "minItems"
        | "maxItems"
        | "minimum"
        | "maximum"
        | "exclusiveMinimum"
        | "exclusiveMaximum"
        | "multipleOf" => true,
        "pattern" => !LOOKAROUND.iter().any(|group| text.contains(group)),
        "format" => schema::COMMON_FORMATS.contains(&text),
        _ => false,
    }
}

/// Whether strict mode can hold answers to the schema without changing which are valid. It wants
/// every property required, and a null in place of an optional one would break the captured schema.
fn can_be_strict(schema: &mut Value) -> bool {
    schema["type"] == "object"
        && schema::all(schema, |keywords| {
            let required = keywords.get("required").and_then(Value::as_array);
            let is_required =
                |name: &String| required.is_some_and(|all| all.iter().any(|one| one == name));
            let mut names =
                keywords.get("properties").and_then(Value::as_object).into_iter().flatten();
            names.all(|(name, _)| is_required(name)) && schema::can_be_closed(keywords)
        })
}

/// The format's type, and its definition if it has a schema. JSON mode may add to the `turns`.
pub(super) fn render(
    draft: &mut Draft<'_>,
    turns: &mut Vec<Turn<'_>>,
) -> Result<Option<(&'static str, Option<Value>)>, Skip> {
    let (name, captured, strict) = match &draft.prompt.format {
        Format::Prose => return Ok(None),
        Format::Json => {
            let asks_for_json = |text: &str| text.to_ascii_lowercase().contains("json");
            if !turns.iter().flat_map(Turn::texts).any(asks_for_json) {
                draft.adjusted("messages", "had a request for JSON added, as JSON mode needs one");
                let pieces = vec![Piece::Text(schema::ASK_FOR_JSON)];
                turns.insert(0, Turn { role: Role::System, pieces });
            }
            return Ok(Some(("json_object", None)));
        }
        Format::Schema { name, schema, strict } => (name.as_deref(), schema, *strict),
    };
    let mut schema = schema::parse(captured)?;
    let enforced = strict && can_be_strict(&mut schema);
    if enforced {
        draft.fit(&mut schema, &STRICT);
    } else if strict {
        draft.adjusted("schema", "is not enforced, as strict mode cannot express it");
    }
    let allowed = |c: &char| c.is_ascii_alphanumeric() || matches!(c, '_' | '-');
    let name: String = name.unwrap_or_default().chars().filter(allowed).take(64).collect();
    let name = if name.is_empty() { "response" } else { &name };
    let definition = [("name", name.into()), ("schema", schema), ("strict", enforced.into())];
    Ok(Some(("json_schema", Some(Value::from_iter(definition)))))
}
