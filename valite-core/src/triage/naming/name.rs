//! A name in the making: a hash of the fixed words, and the few of them that are shown.

use super::vocabulary::Known;
use crate::Digest;

const WORDS_SHOWN: usize = 4;
const HASH_BYTES: usize = 3;

#[derive(Debug, Default)]
pub(super) struct Name {
    fixed: String,
    shown: Vec<&'static str>,
    /// The words of the sentence that sets the task. They say more than a persona does.
    task: Vec<&'static str>,
    has_task: bool,
}

impl Name {
    pub(super) fn is_empty(&self) -> bool {
        self.fixed.is_empty()
    }

    pub(super) fn has_task(&self) -> bool {
        self.has_task
    }

    pub(super) fn note_task(&mut self) {
        self.has_task = true;
    }

    /// Adds a word that tells callsites apart, and is never shown.
    pub(super) fn hash(&mut self, word: &str) {
        self.fixed.push_str(word);
        self.fixed.push(' ');
    }

    /// Adds a word that may be shown.
    pub(super) fn add(&mut self, word: Known, sets_task: bool) {
        self.hash(word.text);
        let shown = if sets_task { &mut self.task } else { &mut self.shown };
        if shown.len() < WORDS_SHOWN && word.kind.is_telling() && !shown.contains(&word.text) {
            shown.push(word.text);
        }
    }

    /// The name. It begins with `otherwise` if no word can be shown.
    pub(super) fn finish(self, otherwise: &'static str) -> String {
        let Self { fixed, mut shown, mut task, .. } = self;
        if fixed.is_empty() {
            return otherwise.to_owned();
        }
        shown.retain(|word| !task.contains(word));
        task.extend(shown);
        task.truncate(WORDS_SHOWN);
        if task.is_empty() {
            task.push(otherwise);
        }
        let hash = hex::encode(&Digest::of(fixed).0[..HASH_BYTES]);
        [task.join("-"), hash].join("-")
    }
}
