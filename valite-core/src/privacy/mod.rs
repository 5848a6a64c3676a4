//! Decides which calls may be used, and redacts them before they are stored, exported or sent.
//!
//! [`Privacy::clear`] turns a [`Call`] into a [`Cleared`] one, which is all that later stages
//! accept. Sensitive values become keyed pseudonyms of the same shape, alike in the request and the
//! answer, so that a model faces the same task and a grader the same reference.

mod config;
mod escapes;
mod json;
mod known;
mod media;
mod policy;
mod pseudonym;
mod purge;
mod quote;
mod redact;
mod searcher;
mod secret;

use std::{borrow::Cow, collections::BTreeMap, fmt, sync::Arc};

pub use config::{PrivacyConfig, TenantPolicy};
pub use policy::Blocked;
pub use purge::Purge;
pub(crate) use quote::Quoter;
pub use secret::Secret;

use crate::{
    Call, Detector, Digest, Hasher, Prompt, Role, SetupError, Timestamp,
    detector::Finding,
    provider::ModelInfo,
    store::{Erasure, Owner},
};
use policy::Policies;
use redact::Redactor;

/// The tenants' policies, and the rules of redaction.
#[derive(Clone)]
pub struct Privacy {
    policies: Policies,
    redactor: Option<Redactor>,
    holds_attachments: bool,
    /// A hash of the rules of redaction.
    rules: Hasher,
}

impl Privacy {
    /// Checks the settings. The tenant `*` stands for every tenant that is not named.
    pub fn new(
        config: PrivacyConfig,
        tenants: BTreeMap<String, TenantPolicy>,
        detector: Arc<dyn Detector>,
        secret: Secret,
    ) -> Result<Self, SetupError> {
        let redactor = Redactor::new(detector, secret).with(&config.patterns, &config.fields)?;
        Ok(Self::of(config, Policies::new(tenants)?, redactor))
    }

    /// The default rules: what `detector` finds is redacted, and no tenant has consented, so only
    /// calls that have no tenant are used.
    pub fn with_defaults(detector: impl Detector + 'static, secret: Secret) -> Self {
        let redactor = Redactor::new(Arc::new(detector), secret);
        Self::of(PrivacyConfig::default(), Policies::default(), redactor)
    }

    fn of(config: PrivacyConfig, policies: Policies, redactor: Redactor) -> Self {
        let PrivacyConfig { redact, patterns, fields, allow_attachments } = config;
        let mut rules = Hasher::new("redaction");
        rules.field(serde_json::json!([redact, patterns, fields]).to_string());
        Self {
            rules,
            policies,
            redactor: redact.then_some(redactor),
            holds_attachments: redact && !allow_attachments,
        }
    }

    /// Also redacts what `detector` finds, such as names and street addresses.
    #[must_use]
    pub fn with_detector(mut self, detector: Arc<dyn Detector>) -> Self {
        if let Some(redactor) = &mut self.redactor {
            redactor.add(detector);
            self.rules.field("detector");
        }
        self
    }

    /// Whether a call may be used at all. `prompt` is its own view.
    pub fn admit(&self, call: &Call, prompt: &Prompt, now: Timestamp) -> Result<(), Blocked> {
        if let Some(tenant) = &call.tenant {
            self.policies.admit(tenant, call.time, now)?;
        }
        if self.holds_attachments && media::is_in(call, prompt) {
            return Err(Blocked::Attachment);
        }
        Ok(())
    }

    /// The tenants that have a policy, with `*` if it has one.
    pub fn tenants(&self) -> impl Iterator<Item = &str> {
        self.policies.tenants()
    }

    /// Whether `model` may see a tenant's data.
    pub fn permits(&self, tenant: Option<&str>, model: &ModelInfo) -> Result<(), Blocked> {
        tenant.map_or(Ok(()), |tenant| self.policies.permits(tenant, model))
    }

    /// Whether a tenant's data may be processed in some regions only.
    pub(crate) fn confines(&self, tenant: Option<&str>) -> bool {
        tenant.is_some_and(|tenant| self.policies.confines(tenant))
    }

    /// Whether `model` may answer a tenant's live calls. Only residency counts, since consent is
    /// about the use of calls afterwards.
    pub fn permits_serving(&self, tenant: Option<&str>, model: &ModelInfo) -> Result<(), Blocked> {
        tenant.map_or(Ok(()), |tenant| self.policies.resides(tenant, model))
    }

    /// Admits a call and redacts it. Only the sensitive values change.
    ///
    /// One of the store's own [captures](crate::captures) is only readmitted, unless its text or
    /// the rules of redaction have changed since it was stored.
    pub fn clear(&self, call: Call, now: Timestamp) -> Result<Cleared, Blocked> {
        self.clear_quoted(call, now).map(|(cleared, _)| cleared)
    }

