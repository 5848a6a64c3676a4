use serde_json::{Value, json};
use valite_core::provider::{Action, Change};
use valite_providers::dialect::edit;

fn edited(body: &str, set: Value, changes: &[(&str, Action)]) -> String {
    let change = |(parameter, action): &(&str, Action)| Change {
        parameter: (*parameter).to_owned(),
        action: action.clone(),
        after_rejection: true,
    };
    let changes: Vec<_> = changes.iter().map(change).collect();
    edit(body, None, &serde_json::from_value(set).unwrap(), &changes).unwrap()
}

#[test]
fn only_the_model_changes() {
    let body = r#"{"z":1.50,"model":"a","x":[1e3, "\u00e9"],"n":12345678901234567890123}"#;
    assert_eq!(
        edit(body, Some("b"), &crate::NOTHING, &[]).unwrap(),
        body.replace("\"a\"", "\"b\"")
    );
}

#[test]
fn a_variant_is_merged_deeply_and_can_unset() {
    let body = r#"{"a":{"keep":1.0,"old":1},"b":true,"c":1,"d":null}"#;
    let set = json!({ "a": { "old": "unset", "new": 2 }, "b": false, "c": "unset", "d": { "x": 1 }, "e": { "x": "unset" } });
    assert_eq!(edited(body, set, &[]), r#"{"a":{"keep":1.0,"new":2},"b":false,"d":{"x":1}}"#);
}

#[test]
fn a_variant_may_name_a_parameter_by_dotted_path() {
    let set = json!({ "a.b.c": 1, "a.old": "unset" });
    assert_eq!(edited(r#"{"a":{"old":0}}"#, set, &[]), r#"{"a":{"b":{"c":1}}}"#);
}

#[test]
fn one_name_for_a_setting_displaces_the_other() {
    let (old, new) = (r#"{"max_tokens":9}"#, r#"{"max_completion_tokens":9}"#);
    assert_eq!(edited(r#"{"max_tokens":5}"#, json!({ "max_completion_tokens": 9 }), &[]), new);
    assert_eq!(edited(new, json!({ "max_tokens": 9 }), &[]), old);
    assert_eq!(edited(old, json!({ "max_completion_tokens": "unset" }), &[]), old);
    let set = json!({ "generationConfig": { "topP": 1 } });
    assert_eq!(
        edited(r#"{"generation_config":{"top_p":0.5}}"#, set, &[]),
        r#"{"generation_config":{"top_p":1}}"#
    );
}

#[test]
fn changes_apply_by_dotted_path() {
    let changes = [
        ("max_tokens", Action::Renamed("max_completion_tokens".into())),
        ("config.temperature", Action::Dropped),
        ("effort", Action::Renamed("config.effort".into())),
        ("absent.key", Action::Dropped),
        ("absent", Action::Renamed("other".into())),
        ("config", Action::Adjusted("noted".into())),
    ];
    assert_eq!(
        edited(
            r#"{"max_tokens":5,"config":{"temperature":0,"k":1.0},"effort":"low"}"#,
            json!({}),
            &changes
        ),
        r#"{"max_completion_tokens":5,"config":{"k":1.0,"effort":"low"}}"#
    );
}

#[test]
fn a_body_that_is_no_object_is_refused_unquoted() {
    let error = edit(r#""secret""#, Some("m"), &crate::NOTHING, &[]).unwrap_err();
    assert!(!error.to_string().contains("secret"));
}
