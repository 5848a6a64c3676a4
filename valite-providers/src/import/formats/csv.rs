//! Tables with a record in each row, as Langfuse exports them and spreadsheets save them again.

use std::io::{self, Read};

use csv::{ByteRecord, ReaderBuilder, Terminator};
use serde_json::{Map, Value};

use super::cells;
use crate::import::records::{MAX_RECORD_BYTES, NOT_UTF8, TOO_LARGE};

const ROW_LIMIT: u64 = MAX_RECORD_BYTES as u64;

/// The fields that are read, each in every spelling that a format looks for. A header may spell one
/// in any case, with or without spaces.
const COLUMNS: &str = "id traceId parentObservationId type name startTime endTime \
    completionStartTime level statusMessage input output metadata model providedModelName \
    modelParameters model_parameters usage usageDetails inputUsage outputUsage prompt_tokens \
    promptTokens completion_tokens completionTokens costDetails totalCost calculatedTotalCost \
    promptName promptVersion traceName sessionId session_id trace_id request_id call_type spend \
    response_cost model_group custom_llm_provider api_base cache_hit stream request_tags messages \
    response proxy_server_request hidden_params status error_str error_information tenant \
    tenant_id team team_id organization_id org_id";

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
                    line.split(|&byte| byte == delimiter).flat_map(fields_of).collect();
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
        let header = table.byte_headers().cloned().unwrap_or_default();
        let width = header.len();
        let columns = header
            .iter()
            .enumerate()
            .flat_map(|(at, name)| fields_of(name).map(move |field| (at, field)));
        let columns: Vec<_> = columns.collect();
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
                    Ok(_) => return Some((line, object(&columns, width, &row))),
                }
            }
            None
        })
    }
}

/// `columns` are the places of the fields in a header of `width` cells.
fn object(columns: &[(usize, &str)], width: usize, row: &ByteRecord) -> Result<Value, String> {
    if row.iter().skip(width).any(|cell| !cell.trim_ascii().is_empty()) {
        return Err("the row has more cells than the header".into());
    }
    let mut object = Map::new();
    for &(at, name) in columns {
        let cell = row.get(at).ok_or("the row has fewer cells than the header")?;
        let cell =
            str::from_utf8(cell.strip_suffix(b"\r").unwrap_or(cell)).map_err(|_| NOT_UTF8)?;
        let value = Value::from(cells::read(name, cell).map_err(|why| format!("`{name}` {why}"))?);
        if object.get(name).is_some_and(|other| *other != value) {
            return Err(format!("two columns could be `{name}`; remove one"));
        }
        object.insert(name.into(), value);
    }
    Ok(object.into())
}

/// The fields that a cell of the header names.
fn fields_of(header: &[u8]) -> impl Iterator<Item = &'static str> {
    fn letters(name: &[u8]) -> impl Iterator<Item = u8> {
        name.iter().filter(|byte| byte.is_ascii_alphanumeric()).map(u8::to_ascii_lowercase)
    }
    let is_name = !header.iter().any(|byte| b",;|".contains(byte));
    COLUMNS.split(' ').filter(move |name| is_name && letters(name.as_bytes()).eq(letters(header)))
}