    /// Also gives the way to redact other text that quotes the call.
    pub(crate) fn clear_quoted(
        &self,
        call: Call,
        now: Timestamp,
    ) -> Result<(Cleared, Quoter<'_>), Blocked> {
        let prompt = call.prompt().map_err(|_| Blocked::Unreadable)?;
        self.redact(self.admitted(call, &prompt, now)?)
    }

    /// The first half of clearing, for a caller that has the call's own view in hand.
    pub(crate) fn admitted(
        &self,
        call: Call,
        prompt: &Prompt,
        now: Timestamp,
    ) -> Result<Admitted, Blocked> {
        self.admit(&call, prompt, now)?;
        Ok(Admitted { call, outline: outline(prompt).collect() })
    }

    /// The second half of clearing.
    pub(crate) fn redact(&self, admitted: Admitted) -> Result<(Cleared, Quoter<'_>), Blocked> {
        let Admitted { mut call, outline: before } = admitted;
        let redactor = self.redactor.as_ref();
        let sealed = call.seal.as_deref().is_some_and(|seal| *seal == self.seal(&call));
        let known = redactor.filter(|_| !sealed).and_then(|redactor| redactor.call(&mut call));
        // A user's pattern can match the words of the protocol itself.
        if known.is_some() && !call.prompt().is_ok_and(|redacted| outline(&redacted).eq(before)) {
            return Err(Blocked::BrokenByRedaction);
        }
        Ok((Cleared(call), Quoter { redactor, known: known.unwrap_or_default() }))
    }

    /// Admits a call that was cleared before it was stored, under the policies of today.
    ///
    /// It redacts nothing. A pseudonym cannot be told from a real value, so a second
    /// [`clear`](Self::clear) would replace it again. Never pass a call from any other source.
    pub fn readmit(&self, call: Call, now: Timestamp) -> Result<Cleared, Blocked> {
        let prompt = call.prompt().map_err(|_| Blocked::Unreadable)?;
        self.admit(&call, &prompt, now)?;
        Ok(Cleared(call))
    }

    /// A hash of the rules of redaction, and of the text that they left in `call`.
    pub(crate) fn seal(&self, call: &Call) -> Digest {
        let mut seal = self.rules.clone();
        seal.field(&call.request).field(serde_json::to_vec(&call.output()).unwrap_or_default());
        seal.finish()
    }

    /// Redacts text that stands alone, such as the name of a callsite. It may be JSON.
    pub fn redact_text<'a>(&self, text: &'a str) -> Cow<'a, str> {
        let redacted = self.redactor.as_ref().and_then(|redactor| redactor.text(text));
        redacted.map_or(Cow::Borrowed(text), Cow::Owned)
    }

    /// What redaction would take for sensitive in `text`, or `None` if redaction is off.
    pub(crate) fn find(&self, text: &str) -> Option<Vec<Finding>> {
        self.redactor.as_ref().map(|redactor| redactor.detect_from(text, 0))
    }

    /// What must be erased of these tenants: whatever has passed retention, and everything of a
    /// tenant that no longer has a policy or consent.
    pub fn expired(&self, tenants: &[String], now: Timestamp) -> Vec<Erasure> {
        tenants.iter().filter_map(|tenant| self.policies.expired(tenant, now)).collect()
    }
}

/// Who speaks each message, and in how many parts.
fn outline(prompt: &Prompt) -> impl Iterator<Item = (Role, usize)> {
    prompt.messages.iter().map(|message| (message.role, message.parts.len()))
}

impl fmt::Debug for Privacy {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Privacy")
            .field("policies", &self.policies)
            .field("redacts", &self.redactor.is_some())
            .finish_non_exhaustive()
    }
}

/// A call that [`Privacy`] has admitted, and has yet to redact.
pub(crate) struct Admitted {
    call: Call,
    outline: Vec<(Role, usize)>,
}

impl Admitted {
    /// For storing the request in less room. It must be made whole again before it is redacted.
    pub(crate) fn request_mut(&mut self) -> &mut String {
        &mut self.call.request
    }
}

/// A call that [`Privacy`] has admitted and redacted.
#[derive(Clone, Debug)]
pub struct Cleared(Call);

impl Cleared {
    /// The redacted call.
    pub fn call(&self) -> &Call {
        &self.0
    }

    /// Gives up the redacted call.
    pub fn into_call(self) -> Call {
        self.0
    }

    /// Views the redacted request.
    pub fn prompt(&self) -> Prompt {
        // These very bytes were viewed when the call was cleared, and viewing is pure.
        self.0.prompt().unwrap_or_default()
    }

    /// Whose text this is, for a store to erase it by.
    pub fn owner(&self) -> Owner {
        Owner { tenant: self.0.tenant.clone(), time: self.0.time }
    }
}
