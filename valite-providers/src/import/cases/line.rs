//! Reading one case.

use serde_json::Value;
use valite_core::{
    Call, Finish, Output, Reply, ToolCall,
    dataset::{Class, WrittenCase},
    grader::GraderSpec,
    time::parse_time,
};

use super::{
    chat,
    fields::{Fields, as_text},
};
use crate::{dialect::Api, import::secrets};

const SHARED: &str = "shared_redacted";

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
        None => (Api::OpenAiChat, chat::body(fields, messages, tools, schema, parameters)?),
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

fn expected_answer(fields: &mut Fields) -> Result<Option<Output>, String> {
    let text = fields.take("expected_output").map(as_text);
    let calls = fields.list("expected_tool_calls").into_iter().map(|call| {
        let call = call.get("function").unwrap_or(&call);
        let name = call["name"].as_str().ok_or("each of `expected_tool_calls` needs a `name`")?;
        let mut keys = call.as_object().into_iter().flat_map(|call| call.keys());
        if let Some(key) =
            keys.find(|key| !matches!(key.as_str(), "id" | "type" | "name" | "arguments"))
        {
            return Err(format!(
                "each of `expected_tool_calls` has `name` and `arguments`, and no `{key}`"
            ));
        }
        let arguments = call.get("arguments").cloned().map_or("{}".to_owned(), as_text);
        Ok(ToolCall { name: name.to_owned(), arguments })
    });
    let tool_calls: Vec<_> = calls.collect::<Result<_, String>>()?;
    let finish = if tool_calls.is_empty() { Finish::Stop } else { Finish::ToolCalls };
    let given = text.is_some() || !tool_calls.is_empty();
    Ok(given.then(|| Output { text: text.unwrap_or_default(), tool_calls, finish }))
}
