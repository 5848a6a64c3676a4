//! Seeded samples of shortlisted calls.
//!
//! The first pass over the logs picks calls by their hashes, and the second fetches those of the
//! shortlisted callsites. Memory therefore follows the sample, however many callsites there are.

mod picker;

use std::{collections::HashMap, sync::Arc};

pub(crate) use picker::{Picker, Picks};

use crate::{
    Call, Digest, Engine, Filter, Money, Prompt, Timestamp,
    engine::{Captured, EngineError},
    privacy::Cleared,
    store::Owner,
    triage::{Callsite, Shortlisted, Triage},
};

/// A call that triage shortlisted and privacy cleared. The runner takes nothing else, so neither
/// an anchor's call nor an unredacted one can be sent:
///
/// ```compile_fail,E0308
/// use valite_core::{Call, runner::Session};
///
/// fn send(session: &Session, anchor: Call) {
///     session.caller(anchor);
/// }
/// ```
#[derive(Clone, Debug)]
pub struct Replayable(Arc<Sampled>);

#[derive(Debug)]
struct Sampled {
    cleared: Cleared,
    identity: Digest,
    cost: Option<Money>,
}

impl Replayable {
    fn new(_: Shortlisted<'_>, cleared: Cleared, identity: Digest, cost: Option<Money>) -> Self {
        Self(Arc::new(Sampled { cleared, identity, cost }))
    }

    /// The redacted call.
    pub fn call(&self) -> &Call {
        self.0.cleared.call()
    }

    /// Views the redacted request.
    pub fn prompt(&self) -> Prompt {
        self.0.cleared.prompt()
    }

    /// The identity of the call as it was captured.
    pub fn identity(&self) -> Digest {
        self.0.identity
    }

    /// What the captured call cost.
    pub fn cost(&self) -> Option<Money> {
        self.0.cost
    }

    /// Whose text it holds.
    pub fn owner(&self) -> Owner {
        self.0.cleared.owner()
    }
}

/// The sample of one shortlisted callsite.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Sample {
    /// What triage found.
    pub callsite: Callsite,
    /// The sampled conversations, in seeded order.
    pub conversations: Vec<Conversation>,
    /// Whether the logs hold further conversations.
    pub more: bool,
}

/// The calls that were taken from one conversation. They are not independent of one another.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Conversation {
    /// The calls.
    pub calls: Vec<Replayable>,
    /// How many calls in the logs each of them stands for.
    pub weight: f64,
}

impl Sample {
    /// Every sampled call, in order.
    pub fn calls(&self) -> impl Iterator<Item = &Replayable> {
        self.conversations.iter().flat_map(|conversation| &conversation.calls)
    }
}

impl Engine {
    /// Triages the logs, and takes one call from each of up to `size` conversations of every
    /// shortlisted callsite. It is the start of the sample that a replay takes.
    pub async fn sample(
        &self,
        filter: &Filter,
        size: usize,
    ) -> Result<(Triage, Vec<Sample>), EngineError> {
        let mut picker = Picker::new(self.seed(), 1, |_| size);
        let triage = self.triage_with(filter, |captured| picker.offer(captured)).await?;
        let samples = self.fetch(filter, &triage, &picker.finish()).await?;
        Ok((triage, samples))
    }

    /// Makes a call that was cleared and stored fit to send again, under the policies and the
    /// anchors of today, or gives the reason against. `callsites` are the names it is stored under.
    pub(crate) fn readmit<'a>(
        &self,
        stored: Call,
        identity: Digest,
        mut callsites: impl Iterator<Item = &'a str>,
        now: Timestamp,
    ) -> Result<Replayable, &'static str> {
        // A stored name is redacted, and the one in the config is not.
        let anchors = || self.parts.callsites.keys().filter(|name| self.is_anchor(name));
        let privacy = self.privacy();
        if callsites.any(|name| anchors().any(|it| it == name || privacy.redact_text(it) == name)) {
            return Err("anchor");
        }
        let cleared = privacy.readmit(stored, now).map_err(|blocked| blocked.reason())?;
        let cost = self.pricing().captured_cost(cleared.call(), &cleared.prompt());
        Ok(Replayable(Arc::new(Sampled { cleared, identity, cost })))
    }

    /// Reads the picked calls of the shortlisted callsites, and has privacy clear them.
    pub(crate) async fn fetch(
        &self,
        filter: &Filter,
        triage: &Triage,
        picks: &Picks,
    ) -> Result<Vec<Sample>, EngineError> {
        let picked = |site: Shortlisted<'_>| picks.0.get(&site.callsite().name);
        let shortlist: Vec<_> =
            triage.shortlist().filter_map(|site| Some((site, picked(site)?))).collect();
        let mut wanted = HashMap::new();
        for &(site, picked) in &shortlist {
            let calls = picked.conversations.iter().flat_map(|pick| &pick.calls);
            wanted.extend(calls.map(|&call| (call, site)));
        }

        let now = Timestamp::now();
        let mut found = HashMap::with_capacity(wanted.len());
        let mut scan = self.calls(filter);
        while !wanted.is_empty()
            && let Some(Captured { call, prompt, identity, callsite }) = scan.next().await?
        {
            // The name is checked again, since the logs may have changed between the passes.
            let site = wanted.remove(&identity.prefix());
            let Some(site) = site.filter(|site| site.callsite().name == callsite) else { continue };
            let cost = self.pricing().captured_cost(&call, &prompt);
            if let Ok(cleared) = self.privacy().clear(call, now) {
                found.insert(identity.prefix(), Replayable::new(site, cleared, identity, cost));
            }
        }

        let samples = shortlist.into_iter().map(|(site, picked)| {
            let conversations = picked.conversations.iter().map(|pick| Conversation {
                calls: pick.calls.iter().filter_map(|call| found.remove(call)).collect(),
                weight: pick.size as f64 / pick.calls.len() as f64,
            });
            Sample {
                callsite: site.callsite().clone(),
                conversations: conversations.filter(|taken| !taken.calls.is_empty()).collect(),
                more: picked.more,
            }
        });
        Ok(samples.collect())
    }
}
