//! Reads every input in turn, on the reading thread.

use std::{
    collections::HashMap,
    io::Read,
    path::{Path, PathBuf},
};

use serde_json::Value;
use valite_core::{call::Origin, source::SourceError};

use super::{
    formats::{self, Record, batch, csv::Layout, native::Capture},
    inputs::{Input, Pipes, name_of},
    join::{Join, Joined, Place},
    outbox::{Outbox, Stop},
    records::{NOT_UTF8, Next, Records},
    text,
    traces::Trace,
};

/// A file that begins with this many unreadable records is not a log.
const MAX_LEADING_FAULTS: usize = 100_000;
const UNKNOWN: &str = "it has no `request`, and is in no known log format";

/// A record in a known format, or why it cannot be read.
type Reading = Result<Record, String>;

/// What is known of one file.
struct LogFile {
    origin: Origin,
    has_calls: bool,
    /// Faults that are held back until the file proves to be a log. `None` once it has.
    held: Option<Vec<SourceError>>,
    first_fault: Option<String>,
}

pub(super) struct Reader {
    outbox: Outbox,
    files: Vec<LogFile>,
    traces: Join,
    batches: Join,
    /// The latest OTLP resource, as text and parsed, since many spans share one.
    resource: (Vec<u8>, Value),
}

impl Reader {
    pub(super) fn run(
        paths: &[PathBuf],
        pipes: &Pipes,
        may_be_empty: bool,
        outbox: Outbox,
    ) -> Result<(), Stop> {
        let (traces, batches) = (Join::new(), Join::new());
        let mut reader =
            Self { outbox, files: Vec::new(), traces, batches, resource: Default::default() };
        if let Err(Stop::Spool(error)) = reader.read_all(paths, pipes, may_be_empty) {
            let why =
                format!("cannot use a temporary file to join the logs; check TMPDIR: {error}");
            reader.outbox.send(Err(SourceError::Unusable(why)))?;
        }
        reader.outbox.flush()
    }

