use serde_json::{Value, json};
use valite_core::{
    Finish, Output, Prompt,
    compliance::{Contracts, JsonAnswer},
    prompt::{Format, Schema, Tool, ToolChoice},
};

use crate::calling;

fn asking_for(schema: &Value) -> Prompt {
    let mut prompt = Prompt::default();
    let schema = Schema::new(schema.to_string());
    prompt.format = Format::Schema { name: None, schema, strict: false };
    prompt
}

fn outcome(prompt: &Prompt, output: impl Into<Output>) -> &'static str {
    let outcome = Contracts::default().check(prompt, &output.into()).unwrap();
    outcome.map_or_else(|violation| violation.kind.as_str(), |()| "ok")
}

#[test]
fn wrapped_json_is_repairable_only_when_it_would_have_passed() {
    let prompt = asking_for(&json!({"type": "object", "required": ["n"]}));
    for (text, expected) in [
        (" {\"n\":1}\n", "ok"),
        ("```json\n{\"n\":1}\n```", "fenced"),
        ("```\r\n{\"n\":1}\r\n```\r\n", "fenced"),
        ("Here:\n```json\n{\"n\":1}\n```\nDone.", "fenced"),
        ("As [1] says, it is {\"n\":\"}\"}.", "among_prose"),
        ("```json\n{\"m\":1}\n```", "schema"),
        ("{\"m\":1}", "schema"),
        ("{\"a\":{\"n\":1}", "not_json"),
        ("{\"a\":1,,\"b\":{\"n\":1}}", "not_json"),
        ("{\"n\":1}{\"n\":2}", "not_json"),
        ("See [1].", "not_json"),
        (" \n", "empty"),
    ] {
        assert_eq!(outcome(&prompt, text), expected, "{text}");
    }
}

#[test]
fn backticks_in_a_string_survive_unfencing() {
    let answer = JsonAnswer::read("```json\n{\"code\":\"```rust```\"}\n```").unwrap();
    assert_eq!(answer.value, json!({"code": "```rust```"}));
    assert!(answer.wrapping.unwrap().repairable());
}

#[test]
fn unfinished_answers_never_comply() {
    let ended = |finish| Output { finish, ..Output::from("Fine so far") };
    assert_eq!(outcome(&Prompt::default(), ended(Finish::Stop)), "ok");
    assert_eq!(outcome(&Prompt::default(), ended(Finish::Length)), "truncated");
    assert_eq!(outcome(&Prompt::default(), ended(Finish::Refusal)), "refused");
}

#[test]
fn tool_calls_follow_the_offer_and_the_choice() {
    let mut prompt = asking_for(&json!({"type": "object"}));
    let parameters = Some(Schema::new(r#"{"required":["id"]}"#));
    prompt.tools = vec![
        Tool { name: "find".into(), parameters, ..Tool::default() },
        Tool { name: "shell".into(), ..Tool::default() },
    ];
    let find = calling("find", r#"{"id":1}"#);
    for (choice, output, expected) in [
        (ToolChoice::Auto, find.clone(), "ok"),
        (ToolChoice::Auto, "{}".into(), "ok"),
        (ToolChoice::Auto, calling("shell", "ls -l"), "ok"),
        (ToolChoice::Auto, calling("find", "{}"), "tool_call"),
        (ToolChoice::Auto, calling("find", "{\"id\":"), "tool_call"),
        (ToolChoice::Auto, calling("delete", "{}"), "tool_call"),
        (ToolChoice::Forbidden, find.clone(), "tool_call"),
        (ToolChoice::Required, "{}".into(), "tool_call"),
        (ToolChoice::Named("shell".into()), find.clone(), "tool_call"),
        (ToolChoice::Named("find".into()), find, "ok"),
    ] {
        prompt.tool_choice = choice;
        assert_eq!(outcome(&prompt, output.clone()), expected, "{output:?}");
    }
}

#[test]
fn openapi_schemas_are_understood_and_property_names_left_alone() {
    let prompt = asking_for(&json!({
        "type": "OBJECT", "description": null, "required": ["type"],
        "defs": {"day": {"type": "STRING", "format": "date"}},
        "properties": {
            "type": {"type": "STRING", "enum": ["BUG"], "nullable": true},
            "nullable": {"type": "ARRAY", "min_items": "1", "items": {"type": "INTEGER", "enum": ["7"]}},
            "ref": {"ref": "#/defs/day", "nullable": true},
            "share": {"type": "NUMBER", "minimum": 0, "exclusiveMinimum": true},
        },
    }));
    for (answer, expected) in [
        (json!({"type": "BUG", "nullable": [7], "ref": "2026-01-31", "share": 0.5}), "ok"),
        (json!({"type": null, "ref": null}), "ok"),
        (json!({"type": "bug"}), "schema"),
        (json!({"type": null, "nullable": []}), "schema"),
        (json!({"type": null, "nullable": null}), "schema"),
        (json!({"type": null, "ref": "next Tuesday"}), "schema"),
        (json!({"type": null, "share": 0}), "schema"),
    ] {
        assert_eq!(outcome(&prompt, answer.to_string()), expected, "{answer}");
    }
}

#[test]
fn every_way_of_stating_a_draft_works() {
    for draft in ["http://json-schema.org/draft-07/schema#", "http://json-schema.org/schema#"] {
        let prompt = asking_for(&json!({"$schema": draft, "items": [{"type": "string"}]}));
        assert_eq!((outcome(&prompt, "[\"a\", 1]"), outcome(&prompt, "[1]")), ("ok", "schema"));
    }
}

#[test]
fn a_broken_schema_is_not_the_fault_of_the_answer() {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, "{}").unwrap();
    let elsewhere = json!({"$ref": format!("file://{}", file.path().display())});
    for schema in [json!({"type": "sentence"}), elsewhere] {
        assert!(Contracts::default().check(&asking_for(&schema), &"{}".into()).is_err());
    }
}
