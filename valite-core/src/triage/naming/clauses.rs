//! Cuts a prompt into sentences and labels, and leaves out what it fences off as data.

use super::vocabulary::{Kind, Known, known};

/// A longer tag, or a longer heading, is ordinary text.
const LONGEST_TAG: usize = 80;
const FENCES: [&str; 3] = ["```", "\"\"\"", "'''"];
const ABBREVIATIONS: [&str; 14] =
    ["Dr", "Mr", "Mrs", "Ms", "Prof", "St", "Jr", "Sr", "Inc", "Ltd", "Co", "Corp", "e.g", "i.e"];

/// A sentence, a line, or the words before a colon.
#[derive(Clone, Copy, Debug)]
pub(super) struct Clause<'a> {
    pub(super) text: &'a str,
    pub(super) starts_line: bool,
    /// Whether its line has a bullet or a number.
    pub(super) is_listed: bool,
    pub(super) end: End,
}

#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub(super) enum End {
    /// The end of a sentence, or of the text.
    Stop,
    /// The end of a line.
    Line,
    /// A colon or an opening brace, or the clause is a heading: something follows that it names.
    Slot,
}

impl<'a> Clause<'a> {
    /// The words outside quotation marks, and single words inside them.
    pub(super) fn words(self) -> impl Iterator<Item = Word<'a>> {
        let pieces = self.text.split('"').enumerate();
        let pieces = pieces.filter(|(at, piece)| at % 2 == 0 || !piece.contains(' '));
        pieces.flat_map(|(at, piece)| {
            piece.split_ascii_whitespace().filter_map(move |word| Word::new(word, at % 2 == 1))
        })
    }
}

/// A word, without the punctuation around it.
#[derive(Clone, Copy, Debug)]
pub(super) struct Word<'a> {
    pub(super) text: &'a str,
    pub(super) known: Option<Known>,
    pub(super) quoted: bool,
}

impl<'a> Word<'a> {
    fn new(text: &'a str, quoted: bool) -> Option<Self> {
        let bare = |byte: Option<&u8>| byte.is_some_and(u8::is_ascii_alphanumeric);
        let is_bare = bare(text.as_bytes().first()) && bare(text.as_bytes().last());
        let text = if is_bare { text } else { text.trim_matches(|c: char| !c.is_alphanumeric()) };
        (!text.is_empty()).then(|| Self { text, known: known(text), quoted })
    }

    pub(super) fn kind(self) -> Option<Kind> {
        self.known.map(|known| known.kind)
    }

    pub(super) fn is_any(self, words: &[&str]) -> bool {
        self.known.is_some_and(|known| words.contains(&known.text))
    }

    /// Whether it has only small letters, as names, dates, numbers and ids do not.
    pub(super) fn is_plain(self) -> bool {
        self.text.chars().all(|c| c.is_lowercase() || c == '\'')
    }
}

#[derive(Clone, Debug)]
#[expect(clippy::struct_excessive_bools, reason = "each is independent of the others")]
pub(super) struct Clauses<'a> {
    rest: &'a str,
    /// Whether an element was left open. No more ends are sought then, to keep the time linear.
    ill_formed: bool,
    starts_line: bool,
    is_listed: bool,
    /// Whether a block of data has been passed over.
    pub(super) passed_data: bool,
}

impl<'a> Clauses<'a> {
    pub(super) fn new(text: &'a str) -> Self {
        Self {
            rest: text,
            ill_formed: false,
            starts_line: true,
            is_listed: false,
            passed_data: false,
        }
    }

    /// Skips to the last paragraph, else to the last lines, and says whether there is either. If not,
    /// it skips to the last few sentences.
    pub(super) fn skip_to_ending(&mut self) -> bool {
        const LONGEST_ENDING: usize = 600;
        const MOST_LINES: usize = 3;
        let text = self.rest.trim_end();
        let text = &text[text.floor_char_boundary(text.len().saturating_sub(LONGEST_ENDING))..];
        let breaks = || memchr::memrchr_iter(b'\n', text.as_bytes());
        let paragraph = breaks().find(|&at| text[..at].trim_end_matches('\r').ends_with('\n'));
        let start = paragraph.or_else(|| breaks().take(MOST_LINES).last());
        self.rest = &text[start.unwrap_or_default()..];
        start.is_some()
    }

