//! Tables with a record in each row, as Langfuse exports them and spreadsheets save them again.

use std::io::{self, Read};

use csv::{ByteRecord, ReaderBuilder, Terminator};
use serde_json::{Map, Value};

use crate::import::records::{MAX_RECORD_BYTES, NOT_UTF8, TOO_LARGE};

const ROW_LIMIT: u64 = MAX_RECORD_BYTES as u64;

/// The columns that are read. A header may spell them in any case, with or without spaces.
const COLUMNS: &str = "id traceId parentObservationId type name startTime endTime \
    completionStartTime level statusMessage input output metadata model providedModelName \
    modelParameters usageDetails inputUsage outputUsage costDetails totalCost promptName \
    promptVersion traceName sessionId request_id call_type spend prompt_tokens completion_tokens \
    model_group custom_llm_provider api_base cache_hit request_tags team_id messages response \
    proxy_server_request status";

/// Where a table begins, and what parts its cells.
pub(in crate::import) struct Layout {
    title_bytes: u64,
    title_lines: u64,
    delimiter: u8,
    line_end: u8,
}

impl Layout {
    /// Looks for a log's header row at the start of a file.
    pub(in crate::import) fn find(head: &[u8]) -> Option<Self> {
        // Spreadsheets on the Mac may end lines with a carriage return alone.
        let is_mac = head
            .windows(2)
            .find(|pair| b"\r\n".contains(&pair[0]))
            .is_some_and(|pair| pair[0] == b'\r' && pair[1] != b'\n');
        let line_end = if is_mac { b'\r' } else { b'\n' };
        let mut title_bytes = 0;
        for (line, title_lines) in head.split_inclusive(|&byte| byte == line_end).zip(0..) {
            if line.trim_ascii_start().starts_with(b"{")
                || line.trim_ascii_start().starts_with(b"[")
            {
                break;
            }
            for delimiter in *b",;\t|" {
                let names: Vec<_> =
                    line.split(|&byte| byte == delimiter).filter_map(column).collect();
                let has = |name| names.contains(&name);
                if has("startTime") && (has("type") || has("call_type")) {
                    return Some(Self { title_bytes, title_lines, delimiter, line_end });
                }
            }
            title_bytes += line.len() as u64;
        }
        None
    }

    /// Each row that is not blank, as an object, with its line.
    pub(in crate::import) fn rows(
        self,
        mut text: impl Read,
    ) -> impl Iterator<Item = (u64, Result<Value, String>)> {
        // The title was read once already, so skipping it cannot fail.
        io::copy(&mut text.by_ref().take(self.title_bytes), &mut io::sink()).ok();
        let mut table = ReaderBuilder::new()
            .delimiter(self.delimiter)
            .terminator(Terminator::Any(self.line_end))
            .flexible(true)
            .from_reader(text.take(ROW_LIMIT));
        let columns: Vec<_> = table.byte_headers().into_iter().flatten().map(column).collect();
        let (mut row, mut ended) = (ByteRecord::new(), false);
        std::iter::from_fn(move || {
            while !ended {
                table.get_mut().set_limit(ROW_LIMIT);
                let read = table.read_byte_record(&mut row);
                // A row's own position is before any blank lines that lead up to it.
                let breaks = memchr::memchr_iter(b'\n', row.as_slice()).count() as u64 + 1;
                let first = table.position().line().saturating_sub(breaks);
                let known = row.position().map_or(0, |at| at.line().max(at.record() + 1));
                let line = self.title_lines + first.max(known);
                let is_too_large = table.get_ref().limit() == 0;
                ended = is_too_large || !matches!(read, Ok(true));
                match read {
                    _ if is_too_large => {
                        return Some((line, Err(format!("reading stopped: {TOO_LARGE}"))));
                    }
                    Err(error) => return Some((line, Err(format!("reading stopped: {error}")))),
                    Ok(_) if row.as_slice().trim_ascii().is_empty() => {}
                    Ok(_) => return Some((line, object(&columns, &row))),
                }
            }
            None
        })
    }
}

fn object(columns: &[Option<&'static str>], row: &ByteRecord) -> Result<Value, String> {
    if columns.iter().skip(row.len()).any(Option::is_some) {
        return Err("the row has fewer cells than the header".into());
    }
    if row.iter().skip(columns.len()).any(|cell| !cell.trim_ascii().is_empty()) {
        return Err("the row has more cells than the header".into());
    }
    let mut object = Map::new();
    for (name, cell) in columns.iter().zip(row).filter_map(|(name, cell)| Some(((*name)?, cell))) {
        let cell =
            str::from_utf8(cell.strip_suffix(b"\r").unwrap_or(cell)).map_err(|_| NOT_UTF8)?;
        // A cost never reaches the thousands, so a comma in one is a decimal comma.
        let cell = if matches!(name, "totalCost" | "spend") {
            cell.replace(',', ".")
        } else {
            cell.into()
        };
        object.insert(name.into(), cell.into());
    }
    Ok(object.into())
}

fn column(header: &[u8]) -> Option<&'static str> {
    fn letters(name: &[u8]) -> impl Iterator<Item = u8> {
        name.iter().filter(|byte| byte.is_ascii_alphanumeric()).map(u8::to_ascii_lowercase)
    }
    let is_name = |byte: &u8| !b",;|".contains(byte);
    COLUMNS
        .split(' ')
        .find(|name| header.iter().all(is_name) && letters(name.as_bytes()).eq(letters(header)))
}
