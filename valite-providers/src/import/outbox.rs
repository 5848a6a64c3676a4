//! Hands calls from the reading thread to the stream, in batches.

use std::{io, mem};

use futures_util::{StreamExt, stream};
use tokio::sync::mpsc;
use valite_core::{
    Call,
    source::{Calls, SourceError},
};

type Item = Result<Call, SourceError>;

const BATCH_BYTES: usize = 256 << 10;
const BATCHES_AHEAD: usize = 4;

/// Why reading ends early.
#[derive(Debug, thiserror::Error)]
pub(super) enum Stop {
    #[error("the stream was dropped")]
    Closed,
    #[error(transparent)]
    Spool(#[from] io::Error),
}

pub(super) struct Outbox {
    sender: mpsc::Sender<Vec<Item>>,
    batch: Vec<Item>,
    bytes: usize,
}

impl Outbox {
    /// An outbox, and the stream of what is sent to it. Neither needs a runtime.
    pub(super) fn new() -> (Self, Calls<'static>) {
        let (sender, mut receiver) = mpsc::channel(BATCHES_AHEAD);
        let batches = stream::poll_fn(move |context| receiver.poll_recv(context));
        (Self { sender, batch: Vec::new(), bytes: 0 }, batches.flat_map(stream::iter).boxed())
    }

    pub(super) fn send(&mut self, item: Item) -> Result<(), Stop> {
        self.bytes += size_of::<Item>() + item.as_ref().map_or(0, Call::text_bytes);
        self.batch.push(item);
        if self.bytes < BATCH_BYTES { Ok(()) } else { self.flush() }
    }

    pub(super) fn flush(&mut self) -> Result<(), Stop> {
        self.bytes = 0;
        let next = Vec::with_capacity(self.batch.len());
        self.sender.blocking_send(mem::replace(&mut self.batch, next)).map_err(|_| Stop::Closed)
    }

    pub(super) fn check(&self) -> Result<(), Stop> {
        if self.sender.is_closed() { Err(Stop::Closed) } else { Ok(()) }
    }
}

/// A reader that dies must not pass for a log that ended.
impl Drop for Outbox {
    fn drop(&mut self) {
        if std::thread::panicking() {
            let why = "reading the logs stopped early because of a bug in valite".into();
            self.sender.blocking_send(vec![Err(SourceError::Unusable(why))]).ok();
        }
    }
}
