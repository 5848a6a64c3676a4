//! Reading one case.

use serde_json::{Map, Value, json};
use valite_core::{
    Call, Finish, Output, Reply, ToolCall,
    dataset::{Class, WrittenCase},
    grader::GraderSpec,
};

use super::fields::Fields;
use crate::{
    dialect::Api,
    import::{parse_time, secrets},
};

const SHARED: &str = "shared_redacted";
const ROLES: [&str; 6] = ["system", "developer", "user", "assistant", "tool", "function"];
const NUMERIC: &str = "frequency_penalty max_completion_tokens max_tokens n presence_penalty seed \
    temperature top_k top_p";

pub(super) fn case(fields: &mut Fields, class: Class) -> Result<WrittenCase, String> {
    let (schema, schema_name) = match fields.take("expected_schema") {
        None => (None, None),
        Some(Value::String(text)) if text.trim_start().starts_with('{') => {
            let schema = serde_json::from_str(&text);
            (Some(schema.map_err(|why| format!("`expected_schema` is not JSON: {why}"))?), None)
        }
        Some(Value::String(name)) => (None, Some(name.trim().to_owned())),
        Some(schema @ Value::Object(_)) => (Some(schema), None),
        Some(_) => return Err("`expected_schema` must be a JSON Schema or a name".into()),
    };
    let mut call = request(fields, schema)?;
    call.reply = expected_answer(fields)?.map(Reply::new);
    call.id = fields.text("dataset_item_id")?;
    call.tenant = fields.text("tenant_scope")?.filter(|it| !it.eq_ignore_ascii_case(SHARED));
    call.callsite = fields.text("callsite")?;
    call.prompt_version = fields.text("prompt_template_version")?;
    let time = fields.text("time")?.map(|time| parse_time(&time));
    call.time = time.transpose().map_err(|error| format!("`time`: {error}"))?;

    let mut case = WrittenCase::new(class, call);
    case.task = fields.text("task")?;
    case.synthetic = fields.flag("synthetic")?;
    let mut specs = |name| fields.list(name).into_iter().map(GraderSpec).collect();
    case.expected.required_facts = specs("required_facts");
    case.expected.disallowed_content = specs("disallowed_content");
    case.expected.graders = specs("graders");
    case.expected.schema_name = schema_name;
    let rubric: Vec<_> = fields.list("rubric").into_iter().map(as_text).collect();
    case.expected.rubric = (!rubric.is_empty()).then(|| rubric.join("\n"));
    // An export says what an item was. Read back, it is a written case of its file's class.
    for name in ["class", "reason", "capture_id"] {
        fields.take(name);
    }
    Ok(case)
}

/// The request: given whole in some API, or put together in that of Chat Completions.
fn request(fields: &mut Fields, schema: Option<Value>) -> Result<Call, String> {
    let (messages, tools) = (fields.list("input_messages"), fields.list("tools"));
    let parameters = fields.object("parameters")?;
    let api = fields.text("api")?.map(|api| api.to_lowercase().parse::<Api>());
    let api = api.transpose().map_err(|unknown| unknown.to_string())?;
    let (api, body) = match fields.object("request")? {
        None if api.is_some_and(|api| api != Api::OpenAiChat) => {
            return Err("a case in another `api` needs its whole `request`".into());
        }
        None => (Api::OpenAiChat, chat_body(messages, tools, schema, parameters)?),
        Some(_) if messages.len() + tools.len() > 0 || schema.is_some() || parameters.is_some() => {
            return Err("`request` is the whole request, so put the messages, tools, schema and \
                        parameters in it"
                .into());
        }
        Some(body) => {
            let body = Value::Object(body).to_string();
            let api = api.or_else(|| Api::detect(None, &body, None));
            (api.ok_or("the request is in no known API; name it in `api`")?, body)
        }
    };
    let mut call = Call::new(api.dialect(), secrets::clean_body(body));
    call.headers = fields.take("headers").as_ref().map(secrets::kept_headers).unwrap_or_default();
    Ok(call)
}

fn chat_body(
    messages: Vec<Value>,
    tools: Vec<Value>,
    schema: Option<Value>,
    parameters: Option<Map<String, Value>>,
) -> Result<String, String> {
    if messages.is_empty() {
        return Err("it has no `input_messages`".into());
    }
    let messages = messages
        .into_iter()
        .zip(1..)
        .map(|(written, number)| message(written).map_err(|why| format!("message {number} {why}")));
    let mut body = Map::from_iter([("messages".to_owned(), messages.collect::<Result<_, _>>()?)]);
    if !tools.is_empty() {
        body.insert("tools".into(), tools.into_iter().map(tool).collect::<Result<_, _>>()?);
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
fn tool(tool: Value) -> Result<Value, String> {
    let function = match tool {
        _ if tool["custom"].is_object() => return Ok(tool),
        _ if tool["function"].is_object() => tool["function"].clone(),
        Value::Object(mut bare) => {
            bare.shift_remove("type");
            if let Some(schema) = bare.shift_remove("input_schema") {
                bare.insert("parameters".into(), schema);
            }
            bare.into()
        }
        _ => Value::Null,
    };
    if !function["name"].is_string() {
        return Err(r#"each of `tools` must be {"name": …, "parameters": {…}}"#.into());
    }
    Ok(json!({"type": "function", "function": function}))
}

fn expected_answer(fields: &mut Fields) -> Result<Option<Output>, String> {
    let text = fields.take("expected_output").map(as_text);
    let calls = fields.list("expected_tool_calls").into_iter().map(|call| {
        let call = call.get("function").unwrap_or(&call);
        let name = call["name"].as_str().ok_or("each of `expected_tool_calls` needs a `name`")?;
        let arguments = call.get("arguments").cloned().map_or("{}".to_owned(), as_text);
        Ok(ToolCall { name: name.to_owned(), arguments })
    });
    let tool_calls: Vec<_> = calls.collect::<Result<_, String>>()?;
    let finish = if tool_calls.is_empty() { Finish::Stop } else { Finish::ToolCalls };
    let given = text.is_some() || !tool_calls.is_empty();
    Ok(given.then(|| Output { text: text.unwrap_or_default(), tool_calls, finish }))
}

/// Text as it is, and anything else as JSON.
fn as_text(value: Value) -> String {
    match value {
        Value::String(text) => text,
        json => json.to_string(),
    }
}
