//! The calls in the logs, one at a time, in terms that every API shares.

use std::collections::BTreeMap;

use serde::Serialize;

use crate::{
    Call, Engine, Filter, Message, Money, Output, Prompt, Timestamp, Usage, Warning,
    call::Fidelity,
    engine::{Captured, EngineError, Scan},
    prompt::PlainMessage,
};

/// Which text a [`Listing`] shows.
#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub enum Text {
    /// What the logs hold. It is for their owner's eyes, and must not be stored or sent.
    AsCaptured,
    /// What a model would be sent. Calls that privacy holds back are left out.
    Redacted,
}

/// One call of a [`Listing`].
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct ListedCall {
    /// The log's own id.
    pub id: Option<String>,
    /// Its callsite.
    pub callsite: String,
    /// The API that the request is written in.
    pub api: &'static str,
    /// The model asked for.
    pub model: Option<String>,
    /// The model that says it answered.
    pub response_model: Option<String>,
    /// When it began.
    pub time: Option<Timestamp>,
    /// Whose data it is.
    pub tenant: Option<String>,
    /// The conversation that it is part of.
    pub conversation: Option<String>,
    /// What was asked.
    pub messages: Vec<PlainMessage<'static>>,
    /// The answer.
    pub output: Option<Output>,
    /// Why it failed, if it did.
    pub error: Option<String>,
    /// The tokens billed.
    pub usage: Option<Usage>,
    /// How long it took.
    pub latency_ms: Option<f64>,
    /// What it cost.
    pub cost_usd: Option<Money>,
    /// How faithfully the log kept the request.
    pub fidelity: Fidelity,
    /// What to know of this call.
    pub warnings: Vec<Warning>,
}

/// A pass over the logs that describes each call.
#[derive(Debug)]
pub struct Listing<'a> {
    engine: &'a Engine,
    scan: Scan<'a>,
    text: Text,
    blocked: BTreeMap<&'static str, (u64, String)>,
}

impl Engine {
    /// Lists the calls that pass `filter`.
    pub fn list_calls<'a>(&'a self, filter: &'a Filter, text: Text) -> Listing<'a> {
        Listing { engine: self, scan: self.calls(filter), text, blocked: BTreeMap::new() }
    }
}

impl Listing<'_> {
    /// The next call, or `None` at the end.
    pub async fn next(&mut self) -> Result<Option<ListedCall>, EngineError> {
        while let Some(Captured { call, prompt, callsite, .. }) = self.scan.next().await? {
            let cost = self.engine.pricing().captured_cost(&call, &prompt);
            if self.text == Text::AsCaptured {
                return Ok(Some(ListedCall::new(call, prompt, callsite, cost)));
            }
            match self.engine.privacy().clear_quoted(call, Timestamp::now()) {
                Ok((call, quoter)) => {
                    let callsite = quoter.quote(&callsite).text;
                    return Ok(Some(ListedCall::new(
                        call.call().clone(),
                        call.prompt(),
                        callsite,
                        cost,
                    )));
                }
                Err(why) => {
                    self.blocked.entry(why.reason()).or_insert_with(|| (0, why.to_string())).0 += 1;
                }
            }
        }
        Ok(None)
    }

    /// What to know of the calls that were not listed, and of the prices.
    pub fn warnings(&self) -> Vec<Warning> {
        let blocked = self.blocked.iter().map(|(reason, (calls, fix))| {
            Warning::new(
                "blocked_calls",
                format!("{calls} call(s) are held back ({reason}):\n{fix}"),
            )
        });
        let unreadable = self.scan.warnings().into_iter();
        unreadable.chain(blocked).chain(self.engine.pricing().warnings()).collect()
    }
}

impl ListedCall {
    fn new(call: Call, prompt: Prompt, callsite: String, cost_usd: Option<Money>) -> Self {
        let owned = |message: &Message| PlainMessage {
            role: message.role,
            text: message.text().into_owned().into(),
        };
        let mut warnings = Vec::new();
        if cost_usd.is_none() && call.reply.is_some() {
            warnings.push(Warning::new("unpriced", "it has no price or no token counts"));
        }
        warnings.extend(prompt.unreplayable.map(|why| Warning::new("not_replayable", why)));
        let reply = call.reply.as_ref();
        Self {
            id: call.id,
            callsite,
            api: call.dialect.api(),
            model: prompt.model,
            response_model: reply.and_then(|reply| reply.model.clone()),
            time: call.time,
            tenant: call.tenant,
            conversation: call.conversation,
            messages: prompt.messages.iter().map(owned).collect(),
            error: call.error,
            usage: reply.and_then(|reply| reply.usage),
            latency_ms: reply.and_then(|reply| reply.latency_ms),
            output: call.reply.map(|reply| reply.output),
            cost_usd,
            fidelity: call.fidelity,
            warnings,
        }
    }
}
