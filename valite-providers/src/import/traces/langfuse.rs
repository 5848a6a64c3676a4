//! Langfuse's traces and observations, from downloads, table exports, the API and blob storage.

use serde_json::{Value, json};
use valite_core::{Call, Usage};

use super::{Kind, Node, Piece, conventions, envelopes};
use crate::import::{
    exchange::fail,
    fields::{Fields, items, milliseconds},
    rebuild::{self, Logged},
};

const REMEDY: &str = "export the `input` and `output` columns, and log the messages as the input";
const START: &str = "startTime|start_time";
const MODEL: &str = "model|provided_model_name|providedModelName";
const TRACE: &str = "traceId|trace_id";

pub(in crate::import) fn recognises(record: &Value) -> bool {
    is_observation(record)
        || record.pick("observations|trace/observations").is_array()
        || (record.has("timestamp") && record.has("projectId|project_id") && record.has("id"))
}

fn is_observation(record: &Value) -> bool {
    record.has("type") && (record.has(TRACE) || record.has(START) && record.has("id"))
}

pub(in crate::import) fn pieces(record: Value) -> Result<Vec<Piece>, String> {
    if is_observation(&record) {
        return Ok(vec![observation(record, None)?]);
    }
    let whole = Some(&record["trace"]).filter(|trace| trace.is_object()).unwrap_or(&record);
    let trace = whole.text("id");
    let node =
        Node { scope: whole.text("name").filter(|name| is_own_name(name)), ..labels(whole)? };
    let root = Piece { trace: trace.clone().unwrap_or_default(), node, body: Value::Null };
    let listed =
        items(record.pick("observations|trace/observations")).iter().filter(|it| it.is_object());
    listed.map(|listed| observation(listed.clone(), trace.clone())).chain([Ok(root)]).collect()
}

fn observation(record: Value, trace: Option<String>) -> Result<Piece, String> {
    let is_embedding = record.text(MODEL).is_some_and(|model| model.contains("embed"));
    let kind = match &*record.text("type").unwrap_or_default().to_ascii_uppercase() {
        "GENERATION" if !is_embedding => Kind::Generation,
        "SPAN" | "EVENT" => Kind::Other,
        _ => Kind::Step,
    };
    let id = record.text("id").ok_or("the observation has no `id`")?;
    let (labels, name) = (labels(&record)?, record.text("name").filter(|name| is_own_name(name)));
    let own = name.clone().filter(|_| kind.is_call()).or(record.text("promptName|prompt_name"));
    let node = Node {
        kind,
        id: id.clone(),
        parent: record.text("parentObservationId|parent_observation_id"),
        callsite: record.json("metadata").text("callsite").or(own).or(labels.callsite.clone()),
        name,
        scope: record.text("traceName|trace_name").filter(|name| is_own_name(name)),
        ..labels
    };
    let trace = record.text(TRACE).or(trace).unwrap_or(id);
    Ok(Piece { trace, node, body: if kind.is_call() { record } else { Value::Null } })
}

fn labels(record: &Value) -> Result<Node, String> {
    let metadata = record.json("metadata");
    let mut attributes =
        Some(metadata.json("attributes")).filter(Value::is_object).unwrap_or(json!({}));
    let resource = metadata.json("resourceAttributes");
    attributes["metadata"] = metadata;
    let found = envelopes::labels(&attributes, &resource)?;
    Ok(Node { conversation: record.text("sessionId|session_id").or(found.conversation), ..found })
}

/// Whether the application chose this name. Those that integrations give would merge callsites.
fn is_own_name(name: &str) -> bool {
    const WHOLE: &str = "response completion generation llm call_llm chat LangGraph ChatCompletion \
        ChatOpenAI AzureChatOpenAI ChatAnthropic ChatBedrock ChatBedrockConverse ChatVertexAI \
        ChatGoogleGenerativeAI ChatMistralAI ChatGroq ChatOllama ChatLiteLLM OpenAI-generation";
    const STARTS: [&str; 9] = [
        "chat ",
        "generate_content ",
        "ai.",
        "openai.",
        "OpenAI.",
        "anthropic.",
        "litellm-",
        "litellm_",
        "Runnable",
    ];
    !WHOLE.split(' ').any(|given| given == name)
        && !STARTS.iter().any(|start| name.starts_with(start))
}

pub(super) fn call(generation: &Value) -> Result<Call, String> {
    let metadata = generation.json("metadata");
    let (attributes, output) = (metadata.json("attributes"), generation.json("output"));
    let parameters = generation.json("modelParameters|model_parameters");
    // A response of the Responses API repeats the request's instructions and tools.
    let echo =
        Some(&output).filter(|output| output.is("object", "response")).unwrap_or(&Value::Null);
    let extra = json!({
        "tools": metadata.get("tools").cloned().unwrap_or_else(|| conventions::tools(&attributes)),
        "response_format": metadata["response_format"],
    });
    let system = Some(echo.pick("instructions")).filter(|it| !it.is_null());
    let mut call = Logged {
        model: generation.text(MODEL),
        input: generation["input"].clone(),
        system: system.unwrap_or(attributes.pick("gen_ai.system_instructions")).clone(),
        settings: vec![
            parameters.clone(),
            echo.clone(),
            extra,
            attributes.json("llm.invocation_parameters"),
        ],
        loses: "tools, the response schema and settings, where the integration did not log them",
        remedy: REMEDY,
    }
    .call();
    if generation.is("level", "ERROR") {
        let why = generation.text("statusMessage|status_message");
        fail(&mut call, &why.unwrap_or("the call failed".into()));
    }
    let reply = rebuild::answer(&generation["output"], parameters.text("finishReason"));
    rebuild::complete(&mut call, reply, usage(generation), REMEDY);

    call.id = generation.text("id");
    call.model = generation.text(MODEL);
    call.time = generation.time(START)?;
    call.provider = conventions::provider(&attributes).or(metadata.text("ls_provider"));
    call.prompt_version = generation.text("promptVersion|prompt_version");
    let total = generation.cost("totalCost|total_cost|calculatedTotalCost");
    call.logged_cost = total.or(generation.json("costDetails|cost_details").cost("total"));
    if let Some(reply) = &mut call.reply {
        let since_start =
            |names| milliseconds(call.time, generation.time(names).unwrap_or_default());
        reply.latency_ms = since_start("endTime|end_time");
        reply.first_token_ms = since_start("completionStartTime|completion_start_time");
        reply.model = reply.model.take().or(attributes.text("gen_ai.response.model"));
    }
    Ok(call)
}

fn usage(generation: &Value) -> Option<Usage> {
    let details = generation.json("usageDetails|usage_details|usage");
    let Some(mut usage) = rebuild::usage(&details) else {
        let input = generation.pick("inputUsage|promptTokens");
        return rebuild::usage(
            &json!({"input": input, "output": generation.pick("outputUsage|completionTokens")}),
        );
    };
    // Langfuse's own keys do not overlap, where the total bears that out: `output` lacks reasoning.
    let sum = |side: &str| {
        let keys = details.as_object().into_iter().flatten().map(|(key, _)| key);
        let is_cache = |key: &str| side == "input" && key.starts_with("cache_");
        let keys = keys.filter(|key| key.starts_with(side) || is_cache(key));
        keys.filter_map(|key| details.count(key)).fold(0, u64::saturating_add)
    };
    let (input, output) = (sum("input"), sum("output"));
    if details.has("input")
        && details.count("total").is_none_or(|total| total == input.saturating_add(output))
    {
        usage.input_tokens = usage.input_tokens.max(input);
        usage.output_tokens = usage.output_tokens.max(output);
    }
    Some(usage)
}
