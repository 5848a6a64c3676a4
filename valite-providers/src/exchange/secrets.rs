//! Keeps credentials out of calls.

use std::sync::LazyLock;

use indexmap::IndexMap;
use regex::Regex;
use serde_json::{Value, value::RawValue};

/// Fields in which SDKs, gateways and hosted tools carry credentials.
const CREDENTIALS: &str = "api_key|apiKey|api-key|x-api-key|authorization|Authorization|\
    authorization_token|authentication|access_token|azure_ad_token|client_secret|headers|\
    extra_headers|default_headers|extra_query|http_options|aws_access_key_id|\
    aws_secret_access_key|aws_session_token|vertex_credentials|secret_fields|user_api_key";

/// Fields that hold the user's own data and schemas, where those names mean something else.
const CONTENT: &str = "messages|input|contents|system|properties|schema|input_schema|inputSchema|\
    function|functions|functionDeclarations|function_declarations|variables|$defs|definitions";

/// No API nests its settings deeper than this.
const MAX_DEPTH: u8 = 12;

/// The request without credentials. One that has none keeps its bytes.
pub(crate) fn clean_body(body: String) -> String {
    static MENTION: LazyLock<Option<Regex>> =
        LazyLock::new(|| Regex::new(&format!(r#"(?-u)(?:{CREDENTIALS})"\s*:"#)).ok());
    if MENTION.as_ref().is_some_and(|mention| !mention.is_match(&body)) {
        return body;
    }
    without_credentials(&body, MAX_DEPTH).unwrap_or(body)
}

/// The JSON without credentials, or `None` if it has none. What stays is copied, not parsed.
fn without_credentials(json: &str, depth: u8) -> Option<String> {
    let depth = depth.checked_sub(1)?;
    let among = |names: &str, key: &str| names.split('|').any(|name| name == key);
    let mut changed = false;
    let mut clean = |value: &RawValue| {
        let cleaned = without_credentials(value.get(), depth);
        changed |= cleaned.is_some();
        cleaned.unwrap_or_else(|| value.get().to_owned())
    };
    if json.starts_with('[') {
        let items: Vec<&RawValue> = serde_json::from_str(json).ok()?;
        let items: Vec<_> = items.into_iter().map(clean).collect();
        return changed.then(|| format!("[{}]", items.join(",")));
    }
    let fields: IndexMap<String, &RawValue> = serde_json::from_str(json).ok()?;
    let kept = fields.iter().filter(|(key, _)| !among(CREDENTIALS, key)).map(|(key, value)| {
        let value = if among(CONTENT, key) { value.get().to_owned() } else { clean(value) };
        format!("{}:{value}", Value::from(key.as_str()))
    });
    let kept: Vec<_> = kept.collect();
    (changed || kept.len() < fields.len()).then(|| format!("{{{}}}", kept.join(",")))
}

/// The URL without a user, password, query or fragment.
pub(crate) fn clean_url(url: &str) -> String {
    let url = url.split(['?', '#']).next().unwrap_or_default();
    let (scheme, rest) = url.split_at(url.find("://").map_or(0, |at| at + 3));
    let authority = rest.split('/').next().unwrap_or_default();
    [scheme, &rest[authority.rfind('@').map_or(0, |at| at + 1)..]].concat()
}

/// The API version and beta headers, from an object or a list of `{name, value}`.
#[cfg(feature = "import")]
pub(crate) fn kept_headers(headers: &Value) -> Vec<(String, String)> {
    const KEPT_HEADERS: [&str; 4] =
        ["anthropic-version", "anthropic-beta", "openai-beta", "api-version"];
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
pub(crate) fn clean_error(error: &str) -> String {
    const MAX_CHARS: usize = 200;
    static KEY: LazyLock<Option<Regex>> = LazyLock::new(|| {
        let named = r"(?:bearer |key(?: provided)?[ :='\x22]{1,4})[\w*.+/=-]{8,}";
        Regex::new(&format!(r"(?i-u){named}|\b(?:sk-|gsk_|xai-|AIza|AKIA)[\w*-]+|://[\w:%.-]+@"))
            .ok()
    });
    let line = error.trim().lines().next().unwrap_or_default();
    let clean = KEY.as_ref().map(|key| key.replace_all(line, "[key]")).unwrap_or_default();
    clean.chars().take(MAX_CHARS).collect()
}
