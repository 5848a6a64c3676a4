//! What one clause of a prompt is, and which of its words are fixed.

use super::{
    clauses::{Clause, End, Word},
    name::Name,
    vocabulary::Kind,
};

/// What follows so many words is likelier to be inserted text than more of an instruction.
const MOST_WORDS: usize = 40;
const MOST_WORDS_IN_FACT: usize = 12;

/// How surely a clause speaks to the model, and not to the reader of some inserted text.
#[derive(Clone, Copy, Debug, Eq, Ord, PartialEq, PartialOrd)]
pub(super) enum Force {
    /// "Refunds take a week."
    Statement,
    /// "Keep it short."
    Rule,
    /// "Give three reasons."
    Request,
    /// "Classify by urgency."
    Task,
    /// "Summarise the ticket.", "You are a tutor."
    Directive,
}

/// Which words that are not in the vocabulary are taken for variables.
#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub(super) enum Doubt {
    /// Those that stand where somebody's name would.
    Names,
    /// Also those that stand where a subject would.
    Subjects,
}

/// The words of a clause. One value serves a whole prompt, to spare allocations.
#[derive(Debug, Default)]
pub(super) struct Sentence<'a> {
    words: Vec<Word<'a>>,
    /// The kinds of its words, a bit each.
    kinds: u32,
}

