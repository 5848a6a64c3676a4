//! Traces: spans of OpenTelemetry and observations of Langfuse.
//!
//! The pieces of a trace come in any order and from any file, and several may describe one call.
//! So each is put in a join, and calls are made once every file is read.

mod conventions;
mod envelopes;
pub(super) mod langfuse;

use std::{
    collections::{BTreeMap, HashMap},
    io,
};

use serde::{Deserialize, Serialize};
use serde_json::Value;
use valite_core::{Call, call::Fidelity};

pub(super) use self::envelopes::{jaeger, otlp};
use super::join::{Entry, Join, Joined, Place, Spool};

/// No real trace is this deep, and a damaged one may have a cycle.
const MAX_ANCESTORS: usize = 256;

/// A span, an event or an observation.
pub(super) struct Piece {
    trace: String,
    node: Node,
    /// What a call is made from. Pieces that are no part of one have none.
    body: Value,
}

impl Piece {
    pub(super) fn put(&self, join: &mut Join, place: Place) -> io::Result<()> {
        join.put(&self.trace, &(place, &self.node), &self.body)
    }
}

/// A piece's place in its trace, and the labels that it hands down.
#[derive(Default, Deserialize, Serialize)]
struct Node {
    kind: Kind,
    /// Empty for the trace as a whole. An event has its span's.
    id: String,
    parent: Option<String>,
    /// A callsite that the application set.
    callsite: Option<String>,
    /// A name that can stand for the callsite of the calls beneath.
    name: Option<String>,
    /// The callsite of last resort: the service or the trace.
    scope: Option<String>,
    tenant: Option<String>,
    conversation: Option<String>,
}

#[derive(Clone, Copy, Default, Deserialize, PartialEq, Serialize)]
enum Kind {
    /// A span of a call to a model.
    Span,
    /// A Langfuse generation.
    Generation,
    /// A log record with content for a span.
    Event,
    /// A tool or an agent. A call beneath one is no part of a call above it.
    Step,
    #[default]
    Other,
}

impl Kind {
    fn is_call(self) -> bool {
        matches!(self, Self::Span | Self::Generation)
    }
}

type Stored = ((Place, Node), Entry);

/// One trace, with its bodies still in the spool.
pub(super) struct Trace {
    nodes: BTreeMap<String, Stored>,
    events: HashMap<String, Vec<(Place, Entry)>>,
    /// The places of pieces that overlapping exports repeat.
    repeats: HashMap<String, Vec<Place>>,
    /// How many innermost calls each call span covers. An innermost one is not listed.
    wrappers: HashMap<String, usize>,
}

impl Trace {
    pub(super) fn load(spool: &mut Spool, group: &[Entry]) -> io::Result<Self> {
        let (events, mut spans): (Vec<Stored>, Vec<Stored>) = spool
            .heads(group)?
            .into_iter()
            .partition(|((_, node), _): &Stored| node.kind == Kind::Event);
        let mut trace = Self {
            nodes: BTreeMap::new(),
            events: HashMap::new(),
            repeats: HashMap::new(),
            wrappers: HashMap::new(),
        };
        // Of two copies the fuller is kept, since the other was exported before the call ended.
        spans.sort_by_key(|(_, entry)| entry.body_bytes);
        for stored in spans {
            if let Some(((place, node), _)) = trace.nodes.insert(stored.0.1.id.clone(), stored) {
                trace.repeats.entry(node.id).or_default().push(place);
            }
        }
        for ((place, node), entry) in events {
            trace.events.entry(node.id.clone()).or_default().push((place, entry));
            // Events whose span is missing still describe a call.
            let (tenant, span) = (node.tenant.clone(), Node { kind: Kind::Span, ..node });
            let ((_, span), _) =
                trace.nodes.entry(span.id.clone()).or_insert(((place, span), entry));
            span.tenant = span.tenant.take().or(tenant);
        }
        let outer = |stored| trace.chain(stored).skip(1).map(|((_, node), _)| node.id.clone());
        let mut wrappers: HashMap<_, _> =
            trace.nodes.values().flat_map(outer).map(|id| (id, 0)).collect();
        for stored in trace.nodes.values() {
            if !wrappers.contains_key(&stored.0.1.id) {
                outer(stored).for_each(|id| *wrappers.entry(id).or_default() += 1);
            }
        }
        trace.wrappers = wrappers;
        Ok(trace)
    }

