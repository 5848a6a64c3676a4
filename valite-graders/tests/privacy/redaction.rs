use std::{collections::BTreeMap, sync::Arc};

use serde_json::{Value, json};
use valite_core::{
    Call, Output, Reply, ToolCall,
    dialect::Neutral,
    privacy::{Blocked, Privacy, PrivacyConfig, Secret},
};
use valite_graders::detect::{Builtin, Detector, Finding, Sensitive};

use crate::{NOW, asking, privacy};

fn redact(config: &str, text: &str) -> String {
    privacy(config).redact_text(text).into_owned()
}

fn redact_json(config: &str, value: &Value) -> Value {
    serde_json::from_str(&redact(config, &value.to_string())).unwrap()
}

fn digits(text: &str) -> String {
    text.chars().filter(char::is_ascii_digit).collect()
}

#[test]
fn a_pseudonym_is_another_valid_value_of_the_same_kind() {
    for value in [
        "ana@example.com",
        "+44 20 7946 0958",
        "(415) 555-0123",
        "4111 1111 1111 1111",
        "378282246310005",
        "GB82 WEST 1234 5698 7654 32",
        "078-05-1120",
        "203.0.113.7",
        "2a00:1450:4001:81b::200e",
        "sk-Zx81Qp4Lm0Vt7Rb2Nc9Ks5Hd",
    ] {
        let pseudonym = redact("", value);
        let kind = Builtin::default().detect(value)[0].kind;
        assert_ne!(pseudonym, value);
        let whole = Finding { range: 0..pseudonym.len(), kind };
        assert_eq!(Builtin::default().detect(&pseudonym), [whole], "{value} became {pseudonym}");
    }
    assert!(redact("", "ana@corp.io").ends_with("@example.com"));
}

#[test]
fn pseudonyms_depend_on_the_secret() {
    let detector = Arc::new(Builtin::default());
    let other = Privacy::new(PrivacyConfig::default(), BTreeMap::new(), detector, Secret::new("b"));
    assert_ne!(other.unwrap().redact_text("ana@corp.io"), redact("", "ana@corp.io"));
}

#[test]
fn a_value_has_one_pseudonym_however_it_is_written() {
    let same = |a: &str, b: &str| assert_eq!(digits(&redact("", a)), digits(&redact("", b)), "{a}");
    same("4111-1111-1111-1111", "4111111111111111");
    same("de89370400440532013000", "DE89 3704 0044 0532 0130 00");
    same("(415) 555-0123", "415\u{a0}555\u{2011}0123");
    assert_eq!(redact("", "Ana@Corp.IO"), redact("", "ana@corp.io"));
    assert_eq!(redact("", "+44 20 7946 0958")[4..], redact("", "020 7946 0958")[1..]);
}

#[test]
fn a_call_with_nothing_sensitive_keeps_its_bytes() {
    let body =
        r#"{ "x" : 1.50, "messages":[{"role":"user","parts":[{"text":"caf\u00e9 \/ 42"}]}] }"#;
    let clear = |body: &str| privacy("").clear(Call::new(&Neutral, body), NOW).unwrap();
    assert_eq!(clear(body).call().request, body);
    assert_eq!(
        clear(&body.replace("42", "ana@corp.io")).call().request,
        body.replace("42", &redact("", "ana@corp.io"))
    );
}

#[test]
fn every_part_of_a_call_gets_the_same_pseudonym() {
    let call_with = |email: &str| {
        let mut call = asking(email);
        let arguments = json!({ "to": email }).to_string();
        let tool_calls = vec![ToolCall { name: "send".to_owned(), arguments }];
        call.reply = Some(Reply::new(Output { tool_calls, ..email.into() }));
        let Call { error, id, callsite, conversation, prompt_version, .. } = &mut call;
        for field in [error, id, callsite, conversation, prompt_version] {
            *field = Some(format!("for {email}"));
        }
        call.url = Some(format!("https://example.org/{}/chat", email.replace('@', "%40")));
        call.flags = vec![email.to_owned()];
        call
    };
    let cleared = privacy("").clear(call_with("ana@corp.io"), NOW).unwrap();
    let stored = cleared.call().to_stored();
    assert_eq!(stored, call_with(&redact("", "ana@corp.io")).to_stored());
    assert!(!stored.contains("corp.io"));
    assert_eq!(
        privacy("").readmit(cleared.call().clone(), NOW).unwrap().call().to_stored(),
        stored
    );
}

#[test]
fn escapes_hide_nothing() {
    let pseudonym = redact("", "ana@corp.io");
    for (before, at) in [(r"\n", "@"), (r"\\t", r"\u0040"), ("?to=", "%40"), (" ", "＠")] {
        let text = format!("see{before}ana{at}corp.io");
        assert_eq!(redact("", &text), format!("see{before}{}", pseudonym.replace('@', at)));
    }
    assert!(!redact("", "LIKE '%4012888888881881%'").contains("12888888881881"));
}

#[test]
fn numbers_and_keys_are_redacted_and_stay_json() {
    let redacted =
        redact_json("", &json!({"card": 4_111_111_111_111_111_u64, "ana@corp.io": [1, true]}));
    assert_eq!(redacted["card"].to_string(), redact("", "4111111111111111"));
    assert_eq!(redacted[redact("", "ana@corp.io")], json!([1, true]));
}