    fn read_all(
        &mut self,
        paths: &[PathBuf],
        pipes: &Pipes,
        may_be_empty: bool,
    ) -> Result<(), Stop> {
        // Every input is found first, so that a mistyped name fails before a long read.
        let mut inputs = Vec::new();
        for path in paths {
            match Input::expand(path, may_be_empty) {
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
                    self.read_file(path, input.named, pipes)?;
                }
            }
        }
        self.read_joins()?;
        for input in &inputs {
            let files = input.files.iter().filter_map(|path| seen.get(&identity(path)));
            let files: Vec<_> = files.map(|&file| &self.files[file]).collect();
            if !files.iter().any(|file| file.has_calls) {
                let fault = files.iter().find_map(|file| file.first_fault.as_ref());
                if may_be_empty && fault.is_none() {
                    self.outbox.send(Err(SourceError::Empty(input.name.clone())))?;
                    continue;
                }
                let detail = fault.map(|fault| format!(" ({fault})")).unwrap_or_default();
                let why = format!("{} holds no readable call to a model{detail}", input.name);
                self.outbox.send(Err(SourceError::Unusable(why)))?;
            }
        }
        Ok(())
    }

    fn read_file(&mut self, path: &Path, named: bool, pipes: &Pipes) -> Result<(), Stop> {
        let file = self.files.len();
        let origin = Origin { source: name_of(path).into(), line: None };
        self.files.push(LogFile {
            origin,
            has_calls: false,
            held: Some(Vec::new()),
            first_fault: None,
        });
        match pipes.open(path).and_then(text::decode).and_then(|text| text::peek(text, 8192)) {
            Ok((head, _)) if head.iter().take(16).any(|&byte| byte == 0) => {
                self.fault(file, None, "it is not text, or is UTF-16 with no byte-order mark")?;
            }
            Ok((head, text)) => match Layout::find(&head) {
                Some(layout) => self.read_table(file, layout, text)?,
                None => self.read_json(file, text)?,
            },
            Err(error) => {
                self.recognise(file)?;
                self.fault(file, None, &format!("cannot be read: {error}"))?;
            }
        }
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        if named || name.split('.').skip(1).any(|end| matches!(end, "jsonl" | "ndjson" | "har")) {
            self.recognise(file)?;
        }
        self.files[file].held = None;
        Ok(())
    }

    fn read_table(&mut self, file: usize, layout: Layout, text: impl Read) -> Result<(), Stop> {
        for (line, row) in layout.rows(text) {
            self.outbox.check()?;
            let read =
                row.and_then(|row| formats::read(row, &Value::Null).unwrap_or(Err(UNKNOWN.into())));
            self.deliver(Place { file, line }, read)?;
        }
        Ok(())
    }

    fn read_json(&mut self, file: usize, text: impl Read) -> Result<(), Stop> {
        let mut records = Records::new(text);
        let native = |line: &[u8]| Some(Capture::parse(str::from_utf8(line).ok()?).ok()??.call());
        // Other formats would pay for the fast path and never gain by it.
        let mut expects_native = true;
        while self.files[file].held.as_ref().is_none_or(|held| held.len() < MAX_LEADING_FAULTS) {
            self.outbox.check()?;
            if expects_native && let Some((line, read)) = records.try_line(native) {
                self.deliver(Place { file, line }, read.map(Record::from))?;
                continue;
            }
            match records.next() {
                Some((line, Next::Record { json, resource, may_be_envelope })) => {
                    match self.read_record(json, resource) {
                        Ok(Some((is_native, read))) => {
                            expects_native = is_native;
                            self.deliver(Place { file, line }, read)?;
                        }
                        Ok(None) if may_be_envelope => {}
                        unread => {
                            expects_native = false;
                            let cause = unread.err().unwrap_or_else(|| UNKNOWN.into());
                            self.fault(file, Some(line), &cause)?;
                        }
                    }
                }
                Some((line, Next::Broken(cause))) => self.fault(file, Some(line), cause)?,
                None => break,
            }
        }
        let Some((line, error)) = records.failure() else { return Ok(()) };
        self.fault(file, Some(line), &format!("reading stopped: {error}"))
    }

    /// Reads a record, if it is in a known format, and says whether that is the native one.
    fn read_record(
        &mut self,
        json: &[u8],
        resource: &[u8],
    ) -> Result<Option<(bool, Reading)>, String> {
        if self.resource.0 != resource {
            self.resource = (resource.into(), serde_json::from_slice(resource).unwrap_or_default());
        }
        let json = str::from_utf8(json).map_err(|_| NOT_UTF8)?;
        if let Some(capture) = Capture::parse(json).map_err(|error| invalid_json(json, &error))? {
            return Ok(Some((true, capture.call().map(Record::from))));
        }
        let record = serde_json::from_str(json).map_err(|error| invalid_json(json, &error))?;
        Ok(formats::read(record, &self.resource.1).map(|read| (false, read)))
    }

    fn read_joins(&mut self) -> Result<(), Stop> {
        let (mut spool, groups) = self.traces.finish()?;
        for group in groups.iter() {
            self.outbox.check()?;
            for joined in Trace::load(&mut spool, group)?.calls(&mut spool) {
                self.deliver_joined(joined?)?;
            }
        }
        let (mut spool, groups) = self.batches.finish()?;
        for group in groups.iter() {
            for joined in batch::calls(&mut spool, group)? {
                self.deliver_joined(joined)?;
            }
        }
        Ok(())
    }

    fn deliver_joined(&mut self, (places, read): Joined) -> Result<(), Stop> {
        for place in &places {
            self.files[place.file].has_calls |= read.is_ok();
        }
        places
            .first()
            .map_or(Ok(()), |&place| self.deliver(place, read.map(|call| Some(call).into())))
    }

    /// Passes on a record that is in a known format, whether or not it could be read.
    fn deliver(&mut self, place: Place, read: Reading) -> Result<(), Stop> {
        self.recognise(place.file)?;
        let file = &mut self.files[place.file];
        match read {
            Ok(Record::Call(mut call)) => {
                file.has_calls = true;
                call.origin = file.origin.at(place.line);
                self.outbox.send(Ok(call))
            }
            Ok(Record::Trace(pieces)) => {
                Ok(pieces.iter().try_for_each(|piece| piece.put(&mut self.traces, place))?)
            }
            Ok(Record::Batch(line)) => {
                Ok(batch::put(&mut self.batches, place, &file.origin.source, &line)?)
            }
            Ok(Record::Other) => Ok(()),
            Err(cause) => self.fault(place.file, Some(place.line), &cause),
        }
    }

    fn recognise(&mut self, file: usize) -> Result<(), Stop> {
        let mut held = self.files[file].held.take().into_iter().flatten();
        held.try_for_each(|fault| self.outbox.send(Err(fault)))
    }

    fn fault(&mut self, file: usize, line: Option<u64>, cause: &str) -> Result<(), Stop> {
        let file = &mut self.files[file];
        let origin = line.map_or_else(|| file.origin.clone(), |line| file.origin.at(line));
        let fault = SourceError::Unreadable { origin, cause: cause.into() };
        file.first_fault.get_or_insert_with(|| fault.to_string());
        match &mut file.held {
            Some(held) => held.push(fault),
            None => self.outbox.send(Err(fault))?,
        }
        Ok(())
    }
}

/// Records are read into raw or untyped values, so serde's words never quote their text.
fn invalid_json(json: &str, error: &serde_json::Error) -> String {
    let line = json.lines().nth(error.line().saturating_sub(1)).unwrap_or_default();
    let rest = line.get(error.column().saturating_sub(1)..).unwrap_or_default();
    if rest.starts_with("NaN") || rest.starts_with("Infinity") {
        return "it is not valid JSON: write null in place of NaN or Infinity".into();
    }
    let message = error.to_string();
    format!("it is not valid JSON: {}", message.split(" at line ").next().unwrap_or_default())
}
