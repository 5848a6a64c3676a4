//! A grader from a crate of its own, in a replay.

use std::{
    sync::{Arc, Mutex},
    thread,
    time::Duration,
};

use custom_grader::QuotesTicket;
use valite_core::{Case, Grade, grader, replay::ReplayOptions, store::MemoryStore};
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

#[tokio::test]
async fn a_slow_grader_is_kept_off_the_thread_that_times_replies() {
    let server = Server::answering(|_, _| "no".to_owned()).await;
    let settings = "[replay]\ncandidates = ['mock/small']\ngraders = ['slow']\nearly_stop = false";
    let project = Project::new(&(server.section() + settings));
    project.write_lines("calls.jsonl", (0..20).map(|n| capture("support", &n.to_string(), "yes")));

    let threads = Arc::new(Mutex::new(Vec::new()));
    let seen = Arc::clone(&threads);
    let slow = grader::from_fn("slow", "1", move |case: &Case<'_>| {
        thread::sleep(Duration::from_millis(5));
        seen.lock().unwrap().push(thread::current().id());
        Grade::check(Some(case.output) == case.reference, "differs")
    });
    let config = Config::load(&project.path("valite.toml")).unwrap();
    let setup = Setup::new(config, Arc::new(MemoryStore::default())).await.unwrap();
    let engine = setup.engine().unwrap().grader(slow).build().unwrap();
    let replay = engine.replay(&ReplayOptions::default()).await.unwrap();

    assert_eq!(replay.results[0].quality.losses, 20);
    let threads = threads.lock().unwrap();
    let here = threads.iter().filter(|id| **id == thread::current().id());
    assert_eq!((threads.len(), here.count()), (40, 1));
}
