//! The calls that the first pass over the logs keeps, so that a sample of usual size needs no second.

use std::collections::HashMap;

use super::abridged::{Cut, Exemplars};
use crate::{Digest, Engine, Money, Timestamp, engine::Captured, privacy::Admitted};

/// Until triage ends, any callsite may be shortlisted, so most of what is held may go unused.
const MOST_BYTES: usize = 48 << 20;

/// Admitted calls, by the prefixes of their identities. They are not yet redacted.
pub(crate) struct Hand<'a> {
    engine: &'a Engine,
    now: Timestamp,
    /// Each with its size, and with what is missing from its request.
    calls: HashMap<u64, (usize, Cut, Box<Held>)>,
    exemplars: Exemplars,
    bytes: usize,
}

pub(super) struct Held {
    pub(super) call: Admitted,
    pub(super) identity: Digest,
    pub(super) callsite: String,
    pub(super) cost: Option<Money>,
}

impl<'a> Hand<'a> {
    pub(crate) fn new(engine: &'a Engine) -> Self {
        let (calls, exemplars) = Default::default();
        Self { engine, now: Timestamp::now(), calls, exemplars, bytes: 0 }
    }

    /// Keeps a call if there is room. Otherwise a second pass fetches it.
    pub(super) fn hold(&mut self, captured: Captured, cost: Option<Money>) {
        let bytes = size_of::<Held>() + captured.call.text_bytes();
        if self.bytes + bytes <= MOST_BYTES
            && !self.engine.is_anchor(&captured.callsite)
            && let Some(mut held) = self.admit(captured, cost)
        {
            let cut = self.exemplars.abridge(&held.callsite, held.call.request_mut());
            self.calls.insert(held.identity.prefix(), (bytes, cut, Box::new(held)));
            self.bytes += bytes;
        }
    }

    pub(super) fn discard(&mut self, call: u64) {
        self.bytes -= self.calls.remove(&call).map_or(0, |(bytes, ..)| bytes);
    }

    pub(super) fn admit(&self, captured: Captured, cost: Option<Money>) -> Option<Held> {
        let Captured { call, prompt, identity, callsite } = captured;
        let call = self.engine.privacy().admitted(call, &prompt, self.now).ok()?;
        Some(Held { call, identity, callsite, cost })
    }

    pub(super) fn take_all(&mut self) -> impl Iterator<Item = Held> + use<> {
        self.bytes = 0;
        std::mem::take(&mut self.calls).into_values().map(|(_, cut, mut held)| {
            let request = held.call.request_mut();
            *request = cut.restore(request);
            *held
        })
    }
}
