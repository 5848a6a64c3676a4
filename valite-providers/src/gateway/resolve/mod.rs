//! The resolver. A request asks a table in memory, which a background task keeps up with the ledger.

mod conversation;
mod follow;
mod monitor;
mod offer;
mod table;

use std::{
    borrow::Cow,
    fmt,
    sync::{Arc, PoisonError, RwLock},
};

use http::{StatusCode, request::Parts};
pub(super) use monitor::Served;
pub use offer::Offer;
use serde::Deserialize;
use valite_core::{
    Call, Engine,
    canary::{Observation, Ticket, Tickets},
    engine::EngineError,
    privacy::Secret,
    promotion::Target,
    triage::callsite_name,
};

use super::{
    CALLSITE, CONVERSATION, Counter, Refusal, Tenant, counters::Count, fresh_number, label,
};
use crate::{
    dialect::{self, Api},
    registry::{Endpoint, Registry},
};
use conversation::Openings;
use monitor::Monitor;
use offer::Offered;
use table::{Entry, Table};

/// Says where each request goes, with no I/O. Clones share everything.
#[derive(Clone)]
pub struct Resolver(Arc<Inner>);

struct Inner {
    engine: Engine,
    offered: Offered,
    table: RwLock<Arc<Table>>,
    tickets: Tickets,
    openings: Openings,
    monitor: Arc<Monitor>,
    trials: tokio::sync::Mutex<follow::Trials>,
    uncovered: Count,
    rollbacks: Count,
    store_failures: Count,
}

/// A request to resolve.
#[derive(Clone, Copy, Debug)]
pub struct Incoming<'a> {
    /// The API that the client speaks, which must have the model in its body.
    pub api: Api,
    /// The body.
    pub body: &'a str,
    /// Whose call it is.
    pub tenant: Option<&'a str>,
    /// The place in the application that makes it.
    pub callsite: Option<&'a str>,
    /// The conversation that it is part of. Left out, its opening messages stand for that.
    pub conversation: Option<&'a str>,
}

impl<'a> Incoming<'a> {
    /// A request with what its headers and its [`Tenant`] say.
    pub fn new(api: Api, head: &'a Parts, body: &'a str) -> Self {
        Self {
            api,
            body,
            tenant: head.extensions.get().map(|Tenant(name)| name.as_str()),
            callsite: label(&head.headers, CALLSITE),
            conversation: label(&head.headers, CONVERSATION),
        }
    }
}

/// Where a request goes, and as what.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Resolved {
    /// The body to send: the client's, with the model and the changes that were tested.
    pub body: String,
    /// Whether the client asks for a stream.
    pub stream: bool,
    /// What the application needs to report a correction to [`Resolver::correct`].
    pub ticket: String,
    pub(super) served: Served,
}

impl Resolved {
    /// The model to send to.
    pub fn endpoint(&self) -> &Endpoint {
        &self.served.endpoint
    }
}

/// The fields that routing reads.
#[derive(Deserialize)]
struct Head<'a> {
    #[serde(borrow)]
    model: Cow<'a, str>,
    stream: Option<bool>,
}

impl Resolver {
    /// Reads the routes in force. The host must then spawn [`Resolver::follow`].
    pub async fn new(
        engine: Engine,
        registry: Arc<Registry>,
        offer: Offer,
    ) -> Result<Self, EngineError> {
        let offered = Offered::new(registry, offer)?;
        let table = Table::new(engine.routes().await?, &engine, &offered).await?;
        Ok(Self(Arc::new(Inner {
            tickets: Tickets::new(&Secret::kept_in(engine.store()).await?),
            table: RwLock::new(Arc::new(table)),
            engine,
            offered,
            openings: Openings::default(),
            monitor: Arc::default(),
            trials: tokio::sync::Mutex::default(),
            uncovered: Count::default(),
            rollbacks: Count::default(),
            store_failures: Count::default(),
        })))
    }

