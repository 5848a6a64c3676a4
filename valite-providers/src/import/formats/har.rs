//! Entries of HTTP archives, as browsers, proxies and Polly.js write them.

use std::io::{Cursor, Read};

use base64::{Engine, prelude::BASE64_STANDARD};
use serde_json::Value;
use valite_core::{Call, call::Fidelity};

use crate::{
    dialect::Api,
    import::{
        exchange::{Exchange, fail},
        fields::{Fields, decoded, items},
        records::{MAX_RECORD_BYTES, TOO_LARGE},
        secrets, text,
    },
};

pub(super) fn call(entry: &Value) -> Result<Option<Call>, String> {
    let url = entry.text("request/url").unwrap_or_default();
    // Most entries are other traffic, so only the URL can say that one is a call.
    let api = Api::detect(Some(&url), "", None);
    if (api.is_none() && Api::model_in_url(&url).is_none()) || !entry.is("request/method", "POST") {
        return Ok(None);
    }
    let request = content(entry.pick("request/postData"))?;
    let response = content(entry.pick("response/content"))?;
    let status = entry.count("response/status");
    let exchange = Exchange {
        api,
        url: Some(&url),
        status,
        request: request.as_deref().unwrap_or(r#"{"messages":[]}"#),
        response: response.as_deref(),
    };
    // Chat applications have a `/messages` too.
    let names_model = Api::model_in_url(&url).is_some() || exchange.request.contains("\"model\"");
    if exchange.is_other() || (request.is_some() && !names_model) {
        return Ok(None);
    }
    let Some(mut call) = exchange.call() else { return Ok(None) };
    if request.is_none() {
        let why = "the request body was not recorded; save the archive with content";
        call.fidelity = Fidelity::NotReplayable(why.into());
    }
    if status == Some(0) {
        fail(&mut call, "no response arrived");
    }
    call.time = entry.time("startedDateTime")?;
    call.headers = secrets::kept_headers(entry.pick("request/headers"));
    if let Some(reply) = &mut call.reply {
        reply.latency_ms = entry.number("time").filter(|time| *time >= 0.0);
        call.id.clone_from(&reply.id);
    }
    Ok(Some(call))
}

fn content(content: &Value) -> Result<Option<String>, String> {
    let Some(logged) = content.text("text") else { return Ok(None) };
    if !content.is("encoding", "base64") {
        return Ok(Some(logged));
    }
    let mut bytes = Vec::new();
    // Polly.js writes a list of chunks, each encoded by itself.
    for chunk in items(&decoded(&content["text"])) {
        let chunk = chunk.as_str().unwrap_or_default().replace(['\r', '\n'], "");
        BASE64_STANDARD.decode_vec(chunk, &mut bytes).map_err(|_| "a body is not valid Base64")?;
    }
    let mut body = Vec::new();
    let limit = MAX_RECORD_BYTES as u64 + 1;
    text::decode(Box::new(Cursor::new(bytes)))
        .and_then(|text| text.take(limit).read_to_end(&mut body))
        .map_err(|_| "a compressed body is damaged")?;
    if body.len() > MAX_RECORD_BYTES {
        return Err(TOO_LARGE.into());
    }
    let binary = "a body is binary, or compressed with neither gzip nor zstd";
    String::from_utf8(body).map(Some).map_err(|_| binary.into())
}
