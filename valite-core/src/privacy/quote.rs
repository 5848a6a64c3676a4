//! Redacting text that quotes a call, such as a check that its answer names an address.

use super::{
    escapes::{Edit, Unescaped},
    known::Known,
    redact::Redactor,
};

/// Gives the values of one call the pseudonyms that they have in it.
pub(crate) struct Quoter<'a> {
    pub(super) redactor: Option<&'a Redactor>,
    pub(super) known: Known,
}

/// Redacted text.
pub(crate) struct Quote {
    pub(crate) text: String,
    /// Whether it held a value of the call.
    pub(crate) of_the_call: bool,
    /// Whether it held a sensitive value that the call does not, whose pseudonym no model sees.
    pub(crate) stray: bool,
}

impl Quoter<'_> {
    /// Redacts `text`, which may be a regular expression.
    pub(crate) fn quote(&self, text: &str) -> Quote {
        let Some(redactor) = self.redactor else {
            return Quote { text: text.to_owned(), of_the_call: false, stray: false };
        };
        let all = self.edits(redactor, text);
        let known = self.edits(&redactor.without_detectors(), text);
        let is_stray = |edit: &Edit| {
            edit.text != text[edit.range.clone()] && !known.iter().any(|it| it.overlaps(edit))
        };
        Quote {
            text: Edit::apply(&all, text),
            of_the_call: !known.is_empty(),
            stray: all.iter().any(is_stray),
        }
    }

    fn edits(&self, redactor: &Redactor, text: &str) -> Vec<Edit> {
        let pattern = Unescaped::pattern(text);
        let edits = redactor.edits(&pattern.text, None, &self.known).into_iter();
        let mut edits: Vec<_> = edits.map(|edit| pattern.carry_back(edit)).collect();
        let mut as_written = redactor.edits(text, None, &self.known);
        as_written.retain(|edit| !edits.iter().any(|it| it.overlaps(edit)));
        edits.extend(as_written);
        edits.sort_unstable_by_key(|edit| edit.range.start);
        edits
    }
}
