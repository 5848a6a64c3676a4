//! `valite evaluate`.

mod doubts;
mod gates;
mod judges;

use serde_json::{Value, json};
use wiremock::ResponseTemplate;

use crate::support::{Project, Ran, Server, question, says};

const GOOD: &str = r#"{"summary": "refund requested"}"#;
const FACTLESS: &str = r#"{"summary": "a complaint"}"#;
const EVALUATE: &str = "evaluate support --dataset tickets --candidate mock/small";
const GATES: &str = "compliance = 0.95\nrequired_facts = 0.9\nmax_disallowed = 0
max_invalid_tool_calls = 0\nmargin = 0.1\np95_ms = 600000\ncheaper = true";

/// The alias `support`, which `mock/big` serves, and a dataset for it.
struct Desk {
    project: Project,
    server: Server,
}

impl Desk {
    /// `big` answers well, and `small` as `respond` says, given the ticket's number.
    async fn new(
        scorecard: &str,
        cases: impl IntoIterator<Item = Value>,
        respond: impl Fn(usize) -> ResponseTemplate + Send + Sync + 'static,
    ) -> Self {
        let server = Server::start(move |body| match body["model"].as_str().unwrap() {
            "big" => says(GOOD),
            _ => respond(ticket(body)),
        });
        Self::on(server.await, scorecard).with_cases(cases)
    }

    fn on(server: Server, scorecard: &str) -> Self {
        let desk = Self { project: Project::new(""), server };
        desk.configure(scorecard);
        desk.project.write("calls.jsonl", "");
        desk
    }

    fn with_cases(self, cases: impl IntoIterator<Item = Value>) -> Self {
        self.project.write_lines("golden.jsonl", cases);
        self.project.json("dataset build tickets --golden golden.jsonl");
        self
    }

    fn with_captures(self, captures: impl IntoIterator<Item = Value>) -> Self {
        self.project.write_lines("calls.jsonl", captures);
        self.project.json("dataset build tickets --production 1000");
        self
    }

    /// `scorecard` may go on with further sections.
    fn configure(&self, scorecard: &str) {
        self.project.configure(&format!(
            "{}retries = 0\n[tenants.\"*\"]\nconsent = true\n\
             [aliases.support]\nmodel = \"mock/big\"\n[aliases.support.scorecard]\n{scorecard}",
            self.server.section()
        ));
    }

    fn run(&self, flags: &str) -> Ran {
        self.project.run(&format!("{EVALUATE} {flags}"))
    }

    #[track_caller]
    fn evaluate(&self, code: i32) -> Value {
        self.run("--json").exits(code).json()
    }

    async fn calls(&self) -> usize {
        self.server.requests().await.len()
    }
}

fn ticket(body: &Value) -> usize {
    question(body).trim_start_matches("ticket ").parse().unwrap()
}

fn case(number: usize) -> Value {
    json!({
        "dataset_item_id": format!("t{number:03}"),
        "task": "summary",
        "tenant_scope": "shared_redacted",
        "input_messages": [{"role": "user", "content": format!("ticket {number}")}],
        "expected_schema": {"type": "object", "required": ["summary"]},
        "required_facts": ["regex:refund requested"],
        "disallowed_content": ["regex:(?i)we will refund"],
        "prompt_template_version": "v7",
    })
}

fn cases(count: usize) -> impl Iterator<Item = Value> {
    (0..count).map(case)
}

/// Cases of which the first `own` belong to the tenant `tiny`.
fn cases_with_tenant(count: usize, own: usize) -> impl Iterator<Item = Value> {
    cases(count).enumerate().map(move |(number, mut case)| {
        case["tenant_scope"] = if number < own { "tiny" } else { "large" }.into();
        case
    })
}

/// A captured call for JSON, which `big` answered well.
fn captured(number: usize) -> Value {
    let mut call = crate::support::capture("summary", &format!("ticket {number}"), GOOD);
    call["request"]["response_format"] = json!({"type": "json_object"});
    call
}

/// The member of `result[list]` that has this name.
#[track_caller]
fn named<'a>(result: &'a Value, list: &str, name: &str) -> &'a Value {
    let found = result[list].as_array().unwrap().iter().find(|it| it["name"] == name);
    found.unwrap_or_else(|| panic!("no `{name}` in {}", result[list]))
}

#[track_caller]
fn gate<'a>(result: &'a Value, name: &str) -> &'a Value {
    named(result, "gates", name)
}

/// The gates that do not pass, as `name verdict`.
fn unpassed(result: &Value) -> Vec<String> {
    let gates = result["gates"].as_array().unwrap().iter().filter(|it| it["verdict"] != "pass");
    let text = |value: &Value| value.as_str().unwrap().to_owned();
    gates.map(|gate| text(&gate["name"]) + " " + &text(&gate["verdict"])).collect()
}
