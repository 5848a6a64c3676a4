//! Cuts a stream of JSON into records, holding one at a time.
//!
//! A record is an object at the top level, in an array, or in the list of a known envelope. serde
//! cannot do this job: it has no way to go on after a broken record.

use std::io::{self, Read};

use memchr::{memchr, memchr_iter, memchr3};

pub(super) const MAX_RECORD_BYTES: usize = 64 << 20;
pub(super) const TOO_LARGE: &str = "the record is over the limit of 64 MB";
pub(super) const NOT_UTF8: &str = "it is not valid UTF-8; save the file as UTF-8";
const MAX_DEPTH: usize = 100;
const TOO_DEEP: &str = "the record nests deeper than the limit of 100 levels";
/// A parsed value takes some hundred bytes, however short its text.
const MAX_VALUES: usize = 1_000_000;
const TOO_MANY: &str = "the record is over the limit of 1,000,000 values";
const CUT_OFF: &str = "the JSON is cut off";
const CHUNK: usize = 256 << 10;
/// Fields that no envelope has. A record with one may have a field named like an envelope's list.
const OWN_FIELDS: [&[u8]; 8] = [
    b"id",
    b"name",
    b"request",
    b"custom_id",
    b"call_type",
    b"messages",
    b"dataset_item_id",
    b"input_messages",
];

/// What comes next in a file.
pub(super) enum Next<'a> {
    /// One object.
    Record {
        json: &'a [u8],
        /// The start of the OTLP resource that holds it, if one does.
        resource: &'a [u8],
        /// Whether it could as well be an envelope whose list is empty.
        may_be_envelope: bool,
    },
    /// Text that is no record, and why.
    Broken(&'static str),
}

/// An array whose items are being read.
struct List {
    kind: ListKind,
    /// How many objects of its envelope are still open around it.
    depth: usize,
    /// For a list of scopes, its resource as a whole JSON object.
    resource: Vec<u8>,
}

#[derive(Clone, Copy, PartialEq)]
enum ListKind {
    /// Holds records or whole documents.
    Documents,
    Resources,
    Scopes,
    Records,
}

impl ListKind {
    /// The list that `key` opens, at `depth` in an item of this list. `outer` is the key above it.
    fn nested(self, depth: usize, outer: &[u8], key: &[u8]) -> Option<Self> {
        use ListKind::{Documents, Records, Resources, Scopes};
        match (self, depth, str::from_utf8(key).ok()?) {
            (Documents, 1, "data" | "logEvents" | "events" | "results")
            | (Scopes, 1, "spans" | "logRecords") => Some(Records),
            (Documents, 2, "entries") if outer == b"log" => Some(Records),
            (Documents, 1, "batches") | (Documents, 1 | 2, "resourceSpans" | "resourceLogs") => {
                Some(Resources)
            }
            (Resources, 1, "scopeSpans" | "scopeLogs" | "instrumentationLibrarySpans") => {
                Some(Scopes)
            }
            _ => None,
        }
    }
}

enum Scanned {
    /// The object ends after so many bytes.
    Whole {
        length: usize,
        may_be_envelope: bool,
    },
    /// The object is an envelope, whose list begins after so many bytes.
    Opens(usize, List),
    Broken(&'static str),
}

pub(super) struct Records<R> {
    reader: R,
    buffer: Vec<u8>,
    /// The bytes that are read and not yet used are `start..end`.
    start: usize,
    end: usize,
    /// The line at `start`.
    line: u64,
    ended: bool,
    failure: Option<io::Error>,
    lists: Vec<List>,
    /// Whether a broken record was skipped, which may leave closing brackets behind.
    damaged: bool,
}

impl<R: Read> Records<R> {
    pub(super) fn new(reader: R) -> Self {
        Self {
            reader,
            buffer: Vec::new(),
            start: 0,
            end: 0,
            line: 1,
            ended: false,
            failure: None,
            lists: Vec::new(),
            damaged: false,
        }
    }

    /// The error that ended reading early, with its line.
    pub(super) fn failure(self) -> Option<(u64, io::Error)> {
        Some((self.line, self.failure?))
    }

