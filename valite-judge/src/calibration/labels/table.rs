//! Rows of named cells, from JSON or from CSV as spreadsheets save it.

use std::collections::BTreeMap;

use serde_json::value::RawValue;

/// The columns that are read.
#[derive(Clone, Copy, Debug, Eq, Ord, PartialEq, PartialOrd)]
pub(super) enum Column {
    Id,
    Label,
    System,
    Prompt,
    Messages,
    Answer,
    AnswerA,
    AnswerB,
    Callsite,
    Tenant,
    Time,
}

/// Each column's names, in lower case and without separators.
const NAMES: &[(Column, &str)] = &[
    (Column::Id, "id"),
    (Column::Label, "label verdict winner preference"),
    (Column::System, "system"),
    (Column::Prompt, "prompt input instruction question"),
    (Column::Messages, "messages"),
    (Column::Answer, "answer output response"),
    (Column::AnswerA, "a answera answer1 outputa output1 responsea response1"),
    (Column::AnswerB, "b answerb answer2 outputb output2 responseb response2"),
    (Column::Callsite, "callsite"),
    (Column::Tenant, "tenant tenantid"),
    (Column::Time, "time"),
];

/// How far down a header row is looked for.
const TITLE_LINES: usize = 50;
/// The most that a header row takes.
const HEADER_BYTES: usize = 64 << 10;

const NO_HEADER: &str = "no header row has a `label` column beside `id` or `prompt`; the file must \
be CSV or JSON lines";

/// A line of the file, and what is wrong there.
pub(super) type Fault = (u64, String);

pub(super) struct Row {
    pub(super) line: u64,
    /// Bytes, since the cells of a sheet that are not read may be in any encoding.
    cells: BTreeMap<Column, Vec<u8>>,
}

impl Row {
    fn new(
        line: u64,
        named: impl Iterator<Item = (Option<Column>, Vec<u8>)>,
    ) -> Result<Self, Fault> {
        let mut cells = BTreeMap::new();
        for (column, cell) in named.filter_map(|(column, cell)| Some((column?, cell))) {
            if cells.insert(column, cell).is_some() {
                let name = format!("{column:?}").to_lowercase();
                return Err((line, format!("two columns could be the {name}; remove one")));
            }
        }
        Ok(Self { line, cells })
    }

    /// The cell exactly as it is, if there is such a column.
    pub(super) fn text(&self, column: Column) -> Result<Option<&str>, String> {
        let text = self.cells.get(&column).map(|cell| str::from_utf8(cell)).transpose();
        text.map_err(|_| "the text is not UTF-8; save the file as UTF-8".to_owned())
    }

    /// The cell without the space around it, unless it is blank.
    pub(super) fn word(&self, column: Column) -> Result<Option<&str>, String> {
        Ok(self.text(column)?.map(str::trim).filter(|word| !word.is_empty()))
    }
}

/// Gives `take` one row at a time, so that memory follows what it keeps.
pub(super) fn each_row(
    bytes: &[u8],
    take: impl FnMut(Row) -> Result<(), Fault>,
) -> Result<(), Fault> {
    match bytes.trim_ascii_start() {
        [b'P', b'K', 3, 4, ..] | [0xd0, 0xcf, 0x11, 0xe0, ..] => {
            Err((1, "this is a workbook; save it as CSV".to_owned()))
        }
        [b'{' | b'[', ..] => json(bytes, take),
        _ => csv(bytes, take),
    }
}

fn json(bytes: &[u8], mut take: impl FnMut(Row) -> Result<(), Fault>) -> Result<(), Fault> {
    let unreadable = |error: serde_json::Error| (error.line() as u64, format!("not JSON: {error}"));
    let mut lines = Lines::of(bytes);
    for value in serde_json::Deserializer::from_slice(bytes).into_iter() {
        let value: &RawValue = value.map_err(unreadable)?;
        for record in serde_json::from_str(value.get()).unwrap_or_else(|_| vec![value]) {
            let line = lines.at(record.get().as_ptr().addr() - bytes.as_ptr().addr());
            let fields: BTreeMap<String, Option<&RawValue>> = serde_json::from_str(record.get())
                .map_err(|_| (line, "each record must be a JSON object".to_owned()))?;
            let mut cells = Vec::new();
            for (name, json) in fields {
                let (Some(column), Some(json)) = (column(name.as_bytes()), json) else { continue };
                let text = if json.get().starts_with('"') {
                    serde_json::from_str(json.get())
                        .map_err(|why| (line, format!("`{name}`: {why}")))?
                } else {
                    json.get().to_owned()
                };
                cells.push((Some(column), text.into_bytes()));
            }
            take(Row::new(line, cells.into_iter())?)?;
        }
    }
    Ok(())
}

