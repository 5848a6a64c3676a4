use base64::{Engine, prelude::BASE64_STANDARD};
use serde_json::{Value, json};
use valite_core::{Money, call::Fidelity};

use crate::{Read, answer, body, files::gzip, lines, obstacle, question, tokens, with};

pub(crate) fn litellm_payload() -> Value {
    json!({
        "id": "p1", "call_type": "acompletion", "model": "acme/small", "response_cost": 0.25,
        "startTime": 1_796_119_200.0, "endTime": 1_796_119_201.5, "end_user": "someone",
        "request_tags": ["User-Agent: curl", "callsite:faq"],
        "metadata": {"user_api_key_team_id": "blue"},
        "messages": question()["messages"], "response": answer(),
        "model_parameters": {"seed": 3, "extra_headers": {"x-key": "k"}},
    })
}

#[test]
fn litellm_payloads() {
    let changes = [
        json!({}),
        json!({"response_cost": 0}),
        json!({"response_cost": 0, "cache_hit": true}),
        json!({"status": "failure", "response": {}, "error_str": "RateLimitError"}),
        json!({"messages": [{"role": "user", "content": "redacted-by-litellm"}]}),
        json!({"call_type": "aembedding", "response": {"data": [{"embedding": [0.5]}]}}),
    ];
    let calls = Read::bytes(lines(&changes.map(|change| with(litellm_payload(), change)))).clean();
    let [plain, unpriced, cached, failed, masked] = &calls[..] else { panic!("{calls:?}") };
    assert_eq!(body(plain), with(question(), json!({"model": "acme/small", "seed": 3})));
    assert_eq!((plain.callsite.as_deref(), plain.tenant.as_deref()), (Some("faq"), Some("blue")));
    assert_eq!(plain.reply.as_ref().unwrap().latency_ms, Some(1500.0));
    let costs = [plain, unpriced, cached].map(|call| call.logged_cost);
    assert_eq!(costs, [Money::from_f64(0.25), None, Some(Money::ZERO)]);
    assert_eq!(failed.error.as_deref(), Some("RateLimitError"));
    assert!(obstacle(masked).contains("turn_off_message_logging"));
}

#[test]
fn litellm_spend_logs() {
    let row = json!({
        "request_id": "s1", "call_type": "acompletion", "spend": 0.5, "model": "small",
        "prompt_tokens": 9, "completion_tokens": 2, "messages": "{}", "response": "{}",
        "startTime": "2026-12-01 10:00:00", "team_id": "blue", "cache_hit": "None",
    });
    let added =
        json!({"model": "alias", "litellm_call_id": "x", "metadata": {"user_api_key": "k"}});
    let sent = with(question(), added).to_string();
    let stored = json!({"proxy_server_request": sent, "response": answer().to_string()});
    let calls = Read::bytes(lines(&[with(row.clone(), stored), row])).clean();
    assert_eq!((body(&calls[0]), &calls[0].fidelity), (question(), &Fidelity::Exact));
    assert!(obstacle(&calls[1]).contains("store_prompts_in_spend_logs"));
    assert_eq!((tokens(&calls[1]), calls[1].tenant.as_deref()), (Some((9, 2)), Some("blue")));
}

pub(crate) fn batch(id: &str, text: &str) -> [Value; 2] {
    let request = with(question(), json!({"messages": [{"role": "user", "content": text}]}));
    let mut response = answer();
    response["choices"][0]["message"]["content"] = text.to_uppercase().into();
    [
        json!({"custom_id": id, "method": "POST", "url": "/v1/chat/completions", "body": request}),
        json!({"custom_id": id, "response": {"status_code": 200, "body": response}, "error": null}),
    ]
}

#[test]
fn batches_that_share_ids_are_paired_by_file_name() {
    let ([one_in, one_out], [two_in, two_out]) = (batch("1", "one"), batch("1", "two"));
    let files = |names: [&'static str; 4]| {
        let texts = [&two_out, &one_in, &one_out, &two_in].map(Value::to_string);
        Read::files(&names.into_iter().zip(texts).collect::<Vec<_>>())
    };
    let calls = files(["b_results", "a.input", "a.output", "b_requests"]).clean();
    let answers: Vec<_> = calls.iter().map(|call| &*call.output().unwrap().text).collect();
    assert_eq!(answers, ["ONE", "TWO"]);

    let read = files(["w", "x", "y", "z"]);
    assert!(read.calls.iter().all(|call| call.reply.is_none()));
    assert!(read.unreadable[0].1.contains("several batches"));
    assert!(obstacle(&Read::bytes(one_out.to_string()).only()).contains("input file"));
}

