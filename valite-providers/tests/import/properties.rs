//! What must hold for any calls and times, tried on seeded random ones.

use proptest::{collection::vec, prelude::*, sample::select, test_runner::RngSeed};
use serde_json::{Value, json};
use valite_core::{
    Timestamp,
    time::{TimeError, parse_time},
};

use crate::{Read, answer, capture, files::gzip, lines, question, with};

/// Text that could be taken for the structure around it.
const TEXT: &str = "[a-z]([a-z \"\\\\{}\\[\\]:,;|\n\r\té猫😀]|\"data\":\\[\\{){0,12}[a-z]";
/// The reader takes so many bytes at a time.
const CHUNK: usize = 256 << 10;

fn asking(text: &str) -> Value {
    with(question(), json!({"messages": [{"role": "user", "content": text}]}))
}

fn questions(read: Read) -> Vec<String> {
    read.clean().iter().map(|call| call.prompt().unwrap().messages[0].text().to_string()).collect()
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 128, rng_seed: RngSeed::Fixed(9), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn any_calls_come_back_from_any_layout(
        texts in vec(TEXT, 1..5),
        layout in 0..5_usize,
        line_end in select(&["\n", "\r\n", "\n\n"][..]),
        encoding in 0..3_usize,
        padding in prop_oneof![3 => Just(0), 1 => CHUNK - 600..CHUNK],
    ) {
        let record = |text: &String| with(capture("a"), json!({"request": asking(text)}));
        let mut records: Vec<_> = texts.iter().map(record).collect();
        records[0]["note"] = "x".repeat(padding).into();
        let text = match layout {
            0 => lines(&records),
            1 => records.iter().map(Value::to_string).collect(),
            2 => json!(records).to_string(),
            3 => format!("{:#}", json!(records)),
            _ => format!("{:#}", json!({"meta": {"ids": [1]}, "data": records, "next": null})),
        }
        .replace('\n', line_end);
        let bytes = match encoding {
            0 => text.into_bytes(),
            1 => gzip(text.as_bytes()),
            _ => format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect(),
        };
        prop_assert_eq!(questions(Read::bytes(bytes)), texts);
    }

    #[test]
    fn any_calls_come_back_from_a_table(texts in vec(TEXT, 1..5), delimiter in select(&b",;\t|"[..])) {
        let mut table = csv::WriterBuilder::new().delimiter(delimiter).from_writer(Vec::new());
        table.write_record(["call_type", "spend", "startTime", "proxy_server_request", "response"]).unwrap();
        for text in &texts {
            let (request, response) = (format!("{:#}", asking(text)), answer().to_string());
            table.write_record(["acompletion", "0", "2026-12-01", &request, &response]).unwrap();
        }
        prop_assert_eq!(questions(Read::bytes(table.into_inner().unwrap())), texts);
    }

    #[test]
    fn a_time_is_read_rightly_or_called_ambiguous(second in 1_000_000_000..9_999_999_999_i64) {
        let time = Timestamp::from_second(second).unwrap();
        for form in ["%FT%TZ", "%F %T", "%Y/%m/%d %T", "%d %b %Y %T", "%B %-d, %Y %-I:%M:%S %p", "%s", "%s000"] {
            prop_assert_eq!(parse_time(&time.strftime(form).to_string()), Ok(time), "{}", form);
        }
        for form in ["%d.%m.%Y %T", "%-m/%-d/%Y %-I:%M:%S %p"] {
            let read = parse_time(&time.strftime(form).to_string());
            prop_assert!(read == Ok(time) || read == Err(TimeError::Ambiguous), "{}", form);
        }
    }
}
