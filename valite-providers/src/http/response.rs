//! Reading a response within a limit, and timing its first token.

use std::time::Duration;

use reqwest::Response;

use super::stopwatch::Stopwatch;
use crate::dialect::Api;

/// The most of a reply that is read. A stream takes some hundreds of bytes for each token.
pub(super) const MOST_REPLY_BYTES: usize = 64 << 20;
pub(super) const MOST_ERROR_BYTES: usize = 1 << 20;

/// A body, or its start if it went past the limit.
pub(super) struct Received {
    pub(super) text: String,
    pub(super) whole: bool,
    pub(super) first_token: Option<Duration>,
}

/// Reads up to `limit` bytes. Given the API of a `stream` and the time when it was asked for, also
/// times the first token.
pub(super) async fn receive(
    response: &mut Response,
    limit: usize,
    stream: Option<(Api, &Stopwatch)>,
) -> reqwest::Result<Received> {
    let mut bytes = Vec::new();
    let mut first_token = None;
    let mut scanned = 0;
    while bytes.len() <= limit
        && let Some(chunk) = response.chunk().await?
    {
        bytes.extend_from_slice(&chunk);
        if let (Some((api, asked)), None) = (stream, first_token)
            && let Some(last_break) = memchr::memrchr2(b'\n', b'\r', &chunk)
        {
            let end = bytes.len() - chunk.len() + last_break;
            let lines = String::from_utf8_lossy(&bytes[scanned..end]);
            let mut data = lines.split(['\n', '\r']).filter_map(|line| line.strip_prefix("data:"));
            first_token = data.any(|d| api.shows_first_token(d.trim())).then(|| asked.elapsed());
            scanned = end;
        }
    }
    let whole = bytes.len() <= limit;
    let text = String::from_utf8(bytes)
        .unwrap_or_else(|invalid| String::from_utf8_lossy(invalid.as_bytes()).into_owned());
    Ok(Received { text, whole, first_token })
}
