//! What `valite report` writes, and what it keeps out.

use std::fs;

use serde_json::json;
use wiremock::ResponseTemplate;

use super::{Hostile, id};
use crate::{
    replay::{calls, project},
    support::{Project, Server, warning_codes},
};

const FORMATS: [&str; 5] = ["html", "markdown", "junit", "csv", "jsonl"];

#[test]
fn the_newest_run_is_written_and_described() {
    let project = Project::new("");
    let demo = project.json("demo --state kept --html demo.html");
    let written = project.json("report --state kept --out pages/report.HTML");
    let page = fs::read_to_string(project.path("pages/report.HTML")).unwrap();
    assert_eq!(page, fs::read_to_string(project.path("demo.html")).unwrap());
    let calls = demo["results"].as_array().unwrap().iter().map(|it| it["calls"].as_u64().unwrap());
    assert_eq!(
        written,
        json!({"run": id(&demo), "kind": "replay", "format": "html", "out": "pages/report.HTML",
            "bytes": page.len(), "items": calls.sum::<u64>(), "withheld": 0, "text": true, "warnings": []})
    );
    let printed = project.run("report --state kept --format junit").exits(0).stdout;
    assert_eq!(project.json("report --state kept --format junit")["content"], printed);
}

#[test]
fn bad_input_exits_2_and_names_its_cause() {
    let project = Project::new("");
    assert_eq!(project.json("runs"), json!({"runs": [], "warnings": []}));
    assert!(project.run("report").exits(2).stderr.contains("holds no run"));
    assert!(!project.path(".valite").exists());

    let demo = project.json("demo --state kept");
    let run = id(&demo);
    for command in ["report", "rescore", &format!("compare {run}")] {
        let stderr = project.run(&format!("{command} {run}x --state kept")).exits(2).stderr;
        assert!(stderr.contains(&format!("did you mean `{run}`")), "{stderr}");
    }
    let stderr = project.run("report --state kept --out kept").exits(2).stderr;
    assert!(stderr.contains("cannot write kept"), "{stderr}");
}

#[tokio::test]
async fn a_saving_is_not_called_a_share_of_all_spend_when_some_is_unknown() {
    let server = Server::answering(|_, _| "yes".into()).await;
    let unpriced = calls("b", 5).map(|mut call| {
        call["request"]["model"] = json!("house");
        call
    });
    let project = project(&server, "", calls("a", 80).chain(unpriced));
    project.json("replay");
    let summary = project.run("report").exits(0).stdout;
    assert!(summary.contains("saving 90% of known spend\n"), "{summary}");
}

#[tokio::test]
async fn no_text_leaves_none_in_any_format() {
    let hostile = Hostile::replay(6).await;
    let texts = ["question", "comes to", "window.ran", "opinion", "猫", "nothing matches"];
    let all = FORMATS.map(|format| hostile.report(&format!("--format {format}"))).concat();
    for text in texts {
        assert!(all.contains(text), "{text} is in no full report");
    }
    for format in FORMATS {
        let report = hostile.report(&format!("--format {format} --no-text"));
        assert!(report.contains("regex:parcel"), "{format}");
        assert_eq!(texts.iter().find(|text| report.contains(**text)), None, "{format}");
    }
}

#[tokio::test]
async fn a_tenant_without_consent_or_past_retention_is_not_shown_even_before_a_purge() {
    let hostile = Hostile::replay(6).await;
    assert!(hostile.report("--format csv").contains("acme"));
    for (policy, withheld) in [
        ("consent = false", 2),
        ("consent = true\nretention_days = 30", 2),
        ("consent = true\nretention_days = 100000", 0),
    ] {
        hostile.project.configure(&Hostile::settings(&hostile.server, policy));
        let written = hostile.project.json("report --format jsonl");
        assert_eq!(
            (&written["withheld"], &written["items"]),
            (&json!(withheld), &json!(6 - withheld))
        );
        assert_eq!(warning_codes(&written).contains(&"items_withheld"), withheld > 0);
        let shown =
            FORMATS.map(|format| hostile.report(&format!("--format {format}")).contains("item0"));
        assert_eq!(shown, [withheld == 0; 5], "{policy}");
    }
}

#[tokio::test]
async fn a_run_that_stopped_early_fails_in_junit_and_quotes_no_provider() {
    let refusal = json!({"error": {"message": "no key for the words of a tenant"}});
    let server = Server::start(move |_| ResponseTemplate::new(401).set_body_json(&refusal)).await;
    let project = project(&server, "", calls("a", 80));
    assert!(project.run("replay").exits(2).stderr.contains("tenant"));
    for format in FORMATS {
        let report = project.run(&format!("report --format {format}")).exits(0).stdout;
        assert!(!report.contains("words of a tenant"), "{format}");
    }
    let junit = project.run("report --format junit").exits(0).stdout;
    assert!(junit.contains(r#"<failure message="Stopped early."#), "{junit}");
}
