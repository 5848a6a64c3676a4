//! Telling which conversation a request is part of.

use std::sync::Mutex;

use valite_core::{Role, canary::Tickets};

use super::Incoming;
use crate::resilience::lock;

/// An opening that comes back more often than this is a template, as few-shot examples are.
const MOST_CALLS: u8 = 32;
const SLOTS: usize = 1 << 14;

/// Counts the common openings, in fixed memory.
///
/// A chat resends its history, so its opening identifies it. Were a template taken for one
/// conversation, a canary would get all of its calls or none, and their failures would count once.
pub(super) struct Openings(Mutex<Vec<(u64, u8)>>);

impl Default for Openings {
    fn default() -> Self {
        Self(Mutex::new(vec![(0, 0); SLOTS]))
    }
}

impl Openings {
    /// The number of the request's conversation, or `None` if it stands alone.
    pub(super) fn conversation(&self, request: &Incoming<'_>, tickets: &Tickets) -> Option<u64> {
        if let Some(name) = request.conversation {
            return Some(tickets.conversation(request.tenant, name));
        }
        let prompt = request.api.dialect().view(request.body).ok()?;
        let opening = prompt.messages.iter().take_while(|message| message.role != Role::Assistant);
        let opening: String = opening.map(|message| message.text()).collect();
        Some(tickets.conversation(request.tenant, opening)).filter(|it| !self.is_template(*it))
    }

    /// Counts an opening. A rare one wears down the count of another in its slot, and so cannot
    /// displace a common one.
    fn is_template(&self, opening: u64) -> bool {
        let mut slots = lock(&self.0);
        let (held, count) = &mut slots[usize::try_from(opening % SLOTS as u64).unwrap_or_default()];
        if *held == opening {
            *count = count.saturating_add(1);
        } else if *count > 1 {
            *count -= 1;
        } else {
            (*held, *count) = (opening, 1);
        }
        *held == opening && *count > MOST_CALLS
    }
}