    /// The fast path: offers `read` the next line unscanned, and uses it up if `read` takes it.
    pub(super) fn try_line<T>(
        &mut self,
        read: impl FnOnce(&[u8]) -> Option<T>,
    ) -> Option<(u64, T)> {
        if !self.lists.is_empty() {
            return None;
        }
        while self.at(0)?.is_ascii_whitespace() {
            self.advance(1);
        }
        let length = loop {
            match memchr(b'\n', self.unread()) {
                Some(length) => break length,
                None if self.unread().len() < CHUNK && self.fill() => {}
                None => return None,
            }
        };
        let text = &self.unread()[..length];
        if text.first() != Some(&b'{') || openers(text) > MAX_DEPTH {
            return None;
        }
        let taken = (self.line, read(text)?);
        self.start += length + 1;
        self.line += 1;
        Some(taken)
    }

    /// The next record or fault, with the line on which it begins.
    pub(super) fn next(&mut self) -> Option<(u64, Next<'_>)> {
        let mut indent = None;
        loop {
            let line = self.line;
            let Some(byte) = self.at(0) else {
                let cut = !std::mem::take(&mut self.lists).is_empty() && self.failure.is_none();
                return cut.then_some((line, Next::Broken(CUT_OFF)));
            };
            let (scanned, is_record) = match byte {
                b'\n' | b' ' | b'\t' | b'\r' | b',' | b'\x1e' | 0 => {
                    indent = if byte == b'\n' { Some(0) } else { indent.map(|width| width + 1) };
                    self.advance(1);
                    continue;
                }
                // Files that were joined together each bring a byte-order mark.
                0xef if self.at(2).is_some()
                    && self.unread().starts_with("\u{feff}".as_bytes()) =>
                {
                    self.advance(3);
                    continue;
                }
                b'{' => (self.scan(0), true),
                b'[' if self.lists.len() < MAX_DEPTH
                    && matches!(self.first_in_array(1), Some(b'{' | b'[' | b']')) =>
                {
                    let list = List { kind: self.kind(), depth: 0, resource: Vec::new() };
                    (Scanned::Opens(1, list), false)
                }
                b']' | b'}' if self.damaged || (byte == b']' && !self.lists.is_empty()) => {
                    self.advance(1);
                    match self.lists.pop() {
                        Some(list) if list.depth > 0 => (self.scan(list.depth), false),
                        _ => continue,
                    }
                }
                _ => {
                    self.skip_stray();
                    return Some((line, Next::Broken("it is not a JSON object")));
                }
            };
            match scanned {
                Scanned::Whole { length, may_be_envelope } => {
                    let start = self.start;
                    self.advance(length);
                    if is_record && !matches!(self.kind(), ListKind::Resources | ListKind::Scopes) {
                        let scopes = self.lists.iter().find(|list| list.kind == ListKind::Scopes);
                        let resource = scopes.map_or(&[][..], |list| &list.resource);
                        let json = &self.buffer[start..self.start];
                        return Some((line, Next::Record { json, resource, may_be_envelope }));
                    }
                }
                Scanned::Opens(length, list) => {
                    self.advance(length);
                    self.lists.push(list);
                }
                Scanned::Broken(cause) => {
                    self.skip_record(indent.filter(|_| is_record));
                    return Some((line, Next::Broken(cause)));
                }
            }
            indent = None;
        }
    }

    fn kind(&self) -> ListKind {
        self.lists.last().map_or(ListKind::Documents, |list| list.kind)
    }

    /// Finds where the object ends, or where its list begins. `depth` objects are open already.
    fn scan(&mut self, mut depth: usize) -> Scanned {
        let (mut at, mut previous) = (0, if depth == 0 { b',' } else { b']' });
        let (mut outer, mut key) = (0..0, 0..0);
        let (mut may_open, mut may_be_envelope) = (true, false);
        let mut values = 1;
        while let Some(byte) = self.at(at) {
            at += 1;
            match byte {
                _ if at > MAX_RECORD_BYTES => return Scanned::Broken(TOO_LARGE),
                b' ' | b'\t' | b'\r' | b'\n' => continue,
                b'"' => match self.string_end(at) {
                    Ok(end) => (key, at) = (at..end, end + 1),
                    Err(cause) => return Scanned::Broken(cause),
                },
                b',' if values == MAX_VALUES => return Scanned::Broken(TOO_MANY),
                b',' => values += 1,
                b':' if depth == 1 => {
                    outer = key.clone();
                    may_open &= !OWN_FIELDS.contains(&&self.unread()[key.clone()]);
                }
                b'{' | b'[' if !b":,[".contains(&previous) => return Scanned::Broken(CUT_OFF),
                b'{' | b'[' if depth == MAX_DEPTH => return Scanned::Broken(TOO_DEEP),
                b'[' if may_open && previous == b':' && depth <= 2 => {
                    let text = self.unread();
                    let kind = self.kind().nested(depth, &text[outer.clone()], &text[key.clone()]);
                    match (kind, self.first_in_array(at)) {
                        (Some(kind), Some(b'{' | b'[')) => {
                            let resource = match kind {
                                ListKind::Scopes => [&self.unread()[..at], b"]}"].concat(),
                                _ => Vec::new(),
                            };
                            return Scanned::Opens(at, List { kind, depth, resource });
                        }
                        (Some(_), Some(b']')) => may_be_envelope = true,
                        _ => {}
                    }
                    depth += 1;
                }
                b'{' | b'[' => depth += 1,
                b'}' | b']' if depth == 1 => return Scanned::Whole { length: at, may_be_envelope },
                b'}' | b']' => depth -= 1,
                _ => {}
            }
            previous = byte;
        }
        Scanned::Broken(CUT_OFF)
    }

