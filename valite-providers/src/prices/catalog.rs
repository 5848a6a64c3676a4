//! A catalog in the compact form that is cached and searched.
//!
//! It is sorted lines of a key, a tab and a [`Listing`] as JSON, so that start-up decodes nothing
//! and a look-up decodes one line.

use std::{fmt, ops::Range};

use super::{formats::Listings, listing::Listing};

/// Shows that a cached file is whole. Its number rises when the lines change meaning.
const LAST_LINE: &[u8] = b"valite prices 1";

pub(super) struct Catalog {
    bytes: Vec<u8>,
    lines: Vec<Range<usize>>,
}

impl Catalog {
    /// Keeps the listings that have any price.
    pub(super) fn new(listings: &Listings) -> Self {
        let mut bytes = Vec::new();
        for (key, listing) in listings {
            if let Ok(json) = serde_json::to_vec(listing)
                && !listing.quotes.is_empty()
                && !key.contains(char::is_control)
            {
                bytes.extend([key.as_bytes(), b"\t", &json, b"\n"].concat());
            }
        }
        bytes.extend(LAST_LINE);
        Self::indexed(bytes)
    }

    /// `None` unless these are all the [`Self::bytes`] of a catalog.
    pub(super) fn restore(bytes: Vec<u8>) -> Option<Self> {
        bytes.ends_with(LAST_LINE).then(|| Self::indexed(bytes))
    }

    fn indexed(bytes: Vec<u8>) -> Self {
        let ends = memchr::memchr_iter(b'\n', &bytes);
        let lines =
            ends.scan(0, |start, end| Some(std::mem::replace(start, end + 1)..end)).collect();
        Self { bytes, lines }
    }

    pub(super) fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    pub(super) fn is_empty(&self) -> bool {
        self.lines.is_empty()
    }

    pub(super) fn get(&self, key: &str) -> Option<Listing> {
        self.starting_with(&format!("{key}\t")).next().map(|(_, listing)| listing)
    }

    /// The listings whose keys have this prefix, in order.
    pub(super) fn starting_with(&self, prefix: &str) -> impl Iterator<Item = (&str, Listing)> {
        let prefix = prefix.as_bytes();
        let first = self.lines.partition_point(|line| &self.bytes[line.clone()] < prefix);
        let lines = self.lines[first..].iter().map(|line| &self.bytes[line.clone()]);
        lines.take_while(move |line| line.starts_with(prefix)).filter_map(|line| {
            let (key, json) = str::from_utf8(line).ok()?.split_once('\t')?;
            Some((key, serde_json::from_str(json).ok()?))
        })
    }
}

impl fmt::Debug for Catalog {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Catalog({} keys)", self.lines.len())
    }
}
