//! A page of the manual, as GitHub reads it.

use std::{fs, path::Path};

use pulldown_cmark::{CodeBlockKind, Event, Options, Parser, Tag, TagEnd, TextMergeStream};

pub(crate) fn root() -> &'static Path {
    Path::new(concat!(env!("CARGO_MANIFEST_DIR"), "/.."))
}

pub(crate) struct Page {
    /// Its path from the root of the repository.
    pub(crate) name: String,
    pub(crate) text: String,
}

/// A block of code, with the label after its fence.
pub(crate) struct Block {
    pub(crate) language: String,
    pub(crate) code: String,
}

/// The code spans in each cell of a table's row, and those in the heading above it.
pub(crate) struct Row {
    pub(crate) heading: Vec<String>,
    pub(crate) cells: Vec<Vec<String>>,
}

impl Page {
    pub(crate) fn read(name: impl Into<String>) -> Self {
        let name = name.into();
        let text = fs::read_to_string(root().join(&name));
        Self { text: text.unwrap_or_else(|error| panic!("{name}: {error}")), name }
    }

    pub(crate) fn events(&self) -> impl Iterator<Item = Event<'_>> {
        TextMergeStream::new(Parser::new_ext(&self.text, Options::ENABLE_TABLES))
    }

    pub(crate) fn blocks(&self) -> Vec<Block> {
        let events: Vec<_> = self.events().collect();
        let blocks = events.windows(2).filter_map(|pair| {
            let [Event::Start(Tag::CodeBlock(kind)), Event::Text(code)] = pair else { return None };
            let language = if let CodeBlockKind::Fenced(label) = kind { label } else { "" };
            Some(Block { language: language.to_owned(), code: code.to_string() })
        });
        blocks.collect()
    }

    /// The rows of every table, without their headers.
    pub(crate) fn rows(&self) -> Vec<Row> {
        let (mut heading, mut cells, mut spans) = (Vec::new(), Vec::new(), Vec::new());
        let mut rows = Vec::new();
        for event in self.events() {
            match event {
                Event::Start(Tag::Heading { .. } | Tag::TableCell) => spans.clear(),
                Event::Start(Tag::TableRow) => cells.clear(),
                Event::Code(code) => spans.push(code.to_string()),
                Event::End(TagEnd::Heading(_)) => heading.clone_from(&spans),
                Event::End(TagEnd::TableCell) => cells.push(spans.clone()),
                Event::End(TagEnd::TableRow) => {
                    rows.push(Row { heading: heading.clone(), cells: cells.clone() });
                }
                _ => {}
            }
        }
        rows
    }
}

impl Block {
    pub(crate) fn is_shell(&self) -> bool {
        matches!(&*self.language, "sh" | "bash")
    }
}
