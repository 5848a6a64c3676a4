//! Reads answers and token counts in any framework's shape.

use serde_json::Value;
use valite_core::{Finish, Output, Reply, Usage};

use super::messages::{Turn, is_part, role};
use crate::{
    dialect::Api,
    import::fields::{Fields, as_text, decoded, is_set, items},
};

/// The reply in a logged output, or `None` if none was logged.
///
/// `finish` is the reason for stopping, where the log keeps it apart.
pub(in crate::import) fn answer(logged: &Value, finish: Option<String>) -> Option<Reply> {
    let output = decoded(logged);
    if !is_set(&output) {
        return None;
    }
    if let Some(reply) =
        api_of(&output).and_then(|api| api.dialect().read(&output.to_string()).ok())
    {
        return Some(reply);
    }
    let whole =
        Some(output.pick("choices/0|candidates/0|generations/0/0")).filter(|it| it.is_object());
    let whole = whole.unwrap_or(&output);
    let listed = if output.is("object", "response") { &output["output"] } else { whole };
    let messages: Vec<_> = items(listed).iter().filter_map(message).collect();

    let mut answer = Output::default();
    if messages.is_empty() {
        // It is the text of the answer, which may well be JSON. Only a log's quoting is taken off.
        let unquoted = logged.as_str().and_then(|text| serde_json::from_str(text).ok());
        answer.text = unquoted.unwrap_or_else(|| {
            as_text(
                output.pointer("/choices/0/text").filter(|_| output.has("usage")).unwrap_or(logged),
            )
        });
    }
    // Several messages are alternative choices, unless they are the items of one response.
    let is_one_turn = messages.iter().any(|message| message.has("type|toolName"));
    for message in messages.iter().take(if is_one_turn { usize::MAX } else { 1 }) {
        let turn = Turn::read(message);
        answer.text += &turn.text();
        answer.tool_calls.extend(turn.calls.into_iter().map(|(_, call)| call));
    }
    let stated = "finish_reason|finishReason|stop_reason|0/finish_reason";
    let stated = whole.text(stated).filter(|_| !messages.is_empty()).or(finish);
    answer.finish = match &*stated.unwrap_or_default().to_ascii_lowercase().replace('-', "_") {
        "length" | "max_tokens" | "max_output_tokens" => Finish::Length,
        "content_filter" | "refusal" | "safety" | "guardrail_intervened" => Finish::Refusal,
        "error" => Finish::Other,
        _ if answer.tool_calls.is_empty() => Finish::Stop,
        _ => Finish::ToolCalls,
    };
    let mut reply = Reply::new(answer);
    if !messages.is_empty() {
        (reply.id, reply.model) = (output.text("id"), output.text("model"));
    }
    Some(reply)
}

/// The API whose response this is. An answer that is the application's own JSON has none.
fn api_of(output: &Value) -> Option<Api> {
    let shapes = [
        (output.has("choices/0/message"), Api::OpenAiChat),
        (output.is("object", "response"), Api::OpenAiResponses),
        (output.is("type", "message") && output.has("stop_reason"), Api::Anthropic),
        (output.has("candidates/0/finishReason"), Api::Gemini),
        (output.has("output/message") && output.has("stopReason"), Api::Bedrock),
    ];
    shapes.into_iter().find_map(|(fits, api)| fits.then_some(api))
}

/// The message in an item of an output, if it is one.
fn message(item: &Value) -> Option<&Value> {
    let is_message = |value: &&Value| {
        let has_content =
            ["content", "parts", "contents"].iter().any(|name| value.get(name).is_some());
        let speaks = role(value).as_deref() == Some("assistant");
        let is_item = is_part(value) && value.has("type|toolCallId|function_call");
        speaks
            || is_item
            || value.has("tool_calls|toolCalls")
            || has_content && value.get("additional_kwargs").is_some()
    };
    [item, &item["message"]["kwargs"], &item["message"], &item["content"]]
        .into_iter()
        .find(is_message)
}

/// Token counts, in the spelling of any API or tracing convention.
pub(in crate::import) fn usage(counts: &Value) -> Option<Usage> {
    let input = counts.count("input_tokens|prompt_tokens|prompt|input|promptTokens|inputTokens");
    let output = counts
        .count("output_tokens|completion_tokens|completion|output|completionTokens|outputTokens");
    let part = |names| counts.count(names).unwrap_or_default();
    let mut usage = Usage::new(input?, output.unwrap_or_default());
    usage.cache_read_tokens = part(
        "cache_read_input_tokens|cache_read.input_tokens|prompt_details.cache_read|\
         prompt_tokens_details/cached_tokens|input_tokens_details/cached_tokens|input_cache_read|\
         input_cached_tokens|cached_tokens|cachedInputTokens|details.cache_read_tokens",
    );
    usage.cache_write_tokens = part(
        "cache_creation_input_tokens|cache_creation.input_tokens|prompt_details.cache_write|\
         input_cache_creation|details.cache_write_tokens",
    );
    usage.reasoning_tokens = part(
        "reasoning_tokens|reasoning.output_tokens|completion_details.reasoning|output_reasoning|\
         completion_tokens_details/reasoning_tokens|output_tokens_details/reasoning_tokens|\
         output_reasoning_tokens|reasoningTokens|details.reasoning_tokens",
    );
    // A part cannot be more than its whole, so such a count left it out.
    let cached = usage.cache_read_tokens.saturating_add(usage.cache_write_tokens);
    if cached > usage.input_tokens {
        usage.input_tokens = usage.input_tokens.saturating_add(cached);
    }
    if usage.reasoning_tokens > usage.output_tokens {
        usage.output_tokens = usage.output_tokens.saturating_add(usage.reasoning_tokens);
    }
    // Loggers write zeros where the provider gave no count.
    (usage != Usage::default()).then_some(usage)
}
