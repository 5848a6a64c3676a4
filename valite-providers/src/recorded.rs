//! A provider that answers from a recording, for demos and tests.

use std::{collections::HashMap, sync::Arc};

use async_trait::async_trait;
use valite_core::{
    Call, Hasher, Prompt, Provider, Reply,
    provider::{Fault, ModelInfo, Prepared, ProviderError, Request, Skip},
};

/// Answers at once with recorded replies, their latencies included, and uses no network.
///
/// A request gets the reply of the exchange that has its call's id, or else its messages.
#[derive(Debug)]
pub struct Recorded {
    info: ModelInfo,
    replies: HashMap<String, Arc<Reply>>,
}

impl Recorded {
    /// A model called `info` that has had these `exchanges`. Those without a reply are left out.
    pub fn new(info: ModelInfo, exchanges: impl IntoIterator<Item = Call>) -> Self {
        let mut replies = HashMap::new();
        for mut call in exchanges {
            let Some(reply) = call.reply.take().map(Arc::new) else { continue };
            for key in keys(call.id.as_deref(), call.prompt().ok().as_ref()) {
                replies.entry(key).or_insert_with(|| Arc::clone(&reply));
            }
        }
        Self { info, replies }
    }
}

/// The names of an exchange, the most exact first. Two logs may use one id for different calls.
fn keys(id: Option<&str>, prompt: Option<&Prompt>) -> Vec<String> {
    let messages = prompt.map(|prompt| {
        let json = serde_json::to_vec(&prompt.messages).unwrap_or_default();
        Hasher::new("recorded").field(json).finish()
    });
    let both = id.zip(messages).map(|(id, messages)| format!("{messages} {id}"));
    let id = id.map(|id| format!("id {id}"));
    [both, id, messages.map(|messages| messages.to_string())].into_iter().flatten().collect()
}

#[async_trait]
impl Provider for Recorded {
    fn info(&self) -> &ModelInfo {
        &self.info
    }

    fn prepare(&self, request: &Request<'_>) -> Result<Prepared, Skip> {
        let mut keys = keys(request.call.and_then(|call| call.id.as_deref()), Some(request.prompt));
        let known = keys.iter().position(|key| self.replies.contains_key(key));
        let key = keys.swap_remove(known.unwrap_or_default());
        Ok(Prepared::new(Arc::clone(request.prompt), serde_json::Value::from(key).to_string()))
    }

    async fn send(&self, request: &Prepared) -> Result<Reply, ProviderError> {
        let key: String = serde_json::from_str(&request.body).unwrap_or_default();
        self.replies.get(&key).map(|reply| Reply::clone(reply)).ok_or_else(|| {
            // A gap in the recording says nothing about the model, so it is no loss.
            let name = &self.info.name;
            ProviderError::new(
                Fault::Outage,
                format!("`{name}` has no recorded reply to this call"),
            )
        })
    }
}
