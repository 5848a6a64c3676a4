use serde_json::{Value, json};
use valite_core::{Role, prompt::AttachmentKind, provider::Skip};

use crate::dialect::{
    anthropic,
    draft::{Draft, Sampling, Stop},
    media,
    turn::{File, Piece, Source, Turn},
};

const LIMIT: &str = "inferenceConfig.maxTokens";

const SAMPLING: Sampling = Sampling {
    temperature: Some(("inferenceConfig.temperature", 1.0)),
    top_p: Some("inferenceConfig.topP"),
    stop: Some(Stop { path: "inferenceConfig.stopSequences", most: 2500, takes_blank: false }),
    ..Sampling::NONE
};

/// The words for a place where the API needs some from the user, and the capture has none.
const FILLER: &str = "...";

pub(super) fn render(draft: &mut Draft<'_>) -> Result<(), Skip> {
    let (mut instructions, mut turns) = draft.instructions_and_turns()?;
    // Bedrock keeps to Claude's rules for prefills and schemas.
    anthropic::render::end_prefill(draft, &mut turns);
    let schema = anthropic::render::format(draft, &mut instructions)?;
    fill_in(draft, &mut turns);
    if !instructions.is_empty() {
        draft.set("system", json!([{ "text": instructions.join("\n\n") }]));
    }
    let mut documents = 0;
    let messages = turns.iter().map(|turn| {
        let content =
            turn.blocks(|text| json!({ "text": text }), |attached| file(attached, &mut documents))?;
        Ok(json!({ "role": turn.role.as_str(), "content": content }))
    });
    draft.set("messages", messages.collect::<Result<Value, Skip>>()?);
    // Bedrock hands Claude a low limit of its own when a request has none.
    if draft.model.contains("claude") {
        draft.required_limit(LIMIT);
    } else {
        draft.limit(LIMIT, 1);
    }
    draft.sampling(&SAMPLING);
    if let Some(schema) = schema {
        let definition = json!({ "name": "response", "schema": schema.to_string() });
        draft.set("outputConfig.textFormat.type", "json_schema");
        draft.set("outputConfig.textFormat.structure.jsonSchema", definition);
    }
    if draft.reasoning_tokens() == Some(0) {
        draft.dropped("reasoning_effort");
    } else if let Some(effort) = draft.effort("outputConfig.effort", "low", "max") {
        draft.set("outputConfig.effort", effort);
    }
    Ok(())
}

/// The user must speak first, and a document must come with words.
fn fill_in(draft: &mut Draft<'_>, turns: &mut Vec<Turn<'_>>) {
    if turns.first().is_some_and(|turn| turn.role != Role::User) {
        draft.adjusted("messages", "had a user turn put first, as the API needs one");
        turns.insert(0, Turn { role: Role::User, pieces: vec![Piece::Text(FILLER)] });
    }
    let is_document = |piece: &Piece<'_>| matches!(piece, Piece::File(file) if file.kind == AttachmentKind::Document);
    for turn in turns {
        if turn.texts().next().is_none() && turn.pieces.iter().any(is_document) {
            draft.adjusted("messages", "had text put beside a document, as the API needs some");
            turn.pieces.push(Piece::Text(FILLER));
        }
    }
}

fn file(file: &File<'_>, documents: &mut u32) -> Option<Value> {
    let Source::Base64(bytes) = file.source else { return None };
    let mut block =
        json!({ "format": media::extension_of(file.media_type)?, "source": { "bytes": bytes } });
    let kind = match file.kind {
        kind if kind != crate::dialect::view::kind_of(file.media_type) => return None,
        AttachmentKind::Image => "image",
        AttachmentKind::Audio => "audio",
        AttachmentKind::Video => "video",
        AttachmentKind::Document => {
            // Names must differ, and few characters are allowed in them.
            *documents += 1;
            block["name"] = format!("document {documents}").into();
            "document"
        }
    };
    Some(json!({ kind: block }))
}
