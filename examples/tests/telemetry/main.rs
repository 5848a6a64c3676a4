//! What a host service hears of paid work. The subscriber is global, so this test is alone here.
#![cfg(test)]

use std::{
    collections::BTreeMap,
    fmt::{Debug, Write},
    sync::{Arc, Mutex},
};

use serde_json::json;
use tracing::{
    Event, Metadata, Subscriber,
    field::{Field, Visit},
    span::{Attributes, Id, Record},
};
use valite_core::{replay::ReplayOptions, store::MemoryStore};
use valite_examples::{Config, Setup};
use wiremock::{Mock, MockServer, ResponseTemplate, matchers::any};

const WORDS: &str = "confidential words";

#[derive(Default)]
struct Heard {
    text: String,
    counters: BTreeMap<&'static str, f64>,
}

impl Visit for Heard {
    fn record_debug(&mut self, field: &Field, value: &dyn Debug) {
        write!(self.text, "{field}={value:?} ").unwrap();
        if let Some(counter) = field.name().strip_prefix("monotonic_counter.") {
            let amount: f64 = format!("{value:?}").parse().unwrap();
            *self.counters.entry(counter).or_default() += amount;
        }
    }
}

struct Host(Arc<Mutex<Heard>>);

impl Subscriber for Host {
    fn enabled(&self, metadata: &Metadata<'_>) -> bool {
        metadata.target().starts_with("valite")
    }

    fn new_span(&self, span: &Attributes<'_>) -> Id {
        let mut heard = self.0.lock().unwrap();
        write!(heard.text, "[{}] ", span.metadata().name()).unwrap();
        span.record(&mut *heard);
        Id::from_u64(1)
    }

    fn event(&self, event: &Event<'_>) {
        event.record(&mut *self.0.lock().unwrap());
    }

    fn record(&self, _: &Id, values: &Record<'_>) {
        values.record(&mut *self.0.lock().unwrap());
    }

    fn record_follows_from(&self, _: &Id, _: &Id) {}
    fn enter(&self, _: &Id) {}
    fn exit(&self, _: &Id) {}
}

#[tokio::test]
async fn calls_retries_and_spend_are_counted_without_any_text() {
    let heard = Arc::<Mutex<Heard>>::default();
    tracing::subscriber::set_global_default(Host(Arc::clone(&heard))).unwrap();

    let reply = json!({
        "choices": [{"message": {"role": "assistant", "content": WORDS}, "finish_reason": "stop"}],
        "usage": {"prompt_tokens": 125_000, "completion_tokens": 0},
    });
    let server = MockServer::start().await;
    let outage = ResponseTemplate::new(503).set_body_json(json!({"error": {"message": WORDS}}));
    Mock::given(any()).respond_with(outage).up_to_n_times(2).mount(&server).await;
    let answer = ResponseTemplate::new(200).set_body_json(&reply);
    Mock::given(any()).respond_with(answer).mount(&server).await;

    let logs = tempfile::NamedTempFile::new().unwrap();
    let lines = (0..60).map(|number| {
        let messages = [json!({"role": "user", "content": format!("{WORDS} {number}")})];
        let request = json!({"model": "big", "messages": messages});
        json!({"callsite": "a", "request": request, "response": reply}).to_string()
    });
    std::fs::write(&logs, lines.collect::<Vec<_>>().join("\n")).unwrap();
    let config = format!(
        r#"captures = [{}]
providers.mock.base_url = "{}/v1"
replay = {{ candidates = ["mock/small"], graders = ["agrees"], early_stop = false }}
prices.catalogs = []
prices.models = {{ big = {{ input = 9, output = 9 }}, "mock/small" = {{ input = 1, output = 1 }} }}"#,
        json!(logs.path()),
        server.uri()
    );
    let config = Config::parse(&config, "valite.toml").unwrap();
    let setup = Setup::new(config, Arc::new(MemoryStore::default())).await.unwrap();
    let engine = setup.engine().unwrap().build().unwrap();
    for _ in 0..2 {
        engine.replay(&ReplayOptions::default()).await.unwrap();
    }

    let heard = heard.lock().unwrap();
    let expected = [
        ("valite.calls", 60.0),
        ("valite.retries", 2.0),
        ("valite.reused_replies", 60.0),
        ("valite.spend_usd", 7.5),
    ];
    assert_eq!(heard.counters, expected.into());
    assert_eq!(heard.text.matches("[valite.call]").count(), 60);
    assert!(!heard.text.contains(WORDS));
}
