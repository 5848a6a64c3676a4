//! Turning a written case into an item.

use serde_json::Value;

use super::{Class, Expected, Label, Reason, Scope, load::StoredItem};
use crate::{
    Call, Engine, Hasher, Prompt, SetupError, Timestamp, Warning,
    grader::GraderSpec,
    privacy::{Blocked, Cleared, Quoter},
};

/// A golden or adversarial case as its author wrote it. Privacy has not seen it yet.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct WrittenCase {
    /// Its class.
    pub class: Class,
    /// The request, with the expected answer as its reply. The case's id, tenant, callsite, time,
    /// prompt version and place in a file are the call's.
    pub call: Call,
    /// What its answer is held to.
    pub expected: Expected,
    /// The job that it is an instance of.
    pub task: Option<String>,
    /// Whether it was made up, and not drawn from real use.
    pub synthetic: bool,
}

impl WrittenCase {
    /// A case that asks this, and expects only an answer that keeps to the request's contract.
    pub fn new(class: Class, call: Call) -> Self {
        Self { class, call, expected: Expected::default(), task: None, synthetic: false }
    }
}

impl Engine {
    /// Checks a case and redacts it. Its faults are errors, whether or not privacy admits it.
    pub(super) fn written_item(
        &self,
        case: WrittenCase,
        now: Timestamp,
    ) -> Result<Result<(StoredItem, Cleared), Blocked>, SetupError> {
        let prompt = case.call.prompt().map_err(SetupError::new)?;
        self.check_case(&case, &prompt)?;
        let WrittenCase { class, call, mut expected, task, synthetic } = case;
        if let Some(name) = expected.schema_name.as_deref().filter(|name| self.is_grader(name))
            && !expected.graders.contains(&name.into())
        {
            expected.graders.push(name.into());
        }
        let mut hasher = Hasher::new("case");
        hasher.field(call.identity(&prompt).0).field(call.tenant.as_deref().unwrap_or_default());
        let identity = hasher.finish();

        let (cleared, quoter) = match self.privacy().clear_quoted(call, now) {
            Ok(cleared) => cleared,
            Err(blocked) => return Ok(Err(blocked)),
        };
        let Expected { schema_name, required_facts, disallowed_content, graders, rubric } =
            &mut expected;
        for spec in [required_facts, disallowed_content, graders].into_iter().flatten() {
            *spec = self.redact_spec(spec, &quoter)?;
        }
        for text in [schema_name, rubric].into_iter().flatten() {
            *text = quoter.quote(text).text;
        }
        let call = cleared.call();
        let label = Label {
            id: call.id.clone().unwrap_or_else(|| format!("{class}-{}", identity.short())),
            class,
            task: task.map(|task| self.privacy().redact_text(&task).into_owned()),
            callsite: call.callsite.clone(),
            tenant_scope: Scope::of(call),
            synthetic,
            reason: Reason::Written,
        };
        Ok(Ok((StoredItem { label, expected, identity, call: call.to_stored() }, cleared)))
    }

    /// What is doubtful about a case that can still be used.
    pub(super) fn doubt_about(&self, case: &WrittenCase) -> Option<Warning> {
        if let Some(name) = case.expected.schema_name.as_ref().filter(|it| !self.is_grader(it)) {
            let message = format!(
                "the schema `{name}` is not in [checks], so answers need only be JSON; add \
                 `{name:?} = \"schema:FILE\"` there, or give the schema in the case"
            );
            return Some(Warning::new("unknown_schema", message));
        }
        let outcome = self.parts.contracts.check(&case.call.prompt().ok()?, case.call.output()?);
        let message = format!("the expected answer breaks its own case: {}", outcome.ok()?.err()?);
        Some(Warning::new("expected_answer_fails", message))
    }

    fn is_grader(&self, name: &str) -> bool {
        self.grader(&name.into()).is_ok()
    }

