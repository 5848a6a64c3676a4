//! Makes a call of a request and a response as they crossed the wire.

use serde_json::Value;
use valite_core::{Call, dialect::DialectError};

use super::{fields::Fields, secrets};
use crate::dialect::Api;

/// Endpoints that generate no text.
const OTHER_ENDPOINTS: &[&str] = &[
    "/embeddings",
    "/embed",
    "/moderations",
    "/rerank",
    "/count_tokens",
    "/count-tokens",
    "/input_tokens",
    "/images/generations",
    "/images/edits",
    "/audio/speech",
    "/audio/transcriptions",
    "/audio/translations",
    ":embedContent",
    ":batchEmbedContents",
    ":countTokens",
];

/// The bodies of one HTTP exchange.
#[derive(Default)]
pub(crate) struct Exchange<'a> {
    pub(crate) api: Option<Api>,
    pub(crate) url: Option<&'a str>,
    pub(crate) status: Option<u64>,
    pub(crate) request: &'a str,
    pub(crate) response: Option<&'a str>,
}

impl Exchange<'_> {
    /// Whether it is an embedding, a token count or the like.
    pub(super) fn is_other(&self) -> bool {
        let path = self.url.and_then(|url| url.split('?').next()).unwrap_or_default();
        OTHER_ENDPOINTS.iter().any(|end| path.trim_end_matches('/').ends_with(end))
    }

    /// Whether the bodies are an embedding's, for when there is no URL. It parses them again.
    pub(super) fn is_embedding(&self) -> bool {
        let parse = |body| serde_json::from_str::<Value>(body).unwrap_or_default();
        let request = self.request.contains("embed").then(|| parse(self.request));
        request.is_some_and(|it| {
            it.has("input") && it.text("model").is_some_and(|it| it.contains("embed"))
        }) || self.response.is_some_and(|response| parse(response).has("data/0/embedding"))
    }

    /// The call, or `None` if it is in no known API.
    pub(crate) fn call(&self) -> Option<Call> {
        let api = self.api.or_else(|| Api::detect(self.url, self.request, self.response))?;
        let mut call = Call::new(api.dialect(), secrets::clean_body(self.request.to_owned()));
        if let Some(url) = self.url {
            call.model = Api::model_in_url(url);
            call.streamed = Api::streams_by_url(url);
            call.url = Some(secrets::clean_url(url));
        }
        let read = self.response.map(|response| call.dialect.read(response));
        let failed = self.status.filter(|status| !(200..300).contains(status));
        match (failed, read) {
            (Some(status), Some(Err(DialectError::Failure(why)))) => {
                fail(&mut call, &format!("HTTP {status}: {why}"));
            }
            (Some(status), _) => fail(&mut call, &format!("HTTP {status}")),
            (None, Some(Err(DialectError::Failure(why)))) => fail(&mut call, &why),
            // The parser's own words may quote the answer.
            (None, Some(Err(_))) => fail(&mut call, "the response is malformed or cut off"),
            (None, read) => call.reply = read.and_then(Result::ok),
        }
        Some(call)
    }
}

/// Marks a call as failed.
pub(super) fn fail(call: &mut Call, why: &str) {
    call.reply = None;
    call.error = Some(secrets::clean_error(why));
}
