//! Answers for people to label, on their way past privacy.

use std::collections::HashMap;

use serde::{Deserialize, Serialize};

use crate::{
    Call, Digest, Engine, Hasher, Message, Output, Prompt, Role, Timestamp,
    engine::EngineError,
    prompt::Part,
    sample::Replayable,
    store::{Document, Owner, StoreError},
    triage::callsite_name,
};

const SHEETS: &str = "label_sheets";
const PAGE: u32 = 500;

/// A prompt and its answers as a user brought them. Privacy has not seen them yet.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Example {
    /// What was asked.
    pub prompt: Prompt,
    /// One answer for a rubric, or two for the pairwise judge.
    pub answers: Vec<String>,
    /// Where it was asked.
    pub callsite: Option<String>,
    /// Whose text it is, and from when.
    pub owner: Owner,
}

/// A prompt and its answers that privacy has cleared, and that no anchor gave.
#[derive(Clone, Debug)]
pub struct Specimen {
    /// The call on whose behalf models are asked.
    pub call: Replayable,
    /// Where it was made.
    pub callsite: Option<String>,
    /// One answer for a rubric, or two for the pairwise judge.
    pub answers: Vec<Output>,
    /// The models that answered, so that their names can be hidden.
    pub authors: Vec<String>,
}

impl Specimen {
    /// Names the call and its answers, and tells nothing about them.
    pub fn key(&self) -> Digest {
        let answers = serde_json::to_vec(&self.answers).unwrap_or_default();
        Hasher::new("specimen").field(self.call.identity().0).field(answers).finish()
    }
}

#[derive(Deserialize, Serialize)]
struct Kept {
    call: String,
    identity: Digest,
    callsite: Option<String>,
    answers: Vec<Output>,
    authors: Vec<String>,
}

impl Engine {
    /// Redacts an example, or gives the reason that it may not be sent.
    pub fn clear_example(&self, example: Example) -> Result<Specimen, &'static str> {
        let Example { mut prompt, answers, callsite, owner } = example;
        let turns = prompt.messages.len();
        // As turns of one call, a value that is found in any of them is replaced in all of them.
        prompt.messages.extend(answers.into_iter().map(|text| Message::new(Role::Assistant, text)));
        let mut call = Call::from_prompt(&prompt);
        (call.callsite, call.tenant, call.time) = (callsite.clone(), owner.tenant, owner.time);
        let (identity, name) = (call.identity(&prompt), callsite_name(&call, &prompt));

        let now = Timestamp::now();
        let cleared = self.privacy().clear(call, now).map_err(|blocked| blocked.reason())?;
        let (mut prompt, mut call) = (cleared.prompt(), cleared.into_call());
        let parts = prompt.messages.split_off(turns).into_iter().flat_map(|turn| turn.parts);
        let answers = parts.filter_map(|part| match part {
            Part::Text(text) => Some(Output::from(text)),
            _ => None,
        });
        call.request = Call::from_prompt(&prompt).request;
        let call = self.readmit(call, identity, [name.as_str()].into_iter(), now)?;
        Ok(Specimen { call, callsite, answers: answers.collect(), authors: Vec::new() })
    }

    /// Keeps the rows of a sheet, so that nothing a spreadsheet does to their text can matter.
    pub async fn keep_specimens(&self, specimens: &[Specimen]) -> Result<(), EngineError> {
        let mut documents = Vec::with_capacity(specimens.len());
        for specimen in specimens {
            let Specimen { call, callsite, answers, authors } = specimen.clone();
            let (identity, owner, call) =
                (call.identity(), call.owner(), call.to_call().to_stored());
            let callsite = callsite.map(|name| self.privacy().redact_text(&name).into_owned());
            let kept = Kept { call, identity, callsite, answers, authors };
            let body = serde_json::to_string(&kept).map_err(StoreError::from)?;
            documents.push(Document { key: specimen.key(), owner, body: Some(body) });
        }
        Ok(self.store().extend(SHEETS, &documents).await?)
    }

    /// The kept rows whose keys are `wanted`, each under today's policies and anchors: the
    /// specimen, or the reason that it may no longer be sent.
    pub async fn kept_specimens(
        &self,
        wanted: impl Fn(&Digest) -> bool + Send,
    ) -> Result<HashMap<Digest, Result<Specimen, &'static str>>, EngineError> {
        let (mut found, mut after) = (HashMap::new(), 0);
        loop {
            let page = self.store().page(SHEETS, after, PAGE).await?;
            let Some((last, _)) = page.last() else { return Ok(found) };
            after = *last;
            for (_, Document { key, body, .. }) in page {
                if wanted(&key) {
                    found.insert(key, body.map_or(Ok(Err("purged")), |body| self.revive(&body))?);
                }
            }
        }
    }

    fn revive(&self, body: &str) -> Result<Result<Specimen, &'static str>, StoreError> {
        let Kept { call, identity, callsite, answers, authors } = serde_json::from_str(body)?;
        let call = Call::from_stored(&call, self.parts.dialects)
            .map_err(|error| StoreError::Unreadable(error.to_string()))?;
        let call = self.readmit(call, identity, callsite.as_deref().into_iter(), Timestamp::now());
        Ok(call.map(|call| Specimen { call, callsite, answers, authors }))
    }
}
