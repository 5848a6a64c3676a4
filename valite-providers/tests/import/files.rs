use std::io::{BufRead, Write};

use flate2::{Compression, write::GzEncoder};
use serde_json::{Value, json};
use valite_core::Call;
use valite_providers::import::{LogFiles, open_text};

use crate::{Read, capture, lines, question, with, write};

pub(crate) fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::fast());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

fn utf16(text: &str, bytes: fn(u16) -> [u8; 2]) -> Vec<u8> {
    format!("\u{feff}{text}").encode_utf16().flat_map(bytes).collect()
}

#[test]
fn every_way_to_save_gives_the_same_calls() {
    let records = [capture("a"), capture("b")];
    let (clean, [a, b]) = (lines(&records), &records);
    let summary =
        |call: &Call| (call.identity(&call.prompt().unwrap()), call.time, call.reply.clone());
    let read = |bytes: &[u8]| Read::bytes(bytes).clean().iter().map(summary).collect::<Vec<_>>();
    let variants = [
        format!("\u{feff}{a}\r\n\r\n\u{feff}{b}").into_bytes(),
        format!("{a:#}\n{b:#}").into(),
        format!("{a}{b}").into(),
        format!("{:#}", json!(records)).into(),
        json!({"data": records, "meta": {"page": 1}}).to_string().into(),
        utf16(&clean, u16::to_le_bytes),
        gzip(&utf16(&clean, u16::to_be_bytes)),
        [gzip(format!("{a}\n").as_bytes()), gzip(b.to_string().as_bytes())].concat(),
        zstd::encode_all(clean.as_bytes(), 1).unwrap(),
    ];
    let expected = read(clean.as_bytes());
    assert_eq!(expected.len(), 2);
    for (number, variant) in variants.iter().enumerate() {
        assert_eq!(read(variant), expected, "variant {number}");
    }
}

#[test]
fn a_field_named_like_a_pages_list_hides_no_record() {
    let (request, empty_page) = (question(), json!({"data": [], "meta": {"page": 2}}));
    let records = [
        json!({"events": [], "request": request}),
        json!({"messages": request["messages"], "results": [{"score": 1}]}),
        empty_page,
    ];
    assert_eq!(Read::bytes(json!(records).to_string()).clean().len(), 2);
}

#[test]
fn a_line_cut_anywhere_costs_that_line_alone() {
    let line = capture("cut").to_string().into_bytes();
    for length in 1..line.len() {
        let (before, after) = (lines(&[capture("a")]), lines(&[capture("b"), capture("c")]));
        let cut = &line[..length];
        let read = Read::bytes([before.as_bytes(), cut, b"\n", after.as_bytes(), cut].concat());
        assert_eq!(read.ids(), ["a", "b", "c"], "{length}");
        assert_eq!(read.unreadable.iter().map(|fault| fault.0).collect::<Vec<_>>(), [2, 5]);
    }
}

#[test]
fn faults_name_the_line_and_quote_nothing() {
    let deep = format!("{{\"request\":{}1{}}}\n", "[".repeat(200), "]".repeat(200));
    let bad = b"[2026-12-01] private\n{\"request\": private}\n{\"private\": 1}\n{\"request\": \"\xff\"}\n";
    let read = Read::bytes([bad, deep.as_bytes(), capture("a").to_string().as_bytes()].concat());
    assert_eq!(read.ids(), ["a"]);
    insta::assert_snapshot!(read.faults(), @"
    1: it is not a JSON object
    2: it is not valid JSON: expected value
    3: it has no `request`, and is in no known log format
    4: it is not valid UTF-8; save the file as UTF-8
    5: the record nests deeper than the limit of 100 levels
    ");
}

#[test]
fn a_damaged_array_or_archive_keeps_what_is_whole() {
    let array = format!("{:#}", json!([capture("a"), capture("b"), null, capture("c")]));
    let read = Read::bytes(array.replace("\"b\",", "\"b,").trim_end_matches(']'));
    assert_eq!((read.ids(), read.unreadable.len()), (vec!["a", "c"], 2));

    let archive = gzip(lines(&[capture("a"), capture("b")]).as_bytes());
    let read = Read::bytes(&archive[..archive.len() - 4]);
    assert_eq!((read.ids(), read.unreadable.len()), (vec!["a", "b"], 1));
}

#[test]
fn a_long_call_loads_and_one_past_the_limit_is_refused() {
    let padded = |id, megabytes: usize| {
        let line = with(capture(id), json!({"note": "PAD"})).to_string();
        line.replace("PAD", &"x".repeat(megabytes << 20)) + "\n"
    };
    let read = Read::bytes([padded("a", 5), padded("b", 65), padded("c", 0)].concat());
    assert_eq!(read.ids(), ["a", "c"]);
    assert_eq!(read.unreadable, [(2, "the record is over the limit of 64 MB".into())]);
}

#[test]
fn a_record_of_too_many_values_is_refused() {
    let dense = format!("{{\"scores\":[{}0]}}\n", "0,".repeat(1_000_000));
    let read = Read::bytes(dense + &capture("a").to_string());
    assert_eq!(read.ids(), ["a"]);
    assert_eq!(read.faults(), "1: the record is over the limit of 1,000,000 values");
}

#[test]
fn folders_and_globs_pass_over_other_files_and_read_each_log_once() {
    let folder = tempfile::tempdir().unwrap();
    let root = folder.path();
    let named = write(root, "a.jsonl", capture("a").to_string());
    write(root, "old/b.1", gzip(capture("b").to_string().as_bytes()));
    write(root, ".state/c.jsonl", capture("c").to_string());
    write(root, "empty.jsonl", "");
    write(root, "other/README.md", "# Logs\n");
    write(root, "other/package.json", r#"{"name": "app"}"#);
    write(root, "other/logo.png", b"\x89PNG\r\n\x1a\n\0\0\0");
    let logs =
        LogFiles::new([root.into(), named, root.join("*.jsonl"), root.join("old/../a.jsonl")]);
    for _ in 0..2 {
        let read = Read::of(&logs);
        assert_eq!(read.ids(), ["a", "b"]);
        read.clean();
    }
    for (input, why) in [
        ("missing.jsonl", "cannot read"),
        ("*.har", "no file matches"),
        ("other", "no readable call"),
        ("empty.jsonl", "no readable call"),
        ("other/README.md", "README.md:1: it is not a JSON object"),
    ] {
        let unusable = Read::paths([root.join(input)]).unusable;
        assert!(matches!(&unusable[..], [only] if only.contains(why)), "{input}: {unusable:?}");
    }
}

#[cfg(target_os = "linux")]
mod pipes {
    use std::os::fd::AsRawFd;

    use super::*;

    #[test]
    fn a_pipe_can_be_read_twice() {
        let (reader, mut writer) = std::io::pipe().unwrap();
        writer.write_all(lines(&[capture("a"), capture("b")]).as_bytes()).unwrap();
        drop(writer);
        let logs = LogFiles::new([format!("/dev/fd/{}", reader.as_raw_fd())]);
        assert_eq!(Read::of(&logs).ids(), ["a", "b"]);
        assert_eq!(Read::of(&logs).ids(), ["a", "b"]);
    }
}

#[test]
fn open_text_undoes_compression_and_encoding() {
    let folder = tempfile::tempdir().unwrap();
    let path = write(folder.path(), "labels", gzip(&utf16("\"é\"\r\n2", u16::to_le_bytes)));
    let read = open_text(path).unwrap().lines().map(|line| line.unwrap().parse().unwrap());
    assert_eq!(read.collect::<Vec<Value>>(), [json!("é"), json!(2)]);
}