fn csv(bytes: &[u8], mut take: impl FnMut(Row) -> Result<(), Fault>) -> Result<(), Fault> {
    let reader = |text, delimiter| {
        let mut builder = csv::ReaderBuilder::new();
        builder.delimiter(delimiter).flexible(true).has_headers(false);
        builder.from_reader(text).into_byte_records()
    };
    let breaks = bytes.iter().enumerate().filter(|(_, byte)| b"\r\n".contains(byte));
    let starts = [0].into_iter().chain(breaks.map(|(at, _)| at + 1)).take(2 * TITLE_LINES);
    let mut layouts = starts.flat_map(|from| b",;\t|".map(|delimiter| (from, delimiter)));
    let header = layouts.find_map(|(from, delimiter)| {
        let head = &bytes[from..bytes.len().min(from + HEADER_BYTES)];
        let columns: Vec<_> = reader(head, delimiter).next()?.ok()?.iter().map(column).collect();
        let has = |column| columns.contains(&Some(column));
        (has(Column::Label) && [Column::Id, Column::Prompt, Column::Messages].into_iter().any(has))
            .then_some((from, delimiter, columns))
    });
    let (from, delimiter, columns) = header.ok_or((1, NO_HEADER.to_owned()))?;
    let mut records = reader(&bytes[from..], delimiter).skip(1).peekable();
    let mut lines = Lines::of(bytes);
    while let Some(record) = records.next() {
        let record = record.map_err(|error| (lines.line, error.to_string()))?;
        let offset = record.position().and_then(|at| usize::try_from(at.byte()).ok());
        let line = lines.at(from + offset.unwrap_or_default());
        let blank = |cell: &[u8]| cell.trim_ascii().is_empty();
        if !record.iter().skip(columns.len()).all(blank) {
            return Err((line, "the row has more cells than the header".to_owned()));
        }
        // The reader takes the end of the file for a closing quote.
        let ends_in_lines = record.iter().next_back().is_some_and(|cell| cell.contains(&b'\n'));
        if ends_in_lines && records.peek().is_none() && !bytes.trim_ascii_end().ends_with(b"\"") {
            return Err((line, "a quote is never closed".to_owned()));
        }
        let repeats_header = record.iter().map(column).eq(columns.iter().copied());
        if !record.iter().all(blank) && !repeats_header {
            take(Row::new(line, columns.iter().copied().zip(record.iter().map(Vec::from)))?)?;
        }
    }
    Ok(())
}

fn column(name: &[u8]) -> Option<Column> {
    if name.iter().any(|byte| b",;\t|".contains(byte)) {
        return None;
    }
    let letters =
        || name.iter().filter(|it| it.is_ascii_alphanumeric()).map(u8::to_ascii_lowercase);
    let found = NAMES.iter().find(|(_, names)| names.split(' ').any(|it| letters().eq(it.bytes())));
    found.map(|(column, _)| *column)
}

/// Finds the lines of offsets that only grow.
struct Lines<'a> {
    bytes: &'a [u8],
    offset: usize,
    line: u64,
}

impl<'a> Lines<'a> {
    fn of(bytes: &'a [u8]) -> Self {
        Self { bytes, offset: 0, line: 1 }
    }

    /// The line of the first byte from `offset` on that is no line break.
    fn at(&mut self, offset: usize) -> u64 {
        while let [byte, rest @ ..] = &self.bytes[self.offset..]
            && (self.offset < offset || b"\r\n".contains(byte))
        {
            self.line += u64::from(*byte == b'\n' || (*byte == b'\r' && !rest.starts_with(b"\n")));
            self.offset += 1;
        }
        self.line
    }
}
