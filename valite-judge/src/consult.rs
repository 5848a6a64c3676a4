//! Putting a question to a model, and getting an answer that can be read.

use std::sync::atomic::{AtomicBool, Ordering};

use valite_core::{
    Message, Output, Prompt, Reply,
    prompt::{Format, Schema},
    provider::{Ask, Fault, ProviderError},
};

/// An unreadable reply is drawn once more.
const DRAWS: u32 = 2;

/// How many characters of an unreadable reply an error shows.
const SHOWN: usize = 120;

/// A model that is asked for structured output for as long as it takes such requests.
#[derive(Debug)]
pub(crate) struct Consultant {
    pub(crate) model: String,
    format: Format,
    needs_plain_words: AtomicBool,
}

/// Why a consultation came to nothing.
#[derive(Debug, thiserror::Error)]
pub(crate) enum NoOpinion {
    #[error("the judge `{0}` gave no reply: {1}")]
    Unanswered(String, ProviderError),
    #[error("the judge `{0}` gave two unreadable replies; the second began {1:?}")]
    Unreadable(String, String),
}

impl Consultant {
    pub(crate) fn new(model: &str, name: &str, schema: &str) -> Self {
        let (name, schema) = (Some(name.to_owned()), Schema::new(schema));
        let format = Format::Schema { name, schema, strict: true };
        Self { model: model.to_owned(), format, needs_plain_words: AtomicBool::new(false) }
    }

    /// Asks, and reads the reply. The messages must describe the form of reply in words too.
    pub(crate) async fn consult<T>(
        &self,
        models: &dyn Ask,
        messages: impl Fn() -> [Message; 2],
        read: impl Fn(&Output) -> Option<T>,
    ) -> Result<T, NoOpinion> {
        let mut began = String::new();
        for draw in 0..DRAWS {
            let reply = self.ask(models, &messages, draw).await;
            let output =
                reply.map_err(|why| NoOpinion::Unanswered(self.model.clone(), why))?.output;
            match read(&output) {
                Some(opinion) => return Ok(opinion),
                None => began = output.text.chars().take(SHOWN).collect(),
            }
        }
        Err(NoOpinion::Unreadable(self.model.clone(), began))
    }

    async fn ask(
        &self,
        models: &dyn Ask,
        messages: impl Fn() -> [Message; 2],
        draw: u32,
    ) -> Result<Reply, ProviderError> {
        let prompt = |format| {
            let mut prompt = Prompt::new(messages());
            prompt.format = format;
            prompt.settings.temperature = Some(0.0);
            prompt
        };
        if !self.needs_plain_words.load(Ordering::Relaxed) {
            match models.ask(&self.model, prompt(self.format.clone()), draw).await {
                Err(error) if error.fault == Fault::Rejected => {}
                outcome => return outcome,
            }
        }
        let reply = models.ask(&self.model, prompt(Format::Prose), draw).await?;
        // Only now is the schema known to be the cause, and not the length of one conversation.
        self.needs_plain_words.store(true, Ordering::Relaxed);
        Ok(reply)
    }
}
