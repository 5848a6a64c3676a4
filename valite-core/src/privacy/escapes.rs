//! Reads text through its escapes, and carries edits back to the text as it was written.

use std::{borrow::Cow, ops::Range};

use memchr::{memchr_iter, memchr2, memchr2_iter, memchr3_iter};

/// A stretch of text to replace. The new text needs no escape in JSON or in a URL, so an edit made
/// deep inside nested strings can be applied to the outermost one.
#[derive(Debug)]
pub(super) struct Edit {
    pub(super) range: Range<usize>,
    pub(super) text: String,
}

impl Edit {
    /// Applies edits that are in order and apart.
    pub(super) fn apply(edits: &[Self], text: &str) -> String {
        let mut edited = String::with_capacity(text.len());
        let mut copied = 0;
        for edit in edits {
            edited.push_str(&text[copied..edit.range.start]);
            edited.push_str(&edit.text);
            copied = edit.range.end;
        }
        edited + &text[copied..]
    }

    pub(super) fn overlaps(&self, other: &Self) -> bool {
        self.range.start < other.range.end && other.range.start < self.range.end
    }

    /// The same edit, in a text that begins `by` bytes earlier.
    pub(super) fn shifted(self, by: usize) -> Self {
        Self { range: self.range.start + by..self.range.end + by, ..self }
    }
}

/// Text with its escapes decoded.
pub(super) struct Unescaped<'a> {
    pub(super) text: Cow<'a, str>,
    /// Where each escape ends: in `text`, and as written.
    ends: Vec<(usize, usize)>,
}

impl<'a> Unescaped<'a> {
    /// Decodes the inside of a JSON string.
    pub(super) fn json(written: &'a str) -> Self {
        Self::decode(written, memchr_iter(b'\\', written.as_bytes()), backslash_escape)
    }

    /// Decodes whatever may disguise a value in prose: the escapes of code and of URLs, and the
    /// typographic forms of ASCII. These are guesses, so the text as written must be read too.
    pub(super) fn prose(written: &'a str) -> Self {
        let bytes = written.as_bytes();
        if written.is_ascii() && memchr2(b'\\', b'%', bytes).is_none() {
            return Self { text: written.into(), ends: Vec::new() };
        }
        let typographic = memchr3_iter(0xC2, 0xE2, 0xEF, bytes);
        let mut starts: Vec<_> = memchr2_iter(b'\\', b'%', bytes).chain(typographic).collect();
        starts.sort_unstable();
        Self::decode(written, starts.into_iter(), |rest| match rest.chars().next()? {
            '\\' => {
                // Each level of quoting doubles the backslashes.
                let extra = rest.bytes().take(16).take_while(|&byte| byte == b'\\').count() - 1;
                backslash_escape(&rest[extra..]).map(|(c, length)| (c, extra + length))
            }
            '%' => Some((char::from_u32(hexadecimal(rest.get(1..3)?)?.into())?, 3))
                .filter(|(c, _)| c.is_ascii_punctuation() || c.is_ascii_whitespace()),
            c => Some((plain_form(c)?, c.len_utf8())),
        })
    }

    /// Reads a regular expression as the text that it seeks: escaped punctuation is itself, and
    /// whatever stands for a gap or an edge is a space.
    pub(super) fn pattern(written: &'a str) -> Self {
        let starts = written.match_indices(['\\', '[', '?', '*']).map(|(at, _)| at);
        Self::decode(written, starts, |rest| {
            let (c, length) = match rest.as_bytes() {
                [b'\\', escaped, ..] if escaped.is_ascii_punctuation() => (char::from(*escaped), 2),
                [b'\\', escaped, ..] => b" AbDsWz".contains(escaped).then_some((' ', 2))?,
                [b'[', b'.', b']', ..] => ('.', 3),
                [b'[', ..] => {
                    let class = &rest[..=rest.bytes().take(16).position(|byte| byte == b']')?];
                    let has_letters = class.replace("\\s", "").contains(char::is_alphanumeric);
                    (!has_letters).then_some((' ', class.len()))?
                }
                _ => (' ', 1),
            };
            Some((c, length + usize::from(rest[length..].starts_with(['?', '*', '+']))))
        })
    }

    fn decode(
        written: &'a str,
        starts: impl Iterator<Item = usize>,
        escape: impl Fn(&str) -> Option<(char, usize)>,
    ) -> Self {
        let (mut text, mut ends, mut copied) = (String::new(), Vec::new(), 0);
        for start in starts {
            if start >= copied
                && let Some((c, length)) = escape(&written[start..])
            {
                text.reserve(written.len() - copied);
                text.push_str(&written[copied..start]);
                text.push(c);
                copied = start + length;
                ends.push((text.len(), copied));
            }
        }
        let text =
            if ends.is_empty() { written.into() } else { (text + &written[copied..]).into() };
        Self { text, ends }
    }

    pub(super) fn had_escapes(&self) -> bool {
        !self.ends.is_empty()
    }

    /// Where a stretch of the decoded text was written.
    pub(super) fn written(&self, range: &Range<usize>) -> Range<usize> {
        let offset = |at: usize| {
            let before = &self.ends[..self.ends.partition_point(|&(end, _)| end <= at)];
            before.last().map_or(at, |&(decoded, written)| written + (at - decoded))
        };
        offset(range.start)..offset(range.end)
    }

    /// An edit of the decoded text, as an edit of the text as written.
    pub(super) fn carry_back(&self, edit: Edit) -> Edit {
        Edit { range: self.written(&edit.range), ..edit }
    }
}

/// The character that the JSON escape at the start of `text` stands for, and the escape's length.
fn backslash_escape(text: &str) -> Option<(char, usize)> {
    let c = match text.as_bytes().get(1)? {
        b'n' => '\n',
        b'r' => '\r',
        b't' => '\t',
        b'b' => '\u{8}',
        b'f' => '\u{c}',
        &byte @ (b'"' | b'\\' | b'/') => byte.into(),
        b'u' => {
            let unit = |at: usize| hexadecimal(text.get(at..at + 6)?.strip_prefix("\\u")?);
            let c = char::decode_utf16([unit(0)?].into_iter().chain(unit(6))).next()?;
            let c = c.unwrap_or(char::REPLACEMENT_CHARACTER);
            return Some((c, 6 * c.len_utf16()));
        }
        _ => return None,
    };
    Some((c, 2))
}

fn hexadecimal(digits: &str) -> Option<u16> {
    u16::from_str_radix(digits, 16).ok().filter(|_| !digits.starts_with('+'))
}

/// The ASCII that a no-break space, a hyphen or a full-width character stands for.
fn plain_form(c: char) -> Option<char> {
    match c {
        '\u{a0}' | '\u{2007}' | '\u{2009}' | '\u{202f}' => Some(' '),
        '\u{2010}'..='\u{2013}' | '\u{2212}' => Some('-'),
        '\u{ff01}'..='\u{ff5e}' => char::from_u32(u32::from(c) - 0xFEE0),
        _ => None,
    }
}
