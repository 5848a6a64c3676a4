//! Makes a call of a span's attributes: OpenTelemetry's, OpenLLMetry's or OpenInference's.

use std::collections::BTreeMap;

use serde_json::{Map, Value, json};
use valite_core::{Call, Timestamp, call::Fidelity};

use super::Kind;
use crate::import::{
    exchange::fail,
    fields::{Fields, decoded, items, milliseconds, under},
    rebuild::{self, Logged},
    secrets,
};

const OPENINFERENCE: &str = "openinference.span.kind";
const LOST_SCHEMA: &str = "OpenTelemetry does not record the response schema; capture natively";
const DROPPED: &str = "the span lost attributes to a limit; raise `OTEL_SPAN_ATTRIBUTE_COUNT_LIMIT` \
    and `OTEL_ATTRIBUTE_VALUE_LENGTH_LIMIT`";

pub(super) fn kind(attributes: &Value) -> Kind {
    let names = "openinference.span.kind|gen_ai.operation.name|llm.request.type|traceloop.span.kind|ai.operationId";
    let is_embedding =
        || attributes.text("gen_ai.request.model").is_some_and(|it| it.contains("embed"));
    match attributes.text(names).map(|kind| kind.to_ascii_lowercase()).as_deref() {
        Some(
            "llm" | "chat" | "generate_content" | "text_completion" | "completion" | "responses",
        ) => Kind::Span,
        Some(vercel) if vercel.ends_with(".dogenerate") || vercel.ends_with(".dostream") => {
            Kind::Span
        }
        Some("unknown") | None
            if attributes.has("gen_ai.request.model|gen_ai.prompt.0.content")
                && !is_embedding() =>
        {
            Kind::Span
        }
        Some(_) => Kind::Step,
        None => Kind::Other,
    }
}

pub(super) fn is_content_event(name: &str) -> bool {
    name.strip_prefix("gen_ai.").is_some_and(|name| {
        name.rsplit('.').next() == Some("message")
            || name.starts_with("content.")
            || matches!(name, "choice" | "client.inference.operation.details")
    })
}

/// The call in a span and the log records that belong to it.
pub(super) fn call(mut span: Value, mut events: Vec<Value>) -> Result<Call, String> {
    events.extend_from_slice(items(&span["events"]));
    events.sort_by_key(|event| event.count("start"));
    add_events(&mut span["attributes"], &events);
    let attributes = &span["attributes"];

    let remedy = if attributes.has(OPENINFERENCE) {
        "unset the `OPENINFERENCE_HIDE_*` variables"
    } else if attributes.has("llm.request.type") {
        "set `TRACELOOP_TRACE_CONTENT=true`"
    } else {
        "set `OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT`, and give the exported logs too"
    };
    let mut call = request(attributes, remedy);
    let exception = events.iter().find(|event| event.is("name", "exception"));
    let reply = reply(attributes);
    if span.is("failed", "true")
        || attributes.has("error.type")
        || (exception.is_some() && reply.is_none())
    {
        let thrown = exception.and_then(|event| event["attributes"].text("exception.message"));
        let why = span.text("status").or(thrown).or(attributes.text("error.type"));
        fail(&mut call, &why.unwrap_or("the call failed".into()));
    }
    let prefixes = ["gen_ai.usage.", "llm.token_count.", "llm.usage.", "ai.usage."];
    let mut counts = Map::new();
    for found in prefixes.iter().rev().map(|prefix| under(attributes, prefix)) {
        counts.extend(found.as_object().cloned().unwrap_or_default());
    }
    rebuild::complete(&mut call, reply, rebuild::usage(&counts.into()), remedy);
    if span.count("dropped").is_some_and(|dropped| dropped > 0) && call.fidelity != Fidelity::Exact
    {
        call.fidelity = Fidelity::NotReplayable(DROPPED.into());
    }

    call.id = span.text("id");
    call.time = instant(&span, "start")?;
    call.provider = provider(attributes);
    call.url = attributes.text("gen_ai.openai.api_base").as_deref().map(secrets::clean_url);
    call.prompt_version =
        attributes.text("llm.prompt_template.version|traceloop.prompt.version|prompt_version");
    call.logged_cost = attributes.cost("llm.cost.total|gen_ai.usage.cost|operation.cost");
    if let Some(reply) = &mut call.reply {
        reply.id = attributes.text("gen_ai.response.id").or(reply.id.take());
        reply.model =
            reply.model.take().or(attributes.text("gen_ai.response.model|llm.model_name"));
        reply.latency_ms = milliseconds(call.time, instant(&span, "end").unwrap_or_default());
    }
    Ok(call)
}

