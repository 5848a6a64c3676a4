//! Putting a case's messages, tools and parameters together as a Chat Completions request.

use serde_json::{Map, Value, json};

use super::fields::{Fields, as_text};

const ROLES: [&str; 6] = ["system", "developer", "user", "assistant", "tool", "function"];
const NUMERIC: &str = "frequency_penalty max_completion_tokens max_tokens n presence_penalty seed \
    temperature top_k top_p";
/// OpenAI's fields, and then those that compatible servers add.
const IN_MESSAGE: &str = "role content name tool_calls tool_call_id function_call refusal audio \
    annotations cache_control reasoning reasoning_content reasoning_details thinking_blocks prefix";
const IN_TOOL: &str = "type name description parameters input_schema strict cache_control";

pub(super) fn body(
    fields: &mut Fields,
    messages: Vec<Value>,
    tools: Vec<Value>,
    schema: Option<Value>,
    parameters: Option<Map<String, Value>>,
) -> Result<String, String> {
    if messages.is_empty() {
        return Err("it has no `input_messages`".into());
    }
    let messages = messages.into_iter().zip(1..).map(|(written, number)| {
        let written = fields.within("a message", written, IN_MESSAGE);
        let written = written.map_err(|why| format!("message {number}: {why}"))?;
        message(written).map_err(|why| format!("message {number} {why}"))
    });
    let mut body = Map::from_iter([("messages".to_owned(), messages.collect::<Result<_, _>>()?)]);
    if !tools.is_empty() {
        let tools = tools.into_iter().map(|written| tool(fields, written));
        body.insert("tools".into(), tools.collect::<Result<_, _>>()?);
    }
    if let Some(schema) = schema {
        body.insert("response_format".into(), response_format(&schema));
    }
    for (key, value) in parameters.into_iter().flatten() {
        if body.insert(key.clone(), parameter(&key, value)?).is_some() {
            return Err(format!("`parameters.{key}` is already set by another field of the case"));
        }
    }
    Ok(Value::Object(body).to_string())
}

/// A parameter as providers take it, with a number as a number.
fn parameter(key: &str, value: Value) -> Result<Value, String> {
    if value.is_null() || !NUMERIC.split(' ').any(|name| name == key) {
        return Ok(value);
    }
    let text = as_text(value);
    let number = text.trim().trim_end_matches(".0").parse();
    number.map(Value::Number).map_err(|_| format!("`parameters.{key}` must be a number"))
}

/// How a request asks for a case's schema. Strict mode would refuse most schemas as written.
pub(super) fn response_format(schema: &Value) -> Value {
    json!({"type": "json_schema", "json_schema": {"name": "answer", "schema": schema}})
}

/// A message as providers take it. One that they would refuse would be held against the model.
fn message(mut message: Value) -> Result<Value, String> {
    let role = message["role"].as_str().map(|role| role.trim().to_lowercase());
    let role = role.filter(|role| ROLES.contains(&role.as_str()));
    let role = role.ok_or("needs a `role`: system, developer, user, assistant or tool")?;
    let acts = ["tool_calls", "function_call", "refusal"].iter().any(|key| !message[key].is_null());
    if role == "tool" && !message["tool_call_id"].is_string() {
        return Err("needs the `tool_call_id` of the call that it answers".into());
    }
    match &message["content"] {
        Value::Null if !acts => return Err("has no `content`".into()),
        Value::Null | Value::String(_) => {}
        Value::Array(parts) if parts.iter().all(|part| part["type"].is_string()) => {}
        data => message["content"] = data.to_string().into(),
    }
    for call in message.get_mut("tool_calls").and_then(Value::as_array_mut).into_iter().flatten() {
        if !call["id"].is_string() {
            return Err("has a tool call with no `id`".into());
        }
        if let Some(arguments) = call.pointer_mut("/function/arguments") {
            *arguments = as_text(arguments.take()).into();
        }
        if call["type"].is_null() {
            call["type"] = "function".into();
        }
    }
    // The role goes first, so that the order of a file's keys does not change the version.
    let others = message.as_object().into_iter().flatten().filter(|(key, _)| *key != "role");
    let others = others.map(|(key, value)| (key.as_str(), value.clone()));
    Ok([("role", role.into())].into_iter().chain(others).collect())
}

/// A tool as providers take it, from that form or from the function alone.
fn tool(fields: &mut Fields, mut tool: Value) -> Result<Value, String> {
    if tool["custom"].is_object() {
        return Ok(tool);
    }
    let is_bare = !tool["function"].is_object();
    let function = if is_bare { tool } else { tool["function"].take() };
    let mut function = fields.within("a tool", function, IN_TOOL)?;
    if let Some(bare) = function.as_object_mut().filter(|_| is_bare) {
        bare.shift_remove("type");
        if let Some(schema) = bare.shift_remove("input_schema") {
            bare.insert("parameters".into(), schema);
        }
    }
    if !function["name"].is_string() {
        return Err(r#"each of `tools` must be {"name": …, "parameters": {…}}"#.into());
    }
    Ok(json!({"type": "function", "function": function}))
}
