//! Reads every input in turn, on the reading thread.

use std::{
    collections::HashMap,
    io::Read,
    path::{Path, PathBuf},
};

use valite_core::{Call, call::Origin, source::SourceError};

use super::{
    formats::native::Capture,
    inputs::{Input, Pipes, name_of},
    outbox::{Closed, Outbox},
    records::{Next, Records},
    text,
};

/// A file that begins with this many unreadable records is not a log.
const MAX_LEADING_FAULTS: usize = 100_000;

/// What is known of one file.
struct LogFile {
    origin: Origin,
    has_calls: bool,
    /// Whether any record was in a known format.
    recognised: bool,
    /// Faults that are held back until the file proves to be a log.
    held: Vec<SourceError>,
    first_fault: Option<String>,
}

pub(super) struct Reader<'a> {
    pipes: &'a Pipes,
    outbox: Outbox,
    files: Vec<LogFile>,
}

impl<'a> Reader<'a> {
    pub(super) fn new(pipes: &'a Pipes, outbox: Outbox) -> Self {
        Self { pipes, outbox, files: Vec::new() }
    }

    pub(super) fn run(mut self, paths: &[PathBuf]) -> Result<(), Closed> {
        // Every input is found first, so that a mistyped name fails before a long read.
        let mut inputs = Vec::new();
        for path in paths {
            match Input::expand(path) {
                Ok(input) => inputs.push(input),
                Err(why) => self.outbox.send(Err(SourceError::Unusable(why)))?,
            }
        }
        self.outbox.flush()?;

        let identity = |path: &PathBuf| path.canonicalize().unwrap_or_else(|_| path.clone());
        let mut seen = HashMap::new();
        for input in &inputs {
            for path in &input.files {
                let file = self.files.len();
                if *seen.entry(identity(path)).or_insert(file) == file {
                    self.read_file(path, input.named)?;
                }
            }
        }
        for input in &inputs {
            let files = input.files.iter().filter_map(|path| seen.get(&identity(path)));
            let files: Vec<_> = files.map(|&file| &self.files[file]).collect();
            if !files.iter().any(|file| file.has_calls) {
                let fault = files.iter().find_map(|file| file.first_fault.as_ref());
                let detail = fault.map(|fault| format!(" ({fault})")).unwrap_or_default();
                let why = format!("{} holds no readable call to a model{detail}", input.name);
                self.outbox.send(Err(SourceError::Unusable(why)))?;
            }
        }
        self.outbox.flush()
    }

    fn read_file(&mut self, path: &Path, named: bool) -> Result<(), Closed> {
        let (file, name) = (self.files.len(), name_of(path));
        let meant_as_log = named || [".jsonl", ".ndjson", ".har"].iter().any(|e| name.contains(e));
        self.files.push(LogFile {
            origin: Origin { source: name.into(), line: None },
            has_calls: false,
            recognised: false,
            held: Vec::new(),
            first_fault: None,
        });
        match self.pipes.open(path).and_then(text::decode).and_then(|text| text::peek(text, 4096)) {
            Ok((head, _)) if head.iter().take(16).any(|&byte| byte == 0) => {
                self.fault(file, None, "it is not text, or is UTF-16 with no byte-order mark")?;
            }
            Ok((_, text)) => self.read_json(file, text)?,
            Err(error) => {
                self.recognise(file)?;
                self.fault(file, None, &format!("cannot be read: {error}"))?;
            }
        }
        if meant_as_log {
            self.recognise(file)?;
        }
        self.files[file].held = Vec::new();
        Ok(())
    }

    fn read_json(&mut self, file: usize, text: impl Read) -> Result<(), Closed> {
        let mut records = Records::new(text);
        let native = |line: &[u8]| Some(Capture::parse(str::from_utf8(line).ok()?).ok()??.call());
        while self.files[file].held.len() < MAX_LEADING_FAULTS {
            self.outbox.check()?;
            if let Some((line, read)) = records.try_line(native) {
                self.deliver(file, line, read)?;
                continue;
            }
            match records.next() {
                Some((line, Next::Record { json, resource })) => {
                    self.read_record(file, line, json, resource)?;
                }
                Some((line, Next::Broken(cause))) => self.fault(file, Some(line), cause)?,
                None => break,
            }
        }
        match records.failure() {
            Some((line, error)) => {
                self.fault(file, Some(line), &format!("reading stopped: {error}"))
            }
            None => Ok(()),
        }
    }

    fn read_record(
        &mut self,
        file: usize,
        line: u64,
        json: &[u8],
        _resource: &[u8],
    ) -> Result<(), Closed> {
        let Ok(json) = str::from_utf8(json) else {
            return self.fault(file, Some(line), "it is not valid UTF-8; save the file as UTF-8");
        };
        match Capture::parse(json) {
            Ok(Some(capture)) => self.deliver(file, line, capture.call()),
            Ok(None) => {
                self.fault(file, Some(line), "it has no `request`, and is in no known log format")
            }
            Err(error) => self.fault(file, Some(line), &invalid_json(&error)),
        }
    }

    fn deliver(
        &mut self,
        file: usize,
        line: u64,
        read: Result<Option<Call>, String>,
    ) -> Result<(), Closed> {
        self.recognise(file)?;
        match read {
            Ok(Some(mut call)) => {
                self.files[file].has_calls = true;
                call.origin = Origin { line: Some(line), ..self.files[file].origin.clone() };
                self.outbox.send(Ok(call))
            }
            Ok(None) => Ok(()),
            Err(cause) => self.fault(file, Some(line), &cause),
        }
    }

    fn recognise(&mut self, file: usize) -> Result<(), Closed> {
        let file = &mut self.files[file];
        file.recognised = true;
        file.held.drain(..).try_for_each(|fault| self.outbox.send(Err(fault)))
    }

    fn fault(&mut self, file: usize, line: Option<u64>, cause: &str) -> Result<(), Closed> {
        let file = &mut self.files[file];
        let origin = Origin { line, ..file.origin.clone() };
        let fault = SourceError::Unreadable { origin, cause: cause.into() };
        file.first_fault.get_or_insert_with(|| fault.to_string());
        if file.recognised {
            return self.outbox.send(Err(fault));
        }
        file.held.push(fault);
        Ok(())
    }
}

/// Records are read into raw or untyped values, so serde's words never quote their text.
fn invalid_json(error: &serde_json::Error) -> String {
    let message = error.to_string();
    format!("it is not valid JSON: {}", message.split(" at line ").next().unwrap_or_default())
}
