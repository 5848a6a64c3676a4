use serde_json::{Value, json};
use valite_core::call::Fidelity;

use crate::{Read, answer, body, lines, obstacle, question, tokens, with};

fn pairs(attributes: &Value) -> Value {
    let pair = |(key, value): (&String, &Value)| match value {
        Value::Number(number) => json!({"key": key, "value": {"intValue": number.to_string()}}),
        Value::String(_) => json!({"key": key, "value": {"stringValue": value}}),
        _ => json!({"key": key, "value": {"stringValue": value.to_string()}}),
    };
    attributes.as_object().unwrap().iter().map(pair).collect()
}

fn span(id: &str, parent: &str, attributes: &Value) -> Value {
    json!({
        "traceId": "t", "spanId": id, "parentSpanId": parent, "name": id,
        "startTimeUnixNano": "1796119200000000000", "endTimeUnixNano": "1796119200250000000",
        "attributes": pairs(attributes),
    })
}

fn export(spans: &[Value]) -> Value {
    let resource = json!({"attributes": pairs(&json!({"service.name": "shop"}))});
    json!({"resourceSpans": [{"resource": resource, "scopeSpans": [{"scope": {"name": "x"}, "spans": spans}]}]})
}

fn bare() -> Value {
    json!({
        "gen_ai.operation.name": "chat", "gen_ai.request.model": "small",
        "gen_ai.usage.input_tokens": 9, "gen_ai.usage.output_tokens": 2,
    })
}

fn chat() -> Value {
    let said = |role, text| json!([{"role": role, "parts": [{"type": "text", "content": text}]}]);
    let (input, output) = (said("user", "Où est le café ?"), said("assistant", "Là."));
    with(bare(), json!({"gen_ai.input.messages": input, "gen_ai.output.messages": output}))
}

pub(crate) fn nested() -> Value {
    export(&[
        span("inner", "http", &bare()),
        span("http", "outer", &json!({})),
        span("outer", "faq", &chat()),
        span("tool", "outer", &json!({"gen_ai.operation.name": "execute_tool"})),
        span("second", "tool", &chat()),
        span("faq", "", &json!({"tenant.id": "blue", "user.id": "someone"})),
    ])
}

#[test]
fn nested_spans_and_overlapping_exports_count_once() {
    let mut calls =
        Read::files(&[("a", nested().to_string()), ("b", format!("{:#}", nested()))]).clean();
    calls.sort_by_key(|call| call.id.clone());
    let [outer, second] = &calls[..] else { panic!("{calls:?}") };
    assert_eq!((body(outer), tokens(outer)), (question(), Some((9, 2))));
    assert_eq!((outer.callsite.as_deref(), outer.tenant.as_deref()), (Some("faq"), Some("blue")));
    assert_eq!(outer.reply.as_ref().unwrap().latency_ms, Some(250.0));
    assert_eq!(second.callsite.as_deref(), Some("tool"));
}

#[test]
fn events_join_their_span_across_files() {
    let event = |name, body: Value| {
        let body = json!({"kvlistValue": {"values": pairs(&body)}});
        json!({"traceId": "t", "spanId": "a", "eventName": name, "body": body})
    };
    let records = [
        event("gen_ai.user.message", json!({"content": "Où est le café ?"})),
        event("app.started", json!({})),
    ];
    let logs = json!({"resourceLogs": [{"scopeLogs": [{"logRecords": records}]}]}).to_string();
    let spans = export(&[span("a", "", &bare())]).to_string();
    let call = Read::files(&[("logs", &logs), ("spans", &spans), ("again", &logs)]).only();
    assert_eq!((body(&call), call.callsite.as_deref()), (question(), Some("shop")));
    assert!(obstacle(&call).starts_with("the answer was not logged"));
    assert!(obstacle(&Read::bytes(spans).only()).contains("CAPTURE_MESSAGE_CONTENT"));
}

#[test]
fn a_tenant_that_only_an_event_names_governs_the_call() {
    let event = json!({
        "traceId": "t", "spanId": "a", "eventName": "gen_ai.user.message",
        "attributes": pairs(&json!({"tenant.id": "blue"})),
    });
    let logs = json!({"resourceLogs": [{"scopeLogs": [{"logRecords": [event]}]}]});
    let call = Read::bytes(lines(&[export(&[span("a", "", &chat())]), logs])).only();
    assert_eq!(call.tenant.as_deref(), Some("blue"));
}

#[test]
fn a_join_larger_than_its_window_loses_nothing() {
    let padded = with(chat(), json!({"note": "x".repeat(1 << 20)}));
    let spans: Vec<_> = (0..20).map(|id| span(&id.to_string(), "", &padded)).collect();
    let calls = Read::bytes(export(&spans).to_string()).clean();
    assert_eq!(calls.iter().map(body).collect::<Vec<_>>(), vec![question(); 20]);
}

pub(crate) fn jaeger(turns: impl Iterator<Item = u32>) -> Value {
    let tag = |key: String, value: String| json!({"key": key, "type": "string", "value": value});
    let turns = turns.flat_map(|turn| {
        [("role", "user".into()), ("content", turn.to_string())]
            .map(|(name, value)| tag(format!("gen_ai.prompt.{turn}.{name}"), value))
    });
    let tags: Value = turns.chain([tag("llm.request.type".into(), "chat".into())]).collect();
    let span = json!({"spanID": "a", "startTime": 1_796_119_200_000_000_u64, "duration": 5, "tags": tags, "processID": "p"});
    json!({"data": [{"traceID": "t", "spans": [span], "processes": {"p": {"serviceName": "shop"}}}]})
}