/// A time in nanoseconds, where 0 is unset.
fn instant(span: &Value, name: &str) -> Result<Option<Timestamp>, String> {
    match span.count(name) {
        Some(0) => Ok(None),
        Some(nanoseconds) => Ok(Timestamp::from_nanosecond(nanoseconds.into()).ok()),
        None => span.time(name),
    }
}

/// The provider's plain name: the conventions add a cloud before it, or an API after it.
pub(super) fn provider(attributes: &Value) -> Option<String> {
    let name = attributes.text("gen_ai.provider.name|llm.provider|gen_ai.system|llm.system")?;
    let plain = name.split('.').find(|word| !matches!(*word, "aws" | "gcp"))?;
    Some(if plain == "az" { "azure".into() } else { plain.to_ascii_lowercase() })
}

/// Moves what events hold to the attributes in which newer versions of the convention keep it.
fn add_events(attributes: &mut Value, events: &[Value]) {
    let Some(attributes) = attributes.as_object_mut() else { return };
    let (mut input, mut output) = (Vec::new(), Vec::new());
    for event in events {
        let name = event.text("name").unwrap_or_default();
        if !is_content_event(&name) {
            continue;
        }
        let own = event["attributes"].as_object().cloned().unwrap_or_default();
        let logged = event.json("body|attributes/gen_ai.event.content|attributes");
        let Value::Object(mut message) = logged else { continue };
        if let Some(role) =
            name.strip_prefix("gen_ai.").and_then(|name| name.strip_suffix(".message"))
        {
            message.entry("role").or_insert(role.into());
            if let Some(id) = message.shift_remove("id").filter(|_| role == "tool") {
                message.insert("tool_call_id".into(), id);
            }
            input.push(message.into());
        } else if name == "gen_ai.choice" {
            if let Some(Value::Object(said)) = message.get_mut("message") {
                said.entry("role").or_insert("assistant".into());
            }
            output.push(message.into());
        } else {
            for (name, value) in own {
                attributes.entry(name).or_insert(value);
            }
        }
    }
    // With content off, the events are still sent, and are empty.
    let has_content =
        |message: &Value| message.has("content|tool_calls|message/content|message/tool_calls");
    for (name, messages) in [("gen_ai.input.messages", input), ("gen_ai.output.messages", output)] {
        if messages.iter().any(has_content) {
            attributes.entry(name).or_insert(messages.into());
        }
    }
}

fn request(attributes: &Value, remedy: &'static str) -> Call {
    // The SDK instrumentors of OpenInference keep the bodies. Those of frameworks keep other objects.
    let (sent, received) = (attributes.json("input.value"), attributes.body("output.value"));
    let is_body = sent.has("model") && !sent.has("config|messages/0/0|messages/0/lc");
    if is_body && let Some(mut call) = rebuild::verbatim(&sent, None, received.as_deref()) {
        call.model = sent.text("model");
        return call;
    }

    let parameters = attributes.json("llm.invocation_parameters");
    let model =
        attributes.text("gen_ai.request.model|ai.model.id").or(parameters.text("model|model_name"));
    let model = model.or(attributes.text("llm.model_name"));
    let indexed_input = indexed(attributes, "gen_ai.prompt.")
        .or_else(|| indexed(attributes, "llm.input_messages."));
    let is_cut = matches!(indexed_input, Some(Err(Gap)))
        || sent.as_str().is_some_and(|it| it.starts_with("{\""));
    let whole = "gen_ai.input.messages|ai.prompt.messages|gcp.vertex.agent.llm_request|gen_ai.prompt|llm.prompts";
    let input = match indexed_input {
        Some(Ok(messages)) if messages.iter().any(|it| it.has("content|contents|tool_calls")) => {
            messages.into()
        }
        _ => attributes.pick(whole).clone(),
    };

    let mut stated = under(attributes, "gen_ai.request.");
    stated["is_streaming"] = attributes["llm.is_streaming"].clone();
    stated["tools"] = tools(attributes);
    stated["tool_choice"] = attributes["ai.prompt.toolChoice"].clone();
    let mut settings =
        vec![stated, parameters, under(attributes, "llm.request."), under(attributes, "llm.")];
    let format = attributes.text("gen_ai.output.type|gen_ai.openai.request.response_format");
    let wants_json = format.is_some_and(|format| format.starts_with("json"));
    if wants_json {
        settings.push(json!({"response_format": {"type": "json_object"}}));
    }
    let loses = if attributes.has("gen_ai.input.messages") && settings[0]["tools"].is_null() {
        "tool definitions, the tool choice and the response schema"
    } else {
        "some settings, such as the seed, stop sequences and the tool choice"
    };
    let system = attributes.pick("gen_ai.system_instructions").clone();
    let mut call = Logged { model: model.clone(), input, system, settings, loses, remedy }.call();
    call.model = model;
    // Without a schema or a word of JSON in the prompt, no model could know what shape to give.
    let mentions_json = || call.request.to_ascii_lowercase().matches("json").count() > 1;
    if wants_json && rebuild::is_replayable(&call) && !mentions_json() {
        call.fidelity = Fidelity::NotReplayable(LOST_SCHEMA.into());
    }
    if is_cut {
        call.fidelity = Fidelity::NotReplayable(DROPPED.into());
    }
    call
}

