//! Which conversation a call belongs to, and proof of that for a later correction.

use std::fmt;

use super::Arm;
use crate::{Digest, Hasher, privacy::Secret};

/// What a correction needs to know about a call.
#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub struct Ticket {
    /// A number that no other call has.
    pub call: u64,
    /// Which alias or callsite it asked for, and under which promotion.
    pub route: u64,
    /// Its conversation.
    pub conversation: u64,
    /// Its arm, if a canary covers it.
    pub arm: Option<Arm>,
}

/// Makes the keyed hashes behind tickets. Replicas with one secret agree on them.
#[derive(Clone)]
pub struct Tickets(Hasher);

impl Tickets {
    /// Hashes keyed by `secret`.
    pub fn new(secret: &Secret) -> Self {
        let mut keyed = secret.hasher();
        keyed.field("ticket");
        Self(keyed)
    }

    /// The number of the conversation that `name` identifies. It tells nothing of the name.
    pub fn conversation(&self, tenant: Option<&str>, name: impl AsRef<[u8]>) -> u64 {
        self.keyed("conversation", tenant).field(name).finish().prefix()
    }

    /// The ticket as text for the application, which no other tenant can use and none can forge.
    pub fn write(&self, ticket: Ticket, tenant: Option<&str>) -> String {
        let Ticket { call, route, conversation, arm } = ticket;
        let arm = arm.map_or(0, |arm| if arm == Arm::Canary { 1 } else { 2 });
        let text = format!("{call:016x}{route:016x}{conversation:016x}{arm}");
        let proof = self.proof(&text, tenant);
        format!("{text}{proof:016x}")
    }

    /// Reads what [`Tickets::write`] gave to this tenant.
    pub fn read(&self, text: &str, tenant: Option<&str>) -> Option<Ticket> {
        let number = |at: usize| u64::from_str_radix(text.get(at..at + 16)?, 16).ok();
        let arm = match text.get(48..49)? {
            "1" => Some(Arm::Canary),
            "2" => Some(Arm::Control),
            _ => None,
        };
        let ticket =
            Ticket { call: number(0)?, route: number(16)?, conversation: number(32)?, arm };
        // Hashes are compared, so that the time taken tells nothing of the proof.
        (Digest::of(self.write(ticket, tenant)) == Digest::of(text)).then_some(ticket)
    }

    fn proof(&self, text: &str, tenant: Option<&str>) -> u64 {
        self.keyed("proof", tenant).field(text).finish().prefix()
    }

    fn keyed(&self, purpose: &str, tenant: Option<&str>) -> Hasher {
        let mut hasher = self.0.clone();
        hasher.field(purpose).field(tenant.unwrap_or_default());
        hasher
    }
}

impl fmt::Debug for Tickets {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Tickets(..)")
    }
}
