//! Forwarding a request to the model that it resolves to.

use http::{HeaderMap, HeaderValue, Request, Response, StatusCode, request::Parts};
use http_body_util::{BodyExt, LengthLimitError, Limited};
use reqwest::Body;
use valite_core::provider::{Fault, ProviderError};

use super::{Incoming, Note, Refusal, Resolved, Resolver};
use crate::{dialect::Api, registry::Endpoint};

const MOST_REQUEST_BYTES: usize = 32 << 20;
const MOST_ERROR_BYTES: usize = 1 << 20;
/// The only headers of a provider's response that reach the client. Others describe the account.
const PASSED_BACK: [&str; 6] = [
    "content-type",
    "retry-after",
    "retry-after-ms",
    "x-should-retry",
    "request-id",
    "x-request-id",
];

type BoxError = Box<dyn std::error::Error + Send + Sync>;

/// Resolves requests and forwards them once. Retrying is left to the clients, which do it already.
#[derive(Clone, Debug)]
pub struct Proxy(Resolver);

impl Proxy {
    /// The response header that holds [`Resolved::ticket`].
    pub const CALL: &str = "x-valite-call";
    /// The response header that names the model that answered.
    pub const MODEL: &str = "x-valite-model";

    /// A proxy that sends requests where `resolver` says.
    pub fn new(resolver: Resolver) -> Self {
        Self(resolver)
    }

    /// Answers a request in `api`. The model's reply is passed on as it arrives.
    pub async fn handle<B>(&self, api: Api, request: Request<B>) -> Response<Body>
    where
        B: http_body::Body<Error: Into<BoxError>>,
    {
        let (head, body) = request.into_parts();
        let note = head.extensions.get::<Note>();
        let resolved = match self.resolve(api, &head, body).await {
            Ok(resolved) => resolved,
            Err(refusal) => {
                note.inspect(|note| note.discard());
                return refusal.response(api);
            }
        };
        note.inspect(|note| note.resolved(&resolved));
        let Resolved { body, stream, ticket, served } = resolved;
        let forwarded = forward(&served.endpoint, &head.headers, body, stream).await;
        let mut response = forwarded.unwrap_or_else(|refusal| refusal.response(api));
        for (name, value) in [(Self::CALL, &ticket), (Self::MODEL, &served.endpoint.info().name)] {
            if let Ok(value) = HeaderValue::from_str(value) {
                response.headers_mut().insert(name, value);
            }
        }
        response
    }

    async fn resolve<B>(&self, api: Api, head: &Parts, body: B) -> Result<Resolved, Refusal>
    where
        B: http_body::Body<Error: Into<BoxError>>,
    {
        let unreadable = |what| Refusal::new(StatusCode::BAD_REQUEST, "invalid_body", what);
        let body = Limited::new(body, MOST_REQUEST_BYTES).collect().await.map_err(|error| {
            if !error.is::<LengthLimitError>() {
                return unreadable("the body broke off");
            }
            let message = format!("the body is over the limit of {} MB", MOST_REQUEST_BYTES >> 20);
            Refusal::new(StatusCode::PAYLOAD_TOO_LARGE, "too_large", message)
        });
        let body = body?.to_bytes();
        let body = str::from_utf8(&body).map_err(|_| unreadable("the body is not UTF-8 text"))?;
        self.0.resolve(&Incoming::new(api, head, body.trim_start_matches('\u{feff}')))
    }
}

async fn forward(
    endpoint: &Endpoint,
    headers: &HeaderMap,
    body: String,
    stream: bool,
) -> Result<Response<Body>, Refusal> {
    // The endpoint sends on only the API version and beta headers.
    let text = headers.iter().filter_map(|(name, value)| Some((name, value.to_str().ok()?)));
    let headers: Vec<_> = text.map(|(name, value)| (name.to_string(), value.to_owned())).collect();
    let upstream = endpoint.post(body, &headers, stream).await.map_err(|error| failed(&error))?;
    let (upstream, mut body) = Response::<Body>::from(upstream).into_parts();
    let status = upstream.status;
    if status.is_redirection() || status == StatusCode::UNAUTHORIZED {
        // The client would take it for a fault in its own key or address.
        let message = format!("`{}` answered {status}; check its provider", endpoint.info().name);
        return Err(failed(&ProviderError::new(Fault::Unusable, message)));
    }
    if !status.is_success() {
        let bytes = Limited::new(body, MOST_ERROR_BYTES).collect().await.unwrap_or_default();
        body = endpoint.scrub(&String::from_utf8_lossy(&bytes.to_bytes())).into();
    }
    let mut response = Response::new(body);
    *response.status_mut() = status;
    for name in PASSED_BACK {
        if let Some(value) = upstream.headers.get(name) {
            response.headers_mut().insert(name, value.clone());
        }
    }
    Ok(response)
}

/// The error names addresses and settings, so it goes to the log and not to the client.
fn failed(error: &ProviderError) -> Refusal {
    tracing::warn!(%error, "a call got no answer");
    if error.fault == Fault::TimedOut {
        return Refusal::new(StatusCode::GATEWAY_TIMEOUT, "timeout", "the model took too long");
    }
    let message = "the gateway cannot reach the model, or may not use it; its log says why";
    Refusal::new(StatusCode::BAD_GATEWAY, "provider_unavailable", message)
}
