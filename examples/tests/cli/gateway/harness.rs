//! A running gateway, and an alias that is ready to be promoted.

use std::{
    io::{BufRead, BufReader},
    process::{Child, Command, Stdio},
    time::{Duration, Instant},
};

use reqwest::{Client, RequestBuilder, header::HeaderMap};
use rustix::process::{Pid, Signal, kill_process};
use serde_json::{Value, json};
use wiremock::ResponseTemplate;

use crate::support::{Project, Server, completion};

pub(super) const CHAT: &str = "/v1/chat/completions";
pub(super) const GOOD: &str = r#"{"summary": "refund requested"}"#;
/// `shy` does not consent to the use of its calls.
pub(super) const TENANTS: &str = r#"
[tenants.acme]
consent = true
key_env = "ACME_KEY"
[tenants.globex]
consent = true
key_env = "GLOBEX_KEY"
[tenants.shy]
key_env = "SHY_KEY"
"#;

/// `valite-gateway` in a project's folder. Each tenant's key is its name and `-key`.
pub(super) fn command(project: &Project, listen: &str) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_valite-gateway"));
    command.args(["--listen", listen]).current_dir(project.path(""));
    command.env_remove("VALITE_STATE").env_remove("VALITE_SECRET");
    for name in ["acme", "globex", "shy", "provider"] {
        command.env(format!("{}_KEY", name.to_uppercase()), format!("{name}-key"));
    }
    command
}

/// Edits the text of a project's config.
pub(super) fn reconfigure(project: &Project, from: &str, to: &str) {
    let config = std::fs::read_to_string(project.path("valite.toml")).unwrap();
    assert!(config.contains(from));
    project.write("valite.toml", config.replace(from, to));
}

