use serde_json::{Value, json};
use valite_core::provider::Skip;

use crate::dialect::{
    draft::{Draft, Sampling, Stop},
    media,
    openai::format,
    turn::{File, Source, Turn},
};

const SAMPLING: Sampling = Sampling {
    temperature: Some(("temperature", 2.0)),
    top_p: Some("top_p"),
    top_k: None,
    frequency_penalty: Some("frequency_penalty"),
    presence_penalty: Some("presence_penalty"),
    seed: Some(("seed", u64::MAX)),
    choices: Some("n"),
    stop: Some(Stop { path: "stop", most: 4, takes_blank: true }),
};

pub(super) fn render(draft: &mut Draft<'_>) -> Result<(), Skip> {
    let mut turns = draft.turns()?;
    draft.note_prefill(&turns);
    let format = format::render(draft, &mut turns)?;
    draft.set("messages", turns.iter().map(message).collect::<Result<Value, _>>()?);
    draft.limit("max_completion_tokens", 1);
    draft.sampling(&SAMPLING);
    if let Some(effort) = draft.effort("reasoning_effort", "none", "max") {
        draft.set("reasoning_effort", effort);
    }
    if let Some((kind, definition)) = format {
        draft.set("response_format.type", kind);
        if let Some(definition) = definition {
            draft.set("response_format.json_schema", definition);
        }
    }
    Ok(())
}

fn message(turn: &Turn<'_>) -> Result<Value, Skip> {
    // A string is the one form of content that every compatible server takes.
    let content = match turn.plain() {
        Some(text) => text.into(),
        None => turn.blocks(|text| json!({ "type": "text", "text": text }), file)?,
    };
    Ok(Value::from_iter([("role", turn.role.as_str().into()), ("content", content)]))
}

fn file(file: &File<'_>) -> Option<Value> {
    if file.is_common_image() {
        return Some(json!({ "type": "image_url", "image_url": { "url": file.url() } }));
    }
    // The only kind of file that the API takes is a PDF.
    if let Some(text) = file.text() {
        return Some(json!({ "type": "text", "text": text }));
    }
    let Source::Base64(data) = file.source else { return None };
    match media::extension_of(file.media_type)? {
        "pdf" => {
            let name = file.file_name("pdf");
            Some(json!({ "type": "file", "file": { "filename": name, "file_data": file.url() } }))
        }
        format @ ("mp3" | "wav") => Some(
            json!({ "type": "input_audio", "input_audio": { "data": data, "format": format } }),
        ),
        _ => None,
    }
}
