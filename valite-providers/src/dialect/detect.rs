//! Telling from a logged call which API carried it.

use std::fmt;

use serde::de::{Deserializer, MapAccess, Visitor};

use super::{
    Api,
    json::{self, Body, NoTurns, Raw, Text},
    read,
};

impl Api {
    /// The API of a call, going by its URL, then the shape of its response, then its request.
    pub fn detect(url: Option<&str>, request: &str, response: Option<&str>) -> Option<Self> {
        let path = url.map(path).unwrap_or_default();
        if LOOKALIKES.iter().any(|ending| path.ends_with(ending)) {
            return None;
        }
        by_url(path).or_else(|| by_response(response?)).or_else(|| by_request(request))
    }

    /// The model that a Gemini, Bedrock or Azure deployment URL names.
    pub fn model_in_url(url: &str) -> Option<String> {
        let path = path(url);
        let model = if let Some((_, rest)) = path.split_once("/deployments/") {
            rest.split('/').next()?
        } else if let Some((_, rest)) = path.split_once("/model/") {
            // An ARN that was logged decoded has slashes of its own.
            rest.rsplit_once('/')?.0
        } else {
            let rest = path.rsplit_once("/models/")?.1;
            rest.rsplit_once(':').or_else(|| rest.rsplit_once("%3A"))?.0
        };
        let model = percent_encoding::percent_decode_str(model).decode_utf8().ok()?;
        (!model.is_empty()).then(|| model.into_owned())
    }

    /// Whether the URL asks for a stream, as Gemini's and Bedrock's do in place of the body.
    pub fn streams_by_url(url: &str) -> bool {
        let endings =
            ["streamGenerateContent", "/converse-stream", ":streamRawPredict", "-response-stream"];
        endings.iter().any(|ending| path(url).ends_with(ending))
    }
}

fn path(url: &str) -> &str {
    url.split(['?', '#']).next().unwrap_or(url).trim_end_matches('/')
}

fn by_url(path: &str) -> Option<Api> {
    const ENDINGS: [(&str, Api); 7] = [
        ("chat/completions", Api::OpenAiChat),
        ("/responses", Api::OpenAiResponses),
        ("/messages", Api::Anthropic),
        ("generateContent", Api::Gemini),
        ("streamGenerateContent", Api::Gemini),
        ("/converse", Api::Bedrock),
        ("/converse-stream", Api::Bedrock),
    ];
    ENDINGS.iter().find(|(ending, _)| path.ends_with(ending)).map(|(_, api)| *api)
}

/// Endpoints whose requests look like a call to a model, and generate no text.
const LOOKALIKES: [&str; 7] = [
    "/embeddings",
    "/moderations",
    "/speech",
    "/count_tokens",
    "/input_tokens",
    "/count-tokens",
    ":countTokens",
];

fn fields(object: &str) -> Option<Vec<(Text<'_>, Raw<'_>)>> {
    serde_json::from_str::<Body<'_, NoTurns>>(object).ok().map(|body| body.fields)
}

fn by_response(response: &str) -> Option<Api> {
    let response = json::trimmed(response);
    if response.starts_with('{') {
        return by_shape(response);
    }
    read::events(response).ok()?.iter().find_map(|event| by_shape(event))
}

/// The API of a response or of an event in its stream.
fn by_shape(object: &str) -> Option<Api> {
    let mut api = None;
    // Stopping at the first telling field is an error to the parser, and saves reading the answer.
    let _ = serde_json::Deserializer::from_str(object).deserialize_map(FirstTell(&mut api));
    api
}

struct FirstTell<'a>(&'a mut Option<Api>);

impl<'de> Visitor<'de> for FirstTell<'_> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<M: MapAccess<'de>>(self, mut fields: M) -> Result<(), M::Error> {
        while self.0.is_none()
            && let Some(key) = fields.next_key::<Text<'de>>()?
        {
            *self.0 = match &*key {
                "choices" => Some(Api::OpenAiChat),
                "candidates" | "promptFeedback" | "usageMetadata" => Some(Api::Gemini),
                "stopReason" | "messageStart" => Some(Api::Bedrock),
                "stop_reason" => Some(Api::Anthropic),
                key => by_value(key, fields.next_value::<Raw<'de>>()?.json()),
            };
        }
        Ok(())
    }
}

fn by_value(key: &str, json: &str) -> Option<Api> {
    match (key, json) {
        ("type", r#""message""# | r#""message_start""#) => Some(Api::Anthropic),
        ("object", r#""response""#) => Some(Api::OpenAiResponses),
        ("type", kind) if kind.starts_with(r#""response."#) => Some(Api::OpenAiResponses),
        ("output", items) if items.starts_with('[') => Some(Api::OpenAiResponses),
        _ => None,
    }
}

fn by_request(request: &str) -> Option<Api> {
    let fields = fields(json::trimmed(request))?;
    let get =
        |name: &str| fields.iter().find(|(key, _)| &**key == name).map(|(_, value)| value.json());
    let has = |names: &[&str]| names.iter().any(|name| get(name).is_some());
    // Within a JSON string a quote is escaped, so a word between bare quotes is never prose.
    let holds = |name, words: &[&str]| {
        get(name).is_some_and(|json| words.iter().any(|word| json.contains(word)))
    };
    if has(&["contents"]) {
        return Some(Api::Gemini);
    }
    if !has(&["messages"]) {
        let generates = !has(&["encoding_format", "dimensions", "voice"])
            && !holds("model", &["embed", "moderation"]);
        return (has(&["input", "instructions"]) && generates).then_some(Api::OpenAiResponses);
    }
    let untyped_blocks = holds("messages", &[r#""text""#]) && !holds("messages", &[r#""type""#]);
    if untyped_blocks
        || has(&["inferenceConfig", "toolConfig", "modelId", "additionalModelRequestFields"])
    {
        return Some(Api::Bedrock);
    }
    let is_chat = has(&["response_format", "max_completion_tokens", "stop", "stream_options"])
        || holds(
            "messages",
            &[r#""system""#, r#""developer""#, r#""tool_calls""#, r#""image_url""#],
        )
        || holds("tools", &[r#""function""#]);
    let is_anthropic = has(&["system", "anthropic_version", "stop_sequences", "output_config"])
        || holds("tools", &[r#""input_schema""#])
        || holds("messages", &[r#""tool_use_id""#, r#""source""#])
        || !is_chat && has(&["max_tokens"]) && holds("model", &[r#""claude"#]);
    Some(if is_anthropic { Api::Anthropic } else { Api::OpenAiChat })
}
