//! The detectors and the JSON walker: JSON stays JSON, and a planted address never survives.
#![no_main]

use std::{
    collections::BTreeMap,
    sync::{Arc, LazyLock},
};

use serde_json::{Value, json};
use valite_core::{
    Call, Detector, Message, Prompt, Role, Timestamp,
    privacy::{Privacy, Secret},
};
use valite_graders::detect::Builtin;
use valite_providers::dialect::Api;

const PLANTED: &str = "planted.address@mailhost.io";

static PRIVACY: LazyLock<Privacy> = LazyLock::new(|| {
    let config = serde_json::from_value(json!({"fields": ["name"]})).unwrap();
    Privacy::new(config, BTreeMap::new(), Arc::new(Builtin::default()), Secret::new("s")).unwrap()
});

libfuzzer_sys::fuzz_target!(|text: &str| {
    for finding in Builtin::default().detect(text) {
        assert!(!text[finding.range].is_empty());
    }
    let redacted = PRIVACY.redact_text(text);
    if serde_json::from_str::<Value>(text).is_ok_and(|json| json.is_object() || json.is_array()) {
        serde_json::from_str::<Value>(&redacted).unwrap();
    }
    _ = PRIVACY.clear(Call::new(Api::OpenAiChat.dialect(), text), Timestamp::UNIX_EPOCH);

    let (before, after) = text.split_at(text.floor_char_boundary(text.len() / 2));
    let message = Message::new(Role::User, format!("{before} {PLANTED} {after}"));
    let call = Call::from_prompt(&Prompt::new([message]));
    let cleared = PRIVACY.clear(call, Timestamp::UNIX_EPOCH).unwrap();
    assert!(text.contains("mailhost") || !cleared.call().request.contains(PLANTED));
});
