//! Visits every piece of text in a body, through JSON nested in strings or set in prose.
//!
//! Parsing into values would lose the positions that an edit in place needs, and would give up on
//! an answer that was cut short. So this reads tokens for as long as they look like JSON, and
//! treats the rest as prose. Either way, no text goes unvisited.

use std::borrow::Cow;

use memchr::{memchr_iter, memchr2};

use super::escapes::{Edit, Unescaped};
use crate::Dialect;

/// Strings nested deeper than this are read as prose.
const MOST_NESTING: usize = 8;
/// No API has protocol values deeper than this, and asking costs time in the depth.
const MOST_PROTOCOL_DEPTH: usize = 32;

/// A piece of text with no further JSON in it.
pub(super) struct Leaf<'a> {
    pub(super) text: &'a str,
    /// The keys that lead to it, within the innermost JSON document.
    pub(super) path: &'a [&'a str],
    pub(super) role: Role,
    /// Whether a key on the way to it is one of the user's fields.
    pub(super) in_field: bool,
}

#[derive(Clone, Copy, Eq, PartialEq)]
pub(super) enum Role {
    Key,
    Number,
    Text,
}

/// A walk over one text, which gathers the edits that `visit` makes to each leaf.
pub(super) struct Walk<'a> {
    /// Whether a path ends in one of the user's fields.
    pub(super) is_field: &'a dyn Fn(&[&str]) -> bool,
    pub(super) visit: &'a mut dyn FnMut(&Leaf<'_>) -> Vec<Edit>,
}

/// Where a string stands.
#[derive(Clone, Copy, Default)]
struct Place<'a> {
    path: &'a [&'a str],
    in_field: bool,
    nesting: usize,
    /// The API whose protocol values must be left alone, for the body of a request.
    dialect: Option<&'a dyn Dialect>,
}

impl Walk<'_> {
    /// The edits to `text`, in order. A request comes with its dialect.
    pub(super) fn edits(&mut self, text: &str, dialect: Option<&dyn Dialect>) -> Vec<Edit> {
        self.text(text, Place { dialect, ..Place::default() })
    }

    fn text(&mut self, text: &str, place: Place<'_>) -> Vec<Edit> {
        let mut edits = Vec::new();
        if is_data_url(text) {
            return edits;
        }
        let mut read = 0;
        for start in document_starts(text).take_while(|_| place.nesting < MOST_NESTING) {
            if start >= read {
                self.prose(text, read..start, place, &mut edits);
                read = self.document(text, start, place, &mut edits);
            }
        }
        self.prose(text, read..text.len(), place, &mut edits);
        edits
    }

    fn prose(
        &mut self,
        text: &str,
        range: std::ops::Range<usize>,
        Place { path, in_field, .. }: Place<'_>,
        edits: &mut Vec<Edit>,
    ) {
        if !range.is_empty() {
            let leaf = Leaf { text: &text[range.clone()], path, role: Role::Text, in_field };
            edits.extend((self.visit)(&leaf).into_iter().map(|edit| edit.shifted(range.start)));
        }
    }

    /// Visits the JSON that begins at `at`, and returns where it stops being JSON.
    fn document(
        &mut self,
        text: &str,
        mut at: usize,
        outer: Place<'_>,
        edits: &mut Vec<Edit>,
    ) -> usize {
        let mut path = Path::default();
        while let Some((token, end)) = token(text, at) {
            let written = &text[at..end];
            let (role, inside) = match token {
                Token::Open => {
                    path.open();
                    (None, "")
                }
                Token::Close => {
                    path.close();
                    (None, "")
                }
                Token::Filler => (None, ""),
                Token::Key(inside) => {
                    path.leave_member();
                    (Some(Role::Key), inside)
                }
                Token::String(inside) => (Some(Role::Text), inside),
                // The exponent is left alone, so that the number stays one.
                Token::Number => {
                    (Some(Role::Number), written.split(['e', 'E']).next().unwrap_or(""))
                }
            };
            let is_opaque = |dialect: &dyn Dialect| {
                dialect.is_opaque(&path.keys[..path.keys.len().min(MOST_PROTOCOL_DEPTH)])
            };
            if let Some(role) = role
                && !outer.dialect.is_some_and(is_opaque)
            {
                let in_field = outer.in_field || path.field_depth.is_some();
                let string = Unescaped::json(inside);
                let (text, path) = (&*string.text, &*path.keys);
                let found = if role == Role::Text {
                    let nesting = outer.nesting + 1;
                    self.text(text, Place { path, in_field, nesting, dialect: None })
                } else {
                    (self.visit)(&Leaf { text, path, role, in_field })
                };
                let start = at + usize::from(role != Role::Number);
                edits.extend(found.into_iter().map(|edit| string.carry_back(edit).shifted(start)));
            }
            if let Token::Key(key) = token {
                path.enter_member(key, self.is_field);
            }
            at = end;
            if path.opened.is_empty() {
                break;
            }
        }
        at
    }
}

