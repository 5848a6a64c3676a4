//! The pairwise and rubric judges, against scripted models.
#![cfg(test)]

mod blinding;
mod pairwise;
mod replies;
mod rubric;

use std::sync::Mutex;

use valite_core::{
    Message, Output, Prompt, Reply, Role, async_trait,
    provider::{Ask, ProviderError},
};
use valite_judge::Pair;

type Script = dyn Fn(&Prompt, u32) -> Result<Output, ProviderError> + Send + Sync;

/// A model that replies by a script, and keeps what it was asked.
struct Scripted {
    script: Box<Script>,
    asked: Mutex<Vec<Prompt>>,
}

impl Scripted {
    fn new(
        script: impl Fn(&Prompt, u32) -> Result<Output, ProviderError> + Send + Sync + 'static,
    ) -> Self {
        Self { script: Box::new(script), asked: Mutex::default() }
    }

    fn saying(reply: impl Into<Output>) -> Self {
        let reply = reply.into();
        Self::new(move |_, _| Ok(reply.clone()))
    }

    fn asked(&self) -> Vec<Prompt> {
        self.asked.lock().unwrap().clone()
    }

    fn pair<'a>(&'a self, prompt: &'a Prompt, a: &'a Output, b: &'a Output) -> Pair<'a> {
        let mut pair = Pair::new(prompt, a, b);
        pair.models = self;
        pair
    }
}

#[async_trait]
impl Ask for Scripted {
    async fn ask(&self, _: &str, prompt: Prompt, draw: u32) -> Result<Reply, ProviderError> {
        let output = (self.script)(&prompt, draw);
        self.asked.lock().unwrap().push(prompt);
        output.map(Reply::new)
    }
}

fn asking(question: &str) -> Prompt {
    Prompt::new([Message::new(Role::User, question)])
}
