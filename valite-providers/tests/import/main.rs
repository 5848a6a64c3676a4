//! Reading logs, through `LogFiles`.
#![cfg(test)]

mod files;
mod formats;
mod mangled;
mod native;
mod properties;
mod samples;
mod tables;
mod times;
mod traces;

use std::path::{Path, PathBuf};

use futures_util::StreamExt;
use serde_json::{Value, json};
use valite_core::{Call, CaptureSource, Filter, call::Fidelity, source::SourceError};
use valite_providers::import::LogFiles;

/// Everything that a source gave.
#[derive(Debug, Default)]
struct Read {
    /// In the order of the files.
    calls: Vec<Call>,
    /// Each line with its cause.
    unreadable: Vec<(u64, String)>,
    unusable: Vec<String>,
}

impl Read {
    fn of(logs: &LogFiles) -> Self {
        let runtime = tokio::runtime::Builder::new_current_thread().build().unwrap();
        let mut read = Self::default();
        for item in runtime.block_on(logs.calls(&Filter::default()).collect::<Vec<_>>()) {
            match item {
                Ok(call) => read.calls.push(call),
                Err(SourceError::Unusable(why) | SourceError::Empty(why)) => {
                    read.unusable.push(why);
                }
                Err(SourceError::Unreadable { origin, cause }) => {
                    read.unreadable.push((origin.line.map_or(0, u64::from), cause));
                }
            }
        }
        read.calls.sort_by_key(|call| (call.origin.clone(), call.time));
        read
    }

    fn paths(paths: impl IntoIterator<Item = impl Into<PathBuf>>) -> Self {
        Self::of(&LogFiles::new(paths))
    }

    fn bytes(bytes: impl AsRef<[u8]>) -> Self {
        Self::files(&[("log", bytes.as_ref())])
    }

    /// Writes the files and reads them, each by its name.
    fn files(files: &[(&str, impl AsRef<[u8]>)]) -> Self {
        let folder = tempfile::tempdir().unwrap();
        Self::paths(files.iter().map(|(name, bytes)| write(folder.path(), name, bytes)))
    }

    #[track_caller]
    fn clean(self) -> Vec<Call> {
        assert_eq!((self.unreadable, self.unusable), (vec![], vec![]));
        self.calls
    }

    #[track_caller]
    fn only(self) -> Call {
        let mut calls = self.clean();
        assert_eq!(calls.len(), 1, "{calls:#?}");
        calls.remove(0)
    }

    fn faults(&self) -> String {
        let faults = self.unreadable.iter().map(|(line, cause)| format!("{line}: {cause}"));
        faults.collect::<Vec<_>>().join("\n")
    }

    fn ids(&self) -> Vec<&str> {
        self.calls.iter().filter_map(|call| call.id.as_deref()).collect()
    }
}

fn write(folder: &Path, name: &str, bytes: impl AsRef<[u8]>) -> PathBuf {
    let path = folder.join(name);
    std::fs::create_dir_all(path.parent().unwrap()).unwrap();
    std::fs::write(&path, bytes).unwrap();
    path
}

fn lines(records: &[Value]) -> String {
    records.iter().map(|record| record.to_string() + "\n").collect()
}

/// `record` with these fields added or replaced.
fn with(mut record: Value, fields: Value) -> Value {
    let Value::Object(fields) = fields else { panic!("not an object") };
    record.as_object_mut().unwrap().extend(fields);
    record
}

fn question() -> Value {
    json!({"model": "small", "messages": [{"role": "user", "content": "Où est le café ?"}]})
}

fn answer() -> Value {
    json!({
        "id": "r1", "object": "chat.completion", "model": "small-01", "created": 1_796_119_200,
        "choices": [{"finish_reason": "stop", "message": {"role": "assistant", "content": "Là."}}],
        "usage": {"prompt_tokens": 9, "completion_tokens": 2},
    })
}

fn capture(id: &str) -> Value {
    json!({"id": id, "request": question(), "response": answer(), "time": "2026-12-01T10:00:00Z"})
}

fn body(call: &Call) -> Value {
    serde_json::from_str(&call.request).unwrap()
}

fn tokens(call: &Call) -> Option<(u64, u64)> {
    call.reply.as_ref()?.usage.map(|usage| (usage.input_tokens, usage.output_tokens))
}

/// Why the call cannot be replayed, or nothing.
fn obstacle(call: &Call) -> &str {
    match &call.fidelity {
        Fidelity::NotReplayable(why) => why,
        _ => "",
    }
}
