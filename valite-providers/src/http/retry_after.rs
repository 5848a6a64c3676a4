//! The many ways in which a provider says how long to wait.

use std::time::Duration;

use jiff::{Timestamp, fmt::strtime, tz::TimeZone};
use reqwest::header::{DATE, HeaderMap, RETRY_AFTER};
use serde_json::Value;

/// The longest wait that the headers or Google's error `details` ask for.
pub(super) fn asked(headers: &HeaderMap, details: &[Value]) -> Option<Duration> {
    let header = |name: &str| headers.get(name)?.to_str().ok();
    let until = |text: &str| {
        // The server's own clock, where it gives it, since ours may differ.
        let now = header(DATE.as_str()).and_then(date).unwrap_or_else(Timestamp::now);
        Some(date(text)?.duration_since(now).try_into().unwrap_or_default())
    };
    let in_headers = [
        header("retry-after-ms").and_then(seconds).map(|wait| wait / 1000),
        header(RETRY_AFTER.as_str()).and_then(|text| seconds(text).or_else(|| until(text))),
    ];
    let in_body = details.iter().map(|detail| seconds(detail["retryDelay"].as_str()?));
    in_headers.into_iter().chain(in_body).max().flatten()
}

fn seconds(text: &str) -> Option<Duration> {
    Duration::try_from_secs_f64(text.trim().trim_end_matches('s').parse().ok()?).ok()
}

/// Reads the three forms of date that HTTP allows.
fn date(text: &str) -> Option<Timestamp> {
    let forms = ["%a, %d %b %Y %T GMT", "%A, %d-%b-%y %T GMT", "%a %b %e %T %Y"];
    let time = forms.iter().find_map(|form| strtime::parse(form, text).ok()?.to_datetime().ok())?;
    TimeZone::UTC.to_timestamp(time).ok()
}
