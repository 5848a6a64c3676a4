//! A call that may be sent.

use std::sync::Arc;

use super::abridged::{Cut, Exemplars};
use crate::{
    Call, Digest, Money, Output, Prompt, Reply, Timestamp, privacy::Cleared, store::Owner,
    triage::Shortlisted,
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
    /// The call, with `cut` missing from its request.
    abridged: Call,
    cut: Cut,
    identity: Digest,
    cost: Option<Money>,
}

impl Replayable {
    pub(super) fn sampled(
        site: Shortlisted<'_>,
        cleared: Cleared,
        identity: Digest,
        cost: Option<Money>,
        exemplars: &mut Exemplars,
    ) -> Self {
        let mut abridged = cleared.into_call();
        let cut = exemplars.abridge(&site.callsite().name, &mut abridged.request);
        Self(Arc::new(Sampled { abridged, cut, identity, cost }))
    }

    pub(super) fn readmitted(cleared: Cleared, identity: Digest, cost: Option<Money>) -> Self {
        let (abridged, cut) = (cleared.into_call(), Cut::default());
        Self(Arc::new(Sampled { abridged, cut, identity, cost }))
    }

    /// The redacted call. It is put together each time, to keep a sample small.
    pub fn to_call(&self) -> Call {
        Call { request: self.request(), ..self.0.abridged.clone() }
    }

    /// Views the redacted request.
    pub fn prompt(&self) -> Prompt {
        // These very bytes were viewed when the call was cleared, and viewing is pure.
        self.0.abridged.view(&self.request()).unwrap_or_default()
    }

    fn request(&self) -> String {
        self.0.cut.restore(&self.0.abridged.request)
    }

    /// The captured reply, redacted.
    pub fn reply(&self) -> Option<&Reply> {
        self.0.abridged.reply.as_ref()
    }

    /// The captured answer, redacted.
    pub fn output(&self) -> Option<&Output> {
        self.0.abridged.output()
    }

    /// The log's own id for the call.
    pub fn id(&self) -> Option<&str> {
        self.0.abridged.id.as_deref()
    }

    /// Whose data it is.
    pub fn tenant(&self) -> Option<&str> {
        self.0.abridged.tenant.as_deref()
    }

    /// When it began.
    pub fn time(&self) -> Option<Timestamp> {
        self.0.abridged.time
    }

    /// The identity of the call as it was captured.
    pub fn identity(&self) -> Digest {
        self.0.identity
    }

    /// What the captured call cost.
    pub fn cost(&self) -> Option<Money> {
        self.0.cost
    }

    /// Whose text it holds, for a store to erase it by.
    pub fn owner(&self) -> Owner {
        Owner { tenant: self.0.abridged.tenant.clone(), time: self.time() }
    }
}
