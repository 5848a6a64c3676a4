//! The same calls as each tool logs them.

use std::io::Write;

use flate2::{Compression, write::GzEncoder};
use serde_json::{Value, json};
use valite_benches::traffic::Exchange;

use crate::harness::Result;

/// Writes a log of some calls.
pub(crate) type Format = fn(&[Exchange]) -> Result<Vec<u8>>;

pub(crate) const FORMATS: [(&str, Format); 14] = [
    ("native", native),
    ("native_gzip", gzip),
    ("native_streamed", |calls| lines(calls.iter().map(streamed))),
    ("litellm", |calls| lines(calls.iter().map(litellm))),
    ("litellm_spend", |calls| lines(calls.iter().map(spend_log))),
    ("otel", |calls| otlp(calls, gen_ai)),
    ("openllmetry", |calls| otlp(calls, openllmetry)),
    ("openinference", |calls| otlp(calls, openinference)),
    ("langfuse", |calls| lines(calls.iter().map(langfuse))),
    ("langfuse_csv", |calls| table(calls.iter().map(langfuse))),
    ("batch", |calls| lines(calls.iter().flat_map(batch))),
    ("fine_tuning", |calls| lines(calls.iter().map(fine_tuning))),
    ("bedrock", |calls| lines(calls.iter().map(bedrock))),
    ("har", |calls| lines([json!({"log": {"entries": calls.iter().map(har).collect::<Value>()}})])),
];

pub(crate) fn native(calls: &[Exchange]) -> Result<Vec<u8>> {
    lines(calls.iter().map(Exchange::capture))
}

fn lines(records: impl IntoIterator<Item = Value>) -> Result<Vec<u8>> {
    let mut log = Vec::new();
    records.into_iter().try_for_each(|record| writeln!(log, "{record}"))?;
    Ok(log)
}

fn gzip(calls: &[Exchange]) -> Result<Vec<u8>> {
    let mut log = GzEncoder::new(Vec::new(), Compression::default());
    log.write_all(&native(calls)?)?;
    Ok(log.finish()?)
}

fn fields(record: &Value) -> impl Iterator<Item = (&String, String)> {
    let text = |value: &Value| value.as_str().map_or_else(|| value.to_string(), str::to_owned);
    record.as_object().into_iter().flatten().map(move |(key, value)| (key, text(value)))
}

fn table(records: impl Iterator<Item = Value>) -> Result<Vec<u8>> {
    let mut table = csv::Writer::from_writer(Vec::new());
    for (row, record) in records.enumerate() {
        if row == 0 {
            table.write_record(fields(&record).map(|(heading, _)| heading))?;
        }
        table.write_record(fields(&record).map(|(_, cell)| cell))?;
    }
    Ok(table.into_inner()?)
}

/// An event for each word of the answer.
fn streamed(call: &Exchange) -> Value {
    let words = call.answer.split_inclusive(' ').map(|word| json!({"delta": {"content": word}}));
    let events = words.chain([json!({"delta": {}, "finish_reason": "stop"})]).map(|choice| {
        format!("data: {}\n\n", json!({"id": call.id, "model": "big", "choices": [choice]}))
    });
    json!({"id": call.id, "request": call.request(), "response": events.collect::<String>()})
}

fn litellm(call: &Exchange) -> Value {
    json!({
        "id": call.id, "call_type": "acompletion", "model": "big", "response_cost": 0.002,
        "startTime": call.time.as_second(), "endTime": call.time.as_second() + 1,
        "request_tags": [call.callsite], "metadata": {"user_api_key_team_id": "blue"},
        "messages": call.messages(), "response": call.response(), "model_parameters": {"seed": 3},
    })
}

fn spend_log(call: &Exchange) -> Value {
    json!({
        "request_id": call.id, "call_type": "acompletion", "model": "big", "spend": 0.002,
        "startTime": call.time, "request_tags": [call.callsite], "team_id": "blue",
        "proxy_server_request": call.request().to_string(), "response": call.response().to_string(),
    })
}

