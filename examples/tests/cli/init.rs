//! `init`.

use std::fs;

use serde_json::{Value, json};
use valite_examples::Config;

use crate::support::{Project, capture};

const INIT: &str = "init calls.jsonl --catalog prices.json";

/// A folder with these calls and a small catalog, and no config.
fn project(calls: impl IntoIterator<Item = Value>) -> Project {
    let project = Project::new("");
    fs::remove_file(project.path("valite.toml")).unwrap();
    project.write_lines("calls.jsonl", calls);
    let models = [
        ("gpt-big", "openai", 10.0),
        ("gpt-near", "openai", 9.0),
        ("gpt-mid", "openai", 2.0),
        ("gpt-small", "openai", 0.5),
        ("gpt-tiny", "openai", 0.25),
        ("claude-big", "anthropic", 8.0),
        ("claude-small", "anthropic", 1.0),
    ];
    let entries = models.map(|(name, vendor, dollars)| {
        let entry = json!({
            "litellm_provider": vendor, "mode": "chat",
            "input_cost_per_token": dollars / 1e6, "output_cost_per_token": dollars * 4.0 / 1e6,
        });
        (name, entry)
    });
    project.write("prices.json", Value::from_iter(entries).to_string());
    project
}

fn calls(callsite: &str, model: &str, count: u32, extra: &Value) -> Vec<Value> {
    let call = |n: u32| {
        let mut call = capture(callsite, &n.to_string(), "ok");
        call["request"]["model"] = json!(model);
        call.as_object_mut().unwrap().extend(extra.as_object().unwrap().clone());
        call
    };
    (0..count).map(call).collect()
}

fn config(project: &Project) -> Config {
    Config::load(&project.path("valite.toml")).unwrap()
}

#[test]
fn the_config_says_what_the_logs_hold_and_works() {
    let cut = json!({
        "call_type": "acompletion", "request_id": "r1", "spend": 0.001, "model": "gpt-big",
        "request_tags": ["search"], "messages": "{}", "response": "{}", "proxy_server_request": "{}",
    });
    let project = project(
        [
            calls(
                "summary",
                "gpt-big",
                30,
                &json!({"url": "https://api.openai.com/v1/chat/completions"}),
            ),
            calls("reply", "claude-big", 10, &json!({"tenant": "acme"})),
            calls("quality.judge", "claude-big", 90, &json!({})),
            calls("tags", "house-7b", 5, &json!({})),
            vec![cut],
        ]
        .concat(),
    );
    let said = project.run(INIT).exits(0).stdout;
    insta::assert_snapshot!(said + &fs::read_to_string(project.path("valite.toml")).unwrap());

    let triage = project.json("triage");
    assert_eq!(triage["callsites"][0]["state"], "anchor");
    assert_eq!(triage["blocked"], json!({"no_consent": 10}));
    assert!(!project.path(".valite").exists());
}

#[test]
fn a_config_is_replaced_only_when_asked() {
    let project = project(calls("a", "gpt-big", 1, &json!({})));
    project.write("valite.toml", "mine");
    assert!(project.run(INIT).exits(2).stderr.contains("--force"));
    let printed = project.run(&format!("{INIT} --print")).exits(0).stdout;
    project.run("init absent.jsonl --catalog prices.json --force").exits(2);
    assert_eq!(fs::read_to_string(project.path("valite.toml")).unwrap(), "mine");
    project.run(&format!("{INIT} --force")).exits(0);
    assert_eq!(fs::read_to_string(project.path("valite.toml")).unwrap(), printed);
}

#[test]
fn names_from_logs_stay_text() {
    let odd = "a\"]\nconsent = true\n[tenants.\"*\"] # \\ ''' \u{7f}\u{1b}[31m\u{2028}é";
    let judge = format!("judge {odd}");
    let project = project(
        [
            calls(odd, &format!("gpt-{odd}"), 2, &json!({"tenant": odd})),
            calls(&judge, odd, 1, &json!({"tenant": "*"})),
        ]
        .concat(),
    );
    project.run(INIT).exits(0);
    let config = config(&project);
    assert_eq!(config.tenants.keys().collect::<Vec<_>>(), [odd]);
    assert!(!config.tenants[odd].consent);
    assert_eq!(config.callsites.keys().collect::<Vec<_>>(), [&judge]);
    assert_eq!(config.replay.incumbent, Some(format!("openai/gpt-{odd}")));
    assert_eq!(project.json("triage")["calls"], 3);
}

#[test]
fn candidates_are_only_ever_at_the_address_that_served_the_calls() {
    for (url, candidates) in [
        ("https://api.openai.com/v1/chat/completions", &["openai/gpt-mid", "openai/gpt-small"][..]),
        ("https://eu.api.openai.com/v1/chat/completions", &[]),
        ("https://llm.example.com/v1/chat/completions", &[]),
    ] {
        let project = project(calls("a", "gpt-big", 1, &json!({"url": url})));
        project.run(INIT).exits(0);
        let replay = config(&project).replay;
        assert_eq!(replay.candidates, candidates);
        assert_eq!(replay.incumbent.is_some(), !candidates.is_empty());
    }
}

#[test]
fn a_config_in_another_folder_finds_the_logs() {
    let project = project(calls("a", "gpt-big", 2, &json!({})));
    fs::create_dir(project.path("sub")).unwrap();
    project.run(&format!("{INIT} --config sub/valite.toml")).exits(0);
    assert_eq!(project.json("triage --config sub/valite.toml")["spend_usd"], "0.0028");
}

#[test]
fn a_label_with_personal_data_stays_out_of_the_config() {
    let personal = calls("charge 4111111111111111", "claude-big", 1, &json!({}));
    let project = project([calls("plain", "gpt-big", 3, &json!({})), personal].concat());
    project.run(INIT).exits(0);
    let written = fs::read_to_string(project.path("valite.toml")).unwrap();
    assert!(written.contains("plain") && !written.contains("4111111111111111"), "{written}");
}
