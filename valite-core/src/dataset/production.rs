//! Taking production items from the logs: one pass chooses them, and a second reads them.

use std::collections::BTreeSet;

use super::{
    Class, Expected, Label, Scope, Source, draft::Draft, load::StoredItem, sampler::Sampler,
};
use crate::{
    Engine, Filter, Timestamp, Warning,
    engine::{Captured, EngineError},
    triage::Fitness,
};

impl Engine {
    pub(super) async fn add_production(
        &self,
        draft: &mut Draft,
        size: usize,
        filter: &Filter,
    ) -> Result<(), EngineError> {
        let mut sampler = Sampler::new(self.seed(), size);
        let offer = |captured: Captured, cost, fitness| {
            if fitness != Fitness::Unfit && !self.is_anchor(&captured.callsite) {
                sampler.offer(&captured, cost, &self.parts.contracts);
            }
        };
        let triage = self.triage_each(filter, offer).await?;
        for (reason, calls) in triage.blocked {
            *draft.manifest.provenance.blocked.entry(reason).or_default() += calls;
        }
        // A dataset claims no saving, so a missing price takes nothing from it.
        draft.warnings.extend(triage.warnings.into_iter().filter(|it| it.code != "unpriced"));

        let (eligible, now) = (sampler.offered(), Timestamp::now());
        let (mut chosen, mut callsites) = (sampler.finish(), BTreeSet::new());
        let mut scan = self.calls(filter);
        while !chosen.is_empty()
            && let Some(Captured { call, identity, callsite, .. }) = scan.next().await?
        {
            // The name is checked again, since the logs may have changed between the passes.
            let reason = chosen.remove(&identity.prefix()).filter(|_| !self.is_anchor(&callsite));
            let Some(reason) = reason else { continue };
            let (cleared, quoter) = match self.privacy().clear_quoted(call, now) {
                Ok(cleared) => cleared,
                Err(blocked) => {
                    draft.hold_back(&blocked, "call");
                    continue;
                }
            };
            let label = Label {
                id: format!("{}-{}", Class::Production, identity.short()),
                class: Class::Production,
                task: None,
                callsite: Some(quoter.quote(&callsite).text),
                tenant_scope: Scope::of(cleared.call()),
                synthetic: false,
                reason,
            };
            callsites.extend(label.callsite.clone());
            let (expected, call) = (Expected::default(), cleared.call().to_stored());
            draft.add(&StoredItem { label, expected, identity, call }, &cleared)?;
        }

        let items = draft.manifest.items.production;
        draft.warnings.extend(shortfall(items, size, eligible));
        draft.warnings.extend(mixture(&callsites));
        let source =
            Source::Captures { seed: self.seed(), filter: filter.clone(), eligible, items };
        draft.manifest.provenance.sources.push(source);
        Ok(())
    }
}

fn shortfall(items: u64, size: usize, eligible: u64) -> Option<Warning> {
    let message = format!(
        "only {items} of the {size} production items could be taken: the logs hold {eligible} \
         usable call(s), and a conversation gives at most one"
    );
    (items < size as u64).then(|| Warning::new("few_items", message))
}

fn mixture(callsites: &BTreeSet<String>) -> Option<Warning> {
    let message = format!(
        "the production items come from {} callsites, and a model may suit only some; to test one, \
         add `--callsite {:?}`",
        callsites.len(),
        callsites.first()?,
    );
    (callsites.len() > 1).then(|| Warning::new("mixed_callsites", message))
}
