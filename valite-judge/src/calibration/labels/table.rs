//! Rows of named cells, from JSON or from CSV as spreadsheets save it.

use std::collections::BTreeMap;

use serde_json::{Map, Value};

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
    (Column::Tenant, "tenant"),
    (Column::Time, "time"),
];

/// How far down a header row is looked for.
const TITLE_LINES: usize = 50;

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

pub(super) fn rows(bytes: &[u8]) -> Result<Vec<Row>, Fault> {
    match bytes.trim_ascii_start() {
        [b'P', b'K', 3, 4, ..] | [0xd0, 0xcf, 0x11, 0xe0, ..] => {
            Err((1, "this is a workbook; save it as CSV".to_owned()))
        }
        [b'{' | b'[', ..] => json(bytes),
        _ => csv(bytes),
    }
}

fn json(bytes: &[u8]) -> Result<Vec<Row>, Fault> {
    let unreadable = |error: serde_json::Error| (error.line() as u64, format!("not JSON: {error}"));
    let mut lines = Lines::of(bytes);
    let mut rows = Vec::new();
    for value in serde_json::Deserializer::from_slice(bytes).into_iter() {
        let value: &serde_json::value::RawValue = value.map_err(unreadable)?;
        for record in serde_json::from_str(value.get()).unwrap_or_else(|_| vec![value]) {
            let line = lines.at(record.get().as_ptr().addr() - bytes.as_ptr().addr());
            let fields: Map<String, Value> = serde_json::from_str(record.get())
                .map_err(|_| (line, "each record must be a JSON object".to_owned()))?;
            let cells = fields.into_iter().filter_map(|(name, value)| match value {
                Value::Null => None,
                Value::String(text) => Some((column(name.as_bytes()), text.into_bytes())),
                other => Some((column(name.as_bytes()), other.to_string().into_bytes())),
            });
            rows.push(Row::new(line, cells)?);
        }
    }
    Ok(rows)
}

fn csv(bytes: &[u8]) -> Result<Vec<Row>, Fault> {
    let reader = |from: usize, delimiter| {
        let mut builder = csv::ReaderBuilder::new();
        builder.delimiter(delimiter).flexible(true).has_headers(false);
        builder.from_reader(&bytes[from..]).into_byte_records()
    };
    let breaks = bytes.iter().enumerate().filter(|(_, byte)| b"\r\n".contains(byte));
    let starts = [0].into_iter().chain(breaks.map(|(at, _)| at + 1)).take(2 * TITLE_LINES);
    let mut layouts = starts.flat_map(|from| b",;\t|".map(|delimiter| (from, delimiter)));
    let header = layouts.find_map(|(from, delimiter)| {
        let mut records = reader(from, delimiter);
        let columns: Vec<_> = records.next()?.ok()?.iter().map(column).collect();
        let has = |column| columns.contains(&Some(column));
        (has(Column::Label) && [Column::Id, Column::Prompt, Column::Messages].into_iter().any(has))
            .then_some((from, columns, records))
    });
    let (from, columns, records) = header.ok_or((1, NO_HEADER.to_owned()))?;
    let (mut lines, mut rows) = (Lines::of(bytes), Vec::new());
    for record in records {
        let record = record.map_err(|error| (lines.line, error.to_string()))?;
        let offset = record.position().and_then(|at| usize::try_from(at.byte()).ok());
        let line = lines.at(from + offset.unwrap_or_default());
        let blank = |cell: &[u8]| cell.trim_ascii().is_empty();
        if !record.iter().skip(columns.len()).all(blank) {
            return Err((line, "the row has more cells than the header".to_owned()));
        }
        let repeats_header = record.iter().map(column).eq(columns.iter().copied());
        if !record.iter().all(blank) && !repeats_header {
            rows.push(Row::new(line, columns.iter().copied().zip(record.iter().map(Vec::from)))?);
        }
    }
    Ok(rows)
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
