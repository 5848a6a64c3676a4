use std::{io, io::Write, sync::Arc, time::Duration};

use axum::{
    Extension, Json, Router,
    body::Body,
    http::{HeaderMap, StatusCode},
    routing::post,
};
use futures_util::{StreamExt, TryStreamExt, stream};
use serde_json::{Value, json};
use tokio::sync::{Mutex, mpsc};
use valite_core::{
    Call, CaptureSource, Filter, Timestamp,
    store::{Erasure, MemoryStore},
};
use valite_providers::{
    dialect::DIALECTS,
    gateway::{Note, Room},
    import::LogFiles,
    store::SqlStore,
};

use crate::host::{CHAT, Host, REDACTING, privacy};

const ORDER: &str = "ORDER-123456";

fn completion(answer: &Value) -> Value {
    json!({"choices": [{"message": {"content": answer}, "finish_reason": "stop"}]})
}

/// Repeats the question, for the tenant in the header `who`.
fn echo() -> Router {
    let handler = |note: Option<Extension<Note>>, headers: HeaderMap, body: String| async move {
        if let (Some(note), Some(tenant)) = (note, headers.get("who")) {
            note.tenant(tenant.to_str().unwrap());
        }
        let body: Value = serde_json::from_str(&body).unwrap();
        Json(completion(&body["messages"][0]["content"]))
    };
    Router::new().fallback(handler)
}

/// Streams whatever is sent into the channel, to its one caller.
fn relay() -> (mpsc::Sender<io::Result<String>>, Router) {
    let (events, receiver) = mpsc::channel(1);
    let receiver = Arc::new(Mutex::new(Some(receiver)));
    let handler = |_: String| async move {
        let mut receiver = receiver.lock().await.take().unwrap();
        Body::from_stream(stream::poll_fn(move |context| receiver.poll_recv(context)))
    };
    (events, Router::new().route(CHAT, post(handler)))
}

fn event(text: &str, finish: Option<&str>) -> String {
    let choice = json!({"index": 0, "delta": {"content": text}, "finish_reason": finish});
    format!("data: {}\n\n", json!({"choices": [choice]}))
}

#[tokio::test]
async fn a_call_is_stored_redacted_with_its_owner_and_no_header() {
    let host = Host::start(echo()).await;
    let mut request = host.post(&format!("{CHAT}?key=private"), ORDER).header("who", "acme");
    for header in ["authorization", "x-api-key", "cookie", "anthropic-beta"] {
        request = request.header(header, "private");
    }
    let request =
        request.header("x-valite-callsite", "orders").header("x-valite-conversation", "7");
    assert!(request.send().await.unwrap().text().await.unwrap().contains(ORDER));

    let [call] = <[Call; 1]>::try_from(host.captures().await).unwrap();
    let stored = call.to_stored();
    assert!(!stored.contains(ORDER) && !stored.contains("private"), "{stored}");
    assert_eq!(call.prompt().unwrap().messages[0].text(), call.output().unwrap().text);
    let labels = [&call.tenant, &call.callsite, &call.conversation].map(Option::as_deref);
    assert_eq!(labels, [Some("acme"), Some("orders"), Some("7")]);

    let erase = |before| [Erasure { tenant: "acme".into(), before }];
    let long_ago = Some(Timestamp::UNIX_EPOCH);
    assert_eq!(host.store.purge(&erase(long_ago)).await.unwrap().documents, 0);
    assert_eq!(host.store.purge(&erase(None)).await.unwrap().documents, 1);
    assert!(host.captures().await.is_empty());
}

#[tokio::test]
async fn blocked_tenants_and_other_requests_are_served_and_not_stored() {
    let host = Host::start(echo()).await;
    let others = ["/v1/embeddings", "/v1/messages/count_tokens", "/login"];
    let requests = ["shy", "stranger"].map(|tenant| host.post(CHAT, "Hi").header("who", tenant));
    for request in requests.into_iter().chain(others.map(|path| host.post(path, "Hi"))) {
        assert!(request.send().await.unwrap().text().await.unwrap().contains("Hi"));
    }
    assert!(host.captures().await.is_empty());
    assert_eq!(host.counts(), [2, 0, 2, 0]);
}

#[tokio::test]
async fn each_piece_of_a_stream_arrives_before_the_next_is_made() {
    let (events, app) = relay();
    let host = Host::start(app).await;
    let mut response = host.post(CHAT, "Hi").send().await.unwrap();
    let whole = event("Hel", None) + &event("lo", Some("stop")) + "data: [DONE]\n\n";
    for piece in whole.as_bytes().chunks(7) {
        events.send(Ok(String::from_utf8(piece.to_vec()).unwrap())).await.unwrap();
        assert_eq!(response.chunk().await.unwrap().unwrap(), piece);
    }
    drop(events);
    assert_eq!(response.chunk().await.unwrap(), None);

    let reply = host.captures().await.remove(0).reply.unwrap();
    assert_eq!(reply.output.text, "Hello");
    assert!(reply.first_token_ms.unwrap() < reply.latency_ms.unwrap());
}