#[test]
fn a_fine_tuning_line_ends_in_its_answer() {
    let said = |text| json!({"role": "assistant", "content": text, "weight": 1});
    let asked = json!({"role": "user", "content": "Next?"});
    let line = json!({"messages": [asked, said("1"), asked, said("2")], "source": "notes"});
    let call = Read::bytes(line.to_string()).only();
    let earlier = json!({"role": "assistant", "content": "1"});
    assert_eq!(body(&call), json!({"messages": [asked, earlier, asked]}));
    assert_eq!(call.output().unwrap().text, "2");
}

pub(crate) fn bedrock_record() -> Value {
    json!({
        "schemaType": "ModelInvocationLog", "timestamp": "2026-12-01T10:00:00Z", "requestId": "b1",
        "operation": "InvokeModel", "requestMetadata": {"tenant": "blue"},
        "modelId": "arn:aws:bedrock:eu-west-1:1:application-inference-profile/abc",
        "input": {"inputTokenCount": 9, "inputBodyJson": {
            "anthropic_version": "bedrock-2023-05-31", "max_tokens": 9, "messages": question()["messages"],
        }},
        "output": {"outputTokenCount": 2, "outputBodyJson": {
            "type": "message", "role": "assistant", "model": "claude-x", "stop_reason": "end_turn",
            "content": [{"type": "text", "text": "Là."}],
        }},
    })
}

#[test]
fn bedrock_logs_in_cloudwatch() {
    let large = json!({"input": {"inputBodyS3Path": "s3://logs/1", "inputTokenCount": 40_000}});
    let llama = json!({
        "modelId": "meta.llama3", "input": {"inputBodyJson": {"prompt": "Hi"}},
        "output": {"outputBodyJson": [{"generation": "Hel"}, {"generation": "lo"}]},
    });
    let records = [json!({}), large, llama].map(|change| with(bedrock_record(), change));
    let events = records.map(|record| json!({"timestamp": 1, "message": record.to_string()}));
    let calls = Read::bytes(format!("{:#}", json!({"events": events}))).clean();
    assert_eq!((calls[0].dialect.api(), tokens(&calls[0])), ("anthropic", Some((9, 2))));
    assert_eq!(
        (calls[0].model.as_deref(), calls[0].tenant.as_deref()),
        (Some("claude-x"), Some("blue"))
    );
    assert!(obstacle(&calls[1]).contains("S3"));
    assert_eq!(calls[2].output().unwrap().text, "Hello");
}

pub(crate) fn archive() -> Value {
    let zipped = gzip(answer().to_string().as_bytes());
    let chunks: Vec<_> = zipped.chunks(20).map(|chunk| BASE64_STANDARD.encode(chunk)).collect();
    let entry = |method, path: &str, sent: Value| {
        json!({
            "startedDateTime": "2026-12-01T11:00:00+01:00", "time": 420.5,
            "request": {
                "method": method, "url": format!("https://models.example{path}?key=hunter2"),
                "headers": [{"name": "Cookie", "value": "hunter2"}], "postData": {"text": sent.to_string()},
            },
            "response": {"status": 200, "content": {"encoding": "base64", "text": json!(chunks).to_string()}},
        })
    };
    let entries = [
        entry("OPTIONS", "/v1/chat/completions", question()),
        entry("POST", "/rooms/7/messages", json!({"text": "lunch?"})),
        entry("POST", "/v1/chat/completions", question()),
    ];
    json!({"log": {"version": "1.2", "creator": {"name": "x"}, "pages": [], "entries": entries, "comment": ""}})
}

#[test]
fn an_archive_gives_its_calls_and_no_secret() {
    let call = Read::bytes(format!("{:#}", archive())).only();
    assert_eq!((body(&call), tokens(&call)), (question(), Some((9, 2))));
    assert_eq!(call.reply.as_ref().unwrap().latency_ms, Some(420.5));
    assert!(!call.to_stored().contains("hunter2"));
}

#[test]
fn litellm_metadata_names_the_tenant() {
    for key in ["tenant", "team_id", "user_api_key_org_id"] {
        let payload = with(litellm_payload(), json!({"metadata": {key: "red"}}));
        assert_eq!(Read::bytes(payload.to_string()).only().tenant.as_deref(), Some("red"), "{key}");
    }
}
