//! What is known of one exchange while it is under way, and the call that it comes to.

use std::{
    borrow::Cow,
    fmt,
    io::Read,
    sync::{Arc, Mutex},
    time::{Duration, Instant},
};

use flate2::read::GzDecoder;
use http::{Method, Request, StatusCode};
use valite_core::{Call, Timestamp, canary::Observation, compliance::Contracts};

use super::{CaptureLayer, room::Lease, writer::Job};
use crate::{
    dialect::Api,
    exchange::Exchange,
    gateway::{CALLSITE, CONVERSATION, Resolved, Tenant, fresh_number, label, resolve::Served},
    resilience::lock,
};

/// The first token is looked for in this many chunks of a stream.
const TIMED_CHUNKS: usize = 64;
const MOST_UNZIPPED_BYTES: u64 = 64 << 20;

/// A handler's way to tell the layer about a call. The layer puts one in the request's extensions.
#[derive(Clone)]
pub struct Note(Arc<Mutex<Option<Draft>>>);

impl Note {
    /// Says whose call it is, for a host that authenticates inside the layer.
    pub fn tenant(&self, tenant: &str) {
        self.edit(|draft| draft.tenant = Some(tenant.to_owned()));
    }

    /// Says which model the call goes to. Do so before sending it, so that a canary also learns of
    /// the calls that its clients give up on.
    pub fn resolved(&self, resolved: &Resolved) {
        self.edit(|draft| draft.served = Some(resolved.served.clone()));
    }

    /// Says that this is no call to capture: the host has refused it, say.
    pub fn discard(&self) {
        lock(&self.0).take();
    }

    pub(super) fn edit(&self, change: impl FnOnce(&mut Draft)) {
        lock(&self.0).as_mut().map(change);
    }
}

impl fmt::Debug for Note {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Note(..)")
    }
}

/// Hands the draft over when it is dropped, however the exchange ends.
#[derive(Debug)]
pub(super) struct Recording {
    pub(super) note: Note,
    layer: CaptureLayer,
}

impl Recording {
    /// Begins to record `request`, if it is a call to a model.
    pub(super) fn begin<B>(request: &Request<B>, layer: &CaptureLayer) -> Option<Self> {
        let path = (request.method() == Method::POST).then(|| request.uri().path())?;
        let header = |name| label(request.headers(), name).map(str::to_owned);
        let draft = Draft {
            api: Api::detect(Some(path), "", None)?,
            model: Api::model_in_url(path),
            streamed: Api::streams_by_url(path),
            tenant: request.extensions().get().map(|Tenant(name)| name.clone()),
            callsite: header(CALLSITE),
            conversation: header(CONVERSATION),
            served: None,
            time: Timestamp::now(),
            started: Instant::now(),
            latency: Duration::ZERO,
            status: None,
            end: End::ClientLeft,
            bodies: layer.shared.reading.lease(0).map(Bodies::new),
        };
        Some(Self { note: Note(Arc::new(Mutex::new(Some(draft)))), layer: layer.clone() })
    }
}

impl Drop for Recording {
    fn drop(&mut self) {
        let Some(mut draft) = lock(&self.note.0).take() else { return };
        draft.latency = draft.started.elapsed();
        let CaptureLayer { jobs, shared } = &self.layer;
        shared.calls.add(1);
        if draft.bodies.is_none() {
            // Its status and its time are known without them.
            draft.report(None);
            shared.dropped.add(1);
        } else if jobs.send(Job::Exchange(Box::new(draft))).is_err() {
            shared.dropped.add(1);
        }
    }
}

/// How a response ended.
#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub(super) enum End {
    Whole,
    Broken,
    ClientLeft,
}

pub(super) struct Draft {
    api: Api,
    model: Option<String>,
    streamed: bool,
    tenant: Option<String>,
    callsite: Option<String>,
    conversation: Option<String>,
    served: Option<Served>,
    time: Timestamp,
    started: Instant,
    latency: Duration,
    pub(super) status: Option<StatusCode>,
    pub(super) end: End,
    /// `None` once they have outgrown the room.
    bodies: Option<Bodies>,
}

struct Bodies {
    request: Vec<u8>,
    response: Vec<u8>,
    /// The length of the response after each of its first chunks, and the time by then.
    chunks: Vec<(usize, Duration)>,
    lease: Lease,
}

