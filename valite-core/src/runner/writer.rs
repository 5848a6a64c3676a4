//! Writes replies to the journal in groups, away from the calls that are being timed.

use std::{sync::Arc, time::Duration};

use tokio::sync::{mpsc, oneshot};

use crate::{
    Store,
    store::{Entry, StoreError},
};

/// How long a reply waits for company. A crash loses at most this much, and the write under way.
const GROUPING: Duration = Duration::from_millis(10);

#[derive(Debug)]
enum Message {
    Entry(Box<Entry>),
    Flush(oneshot::Sender<()>),
}

/// The sending end. Once it is dropped, what is queued is still written.
#[derive(Debug)]
pub(super) struct Writer {
    queue: mpsc::UnboundedSender<Message>,
    failure: Arc<std::sync::OnceLock<StoreError>>,
}

impl Writer {
    pub(super) fn start(store: Arc<dyn Store>) -> Self {
        let (queue, mut queued) = mpsc::unbounded_channel();
        let failure = Arc::new(std::sync::OnceLock::new());
        let failed = Arc::clone(&failure);
        tokio::spawn(async move {
            while let Some(first) = queued.recv().await {
                let (mut entries, mut flushes) = (Vec::new(), Vec::new());
                let mut take = |message| match message {
                    Message::Entry(entry) => entries.push(*entry),
                    Message::Flush(done) => flushes.push(done),
                };
                if matches!(first, Message::Entry(_)) {
                    tokio::time::sleep(GROUPING).await;
                }
                take(first);
                std::iter::from_fn(|| queued.try_recv().ok()).for_each(take);
                if !entries.is_empty()
                    && let Err(error) = store.record(&entries).await
                {
                    failed.get_or_init(|| error);
                }
                // Dropping the senders wakes whoever waits for a flush.
                drop(flushes);
            }
        });
        Self { queue, failure }
    }

    pub(super) fn write(&self, entry: Entry) {
        // The task ends only with its runtime, and then there is nobody left to tell.
        let _ = self.queue.send(Message::Entry(Box::new(entry)));
    }

    /// The first write that failed. Nothing more should be paid for after it.
    pub(super) fn failure(&self) -> Option<&StoreError> {
        self.failure.get()
    }

    /// Waits until everything queued so far is written.
    pub(super) async fn flush(&self) -> Result<(), StoreError> {
        let (done, written) = oneshot::channel();
        let _ = self.queue.send(Message::Flush(done));
        let _ = written.await;
        self.failure().cloned().map_or(Ok(()), Err)
    }
}
