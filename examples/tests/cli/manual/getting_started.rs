//! Follows the page as a reader would: runs its commands, adds its settings to `valite.toml`, and
//! looks for the output that it shows. Only the price catalog and the providers' addresses differ.

use std::fs;

use serde_json::{Value, json};
use toml::Table;

use super::{page::Page, shell};
use crate::{
    calibrate::{answer, fair, fresh, question},
    support::{Project, Ran, Server, capture},
};

const TOPICS: [&str; 3] = ["billing", "delivery", "other"];

fn logs() -> impl Iterator<Item = Value> {
    (0..300).flat_map(|order| {
        let topic = capture("ticket.topic", &format!("Topic {order}"), TOPICS[order as usize % 3]);
        [topic, capture("ticket.reply", &question(order), &answer(order))].map(|mut call| {
            call["request"]["model"] = "gpt-4o".into();
            call["url"] = "https://api.openai.com/v1/chat/completions".into();
            call["tenant"] = "acme".into();
            call
        })
    })
}

fn catalog() -> Value {
    let price = |input: f64| {
        json!({
            "litellm_provider": "openai", "mode": "chat",
            "input_cost_per_token": input, "output_cost_per_token": 4.0 * input,
        })
    };
    json!({"gpt-4o": price(2.5e-6), "gpt-4o-mini": price(1.5e-7)})
}

/// The candidate writes replies as well as the incumbent, and makes up a topic.
fn respond(model: &str, asked: &str) -> String {
    match (model, asked.strip_prefix("Topic ")) {
        ("gpt-4o", Some(order)) => TOPICS[order.parse::<usize>().unwrap() % 3].to_owned(),
        ("gpt-4o-mini", Some(_)) => "kettles".to_owned(),
        ("gpt-4o" | "gpt-4o-mini", None) => fresh(asked),
        _ => fair(asked),
    }
}

fn merge(into: &mut Table, more: Table) {
    for (key, value) in more {
        match (into.get_mut(&key), value) {
            (Some(toml::Value::Table(into)), toml::Value::Table(more)) => merge(into, more),
            (_, value) => drop(into.insert(key, value)),
        }
    }
}

fn edit_config(project: &Project, settings: &str) {
    let mut config = fs::read_to_string(project.path("valite.toml")).unwrap().parse().unwrap();
    merge(&mut config, settings.parse().unwrap());
    project.write("valite.toml", config.to_string());
}

fn words(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

#[tokio::test]
async fn getting_started_leads_from_logs_to_the_verdict_that_it_shows() {
    let (project, server) = (Project::new(""), Server::answering(respond).await);
    fs::remove_file(project.path("valite.toml")).unwrap();
    fs::create_dir(project.path("logs")).unwrap();
    project.write_lines("logs/calls.jsonl", logs());
    project.write("prices.json", catalog().to_string());
    let url = server.0.uri();
    let loopback = ["openai", "anthropic"].map(|name| {
        let key = format!("{}_API_KEY", name.to_uppercase());
        format!("providers.{name} = {{ api = 'openai_chat', base_url = '{url}', api_key_env = '{key}' }}\n")
    });

    let mut printed = String::new();
    for block in Page::read("docs/getting-started.md").blocks() {
        if block.is_shell() {
            let script = block.code.replace("valite init", "valite init --catalog prices.json");
            let keys = "OPENAI_API_KEY=one ANTHROPIC_API_KEY=two";
            let mut sh = shell("sh");
            sh.args(["-ec", &format!("export {keys}\n{script}")]).current_dir(project.path(""));
            // Whatever the page comes to name, no request leaves this machine.
            sh.env("HTTPS_PROXY", &url).env("XDG_CACHE_HOME", project.path("cache"));
            printed = Ran::from(sh.output().unwrap()).exits(0).stdout;
            edit_config(&project, &loopback.concat());
        } else if block.language == "toml" {
            edit_config(&project, &block.code);
        } else {
            for shown in block.code.split('…') {
                assert!(words(&printed).contains(&words(shown)), "{shown}\nis not in\n{printed}");
            }
        }
    }
    let report = fs::read_to_string(project.path("report.html")).unwrap();
    assert!(report.contains("ticket.reply"));
}
