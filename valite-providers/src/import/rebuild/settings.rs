//! Reads settings, tools and output formats in any framework's spelling.

use serde_json::{Map, Value, json};

use crate::import::fields::{Fields, decoded, items};

const FRACTIONS: [(&str, &str); 4] = [
    ("temperature", "temperature"),
    ("top_p", "top_p|topP"),
    ("frequency_penalty", "frequency_penalty|frequencyPenalty"),
    ("presence_penalty", "presence_penalty|presencePenalty"),
];
const LIMITS: [(&str, &str); 3] = [
    ("max_completion_tokens", "max_completion_tokens"),
    ("max_tokens", "max_tokens|maxTokens|max_output_tokens|maxOutputTokens"),
    ("n", "n|choice.count|candidate_count"),
];

const OTHER_TOOL: &str = "it offers a hosted tool, or one whose definition the log cut off";
const KEPT_CONTEXT: &str = "it leans on earlier turns that only the provider has";

/// Writes the settings and tools into a Chat body, or says why the call cannot be sent again.
pub(super) fn write(
    body: &mut Map<String, Value>,
    sources: &[&Value],
    tools: &[Value],
) -> Result<(), &'static str> {
    let mut set = |name: &str, read: &dyn Fn(&Value) -> Option<Value>| {
        body.extend(sources.iter().find_map(|source| Some((name.to_owned(), read(source)?))));
    };
    for (name, names) in FRACTIONS {
        set(name, &|source| Some(source.number(names)?.into()));
    }
    // Loggers write 0, -1 or `inf` for no limit.
    for (name, names) in LIMITS {
        set(name, &|source| source.count(names).filter(|&limit| limit > 0).map(Value::from));
    }
    set("seed", &|source| Some(source.text("seed")?.parse::<i64>().ok()?.into()));
    set("stop", &|source| {
        let stops = source.json("stop|stop_sequences|stopSequences");
        let stops: Vec<_> = items(&stops).iter().filter_map(Value::as_str).collect();
        (!stops.is_empty()).then(|| stops.into())
    });
    set("reasoning_effort", &|source| {
        Some(source.text("reasoning_effort").or(source.json("reasoning").text("effort"))?.into())
    });
    set("stream", &|source| {
        source.is("stream|is_stream|is_streaming", "true").then_some(true.into())
    });
    set("response_format", &format);

    let mut functions = Vec::new();
    let unread = tools.iter().filter(|tool| !add_tool(&mut functions, tool)).count();
    if !functions.is_empty() {
        set("tool_choice", &tool_choice);
        set("parallel_tool_calls", &|it| {
            it.is("parallel_tool_calls", "false").then_some(false.into())
        });
        body.insert("tools".into(), functions.into());
    }
    if body.contains_key("max_completion_tokens") {
        body.shift_remove("max_tokens");
    }
    if sources.iter().any(|source| source.has("previous_response_id|cached_content")) {
        return Err(KEPT_CONTEXT);
    }
    if unread == 0 { Ok(()) } else { Err(OTHER_TOOL) }
}

fn add_tool(functions: &mut Vec<Value>, tool: &Value) -> bool {
    let tool = decoded(tool);
    if let Value::Array(declared) = tool.pick("function_declarations|functionDeclarations") {
        return declared.iter().all(|tool| add_function(functions, tool));
    }
    add_function(functions, &tool)
}

fn add_function(functions: &mut Vec<Value>, tool: &Value) -> bool {
    let found = Some(tool.pick("function|toolSpec")).filter(|found| found.is_object());
    let found = found.unwrap_or(tool);
    let is_function = !tool.has("type") || tool.is("type", "function") || found.has("input_schema");
    let Some(name) = found.text("name").filter(|_| is_function) else { return false };

    let mut function = json!({"name": name});
    if found["description"].is_string() {
        function["description"] = found["description"].clone();
    }
    if found.is("strict", "true") {
        function["strict"] = true.into();
    }
    let schema =
        found.json("parameters|input_schema|inputSchema/json|inputSchema|parameters_json_schema");
    let is_whole = !schema.is_string();
    if schema.is_object() {
        function["parameters"] = lower_types(schema);
    }
    functions.push(json!({"type": "function", "function": function}));
    is_whole
}

/// Gemini writes a schema's types in capitals.
fn lower_types(mut schema: Value) -> Value {
    let mut open = vec![&mut schema];
    while let Some(node) = open.pop() {
        for (keyword, value) in node.as_object_mut().into_iter().flatten() {
            match (keyword.as_str(), value) {
                ("type", Value::String(name)) => name.make_ascii_lowercase(),
                ("properties", Value::Object(all)) => open.extend(all.values_mut()),
                ("anyOf", Value::Array(all)) => open.extend(all.iter_mut()),
                ("items", value) => open.push(value),
                _ => {}
            }
        }
    }
    schema
}

fn tool_choice(source: &Value) -> Option<Value> {
    let choice = source.json("tool_choice|toolChoice");
    if let Some(name) = choice.text("function/name|name|toolName") {
        return Some(json!({"type": "function", "function": {"name": name}}));
    }
    match choice.as_str().or(choice["type"].as_str())? {
        "any" => Some("required".into()),
        mode @ ("auto" | "none" | "required") => Some(mode.into()),
        _ => None,
    }
}

fn format(source: &Value) -> Option<Value> {
    let stated = match source.json("response_format|responseFormat") {
        Value::Null => source.json("text").json("format"),
        stated => stated,
    };
    if stated.has("json_schema/schema") {
        return Some(stated);
    }
    let bare =
        source.json("structured_output_schema|response_json_schema|response_schema|responseSchema");
    let schemas = [stated.pick("schema"), bare.pick("schema"), &bare, &stated];
    let is_schema = |schema: &&Value| schema.has("properties|items|anyOf|$ref");
    if let Some(schema) = schemas.into_iter().find(is_schema) {
        let name = stated.text("name").unwrap_or("answer".into());
        let mut named = json!({"name": name, "schema": lower_types(schema.clone())});
        if stated.is("strict", "true") {
            named["strict"] = true.into();
        }
        return Some(json!({"type": "json_schema", "json_schema": named}));
    }
    let is_json = stated.text("type").is_some_and(|kind| kind.starts_with("json"))
        || source.is("response_mime_type|responseMimeType", "application/json");
    is_json.then(|| json!({"type": "json_object"}))
}
