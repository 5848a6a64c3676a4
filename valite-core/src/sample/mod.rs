//! Seeded samples of shortlisted calls.
//!
//! A pass over the logs picks calls by their hashes, and holds on to as many as fit in a fixed
//! room. A second pass fetches any others of the shortlisted callsites. Memory therefore follows the
//! sample, however many callsites there are.

mod abridged;
mod hand;
mod picker;
mod replayable;

use std::collections::HashMap;

use abridged::Exemplars;
pub(crate) use hand::Hand;
use hand::Held;
pub(crate) use picker::{Picker, Picks};
pub use replayable::Replayable;

use crate::{
    Call, Digest, Engine, Filter, Timestamp,
    engine::EngineError,
    triage::{Callsite, Shortlisted, Triage},
};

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
        let mut hand = Hand::new(self);
        let offer = |captured, cost| picker.offer(captured, cost, &mut hand);
        let triage = self.triage_with(filter, offer).await?;
        let samples = self.fetch(filter, &triage, &picker.finish(), hand).await?;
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
        Ok(Replayable::readmitted(cleared, identity, cost))
    }

    /// Takes the picked calls of the shortlisted callsites from `hand`, or else from the logs, and
    /// has privacy clear them.
    pub(crate) async fn fetch(
        &self,
        filter: &Filter,
        triage: &Triage,
        picks: &Picks,
        mut hand: Hand<'_>,
    ) -> Result<Vec<Sample>, EngineError> {
        let picked = |site: Shortlisted<'_>| picks.0.get(&site.callsite().name);
        let shortlist: Vec<_> =
            triage.shortlist().filter_map(|site| Some((site, picked(site)?))).collect();
        let mut wanted = HashMap::new();
        for &(site, picked) in &shortlist {
            let calls = picked.conversations.iter().flat_map(|pick| &pick.calls);
            wanted.extend(calls.map(|&call| (call, site)));
        }

        let (mut found, mut exemplars) =
            (HashMap::with_capacity(wanted.len()), Exemplars::default());
        let mut clear = |site: Shortlisted<'_>, Held { call, identity, callsite, cost }| {
            // The name is checked again, since the logs may have changed since the calls were picked.
            if site.callsite().name == callsite
                && let Ok((cleared, _)) = self.privacy().redact(call)
            {
                let call = Replayable::sampled(site, cleared, identity, cost, &mut exemplars);
                found.insert(identity.prefix(), call);
            }
        };
        for held in hand.take_all() {
            if let Some(site) = wanted.remove(&held.identity.prefix()) {
                clear(site, held);
            }
        }
        let mut scan = self.calls(filter);
        while !wanted.is_empty()
            && let Some(captured) = scan.next().await?
        {
            let Some(site) = wanted.remove(&captured.identity.prefix()) else { continue };
            let cost = self.pricing().captured_cost(&captured.call, &captured.prompt);
            if let Some(held) = hand.admit(captured, cost) {
                clear(site, held);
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
