//! A session's answers by request, so that two callers who want the same reply pay once.

use std::{
    collections::HashMap,
    sync::{Arc, Mutex},
};

use tokio::sync::OnceCell;

use super::{Answer, lock};
use crate::{Digest, Reply};

#[derive(Default)]
pub(super) struct Answers(Mutex<HashMap<Digest, Slot>>);

enum Slot {
    /// The request is under way, or has failed.
    Cell(Arc<OnceCell<Answer>>),
    /// Most are this, which takes far less room.
    Reply(Arc<Reply>),
}

impl Answers {
    /// The cell that holds the answer to a request, or that the first to ask must fill.
    pub(super) fn cell(&self, key: Digest) -> Arc<OnceCell<Answer>> {
        match lock(&self.0).entry(key).or_insert_with(|| Slot::Cell(Arc::default())) {
            Slot::Cell(cell) => Arc::clone(cell),
            Slot::Reply(reply) => Arc::new(Ok(Arc::clone(reply)).into()),
        }
    }

    pub(super) fn keep(&self, key: Digest, answer: Answer) {
        let failed = |error| Slot::Cell(Arc::new(Err(error).into()));
        lock(&self.0).insert(key, answer.map_or_else(failed, Slot::Reply));
    }

    pub(super) fn is_empty(&self) -> bool {
        lock(&self.0).is_empty()
    }

    pub(super) fn has(&self, key: &Digest) -> bool {
        lock(&self.0).get(key).is_some_and(|slot| match slot {
            Slot::Cell(cell) => cell.initialized(),
            Slot::Reply(_) => true,
        })
    }
}
