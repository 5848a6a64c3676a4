//! The part of the layer that is off the request path.

use std::{fmt, sync::Arc, time::Duration};

use tokio::{
    sync::{mpsc, oneshot},
    task::spawn_blocking,
};
use valite_core::{Call, Store, captures::Capture, compliance::Contracts, privacy::Privacy};

use super::{Shared, draft::Draft, room::Lease};

/// The most calls in one transaction. Other users of the store wait for no more than that.
const BATCH: usize = 256;
/// How long work may gather, so that a busy gateway wakes a thread seldom.
const LINGER: Duration = Duration::from_millis(5);

pub(super) enum Job {
    Exchange(Box<Draft>),
    Call(u64, Box<Call>, Lease),
    Correction(u64, Lease),
    Flush(oneshot::Sender<()>),
}

/// Reads, redacts and stores what a [`CaptureLayer`](super::CaptureLayer) has copied.
#[must_use = "nothing is captured unless the writer runs"]
pub struct Writer {
    pub(super) queue: mpsc::UnboundedReceiver<Job>,
    pub(super) shared: Arc<Shared>,
    pub(super) store: Arc<dyn Store>,
    pub(super) privacy: Arc<Privacy>,
}

impl Writer {
    /// Works until every clone of the layer is gone. Parsing and redaction take Tokio's blocking
    /// threads, two at most.
    pub async fn run(self) {
        let Self { queue, shared, store, privacy } = self;
        let (read, unstored) = mpsc::unbounded_channel();
        tokio::join!(
            read_all(queue, read, &shared),
            store_all(unstored, &shared, &*store, privacy)
        );
    }
}

async fn next_batch(queue: &mut mpsc::UnboundedReceiver<Job>) -> Option<Vec<Job>> {
    let mut batch = vec![queue.recv().await?];
    if queue.len() < BATCH {
        tokio::time::sleep(LINGER).await;
    }
    batch.extend(std::iter::from_fn(|| queue.try_recv().ok()).take(BATCH - 1));
    Some(batch)
}

async fn read_all(
    mut queue: mpsc::UnboundedReceiver<Job>,
    read: mpsc::UnboundedSender<Job>,
    shared: &Arc<Shared>,
) {
    let contracts = Arc::new(Contracts::default());
    while let Some(batch) = next_batch(&mut queue).await {
        let (read, shared, contracts) = (read.clone(), Arc::clone(shared), Arc::clone(&contracts));
        let work = move || {
            for job in batch.into_iter().filter_map(|job| job.read(&shared, &contracts)) {
                let _ = read.send(job);
            }
        };
        if let Err(error) = spawn_blocking(work).await {
            tracing::error!(%error, "reading captures failed");
        }
    }
}

async fn store_all(
    mut queue: mpsc::UnboundedReceiver<Job>,
    shared: &Shared,
    store: &dyn Store,
    privacy: Arc<Privacy>,
) {
    let mut failing = false;
    while let Some(jobs) = next_batch(&mut queue).await {
        let calls = jobs.iter().filter(|job| matches!(job, Job::Call(..))).count();
        let privacy = Arc::clone(&privacy);
        let Ok(batch) = spawn_blocking(move || Batch::clear(jobs, &privacy)).await else {
            shared.dropped.add(calls);
            continue;
        };
        shared.blocked.add(batch.blocked);
        let kept = Capture::keep(batch.captures, store).await;
        if kept.is_ok() { &shared.stored } else { &shared.dropped }.add(calls - batch.blocked);
        if let (Err(error), false) = (&kept, failing) {
            tracing::warn!(%error, "captures are dropped until the store is back");
        }
        failing = kept.is_err();
        batch.flushes.into_iter().for_each(|flush| _ = flush.send(()));
    }
}

impl Job {
    /// Turns an exchange into a call that waits for the store, if there is room for it there.
    fn read(self, shared: &Shared, contracts: &Contracts) -> Option<Self> {
        let Self::Exchange(draft) = self else { return Some(self) };
        let queued = draft.read(contracts).and_then(|(number, call)| {
            let lease = shared.storing.lease(call.text_bytes())?;
            Some(Self::Call(number, Box::new(call), lease))
        });
        shared.dropped.add(queued.is_none().into());
        queued
    }
}

#[derive(Default)]
struct Batch {
    captures: Vec<Capture>,
    blocked: usize,
    /// Held until the store has taken the captures.
    leases: Vec<Lease>,
    flushes: Vec<oneshot::Sender<()>>,
}

impl Batch {
    fn clear(jobs: Vec<Job>, privacy: &Privacy) -> Self {
        let mut batch = Self::default();
        for job in jobs {
            let (capture, lease) = match job {
                Job::Call(number, call, lease) => (Capture::of(number, *call, privacy), lease),
                Job::Correction(number, lease) => (Ok(Capture::correction(number)), lease),
                Job::Flush(flush) => {
                    batch.flushes.push(flush);
                    continue;
                }
                Job::Exchange(_) => continue,
            };
            batch.leases.push(lease);
            match capture {
                Ok(capture) => batch.captures.push(capture),
                Err(why) => {
                    tracing::debug!(reason = why.reason(), "privacy kept a call out of the store");
                    batch.blocked += 1;
                }
            }
        }
        batch
    }
}

impl fmt::Debug for Writer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Writer").field("shared", &self.shared).finish_non_exhaustive()
    }
}
