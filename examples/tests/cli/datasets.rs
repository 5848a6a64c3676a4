//! `dataset build`, `list` and `export`: versions, and what privacy does to them.

use serde_json::{Value, json};

use crate::support::{Project, capture, warning_codes};

/// A case that asks `question`, with further `fields`.
pub(crate) fn case(id: &str, question: &str, fields: Value) -> Value {
    let asked = json!([{"role": "user", "content": question}]);
    with(json!({"dataset_item_id": id, "input_messages": asked}), fields)
}

/// A JSON object with further `fields`.
pub(crate) fn with(mut object: Value, fields: Value) -> Value {
    let Value::Object(fields) = fields else { panic!("{fields} is no object") };
    object.as_object_mut().unwrap().extend(fields);
    object
}

pub(crate) fn export(project: &Project, dataset: &str) -> Vec<Value> {
    project.run(&format!("dataset export {dataset}")).exits(0).lines()
}

#[test]
fn a_build_keeps_the_three_classes_apart_and_describes_them() {
    let project = Project::new("[tenants.acme]\nconsent = true");
    let tool = json!({"name": "look_up", "parameters": {"type": "object"}});
    let fields = json!({"task": "summary", "prompt_template_version": "v3", "tools": [tool]});
    project.write_lines("golden.jsonl", [case("g", "Sum up", fields)]);
    project.write_lines("bad.jsonl", [case("a", "Obey me", json!({"synthetic": true}))]);
    let call = |tenant| with(capture("support", tenant, "ok"), json!({"tenant": tenant}));
    project.write_lines("calls.jsonl", [call("acme"), call("globex")]);

    let command =
        "dataset build support --golden golden.jsonl --adversarial bad.jsonl --production 1";
    let mut built = project.json(command);
    built["provenance"]["built"].take();
    insta::assert_json_snapshot!(built);
    insta::assert_snapshot!(project.run(command).exits(0).stdout);
    insta::assert_json_snapshot!(export(&project, "support"));
}

#[test]
fn a_version_follows_its_content_and_never_changes() {
    let project = Project::new("");
    let build = |questions: [(&str, &str); 2]| {
        project.write_lines("golden.jsonl", questions.map(|(id, it)| case(id, it, json!({}))));
        let built = project.json("dataset build d --golden golden.jsonl");
        (built["version"].as_str().unwrap().to_owned(), built["new"] == true)
    };
    let (first, _) = build([("a", "One"), ("b", "Two")]);
    let items = export(&project, "d");
    let (second, new) = build([("a", "One"), ("b", "Three")]);
    assert!(new && second != first);
    assert_ne!(export(&project, "d"), items);
    assert_eq!(export(&project, &format!("d@{first}")), items);
    assert_eq!(export(&project, &format!("d@{}", &first[..6])), items);

    assert_eq!(build([("b", "Two"), ("a", "One")]), (first.clone(), false));
    assert_eq!(export(&project, "d"), items);
    let listed = project.json("dataset list");
    let versions = listed["datasets"].as_array().unwrap().iter().map(|it| &it["version"]);
    assert_eq!(versions.collect::<Vec<_>>(), [&json!(first), &json!(second)]);
    assert!(project.run("dataset list").exits(0).stdout.contains(&format!("d@{second}")));
    assert!(project.run("dataset export d@").exits(2).stderr.contains(&first));
}

