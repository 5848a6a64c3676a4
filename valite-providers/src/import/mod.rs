//! Reads the logs that a team already has.
//!
//! [`LogFiles`] recognises each record by its shape, so no format is ever named, and one file may
//! mix several.
//!
//! ```no_run
//! use futures_util::StreamExt;
//! use valite_core::{CaptureSource, Filter};
//! use valite_providers::import::LogFiles;
//!
//! # async fn example() {
//! let (logs, all) = (LogFiles::new(["logs/*.jsonl.gz", "traces"]), Filter::default());
//! let mut calls = logs.calls(&all);
//! while let Some(call) = calls.next().await {
//!     match call {
//!         Ok(call) => println!("{}: {:?}", call.origin, call.fidelity),
//!         Err(error) => eprintln!("{error}"),
//!     }
//! }
//! # }
//! ```

mod cases;
mod fields;
mod formats;
mod inputs;
mod join;
mod other;
mod outbox;
mod reader;
mod rebuild;
mod records;
mod text;
mod traces;

use std::{path::PathBuf, sync::Arc, thread};

use futures_util::{StreamExt, stream};
use valite_core::{
    CaptureSource, Filter,
    source::{Calls, SourceError},
};

pub use self::{
    cases::{CaseFile, export_case},
    text::{open_text, read_text},
};
use self::{inputs::Pipes, outbox::Outbox, reader::Reader};
use crate::exchange::{self, secrets};

/// Log files as a source of calls.
///
/// Each stream reads on a thread of its own, a little ahead of its consumer, and stops when it is
/// dropped. It needs no async runtime.
#[derive(Clone, Debug)]
pub struct LogFiles {
    inputs: Vec<PathBuf>,
    pipes: Arc<Pipes>,
    may_be_empty: bool,
}

impl LogFiles {
    /// The logs at these files, folders or globs, with `-` for stdin. Nothing is opened yet.
    pub fn new(inputs: impl IntoIterator<Item = impl Into<PathBuf>>) -> Self {
        let inputs = inputs.into_iter().map(Into::into).collect();
        Self { inputs, pipes: Arc::default(), may_be_empty: false }
    }

    /// Whether an empty input, or a glob with no match, is only reported. It is otherwise an error.
    #[must_use]
    pub fn may_be_empty(self, may_be_empty: bool) -> Self {
        Self { may_be_empty, ..self }
    }
}

impl CaptureSource for LogFiles {
    fn calls<'a>(&'a self, _filter: &'a Filter) -> Calls<'a> {
        let (outbox, calls) = Outbox::new();
        let Self { inputs, pipes, may_be_empty } = self.clone();
        let read = move || Reader::run(&inputs, &pipes, may_be_empty, outbox).ok();
        match thread::Builder::new().name("valite-import".into()).spawn(read) {
            Ok(_) => calls,
            Err(error) => {
                let why = format!("cannot start a thread to read the logs: {error}");
                stream::iter([Err(SourceError::Unusable(why))]).boxed()
            }
        }
    }
}
