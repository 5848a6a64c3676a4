use serde_json::{Value, json};
use valite_core::{prompt::AttachmentKind, provider::Skip};

use crate::dialect::{
    draft::{Draft, Sampling},
    media,
    openai::format,
    turn::{File, Source, Turn},
};

const LOWEST_LIMIT: u64 = 16;

const SAMPLING: Sampling =
    Sampling { temperature: Some(("temperature", 2.0)), top_p: Some("top_p"), ..Sampling::NONE };

pub(super) fn render(draft: &mut Draft<'_>) -> Result<(), Skip> {
    let mut turns = draft.turns()?;
    draft.note_prefill(&turns);
    let format = format::render(draft, &mut turns)?;
    draft.set("input", turns.iter().map(message).collect::<Result<Value, _>>()?);
    draft.limit("max_output_tokens", LOWEST_LIMIT);
    draft.sampling(&SAMPLING);
    if let Some(effort) = draft.effort("reasoning.effort", "none", "max") {
        draft.set("reasoning.effort", effort);
    }
    if let Some((kind, definition)) = format {
        draft.set("text.format", definition);
        draft.set("text.format.type", kind);
    }
    draft.set("store", false);
    Ok(())
}

fn message(turn: &Turn<'_>) -> Result<Value, Skip> {
    let content = match turn.plain() {
        Some(text) => text.into(),
        None => turn.blocks(|text| json!({ "type": "input_text", "text": text }), file)?,
    };
    Ok(json!({ "type": "message", "role": turn.role.as_str(), "content": content }))
}

fn file(file: &File<'_>) -> Option<Value> {
    match (file.kind, file.source) {
        _ if file.is_common_image() => {
            Some(json!({ "type": "input_image", "image_url": file.url(), "detail": "auto" }))
        }
        (AttachmentKind::Document, Source::Url(url)) => {
            Some(json!({ "type": "input_file", "file_url": url }))
        }
        (AttachmentKind::Document, Source::Base64(_)) => {
            let name = file.file_name(media::extension_of(file.media_type)?);
            Some(json!({ "type": "input_file", "filename": name, "file_data": file.url() }))
        }
        _ => None,
    }
}