    fn check_case(&self, case: &WrittenCase, prompt: &Prompt) -> Result<(), SetupError> {
        if let Some(why) = &prompt.unreplayable {
            return Err(SetupError::new(why).at("it cannot be sent"));
        }
        if prompt.messages.is_empty() {
            return Err(SetupError::new("it has no messages"));
        }
        let mut names = [&case.call.callsite, &case.task].into_iter().flatten();
        if let Some(anchor) = names.find(|name| self.is_anchor(name)) {
            return Err(SetupError::new(format!("`{anchor}` is an anchor, which is never sent")));
        }
        let schemas = prompt.tools.iter().filter_map(|tool| tool.parameters.as_ref());
        for schema in schemas.chain(prompt.format.schema()) {
            self.parts.contracts.compile(schema).map_err(SetupError::new)?;
        }
        let Expected { required_facts, disallowed_content, graders, .. } = &case.expected;
        let mut specs = [required_facts, disallowed_content, graders].into_iter().flatten();
        specs.try_for_each(|spec| self.grader(spec).map(drop))
    }

    /// A check that sought a redacted value would never find it, and so never catch a disclosure.
    fn redact_spec(
        &self,
        spec: &GraderSpec,
        quoter: &Quoter<'_>,
    ) -> Result<GraderSpec, SetupError> {
        let mut rewrite = Rewrite { engine: self, quoter, within: Vec::new() };
        let mut redacted = spec.clone();
        if rewrite.value(&mut redacted.0).stray {
            return Err(SetupError::new(
                "a check holds personal data or a secret that is not in the case's messages, so it \
                 can be neither stored nor redacted; make it a check of its own in [checks], which \
                 is not stored, and name that",
            ));
        }
        self.grader(&redacted).map_err(|why| why.at("after redaction"))?;
        Ok(redacted)
    }
}

/// Redacts a spec, and writes out each named check in it that quotes the call.
struct Rewrite<'a> {
    engine: &'a Engine,
    quoter: &'a Quoter<'a>,
    /// The named checks being read, since one may hold its own name as plain text.
    within: Vec<String>,
}

/// What some part of a spec held.
#[derive(Clone, Copy, Default)]
struct Held {
    of_the_call: bool,
    stray: bool,
}

impl Rewrite<'_> {
    fn value(&mut self, value: &mut Value) -> Held {
        let text = match value {
            Value::Array(values) => return self.each(values.iter_mut()),
            Value::Object(values) => return self.each(values.values_mut()),
            Value::Null | Value::Bool(_) => return Held::default(),
            Value::Number(number) => number.to_string(),
            Value::String(text) => text.clone(),
        };
        if let Some((definition, held)) = self.named(&text) {
            *value = definition;
            return held;
        }
        if let Some((kind, name)) = text.split_once(':')
            && let Some((definition, held)) = self.named(name)
        {
            *value = Value::from_iter([(kind, definition)]);
            return held;
        }
        let quote = self.quoter.quote(&text);
        let number = value.is_number().then(|| quote.text.parse().ok()).flatten();
        *value = number.map_or(quote.text.into(), Value::Number);
        Held { of_the_call: quote.of_the_call, stray: quote.stray }
    }

    fn each<'v>(&mut self, values: impl Iterator<Item = &'v mut Value>) -> Held {
        values.map(|value| self.value(value)).fold(Held::default(), |a, b| Held {
            of_the_call: a.of_the_call || b.of_the_call,
            stray: a.stray || b.stray,
        })
    }

    /// The redacted definition of the check called `name`, if it quotes the call.
    fn named(&mut self, name: &str) -> Option<(Value, Held)> {
        let name = name.trim();
        let GraderSpec(mut definition) = self.engine.definition(name)?;
        if self.within.iter().any(|outer| outer == name) {
            return None;
        }
        self.within.push(name.to_owned());
        let held = self.value(&mut definition);
        self.within.pop();
        held.of_the_call.then_some((definition, held))
    }
}