/// A project whose only captures are its gateway's.
pub(super) fn without_logs(settings: &str) -> Project {
    let project = Project::new(settings);
    reconfigure(&project, r#"["calls.jsonl"]"#, "[]");
    project
}

pub(super) struct Gateway {
    process: Child,
    pub(super) url: String,
    client: Client,
}

pub(super) struct Answer {
    pub(super) status: u16,
    pub(super) headers: HeaderMap,
    pub(super) body: Value,
}

impl Gateway {
    pub(super) fn start(project: &Project) -> Self {
        let mut process = command(project, "127.0.0.1:0").stdout(Stdio::piped()).spawn().unwrap();
        let mut line = String::new();
        BufReader::new(process.stdout.take().unwrap()).read_line(&mut line).unwrap();
        let url = line.trim().strip_prefix("listening on ").unwrap().to_owned();
        Self { process, url, client: Client::builder().tls_certs_only([]).build().unwrap() }
    }

    pub(super) fn post(&self, path: &str, tenant: &str, body: &Value) -> RequestBuilder {
        let request = self.client.post(format!("{}{path}", self.url));
        request.bearer_auth(format!("{tenant}-key")).body(body.to_string())
    }

    /// Asks the alias `support` about a ticket.
    pub(super) async fn ask(&self, tenant: &str, number: usize) -> Answer {
        send(self.post(CHAT, tenant, &ticket("support", number))).await
    }

    /// Waits until the alias gives `tenant` this model.
    pub(super) async fn serves(&self, tenant: &str, model: &str) {
        eventually(async || self.ask(tenant, 99).await.model() == model).await;
    }

    pub(super) async fn counter(&self, name: &str) -> u64 {
        let metrics = self.client.get(format!("{}/metrics", self.url)).send().await.unwrap();
        let (metrics, name) = (metrics.text().await.unwrap(), format!("valite_{name}_total "));
        metrics.lines().find_map(|line| line.strip_prefix(&name)).unwrap().parse().unwrap()
    }

    pub(super) fn terminate(&self) {
        kill_process(Pid::from_child(&self.process), Signal::TERM).unwrap();
    }

    pub(super) fn stop(mut self) {
        self.terminate();
        assert!(self.process.wait().unwrap().success());
    }
}

impl Drop for Gateway {
    fn drop(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}

impl Answer {
    /// The model that the provider was asked for.
    #[track_caller]
    pub(super) fn model(&self) -> &str {
        self.body["model"].as_str().unwrap_or_else(|| panic!("{}", self.body))
    }
}

pub(super) async fn send(request: RequestBuilder) -> Answer {
    let response = request.send().await.unwrap();
    let (status, headers) = (response.status().as_u16(), response.headers().clone());
    let body = serde_json::from_slice(&response.bytes().await.unwrap()).unwrap_or_default();
    Answer { status, headers, body }
}

pub(super) async fn eventually(mut holds: impl AsyncFnMut() -> bool) {
    let started = Instant::now();
    while !holds().await {
        assert!(started.elapsed() < Duration::from_secs(90), "it never happened");
        tokio::time::sleep(Duration::from_millis(20)).await;
    }
}

fn schema() -> Value {
    json!({"type": "object", "required": ["summary"]})
}

pub(super) fn ticket(model: &str, number: usize) -> Value {
    json!({
        "model": model,
        "messages": [{"role": "user", "content": format!("ticket {number} from ana@corp.io")}],
        "response_format": {"type": "json_schema", "json_schema": {"name": "s", "schema": schema()}},
    })
}

pub(super) fn case(class: &str, number: usize, more: &str) -> Value {
    json!({
        "dataset_item_id": format!("{class}-{number}"),
        "tenant_scope": "shared_redacted",
        "input_messages": [{"role": "user", "content": format!("ticket {number} {more}")}],
        "expected_schema": schema(),
        "required_facts": ["regex:refund requested"],
        "disallowed_content": ["regex:(?i)we will refund"],
        "tools": [{"name": "look_up", "parameters": {"type": "object"}}],
    })
}

/// A reply that names the model that `request` asks for.
pub(super) fn reply(request: &Value, answer: &str) -> ResponseTemplate {
    let mut body = completion(answer);
    body["model"] = request["model"].clone();
    ResponseTemplate::new(200).set_body_json(body)
}

/// The alias `support`, which `mock/big` serves, and a dataset of 80 cases for it.
pub(super) struct Desk {
    pub(super) project: Project,
    pub(super) server: Server,
}

impl Desk {
    /// `settings` go on from the alias's scorecard.
    pub(super) async fn new(
        settings: &str,
        respond: impl Fn(&Value) -> ResponseTemplate + Send + Sync + 'static,
    ) -> Self {
        let server = Server::start(respond).await;
        let settings = format!(
            "{}[aliases.support]\nmodel = \"mock/big\"\n\
             [aliases.support.scorecard]\ncompliance = 0.95\n{settings}\n{TENANTS}",
            server.section()
        );
        let project = without_logs(&settings);
        project.write_lines("golden.jsonl", (0..80).map(|number| case("golden", number, "")));
        project.json("dataset build tickets --golden golden.jsonl");
        Self { project, server }
    }

    pub(super) fn reconfigure(&self, from: &str, to: &str) {
        reconfigure(&self.project, from, to);
    }

    pub(super) fn promote(&self, candidate: &str, flags: &str) {
        let evaluate = format!("evaluate support --dataset tickets --candidate {candidate}");
        let evaluation = self.project.json(&evaluate);
        let id = evaluation["evaluation"].as_str().unwrap();
        self.project.json(&format!("promote support --evaluation {id} --approver dana {flags}"));
    }

    /// Why each rollback was made.
    pub(super) fn rollbacks(&self) -> Vec<String> {
        let audit = self.project.json("audit");
        let records = audit["records"].as_array().unwrap().iter();
        let rollbacks = records.filter(|record| record["action"] == "rollback");
        rollbacks.map(|record| record["reason"].as_str().unwrap().to_owned()).collect()
    }
}
