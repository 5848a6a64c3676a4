//! Lines of OpenAI fine-tuning files: a conversation whose last assistant turn is the answer.

use serde_json::Value;
use valite_core::{Call, call::Fidelity};

use crate::{
    dialect::Api,
    import::{fields::Fields, rebuild, secrets},
};

/// Other fields are the dataset's own notes, which an API would refuse.
const SENT: &str = "model messages tools tool_choice parallel_tool_calls functions function_call \
    response_format temperature top_p max_tokens max_completion_tokens stop seed";

pub(super) fn call(mut line: Value) -> Result<Call, String> {
    let (tenant, time) = (line.tenant()?, line.time("time")?);
    let fields = line.as_object_mut().ok_or("it is not a JSON object")?;
    fields.retain(|name, _| SENT.split(' ').any(|sent| sent == name));
    let messages = line["messages"].as_array_mut().ok_or("`messages` is not a list")?;
    for message in messages.iter_mut().filter_map(Value::as_object_mut) {
        message.shift_remove("weight");
    }
    let last = messages.iter().rposition(|message| message.is("role", "assistant"));
    let answer = last.and_then(|last| messages.drain(last..).next());

    let mut call = Call::new(Api::OpenAiChat.dialect(), secrets::clean_body(line.to_string()));
    call.reply = answer.and_then(|answer| rebuild::answer(&answer, None));
    call.fidelity = Fidelity::Reconstructed("a fine-tuning file has no model or settings".into());
    (call.tenant, call.time) = (tenant, time);
    Ok(call)
}
