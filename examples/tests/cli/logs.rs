//! `calls` and `triage`, and the config that they share with every command.

use serde_json::json;

use crate::support::{Project, capture, warning_codes};

#[test]
fn calls_shows_the_neutral_view_and_the_cost() {
    let project = Project::new("");
    project.write_lines("calls.jsonl", [capture("greet", "Hi", "Hello")]);
    insta::assert_json_snapshot!(project.run("calls --json").exits(0).lines());
    assert!(!project.path(".valite").exists());
}

#[test]
fn redacted_calls_leave_out_personal_data_and_blocked_tenants() {
    let project = Project::new("");
    let mut blocked = capture("greet", "A trade secret", "Hello");
    blocked["tenant"] = json!("acme");
    project.write_lines("calls.jsonl", [capture("greet", "I am ada@corp.io", "Hi"), blocked]);
    let ran = project.run("calls --redacted --json").exits(0);
    assert_eq!(ran.lines().len(), 1);
    assert!(!ran.stdout.contains("ada@corp.io"));
    assert!(ran.stderr.contains("[tenants.acme]"), "{}", ran.stderr);
}

#[test]
fn triage_ranks_by_spend_and_marks_anchors() {
    let project = Project::new("[callsites.judge]\nanchor = true");
    let calls = [("big", 150), ("judge", 20), ("tiny\u{1b}[31m", 1)].into_iter();
    let calls = calls.flat_map(|(name, n)| (0..n).map(|n| capture(name, &n.to_string(), "ok")));
    project.write_lines("calls.jsonl", calls);
    insta::assert_snapshot!(project.run("triage").exits(0).stdout);
}

#[test]
fn json_escapes_whatever_a_terminal_would_obey_and_reads_back_the_same() {
    let obeyed = ['\u{1b}', '\u{7f}', '\u{85}', '\u{9b}', '\u{200f}', '\u{202e}', '\u{2066}'];
    let text = format!("猫 <b> {}2J", String::from_iter(obeyed));
    let project = Project::new("");
    project.write_lines("calls.jsonl", [capture(&text, &text, "ok")]);
    project.json("dataset build live --production 1");
    for (command, place) in [
        ("calls --json", "/messages/0/text"),
        ("triage --json", "/callsites/0/name"),
        ("dataset export live", "/callsite"),
    ] {
        let ran = project.run(command).exits(0);
        assert!(!ran.stdout.contains(obeyed) && ran.stdout.contains("猫 <b>"), "{:?}", ran.stdout);
        assert_eq!(ran.json().pointer(place), Some(&json!(text)), "{}", ran.stdout);
    }
}

#[test]
fn an_unreadable_line_is_skipped_and_reported_with_its_place() {
    let project = Project::new("");
    project.write("calls.jsonl", format!("{}\n{{\"request\": 5}}\n", capture("a", "b", "c")));
    let triage = project.json("triage");
    assert_eq!((&triage["calls"], &triage["unreadable"]), (&json!(1), &json!(1)));
    assert_eq!(warning_codes(&triage), ["unreadable_lines"]);
    assert!(triage["warnings"][0]["message"].as_str().unwrap().contains("calls.jsonl:2"));
}

#[test]
fn bad_input_exits_2_and_names_its_cause() {
    let said = |settings: &str, calls: &str| {
        let project = Project::new(settings);
        project.write("calls.jsonl", calls);
        project.run("triage").exits(2).stderr
    };
    let call = capture("support.judge", "b", "c").to_string();
    let messages = [
        said("", "not a log\n"),
        said("[replay]\ncandidats = []", &call),
        said("[providers.a]\napi_key = \"sk-pasted-by-mistake\"", &call),
        said("[replay]\nmargin = 10", &call),
        said("[checks]\nrefund = \"regex:[a-\"", &call),
        said("[callsites.\"suport.judge\"]\nanchor = true", &call),
    ];
    insta::assert_snapshot!(messages.concat());
}

#[test]
fn a_batch_is_listed_in_the_order_of_its_input() {
    let project = Project::new("");
    let ids: Vec<_> = (0..9).map(|n| format!("r{n}")).collect();
    let line = |id: &String| json!({"custom_id": id, "body": capture("", id, "")["request"]});
    project.write_lines("calls.jsonl", ids.iter().map(line));
    let listed = project.run("calls --json").exits(0).lines();
    assert_eq!(listed.iter().map(|call| call["id"].as_str().unwrap()).collect::<Vec<_>>(), ids);
}

#[test]
fn a_role_is_read_whatever_its_case() {
    let project = Project::new("");
    let mut call = capture("a", "Be brief.", "ok");
    call["request"]["messages"][0]["role"] = json!("System ");
    project.write_lines("calls.jsonl", [call]);
    assert_eq!(project.json("calls")["messages"][0]["role"], "system");
}

#[test]
fn a_config_in_a_code_page_is_refused_by_its_line() {
    let project = Project::new("");
    project.write("valite.toml", b"seed = 1\n# caf\xe9\n");
    let said = project.run("triage").exits(2).stderr;
    assert!(said.contains("valite.toml:2: it is not valid UTF-8"), "{said}");
}
