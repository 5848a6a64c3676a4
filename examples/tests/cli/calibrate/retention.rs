use std::time::Duration;

use serde_json::json;
use valite_core::Timestamp;

use super::{answer, configure, judged_by, question};
use crate::{datasets::with, purge::state_holds, support::capture};

#[tokio::test]
async fn a_probe_keeps_no_answer_past_its_retention() {
    let (project, server) =
        judged_by(|brief| json!({"reason": brief, "verdict": "TIE"}).to_string()).await;
    // Probes follow the sample's order, so a call of each age borrows from the other.
    let call = |order: u32| {
        let (word, days) = if order < 20 { ("antelope", 40) } else { ("aardvark", 1) };
        let time = Timestamp::now() - Duration::from_hours(24 * days);
        let call = capture("support", &question(order), &format!("{} {word}", answer(order)));
        with(call, json!({"id": order, "tenant": "acme", "time": time}))
    };
    project.write_lines("calls.jsonl", (0..40).map(call));
    configure(&project, &server, "[tenants.acme]\nconsent = true");
    project.run("calibrate").exits(1);
    assert!(state_holds(&project, "antelope"));

    configure(&project, &server, "[tenants.acme]\nconsent = true\nretention_days = 30");
    project.json("purge");
    assert!(state_holds(&project, "aardvark") && !state_holds(&project, "antelope"));
}
