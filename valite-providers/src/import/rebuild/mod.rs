//! Makes a call of what a tracing tool logged in place of the bodies.
//!
//! Every tool and framework has its own spelling of messages, tools and settings, and any of them
//! can turn up in any log. So they are all read here, by shape, and written as OpenAI Chat.

mod answer;
mod messages;
mod settings;

use serde_json::{Map, Value};
use valite_core::{Call, Output, Reply, Usage, call::Fidelity};

use self::messages::Conversation;
pub(super) use self::{
    answer::{answer, usage},
    messages::is_parts,
};
use super::{
    exchange::Exchange,
    fields::{Fields, decoded, items},
    secrets,
};
use crate::dialect::Api;

/// What logging tools leave where they cut or mask content, and how to stop them.
const MARKS: [(&str, &str); 7] = [
    ("redacted-by-litellm", "LiteLLM masked the messages; unset `turn_off_message_logging`"),
    ("(litellm_truncated", "LiteLLM cut a long string; raise `MAX_STRING_LENGTH_PROMPT_IN_DB`"),
    ("[base64_data truncated", "LiteLLM cut an attachment; raise `MAX_BASE64_LENGTH_FOR_LOGGING`"),
    ("REDACTED_BY_LITELM", "LiteLLM masked a key-like field; use a logging callback's payloads"),
    ("__REDACTED__", "OpenInference hid content; unset the `OPENINFERENCE_HIDE_*` variables"),
    ("@@@langfuseMedia:", "Langfuse keeps attachments apart from its exports; capture natively"),
    ("<truncated due to size", "Langfuse cut the content; raise `LANGFUSE_MAX_EVENT_SIZE_BYTES`"),
];

const LOST_TOOLS: &str = "the answer calls a tool whose definition was not logged; \
    log the tools, in `gen_ai.tool.definitions` or with the input";

/// A call as a tracing tool describes it.
#[derive(Default)]
pub(super) struct Logged {
    pub(super) model: Option<String>,
    /// Messages, a prompt, or a whole request in some framework's shape.
    pub(super) input: Value,
    /// Instructions that are logged apart from the messages.
    pub(super) system: Value,
    /// Objects that may hold settings and tools, the most trusted first.
    pub(super) settings: Vec<Value>,
    /// What this log is known to lose.
    pub(super) loses: &'static str,
    /// How to make this log record content.
    pub(super) remedy: &'static str,
}

impl Logged {
    /// The call, with no answer yet.
    pub(super) fn call(self) -> Call {
        let input = decoded(&self.input);
        let config = input.json("config|generationConfig|generation_config");
        let sources: Vec<_> = [&*input, &config].into_iter().chain(&self.settings).collect();

        let mut conversation = Conversation::default();
        let system = sources[..2].iter().map(|source| source.pick(messages::INSTRUCTIONS));
        conversation.instruct(system.chain([&self.system]).find(|system| !system.is_null()));
        conversation.read(&self.input, messages::MAX_WRAPPERS);
        let (messages, found_tools, mut gap) = conversation.finish();
        let is_empty = messages.is_empty();

        let mut body = Map::new();
        let model = self.model.or_else(|| input.text("model"));
        body.extend(model.map(|model| ("model".into(), model.into())));
        body.insert("messages".into(), messages.into());
        let listed = sources.iter().map(|source| source.json("tools|functions"));
        let listed = listed.into_iter().find(Value::is_array).unwrap_or(found_tools.into());
        gap = gap.or(settings::write(&mut body, &sources, items(&listed)).err());

        let request = secrets::clean_body(Value::Object(body).to_string());
        let mut call = Call::new(Api::OpenAiChat.dialect(), request);
        call.fidelity = match gap {
            _ if is_empty => lacking("the prompt was not logged", self.remedy),
            Some(gap) => Fidelity::NotReplayable(gap.into()),
            None => Fidelity::Reconstructed(self.loses.into()),
        };
        call
    }
}

/// A logged request as it is, if it is the body of a known API rather than a framework's object.
pub(super) fn verbatim(request: &Value, api: Option<Api>, response: Option<&str>) -> Option<Call> {
    let request = request.is_object().then(|| request.to_string())?;
    let api = api.or_else(|| Api::detect(None, &request, response));
    let call = Exchange { api, request: &request, ..Exchange::default() }.call()?;
    call.prompt().is_ok_and(|prompt| !prompt.messages.is_empty()).then_some(call)
}

/// Gives a call that did not fail its answer, and marks it if the log cut or masked content.
///
/// `usage` is the log's own count. Without an answer it is kept all the same, as spend.
pub(super) fn complete(call: &mut Call, reply: Option<Reply>, usage: Option<Usage>, remedy: &str) {
    if call.error.is_none() {
        if reply.is_none() && usage.is_some() && is_replayable(call) {
            call.fidelity = lacking("the answer was not logged", remedy);
        }
        call.reply = reply.or_else(|| usage.map(|_| Reply::new(Output::default())));
    }
    if let Some(reply) = &mut call.reply {
        reply.usage = reply.usage.or(usage);
    }
    // No model could give that answer again, and each would be blamed for it.
    let calls_tools = call.output().is_some_and(|output| !output.tool_calls.is_empty());
    let is_rebuilt = matches!(call.fidelity, Fidelity::Reconstructed(_));
    if calls_tools && is_rebuilt && call.prompt().is_ok_and(|prompt| prompt.tools.is_empty()) {
        call.fidelity = Fidelity::NotReplayable(LOST_TOOLS.into());
    }
    let output = call.output().into_iter().flat_map(|output| {
        output.tool_calls.iter().map(|tool| &tool.arguments).chain([&output.text])
    });
    let mark = output
        .chain([&call.request])
        .find_map(|text| MARKS.iter().find(|(mark, _)| text.contains(mark)));
    if let Some((_, why)) = mark {
        call.fidelity = Fidelity::NotReplayable((*why).into());
    }
}

pub(super) fn is_replayable(call: &Call) -> bool {
    !matches!(call.fidelity, Fidelity::NotReplayable(_))
}

fn lacking(what: &str, remedy: &str) -> Fidelity {
    Fidelity::NotReplayable(format!("{what}; {remedy}"))
}
