//! A grader from a crate of its own, in a replay.

use std::sync::Arc;

use custom_grader::QuotesTicket;
use valite_core::{replay::ReplayOptions, store::MemoryStore};
use valite_examples::{Config, Setup};

use crate::support::{Project, Server, capture};

#[tokio::test]
async fn a_grader_from_another_crate_decides_a_replay() {
    let server = Server::answering(|model, question| match model {
        "small" => format!("We are looking into {question}"),
        _ => "We are looking into it.".to_owned(),
    })
    .await;
    let settings = r#"[replay]
candidates = ["mock/small", "mock/vague"]
graders = ["quotes_ticket"]"#;
    let project = Project::new(&(server.section() + settings));
    let call = |n| capture("support", &format!("TCK-{n}"), &format!("TCK-{n} is open."));
    project.write_lines("calls.jsonl", (0..100).map(call));

    let config = Config::load(&project.path("valite.toml")).unwrap();
    let setup = Setup::new(config, Arc::new(MemoryStore::default())).await.unwrap();
    let engine = setup.engine().unwrap().grader(QuotesTicket).build().unwrap();
    let replay = serde_json::json!(engine.replay(&ReplayOptions::default()).await.unwrap());

    for (candidate, verdict) in [("mock/small", "screened_in"), ("mock/vague", "screened_out")] {
        let mut results = replay["results"].as_array().unwrap().iter();
        assert_eq!(results.find(|it| it["candidate"] == candidate).unwrap()["verdict"], verdict);
    }
}
