use serde_json::{Value, json};
use valite_core::{Role, prompt::Format, provider::Skip};

use crate::dialect::{
    draft::{Draft, Sampling, Stop},
    schema::{self, Subset},
    turn::{File, Piece, Source, Turn},
};

const LOWEST_BUDGET: u64 = 1024;

/// A model that is thinking takes no sampling settings.
const THINKING: Sampling = Sampling {
    stop: Some(Stop { path: "stop_sequences", most: usize::MAX, takes_blank: false }),
    ..Sampling::NONE
};

const SAMPLING: Sampling = Sampling {
    temperature: Some(("temperature", 1.0)),
    top_p: Some("top_p"),
    top_k: Some("top_k"),
    ..THINKING
};

const SUBSET: Subset = Subset { takes, closed: true };

fn takes(keyword: &str, value: &Value) -> bool {
    match keyword {
        "type"
        | "title"
        | "description"
        | "enum"
        | "const"
        | "anyOf"
        | "allOf"
        | "$ref"
        | "$defs"
        | "properties"
        | "required"
        | "additionalProperties"
        | "items" => true,
        "minItems" => value.as_u64().is_some_and(|least| least <= 1),
        "format" => value == "uri" || schema::COMMON_FORMATS.iter().any(|format| value == format),
        _ => false,
    }
}

pub(super) fn render(draft: &mut Draft<'_>) -> Result<(), Skip> {
    let (mut instructions, mut turns) = draft.instructions_and_turns()?;
    end_prefill(draft, &mut turns);
    let limit = draft.required_limit("max_tokens");
    let schema = format(draft, &mut instructions)?;
    if !instructions.is_empty() {
        draft.set("system", instructions.join("\n\n"));
    }
    draft.set("messages", turns.iter().map(message).collect::<Result<Value, _>>()?);
    if let Some(schema) = schema {
        draft.set("output_config.format", json!({ "type": "json_schema", "schema": schema }));
    }
    let sampling = if thinking(draft, limit) { &THINKING } else { &SAMPLING };
    draft.sampling(sampling);
    Ok(())
}

/// Claude refuses to continue words of its own that end in white space.
pub(in crate::dialect) fn end_prefill(draft: &mut Draft<'_>, turns: &mut [Turn<'_>]) {
    draft.note_prefill(turns);
    if let Some(Turn { role: Role::Assistant, pieces }) = turns.last_mut()
        && let Some(Piece::Text(text)) = pieces.last_mut()
    {
        *text = text.trim_end();
    }
}

/// The schema to enforce. A format that cannot be enforced is asked for in the `instructions`.
pub(in crate::dialect) fn format(
    draft: &mut Draft<'_>,
    instructions: &mut Vec<String>,
) -> Result<Option<Value>, Skip> {
    match &draft.prompt.format {
        Format::Prose => {}
        Format::Json => {
            draft.adjusted("response_format", "became an instruction, as the API has no JSON mode");
            instructions.push(schema::ASK_FOR_JSON.to_owned());
        }
        Format::Schema { schema: captured, .. } => {
            let mut schema = schema::parse(captured)?;
            if schema::all(&mut schema, schema::can_be_closed) && !schema::is_recursive(&mut schema)
            {
                return draft.schema(captured, &SUBSET).map(Some);
            }
            draft.adjusted("schema", "became an instruction, as the API cannot enforce it");
            instructions
                .push(format!("{} It must fit this schema: {schema}", schema::ASK_FOR_JSON));
        }
    }
    Ok(None)
}

/// Sets the reasoning, and says whether the model will think.
fn thinking(draft: &mut Draft<'_>, limit: u64) -> bool {
    let settings = &draft.prompt.settings;
    match (draft.reasoning_tokens(), &settings.reasoning_effort) {
        (None, _) => return false,
        (Some(0), _) => {
            draft.set("thinking.type", "disabled");
            return false;
        }
        (Some(_), Some(_)) => {
            let effort = draft.effort("output_config.effort", "low", "max");
            draft.set("output_config.effort", effort);
            draft.set("thinking.type", "adaptive");
        }
        (Some(_), None) if limit <= LOWEST_BUDGET => {
            draft.dropped("thinking");
            return false;
        }
        (Some(asked), None) => {
            let budget = asked.clamp(LOWEST_BUDGET, limit - 1);
            if budget != asked {
                draft.adjusted("thinking.budget_tokens", "moved to between 1024 and `max_tokens`");
            }
            draft.set("thinking", json!({ "type": "enabled", "budget_tokens": budget }));
        }
    }
    true
}

fn message(turn: &Turn<'_>) -> Result<Value, Skip> {
    let content = match turn.pieces[..] {
        [Piece::Text(text)] => text.into(),
        _ => turn.blocks(|text| json!({ "type": "text", "text": text }), file)?,
    };
    Ok(json!({ "role": turn.role.as_str(), "content": content }))
}

fn file(file: &File<'_>) -> Option<Value> {
    if let Some(text) = file.text() {
        let source = json!({ "type": "text", "media_type": "text/plain", "data": text });
        return Some(json!({ "type": "document", "source": source }));
    }
    let kind = match file.media_type {
        _ if file.is_common_image() => "image",
        "application/pdf" => "document",
        _ => return None,
    };
    let source = match file.source {
        Source::Base64(data) => {
            json!({ "type": "base64", "media_type": file.media_type, "data": data })
        }
        Source::Url(url) => json!({ "type": "url", "url": url }),
    };
    Some(json!({ "type": kind, "source": source }))
}
