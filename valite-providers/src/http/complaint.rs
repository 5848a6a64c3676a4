//! Reading an error response: what the provider said, and whose fault it is.

use std::time::Duration;

use reqwest::{StatusCode, header::HeaderMap};
use serde_json::Value;
use valite_core::provider::Fault;

use super::retry_after;
use crate::resilience::LONGEST_WAIT;

/// Only the start of a message is searched, since the rest may quote the request.
const SEARCHED_CHARS: usize = 400;

const NO_CREDIT: &[&str] = &[
    "insufficient_quota",
    "credit_balance_exhausted",
    "spend_limit",
    "billing_hard_limit",
    "billing_not_active",
    "credit balance is too low",
    "insufficient balance",
    "insufficient credit",
    "out of credit",
    "used all available credits",
    "reached your specified api usage limits",
    "budget_exceeded",
    "perday",
];
const DAILY: &[&str] = &["per day", "per-day", "per_day", "daily"];
const BY_THE_MINUTE: &[&str] = &["per min", "per-min", "per_min", "permin"];
const BAD_KEY: &[&str] = &[
    "api_key_invalid",
    "invalid_api_key",
    "authentication_error",
    "api key not valid",
    "api key expired",
    "incorrect api key",
    "invalid api key",
    "invalid x-api-key",
    "organization has been disabled",
    "location is not supported",
];
const UNKNOWN_MODEL: &[&str] = &[
    "model_not_found",
    "model_decommissioned",
    "invalid_model",
    "unknown_model",
    "deploymentnotfound",
    "model not found",
    "model not exist",
    "unknown model",
    "invalid model",
    "not a valid model",
    "model identifier is invalid",
    "unexpected model name",
    "on-demand throughput isn",
];
const TOO_LONG: &[&str] = &[
    "context_length_exceeded",
    "context length",
    "context size",
    "context window",
    "prompt is too long",
    "input is too long",
];
/// Refusals of one request's content, which routers send with the status of a broken setup.
const UNFIT_CONTENT: &[&str] =
    &["was flagged", "requires moderation", "no endpoints found that support"];

/// What an error response means.
#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub(super) enum Cause {
    BadKey,
    UnknownModel,
    WrongAddress,
    Redirect,
    NoCredit,
    Throttled,
    /// One request is larger than the account's tokens a minute, which is not the model's fault.
    OverAccountLimit,
    Refused,
    Outage,
}

impl Cause {
    pub(super) fn fault(self) -> Fault {
        match self {
            Self::BadKey | Self::UnknownModel | Self::WrongAddress | Self::Redirect => {
                Fault::Unusable
            }
            Self::NoCredit => Fault::Exhausted,
            Self::Throttled => Fault::Throttled,
            Self::Refused => Fault::Rejected,
            Self::OverAccountLimit | Self::Outage => Fault::Outage,
        }
    }
}

/// An error response, in any provider's shape. It may hold a key, so it has no `Debug`.
pub(super) struct Complaint {
    pub(super) status: StatusCode,
    /// The provider's own words.
    pub(super) words: String,
    /// The parameters that it names in a field of their own, as dotted paths.
    pub(super) parameters: Vec<String>,
    pub(super) retry_after: Option<Duration>,
    /// The error's codes and the start of its words, in lower case.
    pub(super) gist: String,
}

impl Complaint {
    pub(super) fn read(status: StatusCode, headers: &HeaderMap, body: &str) -> Self {
        let json: Value = serde_json::from_str(body).unwrap_or_default();
        let root = json.get(0).unwrap_or(&json);
        let error = root.get("error").filter(|error| error.is_object()).unwrap_or(root);
        let details = items(&error["details"]);

        // Servers built on Pydantic list each fault with its place.
        let faults = [&error["detail"], &error["message"]["detail"]].map(items).concat();
        let mut parameters: Vec<_> = faults.iter().map(place).collect();
        let listed = faults.iter().zip(&parameters);
        let listed: Vec<_> =
            listed.map(|(f, place)| format!("{place}: {}", text(&f["msg"]))).collect();
        parameters.extend(error["param"].as_str().filter(|p| !p.is_empty()).map(str::to_owned));

        let said = ["message", "Message", "detail", "error"].map(|key| text(&error[key]));
        let said = said.into_iter().find(|said| !said.is_empty());
        let mut words = match said {
            Some(said) => said.to_owned(),
            None if listed.is_empty() => body.to_owned(),
            None => listed.join("; "),
        };
        // A router passes on the words of the provider behind it.
        if let Some(upstream) = error["metadata"]["raw"].as_str() {
            words = format!("{words}: {upstream}");
        }

        let quotas = details.iter().flat_map(|detail| items(&detail["violations"]));
        let codes = [&error["code"], &error["type"], &error["details"]["error_code"]]
            .into_iter()
            .chain(details.iter().map(|detail| &detail["reason"]))
            .chain(quotas.map(|quota| &quota["quotaId"]));
        let unquoted = words.split("'input':").next().unwrap_or_default();
        let start: String = unquoted.chars().take(SEARCHED_CHARS).collect();
        let gist = codes.map(text).chain([start.as_str()]).collect::<Vec<_>>().join(" ");
        let retry_after = retry_after::asked(headers, details);
        Self { status, words, parameters, retry_after, gist: gist.to_lowercase() }
    }

    pub(super) fn says(&self, phrases: &[&str]) -> bool {
        phrases.iter().any(|phrase| self.gist.contains(phrase))
    }

    pub(super) fn cause(&self) -> Cause {
        let no_such_model = self.says(UNKNOWN_MODEL)
            || self.parameters == ["model"]
            || (self.says(&["the model `", "the model '"]) && self.says(&["does not exist"]));
        match self.status.as_u16() {
            300..400 => Cause::Redirect,
            402 => Cause::NoCredit,
            400..500 if self.says(NO_CREDIT) => Cause::NoCredit,
            413 | 429 if self.says(&["request too large for"]) => Cause::OverAccountLimit,
            429 if self.retry_after.is_some_and(|wait| wait > LONGEST_WAIT) => Cause::NoCredit,
            429 if self.says(DAILY) && !self.says(BY_THE_MINUTE) => Cause::NoCredit,
            429 => Cause::Throttled,
            403 | 404 if self.says(UNFIT_CONTENT) => Cause::Refused,
            401 | 403 => Cause::BadKey,
            404 => Cause::UnknownModel,
            405 | 407 | 410 | 421 | 426 => Cause::WrongAddress,
            408 | 409 | 423..=425 | 498 | 499 => Cause::Outage,
            400..500 if self.says(BAD_KEY) => Cause::BadKey,
            400..500 if no_such_model => Cause::UnknownModel,
            400..500 => Cause::Refused,
            500 if self.says(TOO_LONG) => Cause::Refused,
            _ => Cause::Outage,
        }
    }
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

fn place(fault: &Value) -> String {
    let steps = items(&fault["loc"]).iter().filter_map(Value::as_str);
    steps.skip_while(|step| *step == "body").collect::<Vec<_>>().join(".")
}