/// The tool definitions among a span's attributes, or null.
pub(super) fn tools(attributes: &Value) -> Value {
    match indexed(attributes, "llm.request.functions.")
        .or_else(|| indexed(attributes, "llm.tools."))
    {
        Some(Ok(tools)) => {
            tools.iter().map(|tool| tool.get("json_schema").unwrap_or(tool).clone()).collect()
        }
        _ => attributes.json("gen_ai.tool.definitions|ai.prompt.tools"),
    }
}

fn reply(attributes: &Value) -> Option<valite_core::Reply> {
    let finish = items(&attributes.json("gen_ai.response.finish_reasons|llm.finish_reason"))
        .first()
        .and_then(|reason| Some(reason.as_str()?.to_owned()));
    let received = attributes.json("output.value");
    if received.has("choices|usage") && received.has("id|model") {
        return rebuild::answer(&received, finish);
    }
    let indexed = indexed(attributes, "gen_ai.completion.")
        .or_else(|| indexed(attributes, "llm.output_messages."));
    let said = |message: &&Value| message.has("content|contents|tool_calls|function_call");
    let is_answer = |message: &&Value| !message.is("role", "thinking");
    if let Some(Ok(messages)) = indexed
        && let Some(mut message) = messages.iter().filter(is_answer).find(said).cloned()
    {
        message["role"] = "assistant".into();
        return rebuild::answer(&message, finish);
    }
    if attributes.has("ai.response.text|ai.response.toolCalls|ai.response.object") {
        let (content, calls) = (
            attributes.pick("ai.response.text|ai.response.object"),
            &attributes["ai.response.toolCalls"],
        );
        return rebuild::answer(
            &json!({"role": "assistant", "content": content, "tool_calls": calls}),
            finish,
        );
    }
    let whole =
        attributes.pick("gen_ai.output.messages|gcp.vertex.agent.llm_response|gen_ai.completion");
    // A list of messages that is still text was cut off.
    let is_cut = decoded(whole).as_str().is_some_and(|text| text.starts_with("[{"));
    rebuild::answer(whole, finish).filter(|_| !is_cut)
}

/// An index is missing, so a limit dropped attributes.
struct Gap;

/// The list that was flattened to attributes such as `prefix.0.role`, if there is one.
fn indexed(attributes: &Value, prefix: &str) -> Option<Result<Vec<Value>, Gap>> {
    const WRAPPERS: [&str; 4] = ["message.", "message_content.", "tool_call.", "tool."];
    let mut list = BTreeMap::<usize, Map<String, Value>>::new();
    for (name, value) in attributes.as_object()? {
        if let Some((index, name)) = name.strip_prefix(prefix).and_then(|name| name.split_once('.'))
            && let Ok(index) = index.parse()
        {
            let name =
                WRAPPERS.iter().find_map(|wrapper| name.strip_prefix(wrapper)).unwrap_or(name);
            list.entry(index).or_default().insert(name.into(), value.clone());
        }
    }
    // Some instrumentors count from 1, or keep 0 for instructions that there may not be.
    let (lowest, highest) = (*list.first_key_value()?.0, *list.last_key_value()?.0);
    if lowest > 1 || highest - lowest >= list.len() {
        return Some(Err(Gap));
    }
    Some(Ok(list.into_values().map(|item| unflatten(item.into(), prefix)).collect()))
}

fn unflatten(mut item: Value, prefix: &str) -> Value {
    // The inner lists hold none themselves.
    if ["tool_calls.", "contents."].contains(&prefix) {
        return item;
    }
    for name in ["tool_calls", "contents"] {
        if let Some(Ok(inner)) = indexed(&item, &format!("{name}.")) {
            item[name] = inner.into();
        }
    }
    // OpenLLMetry writes the parts of a message as a JSON string.
    let content = item.json("content");
    if rebuild::is_parts(&content) && items(&content).iter().all(|part| part.has("type")) {
        item["content"] = content;
    }
    item
}
