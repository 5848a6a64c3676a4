//! One pass over the logs: each call viewed, named and counted once.

use std::{
    collections::{BTreeMap, BTreeSet, HashSet},
    fmt,
    sync::{Arc, LazyLock},
};

use futures_util::{StreamExt, stream};

use super::{Engine, EngineError};
use crate::{
    Call, Digest, Filter, Prompt, Warning,
    call::Origin,
    source::{Calls, SourceError},
    triage::callsite_name,
};

/// How many unreadable records are reported one by one.
const EXAMPLES: usize = 10;
/// A source that is always ready would otherwise keep the host's other tasks waiting.
const CALLS_PER_YIELD: u64 = 512;

/// A call as the engine reads it. Privacy has not seen it yet.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Captured {
    /// The call.
    pub call: Call,
    /// Its neutral view.
    pub prompt: Prompt,
    /// See [`Call::identity`].
    pub identity: Digest,
    /// The log's label for it, or else a name made from its structure or its template.
    pub callsite: String,
}

/// A pass over the logs. Its memory grows by eight bytes a call, to drop duplicates.
pub struct Scan<'a> {
    engine: &'a Engine,
    filter: &'a Filter,
    calls: Calls<'a>,
    read: u64,
    identities: HashSet<u64>,
    duplicates: u64,
    unreadable: u64,
    examples: BTreeSet<(Origin, String)>,
    /// For each source, why its first call was unreadable, until it gives a readable one.
    barren: BTreeMap<Arc<str>, Option<String>>,
    /// The inputs that were allowed to have no call, and had none.
    empty: Vec<Warning>,
    unmatched: BTreeSet<&'a str>,
    /// The callsites in the filter that no call so far belongs to.
    unseen: BTreeSet<&'a str>,
}

impl Engine {
    /// Reads the calls that pass `filter`, from every source.
    pub fn calls<'a>(&'a self, filter: &'a Filter) -> Scan<'a> {
        static EVERYTHING: LazyLock<Filter> = LazyLock::new(Filter::default);
        let configured = &self.parts.callsites;
        // A source that filtered could hide an anchor, which would then look misspelt.
        let asked = if configured.is_empty() { filter } else { &EVERYTHING };
        let sources = stream::iter(&self.parts.sources);
        Scan {
            engine: self,
            filter,
            calls: sources.flat_map(|source| source.calls(asked)).boxed(),
            read: 0,
            identities: HashSet::new(),
            duplicates: 0,
            unreadable: 0,
            examples: BTreeSet::new(),
            barren: BTreeMap::new(),
            empty: Vec::new(),
            unmatched: configured.keys().map(String::as_str).collect(),
            unseen: filter.callsites.iter().map(String::as_str).collect(),
        }
    }
}

impl<'a> Scan<'a> {
    /// The next call, or `None` at the end. Unreadable records are counted and passed over.
    pub async fn next(&mut self) -> Result<Option<Captured>, EngineError> {
        while let Some(read) = self.calls.next().await {
            self.read += 1;
            if self.read.is_multiple_of(CALLS_PER_YIELD) {
                tokio::task::yield_now().await;
                if self.engine.parts.interrupt.is_triggered() {
                    return Err(EngineError::Interrupted);
                }
            }
            match read {
                Ok(call) => {
                    if let Some(captured) = self.admit(call) {
                        return Ok(Some(captured));
                    }
                }
                Err(SourceError::Unreadable { origin, cause }) => self.pass_over(origin, cause),
                Err(empty @ SourceError::Empty(_)) => {
                    self.empty.push(Warning::new("no_calls", empty.to_string()));
                }
                Err(unusable) => return Err(unusable.into()),
            }
        }
        match self.barren.iter().find_map(|(source, cause)| Some((source, cause.as_ref()?))) {
            Some((source, cause)) => {
                Err(SourceError::Unusable(format!("{source} has no readable call: {cause}")).into())
            }
            None => Ok(None),
        }
    }

    fn admit(&mut self, call: Call) -> Option<Captured> {
        let source = &call.origin.source;
        let prompt = match call.prompt() {
            Ok(prompt) => prompt,
            Err(error) => {
                let cause = format!("not a readable {} request: {error}", call.dialect.api());
                let first = || Some(format!("{}: {cause}", call.origin));
                self.barren.entry(Arc::clone(source)).or_insert_with(first);
                self.pass_over(call.origin, cause);
                return None;
            }
        };
        if self.barren.get(source) != Some(&None) {
            self.barren.insert(Arc::clone(source), None);
        }
        let callsite = callsite_name(&call, &prompt);
        self.unmatched.remove(callsite.as_str());
        self.unseen.remove(callsite.as_str());
        if !self.filter.keeps(&call, &prompt, &callsite) {
            return None;
        }
        let identity = call.identity(&prompt);
        if !self.identities.insert(identity.prefix()) {
            self.duplicates += 1;
            return None;
        }
        Some(Captured { call, prompt, identity, callsite })
    }

    fn pass_over(&mut self, origin: Origin, cause: String) {
        self.unreadable += 1;
        self.examples.insert((origin, cause));
        if self.examples.len() > EXAMPLES {
            self.examples.pop_last();
        }
    }

    /// How many records so far could not be read.
    pub fn unreadable(&self) -> u64 {
        self.unreadable
    }

    /// How many calls so far repeated an earlier one.
    pub fn duplicates(&self) -> u64 {
        self.duplicates
    }

    /// The callsites in the config that no call so far belongs to, whatever the filter.
    pub(crate) fn unmatched(&self) -> impl Iterator<Item = &'a str> {
        self.unmatched.iter().copied()
    }

    /// What to know once the pass has ended: unreadable records, and where there was no call.
    pub fn warnings(&self) -> Vec<Warning> {
        let empty = self.empty.iter().cloned();
        let nothing = (self.read == 0).then(|| {
            let fix = "there are no calls to read; name logs in `captures`, or give the `--state` \
                       of a gateway";
            Warning::new("no_calls", fix)
        });
        let unseen = self.unseen.iter().map(|name| {
            let message = format!("no call is at `{name}`; `valite triage` lists the callsites");
            Warning::new("unknown_callsite", message)
        });
        self.unreadable_warning().into_iter().chain(empty).chain(nothing).chain(unseen).collect()
    }

    /// The warning about unreadable records, with the place and cause of the first few.
    fn unreadable_warning(&self) -> Option<Warning> {
        let examples = self.examples.iter().map(|(origin, cause)| format!("{origin}: {cause}"));
        let mut lines = vec![format!("{} unreadable record(s) were skipped:", self.unreadable)];
        lines.extend(examples);
        (self.unreadable > 0).then(|| Warning::new("unreadable_lines", lines.join("\n")))
    }
}

impl fmt::Debug for Scan<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Scan").field("read", &self.read).finish_non_exhaustive()
    }
}