impl Draft {
    pub(super) fn add_to_request(&mut self, bytes: &[u8]) {
        self.bodies.take_if(|bodies| !bodies.lease.extend(&mut bodies.request, bytes));
    }

    pub(super) fn add_to_response(&mut self, bytes: &[u8]) {
        self.bodies.take_if(|Bodies { response, chunks, lease, .. }| {
            let fits = lease.extend(response, bytes)
                && (chunks.len() == TIMED_CHUNKS
                    || lease.extend(chunks, &[(response.len(), self.started.elapsed())]));
            !fits
        });
    }

    /// Reads the bodies and reports the outcome. Gives the call, not yet cleared, and its number.
    pub(super) fn read(self, contracts: &Contracts) -> Option<(u64, Call)> {
        let bodies = self.bodies.as_ref()?;
        let (request, response) = (text(&bodies.request), text(&bodies.response));
        let exchange = Exchange {
            api: Some(self.api),
            url: None,
            status: self.status.map(|status| status.as_u16().into()),
            request: &request,
            response: Some(&response),
        };
        let mut call = exchange.call()?;
        if self.status.is_none() {
            call.error = Some("there was no response".to_owned());
        }
        if let Some(reply) = &mut call.reply {
            reply.latency_ms = Some(self.latency.as_secs_f64() * 1e3);
            reply.first_token_ms = bodies.first_token(self.api).map(|at| at.as_secs_f64() * 1e3);
        }
        // A request that is not one says nothing about the model.
        if self.served.as_ref().is_some_and(Served::is_watched)
            && let Ok(prompt) = call.prompt()
        {
            let valid = |output| !matches!(contracts.check(&prompt, output), Ok(Err(_)));
            self.report(Some(call.output().map(valid).ok_or(Unanswered)));
        }

        let Self { model, streamed, tenant, callsite, conversation, served, time, .. } = self;
        let number = served.as_ref().map_or_else(fresh_number, |served| served.ticket.call);
        call.id = Some(format!("{number:016x}"));
        call.time = Some(time);
        (call.model, call.streamed) = (model, streamed);
        (call.tenant, call.callsite, call.conversation) = (tenant, callsite, conversation);
        if let Some(served) = served {
            let info = served.endpoint.info();
            (call.provider, call.model) = (Some(info.provider.clone()), Some(info.model.clone()));
            call.callsite = call.callsite.or(served.alias);
        }
        Some((number, call))
    }

    /// Tells the canary how the call went. `read` says whether the answer is valid, if the bodies
    /// were there to be read.
    fn report(&self, read: Option<Result<bool, Unanswered>>) {
        let Some(served) = &self.served else { return };
        let slow = served.is_slow(self.latency);
        let accepted = self.status.is_some_and(|status| status.is_success());
        served.observe(match (read, self.end) {
            // A client may leave as soon as it has the last event.
            (Some(Ok(valid)), _) => Observation::Answered { valid: Some(valid), slow },
            (None, End::Whole) if accepted => Observation::Answered { valid: None, slow },
            (_, End::ClientLeft) if accepted => Observation::Abandoned { slow },
            _ => Observation::Failed { slow },
        });
    }
}

#[derive(Clone, Copy)]
struct Unanswered;

impl Bodies {
    fn new(lease: Lease) -> Self {
        Self { request: Vec::new(), response: Vec::new(), chunks: Vec::new(), lease }
    }

    /// When the first token passed, if the response is a stream.
    fn first_token(&self, api: Api) -> Option<Duration> {
        let (timed, _) = self.chunks.last()?;
        let mut end = 0;
        self.response[..*timed].split_inclusive(|byte| *byte == b'\n').find(|line| {
            end += line.len();
            let data = line.strip_prefix(b"data:").and_then(|data| str::from_utf8(data).ok());
            data.is_some_and(|data| api.shows_first_token(data.trim()))
        })?;
        self.chunks.iter().find(|(length, _)| *length >= end).map(|(_, time)| *time)
    }
}

/// A body as text. A proxy may pass it on still compressed.
fn text(body: &[u8]) -> Cow<'_, str> {
    let mut unzipped = String::new();
    if body.starts_with(&[0x1f, 0x8b])
        && GzDecoder::new(body).take(MOST_UNZIPPED_BYTES).read_to_string(&mut unzipped).is_ok()
    {
        return unzipped.into();
    }
    String::from_utf8_lossy(body)
}
