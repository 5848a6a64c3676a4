//! Brings together records that belong to one call, from anywhere in the logs.

use std::{
    hash::{DefaultHasher, Hash, Hasher},
    io::{self, BufWriter, Read, Seek, SeekFrom, Write},
};

use serde::{Serialize, de::DeserializeOwned};
use serde_json::Value;
use tempfile::SpooledTempFile;

/// Past this size, the records move from memory to an unlinked temporary file.
const WINDOW_BYTES: usize = 16 << 20;

/// Where a record was read: the file by its number, and the line.
#[derive(Clone, Copy, Debug, serde::Deserialize, Eq, Ord, PartialEq, PartialOrd, Serialize)]
pub(super) struct Place {
    pub(super) file: usize,
    pub(super) line: u64,
}

/// What a join gives for each call: every place that had a part in it, the main one first.
pub(super) type Joined = (Vec<Place>, Result<valite_core::Call, String>);

/// A record in the spool. This is all the memory that one takes.
#[derive(Clone, Copy)]
pub(super) struct Entry {
    key: u64,
    offset: u64,
    head_bytes: u32,
    pub(super) body_bytes: u32,
}

/// Records by key. Each has a small head and a body, so that a group need not be loaded whole.
pub(super) struct Join {
    spool: BufWriter<SpooledTempFile>,
    written: u64,
    entries: Vec<Entry>,
}

impl Join {
    pub(super) fn new() -> Self {
        let spool = BufWriter::with_capacity(64 << 10, SpooledTempFile::new(WINDOW_BYTES));
        Self { spool, written: 0, entries: Vec::new() }
    }

    pub(super) fn put(&mut self, key: &str, head: &impl Serialize, body: &Value) -> io::Result<()> {
        let (head, body) = (serde_json::to_vec(head)?, serde_json::to_vec(body)?);
        let size = |bytes: &[u8]| u32::try_from(bytes.len()).map_err(io::Error::other);
        let (head_bytes, body_bytes) = (size(&head)?, size(&body)?);
        self.spool.write_all(&head)?;
        self.spool.write_all(&body)?;
        self.entries.push(Entry { key: hash(key), offset: self.written, head_bytes, body_bytes });
        self.written += u64::from(head_bytes) + u64::from(body_bytes);
        Ok(())
    }

    /// Takes the spool, and its entries in groups that share a key.
    pub(super) fn finish(&mut self) -> io::Result<(Spool, Groups)> {
        let Self { spool, mut entries, .. } = std::mem::replace(self, Self::new());
        entries.sort_unstable_by_key(|entry| (entry.key, entry.offset));
        Ok((Spool(spool.into_inner()?), Groups(entries)))
    }
}

pub(super) struct Groups(Vec<Entry>);

impl Groups {
    /// The groups, in the order in which the logs first mention them.
    pub(super) fn iter(&self) -> impl Iterator<Item = &[Entry]> {
        let mut groups: Vec<_> = self.0.chunk_by(|one, other| one.key == other.key).collect();
        groups.sort_unstable_by_key(|group| group.first().map(|entry| entry.offset));
        groups.into_iter()
    }
}

pub(super) struct Spool(SpooledTempFile);

impl Spool {
    pub(super) fn heads<T: DeserializeOwned>(
        &mut self,
        group: &[Entry],
    ) -> io::Result<Vec<(T, Entry)>> {
        group.iter().map(|&entry| Ok((self.load(entry.offset, entry.head_bytes)?, entry))).collect()
    }

    pub(super) fn body(&mut self, entry: Entry) -> io::Result<Value> {
        self.load(entry.offset + u64::from(entry.head_bytes), entry.body_bytes)
    }

    fn load<T: DeserializeOwned>(&mut self, offset: u64, length: u32) -> io::Result<T> {
        let mut bytes = vec![0; length as usize];
        self.0.seek(SeekFrom::Start(offset))?;
        self.0.read_exact(&mut bytes)?;
        Ok(serde_json::from_slice(&bytes)?)
    }
}

pub(super) fn hash(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}