    /// One call for each innermost call span.
    pub(super) fn calls(&self, spool: &mut Spool) -> impl Iterator<Item = io::Result<Joined>> {
        let is_innermost =
            |((_, node), _): &&Stored| node.kind.is_call() && !self.wrappers.contains_key(&node.id);
        self.nodes.values().filter(is_innermost).map(move |stored| self.call(stored, spool))
    }

    /// A node and then its ancestors, nearest first.
    fn lineage<'a>(&'a self, stored: &'a Stored) -> impl Iterator<Item = &'a Stored> {
        let parent = move |((_, node), _): &&'a Stored| {
            self.nodes.get(node.parent.as_ref().filter(|&parent| *parent != stored.0.1.id)?)
        };
        std::iter::successors(Some(stored), parent).take(MAX_ANCESTORS)
    }

    /// A call span, and then the call spans that wrap it.
    fn chain<'a>(&'a self, stored: &'a Stored) -> impl Iterator<Item = &'a Stored> {
        self.lineage(stored)
            .take_while(move |((_, node), _)| stored.0.1.kind.is_call() && node.kind != Kind::Step)
            .filter(|((_, node), _)| node.kind.is_call())
    }

    fn call(&self, innermost: &Stored, spool: &mut Spool) -> io::Result<Joined> {
        let (mut places, mut outermost) = (Vec::new(), innermost);
        let mut merged = self.read(innermost, spool, &mut places)?;
        // A wrapper of several calls describes none of them.
        let is_alone = |((_, node), _): &&Stored| self.wrappers.get(&node.id) == Some(&1);
        for wrapper in self.chain(innermost).skip(1).take_while(is_alone) {
            outermost = wrapper;
            let outer = self.read(wrapper, spool, &mut places)?;
            merged = merged.and_then(|inner| Ok(merge(inner, outer?)));
        }
        if let Ok(call) = &mut merged {
            let nodes =
                || self.lineage(innermost).chain(self.nodes.get("")).map(|((_, node), _)| node);
            let nearest =
                |label: fn(&Node) -> &Option<String>| nodes().find_map(|node| label(node).clone());
            call.callsite = nearest(|node| &node.callsite)
                .or_else(|| {
                    self.lineage(outermost)
                        .find_map(|((_, node), _)| node.name.clone().filter(|name| !holds_id(name)))
                })
                .or_else(|| nearest(|node| &node.scope));
            call.tenant = nearest(|node| &node.tenant);
            call.conversation = nearest(|node| &node.conversation);
        }
        Ok((places, merged))
    }

    fn read(
        &self,
        stored: &Stored,
        spool: &mut Spool,
        places: &mut Vec<Place>,
    ) -> io::Result<Result<Call, String>> {
        let ((place, node), entry) = stored;
        places.push(*place);
        places.extend(self.repeats.get(&node.id).into_iter().flatten());
        let body = spool.body(*entry)?;
        if node.kind == Kind::Generation {
            return Ok(langfuse::call(&body));
        }
        let mut events: Vec<(Place, Value)> = Vec::new();
        for &(place, entry) in self.events.get(&node.id).into_iter().flatten() {
            places.push(place);
            let event = spool.body(entry)?;
            if !events.iter().any(|(other, seen)| *other != place && *seen == event) {
                events.push((place, event));
            }
        }
        Ok(conventions::call(body, events.into_iter().map(|(_, event)| event).collect()))
    }
}

/// A name with an id in it would make a callsite of every run.
fn holds_id(name: &str) -> bool {
    name.split(|letter: char| !letter.is_ascii_hexdigit())
        .any(|run| run.len() >= 8 && run.contains(|letter: char| letter.is_ascii_digit()))
}

/// Takes the span that kept more of the call, the inner one on a tie, and fills it from the other.
fn merge(inner: Call, outer: Call) -> Call {
    let rank = |call: &Call| match call.fidelity {
        Fidelity::Exact => 2,
        Fidelity::Reconstructed(_) => 1,
        Fidelity::NotReplayable(_) => 0,
    };
    let inner_usage = inner.reply.as_ref().and_then(|reply| reply.usage);
    let (mut call, other) =
        if rank(&outer) > rank(&inner) { (outer, inner) } else { (inner, outer) };
    if let (Some(reply), Some(other)) = (&mut call.reply, other.reply) {
        reply.usage = reply.usage.or(inner_usage).or(other.usage);
        reply.model = reply.model.take().or(other.model);
    }
    call.model = call.model.or(other.model);
    call.provider = call.provider.or(other.provider);
    call.prompt_version = call.prompt_version.or(other.prompt_version);
    call.logged_cost = call.logged_cost.or(other.logged_cost);
    call
}
