//! Keeps credentials out of calls.

use std::sync::LazyLock;

use regex::Regex;
use serde_json::Value;

/// Fields in which SDKs, gateways and hosted tools carry credentials.
const CREDENTIALS: &str = "api_key|apiKey|api-key|x-api-key|authorization|Authorization|\
    authorization_token|authentication|access_token|azure_ad_token|client_secret|headers|\
    extra_headers|default_headers|extra_query|http_options|aws_access_key_id|\
    aws_secret_access_key|aws_session_token|vertex_credentials|secret_fields|user_api_key";

/// Fields that hold the user's own data and schemas, where those names mean something else.
const CONTENT: &str = "messages|input|contents|system|properties|schema|input_schema|inputSchema|\
    function|functions|functionDeclarations|function_declarations|variables";

const KEPT_HEADERS: [&str; 4] =
    ["anthropic-version", "anthropic-beta", "openai-beta", "api-version"];

/// The request without credentials. One that has none keeps its bytes.
pub(super) fn clean_body(body: String) -> String {
    static MENTION: LazyLock<Option<Regex>> =
        LazyLock::new(|| Regex::new(&format!(r#"(?-u)(?:{CREDENTIALS})"\s*:"#)).ok());
    if MENTION.as_ref().is_some_and(|mention| !mention.is_match(&body)) {
        return body;
    }
    let Ok(mut request) = serde_json::from_str(&body) else { return body };
    if remove_credentials(&mut request) { request.to_string() } else { body }
}

fn remove_credentials(value: &mut Value) -> bool {
    let among = |names: &str, key: &str| names.split('|').any(|name| name == key);
    let each = |removed, value| remove_credentials(value) | removed;
    match value {
        Value::Object(fields) => {
            let before = fields.len();
            fields.retain(|key, _| !among(CREDENTIALS, key));
            let removed = fields.len() < before;
            let settings = fields.iter_mut().filter(|(key, _)| !among(CONTENT, key));
            settings.map(|(_, value)| value).fold(removed, each)
        }
        Value::Array(items) => items.iter_mut().fold(false, each),
        _ => false,
    }
}

/// The URL without a user, password, query or fragment.
pub(super) fn clean_url(url: &str) -> String {
    let url = url.split(['?', '#']).next().unwrap_or_default();
    let (scheme, rest) = url.split_at(url.find("://").map_or(0, |at| at + 3));
    let authority = rest.split('/').next().unwrap_or_default();
    [scheme, &rest[authority.rfind('@').map_or(0, |at| at + 1)..]].concat()
}

/// The API version and beta headers, from an object or a list of `{name, value}`.
pub(super) fn kept_headers(headers: &Value) -> Vec<(String, String)> {
    let fields = headers.as_object().into_iter().flatten().map(|(name, value)| (&**name, value));
    let listed = headers.as_array().into_iter().flatten();
    let listed = listed.filter_map(|header| Some((header["name"].as_str()?, &header["value"])));
    fields
        .chain(listed)
        .filter_map(|(name, value)| Some((name.to_ascii_lowercase(), value.as_str()?.to_owned())))
        .filter(|(name, _)| KEPT_HEADERS.contains(&name.as_str()))
        .collect()
}

/// An error's first words, without the key that providers and gateways echo in them.
pub(super) fn clean_error(error: &str) -> String {
    const MAX_CHARS: usize = 200;
    static KEY: LazyLock<Option<Regex>> = LazyLock::new(|| {
        let named = r"(?:bearer |key(?: provided)?\W{1,4})[\w*.+/=-]{8,}";
        Regex::new(&format!(r"(?i-u){named}|\b(?:sk-|gsk_|xai-|AIza|AKIA)[\w*-]+|://[\w:%.-]+@"))
            .ok()
    });
    let line = error.trim().lines().next().unwrap_or_default();
    let clean = KEY.as_ref().map(|key| key.replace_all(line, "[key]")).unwrap_or_default();
    clean.chars().take(MAX_CHARS).collect()
}