#[test]
fn openllmetry_messages_are_in_numeric_order_and_gaps_show() {
    let call = Read::bytes(jaeger((0..12).rev()).to_string()).only();
    let texts: Vec<_> =
        call.prompt().unwrap().messages.iter().map(|it| it.text().parse()).collect();
    assert_eq!(texts, (0..12).map(Ok).collect::<Vec<_>>());
    assert_eq!(call.callsite.as_deref(), Some("shop"));
    let gapped = Read::bytes(jaeger([0, 1, 5].into_iter()).to_string()).only();
    assert!(obstacle(&gapped).contains("COUNT_LIMIT"));
}

#[test]
fn openinference_is_exact_from_an_sdk_and_rebuilt_from_a_framework() {
    let common = json!({
        "openinference.span.kind": "LLM", "llm.invocation_parameters": {"model": "small"},
        "llm.input_messages.0.message.role": "user",
        "llm.input_messages.0.message.content": "Où est le café ?",
        "llm.output_messages.0.message.content": "Là.",
    });
    let sdk = json!({"input.value": question(), "output.value": answer()});
    let framework =
        json!({"input.value": {"messages": [[{"lc": 1}]]}, "output.value": {"generations": []}});
    for (values, is_exact) in [(sdk, true), (framework, false)] {
        let call =
            Read::bytes(export(&[span("a", "", &with(common.clone(), values))]).to_string()).only();
        assert_eq!((body(&call), &*call.output().unwrap().text), (question(), "Là."));
        assert_eq!(call.fidelity == Fidelity::Exact, is_exact);
    }
}

pub(crate) fn generation() -> Value {
    json!({
        "id": "g", "traceId": "t", "type": "GENERATION", "name": "ChatOpenAI", "model": "small",
        "startTime": "2026-12-01T10:00:00Z", "userId": "someone", "modelParameters": {"max_tokens": -1},
        "usageDetails": {"input": 9, "output": 2, "output_reasoning": 1, "total": 12},
        "output": {"mood": "calm", "content": "none"},
        "input": [
            {"role": "user", "content": "Weather?"},
            {"role": "assistant", "content": "", "additional_kwargs": {
                "tool_calls": [{"id": "c", "function": {"name": "sky", "arguments": {"at": 1}}}],
            }},
            {"role": "sky", "content": "Clear"},
            {"role": "tool", "content": {"type": "function", "function": {"name": "sky"}}},
        ],
    })
}

#[test]
fn langfuse_rebuilds_what_langchain_logged() {
    let trace = json!({"id": "t", "name": "forecast", "metadata": {"tenant": "blue"}, "observations": [generation()]});
    let call =
        Read::bytes(json!({"trace": trace, "observations": [generation()]}).to_string()).only();
    let called = json!({"id": "c", "type": "function", "function": {"name": "sky", "arguments": "{\"at\":1}"}});
    let messages = json!([
        {"role": "user", "content": "Weather?"},
        {"role": "assistant", "content": null, "tool_calls": [called]},
        {"role": "tool", "tool_call_id": "c", "content": "Clear"},
    ]);
    let tools = json!([{"type": "function", "function": {"name": "sky"}}]);
    assert_eq!(body(&call), json!({"model": "small", "messages": messages, "tools": tools}));
    assert_eq!(call.output().unwrap().text, r#"{"mood":"calm","content":"none"}"#);
    assert_eq!(
        (call.callsite.as_deref(), call.tenant.as_deref()),
        (Some("forecast"), Some("blue"))
    );
    assert_eq!(tokens(&call), Some((9, 3)));
}

#[test]
fn a_prompt_that_is_not_whole_is_not_replayed() {
    let inputs = [
        (json!([{"role": "tool", "tool_call_id": "c", "content": "Clear"}]), "earlier turns"),
        (json!([{"role": "user", "parts": []}]), "attachment"),
        (json!("[{\"role\": \"user\", \"cont"), "cut off"),
        (json!({"args": ["x"], "kwargs": {}}), "not logged"),
    ];
    for (input, why) in inputs {
        let call = Read::bytes(lines(&[with(generation(), json!({"input": input}))])).only();
        assert!(obstacle(&call).contains(why), "{input}: {:?}", call.fidelity);
    }
}

#[test]
fn an_answer_that_needs_a_lost_tool_or_schema_is_not_replayed() {
    let called = json!([{"role": "assistant", "parts": [{"type": "tool_call", "name": "sky"}]}]);
    for (lost, why) in [
        (json!({"gen_ai.output.messages": called}), "definition"),
        (json!({"gen_ai.output.type": "json"}), "schema"),
    ] {
        let call = Read::bytes(export(&[span("a", "", &with(chat(), lost))]).to_string()).only();
        assert!(obstacle(&call).contains(why), "{:?}", call.fidelity);
    }
}

pub(crate) const TABLE: &str = "Generations\r\n\r\nID;Type;Start Time;Model;Input;Output;Total Cost\r\n\
    a;GENERATION;21.12.2026 14:30;small;\"two\nlines\";ok;0,25\r\n;;;;;;\r\n\
    b;GENERATION;01.02.2026 14:30;small;hi;ok;\r\n";

#[test]
fn a_table_reads_as_a_spreadsheet_saves_it() {
    let read = Read::bytes(format!(
        "\u{feff}{TABLE}c;generation;2026-12-01;small;{};ok;",
        "x".repeat(5 << 20)
    ));
    assert_eq!(read.ids(), ["a", "c"]);
    assert_eq!(Read::bytes(TABLE.replace("\r\n", "\r")).ids(), ["a"]);
    assert_eq!(read.calls[0].prompt().unwrap().messages[0].text(), "two\nlines");
    assert_eq!(read.calls[0].logged_cost, valite_core::Money::from_f64(0.25));
    assert!(
        matches!(&read.unreadable[..], [(7, cause)] if cause.contains("ambiguous")),
        "{:?}",
        read.unreadable
    );
}
