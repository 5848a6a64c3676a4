//! The views of an answer that graders work on. Each takes tool calls into account.

use std::borrow::Cow;

use serde_json::Value;
use valite_core::{
    Output, ToolCall,
    compliance::{check_json, read_arguments},
};

/// The trimmed text, then each tool call on a line as `name(arguments)`.
pub(crate) fn whole(output: &Output) -> Cow<'_, str> {
    output.tool_calls.iter().fold(Cow::Borrowed(output.text.trim()), |so_far, call| {
        let gap = if so_far.is_empty() { "" } else { "\n" };
        Cow::Owned(format!("{so_far}{gap}{}({})", call.name, call.arguments))
    })
}

/// The texts to search: the answer's own, each tool's name and arguments, and the strings of any
/// JSON among them that has escapes, since `caf\u00e9` says "café" to the application.
pub(crate) fn searchable(output: &Output) -> impl Iterator<Item = Cow<'_, str>> {
    let text = Some(output.text.trim()).filter(|t| !t.is_empty() || output.tool_calls.is_empty());
    let calls = output.tool_calls.iter().flat_map(|call| [&*call.name, &*call.arguments]);
    text.into_iter().chain(calls).flat_map(|text| {
        let mut decoded = Vec::new();
        if text.contains('\\') {
            collect_strings(serde_json::from_str(text).unwrap_or_default(), &mut decoded);
        }
        std::iter::once(Cow::Borrowed(text)).chain(decoded.into_iter().map(Cow::Owned))
    })
}

fn collect_strings(value: Value, strings: &mut Vec<String>) {
    match value {
        Value::String(text) => strings.push(text),
        Value::Array(items) => items.into_iter().for_each(|item| collect_strings(item, strings)),
        Value::Object(map) => map.into_values().for_each(|item| collect_strings(item, strings)),
        _ => {}
    }
}

/// The JSON that the application would parse: the arguments of each tool call, or else the text.
pub(crate) fn documents(output: &Output) -> Result<Vec<Value>, String> {
    if output.tool_calls.is_empty() {
        return Ok(vec![check_json(&output.text, None).map_err(|why| why.to_string())?]);
    }
    output.tool_calls.iter().map(arguments).collect()
}

pub(crate) fn arguments(call: &ToolCall) -> Result<Value, String> {
    read_arguments(call)
        .map_err(|why| format!("the arguments of `{}` are not JSON: {why}", call.name))
}

/// The start of `text` in quotes, for a reason.
pub(crate) fn quoted(text: &str) -> String {
    const LONGEST: usize = 80;
    match text.char_indices().nth(LONGEST) {
        Some((end, _)) => format!("{:?}…", &text[..end]),
        None => format!("{text:?}"),
    }
}
