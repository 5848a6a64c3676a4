//! Reads digits in groups, as people write long numbers: `+44 (0)20 7946-0958`.

use std::ops::Range;

use super::{byte_at, byte_before};

const MOST_GROUPS: usize = 8;
const MOST_DIGITS: usize = 19;

/// A number as it is written.
#[derive(Clone, Copy, Default)]
pub(super) struct Digits {
    ascii: [u8; MOST_DIGITS],
    lengths: [usize; MOST_GROUPS],
    /// What follows each group. It is `(` or `)` where there is a bracket.
    separators: [u8; MOST_GROUPS],
    ends: [usize; MOST_GROUPS],
    groups: usize,
    start: usize,
    /// Whether it begins with a plus sign.
    pub(super) is_international: bool,
}

impl Digits {
    /// Reads as many groups as a sensitive number can have, from the digit at `first`.
    pub(super) fn read(text: &str, first: usize) -> Self {
        let mut number = Self { start: first, ..Self::default() };
        let (mut at, mut count) = (first, 0);
        while number.groups < MOST_GROUPS {
            let rest = &text.as_bytes()[at..];
            let length =
                rest.iter().take(MOST_DIGITS + 1).take_while(|b| b.is_ascii_digit()).count();
            if length == 0 || count + length > MOST_DIGITS {
                break;
            }
            number.ascii[count..count + length].copy_from_slice(&rest[..length]);
            number.lengths[number.groups] = length;
            number.ends[number.groups] = at + length;
            let (separator, width) = match rest[length..] {
                [b')', b' ' | b'-', ..] => (b')', 2),
                [b' ' | b'-', b'(', ..] => (b'(', 2),
                [byte @ (b' ' | b'-' | b'.' | b'/' | b'(' | b')'), ..] => (byte, 1),
                _ => (0, 0),
            };
            number.separators[number.groups] = separator;
            number.groups += 1;
            (at, count) = (at + length + width, count + length);
        }
        let opens = number.separators().iter().take(2).find(|it| b"()".contains(it)) == Some(&b')');
        let sign = |start: usize| byte_before(text, start, 1) == b'+';
        number.is_international = sign(first);
        number.start -= usize::from(number.is_international);
        if opens && byte_before(text, number.start, 1) == b'(' {
            number.start -= 1;
            if sign(number.start) {
                number.is_international = true;
                number.start -= 1;
            }
        }
        number
    }

    /// The number and each shorter one that it begins with, since another may follow a space.
    pub(super) fn readings(self, text: &str) -> impl Iterator<Item = Self> + Clone {
        (1..=self.groups).rev().map(move |groups| self.first(groups)).filter(|it| it.ends(text))
    }

    fn first(self, groups: usize) -> Self {
        Self { groups, ..self }
    }

    /// Whether the number stops here, and is not the start of a word, a decimal or a time.
    fn ends(&self, text: &str) -> bool {
        let end = self.range().end;
        let brackets = self.separators().iter().filter(|it| b"()".contains(it)).count();
        let is_balanced = (brackets + usize::from(self.opens_with_bracket(text))) % 2 == 0;
        is_balanced
            && match (byte_at(text, end), byte_at(text, end + 1)) {
                (b'x' | b'X', next) => next.is_ascii_digit(),
                // A port may follow an address, and a range another.
                (b':' | b'-', _) if self.separators() == b"..." => true,
                (b'-' | b'.' | b':', next) => !next.is_ascii_digit(),
                (byte, _) => !byte.is_ascii_alphanumeric(),
            }
    }

    fn opens_with_bracket(&self, text: &str) -> bool {
        text[self.range()].trim_start_matches('+').starts_with('(')
    }

    pub(super) fn range(&self) -> Range<usize> {
        self.start..self.ends[..self.groups].last().copied().unwrap_or(self.start)
    }

    /// The digits alone, in ASCII.
    pub(super) fn digits(&self) -> &[u8] {
        &self.ascii[..self.lengths().iter().sum()]
    }

    /// How many digits each group has.
    pub(super) fn lengths(&self) -> &[usize] {
        &self.lengths[..self.groups]
    }

    /// What stands between the groups.
    pub(super) fn separators(&self) -> &[u8] {
        &self.separators[..self.groups.saturating_sub(1)]
    }

    /// The value of each group.
    pub(super) fn values(&self) -> impl Iterator<Item = u64> {
        let mut digits = self.ascii.into_iter().map(|digit| u64::from(digit - b'0'));
        let lengths = self.lengths().iter();
        lengths.map(move |&length| digits.by_ref().take(length).fold(0, |sum, it| sum * 10 + it))
    }
}
