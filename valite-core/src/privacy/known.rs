//! The values found in one call, and where else they appear in it.

use std::{collections::BTreeMap, ops::Range};

use super::{pseudonym::dialling_prefix, searcher::Searcher};
use crate::detector::{Finding, Sensitive};

/// A shorter value, such as an age, appears by chance. It is replaced only where it is found.
const FEWEST_TO_SPREAD: usize = 3;
/// A shorter value is recognised only with its own punctuation: `Ann` is not in `an n`.
const FEWEST_TO_RESPACE: usize = 6;
/// So many digits of a phone number are the same number after any dialling prefix.
const NATIONAL_DIGITS: usize = 9;
/// The widest space between two characters of one value, in bytes.
const WIDEST_GAP: usize = 3;

/// The words that requests and schemas are built of. A user name `user` must not spread to them.
const STRUCTURAL_WORDS: &str = "arguments array assistant boolean const content contents default \
    description enum format function input integer items message messages model name null number \
    object output parameters parts properties required role schema string system text title tool \
    tools type user";

/// The letters and digits of a value, in lower case: what stays when it is written another way.
pub(super) fn fold(text: &str) -> String {
    fold_noting(text, |_| ())
}

/// Also tells `source`, for each byte of the result, where its character begins in `text`.
fn fold_noting(text: &str, mut source: impl FnMut(usize)) -> String {
    let mut folded = String::with_capacity(text.len());
    for (at, c) in text.char_indices() {
        if c.is_ascii_alphanumeric() {
            folded.push(c.to_ascii_lowercase());
            source(at);
        } else if !c.is_ascii() && c.is_alphanumeric() {
            let lower = c.to_lowercase().next().unwrap_or(c);
            folded.push(lower);
            (0..lower.len_utf8()).for_each(|_| source(at));
        }
    }
    folded
}

struct Value {
    kind: Sensitive,
    /// The ways it was written where it was found, in lower case.
    spellings: Vec<String>,
}

/// Gathers values.
#[derive(Default)]
pub(super) struct Gathered(BTreeMap<String, Value>);

impl Gathered {
    pub(super) fn add(&mut self, text: &str, kind: Sensitive) {
        let text = text.trim_matches(|c: char| !c.is_alphanumeric() && c != '+');
        let key = fold(text);
        if kind == Sensitive::Phone
            && let Some(national) = key.get(dialling_prefix(text)..)
            && national.len() > FEWEST_TO_RESPACE
        {
            self.insert(national.to_owned(), national, kind);
        }
        self.insert(key, text.trim_start_matches('+'), kind);
    }

    fn insert(&mut self, key: String, text: &str, kind: Sensitive) {
        let value = self.0.entry(key).or_insert(Value { kind, spellings: Vec::new() });
        value.kind = value.kind.min(kind);
        let spelling = text.to_lowercase();
        if !value.spellings.contains(&spelling) {
            value.spellings.push(spelling);
        }
    }

    /// Prepares the search through so many `bytes` of text, unless there is nothing to search for.
    pub(super) fn finish(self, bytes: usize) -> Option<Known> {
        let values: Vec<_> = self.0.into_iter().filter(|(key, _)| !key.is_empty()).collect();
        (!values.is_empty()).then(|| {
            let searcher = Searcher::new(values.iter().map(|(key, _)| key.as_str()), bytes);
            Known { values, searcher }
        })
    }
}

/// Finds gathered values again, however they are spaced or cased.
#[derive(Default)]
pub(super) struct Known {
    /// By their folded text, in order.
    values: Vec<(String, Value)>,
    searcher: Searcher,
}

impl Known {
    /// The most specific kind that `text` was found as, so that it has one pseudonym throughout.
    pub(super) fn kind_of(&self, text: &str) -> Option<Sensitive> {
        let key = fold(text);
        let index = self.values.binary_search_by(|(known, _)| known.cmp(&key)).ok()?;
        Some(self.values[index].1.kind)
    }

    pub(super) fn find(&self, text: &str) -> Vec<Finding> {
        if self.values.is_empty() {
            return Vec::new();
        }
        let (haystack, mut sources) = (fold(text), Vec::new());
        let mut hits = self.searcher.find(&haystack).peekable();
        if hits.peek().is_some() {
            sources.reserve_exact(haystack.len());
            fold_noting(text, |at| sources.push(at));
        }
        let mut last_ends = BTreeMap::new();
        hits.filter_map(|(which, hit)| {
            let (key, value) = &self.values[which];
            let range = sources[hit.start]..text.ceil_char_boundary(sources[hit.end - 1] + 1);
            if !stands_alone(text, &range, key, value.kind) {
                return None;
            }
            // A value is not sought inside itself, which keeps repetitive text linear.
            let last_end = last_ends.entry(which).or_insert(0);
            if hit.start < *last_end && key.len() > 64 {
                return None;
            }
            *last_end = hit.end;
            value
                .is_written_as(&text[range.clone()], key)
                .then_some(Finding { range, kind: value.kind })
        })
        .collect()
    }
}

impl Value {
    fn is_written_as(&self, text: &str, key: &str) -> bool {
        let is_structural = || STRUCTURAL_WORDS.split(' ').any(|word| word == key);
        if key.len() < FEWEST_TO_SPREAD || is_structural() {
            return false;
        }
        let is_spacing = |gap: &str| {
            gap.len() <= WIDEST_GAP
                && gap.chars().all(|c| c.is_whitespace() || "-.()/_+".contains(c))
        };
        let may_respace = key.len() >= FEWEST_TO_RESPACE
            && !matches!(self.kind, Sensitive::Email | Sensitive::IpAddress);
        (may_respace && text.split(char::is_alphanumeric).all(is_spacing))
            || self.spellings.contains(&text.to_lowercase())
    }
}

/// Whether a match is not merely part of a longer word or number.
fn stands_alone(text: &str, range: &Range<usize>, key: &str, kind: Sensitive) -> bool {
    // Scripts without case are mostly written without spaces, so their words have no edges.
    let is_cased = |c: char| c.is_lowercase() || c.is_uppercase();
    let is_short = key.len() < FEWEST_TO_RESPACE;
    let joins = |inner: Option<char>, outer: Option<char>| {
        inner.zip(outer).is_some_and(|(a, b)| {
            let in_word = |c: char| is_cased(c) || c.is_numeric();
            in_word(a) && in_word(b) && (is_short || a.is_numeric() == b.is_numeric())
        })
    };
    let takes_prefix = kind == Sensitive::Phone && key.len() >= NATIONAL_DIGITS;
    (takes_prefix || !joins(key.chars().next(), text[..range.start].chars().next_back()))
        && !joins(key.chars().next_back(), text[range.end..].chars().next())
}