    /// The place of the quote that ends the string whose text begins at `at`.
    fn string_end(&mut self, mut at: usize) -> Result<usize, &'static str> {
        while at <= MAX_RECORD_BYTES {
            self.at(at).ok_or(CUT_OFF)?;
            let text = self.unread();
            match memchr3(b'"', b'\\', b'\n', &text[at..]).map(|found| at + found) {
                Some(end) if text[end] == b'"' => return Ok(end),
                Some(end) if text[end] == b'\n' => return Err(CUT_OFF),
                Some(escape) => at = escape + 2,
                None => at = text.len(),
            }
        }
        Err(TOO_LARGE)
    }

    /// The first byte of the array whose items begin at `at`.
    fn first_in_array(&mut self, at: usize) -> Option<u8> {
        (at..at + CHUNK).map_while(|at| self.at(at)).find(|byte| !byte.is_ascii_whitespace())
    }

    /// Skips a line of other text, or an item that is no object.
    fn skip_stray(&mut self) {
        if self.lists.is_empty() {
            self.skip_line();
            return;
        }
        self.advance(1);
        while self.at(0).is_some_and(|byte| !b",]\n".contains(&byte)) {
            self.advance(1);
        }
    }

    /// Skips to the next line that opens an object: at the margin, or as far in as the broken one.
    fn skip_record(&mut self, indent: Option<usize>) {
        self.damaged = true;
        while self.skip_line() {
            let width =
                (0..CHUNK).take_while(|&at| matches!(self.at(at), Some(b' ' | b'\t'))).count();
            match self.at(width) {
                Some(b'{' | b'[') if width == 0 => break,
                Some(b'{') if Some(width) == indent => return,
                _ => {}
            }
        }
        self.lists.clear();
    }

    fn skip_line(&mut self) -> bool {
        while self.at(0).is_some() {
            if let Some(length) = memchr(b'\n', self.unread()) {
                self.advance(length + 1);
                return true;
            }
            self.start = self.end;
        }
        false
    }

    fn unread(&self) -> &[u8] {
        &self.buffer[self.start..self.end]
    }

    fn at(&mut self, offset: usize) -> Option<u8> {
        while self.start + offset >= self.end {
            self.fill().then_some(())?;
        }
        Some(self.buffer[self.start + offset])
    }

    fn advance(&mut self, length: usize) {
        self.line += match &self.unread()[..length] {
            [byte] => u64::from(*byte == b'\n'),
            text => memchr_iter(b'\n', text).count() as u64,
        };
        self.start += length;
    }

    /// Reads more, and says whether there was any.
    #[cold]
    fn fill(&mut self) -> bool {
        if self.start > 0 {
            self.buffer.copy_within(self.start..self.end, 0);
            (self.start, self.end) = (0, self.end - self.start);
        }
        self.buffer.resize(self.buffer.len().max(self.end + CHUNK), 0);
        while !self.ended {
            match self.reader.read(&mut self.buffer[self.end..]) {
                Ok(0) => self.ended = true,
                Ok(read) => {
                    self.end += read;
                    return true;
                }
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                Err(error) => (self.ended, self.failure) = (true, Some(error)),
            }
        }
        false
    }
}

/// A bound on how deep `text` nests. Counting in bytes lets the compiler vectorise it.
fn openers(text: &[u8]) -> usize {
    let count = |chunk: &[u8]| {
        chunk.iter().fold(0_u8, |count, byte| count.wrapping_add(u8::from(byte | 0x20 == b'{')))
    };
    text.chunks(128).map(|chunk| usize::from(count(chunk))).sum()
}
