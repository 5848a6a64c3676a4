//! `purge`, down to the bytes of the state folder.

use std::{fs, time::Duration};

use serde_json::json;
use valite_core::Timestamp;

use crate::{
    datasets::{case, export, with},
    support::{Project, capture, warning_codes},
};

const BOTH: &str = "[tenants.acme]\nconsent = true\n[tenants.globex]\nconsent = true\n";

/// Whether any file of the state has these bytes.
pub(crate) fn state_holds(project: &Project, text: &str) -> bool {
    let mut files = fs::read_dir(project.path(".valite")).unwrap();
    files.any(|file| {
        String::from_utf8_lossy(&fs::read(file.unwrap().path()).unwrap()).contains(text)
    })
}

/// Two versions of a dataset, in which each tenant says its own word.
fn project() -> Project {
    let project = Project::new(BOTH);
    let said = [("acme", "aardvark", 1), ("acme", "antelope", 40), ("globex", "gazelle", 40)];
    let calls = said.map(|(tenant, word, days)| {
        let time = Timestamp::now() - Duration::from_hours(24 * days);
        // Long enough to spill over several pages of the database.
        let call = capture("chat", &format!("{word} ").repeat(5000), word);
        with(call, json!({"tenant": tenant, "time": time}))
    });
    project.write_lines("calls.jsonl", calls.into_iter().chain([capture("chat", "newt", "ok")]));
    let fields = json!({"tenant_scope": "acme", "required_facts": ["contains:axolotl"]});
    project.write_lines("golden.jsonl", [case("g", "Name an animal", fields)]);
    project.json("dataset build d --production 4");
    project.json("dataset build d --production 4 --golden golden.jsonl");
    project
}

fn words_held(project: &Project) -> Vec<&'static str> {
    let words = ["aardvark", "antelope", "axolotl", "gazelle", "newt"];
    words.into_iter().filter(|word| state_holds(project, word)).collect()
}

#[test]
fn a_tenant_leaves_no_byte_and_its_datasets_still_verify() {
    let project = project();
    let listed = project.json("dataset list");
    assert_eq!(words_held(&project).len(), 5);

    insta::assert_snapshot!(project.run("purge --tenant acme").exits(0).stdout);
    assert_eq!(words_held(&project), ["gazelle", "newt"]);
    assert_eq!(project.json("dataset list"), listed);
    let ran = project.run("dataset export d").exits(0);
    assert_eq!(ran.lines().len(), 2);
    assert!(ran.stderr.contains("(3 erased)"), "{}", ran.stderr);
}

#[test]
fn by_default_it_erases_what_has_passed_retention_or_lost_consent() {
    let project = project();
    assert_eq!(project.json("purge")["erased"], json!({"replies": 0, "documents": 0}));

    project.configure(&BOTH.replacen("true", "true\nretention_days = 30", 1));
    assert_eq!(project.json("purge --dry-run")["erasures"][0]["tenant"], "acme");
    assert_eq!(words_held(&project).len(), 5);
    project.json("purge");
    assert_eq!(words_held(&project), ["aardvark", "gazelle", "newt"]);

    project.configure("[tenants.acme]\nconsent = true");
    project.json("purge");
    assert_eq!(words_held(&project), ["aardvark", "newt"]);
    assert_eq!(export(&project, "d").len(), 2);
}

#[test]
fn a_slip_erases_nothing() {
    let project = project();
    let purge = project.json("purge --tenant acne");
    assert_eq!(warning_codes(&purge), ["unknown_tenant"]);
    assert!(purge["warnings"][0]["message"].as_str().unwrap().contains("did you mean `acme`"));

    assert_eq!(warning_codes(&project.json("purge --state elsewhere")), ["nothing_stored"]);

    fs::remove_file(project.path("valite.toml")).unwrap();
    project.run("purge").exits(2);
    assert_eq!(words_held(&project).len(), 5);
}
