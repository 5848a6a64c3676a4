//! The words that naming knows. A name shows no others, so it cannot carry anybody's data.

use std::sync::LazyLock;

/// One for each first letter, last letter and length modulo four.
const SHELF_COUNT: usize = 32 * 32 * 4;

/// The part that a word plays in a prompt. `words.txt` lists the words of each kind.
#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub(super) enum Kind {
    /// A verb that is said to models, and seldom to the reader of a document.
    Task,
    /// A verb that is said to both.
    Verb,
    /// Any other word that opens an instruction.
    Order,
    /// It heads a list of instructions.
    Heading,
    /// It heads inserted text.
    Source,
    /// Something that a model reads or writes.
    Material,
    /// Any other word that helps to tell callsites apart.
    Term,
    /// A word that has capitals and is no variable.
    Technology,
    Language,
    /// It points at another part of the prompt.
    Pointer,
    Article,
    /// Somebody's name may follow it.
    Introducer,
    /// A subject may follow it.
    Topic,
    Question,
    /// The first person, in which end users write and templates seldom do.
    Speaker,
    Courtesy,
    /// It says nothing, or is a piece of a date or of a name.
    Filler,
}

impl Kind {
    fn of_section(heading: &str) -> Option<Self> {
        Some(match heading {
            "[task]" => Self::Task,
            "[verb]" => Self::Verb,
            "[order]" => Self::Order,
            "[heading]" => Self::Heading,
            "[source]" => Self::Source,
            "[material]" => Self::Material,
            "[term]" => Self::Term,
            "[technology]" => Self::Technology,
            "[language]" => Self::Language,
            "[pointer]" => Self::Pointer,
            "[article]" => Self::Article,
            "[introducer]" => Self::Introducer,
            "[topic]" => Self::Topic,
            "[question]" => Self::Question,
            "[speaker]" => Self::Speaker,
            "[courtesy]" => Self::Courtesy,
            "[filler]" => Self::Filler,
            _ => return None,
        })
    }

    /// Whether such a word is worth showing in a name.
    pub(super) fn is_telling(self) -> bool {
        use Kind::{Language, Material, Source, Task, Technology, Term, Verb};
        matches!(self, Task | Verb | Source | Material | Term | Technology | Language)
    }
}

/// A word of the vocabulary.
#[derive(Clone, Copy, Debug)]
pub(super) struct Known {
    pub(super) text: &'static str,
    pub(super) kind: Kind,
}

/// Looks a word up, whatever its case.
pub(super) fn known(word: &str) -> Option<Known> {
    // A shelf holds a word or two, which is quicker than hashing a copy in lower case.
    static SHELVES: LazyLock<Vec<Vec<Known>>> = LazyLock::new(|| {
        let mut shelves = vec![Vec::new(); SHELF_COUNT];
        let mut kind = Kind::Filler;
        for text in include_str!("words.txt").split_whitespace() {
            match (Kind::of_section(text), shelf(text)) {
                (Some(next), _) => kind = next,
                (None, Some(shelf)) => shelves[shelf].push(Known { text, kind }),
                (None, None) => {}
            }
        }
        shelves
    });
    SHELVES[shelf(word)?].iter().find(|known| known.text.eq_ignore_ascii_case(word)).copied()
}

fn shelf(word: &str) -> Option<usize> {
    let letter = |byte: &u8| usize::from(byte % 32);
    let (first, last) = (word.as_bytes().first()?, word.as_bytes().last()?);
    Some((letter(first) * 32 + letter(last)) * 4 + word.len() % 4)
}