#[test]
fn a_value_found_once_is_replaced_everywhere() {
    let mut call =
        asking(r#"Record: {"phone": 4155550123, "customerName": "Zoë Quill", "age": 7}"#);
    call.reply = Some(Reply::new("ZOË  QUILL (7 items): 14155550123, not Quillon"));
    let cleared = privacy("fields = ['customer_name', 'age']").clear(call, NOW).unwrap();
    let asked = cleared.prompt().messages[0].text().replace("Record: ", "");
    let record: Value = serde_json::from_str(&asked).unwrap();
    let name = record["customerName"].as_str().unwrap().to_uppercase().replace(' ', "  ");
    assert!(!asked.contains("Quill") && !asked.contains("5550123") && record["age"] != 7);
    assert_eq!(
        cleared.call().output().unwrap().text,
        format!("{name} (7 items): 1{}, not Quillon", record["phone"])
    );
}

#[test]
fn values_spread_alike_however_many_they_are_and_however_long_the_text() {
    for (values, filler) in [(2, 0), (2, 4000), (20, 0), (20, 4000)] {
        let names: Vec<_> = ('a'..).take(values).map(|letter| format!("Zoë Qu{letter}x")).collect();
        let prose = format!("{} {}", "so on ".repeat(filler), names.join(" and ").to_uppercase());
        let redacted = redact_json("fields = ['name']", &json!({"name": names, "note": prose}));
        let pseudonyms = redacted["name"].as_array().unwrap().iter().map(|it| it.as_str().unwrap());
        let expected = pseudonyms.collect::<Vec<_>>().join(" and ").to_uppercase();
        assert!(redacted["note"].as_str().unwrap().ends_with(&expected), "{values} {filler}");
        assert!(!expected.contains("ZOË"));
    }
}

#[test]
fn a_field_covers_all_that_is_under_it_even_when_cut_short() {
    let config = "fields = ['customer.address']";
    let record = json!({"customer": {"address": {"lines": ["12 Elm Row"]}}, "address": "Depot"});
    let redacted = redact_json(config, &record);
    assert_ne!(redacted["customer"]["address"]["lines"][0], "12 Elm Row");
    assert_eq!(redacted["address"], "Depot");
    assert!(!redact(config, r#"{"customer": {"address": "12 Elm R"#).contains("Elm"));
}

#[test]
fn a_schema_still_describes_the_answer() {
    let owner = json!({"type": "string", "maxLength": 120, "enum": ["Zoë Quill", "user"]});
    let both =
        json!({"properties": {"owner": owner}, "answer": {"owner": "Zoë Quill"}, "by": "user"});
    let redacted = redact_json("fields = ['owner']", &both);
    let owner = &redacted["properties"]["owner"];
    assert_ne!(owner["enum"][0], "Zoë Quill");
    assert_eq!(owner["enum"][0], redacted["answer"]["owner"]);
    assert_eq!([&owner["type"], &owner["maxLength"]], [&json!("string"), &json!(120)]);
    assert_eq!(redacted["by"], "user");
}

#[test]
fn a_pattern_replaces_its_match_or_its_value_group() {
    let redacted = redact(r"patterns = ['EMP-(?<value>\d+)', 'Bluebird']", "EMP-48213 on Bluebird");
    assert!(regex::Regex::new(r"^EMP-\d{5} on [A-Z][a-z]{7}$").unwrap().is_match(&redacted));
    assert!(!redacted.contains("48213") && !redacted.contains("Bluebird"));
}

#[test]
fn a_pattern_that_breaks_the_protocol_blocks_the_call() {
    let blocked = privacy("patterns = ['messages']").clear(asking("Hello"), NOW).unwrap_err();
    assert_eq!(blocked, Blocked::BrokenByRedaction);
}

#[test]
fn a_custom_detector_adds_to_the_built_in_one_even_with_loose_ranges() {
    struct Names;
    impl Detector for Names {
        fn detect(&self, text: &str) -> Vec<Finding> {
            let inside_a_character =
                |(at, _)| Finding { range: at..at + 3, kind: Sensitive::Custom };
            text.match_indices("Zoë").map(inside_a_character).collect()
        }
    }
    let redacted = privacy("").with_detector(Arc::new(Names)).redact_text("Zoë, ana@corp.io");
    assert!(redacted.is_ascii() && redacted.ends_with(&redact("", ", ana@corp.io")));
}

#[test]
fn redaction_can_be_turned_off() {
    assert_eq!(redact("redact = false", "ana@corp.io"), "ana@corp.io");
}

/// A walk that recursed would overflow the stack here, and one that reread would take hours.
#[test]
fn deep_or_repetitive_text_is_redacted() {
    for unit in ["[", r#"{"a":"#, r#"{""#, "\\", "%40", "ana@corp.io ", r#"{"name":"a a a"} a "#] {
        let text = format!("{} ana@corp.io]", unit.repeat(100_000 / unit.len()));
        assert!(!redact("fields = ['name']", &text).contains("corp.io"), "{unit}");
    }
}