    /// Passes over a fenced block, a tag, or a whole element that holds data.
    fn skip_markup(&mut self) -> Option<()> {
        if let Some(fence) = FENCES.into_iter().find(|fence| self.rest.starts_with(fence)) {
            self.rest = self.rest[fence.len()..].split_once(fence).map_or("", |(_, rest)| rest);
            self.passed_data = true;
            return Some(());
        }
        let inside = self.rest.strip_prefix('<')?;
        let length = inside.bytes().take(LONGEST_TAG).position(|byte| byte == b'>')?;
        let name = inside[..length].split(' ').next()?;
        self.rest = &inside[length + 1..];
        let kind = name.rsplit(['_', '-']).next().and_then(known).map(|word| word.kind);
        let holds_data =
            matches!(kind, Some(Kind::Source | Kind::Material | Kind::Verb | Kind::Term));
        if holds_data && !name.starts_with('/') && !self.ill_formed {
            match self.rest.find(&format!("</{name}>")) {
                Some(end) => (self.rest, self.passed_data) = (&self.rest[end..], true),
                None => self.ill_formed = true,
            }
        }
        Some(())
    }

    /// The length of the next clause, that of the mark that ends it, and the kind of end.
    fn measure(&self) -> (usize, usize, End) {
        let bytes = self.rest.as_bytes();
        let mut at = 0;
        while let Some(found) = bytes[at..].iter().position(|&byte| MARKS[usize::from(byte)]) {
            at += found;
            let (before, after) = self.rest.split_at(at);
            let spaced = bytes.get(at + 1).is_none_or(|next| b" \t\r\n*\"".contains(next));
            match bytes[at] {
                b'\n' => return (at, 0, End::Line),
                b':' if spaced => return (at, 1, End::Slot),
                b'{' => return (at, 1, End::Slot),
                b'.' | b'!' | b'?' if spaced && !is_abbreviation(before, &after[1..]) => {
                    return (at, 1, End::Stop);
                }
                b'<' if at > 0 && bytes.get(at + 1).is_some_and(|&next| next > b'.') => {
                    return (at, 0, End::Line);
                }
                _ if at > 0 && FENCES.iter().any(|fence| after.starts_with(fence)) => {
                    return (at, 0, End::Line);
                }
                b'"' => at += memchr::memchr(b'"', &bytes[at + 1..]).map_or(0, |end| end + 1),
                _ if after.starts_with('：') => return (at, '：'.len_utf8(), End::Slot),
                _ if after.starts_with('。') => return (at, '。'.len_utf8(), End::Stop),
                _ => {}
            }
            at += 1;
        }
        (bytes.len(), 0, End::Stop)
    }
}

/// The first bytes of the marks that may end a clause.
const MARKS: [bool; 256] = {
    let (mut marks, mut bytes) = ([false; 256], b"\n:{.!?<`'\"\xe3\xef".as_slice());
    while let [byte, rest @ ..] = bytes {
        (marks[*byte as usize], bytes) = (true, rest);
    }
    marks
};

/// Whether the full stop between `before` and `after` is that of a title or an initial.
fn is_abbreviation(before: &str, after: &str) -> bool {
    let word = before.rsplit([' ', '(']).next().unwrap_or_default();
    let is_initial = matches!(word.as_bytes(), [b'A'..=b'Z']);
    let opens_instruction = || {
        let next = after.split_ascii_whitespace().next().and_then(known);
        next.is_some_and(|word| matches!(word.kind, Kind::Task | Kind::Verb | Kind::Order))
    };
    (is_initial || ABBREVIATIONS.contains(&word)) && !opens_instruction()
}

impl<'a> Iterator for Clauses<'a> {
    type Item = Clause<'a>;

    fn next(&mut self) -> Option<Clause<'a>> {
        loop {
            let trimmed = self.rest.trim_ascii_start();
            if self.rest[..self.rest.len() - trimmed.len()].contains('\n') {
                let is_bullet = |c: char| c.is_ascii_digit() || "-*•".contains(c);
                (self.starts_line, self.is_listed) = (true, trimmed.starts_with(is_bullet));
            }
            self.rest = Some(trimmed).filter(|rest| !rest.is_empty())?;
            if self.skip_markup().is_some() {
                self.starts_line = true;
                continue;
            }
            let (length, mark, mut end) = self.measure();
            let text = &self.rest[..length];
            self.rest = &self.rest[length + mark..];
            // Rules, bullets and the numbers of a list are no clauses.
            if self.starts_line && end != End::Slot && !text.chars().any(char::is_alphabetic) {
                continue;
            }
            if end == End::Line && length < LONGEST_TAG && text.starts_with(['#', '[', '=']) {
                end = End::Slot;
            } else if end == End::Stop && self.rest.starts_with(['\r', '\n']) {
                end = End::Line;
            }
            let starts_line = std::mem::take(&mut self.starts_line);
            return Some(Clause { text, starts_line, is_listed: self.is_listed, end });
        }
    }
}
