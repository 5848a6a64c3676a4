use std::{error::Error, fmt, iter, sync::Arc, time::Duration};

use reqwest::{
    Body, RequestBuilder, Response, Url,
    header::{AUTHORIZATION, CONTENT_TYPE, HeaderMap, HeaderName, HeaderValue},
};
use valite_core::{
    SetupError,
    provider::{Fault, ModelInfo, ProviderError},
};

use super::{
    BaseUrl, Clients, Key, Secrets,
    complaint::{Cause, Complaint},
};
use crate::dialect::Api;

/// How much of a provider's own words goes into a message.
const QUOTED_CHARS: usize = 400;
/// The only headers of a captured or forwarded request that are sent on.
const PASSED_ON: [&str; 3] = ["anthropic-version", "anthropic-beta", "openai-beta"];

/// How to reach a provider.
#[derive(Debug)]
pub(crate) struct Access<'a> {
    pub(crate) api: Api,
    pub(crate) base: &'a BaseUrl,
    pub(crate) vendor: &'a str,
    pub(crate) key: Key,
    pub(crate) timeout: Duration,
    pub(crate) clients: Arc<Clients>,
}

/// The URL, credentials and client of one model, for forwarding live requests to it.
#[derive(Clone)]
pub struct Endpoint {
    info: ModelInfo,
    api: Api,
    url: Url,
    stream_url: Url,
    headers: Result<HeaderMap, SetupError>,
    key_advice: String,
    timeout: Duration,
    clients: Arc<Clients>,
    pub(super) secrets: Secrets,
}

impl Endpoint {
    /// The endpoint of `info`'s model, whose `endpoint` and `api` it fills in.
    pub(crate) fn new(mut info: ModelInfo, access: Access<'_>) -> Self {
        let Access { api, base, vendor, key, timeout, clients } = access;
        let mut secrets = base.secrets();
        key.add_to(&mut secrets);
        info.endpoint = base.shown(&secrets);
        api.dialect().api().clone_into(&mut info.api);
        api.limit_parameter().clone_into(&mut info.limit_parameter);
        let place = format!("[providers.{}]", info.provider);
        Self {
            api,
            url: base.request(api, &info.model, false),
            stream_url: base.request(api, &info.model, true),
            headers: headers(api, vendor, &key).map_err(|error| error.at(&place)),
            key_advice: key.advice(&place),
            timeout,
            clients,
            secrets,
            info,
        }
    }

    /// The model, with the parameters that a variant sets.
    pub fn info(&self) -> &ModelInfo {
        &self.info
    }

    /// The API that bodies must be written in.
    pub fn api(&self) -> Api {
        self.api
    }

    /// Checks that the key is set.
    pub fn ready(&self) -> Result<(), SetupError> {
        self.headers.as_ref().map(drop).map_err(Clone::clone)
    }

    /// Posts `body` once, as it is, and gives the response whatever its status. The time-out runs
    /// until the response has been read.
    ///
    /// Of `headers`, only the API version and beta headers are sent on. Pass an error response
    /// through [`Endpoint::scrub`] before anyone else sees it.
    pub async fn post(
        &self,
        body: impl Into<Body>,
        headers: &[(String, String)],
        stream: bool,
    ) -> Result<Response, ProviderError> {
        self.request(body, headers, stream)?.send().await.map_err(|error| self.broken(error))
    }

    pub(super) fn request(
        &self,
        body: impl Into<Body>,
        headers: &[(String, String)],
        stream: bool,
    ) -> Result<RequestBuilder, ProviderError> {
        let unusable = |message: String| ProviderError::new(Fault::Unusable, message);
        let mut all = self.headers.clone().map_err(|error| unusable(error.to_string()))?;
        let mut passed_on = HeaderMap::new();
        for (name, value) in headers {
            if let Some(name) = PASSED_ON.into_iter().find(|known| name.eq_ignore_ascii_case(known))
                && let Ok(value) = HeaderValue::from_str(value)
            {
                passed_on.append(name, value);
            }
        }
        all.extend(passed_on);
        let url = if stream { &self.stream_url } else { &self.url };
        let client = self.clients.get(url.scheme() == "https");
        let client = client.map_err(|e| unusable(format!("no HTTP client: {}", causes(e))))?;
        Ok(client.post(url.clone()).headers(all).timeout(self.timeout).body(body))
    }

