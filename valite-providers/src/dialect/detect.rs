//! Telling from a logged call which API carried it.

use super::{
    Api,
    json::{self, Body, NoTurns},
};

impl Api {
    /// The API of a call, going by its URL, then the shape of its response, then its request.
    pub fn detect(url: Option<&str>, request: &str, response: Option<&str>) -> Option<Self> {
        url.and_then(by_url).or_else(|| by_response(response?)).or_else(|| by_request(request))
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

fn by_url(url: &str) -> Option<Api> {
    path(url).ends_with("chat/completions").then_some(Api::OpenAiChat)
}

fn by_response(response: &str) -> Option<Api> {
    response.contains("\"chat.completion").then_some(Api::OpenAiChat)
}

fn by_request(request: &str) -> Option<Api> {
    let body: Body<'_, NoTurns> = serde_json::from_str(json::trimmed(request)).ok()?;
    body.fields.iter().any(|(key, _)| &**key == "messages").then_some(Api::OpenAiChat)
}
