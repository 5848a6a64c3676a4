//! Writing an item as a case.

use serde_json::{Map, Value, json};
use valite_core::{Call, dataset::Item};

use super::chat::response_format;
use crate::dialect::Api;

/// An item as one line of a case file. Fields with nothing to say are left out.
pub fn export_case(item: &Item) -> Value {
    let (label, expected, call) = (&item.label, &item.expected, &item.call.to_call());
    let answer = item.reference();
    let about = json!({
        "dataset_item_id": label.id,
        "class": label.class,
        "reason": label.reason,
        "synthetic": label.synthetic,
        "task": label.task,
        "callsite": label.callsite,
        "tenant_scope": label.tenant_scope,
        "time": call.time,
        "capture_id": call.id.as_ref().filter(|id| **id != label.id),
        "prompt_template_version": call.prompt_version,
        "headers": call.headers.iter().cloned().collect::<Value>(),
    });
    let expected = json!({
        "expected_schema": expected.schema_name,
        "expected_output": answer.map(|answer| &answer.text).filter(|text| !text.is_empty()),
        "expected_tool_calls": answer.map(|answer| &answer.tool_calls),
        "required_facts": expected.required_facts,
        "disallowed_content": expected.disallowed_content,
        "graders": expected.graders,
        "rubric": expected.rubric,
    });
    let parts = [about, request(call), expected];
    let fields = parts.iter().filter_map(Value::as_object).flatten();
    let says_something = |value: &Value| ![Value::Null, json!([]), json!({})].contains(value);
    fields.filter(|(_, value)| says_something(value)).map(|(key, it)| (key, it.clone())).collect()
}

/// A Chat Completions request in its parts, and any other whole.
fn request(call: &Call) -> Value {
    let api = call.dialect.api();
    let Ok(mut body) = serde_json::from_str::<Map<String, Value>>(&call.request) else {
        return json!({"api": api, "request": call.request});
    };
    if api != Api::OpenAiChat.dialect().api() {
        return json!({"api": api, "request": body});
    }
    let format = body.get("response_format");
    let schema = format.and_then(|format| format.pointer("/json_schema/schema"));
    let schema = schema.filter(|schema| format == Some(&response_format(schema))).cloned();
    if schema.is_some() {
        body.shift_remove("response_format");
    }
    let (messages, tools) = (body.shift_remove("messages"), body.shift_remove("tools"));
    json!({"input_messages": messages, "tools": tools, "expected_schema": schema, "parameters": body})
}
