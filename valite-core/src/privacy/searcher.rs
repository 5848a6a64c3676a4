//! Finds every occurrence of some values, with as little preparation as the text is worth.

use std::{iter, ops::Range};

use aho_corasick::{AhoCorasick, AhoCorasickKind};
use memchr::memmem::Finder;

/// So few values, so short, are sought one by one. Building an automaton would take longer.
const FEW: usize = 8;
const SHORT: usize = 64;
/// A DFA is built for up to so many bytes of values, where the text is so many times as long.
const MOST_IN_DFA: usize = 16 << 10;
const TEXT_WORTH_A_DFA: usize = 64;

#[derive(Default)]
pub(super) struct Searcher {
    singly: Vec<Finder<'static>>,
    together: Option<AhoCorasick>,
}

impl Searcher {
    /// Prepares to seek `values`, none of them empty, in so many `bytes` of text.
    pub(super) fn new<'a>(values: impl Iterator<Item = &'a str> + Clone, bytes: usize) -> Self {
        let lengths = values.clone().map(str::len);
        if lengths.clone().count() <= FEW && lengths.clone().all(|length| length <= SHORT) {
            let singly = values.map(|value| Finder::new(value).into_owned()).collect();
            return Self { singly, together: None };
        }
        let sought: usize = lengths.sum();
        let kind = if sought <= MOST_IN_DFA && bytes / sought >= TEXT_WORTH_A_DFA {
            AhoCorasickKind::DFA
        } else {
            AhoCorasickKind::NoncontiguousNFA
        };
        // Building fails only past gigabytes of values.
        let together = AhoCorasick::builder().kind(Some(kind)).prefilter(false).build(values).ok();
        Self { singly: Vec::new(), together }
    }

    /// Which value stands where, overlaps included. Those of one value come in order.
    pub(super) fn find(&self, text: &str) -> impl Iterator<Item = (usize, Range<usize>)> {
        let singly = self.singly.iter().enumerate().flat_map(move |(which, finder)| {
            let from = move |at: usize| Some(at + finder.find(&text.as_bytes()[at..])?);
            let starts = iter::successors(from(0), move |start| from(start + 1));
            starts.map(move |start| (which, start..start + finder.needle().len()))
        });
        let together = self.together.iter().flat_map(move |it| it.find_overlapping_iter(text));
        singly.chain(together.map(|hit| (hit.pattern().as_usize(), hit.range())))
    }
}