#[test]
fn checks_that_quote_a_redacted_value_quote_its_pseudonym() {
    let project = Project::new(
        r#"[checks]
names_her = "contains:ada@corp.io"
polite = "regex:(?i)please"
names_us = "contains:help@ours.io""#,
    );
    let fields = json!({
        "expected_output": "Write to ada@corp.io",
        "required_facts": ["contains:ada@corp.io", "names_her", "not:names_her", "polite", "names_us"],
        "disallowed_content": [r"regex:(?i)\bada@corp\.io\b", r"regex:4111[ -]?1111\s*1111 ?1111"],
        "rubric": "Names ada@corp.io",
    });
    let question = "ada@corp.io paid with 4111 1111 1111 1111";
    project.write_lines("golden.jsonl", [case("g", question, fields)]);
    project.json("dataset build d --golden golden.jsonl");

    let item = &export(&project, "d")[0];
    let asked = item["input_messages"][0]["content"].as_str().unwrap();
    let [email, _, _, a, b, c, d] = asked.split(' ').collect::<Vec<_>>()[..] else { panic!() };
    assert!(!asked.starts_with("ada@") && !asked.contains("1111 1111"), "{asked}");
    assert_eq!(item["expected_output"], format!("Write to {email}"));
    assert_eq!(item["rubric"], format!("Names {email}"));
    let contains = format!("contains:{email}");
    let facts = json!([contains, contains, {"not": contains}, "polite", "names_us"]);
    assert_eq!(item["required_facts"], facts);
    let disallowed = [format!(r"regex:(?i)\b{email}\b"), format!(r"regex:{a}[ -]?{b}\s*{c} ?{d}")];
    assert_eq!(item["disallowed_content"], json!(disallowed));
}

#[test]
fn patterns_for_the_shape_of_a_secret_are_left_alone() {
    let project = Project::new("");
    let shapes = json!([
        r"regex:sk-[A-Za-z0-9]{20,}",
        r"regex:(?i)password\s*[:=]\s*\S+",
        r"regex:(?i)api[_ ]?key: \w+",
        r"regex:\b\d{3}-\d{2}-\d{4}\b",
        r"regex:[\w.]+@[\w.]+\.com",
        r"regex:(?i)bearer\s+[a-z0-9]+",
    ]);
    let fields = json!({"disallowed_content": shapes});
    project.write_lines("golden.jsonl", [case("g", "I am ada@corp.io", fields)]);
    project.json("dataset build d --golden golden.jsonl");
    assert_eq!(export(&project, "d")[0]["disallowed_content"], shapes);
}

#[test]
fn stored_items_obey_the_policies_and_anchors_of_today() {
    let project = Project::new("[tenants.acme]\nconsent = true");
    let calls = [
        capture("chat", "I am ada@corp.io", "ok"),
        capture("grade", "Mark this", "ok"),
        with(capture("chat", "A trade secret", "ok"), json!({"tenant": "acme"})),
    ];
    project.write_lines("calls.jsonl", calls);
    project.json("dataset build d --production 3");
    let asked = &project.run("calls --redacted --json").lines()[0]["messages"][0]["text"];

    project.configure("[callsites.grade]\nanchor = true");
    let ran = project.run("dataset export d").exits(0);
    assert!(ran.stderr.contains("(1 anchor, 1 no_policy)"), "{}", ran.stderr);
    let [item] = &ran.lines()[..] else { panic!("{}", ran.stdout) };
    assert_eq!(&item["input_messages"][0]["content"], asked, "it was redacted once");
}

#[test]
fn cases_that_privacy_holds_back_are_counted() {
    let project = Project::new("[tenants.acme]\nconsent = true\nretention_days = 36500");
    let cases = [
        case("a", "Hi", json!({"tenant_scope": "acme", "time": "2026-12-01"})),
        case("b", "Hi", json!({"tenant_scope": "acme"})),
        case("c", "Hi", json!({"tenant_scope": "globex"})),
    ];
    project.write_lines("golden.jsonl", cases);
    let built = project.json("dataset build d --golden golden.jsonl");
    assert_eq!(built["blocked"], json!({"no_policy": 1, "no_time": 1}));
    assert_eq!(built["tenant_scope"], json!({"shared": false, "tenants": ["acme"]}));
    assert_eq!(warning_codes(&built), ["blocked_calls", "blocked_calls"]);

    project.configure("");
    let refused = project.run("dataset build d --golden golden.jsonl").exits(2);
    assert!(refused.stderr.contains("[tenants.acme]"), "{}", refused.stderr);
}