/// An export for each hundred calls, each of which is a span under that of its callsite.
fn otlp(calls: &[Exchange], attributes: fn(&Exchange) -> Value) -> Result<Vec<u8>> {
    let spans = |call: &Exchange| {
        let pair = |(key, text)| json!({"key": key, "value": {"stringValue": text}});
        let attributes = fields(&attributes(call)).map(pair).collect::<Value>();
        let [start, end] = [0, 500_000_000].map(|it| (call.time.as_nanosecond() + it).to_string());
        let child = json!({
            "traceId": call.id, "spanId": "b", "parentSpanId": "a", "name": "chat",
            "startTimeUnixNano": start, "endTimeUnixNano": end, "attributes": attributes,
        });
        [child, json!({"traceId": call.id, "spanId": "a", "name": call.callsite})]
    };
    lines(calls.chunks(100).map(|calls| {
        let spans = calls.iter().flat_map(spans).collect::<Value>();
        json!({"resourceSpans": [{"scopeSpans": [{"spans": spans}]}]})
    }))
}

fn gen_ai(call: &Exchange) -> Value {
    let said = |role, text| json!({"role": role, "parts": [{"type": "text", "content": text}]});
    json!({
        "gen_ai.operation.name": "chat", "gen_ai.request.model": "big",
        "gen_ai.input.messages": [said("system", Exchange::INSTRUCTIONS), said("user", &call.question)],
        "gen_ai.output.messages": [said("assistant", &call.answer)],
    })
}

fn openllmetry(call: &Exchange) -> Value {
    json!({
        "llm.request.type": "chat", "gen_ai.request.model": "big",
        "gen_ai.prompt.0.role": "system", "gen_ai.prompt.0.content": Exchange::INSTRUCTIONS,
        "gen_ai.prompt.1.role": "user", "gen_ai.prompt.1.content": call.question,
        "gen_ai.completion.0.role": "assistant", "gen_ai.completion.0.content": call.answer,
    })
}

fn openinference(call: &Exchange) -> Value {
    json!({
        "openinference.span.kind": "LLM", "llm.invocation_parameters": {"model": "big"},
        "llm.input_messages.0.message.role": "system",
        "llm.input_messages.0.message.content": Exchange::INSTRUCTIONS,
        "llm.input_messages.1.message.role": "user",
        "llm.input_messages.1.message.content": call.question,
        "llm.output_messages.0.message.content": call.answer,
        "input.value": call.request(), "output.value": call.response(),
    })
}

fn langfuse(call: &Exchange) -> Value {
    json!({
        "id": call.id, "traceId": call.id, "type": "GENERATION", "name": call.callsite,
        "model": "big", "startTime": call.time, "usageDetails": {"input": 250, "output": 100},
        "input": call.messages(), "output": {"role": "assistant", "content": call.answer},
    })
}

fn batch(call: &Exchange) -> [Value; 2] {
    [
        json!({"custom_id": call.id, "url": "/v1/chat/completions", "body": call.request()}),
        json!({"custom_id": call.id, "response": {"status_code": 200, "body": call.response()}}),
    ]
}

fn fine_tuning(call: &Exchange) -> Value {
    let (asked, answer) = (call.messages(), json!({"role": "assistant", "content": call.answer}));
    json!({"messages": [asked[0], asked[1], answer]})
}

fn bedrock(call: &Exchange) -> Value {
    let said = |role, text| json!({"role": role, "content": [{"text": text}]});
    json!({
        "schemaType": "ModelInvocationLog", "timestamp": call.time, "requestId": call.id,
        "operation": "Converse", "modelId": "big", "requestMetadata": {"callsite": call.callsite},
        "input": {"inputTokenCount": 250, "inputBodyJson": {
            "system": [{"text": Exchange::INSTRUCTIONS}], "messages": [said("user", &call.question)],
        }},
        "output": {"outputTokenCount": 100, "outputBodyJson": {
            "output": {"message": said("assistant", &call.answer)}, "stopReason": "end_turn",
        }},
    })
}

fn har(call: &Exchange) -> Value {
    let [sent, received] =
        [call.request(), call.response()].map(|it| json!({"text": it.to_string()}));
    let url = "https://models.example/v1/chat/completions";
    json!({
        "startedDateTime": call.time, "time": 420.5,
        "request": {"method": "POST", "url": url, "postData": sent},
        "response": {"status": 200, "content": received},
    })
}
