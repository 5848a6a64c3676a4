//! Tells the exchanges in a log that are no calls to a language model.

use serde_json::Value;

use super::fields::Fields;
use crate::exchange::Exchange;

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
}
