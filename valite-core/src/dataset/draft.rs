//! A version in the making: its items so far, and their manifest.

use std::collections::BTreeMap;

use super::{
    Class, Manifest,
    load::{self, StoredItem},
};
use crate::{
    Digest, Hasher, SetupError, Warning,
    engine::EngineError,
    privacy::{Blocked, Cleared},
    prompt::Tool,
    store::{Document, StoreError},
};

#[derive(Default)]
pub(super) struct Draft {
    pub(super) manifest: Manifest,
    pub(super) warnings: Vec<Warning>,
    /// In the order that a version keeps them, whatever order they came in.
    documents: BTreeMap<(Class, String), Document>,
    held_back: BTreeMap<(Blocked, &'static str), u64>,
    /// The production items that have no tenant.
    unowned_calls: u64,
}

impl Draft {
    pub(super) fn add(&mut self, item: &StoredItem, call: &Cleared) -> Result<(), EngineError> {
        let label = &item.label;
        if Class::ALL.iter().any(|&class| self.documents.contains_key(&(class, label.id.clone()))) {
            let message = format!("the id `{}` is used twice; give each case its own", label.id);
            return Err(SetupError::new(message).at(&call.call().origin).into());
        }
        let body = serde_json::to_string(item).map_err(StoreError::from)?;
        let document = Document { key: Digest::of(&body), owner: call.owner(), body: Some(body) };
        self.documents.insert((label.class, label.id.clone()), document);

        let manifest = &mut self.manifest;
        manifest.items.add(label.class);
        manifest.synthetic += u64::from(label.synthetic);
        *manifest.reasons.entry(label.reason).or_default() += 1;
        manifest.tasks.extend(label.task.clone());
        manifest.callsites.extend(label.callsite.clone());
        if label.class == Class::Production && label.covers_every_tenant() {
            self.unowned_calls += 1;
        } else {
            manifest.tenant_scope.add(label);
        }
        manifest.prompt_template_versions.extend(call.call().prompt_version.clone());
        for tool in call.prompt().tools {
            let version = tool_version(&tool);
            manifest.tool_schema_versions.entry(tool.name).or_default().insert(version);
        }
        Ok(())
    }

    /// Counts a `thing`, a call or a case, that privacy does not admit.
    pub(super) fn hold_back(&mut self, blocked: &Blocked, thing: &'static str) {
        *self.manifest.provenance.blocked.entry(blocked.reason().to_owned()).or_default() += 1;
        *self.held_back.entry((blocked.clone(), thing)).or_default() += 1;
    }

    /// Names the version by its content.
    pub(super) fn finish(mut self) -> (Manifest, Vec<Document>, Vec<Warning>) {
        let documents: Vec<_> = self.documents.into_values().collect();
        self.manifest.digest = load::digest(documents.iter().map(|document| document.key));
        self.manifest.version = self.manifest.digest.short();
        // Where most calls name their tenant, one that does not is a stray, and speaks for nobody.
        self.manifest.tenant_scope.shared |=
            2 * self.unowned_calls > self.manifest.items.production;
        self.warnings.extend(self.held_back.iter().map(|((blocked, thing), count)| {
            let heading = format!("{count} {thing}(s) are held back ({})", blocked.reason());
            Warning::new("blocked_calls", format!("{heading}:\n{blocked}"))
        }));
        (self.manifest, documents, self.warnings)
    }
}

/// A hash of what a model is told about a tool, however its JSON is spelt.
fn tool_version(tool: &Tool) -> String {
    let schema = tool.parameters.as_ref().map(|schema| {
        let written = schema.as_str();
        serde_json_canonicalizer::pipe(written).unwrap_or_else(|_| written.to_owned())
    });
    let mut hasher = Hasher::new("tool");
    hasher.field(tool.description.as_deref().unwrap_or_default()).field(schema.unwrap_or_default());
    hasher.finish().short()
}
