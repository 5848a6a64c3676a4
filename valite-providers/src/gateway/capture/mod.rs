//! The capture layer. On the request path it only copies bytes as they pass.
//!
//! A finished exchange is read in the background, and its outcome goes to the canary. Only then
//! does it queue for redaction and the store. Each of the two stages has room of its own, so a
//! store that is slow costs captures, and never the canary's sight.

mod draft;
mod room;
mod service;
mod writer;

use std::sync::Arc;

pub use draft::Note;
pub use room::Room;
pub use service::{Capture, Capturing, Tee};
use tokio::sync::{mpsc, oneshot};
use valite_core::{Store, privacy::Privacy};
pub use writer::Writer;

use super::{Counter, counters::Count};
use room::Pool;
use writer::Job;

/// Captures the calls that pass through a service. Clones share everything.
///
/// It takes a `POST` to the path of a model API for a call, and leaves other requests alone.
#[derive(Clone, Debug)]
pub struct CaptureLayer {
    jobs: mpsc::UnboundedSender<Job>,
    shared: Arc<Shared>,
}

#[derive(Debug)]
struct Shared {
    /// The room for calls under way, or waiting to be read.
    reading: Pool,
    /// The room for calls waiting for the store.
    storing: Pool,
    calls: Count,
    stored: Count,
    blocked: Count,
    dropped: Count,
}

impl CaptureLayer {
    /// A layer, and the writer that the host must spawn for it.
    pub fn new(store: Arc<dyn Store>, privacy: Arc<Privacy>) -> (Self, Writer) {
        Self::with_room(store, privacy, Room::default())
    }

    /// The same, with other limits on memory.
    pub fn with_room(store: Arc<dyn Store>, privacy: Arc<Privacy>, room: Room) -> (Self, Writer) {
        let shared = Arc::new(Shared {
            reading: Pool::new(room.in_flight_bytes),
            storing: Pool::new(room.queue_bytes),
            calls: Count::default(),
            stored: Count::default(),
            blocked: Count::default(),
            dropped: Count::default(),
        });
        // Every job holds a lease on one of the pools, and that is what bounds the channels.
        let (jobs, queue) = mpsc::unbounded_channel();
        (Self { jobs, shared: Arc::clone(&shared) }, Writer { queue, shared, store, privacy })
    }

    /// Waits until each call that has ended is stored, blocked or dropped.
    pub async fn flush(&self) {
        let (done, flushed) = oneshot::channel();
        // If the writer is gone, so is the sender, and there is nothing to wait for.
        let _ = self.jobs.send(Job::Flush(done));
        let _ = flushed.await;
    }

    /// Flags a captured call as corrected. [`Resolver::correct`](super::Resolver::correct) gives
    /// its number.
    pub fn flag_corrected(&self, call: u64) {
        if let Some(lease) = self.shared.storing.lease(0) {
            let _ = self.jobs.send(Job::Correction(call, lease));
        }
    }

    /// The counters. In the end each call is stored, blocked or dropped.
    pub fn counters(&self) -> [Counter; 4] {
        let Shared { calls, stored, blocked, dropped, .. } = &*self.shared;
        [
            calls.read("valite_calls_total", "Calls that have ended."),
            stored.read("valite_captures_stored_total", "Calls that were stored."),
            blocked.read("valite_captures_blocked_total", "Calls that privacy kept out."),
            dropped
                .read("valite_captures_dropped_total", "Calls lost to a full queue or the store."),
        ]
    }
}

impl<S> tower::Layer<S> for CaptureLayer {
    type Service = Capture<S>;

    fn layer(&self, inner: S) -> Capture<S> {
        Capture { inner, layer: self.clone() }
    }
}