    /// Hides this endpoint's credentials in `text`. Some providers echo a key that they refuse.
    pub fn scrub(&self, text: &str) -> String {
        self.secrets.scrub(text)
    }

    /// The error for an exchange that broke off.
    pub(super) fn broken(&self, error: reqwest::Error) -> ProviderError {
        let ModelInfo { provider, endpoint, .. } = &self.info;
        if error.is_timeout() && !error.is_connect() {
            let what = format!("gave no answer in {} s", self.timeout.as_secs_f64());
            let fix = format!("if it needs longer, raise `timeout_s` in [providers.{provider}]");
            return self.error(Fault::TimedOut, &what, "", &fix);
        }
        let (what, fix) = if error.is_connect() {
            (format!("cannot be reached at {endpoint}"), "check `base_url`, and that it is up")
        } else {
            ("broke off".to_owned(), "")
        };
        self.error(Fault::Outage, &what, &causes(&error.without_url()), fix)
    }

    /// The error for a response that is not a success.
    pub(super) fn refused(&self, complaint: &Complaint) -> ProviderError {
        let ModelInfo { provider, model, endpoint, .. } = &self.info;
        let cause = complaint.cause();
        let fix = match cause {
            Cause::BadKey => &self.key_advice,
            Cause::UnknownModel => &format!("check that {endpoint} serves a model `{model}`"),
            Cause::WrongAddress => &format!("check `base_url` and `api` in [providers.{provider}]"),
            Cause::Redirect => "redirects are not followed, so set `base_url` to the final address",
            Cause::NoCredit => "add credit or wait for the quota to renew, then run again",
            Cause::OverAccountLimit => "raise the account's limit on tokens a minute",
            Cause::Throttled => &format!("set `requests_per_minute` in [providers.{provider}]"),
            Cause::Refused | Cause::Outage => "",
        };
        let what = format!("answered {}", complaint.status.as_u16());
        let mut error = self.error(cause.fault(), &what, &complaint.words, fix);
        error.retry_after = complaint.retry_after;
        error.unknown_model = cause == Cause::UnknownModel;
        error
    }

    /// Words every error, so that `quote`, which comes from outside, is always made safe.
    pub(super) fn error(&self, fault: Fault, what: &str, quote: &str, fix: &str) -> ProviderError {
        let quote: String = quote.trim().chars().take(QUOTED_CHARS * 4).collect();
        let quote = self.scrub(&quote);
        let words = quote.split(|c: char| c.is_whitespace() || c.is_control());
        let mut quote = words.filter(|word| !word.is_empty()).collect::<Vec<_>>().join(" ");
        if let Some((end, _)) = quote.char_indices().nth(QUOTED_CHARS) {
            quote.replace_range(end.., "…");
        }
        let mut message = format!("`{}` {what}", self.info.name);
        if !quote.is_empty() {
            message = format!("{message}: {quote}");
        }
        if !fix.is_empty() {
            message = format!("{message} ({fix})");
        }
        ProviderError::new(fault, message)
    }
}

impl fmt::Debug for Endpoint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Endpoint").field("info", &self.info).finish_non_exhaustive()
    }
}

fn headers(api: Api, vendor: &str, key: &Key) -> Result<HeaderMap, SetupError> {
    let mut headers = HeaderMap::new();
    headers.insert(CONTENT_TYPE, HeaderValue::from_static("application/json"));
    if api == Api::Anthropic {
        headers.insert("anthropic-version", HeaderValue::from_static("2023-06-01"));
    }
    if vendor == "openrouter" {
        // A cached reply would be neither a fresh draw nor truly priced.
        headers.insert("x-openrouter-cache", HeaderValue::from_static("false"));
    }
    let (name, scheme) = match api {
        Api::Anthropic => (HeaderName::from_static("x-api-key"), ""),
        Api::Gemini => (HeaderName::from_static("x-goog-api-key"), ""),
        _ if vendor == "azure" => (HeaderName::from_static("api-key"), ""),
        _ => (AUTHORIZATION, "Bearer "),
    };
    if let Some(value) = key.header(scheme)? {
        headers.insert(name, value);
    }
    Ok(headers)
}

fn causes(error: &(dyn Error + 'static)) -> String {
    let chain = iter::successors(Some(error), |error| (*error).source());
    chain.map(ToString::to_string).collect::<Vec<_>>().join(": ")
}
