//! Gemini's `generateContent`, on the Gemini API and on Vertex AI.
//!
//! The API takes every field in camel case and in snake case, and clients mix the two.

mod openapi;
mod read;
mod render;
mod view;

use std::borrow::Cow;

use super::{Wire, schema};

pub(super) static WIRE: Wire = Wire {
    name: "gemini",
    view: view::view,
    read_body: read::body,
    read_stream: read::stream,
    shows_first_token: read::shows_first_token,
    render: render::render,
    is_opaque,
    routed_by_url: true,
};

const SETTINGS: [&str; 14] = [
    "temperature",
    "topP",
    "topK",
    "maxOutputTokens",
    "candidateCount",
    "seed",
    "frequencyPenalty",
    "presencePenalty",
    "logprobs",
    "thinkingConfig",
    "responseMimeType",
    "responseModalities",
    "mediaResolution",
    "imageConfig",
];

fn camel_case(key: &str) -> Cow<'_, str> {
    let Some((first, rest)) = key.split_once('_') else { return key.into() };
    let mut camel = first.to_owned();
    for mut word in rest.split('_').map(str::chars) {
        camel.extend(word.next().map(|initial| initial.to_ascii_uppercase()));
        camel.extend(word);
    }
    camel.into()
}

fn is_opaque(path: &[&str]) -> bool {
    if !path.iter().any(|key| key.contains('_')) {
        return is_opaque_in_camel_case(path);
    }
    let path: Vec<_> = path.iter().map(|key| camel_case(key)).collect();
    is_opaque_in_camel_case(&path.iter().map(AsRef::as_ref).collect::<Vec<_>>())
}

fn is_opaque_in_camel_case(path: &[&str]) -> bool {
    match path {
        ["contents" | "systemInstruction", "parts", rest @ ..] => is_opaque_in_part(rest),
        ["generationConfig", "responseSchema" | "responseJsonSchema", rest @ ..]
        | [
            "tools",
            "functionDeclarations",
            "parameters" | "parametersJsonSchema" | "response" | "responseJsonSchema",
            rest @ ..,
        ] => schema::is_structure(rest),
        ["generationConfig", setting, ..] => SETTINGS.contains(setting),
        _ => matches!(
            path,
            ["model" | "store" | "serviceTier" | "cachedContent"]
                | ["contents" | "systemInstruction", "role"]
                | ["safetySettings", _]
                | ["toolConfig", "functionCallingConfig", _]
                | ["tools", "functionDeclarations", "name" | "behavior"]
        ),
    }
}

fn is_opaque_in_part(path: &[&str]) -> bool {
    match path {
        ["functionResponse", "parts", rest @ ..] => is_opaque_in_part(rest),
        _ => matches!(
            path,
            ["thoughtSignature"]
                | ["inlineData", "data" | "mimeType"]
                | ["fileData", "mimeType"]
                | ["functionCall" | "functionResponse", "id" | "name"]
                | ["toolCall" | "toolResponse", "id" | "toolType"]
                | ["executableCode" | "codeExecutionResult", "id" | "language" | "outcome"]
                | ["videoMetadata" | "mediaResolution", _]
        ),
    }
}
