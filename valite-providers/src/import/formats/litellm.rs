//! LiteLLM's callback payloads and spend log rows.

use serde_json::{Map, Value};
use valite_core::{Call, Money, call::Fidelity};

use crate::{
    dialect::Api,
    import::{
        exchange::fail,
        fields::{Fields, items, milliseconds},
        rebuild::{self, Logged},
        secrets,
    },
};

const REMEDY: &str =
    "set `store_prompts_in_spend_logs: true`, and unset `turn_off_message_logging`";
const LOSES: &str = "settings that LiteLLM does not log";

/// What the proxy adds to a request, besides the fields that begin with `litellm_`.
const PROXY_FIELDS: &str = "metadata proxy_server_request api_base base_url api_version cache \
    caching ttl tags guardrails fallbacks num_retries max_retries timeout stream_timeout \
    custom_llm_provider provider_specific_header model_info drop_params no-log";

pub(super) fn call(record: &Value) -> Result<Option<Call>, String> {
    let response = record.json("response");
    let kind = record.text("call_type").unwrap_or_default().to_ascii_lowercase();
    // An `a` in front marks the asynchronous form.
    let api = match kind.trim_start_matches('a') {
        "responses" => Some(Api::OpenAiResponses),
        "nthropic_messages" => Some(Api::Anthropic),
        "generate_content" | "generate_content_stream" => Some(Api::Gemini),
        // A request that the proxy refused has no type.
        "completion" | "text_completion" | "" => None,
        kind if kind.ends_with("chat/completions") || response.has("choices") => None,
        _ => return Ok(None),
    };
    let metadata = record.json("metadata");
    let mut call = request(record, api);
    if record.is("status", "failure") || metadata.is("status", "failure") {
        let why = "error_information/error_message|error_str|error_information/error_class";
        fail(
            &mut call,
            &record.text(why).or(metadata.text(why)).unwrap_or("the call failed".into()),
        );
    }

    let counts = [response.pick("usage"), metadata.pick("usage_object"), record];
    let usage = counts.into_iter().find_map(rebuild::usage);
    // A response that is still text is damaged, and no answer.
    let mut reply = rebuild::answer(&response, None).filter(|_| response.is_object());
    if let Some(reply) = &mut reply {
        // LiteLLM respells the counts of other APIs, and names its alias as the model.
        reply.usage = reply.usage.filter(|_| response.has("choices"));
        reply.model.take_if(|model| record.is("model_group", model));
    }
    rebuild::complete(&mut call, reply, usage, REMEDY);

    call.id = record.text("id|request_id");
    call.model = record.text("model");
    call.provider = record.text("custom_llm_provider");
    call.url = record.text("api_base").as_deref().map(secrets::clean_url);
    call.time = record.time("startTime")?;
    call.conversation = record.text("session_id|trace_id");
    call.logged_cost = record.cost("response_cost|spend");
    label(&mut call, record, &metadata)?;

    let is_streamed =
        record.is("stream", "true") || call.prompt().is_ok_and(|prompt| prompt.stream);
    if let Some(reply) = &mut call.reply {
        reply.latency_ms = milliseconds(call.time, record.time("endTime").unwrap_or_default());
        let first_token = record.time("completionStartTime").unwrap_or_default();
        reply.first_token_ms = milliseconds(call.time, first_token).filter(|_| is_streamed);
    }
    if record.is("cache_hit", "true") {
        call.flags.push("cache_hit".into());
        call.logged_cost = Some(Money::ZERO);
    }
    let retries = record.count("hidden_params/additional_headers/x-litellm-attempted-retries");
    if retries.or(metadata.count("attempted_retries")).is_some_and(|retries| retries > 0) {
        call.flags.push("retried".into());
    }
    Ok(Some(call))
}

fn request(record: &Value, api: Option<Api>) -> Call {
    let model = record.text("model");
    let in_api = |mut body: Map<String, Value>| {
        let is_added = |name: &str| PROXY_FIELDS.split(' ').any(|added| added == name);
        body.retain(|name, value| {
            !(name.starts_with("litellm_") || is_added(name) || value.is_null())
        });
        // The SDK sends what `extra_body` holds as fields of the request.
        if let Some(Value::Object(extra)) = body.shift_remove("extra_body") {
            body.extend(extra);
        }
        // The client asked for an alias that no provider knows.
        if api != Some(Api::Gemini) {
            body.extend(model.clone().map(|model| ("model".into(), model.into())));
        }
        rebuild::verbatim(&body.into(), api.or(Some(Api::OpenAiChat)), None)
    };

    let kept = record.json("proxy_server_request");
    let kept = if kept["body"].is_object() { kept["body"].clone() } else { kept };
    if let Some(call) = kept.as_object().cloned().and_then(in_api) {
        return call;
    }
    let (messages, parameters) = (record.json("messages"), record.json("model_parameters"));
    // Payloads give other APIs' messages a shape that is neither theirs nor quite Chat's.
    if let None | Some(Api::OpenAiResponses) = api {
        let name = if api.is_none() { "messages" } else { "input" };
        let mut body =
            Map::from_iter([("model".into(), "".into()), (name.into(), messages.clone())]);
        body.extend(parameters.as_object().cloned().unwrap_or_default());
        if let Some(mut call) = in_api(body) {
            call.fidelity = Fidelity::Reconstructed(LOSES.into());
            return call;
        }
    }
    let input = if messages.is_null() { kept } else { messages };
    Logged {
        model,
        input,
        settings: vec![parameters],
        loses: LOSES,
        remedy: REMEDY,
        ..Logged::default()
    }
    .call()
}

/// The callsite, tenant and prompt version, from `name:value` tags and from metadata.
fn label(call: &mut Call, record: &Value, metadata: &Value) -> Result<(), String> {
    let tags = record.json("request_tags");
    let tags = items(&tags).iter().filter_map(Value::as_str);
    let tags: Vec<_> = tags.filter(|tag| !tag.starts_with("User-Agent:")).collect();
    let pairs: Value = tags.iter().filter_map(|tag| tag.split_once([':', '='])).collect();
    let sources =
        [metadata.pick("spend_logs_metadata"), metadata.pick("requester_metadata"), &pairs];
    let find = |names| sources.iter().find_map(|source| source.text(names));

    let bare = tags.iter().find(|tag| !tag.contains([':', '='])).map(|&tag| tag.to_owned());
    call.callsite = find("callsite|generation_name|feature|task|taskName").or(bare);
    call.prompt_version =
        find("prompt_version").or(metadata.text("prompt_management_metadata/prompt_version"));
    for source in sources.into_iter().chain([metadata, record]) {
        call.tenant =
            call.tenant.take().map_or_else(|| source.tenant(), |tenant| Ok(Some(tenant)))?;
    }
    call.tenant = call.tenant.take().or(metadata.text("user_api_key_team_id|user_api_key_org_id"));
    Ok(())
}
