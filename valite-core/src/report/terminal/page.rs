//! Lays text out for a terminal. All text passes through [`inert`] on its way in.

use std::borrow::Cow;

use comfy_table::{
    Attribute, Cell, CellAlignment, Color, ColumnConstraint, ContentArrangement, LineStyle, Table,
    TableStyle, presets,
};

use crate::report::text::{is_hidden, spell_out};

const WIDTH: u16 = 100;
const RULED: TableStyle = TableStyle::new().header_separator(LineStyle::none().fill('─'));

/// Whether escape codes may be used for colour and emphasis.
#[derive(Clone, Copy, Debug, Default, Eq, PartialEq)]
pub enum Style {
    /// No: for pipes, files and `NO_COLOR`.
    #[default]
    Plain,
    /// Yes.
    Coloured,
}

/// How a piece of news should strike the reader.
#[derive(Clone, Copy, Debug, Default, Eq, PartialEq)]
pub enum Tone {
    /// As a plain fact.
    #[default]
    Neutral,
    /// As a pass.
    Good,
    /// As unsettled.
    Doubtful,
    /// As a failure.
    Bad,
}

impl From<valite_stats::Verdict> for Tone {
    fn from(verdict: valite_stats::Verdict) -> Self {
        match verdict {
            valite_stats::Verdict::Pass => Self::Good,
            valite_stats::Verdict::Inconclusive => Self::Doubtful,
            valite_stats::Verdict::Fail => Self::Bad,
        }
    }
}

/// One row of a table.
#[derive(Clone, Debug)]
pub struct Row {
    cells: Vec<String>,
    tone: Tone,
}

impl Row {
    /// A row of these cells.
    pub fn new(cells: impl IntoIterator<Item = String>) -> Self {
        Self { cells: cells.into_iter().collect(), tone: Tone::Neutral }
    }

    /// Colours the row.
    #[must_use]
    pub fn toned(self, tone: Tone) -> Self {
        Self { tone, ..self }
    }
}

/// Text on its way to a terminal.
#[derive(Debug)]
pub struct Page {
    style: Style,
    text: String,
}

impl Page {
    /// An empty page.
    pub fn new(style: Style) -> Self {
        Self { style, text: String::new() }
    }

    /// Adds the answer, in bold.
    pub fn headline(&mut self, tone: Tone, text: &str) {
        self.wrap(cell(text, tone).add_attribute(Attribute::Bold), 0);
    }

    /// Adds wrapped text.
    pub fn text(&mut self, text: &str) {
        self.wrap(cell(text, Tone::Neutral), 0);
    }

    /// Adds a label, with indented text under it.
    pub fn note(&mut self, tone: Tone, label: &str, text: &str) {
        self.wrap(cell(label, tone), 0);
        self.indented(text);
    }

    /// Adds indented text.
    pub fn indented(&mut self, text: &str) {
        self.wrap(cell(text, Tone::Neutral), 2);
    }

    /// Adds an empty line, unless there is one already.
    pub fn gap(&mut self) {
        if !self.text.is_empty() && !self.text.ends_with("\n\n") {
            self.text.push('\n');
        }
    }

    /// Adds a table. A heading that starts with `>` is of figures, which are aligned to the right
    /// and never wrapped.
    pub fn table(&mut self, headings: &[&str], rows: impl IntoIterator<Item = Row>) {
        let mut table = self.layout(RULED);
        table.set_header(headings.iter().map(|heading| heading.trim_start_matches('>')));
        for Row { cells, tone } in rows {
            table.add_row(cells.iter().map(|text| cell(text, tone)));
        }
        for (index, (column, heading)) in table.column_iter_mut().zip(headings).enumerate() {
            column.set_padding((if index == 0 { 0 } else { 2 }, 0));
            if heading.starts_with('>') {
                column.set_constraint(ColumnConstraint::ContentWidth);
                column.set_cell_alignment(CellAlignment::Right);
            }
        }
        self.gap();
        self.push(&table);
        self.gap();
    }

    /// The text, ending in one line break.
    pub fn finish(mut self) -> String {
        if self.text.ends_with("\n\n") {
            self.text.pop();
        }
        self.text
    }

    /// A table of one cell wraps by display width, which is all that a paragraph needs.
    fn wrap(&mut self, cell: Cell, indent: u16) {
        let mut table = self.layout(presets::NOTHING);
        table.add_row([cell]);
        for column in table.column_iter_mut() {
            column.set_padding((indent, 0));
        }
        self.push(&table);
    }

    fn layout(&self, style: TableStyle) -> Table {
        let mut table = Table::new();
        table.load_style(style).set_content_arrangement(ContentArrangement::Dynamic);
        table.set_width(WIDTH).force_no_tty().style_text_only();
        if self.style == Style::Coloured {
            table.enforce_styling();
        }
        table
    }

    fn push(&mut self, table: &Table) {
        self.text.push_str(&table.trim_fmt());
        self.text.push('\n');
    }
}

fn cell(text: &str, tone: Tone) -> Cell {
    let cell = Cell::new(inert(text));
    match tone {
        Tone::Neutral => cell,
        Tone::Good => cell.fg(Color::DarkGreen),
        Tone::Doubtful => cell.fg(Color::DarkYellow),
        Tone::Bad => cell.fg(Color::DarkRed),
    }
}

/// Spells out whatever a terminal would obey: control codes, and marks that reorder text.
/// Line breaks stay.
pub fn inert(text: &str) -> Cow<'_, str> {
    spell_out(text, |c| c == '\t' || is_hidden(c))
}
