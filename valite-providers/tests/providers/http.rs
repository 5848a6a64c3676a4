//! What goes over the wire, and what is made of the response.

use std::{sync::Arc, time::Duration};

use futures_util::future::join_all;
use serde_json::{Value, json};
use valite_core::{
    Call,
    provider::{Fault, Models},
};
use valite_providers::dialect::Api;
use wiremock::{Mock, ResponseTemplate, matchers::any};

use crate::support::*;

#[tokio::test]
async fn each_api_has_its_url_and_its_header_for_the_key() {
    let bearer = format!("Bearer {KEY}");
    let anthropic = json!({"type": "message", "content": [{"type": "text", "text": "ok"}], "stop_reason": "end_turn"});
    let gemini =
        json!({"candidates": [{"content": {"parts": [{"text": "ok"}]}, "finishReason": "STOP"}]});
    let bedrock = json!({"output": {"message": {"role": "assistant", "content": [{"text": "ok"}]}}, "stopReason": "end_turn"});
    let responses = json!({"status": "completed", "output": [{"type": "message", "content": [{"type": "output_text", "text": "ok"}]}]});
    let [anthropic, gemini, bedrock, responses] =
        [anthropic, gemini, bedrock, responses].map(|body| status(200, &body));
    let chat = answer("ok");
    #[rustfmt::skip]
    let cases = [
        ("openai/m", "/v1", "/v1/chat/completions", "authorization", &*bearer, &chat),
        ("openai/m", "/v1/chat/completions/", "/v1/chat/completions", "authorization", &bearer, &chat),
        ("azure/m", "/openai/deployments/m?api-version=1", "/openai/deployments/m/chat/completions?api-version=1", "api-key", KEY, &chat),
        ("openai-responses/m", "/v1/", "/v1/responses", "authorization", &bearer, &responses),
        ("anthropic/m", "", "/v1/messages", "x-api-key", KEY, &anthropic),
        ("anthropic/m", "/v1", "/v1/messages", "anthropic-version", "2023-06-01", &anthropic),
        ("gemini/models/m-2.5", "", "/v1beta/models/m-2.5:generateContent", "x-goog-api-key", KEY, &gemini),
        ("gemini/m", "/v1", "/v1/models/m:generateContent", "x-goog-api-key", KEY, &gemini),
        ("bedrock/arn:p/us.m-v1:0", "", "/model/arn%3Ap%2Fus.m-v1%3A0/converse", "authorization", &bearer, &bedrock),
        ("openrouter/a/m", "/v1", "/v1/chat/completions", "x-openrouter-cache", "false", &chat),
    ];
    for (name, base, path, header, value, response) in cases {
        let server = serve(response.clone()).await;
        let (provider, url) = (name.split('/').next().unwrap(), server.uri());
        let config =
            format!("[providers.{provider}]\nbase_url='{url}{base}'\napi_key_env='TEST_KEY'");
        let reply = ask(&*registry(&config).get(name).unwrap(), "Hi").await.unwrap();
        assert_eq!(reply.output.text, "ok", "{name}");
        assert!(reply.latency_ms.is_some() && reply.first_token_ms.is_none());
        let sent = &received(&server).await[0];
        let query = sent.url.query().map(|query| format!("?{query}")).unwrap_or_default();
        assert_eq!(format!("{}{query}", sent.url.path()), path);
        assert_eq!(sent.headers[header], value, "{name}");
    }
}

#[tokio::test]
async fn a_captured_version_replaces_the_default() {
    let server = serve(answer("")).await;
    let model = acme(&server.uri(), "api = 'anthropic'\nretries = 0").get("acme/m").unwrap();
    let body = r#"{"model":"c","max_tokens":9,"messages":[{"role":"user","content":"Hi"}]}"#;
    let mut call = Call::new(Api::Anthropic.dialect(), body);
    call.headers = vec![("Anthropic-Version".into(), "2026-10-21".into())];
    _ = replay(&*model, &call).await;
    let sent = &received(&server).await[0];
    assert_eq!(
        sent.headers.get_all("anthropic-version").iter().collect::<Vec<_>>(),
        ["2026-10-21"]
    );
}