impl<'a> Sentence<'a> {
    pub(super) fn read(&mut self, clause: Clause<'a>) {
        let is_preamble = |word: &Word<'_>| {
            word.kind() == Some(Kind::Courtesy) || word.text.bytes().all(|b| b.is_ascii_digit())
        };
        self.words.clear();
        self.words.extend(clause.words().skip_while(is_preamble).take(MOST_WORDS));
        let kinds = self.words.iter().filter_map(|word| word.kind());
        self.kinds = kinds.fold(0, |kinds, kind| kinds | 1 << kind as u32);
    }

    pub(super) fn len(&self) -> usize {
        self.words.len()
    }

    pub(super) fn has(&self, kind: Kind) -> bool {
        self.kinds & 1 << kind as u32 != 0
    }

    pub(super) fn names_material(&self) -> bool {
        // A verb on its own is a noun, as in "Review:".
        self.has(Kind::Material)
            || self.has(Kind::Source)
            || self.len() == 1 && self.has(Kind::Verb)
    }

    pub(super) fn is_english(&self) -> bool {
        self.words.iter().any(|word| word.is_any(&["the", "is", "are", "and", "of", "to", "for"]))
    }

    pub(super) fn is_all_known(&self) -> bool {
        self.words.iter().all(|word| word.known.is_some())
    }

    /// Whether it states a value, as "Today is 3 March" does, and so is no sign of inserted text.
    pub(super) fn is_fact(&self) -> bool {
        let is_about_call =
            |word: &Word<'_>| word.is_any(&["today", "user", "customer", "current"]);
        let plain = self.words.iter().skip(1).filter(|word| word.is_plain()).count();
        self.words.is_empty()
            || self.words.iter().take(3).any(is_about_call)
            || plain <= MOST_WORDS_IN_FACT && plain + 1 < self.len()
    }

    /// Whether it says that data comes next, as "Use the context below" does.
    pub(super) fn announces_data(&self) -> bool {
        self.words.first().is_some_and(|word| word.is_any(&["below"]))
            || self.has(Kind::Pointer) && self.has(Kind::Source) && !self.looks_back()
    }

    pub(super) fn looks_back(&self) -> bool {
        self.words.iter().any(|word| word.is_any(&["above", "preceding"]))
    }

    /// Whether it could be the instruction after some data, and not the data's own last words.
    pub(super) fn closes(&self, clause: Clause<'_>) -> bool {
        let is_for_model = |word: &Word<'_>| {
            word.kind() == Some(Kind::Task)
                || word.is_any(&["answer", "respond", "output", "write", "list"])
        };
        self.is_role()
            || self.force(clause) >= Force::Request && self.words.iter().any(is_for_model)
    }

    /// Whether it gives the model a persona.
    pub(super) fn is_role(&self) -> bool {
        let is_article = |word: &Word<'_>| word.is_any(&["a", "an", "the"]);
        match self.words.as_slice() {
            [you, are, rest @ ..] if you.is_any(&["you", "act"]) && are.is_any(&["are", "as"]) => {
                // "You are Ada, a tutor."
                rest.iter().find(|word| word.is_plain()).is_some_and(is_article)
            }
            [you_are, next, ..] => you_are.is_any(&["you're"]) && is_article(next),
            _ => false,
        }
    }

    /// Whether it leaves room for inserted text, as a template does and a question does not.
    pub(super) fn has_slot(&self, clause: Clause<'_>) -> bool {
        let shows = self.words.iter().any(|word| word.is_any(&["this", "these", "given"]));
        self.has(Kind::Pointer)
            || clause.end == End::Slot
            || self.has(Kind::Task) && clause.text.contains('"')
            || self.names_material() && (shows || clause.end == End::Line)
    }

    pub(super) fn force(&self, clause: Clause<'_>) -> Force {
        use Kind::{Article, Heading, Order, Pointer, Question, Task, Verb};
        let [first, rest @ ..] = self.words.as_slice() else { return Force::Statement };
        let second = rest.first().and_then(|word| word.kind());
        let second_is = |words| rest.first().is_some_and(|word| word.is_any(words));
        let force = match first.kind() {
            // "Answer:" is a label.
            Some(Verb) if rest.is_empty() => Force::Statement,
            Some(Task) => Force::Task,
            Some(Verb) => Force::Request,
            _ if self.is_role() => return Force::Directive,
            Some(Order) if first.is_any(&["you", "your"]) => match second {
                Some(Task | Verb | Heading) => Force::Task,
                _ if second_is(&["can", "may", "might", "could", "have"]) => Force::Statement,
                _ => Force::Rule,
            },
            Some(Question) if self.has(Pointer) => return Force::Directive,
            _ if first.is_any(&["is", "does"]) && self.has_slot(clause) => Force::Request,
            None if second == Some(Article) && may_be_imperative(first.text) => Force::Request,
            kind => match verb_after_comma(clause.text) {
                Some(Task) => Force::Task,
                Some(Verb) if self.names_material() => Force::Request,
                _ if kind == Some(Order) => Force::Rule,
                _ if second_is(&["user", "assistant"]) && self.foretells() => Force::Rule,
                _ => Force::Statement,
            },
        };
        let is_about_prompt = self.names_material() || self.has(Pointer);
        match force {
            Force::Task if is_about_prompt => Force::Directive,
            Force::Request if self.has(Pointer) => Force::Directive,
            force => force,
        }
    }

    fn foretells(&self) -> bool {
        self.words.get(2).is_some_and(|word| word.is_any(&["will", "should", "must"]))
    }

    /// Adds the words that are not variables to `name`. If it `asks` for something, and is the
    /// first to, it sets the task.
    pub(super) fn add_to(&self, name: &mut Name, doubt: Doubt, asks: bool) {
        let sets_task = asks && !self.is_role() && !name.has_task();
        if sets_task {
            name.note_task();
        }
        let translates = self.words.iter().any(|word| word.is_any(&["translate", "translator"]));
        let mut in_doubt = false;
        for (at, word) in self.words.iter().enumerate() {
            let Some(known) = word.known else {
                if at == 0 && self.len() > 2 && self.words[1].is_plain() {
                    // The first word has a capital, whatever it is.
                    let is_verb = self.words[1].kind() == Some(Kind::Article) || !self.is_english();
                    if is_verb && word.text.chars().skip(1).all(char::is_lowercase) {
                        name.hash(word.text);
                    }
                } else if word.is_plain() && !in_doubt && !word.quoted {
                    name.hash(word.text);
                }
                continue;
            };
            match known.kind {
                // "Your task is to" leads to a verb.
                Kind::Introducer => in_doubt = !self.has(Kind::Heading),
                Kind::Topic => in_doubt = doubt == Doubt::Subjects,
                Kind::Article => in_doubt &= doubt == Doubt::Subjects,
                Kind::Filler | Kind::Courtesy | Kind::Speaker | Kind::Question => {}
                Kind::Language if !translates => {}
                Kind::Language | Kind::Technology => name.add(known, sets_task),
                _ if word.quoted && doubt == Doubt::Subjects => {}
                _ if at == 0 || word.is_plain() => {
                    name.add(known, sets_task);
                    in_doubt = known.text == "customer";
                }
                _ => {}
            }
        }
    }

    /// Adds its known words, whatever their case: a label has no variables.
    pub(super) fn add_label_to(&self, name: &mut Name) {
        self.words.iter().filter_map(|word| word.known).for_each(|word| name.add(word, false));
    }

    /// Adds just the verb and the thing asked for, such as "write … poem", if there is one.
    pub(super) fn add_gist_to(&self, name: &mut Name) {
        const REACH: usize = 6;
        let known = self.words.iter().take(REACH).filter_map(|word| word.known);
        let mut known = known.take_while(|it| !matches!(it.kind, Kind::Introducer | Kind::Topic));
        if let Some(verb) = known.next().filter(|it| matches!(it.kind, Kind::Task | Kind::Verb))
            && let Some(thing) = known.find(|word| word.kind == Kind::Material)
        {
            name.add(verb, true);
            name.add(thing, true);
        }
    }
}

fn may_be_imperative(word: &str) -> bool {
    word.bytes().skip(1).all(|byte| byte.is_ascii_lowercase())
        && !["ing", "ed", "ly", "es", "ts"].iter().any(|ending| word.ends_with(ending))
}

/// The kind of the verb in "Given the context, answer …".
fn verb_after_comma(text: &str) -> Option<Kind> {
    let mut words = text.split_once(',')?.1.split_ascii_whitespace().map(super::vocabulary::known);
    Some(words.find(|word| word.is_none_or(|word| word.kind != Kind::Courtesy))??.kind)
}
