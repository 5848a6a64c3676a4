use proptest::{prelude::*, test_runner::RngSeed};
use serde_json::{Value, json};

use crate::{NOW, asking, privacy};

fn sensitive() -> impl Strategy<Value = String> {
    prop_oneof![
        "[a-z]{6,9}@[a-z]{3,8}\\.(com|io|co\\.uk)",
        "\\+4[1-9] [1-9][0-9]{2} [0-9]{3} [0-9]{4}",
        "\\([2-9][0-9]{2}\\) [0-9]{3}-[0-9]{4}",
        "[1-5][0-9]{2}-[1-9][0-9]-[1-9][0-9]{3}",
        "1[3-9][0-9]\\.[1-9][0-9]\\.[1-9][0-9]\\.[1-9]",
        "ghp_[A-Za-z0-9]{36}",
        Just("4111 1111 1111 1111".to_owned()),
        Just("DE89370400440532013000".to_owned()),
    ]
}

fn any_json() -> impl Strategy<Value = Value> {
    let text = "([a-zA-Z0-9]{1,6}|[\"\\\\/{}\\[\\]:,%@. \n\té猫😀\u{a0}]|true|u00){0,8}";
    let leaf = prop_oneof![
        any::<bool>().prop_map(Value::from),
        any::<i64>().prop_map(Value::from),
        (-1e30..1e30).prop_map(Value::from),
        (0.0..1.0).prop_map(Value::from),
        text.prop_map(Value::from),
        sensitive().prop_map(Value::from),
    ];
    leaf.prop_recursive(4, 24, 4, |inner| {
        prop_oneof![
            prop::collection::vec(inner.clone(), 0..4).prop_map(Value::from),
            ("name|phone|password|other", inner.clone()).prop_map(|(key, it)| json!({ key: it })),
            inner.prop_map(|it| json!({ "nested": json!([it]).to_string() })),
        ]
    })
}

/// Whether two documents differ only in their scalars, down through JSON in strings.
fn same_shape(a: &Value, b: &Value) -> bool {
    let parse = |it: &Value| serde_json::from_str::<Value>(it.as_str()?).ok();
    match (a, b) {
        (Value::Array(a), Value::Array(b)) => {
            a.len() == b.len() && a.iter().zip(b).all(|(a, b)| same_shape(a, b))
        }
        (Value::Object(a), Value::Object(b)) => {
            a.len() == b.len() && a.values().zip(b.values()).all(|(a, b)| same_shape(a, b))
        }
        _ if let Some(a @ Value::Array(_)) = parse(a) => {
            parse(b).is_some_and(|b| same_shape(&a, &b))
        }
        _ => std::mem::discriminant(a) == std::mem::discriminant(b),
    }
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 1000,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn json_keeps_its_shape(value in any_json()) {
        let text = json!([value]).to_string();
        let redacted = privacy(r"fields = ['name']
            patterns = ['[0-9]{2}', 'ru']").redact_text(&text);
        let redacted: Value = serde_json::from_str(&redacted).unwrap();
        prop_assert!(same_shape(&json!([value]), &redacted), "{redacted}");
    }

    #[test]
    fn a_planted_value_becomes_its_pseudonym_at_any_depth(
        value in sensitive(),
        before in "[g-z \"\\\\{猫]{0,6}(\n|\t|, |\")",
        after in "(\n|\\. |, |\")[g-z \"\\\\}猫]{0,6}",
        depth in 0..11_usize,
    ) {
        let planted = |value: &str| {
            let nest = |inner, _| json!({ "result": inner }).to_string();
            asking(&(0..depth).fold(format!("{before}{value}{after}"), nest))
        };
        let privacy = privacy("");
        let cleared = privacy.clear(planted(&value), NOW).unwrap();
        prop_assert!(!cleared.call().request.contains(&value));
        prop_assert_eq!(&cleared.call().request, &planted(&privacy.redact_text(&value)).request);
    }

    #[test]
    fn any_text_can_be_cleared(
        text in "([\"\\\\{}\\[\\]:,%@+ -]|\\{\"name\":|\\\\u(d83d|0040|00)|[0-9]{1,7}|a@b\\.co|phone|[éİ猫²＠１\u{a0}]){0,24}",
    ) {
        prop_assert!(privacy("fields = ['name']").clear(asking(&text), NOW).is_ok());
    }
}
