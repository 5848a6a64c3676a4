use serde::Deserialize;
use valite_core::{Finish, Reply, dialect::DialectError};

use crate::dialect::{
    json::{self, List, Raw, Text},
    openai::usage::Billed,
    read, view,
};

#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
struct Response<'a> {
    id: Text<'a>,
    model: Text<'a>,
    status: Text<'a>,
    service_tier: Text<'a>,
    incomplete_details: Raw<'a>,
    output: Option<Vec<Item<'a>>>,
    usage: Option<Billed<'a>>,
    error: Raw<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
struct Item<'a> {
    r#type: Text<'a>,
    content: List<Block<'a>>,
    name: Text<'a>,
    #[serde(alias = "input")]
    arguments: Raw<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
struct Block<'a> {
    r#type: Text<'a>,
    text: Text<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
struct Event<'a> {
    r#type: Text<'a>,
    response: Raw<'a>,
    item: Raw<'a>,
    delta: Raw<'a>,
    error: Raw<'a>,
}

pub(super) fn body(response: &str) -> Result<Reply, DialectError> {
    json::parse::<Response<'_>>(response, "the response")?.reply()
}

pub(super) fn stream(events: &[&str]) -> Result<Reply, DialectError> {
    let (mut items, mut text) = (Vec::new(), String::new());
    for data in events.iter().take_while(|event| **event != read::DONE) {
        let event: Event<'_> = json::parse(data, "an event")?;
        read::check(event.error)?;
        match &*event.r#type {
            "error" => read::check(json::parse(data, "an event")?)?,
            "response.output_text.delta" => read::append(&mut text, event.delta.text()),
            "response.output_item.done" => items.push(event.item.parse("item")?),
            "response.completed" | "response.incomplete" | "response.failed" | "response.done" => {
                let mut response: Response<'_> = event.response.parse("response")?;
                // Some servers do not repeat the output in the last event, or even in items.
                let output = response.output.get_or_insert_default();
                if output.is_empty() {
                    *output = items;
                }
                let mut reply = response.reply()?;
                if reply.output.text.is_empty() {
                    reply.output.text = text;
                }
                return Ok(reply);
            }
            _ => {}
        }
    }
    Err(read::unfinished())
}

pub(super) fn shows_first_token(event: &str) -> bool {
    serde_json::from_str::<Event<'_>>(event).is_ok_and(|event| !event.delta.is_blank())
}

impl Response<'_> {
    fn reply(self) -> Result<Reply, DialectError> {
        read::check(self.error)?;
        let mut finish = match (&*self.status, &*self.incomplete_details.get("reason").text()) {
            ("failed" | "cancelled", _) => return Err(read::stopped_by(&self.status)),
            ("completed" | "", _) => Finish::Stop,
            (_, "max_output_tokens" | "max_tokens") => Finish::Length,
            (_, "content_filter") => Finish::Refusal,
            _ => Finish::Other,
        };
        let mut reply = Reply::default();
        let output = &mut reply.output;
        for item in self.output.ok_or_else(|| read::no_answer("output"))? {
            match &*item.r#type {
                "message" => {
                    for block in item.content {
                        match &*block.r#type {
                            "output_text" | "text" => read::append(&mut output.text, block.text),
                            "refusal" => finish = Finish::Refusal,
                            _ => {}
                        }
                    }
                }
                "function_call" | "custom_tool_call" => {
                    output.tool_calls.push(view::tool_call(item.name, item.arguments));
                }

                _ => {}
            }
        }
        read::finish(output, finish);
        reply.id = self.id.non_empty();
        reply.model = self.model.non_empty();
        reply.service_tier = read::tier(&self.service_tier);
        if let Some(billed) = self.usage {
            billed.record(&mut reply);
        }
        Ok(reply)
    }
}
