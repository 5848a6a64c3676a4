//! Working out the body that replays a request on one model.

use std::{collections::BTreeMap, sync::Arc};

use serde_json::Value;
use valite_core::{
    Call, Prompt,
    dialect::{DialectError, Rendered},
    prompt::{Location, Part},
    provider::{Action, Change, Prepared, Request, Skip},
};

use super::{
    Api,
    draft::{Room, change},
    edit::Object,
    turn::UPLOADED,
    vendor::Vendor,
    view,
};

/// The captured headers that choose an API's version and features. No other is replayed.
const REPLAYED_HEADERS: [&str; 3] = ["anthropic-version", "anthropic-beta", "openai-beta"];

/// A model that requests are prepared for.
#[derive(Clone, Copy, Debug)]
pub struct Target<'a> {
    /// The API that it speaks.
    pub api: Api,
    /// Its id at the provider.
    pub model: &'a str,
    /// The endpoint's host, with its port if it has one. Some vendors' quirks are known by it.
    pub host: &'a str,
    /// Whether this provider served the captured call, so that the ids of uploaded files hold.
    pub same_provider: bool,
    /// A variant's parameters, merged in last. See [`edit`](super::edit()).
    pub set: &'a BTreeMap<String, Value>,
    /// The most tokens that the model can write, if that is known.
    pub max_output_tokens: Option<u64>,
}

impl Target<'_> {
    /// Works out what to send, or why the request cannot go to this model.
    ///
    /// A call in the target's own API goes out as captured, apart from the model and the fields
    /// with side effects. Any other request is translated.
    pub fn prepare(&self, request: &Request<'_>) -> Result<Prepared, Skip> {
        let (prompt, wire) = (request.prompt, self.api.wire());
        if let Some(reason) = &prompt.unreplayable {
            return Err(Skip::new(reason));
        }
        if view::has_built_in_tools(self.model) {
            return Err(Skip::new(
                "the model runs hosted tools by itself; choose one that does not",
            ));
        }
        let mut prepared = Prepared::new(Arc::clone(prompt), String::new());
        let finished =
            if let Some(call) = request.call.filter(|call| call.dialect.api() == wire.name) {
                self.check_files(prompt)?;
                prepared.headers = replayed_headers(call);
                self.finish(&call.request, false, &mut prepared)
            } else {
                let answer = request.call.map(answer_tokens).unwrap_or_default();
                let room = Room { answer, ceiling: self.max_output_tokens };
                let Rendered { body, changes } = wire.translate(prompt, self.model, room)?;
                // What a variant sets is its own choice, and no longer a change to report.
                let stands = |change: &Change| !self.set.contains_key(&change.parameter);
                prepared.changes = changes.into_iter().filter(stands).collect();
                self.finish(&body, true, &mut prepared)
            };
        finished.map_err(|_| Skip::new("its request is not a JSON object"))?;
        Ok(prepared)
    }

    fn check_files(&self, prompt: &Prompt) -> Result<(), Skip> {
        let uploaded = |part: &Part| matches!(part, Part::Attachment(file) if matches!(file.location, Location::Uploaded(_)));
        if !self.same_provider && prompt.parts().any(uploaded) {
            return Err(Skip::new(UPLOADED));
        }
        Ok(())
    }

    fn finish(
        &self,
        body: &str,
        translated: bool,
        prepared: &mut Prepared,
    ) -> Result<(), DialectError> {
        let vendor = Vendor::at(self.host);
        let (bytes, mut body) = (body.len(), Object::parse(body)?);
        for field in view::STRIPPED {
            body.remove(field);
        }
        body.remove("additionalModelRequestFields.metadata");
        vendor.forbid_storing(self.api, &mut body);
        self.route(&mut body, prepared);
        if self.api == Api::OpenAiChat {
            prepared.changes.extend(vendor.fit_chat(&mut body, translated));
        }
        body.merge(self.set);
        if self.api.wire().routed_by_url {
            // A log may have folded these into the body, and a variant may set `stream`.
            for field in ["model", "modelId", "stream"] {
                body.remove(field);
            }
        }
        prepared.body = body.write(bytes)?;
        Ok(())
    }

    /// Names the model and asks for a stream, in the way of the API.
    fn route(&self, body: &mut Object<'_>, prepared: &mut Prepared) {
        prepared.stream = self.set.get("stream").map_or(prepared.prompt.stream, |set| set == true);
        if prepared.stream && self.api == Api::Bedrock {
            prepared.stream = false;
            let how = "turned off, as Bedrock is replayed unstreamed, with no time to first token";
            prepared.changes.push(change("stream", Action::Adjusted(how.to_owned())));
        }
        if self.api.wire().routed_by_url {
            return;
        }
        body.set("model", self.model);
        // Claude on Vertex AI and Bedrock takes this in place of a header.
        body.remove("anthropic_version");
        if !prepared.stream {
            body.remove("stream_options");
            return;
        }
        body.set("stream", true);
        if self.api == Api::OpenAiChat {
            body.set("stream_options.include_usage", true);
        }
    }
}

fn replayed_headers(call: &Call) -> Vec<(String, String)> {
    let replayed = |name: &str| REPLAYED_HEADERS.iter().any(|kept| name.eq_ignore_ascii_case(kept));
    call.headers.iter().filter(|(name, _)| replayed(name)).cloned().collect()
}

/// The size of the captured answer: as billed or, where that is more, as its length suggests.
fn answer_tokens(call: &Call) -> u64 {
    const BYTES_PER_TOKEN: u64 = 4;
    call.reply.as_ref().map_or(0, |reply| {
        let billed = reply.usage.map_or(0, |usage| usage.output_tokens);
        billed.max(reply.output.text.len() as u64 / BYTES_PER_TOKEN)
    })
}
