use serde::Deserialize;
use valite_core::{Finish, Reply, ToolCall, dialect::DialectError};

use super::view::{Call, Function};
use crate::dialect::{
    json::{self, List, Raw, Text, TextOr},
    openai::usage::Billed,
    read,
};

/// A whole response, or one chunk of a stream.
#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
struct Completion<'a> {
    id: Text<'a>,
    model: Text<'a>,
    service_tier: Text<'a>,
    choices: List<Choice<'a>>,
    usage: Option<Billed<'a>>,
    x_groq: Raw<'a>,
    error: Raw<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
struct Choice<'a> {
    index: Raw<'a>,
    message: Option<Said<'a>>,
    delta: Option<Said<'a>>,
    finish_reason: Text<'a>,
    error: Raw<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
struct Said<'a> {
    content: List<TextOr<'a, Block<'a>>>,
    refusal: Text<'a>,
    reasoning: Raw<'a>,
    reasoning_content: Raw<'a>,
    tool_calls: List<Call<'a>>,
    function_call: Option<Function<'a>>,
}

#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
struct Block<'a> {
    r#type: Text<'a>,
    text: Text<'a>,
}

pub(super) fn body(response: &str) -> Result<Reply, DialectError> {
    let completion: Completion<'_> = json::parse(response, "the response")?;
    let mut answer = Answer::default();
    answer.add(completion, false)?;
    if !answer.begun {
        return Err(read::no_answer("choices"));
    }
    Ok(answer.reply())
}

pub(super) fn stream(events: &[&str]) -> Result<Reply, DialectError> {
    let mut answer = Answer::default();
    for event in events.iter().take_while(|event| **event != read::DONE) {
        answer.add(json::parse(event, "an event")?, true)?;
    }
    let ended = answer.finish.is_some() || events.contains(&read::DONE);
    if !(answer.begun && ended) {
        return Err(read::unfinished());
    }
    Ok(answer.reply())
}

pub(super) fn shows_first_token(event: &str) -> bool {
    let chunk: Completion<'_> = serde_json::from_str(event).unwrap_or_default();
    chunk.choices.into_iter().filter_map(|choice| choice.delta).any(|said| {
        said.content.0.iter().any(|block| !matches!(block, TextOr::Text(text) if text.is_empty()))
            || !(said.reasoning.is_blank() && said.reasoning_content.is_blank())
            || !(said.refusal.is_empty() && said.tool_calls.0.is_empty())
            || said.function_call.as_ref().is_some_and(Function::is_present)
    })
}

/// The first choice, as it builds up.
#[derive(Default)]
struct Answer<'a> {
    reply: Reply,
    /// The index and id by which a stream knows each tool call.
    calls: Vec<(u64, Text<'a>)>,
    begun: bool,
    refused: bool,
    finish: Option<Finish>,
}

impl<'a> Answer<'a> {
    fn add(&mut self, completion: Completion<'a>, streamed: bool) -> Result<(), DialectError> {
        read::check(completion.error)?;
        let reply = &mut self.reply;
        reply.id = reply.id.take().or_else(|| completion.id.non_empty());
        reply.model = reply.model.take().or_else(|| completion.model.non_empty());
        if !completion.service_tier.is_empty() {
            reply.service_tier = read::tier(&completion.service_tier);
        }
        let groq = || completion.x_groq.get("usage").parse("usage").ok().flatten();
        if let Some(billed) = completion.usage.or_else(groq) {
            billed.record(reply);
        }
        let mut choices = completion.choices.into_iter();
        let Some(choice) = choices.find(|choice| !streamed || choice.index.count() == 0) else {
            return Ok(());
        };
        read::check(choice.error)?;
        self.finish = finish(&choice.finish_reason)?.or(self.finish);
        self.begun |= self.finish.is_some();
        // Some vendors repeat the whole message beside each delta.
        let said = if streamed { choice.delta.or(choice.message) } else { choice.message };
        if let Some(said) = said {
            self.begun = true;
            self.hear(said, streamed);
        }
        Ok(())
    }

    fn hear(&mut self, said: Said<'a>, streamed: bool) {
        self.refused |= !said.refusal.is_empty();
        for block in said.content {
            match block {
                TextOr::Object(block) if &*block.r#type != "text" => {}
                TextOr::Text(text) | TextOr::Object(Block { text, .. }) => {
                    read::append(&mut self.reply.output.text, text);
                }
            }
        }
        let mut calls = said.tool_calls.0;
        if calls.is_empty() && said.function_call.as_ref().is_some_and(Function::is_present) {
            calls.push(Call { function: said.function_call, ..Call::default() });
        }
        for Call { index, id, function, custom } in calls {
            let Function { name, arguments } =
                function.filter(Function::is_present).or(custom).unwrap_or_default();
            // Some vendors give every call the index 0, and tell them apart by id.
            let same = |(at, known): &(u64, Text<'_>)| {
                streamed && *at == index.count() && (id.is_empty() || id == *known)
            };
            let calls = &mut self.reply.output.tool_calls;
            if let Some(call) = self.calls.iter().rposition(same).and_then(|at| calls.get_mut(at)) {
                if call.name.is_empty() {
                    call.name = name.into_string();
                }
                call.arguments += &arguments.text_or_json();
            } else {
                calls.push(ToolCall {
                    name: name.into_string(),
                    arguments: arguments.text_or_json(),
                });
                self.calls.push((index.count(), id));
            }
        }
    }

    fn reply(mut self) -> Reply {
        let output = &mut self.reply.output;
        if let Some(thinking) = output.text.trim_start().strip_prefix("<think>") {
            // A block that never closes is reasoning that ran out of tokens.
            let (_, answer) = thinking.split_once("</think>").unwrap_or_default();
            output.text = answer.trim_start().to_owned();
        }

        read::finish(
            output,
            if self.refused { Finish::Refusal } else { self.finish.unwrap_or(Finish::Other) },
        );
        self.reply
    }
}

fn finish(reason: &str) -> Result<Option<Finish>, DialectError> {
    Ok(Some(match reason {
        "" => return Ok(None),
        "error" | "insufficient_system_resource" => return Err(read::stopped_by(reason)),
        "stop" | "eos" | "end_turn" | "stop_sequence" | "tool_calls" | "function_call" => {
            Finish::Stop
        }
        "length" | "model_length" | "max_tokens" => Finish::Length,
        "content_filter" | "refusal" => Finish::Refusal,
        _ => Finish::Other,
    }))
}