/// The keys that lead to the token being read.
#[derive(Default)]
struct Path<'a> {
    keys: Vec<&'a str>,
    /// How many keys there were when each enclosing object or array opened.
    opened: Vec<usize>,
    /// How many keys lead to the outermost of the user's fields.
    field_depth: Option<usize>,
}

impl<'a> Path<'a> {
    fn open(&mut self) {
        self.opened.push(self.keys.len());
    }

    fn close(&mut self) {
        self.leave_member();
        self.opened.pop();
    }

    fn enter_member(&mut self, key: &'a str, is_field: &dyn Fn(&[&str]) -> bool) {
        self.keys.push(key);
        self.field_depth =
            self.field_depth.or_else(|| is_field(&self.keys).then_some(self.keys.len()));
    }

    fn leave_member(&mut self) {
        self.keys.truncate(self.opened.last().copied().unwrap_or_default());
        self.field_depth = self.field_depth.filter(|&depth| depth <= self.keys.len());
    }
}

#[derive(Clone, Copy)]
enum Token<'a> {
    Open,
    Close,
    /// White space, a separator, `true`, `false` or `null`.
    Filler,
    Key(&'a str),
    String(&'a str),
    Number,
}

/// The token at `at` and its end, unless what is there is not JSON.
fn token(text: &str, at: usize) -> Option<(Token<'_>, usize)> {
    let rest = &text[at..];
    let next = |length: usize| rest[length..].trim_ascii_start().bytes().next();
    let (token, length) = match rest.bytes().next()? {
        b'{' | b'[' => return Some((Token::Open, at + 1)),
        b'}' | b']' => return Some((Token::Close, at + 1)),
        b',' | b':' | b' ' | b'\n' | b'\r' | b'\t' => return Some((Token::Filler, at + 1)),
        b'"' => match closing_quote(rest.as_bytes()) {
            Some(quote) if next(quote + 1) == Some(b':') => {
                return Some((Token::Key(&rest[1..quote]), at + quote + 1));
            }
            Some(quote) => (Token::String(&rest[1..quote]), quote + 1),
            None => (Token::String(&rest[1..]), rest.len()),
        },
        b'-' | b'0'..=b'9' => (
            Token::Number,
            rest.bytes().take_while(|byte| b"0123456789+-.eE".contains(byte)).count(),
        ),
        _ => {
            let literal = ["true", "false", "null"].into_iter().find(|it| rest.starts_with(it))?;
            (Token::Filler, literal.len())
        }
    };
    matches!(next(length), None | Some(b',' | b']' | b'}')).then_some((token, at + length))
}

fn closing_quote(string: &[u8]) -> Option<usize> {
    let mut at = 1;
    loop {
        at += memchr2(b'"', b'\\', string.get(at..)?)?;
        if string[at] == b'"' {
            return Some(at);
        }
        at += 2;
    }
}

/// Where JSON may begin: an array or a string that opens the text, and an object anywhere.
fn document_starts(text: &str) -> impl Iterator<Item = usize> {
    let trimmed = text.trim_ascii();
    let whole = matches!(trimmed.as_bytes(), [b'[', .., b']'] | [b'"', .., b'"']);
    let whole = whole.then(|| text.len() - text.trim_ascii_start().len());
    let objects = memchr_iter(b'{', text.as_bytes())
        .filter(|&at| text[at + 1..].trim_ascii_start().starts_with('"'));
    whole.into_iter().chain(objects)
}

/// Whether `text` is the bytes of an attachment, which an edit would corrupt.
fn is_data_url(text: &str) -> bool {
    let is_base64 = |byte: u8| byte.is_ascii_alphanumeric() || b"+/=".contains(&byte);
    text.strip_prefix("data:").and_then(|rest| rest.split_once(";base64,")).is_some_and(
        |(media_type, data)| !media_type.contains([' ', '@']) && data.bytes().all(is_base64),
    )
}

/// A key as the user's fields name it: `customerName` and `Customer-Name` are `customername`.
pub(super) fn plain_key(key: &str) -> Cow<'_, str> {
    if key.bytes().all(|byte| byte.is_ascii_lowercase()) {
        return key.into();
    }
    super::known::fold(&Unescaped::json(key).text).into()
}