#[tokio::test]
async fn a_stream_that_breaks_or_is_left_is_a_failed_call() {
    for breaks in [true, false] {
        let (events, app) = relay();
        let host = Host::start(app).await;
        let mut response = host.post(CHAT, "Hi").send().await.unwrap();
        events.send(Ok(event("Hel", None))).await.unwrap();
        response.chunk().await.unwrap();
        if breaks {
            events.send(Err(io::ErrorKind::ConnectionReset.into())).await.unwrap();
            assert!(response.chunk().await.is_err());
        }
        drop(response);
        events.closed().await;
        while host.counts()[0] == 0 {
            tokio::task::yield_now().await;
        }
        let call = host.captures().await.remove(0);
        assert!(call.reply.is_none() && call.error.unwrap().contains("cut off"));
    }
}

#[tokio::test]
async fn error_statuses_and_gzip_are_read() {
    let mut zipped = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    zipped.write_all(completion(&"Hello".into()).to_string().as_bytes()).unwrap();
    let zipped = zipped.finish().unwrap();
    let app = Router::new()
        .route(CHAT, post(|_: String| async { zipped }))
        .route("/v1/messages", post(|_: String| async { StatusCode::TOO_MANY_REQUESTS }));
    let host = Host::start(app).await;
    for path in [CHAT, "/v1/messages"] {
        host.post(path, "Hi").send().await.unwrap().bytes().await.unwrap();
    }
    let calls = host.captures().await;
    assert_eq!(calls[0].output().unwrap().text, "Hello");
    assert_eq!(
        (calls[1].dialect.api(), calls[1].error.as_deref()),
        ("anthropic", Some("HTTP 429"))
    );
}

#[tokio::test]
async fn what_does_not_fit_is_served_dropped_and_counted_and_frees_its_room() {
    let (small, large) = (10_000, 1 << 20);
    for (in_flight_bytes, queue_bytes) in [(small, large), (large, small)] {
        let (store, room) = (MemoryStore::default(), Room { in_flight_bytes, queue_bytes });
        let host = Host::with(echo(), Arc::new(store), "", room).await;
        for _ in 0..10 {
            for question in ["long ".repeat(4000), "short".to_owned()] {
                assert_eq!(host.ask(&question).await, completion(&question.into()));
            }
            host.layer.flush().await;
        }
        assert_eq!(host.counts(), [20, 10, 0, 10]);
    }
}

#[tokio::test]
async fn traffic_flows_while_the_store_is_locked_or_gone() {
    use sqlx::Connection;
    let folder = tempfile::tempdir().unwrap();
    let store = SqlStore::open(folder.path().to_str().unwrap()).await.unwrap();
    let database = format!("sqlite://{}/state.db", folder.path().display());
    let mut other = sqlx::SqliteConnection::connect(&database).await.unwrap();
    sqlx::query("BEGIN IMMEDIATE").execute(&mut other).await.unwrap();
    let room = Room { queue_bytes: 11_000, ..Room::default() };
    let host = Host::with(echo(), Arc::new(store.clone()), "", room).await;

    for _ in 0..50 {
        assert_eq!(host.ask("Hi").await, completion(&"Hi".into()));
    }
    while host.counts()[3] < 40 {
        tokio::time::sleep(Duration::from_millis(10)).await;
    }
    assert_eq!(host.counts(), [50, 0, 0, 40]);
    other.close().await.unwrap();
    assert_eq!(host.captures().await.len(), 10);

    store.close().await;
    assert_eq!(host.ask("Hi").await, completion(&"Hi".into()));
    host.layer.flush().await;
    assert_eq!(host.counts(), [51, 10, 0, 41]);
}

#[tokio::test]
async fn only_a_stored_call_under_the_same_rules_escapes_a_second_redaction() {
    let host = Host::start(echo()).await;
    host.ask(ORDER).await;
    let stored = host.captures().await.remove(0);
    let clear = |rules, call: &Call| {
        privacy(rules).clear(call.clone(), Timestamp::now()).unwrap().call().request.clone()
    };
    assert_eq!(clear(REDACTING, &stored), stored.request);

    let copied = Call::from_stored(&stored.to_stored(), DIALECTS).unwrap();
    assert_ne!(clear(REDACTING, &copied), stored.request);
    let mut edited = stored.clone();
    edited.request = edited.request.replace("ORDER-", "ORDER-654321 ORDER-");
    assert!(!clear(REDACTING, &edited).contains("654321"));

    let document = host.store.page("captures", 0, 1).await.unwrap().remove(0).1.body.unwrap();
    let seal = &serde_json::from_str::<Value>(&document).unwrap()["seal"];
    let response = completion(&stored.output().unwrap().text.as_str().into());
    let line = format!(r#"{{"seal":{seal},"request":{},"response":{response}}}"#, stored.request);
    let mut log = tempfile::NamedTempFile::new().unwrap();
    log.write_all(line.as_bytes()).unwrap();
    let (logs, all) = (LogFiles::new([log.path()]), Filter::default());
    let logged: Vec<Call> = logs.calls(&all).take(1).try_collect().await.unwrap();
    assert_eq!(logged[0].request, stored.request);
    assert_ne!(clear(REDACTING, &logged[0]), stored.request);

    for laxer in ["", &format!("redact = false\n{REDACTING}")] {
        let host =
            Host::with(echo(), Arc::new(MemoryStore::default()), laxer, Room::default()).await;
        host.ask(ORDER).await;
        let stored = host.captures().await.remove(0);
        assert!(stored.request.contains(ORDER) && !clear(REDACTING, &stored).contains(ORDER));
    }
}