#[tokio::test]
async fn a_stream_is_timed_to_its_first_content() {
    let event = |delta: &str, finish: &str| {
        format!("data: {{\"choices\":[{{\"delta\":{delta},\"finish_reason\":{finish}}}]}}\n\n")
    };
    let head = "HTTP/1.1 200 OK\r\ncontent-type: text/event-stream\r\n\r\n".to_owned();
    let mut start = event(r#"{"content":"Hel"}"#, "null");
    let split_off = start.split_off(20);
    let end = event(r#"{"content":"lo"}"#, "\"stop\"") + "data: [DONE]\n\n";
    let call = chat(&json!({"stream": true}));

    let url = serve_raw(vec![head.clone(), start.clone(), split_off.clone(), end]).await;
    let reply = replay(&*small(&url), &call).await.unwrap();
    assert_eq!(reply.output.text, "Hello");
    assert!(reply.first_token_ms.unwrap() < reply.latency_ms.unwrap());

    let url = serve_raw(vec![head.clone(), event(r#"{"role":"assistant"}"#, "\"stop\"")]).await;
    assert_eq!(replay(&*small(&url), &call).await.unwrap().first_token_ms, None);

    let cut_off = serve_raw(vec![head, start, split_off]).await;
    assert_eq!(replay(&*small(&cut_off), &call).await.unwrap_err().fault, Fault::Outage);
}

#[tokio::test]
async fn gemini_streams_from_its_own_url() {
    let event =
        r#"data: {"candidates":[{"content":{"parts":[{"text":"ok"}]},"finishReason":"STOP"}]}"#;
    let server =
        serve(ResponseTemplate::new(200).set_body_string(format!("{event}\r\n\r\n"))).await;
    let model = acme(&server.uri(), "api = 'gemini'").get("acme/m").unwrap();
    let reply = replay(&*model, &chat(&json!({"stream": true}))).await.unwrap();
    assert!(reply.first_token_ms.is_some());
    let url = received(&server).await[0].url.to_string();
    assert!(url.ends_with("/v1beta/models/m:streamGenerateContent?alt=sse"), "{url}");
}

#[tokio::test]
async fn latency_leaves_out_the_back_off() {
    let server = serve(answer("ok")).await;
    let busy = status(503, &saying("busy")).insert_header("retry-after", "1");
    Mock::given(any()).respond_with(busy).up_to_n_times(1).with_priority(1).mount(&server).await;
    let began = std::time::Instant::now();
    let reply = ask(&*acme(&server.uri(), "").get("acme/m").unwrap(), "Hi").await.unwrap();
    assert!(reply.latency_ms.unwrap() + 1000.0 <= began.elapsed().as_secs_f64() * 1000.0);
}

#[tokio::test]
async fn responses_are_classified() {
    let coded = |code: &str| json!({"error": {"message": "No.", "code": code}});
    let quota = |id: &str| {
        let details = json!([{"violations": [{"quotaId": id}]}, {"retryDelay": "2s"}]);
        json!([{"error": {"message": "You exceeded your current quota", "details": details}}])
    };
    let cases = [
        (400, coded("context_length_exceeded"), Fault::Rejected),
        (413, Value::Null, Fault::Rejected),
        (422, json!({"detail": [{"loc": ["body"], "input": "invalid api key"}]}), Fault::Rejected),
        (403, saying("Your input was flagged"), Fault::Rejected),
        (500, saying("the request exceeds the available context size"), Fault::Rejected),
        (400, saying("API key not valid. Please pass a valid API key."), Fault::Unusable),
        (400, json!({"error": "Incorrect API key provided."}), Fault::Unusable),
        (400, json!({"message": "The provided model identifier is invalid."}), Fault::Unusable),
        (400, coded("model_not_found"), Fault::Unusable),
        (401, Value::Null, Fault::Unusable),
        (403, Value::Null, Fault::Unusable),
        (404, Value::Null, Fault::Unusable),
        (400, saying("Your credit balance is too low"), Fault::Exhausted),
        (402, Value::Null, Fault::Exhausted),
        (429, coded("insufficient_quota"), Fault::Exhausted),
        (429, quota("RequestsPerDayPerProject"), Fault::Exhausted),
        (429, quota("RequestsPerMinutePerProject"), Fault::Throttled),
        (429, saying("Rate limit reached on requests per day (RPD)"), Fault::Exhausted),
        (429, saying("Rate limit exceeded: free-models-per-day"), Fault::Exhausted),
        (429, saying("Too many requests per minute; the daily limit is fine"), Fault::Throttled),
        (429, Value::Null, Fault::Throttled),
        (413, saying("Request too large for model `m` on tokens per minute"), Fault::Outage),
        (408, Value::Null, Fault::Outage),
        (409, Value::Null, Fault::Outage),
        (529, saying("Overloaded"), Fault::Outage),
        (200, saying("The upstream failed"), Fault::Outage),
        (200, json!("<html>"), Fault::Outage),
    ];
    for (code, body, fault) in cases {
        let server = serve(status(code, &body)).await;
        let error = ask(&*small(&server.uri()), "Hi").await.unwrap_err();
        assert_eq!(error.fault, fault, "{code} {body}: {error}");
        assert_eq!(received(&server).await.len(), 1, "zero retries means one request");
    }
}

#[tokio::test]
#[ignore = "needs ../shared"]
async fn real_refusals_of_a_key_or_a_model_are_never_losses() {
    let setup = ["api key", "x-api-key", "does not exist", "model identifier", "is not found"];
    let mut seen = 0;
    for api in Api::ALL {
        let folder = concat!(env!("CARGO_MANIFEST_DIR"), "/../../shared/data/wire");
        for line in std::fs::read_to_string(format!("{folder}/{api}.jsonl")).unwrap().lines() {
            let exchange: Value = serde_json::from_str(line).unwrap();
            if exchange["status"] == 400 {
                let server = serve(status(400, &exchange["response"])).await;
                let error = ask(&*small(&server.uri()), "Hi").await.unwrap_err();
                let words = exchange["response"].to_string().to_lowercase();
                let broken = setup.iter().any(|phrase| words.contains(phrase));
                assert_eq!(
                    error.fault,
                    if broken { Fault::Unusable } else { Fault::Rejected },
                    "{words}"
                );
                seen += 1;
            }
        }
    }
    assert!(seen > 30);
}

#[tokio::test]
async fn a_message_has_the_providers_words_made_plain_and_the_fix() {
    let server =
        serve(status(401, &saying(&format!("bad\n\u{1b}[31mkey {}", "é".repeat(9000))))).await;
    let message = ask(&*small(&server.uri()), "Hi").await.unwrap_err().message;
    assert!(message.starts_with("`acme/small` answered 401: bad [31mkey é"), "{message}");
    assert!(message.ends_with("é… (check the key in TEST_KEY, and that it may use this model)"));
    assert!(message.chars().count() < 500);
}

#[tokio::test]
async fn every_form_of_retry_after_is_read() {
    let in_body = json!({"error": {"details": [{"retryDelay": "36.5s"}]}});
    let cases = [
        ("retry-after", "7", Value::Null, Some(7000)),
        ("retry-after", "0.5", Value::Null, Some(500)),
        ("retry-after-ms", "250", Value::Null, Some(250)),
        ("retry-after", "Sun, 06 Nov 1994 08:49:37 GMT", Value::Null, Some(30_000)),
        ("retry-after", "Sunday, 06-Nov-94 08:49:37 GMT", Value::Null, Some(30_000)),
        ("retry-after", "Sun Nov  6 08:49:37 1994", Value::Null, Some(30_000)),
        ("retry-after", "Sat, 05 Nov 1994 08:49:37 GMT", Value::Null, Some(0)),
        ("retry-after", "1", in_body, Some(36_500)),
        ("retry-after", "-1", Value::Null, None),
    ];
    for (header, value, body, wait) in cases {
        let response = status(429, &body).insert_header("date", "Sun, 06 Nov 1994 08:49:07 GMT");
        let server = serve(response.insert_header(header, value)).await;
        let error = ask(&*small(&server.uri()), "Hi").await.unwrap_err();
        assert_eq!(error.retry_after, wait.map(Duration::from_millis), "{value}");
    }
}

#[tokio::test]
async fn broken_exchanges_are_outages() {
    let cut_off = "HTTP/1.1 200 OK\r\ncontent-length: 99\r\n\r\n{\"choices\":".to_owned();
    for pieces in [vec![], vec![cut_off]] {
        let error = ask(&*small(&serve_raw(pieces).await), "Hi").await.unwrap_err();
        assert_eq!(error.fault, Fault::Outage, "{error}");
    }
    let endless = serve_raw(vec!["HTTP/1.1 200 OK\r\n\r\n".into(), " ".repeat(65 << 20)]).await;
    let error = ask(&*small(&endless), "Hi").await.unwrap_err();
    assert_eq!(error.message, "`acme/small` sent a reply over the limit of 64 MB");
}

#[tokio::test]
async fn a_call_times_out_before_or_during_its_reply() {
    let silent = serve(answer("late").set_delay(Duration::from_mins(1))).await;
    let drip = ["HTTP/1.1 200 OK\r\n\r\n"].into_iter().chain([" "; 999]).map(str::to_owned);
    for url in [silent.uri(), serve_raw(drip.collect()).await] {
        let model = acme(&url, "retries = 0\ntimeout_s = 0.2").get("acme/m").unwrap();
        let error = ask(&*model, "Hi").await.unwrap_err();
        assert_eq!(error.fault, Fault::TimedOut, "{error}");
        assert!(error.message.contains("`timeout_s` in [providers.acme]"));
    }
}

#[tokio::test]
async fn a_redirect_is_not_followed() {
    let elsewhere = serve(answer("ok")).await;
    let server = serve(ResponseTemplate::new(307).insert_header("location", elsewhere.uri())).await;
    assert_eq!(ask(&*small(&server.uri()), "Hi").await.unwrap_err().fault, Fault::Unusable);
    assert!(received(&elsewhere).await.is_empty());
}

#[tokio::test]
async fn credentials_show_nowhere() {
    let echo = format!("{KEY}, or {}..., pass-word or query-token", &KEY[..20]);
    let refusing = serve(status(401, &saying(&echo))).await;
    let failing = serve(status(200, &saying(&echo))).await;
    let parroting = serve(answer(KEY)).await;
    for url in [refusing.uri(), failing.uri(), parroting.uri(), serve_raw(vec![]).await] {
        let base = format!("{}/{KEY}/v1?token=query-token", url.replace("//", "//me:pass-word@"));
        let registry = acme(&base, "retries = 0");
        let model = registry.get("acme/m").unwrap();
        assert_eq!(model.info().endpoint, format!("{url}/[key]/v1"));
        let config = valite_providers::registry::ProviderConfig::new(Api::Gemini, base);
        let (result, endpoint) = (ask(&*model, "Hi").await, registry.endpoint("acme/m"));
        let shown = format!("{result:?} {registry:?} {endpoint:?} {config:?}");
        for secret in ["0123456789", "pass-word", "query-token"] {
            assert!(!shown.contains(secret), "{shown}");
        }
    }
}

#[tokio::test]
async fn a_bad_key_ends_a_model_within_a_few_calls() {
    let server = serve(status(401, &saying("Wrong key"))).await;
    let model = acme(&server.uri(), "concurrency = 256").get("acme/m").unwrap();
    let mut errors = join_all((0..256).map(|_| ask(&*model, "Hi"))).await;
    errors.push(ask(&*model, "Hi").await);
    errors.dedup();
    assert!(matches!(&errors[..], [Err(error)] if error.fault == Fault::Unusable));
    assert!(received(&server).await.len() <= 2);
}

#[tokio::test]
async fn a_providers_models_share_its_slots() {
    let server = serve(answer("late").set_delay(Duration::from_mins(1))).await;
    let registry = acme(&server.uri(), "concurrency = 1");
    for name in ["acme/a", "acme/b"] {
        let model = Arc::clone(&registry.get(name).unwrap());
        tokio::spawn(async move { ask(&*model, "Hi").await });
    }
    while received(&server).await.is_empty() {
        tokio::time::sleep(Duration::from_millis(10)).await;
    }
    tokio::time::sleep(Duration::from_millis(300)).await;
    assert_eq!(received(&server).await.len(), 1);
}

#[tokio::test]
async fn an_endpoint_forwards_a_live_body_through_the_hosts_client() {
    let server = serve(status(418, &json!({}))).await;
    let client = reqwest::Client::builder().user_agent("host").tls_certs_only([]).build().unwrap();
    let endpoint = acme(&server.uri(), "").with_client(client).endpoint("acme/m").unwrap();
    let callers = [("authorization".into(), "Bearer tenant".into()), ("cookie".into(), "a".into())];
    assert_eq!(endpoint.post("{ }", &callers, false).await.unwrap().status(), 418);
    let sent = &received(&server).await[0];
    assert_eq!(sent.body, b"{ }");
    assert_eq!(sent.headers["user-agent"], "host");
    assert_eq!(sent.headers["authorization"], format!("Bearer {KEY}"));
    assert!(!sent.headers.contains_key("cookie"));
}

/// Runs itself again in a process of its own, where the proxy variable can be set.
#[tokio::test]
async fn the_proxy_variable_is_followed() {
    const NAME: &str = "http::the_proxy_variable_is_followed";
    if let Ok(origin) = std::env::var("VALITE_TEST_ORIGIN") {
        assert_eq!(ask(&*small(&origin), "Hi").await.unwrap().output.text, "by proxy");
        return;
    }
    let (origin, proxy) = (serve(answer("direct")).await, serve(answer("by proxy")).await);
    let mut child = std::process::Command::new(std::env::current_exe().unwrap());
    child.args(["--exact", NAME]).env_clear();
    child.env("VALITE_TEST_ORIGIN", origin.uri()).env("HTTP_PROXY", proxy.uri());
    assert!(child.output().unwrap().status.success());
    assert_eq!(received(&proxy).await.len(), 1);
}
