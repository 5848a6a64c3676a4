//! Reads spans and log records out of OTLP, Tempo and Jaeger JSON, into one plain shape.

use serde_json::{Map, Value, json};

use super::{Kind, Node, Piece, conventions};
use crate::import::fields::{Fields, items, under};

/// A span or a log record of OTLP.
pub(in crate::import) fn otlp(record: &Value, resource: &Value) -> Result<Vec<Piece>, String> {
    let attributes = attributes_of(&record["attributes"]);
    let resource = attributes_of(&resource["resource"]["attributes"]);
    let id = record.text("spanId");
    let trace = record.text("traceId").or(id.clone()).unwrap_or_default();
    if record.get("startTimeUnixNano").is_none() && !record.has("name") {
        let name = record.text("eventName").or(attributes.text("event.name")).unwrap_or_default();
        if !conventions::is_content_event(&name) {
            return Ok(Vec::new());
        }
        let times = ["timeUnixNano", "observedTimeUnixNano"].map(|name| record.count(name));
        let time = times.into_iter().flatten().find(|&time| time > 0);
        // Only an event that holds a whole call makes sense without a span.
        let own = || attributes.text("gen_ai.response.id").or(time.map(|time| time.to_string()));
        let id = id.or_else(|| own().filter(|_| attributes.has("gen_ai.operation.name")));
        let id = id.ok_or("the event names no span, so its call is unknown")?;
        let node = Node { kind: Kind::Event, id: id.clone(), ..labels(&attributes, &resource)? };
        let body = json!({"id": id, "name": name, "start": time, "attributes": attributes, "body": plain(&record["body"])});
        return Ok(vec![Piece { trace: if trace.is_empty() { id } else { trace }, node, body }]);
    }

    let failed =
        record.count("status/code") == Some(2) || record.is("status/code", "STATUS_CODE_ERROR");
    let events = items(&record["events"]).iter().map(|event| {
        json!({"name": event["name"], "start": event["timeUnixNano"], "attributes": attributes_of(&event["attributes"])})
    });
    let span = json!({
        "id": id,
        "parent": record["parentSpanId"],
        "name": record["name"],
        "start": record["startTimeUnixNano"],
        "end": record["endTimeUnixNano"],
        "failed": failed,
        "status": record["status"]["message"],
        "dropped": record["droppedAttributesCount"],
        "events": events.collect::<Value>(),
        "attributes": attributes,
    });
    Ok(vec![piece(trace, span, &resource)?])
}

/// A whole trace of Jaeger.
pub(in crate::import) fn jaeger(trace: &Value) -> Result<Vec<Piece>, String> {
    let nanoseconds = |microseconds: Option<u64>| microseconds?.checked_mul(1000);
    let read = |span: &Value| {
        let attributes = attributes_of(&span["tags"]);
        let process = &trace["processes"][span["processID"].as_str().unwrap_or_default()];
        let mut resource = attributes_of(&process["tags"]);
        resource["service.name"] = process["serviceName"].clone();
        let events = items(&span["logs"]).iter().map(|log| {
            let fields = attributes_of(&log["fields"]);
            json!({"name": fields["event"], "start": nanoseconds(log.count("timestamp")), "attributes": fields})
        });
        let end = span.count("startTime").zip(span.count("duration"));
        let span = json!({
            "id": span["spanID"],
            "parent": span.pick("references/0/spanID|parentSpanID"),
            "name": span["operationName"],
            "start": nanoseconds(span.count("startTime")).map_or(span["startTime"].clone(), Value::from),
            "end": nanoseconds(end.map(|(start, duration)| start.saturating_add(duration))),
            "failed": attributes.is("error", "true") || attributes.is("otel.status_code", "ERROR"),
            "status": attributes["otel.status_description"],
            "events": events.collect::<Value>(),
            "attributes": attributes,
        });
        piece(trace.text("traceID").unwrap_or_default(), span, &resource)
    };
    items(&trace["spans"]).iter().map(read).collect()
}

fn piece(trace: String, span: Value, resource: &Value) -> Result<Piece, String> {
    let kind = conventions::kind(&span["attributes"]);
    let node = Node {
        kind,
        id: span.text("id").ok_or("the span has no id")?,
        parent: span.text("parent"),
        name: span.text("name").filter(|_| !kind.is_call()),
        ..labels(&span["attributes"], resource)?
    };
    Ok(Piece { trace, node, body: if kind.is_call() { span } else { Value::Null } })
}

/// The labels that an application put on a span, in any of the places that the conventions offer.
pub(super) fn labels(attributes: &Value, resource: &Value) -> Result<Node, String> {
    let prefixes =
        ["traceloop.association.properties.", "ai.telemetry.metadata.", "metadata.", "app."];
    let mut sources = prefixes.map(|prefix| under(attributes, prefix)).to_vec();
    sources.push(attributes.json("metadata"));
    let sources = || [attributes].into_iter().chain(&sources).chain([resource]);
    let find = |names| sources().find_map(|source| source.text(names));
    Ok(Node {
        callsite: find("callsite").or(find("ai.telemetry.functionId|langgraph_node")),
        scope: find("traceloop.workflow.name")
            .or(resource.text("service.name").filter(|name| !name.starts_with("unknown_service"))),
        tenant: sources().find_map(|source| source.tenant().transpose()).transpose()?,
        conversation: find("gen_ai.conversation.id|session.id|session_id|thread_id"),
        ..Node::default()
    })
}

/// A list of `{key, value}` as an object.
fn attributes_of(pairs: &Value) -> Value {
    if pairs.is_object() {
        return pairs.clone();
    }
    let pair = |pair: &Value| Some((pair["key"].as_str()?.to_owned(), plain(&pair["value"])));
    items(pairs).iter().filter_map(pair).collect::<Map<_, _>>().into()
}

/// A value without OTLP's wrapper that names its type.
fn plain(value: &Value) -> Value {
    let Some(wrapper) = value.as_object() else { return value.clone() };
    match wrapper.iter().find(|(_, value)| !value.is_null()).map(|(kind, value)| (&**kind, value)) {
        Some(("arrayValue", list)) => items(&list["values"]).iter().map(plain).collect(),
        Some(("kvlistValue", pairs)) => attributes_of(&pairs["values"]),
        Some(("intValue", Value::String(digits))) => digits.parse::<i64>().ok().into(),
        Some((_, value)) => value.clone(),
        None => Value::Null,
    }
}
