//! The production sampler.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Value, json};

use crate::{
    datasets::{export, with},
    support::{Project, capture, warning_codes},
};

const EVERYONE: &str = "[tenants.\"*\"]\nconsent = true";

fn call(id: &str, fields: Value) -> Value {
    let usual = json!({"id": id, "tenant": "acme", "latency_ms": 500});
    with(with(capture("support", id, "ok"), usual), fields)
}

fn ordinary(calls: usize) -> impl Iterator<Item = Value> {
    (0..calls).map(|n| call(&n.to_string(), json!({})))
}

/// Ordinary calls, and one edge case of each kind that has its kind as its id.
fn traffic() -> Vec<Value> {
    let changed = |id: &str, place: &str, fields: Value| {
        let mut call = call(id, json!({}));
        let part = call.pointer_mut(place).unwrap();
        *part = with(part.take(), fields);
        call
    };
    let tool_calls = json!([{"id": "c", "function": {"name": "escalate", "arguments": "{}"}}]);
    let edges = [
        call("flagged", json!({"flags": ["corrected"]})),
        call("failed", json!({"status": 500, "response": null})),
        call("retried", json!({"retried": true})),
        changed("schema_breaking", "/request", json!({"response_format": {"type": "json_object"}})),
        changed("rare_tool", "/response/choices/0/message", json!({"tool_calls": tool_calls})),
        call("small_tenant", json!({"tenant": "tiny"})),
        changed("costly", "/response/usage", json!({"completion_tokens": 9000})),
        changed("long_context", "/request/messages/0", json!({"content": "word ".repeat(2000)})),
        call("slow", json!({"latency_ms": 30000})),
    ];
    ordinary(2000).chain(edges).collect()
}

/// Why each call was taken, by its id.
fn sample(project: &Project, options: &str) -> BTreeMap<String, String> {
    project.json(&format!("dataset build d --production {options}"));
    let text = |value: &Value| value.as_str().unwrap().to_owned();
    export(project, "d").iter().map(|it| (text(&it["capture_id"]), text(&it["reason"]))).collect()
}

#[test]
fn every_kind_of_edge_case_is_taken_and_says_why() {
    let project = Project::new(EVERYONE);
    project.write_lines("calls.jsonl", traffic());
    let (typical, edges): (Vec<_>, Vec<_>) =
        sample(&project, "30").into_iter().partition(|(_, reason)| reason == "typical");
    assert_eq!((typical.len(), edges.len()), (21, 9));
    assert!(edges.iter().all(|(id, reason)| id == reason), "{edges:?}");
}

#[test]
fn the_seed_alone_decides_and_a_larger_sample_extends_a_smaller_one() {
    let project = Project::new(EVERYONE);
    let mut calls = traffic();
    for (n, call) in calls.iter_mut().enumerate().take(600) {
        let fields = json!({"conversation": n % 70, "latency_ms": n * 9, "retried": n % 11 == 0});
        *call = with(call.take(), with(fields, json!({"tenant": format!("t{}", n % 7)})));
    }
    project.write_lines("calls.jsonl", calls.clone());
    let (small, large) = (sample(&project, "25"), sample(&project, "90"));
    assert!(small.iter().all(|(id, reason)| large.get(id) == Some(reason)));
    assert_eq!(large.values().filter(|reason| *reason == "typical").count(), 60);

    project.write_lines("calls.jsonl", calls.into_iter().rev());
    assert_eq!(project.json("dataset build d --production 90")["new"], false);
    project.configure(&format!("seed = 1\n{EVERYONE}"));
    assert_ne!(sample(&project, "90"), large);
}

#[test]
fn even_traffic_has_no_edge_cases_and_a_conversation_gives_one_item() {
    let project = Project::new(EVERYONE);
    let calls = ordinary(100).zip(0..).map(|(it, n)| with(it, json!({"conversation": n / 10})));
    project.write_lines("calls.jsonl", calls);
    let built = project.json("dataset build d --production 50");
    assert_eq!(built["reasons"], json!({"typical": 10}));
    assert_eq!(warning_codes(&built), ["few_items"]);
    let ids = sample(&project, "50").into_keys();
    assert_eq!(ids.map(|id| id.parse::<u32>().unwrap() / 10).collect::<BTreeSet<_>>().len(), 10);
}

#[test]
fn anchors_and_filtered_calls_are_never_taken() {
    let project = Project::new(&format!("{EVERYONE}\n[callsites.grade]\nanchor = true"));
    let calls = ["support", "search", "grade"].map(|name| call(name, json!({"callsite": name})));
    project.write_lines("calls.jsonl", calls);
    assert!(sample(&project, "9").keys().eq(["search", "support"]));
    assert!(sample(&project, "9 --callsite support --callsite grade").keys().eq(["support"]));

    project.configure(&format!("{EVERYONE}\n[callsites.grader]\nanchor = true"));
    let refused = project.run("dataset build d --production 9").exits(2);
    assert!(refused.stderr.contains("did you mean `grade`"), "{}", refused.stderr);
}
