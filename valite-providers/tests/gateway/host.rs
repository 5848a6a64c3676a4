//! A service with the layer around it, on loopback.

use std::sync::Arc;

use axum::Router;
use futures_util::TryStreamExt;
use serde_json::{Value, json};
use tokio::net::TcpListener;
use valite_core::{
    Call, CaptureSource, Detector, Filter, Store,
    captures::StoredCaptures,
    detector::Finding,
    privacy::{Privacy, Secret},
    store::MemoryStore,
};
use valite_providers::{
    dialect::DIALECTS,
    gateway::{CaptureLayer, Room},
};

/// Redacts numbers of six digits, which come back as other numbers of six digits.
pub(crate) const REDACTING: &str = "patterns = ['ORDER-(?<value>[0-9]{6})']";

struct Nothing;

impl Detector for Nothing {
    fn detect(&self, _: &str) -> Vec<Finding> {
        Vec::new()
    }
}

pub(crate) fn privacy(config: &str) -> Arc<Privacy> {
    let tenants = toml::from_str("acme.consent = true\nshy.consent = false").unwrap();
    let config = toml::from_str(config).unwrap();
    Arc::new(Privacy::new(config, tenants, Arc::new(Nothing), Secret::new("test")).unwrap())
}

pub(crate) struct Host {
    pub(crate) url: String,
    pub(crate) layer: CaptureLayer,
    pub(crate) store: Arc<dyn Store>,
}

impl Host {
    pub(crate) async fn start(app: Router) -> Self {
        Self::with(app, Arc::new(MemoryStore::default()), REDACTING, Room::default()).await
    }

    pub(crate) async fn with(app: Router, store: Arc<dyn Store>, rules: &str, room: Room) -> Self {
        let (layer, writer) = CaptureLayer::with_room(Arc::clone(&store), privacy(rules), room);
        tokio::spawn(writer.run());
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        tokio::spawn(axum::serve(listener, app.layer(layer.clone())).into_future());
        Self { url, layer, store }
    }

    pub(crate) fn post(&self, path: &str, question: &str) -> reqwest::RequestBuilder {
        let body = json!({"model": "big", "messages": [{"role": "user", "content": question}]});
        let client = reqwest::Client::builder().tls_certs_only([]).build().unwrap();
        client.post(format!("{}{path}", self.url)).body(body.to_string())
    }

    pub(crate) async fn ask(&self, question: &str) -> Value {
        let response = self.post(CHAT, question).send().await.unwrap();
        serde_json::from_slice(&response.bytes().await.unwrap()).unwrap()
    }

    pub(crate) async fn captures(&self) -> Vec<Call> {
        self.layer.flush().await;
        let source = StoredCaptures::new(Arc::clone(&self.store), DIALECTS);
        source.calls(&Filter::default()).try_collect().await.unwrap()
    }

    /// The calls that have ended, and those stored, blocked and dropped.
    pub(crate) fn counts(&self) -> [u64; 4] {
        self.layer.counters().map(|counter| counter.value)
    }
}

pub(crate) const CHAT: &str = "/v1/chat/completions";
