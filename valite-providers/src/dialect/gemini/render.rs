use serde_json::{Value, json};
use valite_core::{Role, prompt::Format, provider::Skip};

use crate::dialect::{
    draft::{Draft, Sampling, Stop},
    schema::Subset,
    turn::{File, Source, Turn},
};

const SAMPLING: Sampling = Sampling {
    temperature: Some(("generationConfig.temperature", 2.0)),
    top_p: Some("generationConfig.topP"),
    top_k: Some("generationConfig.topK"),
    frequency_penalty: Some("generationConfig.frequencyPenalty"),
    presence_penalty: Some("generationConfig.presencePenalty"),
    seed: Some(("generationConfig.seed", i32::MAX as u64)),
    choices: Some("generationConfig.candidateCount"),
    stop: Some(Stop { path: "generationConfig.stopSequences", most: 5, takes_blank: true }),
};

const SUBSET: Subset = Subset { takes, closed: false };

fn takes(keyword: &str, _: &Value) -> bool {
    matches!(
        keyword,
        "$id"
            | "$defs"
            | "$ref"
            | "$anchor"
            | "type"
            | "format"
            | "title"
            | "description"
            | "enum"
            | "items"
            | "prefixItems"
            | "minItems"
            | "maxItems"
            | "minimum"
            | "maximum"
            | "anyOf"
            | "oneOf"
            | "properties"
            | "additionalProperties"
            | "required"
    )
}

pub(super) fn render(draft: &mut Draft<'_>) -> Result<(), Skip> {
    let (instructions, turns) = draft.instructions_and_turns()?;
    draft.note_prefill(&turns);
    if !instructions.is_empty() {
        draft.set("systemInstruction.parts", json!([{ "text": instructions.join("\n\n") }]));
    }
    draft.set("contents", turns.iter().map(content).collect::<Result<Value, _>>()?);
    draft.limit("generationConfig.maxOutputTokens", 1);
    draft.sampling(&SAMPLING);
    if draft.prompt.format != Format::Prose {
        draft.set("generationConfig.responseMimeType", "application/json");
    }
    if let Some(schema) = draft.prompt.format.schema() {
        let schema = draft.schema(schema, &SUBSET)?;
        draft.set("generationConfig.responseJsonSchema", schema);
    }
    thinking(draft);
    Ok(())
}

/// Every Gemini model that thinks takes a budget, but levels came with version 3.
fn thinking(draft: &mut Draft<'_>) {
    const BUDGET: &str = "generationConfig.thinkingConfig.thinkingBudget";
    const LEVEL: &str = "generationConfig.thinkingConfig.thinkingLevel";
    const HIGHEST_BUDGET: u64 = 24_576;
    let is_effort = draft.prompt.settings.reasoning_effort.is_some();
    if is_effort && !draft.model.contains("gemini-2") {
        if let Some(level) = draft.effort(LEVEL, "minimal", "high") {
            draft.set(LEVEL, level.to_ascii_uppercase());
        }
    } else if let Some(tokens) = draft.reasoning_tokens() {
        if tokens > HIGHEST_BUDGET || is_effort && tokens > 0 {
            draft.adjusted(BUDGET, "set to the nearest to the captured reasoning");
        }
        draft.set(BUDGET, tokens.min(HIGHEST_BUDGET));
    }
}

fn content(turn: &Turn<'_>) -> Result<Value, Skip> {
    let role = if turn.role == Role::Assistant { "model" } else { "user" };
    Ok(json!({ "role": role, "parts": turn.blocks(|text| json!({ "text": text }), file)? }))
}

fn file(file: &File<'_>) -> Option<Value> {
    let media_type = file.media_type;
    // The API needs the type, and reads no office documents.
    if media_type.is_empty() || media_type.starts_with("application/vnd.") {
        return None;
    }
    Some(match file.source {
        Source::Base64(data) => json!({ "inlineData": { "mimeType": media_type, "data": data } }),
        Source::Url(url) => json!({ "fileData": { "mimeType": media_type, "fileUri": url } }),
    })
}
