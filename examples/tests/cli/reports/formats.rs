//! The renderers as library functions, on real results whose clocks and ids are fixed.

use std::io;

use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use valite_core::{
    Digest,
    evidence::Evidence,
    replay::Replay,
    report::{self, Report},
};

use super::{HOSTILE, Hostile, MARKUP};
use crate::support::Project;

/// Reads a result, with its times, ids and versions made constant.
pub(super) fn steady<T: DeserializeOwned>(mut result: Value) -> T {
    fn fix(key: &str, value: &mut Value) {
        match (key, &mut *value) {
            ("time", _) => *value = json!("2026-12-01T10:00:00Z"),
            ("run" | "evaluation" | "calibration", Value::String(_)) => *value = json!("ID"),
            ("latency_ms" | "p50" | "p95", Value::Number(_)) => *value = json!(250),
            ("version", _) => *value = json!("1"),
            ("thresholds_hash", _) => *value = json!(Digest::default()),
            ("measured_by", Value::Object(all)) => {
                all.values_mut().for_each(|it| fix("version", it));
            }
            (_, Value::Object(fields)) => fields.iter_mut().for_each(|(key, it)| fix(key, it)),
            (_, Value::Array(members)) => members.iter_mut().for_each(|it| fix("", it)),
            _ => {}
        }
    }
    fix("", &mut result);
    serde_json::from_value(result).unwrap()
}

/// The items of the newest run.
pub(super) fn evidence(project: &Project) -> Evidence {
    let mut evidence = Evidence::default();
    evidence.items = project.run("report --format jsonl").lines().into_iter().map(steady).collect();
    evidence
}

pub(super) fn written(write: impl FnOnce(&mut Vec<u8>) -> io::Result<()>) -> String {
    let mut out = Vec::new();
    write(&mut out).unwrap();
    String::from_utf8(out).unwrap()
}

#[tokio::test]
async fn hostile_text_stays_text_in_every_format() {
    let hostile = Hostile::replay(3).await;
    let mut replay: Replay = steady(hostile.replay.clone());
    let mut evidence = evidence(&hostile.project);
    let label = format!("{MARKUP} @team|`a`b www.example.com :tada: *c*\nd");
    replay.results[0].candidate.clone_from(&label);
    replay.filter.callsites = vec!["it's $(x)".to_owned()];
    evidence.items.iter_mut().for_each(|item| item.model.clone_from(&label));
    evidence.items[0].difference = serde_json::from_str("[-0.25, -0.25]").unwrap();
    let report = Report::new(replay, evidence);

    let page = written(|out| report::html(&report, out));
    let body = &page[page.find("<body>").unwrap()..page.rfind("<script>").unwrap()];
    let formats = [
        ("html", body.to_owned()),
        ("markdown", written(|out| report::markdown(&report, out))),
        ("junit", written(|out| report::junit(&report, out))),
        ("csv", written(|out| report::csv(&report, out))),
        ("jsonl", written(|out| report::jsonl(&report, out))),
    ];
    for (format, text) in &formats {
        assert!(!text.contains(['\u{7}', '\u{1b}', '\u{9b}', '\u{202e}', '\u{ffff}']), "{format}");
        insta::assert_snapshot!(*format, text);
    }
    let [.., (_, junit), (_, csv), (_, jsonl)] = &formats;
    assert!(!junit.contains("]]>") && !body.contains("<img") && !body.contains(MARKUP));
    assert!(csv.contains(",\"'=2+2 ") && csv.contains(",-0.25,") && csv.contains("猫 🙂"));
    let mut lines = jsonl.lines().map(|line| serde_json::from_str::<Value>(line).unwrap());
    assert!(lines.any(|line| line["candidate"]["output"]["text"] == HOSTILE));
}

#[test]
fn the_demo_in_markdown_leads_with_its_plan() {
    let project = Project::new("");
    let replay: Replay = steady(project.json("demo"));
    let report = Report::new(replay, Evidence::default());
    insta::assert_snapshot!(written(|out| report::markdown(&report, out)));
}
