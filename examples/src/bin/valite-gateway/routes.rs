//! The paths that the gateway serves.

use std::{fmt::Write, sync::Arc};

use axum::{
    Extension, Router,
    body::Bytes,
    extract::{Request, State},
    http::StatusCode,
    middleware::{Next, from_fn_with_state},
    response::{IntoResponse, Response},
    routing::{get, post},
};
use serde::Deserialize;
use valite_providers::{
    dialect::Api,
    gateway::{CaptureLayer, Counter, Proxy, Refusal, Resolver, Tenant},
};

use crate::access::Keys;

const APIS: [(&str, Api); 3] = [
    ("/v1/chat/completions", Api::OpenAiChat),
    ("/v1/responses", Api::OpenAiResponses),
    ("/v1/messages", Api::Anthropic),
];

type Parts = State<(CaptureLayer, Resolver)>;

pub(crate) fn app(keys: Keys, capture: CaptureLayer, resolver: Resolver) -> Router {
    let mut app = Router::new();
    for (path, api) in APIS {
        let proxy = Proxy::new(resolver.clone());
        let handle = move |request: Request| async move { proxy.handle(api, request).await };
        app = app.route(path, post(handle));
    }
    // Keys are checked outside the capture layer, so that a stranger's request is never stored.
    app.route_layer(capture.clone())
        .route("/v1/corrections", post(correct))
        .route_layer(from_fn_with_state(Arc::new(keys), authenticate))
        .route("/metrics", get(metrics))
        .with_state((capture, resolver))
}

async fn authenticate(State(keys): State<Arc<Keys>>, mut request: Request, next: Next) -> Response {
    match keys.tenant(request.headers()) {
        Ok(tenant) => {
            tenant.map(|tenant| request.extensions_mut().insert(tenant));
            next.run(request).await
        }
        Err(refusal) => {
            let api = APIS.into_iter().find(|(path, _)| *path == request.uri().path());
            refusal.response(api.map_or(Api::OpenAiChat, |(_, api)| api))
        }
    }
}

async fn correct(
    State((capture, resolver)): Parts,
    tenant: Option<Extension<Tenant>>,
    body: Bytes,
) -> Response {
    #[derive(Deserialize)]
    struct Correction {
        call: String,
    }
    let tenant = tenant.as_ref().map(|Extension(Tenant(name))| name.as_str());
    let correction = serde_json::from_slice(&body).map_err(|_| {
        let message = r#"the body must be {"call": "the response's x-valite-call header"}"#;
        Refusal::new(StatusCode::BAD_REQUEST, "invalid_body", message)
    });
    match correction.and_then(|Correction { call }| resolver.correct(&call, tenant)) {
        Ok(call) => {
            capture.flag_corrected(call);
            StatusCode::NO_CONTENT.into_response()
        }
        Err(refusal) => refusal.response(Api::OpenAiChat),
    }
}

/// The counters, in Prometheus's text format.
async fn metrics(State((capture, resolver)): Parts) -> String {
    let mut text = String::new();
    for counter in capture.counters().into_iter().chain(resolver.counters()) {
        let Counter { name, help, value, .. } = counter;
        let _ = writeln!(text, "# HELP {name} {help}\n# TYPE {name} counter\n{name} {value}");
    }
    text
}
