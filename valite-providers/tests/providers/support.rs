//! Servers, registries and requests for the tests.

use std::{collections::BTreeMap, sync::Arc};

use serde::Deserialize;
use serde_json::{Value, json};
use tokio::{
    io::{AsyncReadExt, AsyncWriteExt},
    net::TcpListener,
};
use valite_core::{
    Call, Message, Prompt, Provider, Reply, Role,
    provider::{Models, Prepared, ProviderError, Request, Skip},
};
use valite_providers::{
    dialect::Api,
    registry::{ProviderConfig, Registry, VariantConfig},
};
use wiremock::{Mock, MockServer, Respond, ResponseTemplate, matchers::any};

pub(crate) const KEY: &str = "sk-test-0123456789abcdefghijklmnop";

#[derive(Default, Deserialize)]
#[serde(default)]
struct Config {
    providers: BTreeMap<String, ProviderConfig>,
    variants: BTreeMap<String, VariantConfig>,
}

/// A registry in whose environment `TEST_KEY` and `OPENAI_API_KEY` are set.
pub(crate) fn try_registry(config: &str) -> Result<Registry, String> {
    let config: Config = toml::from_str(config).map_err(|error| error.message().to_owned())?;
    let env =
        |name: &str| matches!(name, "TEST_KEY" | "OPENAI_API_KEY").then(|| format!("{KEY}\n"));
    Registry::new(config.providers, config.variants, env).map_err(|error| error.to_string())
}

pub(crate) fn registry(config: &str) -> Registry {
    try_registry(config).unwrap()
}

/// A registry with a provider `acme` at `url`, whose section goes on with `more`.
pub(crate) fn acme(url: &str, more: &str) -> Registry {
    registry(&format!("[providers.acme]\nbase_url = '{url}'\napi_key_env = 'TEST_KEY'\n{more}"))
}

/// The model `acme/small`, without retries.
pub(crate) fn small(url: &str) -> Arc<dyn Provider> {
    acme(url, "retries = 0").get("acme/small").unwrap()
}

pub(crate) async fn serve(respond: impl Respond + 'static) -> MockServer {
    let server = MockServer::builder().start().await;
    Mock::given(any()).respond_with(respond).mount(&server).await;
    server
}

/// Answers one request with these bytes, each piece some time after the last, and hangs up.
pub(crate) async fn serve_raw(pieces: Vec<String>) -> String {
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    tokio::spawn(async move {
        let (mut socket, _) = listener.accept().await.unwrap();
        let mut request = Vec::new();
        while !request.ends_with(b"}") {
            socket.read_buf(&mut request).await.unwrap();
        }
        for piece in pieces {
            _ = socket.write_all(piece.as_bytes()).await;
            tokio::time::sleep(std::time::Duration::from_millis(30)).await;
        }
    });
    url
}

pub(crate) async fn received(server: &MockServer) -> Vec<wiremock::Request> {
    server.received_requests().await.unwrap()
}

pub(crate) fn answer(text: &str) -> ResponseTemplate {
    let choice =
        json!({"message": {"role": "assistant", "content": text}, "finish_reason": "stop"});
    status(
        200,
        &json!({"choices": [choice], "usage": {"prompt_tokens": 9, "completion_tokens": 1}}),
    )
}

pub(crate) fn status(code: u16, body: &Value) -> ResponseTemplate {
    ResponseTemplate::new(code).set_body_json(body)
}

/// An error body with these words.
pub(crate) fn saying(words: &str) -> Value {
    json!({"error": {"message": words}})
}

/// A captured Chat Completions call with `more` parameters.
pub(crate) fn chat(more: &Value) -> Call {
    let mut body = json!({"model": "old", "messages": [{"role": "user", "content": "Hi"}]});
    body.as_object_mut().unwrap().extend(more.as_object().cloned().unwrap_or_default());
    Call::new(Api::OpenAiChat.dialect(), body.to_string())
}

pub(crate) fn prepare(
    model: &dyn Provider,
    call: &Call,
    incumbent: Option<&str>,
) -> Result<Prepared, Skip> {
    model.prepare(&Request::captured(call, &Arc::new(call.prompt().unwrap()), incumbent))
}

pub(crate) async fn replay(model: &dyn Provider, call: &Call) -> Result<Reply, ProviderError> {
    model.send(&prepare(model, call, None).unwrap()).await
}

pub(crate) async fn ask(model: &dyn Provider, text: &str) -> Result<Reply, ProviderError> {
    let prompt = Arc::new(Prompt::new([Message::new(Role::User, text)]));
    model.send(&model.prepare(&Request::neutral(&prompt)).unwrap()).await
}
