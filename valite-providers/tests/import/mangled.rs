//! A panic on the reading thread shows as an unusable source that blames a bug.

use proptest::{
    prelude::*,
    sample::{Index, select},
    test_runner::{Config, RngSeed},
};
use serde_json::{Value, json};

use crate::{Read, capture, files::gzip, formats, lines, traces};

fn records() -> Vec<Value> {
    vec![
        capture("a"),
        formats::litellm_payload(),
        formats::bedrock_record(),
        formats::archive(),
        json!(formats::batch("1", "one")),
        traces::nested(),
        traces::jaeger(0..3),
        traces::generation(),
    ]
}

fn files() -> Vec<Vec<u8>> {
    let all = lines(&records());
    let pretty = records().into_iter().map(|record| format!("{record:#}").into_bytes());
    pretty.chain([gzip(all.as_bytes()), all.into(), traces::TABLE.into()]).collect()
}

/// The JSON pointer of every value.
fn pointers(value: &Value, at: &str) -> Vec<String> {
    let fields = value.as_object().into_iter().flatten().map(|(key, value)| (key.clone(), value));
    let items =
        value.as_array().into_iter().flatten().zip(0..).map(|(item, at)| (format!("{at}"), item));
    let inner =
        fields.chain(items).flat_map(|(step, value)| pointers(value, &format!("{at}/{step}")));
    inner.chain([at.to_owned()]).collect()
}

fn survives(bytes: &[u8]) {
    let read = Read::bytes(bytes);
    assert!(!read.unusable.iter().any(|why| why.contains("bug")), "{:?}", read.unusable);
    assert_ne!(read.calls.is_empty(), read.unusable.is_empty(), "{read:?}");
}

proptest! {
    #![proptest_config(Config { rng_seed: RngSeed::Fixed(6), failure_persistence: None, ..Config::default() })]

    #[test]
    fn mangled_bytes_never_panic(
        mut bytes in select(files()),
        edits in prop::collection::vec((any::<Index>(), 0..40_usize, select(&b"{}[]\":,\\\n\0\xef\xff9 "[..])), 1..6),
    ) {
        for (at, length, byte) in edits {
            let at = at.index(bytes.len());
            bytes.splice(at..(at + length).min(bytes.len()), [byte]);
        }
        survives(&bytes);
    }

    #[test]
    fn values_of_the_wrong_kind_never_panic(
        mut record in select(records()),
        edits in prop::collection::vec((any::<Index>(), 0..11_usize), 1..5),
    ) {
        let strange = json!([null, "", "[{", "outer", "[1]", -1, u64::MAX, 1e308, true, [[]], {"role": "tool"}]);
        for (at, kind) in edits {
            let pointer = at.get(&pointers(&record, "")).clone();
            *record.pointer_mut(&pointer).unwrap() = strange[kind].clone();
        }
        survives(record.to_string().as_bytes());
    }
}
