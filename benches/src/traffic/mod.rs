//! Made-up calls. The same number always gives the same call.

mod prose;

use std::hash::{DefaultHasher, Hash, Hasher};

use serde_json::{Value, json};
use valite_core::Timestamp;

pub use prose::prose;

/// A grader that fails a few answers in a hundred, so that reports have losses to show.
pub const GRADER: &str = "regex:the";

const ANSWER_BYTES: usize = 400;

/// What the calls are like.
#[derive(Clone, Copy, Debug)]
pub struct Traffic {
    /// How many callsites share them. Every other one has a JSON schema.
    pub callsites: usize,
    /// How many tenants share them.
    pub tenants: usize,
    /// The size of the user's message.
    pub prompt_bytes: usize,
    /// The size of the answer.
    pub answer_bytes: usize,
}

impl Traffic {
    /// Calls of about 2 kB, at two callsites, with no tenant.
    pub const USUAL: Self =
        Self { callsites: 2, tenants: 0, prompt_bytes: 1000, answer_bytes: ANSWER_BYTES };

    /// The call with this number.
    pub fn exchange(self, number: usize) -> Exchange {
        let (seed, site) = (number as u64, number % self.callsites);
        let structured = site % 2 == 1;
        Exchange {
            id: format!("{number:016x}"),
            callsite: format!("support.task{site}"),
            tenant: (number / self.callsites).checked_rem(self.tenants).map(|it| format!("t{it}")),
            time: Timestamp::constant(1_796_119_200, 0) + std::time::Duration::from_millis(seed),
            question: prose(seed, self.prompt_bytes),
            answer: answer(!seed, self.answer_bytes, structured),
            structured,
        }
    }
}

/// One call to the model `big`, before any log gives it a format.
#[derive(Clone, Debug)]
pub struct Exchange {
    /// Its id.
    pub id: String,
    /// Its callsite.
    pub callsite: String,
    /// Its tenant.
    pub tenant: Option<String>,
    /// When it began.
    pub time: Timestamp,
    /// The user's message.
    pub question: String,
    /// The model's answer.
    pub answer: String,
    structured: bool,
}

impl Exchange {
    /// The system prompt of every call.
    pub const INSTRUCTIONS: &str = "Summarise the ticket for an agent.";

    /// Its messages, as OpenAI Chat has them.
    pub fn messages(&self) -> Value {
        json!([
            {"role": "system", "content": Self::INSTRUCTIONS},
            {"role": "user", "content": self.question},
        ])
    }

    /// The body that was sent.
    pub fn request(&self) -> Value {
        let mut request = json!({"model": "big", "messages": self.messages()});
        if self.structured {
            let properties = json!({"summary": {"type": "string"}});
            let schema =
                json!({"type": "object", "properties": properties, "required": ["summary"]});
            request["response_format"] =
                json!({"type": "json_schema", "json_schema": {"name": "ticket", "schema": schema}});
        }
        request
    }

    /// The body that came back.
    pub fn response(&self) -> Value {
        completion(&self.answer, self.question.len())
    }

    /// The call as a native capture.
    pub fn capture(&self) -> Value {
        let mut capture = json!({
            "id": self.id, "callsite": self.callsite, "tenant": self.tenant, "time": self.time,
            "latency_ms": 300 + self.answer.len(),
        });
        // The macro would copy these.
        (capture["request"], capture["response"]) = (self.request(), self.response());
        capture
    }
}

/// What a model of the same quality as the captured one says to the body of a request.
pub fn fresh_answer(request: &str, structured: bool) -> String {
    let mut hasher = DefaultHasher::new();
    request.hash(&mut hasher);
    answer(hasher.finish(), ANSWER_BYTES, structured)
}

/// The body of a reply in OpenAI Chat.
pub fn completion(answer: &str, prompt_bytes: usize) -> Value {
    json!({
        "choices": [{"message": {"role": "assistant", "content": answer}, "finish_reason": "stop"}],
        "usage": {"prompt_tokens": prompt_bytes / 4, "completion_tokens": answer.len() / 4},
    })
}

fn answer(seed: u64, bytes: usize, structured: bool) -> String {
    let text = prose(seed, bytes);
    if structured { json!({"summary": text}).to_string() } else { text }
}
