//! Amazon Bedrock's model invocation logs.

use serde_json::Value;
use valite_core::{Call, Usage, call::Fidelity};

use crate::{
    dialect::Api,
    import::{
        exchange::fail,
        fields::{Fields, items},
        rebuild::{self, Logged},
    },
};

const REMEDY: &str = "turn on text delivery in invocation logging; bodies over 100 KB are in S3";
const METRICS: &str = "amazon-bedrock-invocationMetrics";

pub(super) fn call(record: &Value) -> Result<Option<Call>, String> {
    let model = record.text("modelId").unwrap_or_default();
    let operation = record.text("operation").unwrap_or_default();
    let (request, response) =
        (record.json("input/inputBodyJson"), record.json("output/outputBodyJson"));
    let other_kinds = ["embed", "rerank", "image", "canvas", "stability", "reel"];
    if other_kinds.iter().any(|kind| model.contains(kind)) || response.has("embedding|embeddings") {
        return Ok(None);
    }

    let api = api(&operation, &request);
    let mut call =
        api.and_then(|api| rebuild::verbatim(&request, Some(api), None)).unwrap_or_else(|| {
            let input = if request.has("inputText") {
                request["inputText"].clone()
            } else {
                request.clone()
            };
            let settings = vec![request.json("textGenerationConfig")];
            let loses = "the vendor's own prompt format and settings";
            Logged { input, settings, loses, remedy: REMEDY, ..Logged::default() }.call()
        });
    if let Some(code) = record.text("errorCode") {
        fail(&mut call, &code);
    }
    let reply = match api.filter(|_| !response.is_null()) {
        Some(api) => api.dialect().read(&response.to_string()).ok(),
        None => completion(&response),
    };
    rebuild::complete(&mut call, reply, usage(record), REMEDY);
    if record.has("input/inputBodyS3Path") && request.is_null() {
        let why = "the request is over 100 KB, so the log holds only its place in S3";
        call.fidelity = Fidelity::NotReplayable(why.into());
    }

    if let Some(reply) = &mut call.reply {
        let last = items(&response).last().unwrap_or(&Value::Null);
        reply.latency_ms =
            last.number("metrics/latencyMs").or(last[METRICS].number("invocationLatency"));
        reply.first_token_ms = last[METRICS].number("firstByteLatency");
    }
    // An application's inference profile does not say which model it stands for.
    let answered = call.reply.as_ref().and_then(|reply| reply.model.clone());
    call.model = match model.rsplit_once('/') {
        Some((arn, _)) if arn.ends_with("application-inference-profile") => {
            answered.or(Some(model))
        }
        Some((arn, id))
            if arn.ends_with("inference-profile") || arn.ends_with("foundation-model") =>
        {
            Some(id.into())
        }
        _ => Some(model).filter(|model| !model.is_empty()),
    };
    let labels = record.json("requestMetadata");
    call.id = record.text("requestId");
    call.time = record.time("timestamp")?;
    call.provider = Some("bedrock".into());
    call.streamed = operation.ends_with("Stream");
    call.tenant = labels.tenant()?;
    call.callsite = labels.text("callsite");
    call.conversation = labels.text("conversation|session_id|sessionId");
    call.prompt_version = labels.text("prompt_version");
    Ok(Some(call))
}

/// `InvokeModel` passes on the vendor's own body.
fn api(operation: &str, request: &Value) -> Option<Api> {
    if operation.starts_with("Converse") || request.has("schemaVersion|inferenceConfig") {
        Some(Api::Bedrock)
    } else if request.has("anthropic_version") && request.has("messages") {
        Some(Api::Anthropic)
    } else {
        Api::detect(None, &request.to_string(), None).filter(|_| request.has("messages"))
    }
}

/// The answer of a model that takes a bare prompt, whole or as the events of a stream.
fn completion(response: &Value) -> Option<valite_core::Reply> {
    let text = |event: &Value| {
        let places = [
            "/generation",
            "/completion",
            "/outputText",
            "/results/0/outputText",
            "/outputs/0/text",
        ];
        places.iter().find_map(|place| Some(event.pointer(place)?.as_str()?.to_owned()))
    };
    let text: String = items(response).iter().filter_map(text).collect();
    let finish = items(response)
        .last()?
        .text("stop_reason|outputs/0/stop_reason|results/0/completionReason");
    rebuild::answer(&text.into(), finish)
}

fn usage(record: &Value) -> Option<Usage> {
    let count = |name| record.count(name).unwrap_or_default();
    let mut usage =
        Usage::new(record.count("input/inputTokenCount")?, count("output/outputTokenCount"));
    usage.cache_read_tokens = count("input/cacheReadInputTokenCount");
    usage.cache_write_tokens = count("input/cacheWriteInputTokenCount");
    let cached = usage.cache_read_tokens.saturating_add(usage.cache_write_tokens);
    usage.input_tokens = usage.input_tokens.saturating_add(cached);
    Some(usage)
}
