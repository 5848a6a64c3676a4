//! Checking an answer against the contract in its request.
//!
//! A request that sets JSON mode, a schema or tools tells us what the application's own parser
//! expects, so this check needs no configuration and no model.
//!
//! ```
//! use valite_core::{Prompt, compliance::Contracts, prompt::Format};
//!
//! let mut prompt = Prompt::default();
//! prompt.format = Format::Json;
//! let outcome = Contracts::default().check(&prompt, &"```json\n{}\n```".into())?;
//! assert!(outcome.is_err_and(|violation| violation.repairable()));
//! # Ok::<(), valite_core::compliance::UnusableSchema>(())
//! ```

mod json;
mod openapi;
mod schema;
mod violation;

use std::{
    collections::HashMap,
    sync::{Arc, PoisonError, RwLock},
};

pub use json::{JsonAnswer, check_json, read_arguments};
pub use schema::{CompiledSchema, UnusableSchema};
pub use violation::{Violation, ViolationKind};

use crate::{
    Finish, Output, Prompt, ToolCall,
    prompt::{Format, Schema, ToolChoice},
};

/// Applications that put ids in an `enum` send a new schema with every call.
const MOST_CACHED: usize = 1024;

type Compiled = Result<Arc<CompiledSchema>, UnusableSchema>;

/// Checks answers, compiling each distinct schema once.
#[derive(Debug, Default)]
pub struct Contracts {
    compiled: RwLock<HashMap<Schema, Compiled>>,
}

impl Contracts {
    /// Whether `output` keeps to what `prompt` asks for.
    ///
    /// The outer error means that the request's own schema is at fault, and not the answer.
    pub fn check(
        &self,
        prompt: &Prompt,
        output: &Output,
    ) -> Result<Result<(), Violation>, UnusableSchema> {
        if let Err(violation) = finished(output).and_then(|()| obeys_choice(prompt, output)) {
            return Ok(Err(violation));
        }
        for call in &output.tool_calls {
            if let Err(violation) = self.check_call(prompt, call)? {
                return Ok(Err(violation));
            }
        }
        if !output.tool_calls.is_empty() || prompt.format == Format::Prose {
            return Ok(Ok(()));
        }
        let schema = prompt.format.schema().map(|schema| self.compile(schema)).transpose()?;
        Ok(check_json(&output.text, schema.as_deref()).map(drop))
    }

    /// Whether one call names a tool that `prompt` offers, with arguments that fit it.
    pub fn check_call(
        &self,
        prompt: &Prompt,
        call: &ToolCall,
    ) -> Result<Result<(), Violation>, UnusableSchema> {
        let wrong = |what: String| {
            Violation::new(ViolationKind::ToolCall, format!("`{}` {what}", call.name))
        };
        let Some(tool) = prompt.tools.iter().find(|tool| tool.name == call.name) else {
            return Ok(Err(wrong("is not a tool that was offered".into())));
        };
        let Some(parameters) = &tool.parameters else { return Ok(Ok(())) };
        let schema = self.compile(parameters)?;
        Ok(read_arguments(call)
            .map_err(|error| format!("has arguments that are not JSON: {error}"))
            .and_then(|arguments| {
                schema
                    .fit(&arguments)
                    .map_err(|why| format!("has arguments that do not fit: {why}"))
            })
            .map_err(wrong))
    }

    /// The compiled form of `schema`, from the cache where possible.
    pub(crate) fn compile(&self, schema: &Schema) -> Result<Arc<CompiledSchema>, UnusableSchema> {
        if let Some(known) =
            self.compiled.read().unwrap_or_else(PoisonError::into_inner).get(schema)
        {
            return known.clone();
        }
        let compiled = CompiledSchema::parse(schema.as_str()).map(Arc::new);
        let mut cache = self.compiled.write().unwrap_or_else(PoisonError::into_inner);
        if cache.len() >= MOST_CACHED {
            cache.clear();
        }
        cache.insert(schema.clone(), compiled.clone());
        compiled
    }
}

fn finished(output: &Output) -> Result<(), Violation> {
    let (kind, detail) = match output.finish {
        Finish::Length => {
            (ViolationKind::Truncated, "the answer reached its token limit; try a higher one")
        }
        Finish::Refusal => (ViolationKind::Refused, "the provider refused or filtered the answer"),
        _ if output.tool_calls.is_empty() && output.text.trim().is_empty() => {
            (ViolationKind::Empty, "the answer has no text and no tool call")
        }
        _ => return Ok(()),
    };
    Err(Violation::new(kind, detail))
}

fn obeys_choice(prompt: &Prompt, output: &Output) -> Result<(), Violation> {
    let calls = &output.tool_calls;
    let detail = match &prompt.tool_choice {
        ToolChoice::Forbidden if !calls.is_empty() => "the request forbids tool calls".to_owned(),
        ToolChoice::Required if calls.is_empty() => "the request requires a tool call".to_owned(),
        ToolChoice::Named(name) if calls.is_empty() || calls.iter().any(|c| c.name != *name) => {
            format!("the request requires a call to `{name}` and to no other tool")
        }
        _ => return Ok(()),
    };
    Err(Violation::new(ViolationKind::ToolCall, detail))
}