    /// Resolves a request for an alias, for a routed callsite, or for a model on offer.
    pub fn resolve(&self, request: &Incoming<'_>) -> Result<Resolved, Refusal> {
        let Head { model, stream } = serde_json::from_str(request.body).map_err(malformed)?;
        let table = self.table();
        let callsite = match request.callsite {
            None if table.routes_callsites() && table.alias(&model).is_none() => name(request),
            labelled => labelled.map(Cow::Borrowed),
        };
        let by_callsite = || table.callsite(callsite.as_deref()?, &model, request.api);
        let mut ticket = Ticket { call: fresh_number(), route: 0, conversation: 0, arm: None };
        let (served, target) = if let Some(entry) = table.alias(&model).or_else(by_callsite) {
            self.route(entry, request, &model, &mut ticket)?
        } else {
            (Served::unwatched(self.0.offered.find(&model, request.api)?, ticket), None)
        };

        let info = served.endpoint.info();
        if served.endpoint.api() != request.api {
            return Err(wrong_api(&model, served.endpoint.api(), request.api));
        }
        let (set, changes) = target.map_or((&info.set, &[][..]), |it| (&it.set, &it.changes));
        let mut set = Cow::Borrowed(set);
        // Only the client knows which form of reply it can read.
        if set.keys().any(|key| key.starts_with("stream")) {
            set.to_mut().retain(|key, _| !key.starts_with("stream"));
        }
        Ok(Resolved {
            body: dialect::edit(request.body, Some(&info.model), &set, changes)
                .map_err(malformed)?,
            stream: stream == Some(true),
            ticket: self.0.tickets.write(ticket, request.tenant),
            served,
        })
    }

    fn route<'a>(
        &self,
        entry: &'a Entry,
        request: &Incoming<'_>,
        model: &str,
        ticket: &mut Ticket,
    ) -> Result<(Served, Option<&'a Target>), Refusal> {
        let Inner { engine, offered, tickets, openings, monitor, uncovered, .. } = &*self.0;
        if entry.route.canary.is_some() {
            ticket.conversation = openings.conversation(request, tickets).unwrap_or(ticket.call);
        }
        let pick = entry.pick(request, ticket.conversation, engine)?;
        uncovered.add(pick.uncovered.into());
        (ticket.route, ticket.arm) = (pick.key, pick.arm);
        let endpoint = match pick.endpoint {
            Some(endpoint) => endpoint,
            None => offered.incumbent(model, request.api, pick.target)?,
        };
        let served = Served {
            endpoint,
            ticket: *ticket,
            alias: entry.is_alias().then(|| entry.name.clone()),
            watcher: Some(monitor.watcher(request.tenant, entry.limits.p95_ms)),
        };
        Ok((served, (!pick.as_sent).then_some(pick.target)))
    }

    /// Counts the application's correction of an answer, on any replica. Gives the number of the
    /// call, for [`CaptureLayer::flag_corrected`](super::CaptureLayer::flag_corrected).
    pub fn correct(&self, ticket: &str, tenant: Option<&str>) -> Result<u64, Refusal> {
        let ticket = self.0.tickets.read(ticket, tenant).ok_or_else(|| {
            let message = "`call` is not the `x-valite-call` header of a response to this tenant";
            Refusal::new(StatusCode::NOT_FOUND, "call_not_found", message)
        })?;
        self.0.monitor.observe(ticket, tenant, Observation::Corrected);
        Ok(ticket.call)
    }

    /// The counters.
    pub fn counters(&self) -> [Counter; 3] {
        let Inner { uncovered, rollbacks, store_failures, .. } = &*self.0;
        [
            uncovered.read("valite_uncovered_total", "Calls kept from a promoted model."),
            rollbacks.read("valite_rollbacks_total", "Canaries that this replica rolled back."),
            store_failures
                .read("valite_sync_failures_total", "Failures to read routes or share counts."),
        ]
    }

    fn table(&self) -> Arc<Table> {
        Arc::clone(&self.0.table.read().unwrap_or_else(PoisonError::into_inner))
    }
}

impl fmt::Debug for Resolver {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Resolver").field("head", &self.table().head).finish_non_exhaustive()
    }
}

/// The name that triage gives a call with no label.
fn name<'a>(request: &Incoming<'_>) -> Option<Cow<'a, str>> {
    let dialect = request.api.dialect();
    Some(callsite_name(&Call::new(dialect, ""), &dialect.view(request.body).ok()?).into())
}

fn malformed(error: impl fmt::Display) -> Refusal {
    let message = format!("the body must be a JSON object with a `model`: {error}");
    Refusal::new(StatusCode::BAD_REQUEST, "invalid_body", message)
}

fn wrong_api(model: &str, speaks: Api, asked: Api) -> Refusal {
    let instead = match speaks {
        Api::OpenAiChat => "send it to /v1/chat/completions",
        Api::OpenAiResponses => "send it to /v1/responses",
        Api::Anthropic => "send it to /v1/messages",
        Api::Gemini | Api::Bedrock => "the gateway does not translate",
    };
    let message = format!("`{model}` speaks {speaks}, and this request is in {asked}; {instead}");
    Refusal::new(StatusCode::BAD_REQUEST, "wrong_api", message)
}
