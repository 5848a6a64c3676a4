//! Where each API takes its requests.

use std::{fmt, net::IpAddr};

use base64::{Engine, prelude::BASE64_STANDARD};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC};
use reqwest::Url;
use valite_core::SetupError;

use super::Secrets;
use crate::dialect::Api;

const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_');

/// A provider's base URL. It may hold credentials, and shows none.
#[derive(Clone)]
pub(crate) struct BaseUrl(Url);

impl BaseUrl {
    pub(crate) fn parse(text: &str) -> Result<Self, SetupError> {
        let cause = match Url::parse(text.trim()) {
            Ok(url) if matches!(url.scheme(), "http" | "https") => return Ok(Self(url)),
            Ok(_) => "it does not start with http:// or https://".to_owned(),
            Err(error) => error.to_string(),
        };
        Err(SetupError::new(format!(
            "`base_url` is not a URL like https://api.example.com/v1: {cause}"
        )))
    }

    pub(crate) fn host(&self) -> &str {
        self.0.host_str().unwrap_or_default()
    }

    pub(crate) fn host_and_port(&self) -> String {
        let host = self.host();
        self.0.port().map_or_else(|| host.to_owned(), |port| format!("{host}:{port}"))
    }

    pub(crate) fn is_https(&self) -> bool {
        self.0.scheme() == "https"
    }

    pub(crate) fn is_loopback(&self) -> bool {
        let address = self.host().trim_matches(['[', ']']).parse::<IpAddr>();
        self.host() == "localhost" || address.is_ok_and(|address| address.is_loopback())
    }

    /// Whether both are on one host and port.
    pub(crate) fn same_server(&self, other: &Self) -> bool {
        let same_host = self.host() == other.host() || (self.is_loopback() && other.is_loopback());
        same_host && self.0.port() == other.0.port()
    }

    /// The length of this URL's path, if the path of `other` starts with it.
    pub(crate) fn path_shared_with(&self, other: &Self) -> Option<usize> {
        let path = self.0.path().trim_end_matches('/');
        other.0.path().starts_with(path).then_some(path.len())
    }

    /// The parts of the URL that may be credentials.
    pub(crate) fn secrets(&self) -> Secrets {
        let mut secrets = Secrets::default();
        let (user, password) = (self.0.username(), self.0.password());
        secrets.add(password.unwrap_or(user));
        if !user.is_empty() || password.is_some() {
            let (user, password) = (decode(user), password.map(decode));
            secrets.add(password.as_ref().unwrap_or(&user));
            secrets.add(&BASE64_STANDARD.encode(user + ":" + &password.unwrap_or_default()));
        }
        for (_, value) in self.0.query_pairs().filter(|(name, _)| name != "api-version") {
            secrets.add(&value);
        }
        self.0
            .path()
            .split('/')
            .filter(|part| part.starts_with("sk-"))
            .for_each(|k| secrets.add(k));
        secrets
    }

    /// The URL without its user, password and query, and with `secrets` hidden in its path.
    pub(crate) fn shown(&self, secrets: &Secrets) -> String {
        self.0.origin().ascii_serialization() + &secrets.scrub(self.0.path().trim_end_matches('/'))
    }

    /// The URL of a request to `model`. The base may be as the vendor's SDK takes it, or go further.
    pub(super) fn request(&self, api: Api, model: &str, stream: bool) -> Url {
        let base = self.0.path().trim_end_matches('/');
        let ending_in = |tail: &str| format!("{}{tail}", base.trim_end_matches(tail));
        let mut url = self.0.clone();
        let path = match api {
            Api::OpenAiChat => ending_in("/chat/completions"),
            Api::OpenAiResponses => ending_in("/responses"),
            Api::Anthropic => {
                format!(
                    "{}/v1/messages",
                    base.trim_end_matches("/messages").trim_end_matches("/v1")
                )
            }
            Api::Gemini => {
                let base = base.trim_end_matches("/models");
                let versioned = base.split('/').any(|part| part.starts_with("v1"));
                let version = if versioned { "" } else { "/v1beta" };
                let model = encode(model.trim_start_matches("models/"));
                let method = if stream { "streamGenerateContent" } else { "generateContent" };
                if stream {
                    url.query_pairs_mut().append_pair("alt", "sse");
                }
                format!("{base}{version}/models/{model}:{method}")
            }
            Api::Bedrock => format!("{base}/model/{}/converse", encode(model)),
        };
        url.set_path(&path);
        url
    }
}

impl fmt::Debug for BaseUrl {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0.origin().ascii_serialization())
    }
}

fn encode(segment: &str) -> String {
    percent_encoding::utf8_percent_encode(segment, RESERVED).to_string()
}

fn decode(text: &str) -> String {
    percent_encoding::percent_decode_str(text).decode_utf8_lossy().into_owned()
}
