//! `valite promote`, `expand`, `rollback`, `route` and `audit`.

mod audit;
mod plans;
mod refusals;
mod routes;

use serde_json::{Value, json};
use valite_core::Engine;
use valite_examples::{Config, Setup};
use valite_providers::store::SqlStore;

use crate::support::{Project, Ran, Server};

/// The aliases `support` and `other`, both on `mock/big`, and a dataset to evaluate on.
struct Team {
    project: Project,
    server: Server,
}

impl Team {
    /// Every model but `broken` answers well. The cases belong to `scope`.
    async fn new(scope: &str) -> Self {
        let answer = |model: &str, _: &str| if model == "broken" { "no" } else { "{}" }.to_owned();
        let team = Self { project: Project::new(""), server: Server::answering(answer).await };
        team.configure("");
        team.project.write("calls.jsonl", "");
        let case = |number| {
            json!({
                "dataset_item_id": format!("t{number}"),
                "task": "summary",
                "tenant_scope": scope,
                "input_messages": [{"role": "user", "content": format!("ticket {number}")}],
                "expected_schema": {"type": "object"},
                "expected_output": "{}",
                "prompt_template_version": "v7",
            })
        };
        team.project.write_lines("golden.jsonl", (0..20).map(case));
        team.project.json("dataset build tickets --golden golden.jsonl");
        team
    }

    async fn shared() -> Self {
        Self::new("shared_redacted").await
    }

    /// `more` goes on with the scorecard of `support`.
    fn configure(&self, more: &str) {
        self.project.configure(&format!(
            "{}retries = 0\nregion = \"eu\"\n[tenants.\"*\"]\nconsent = true\n\
             [variants.cool]\nmodel = \"mock/small\"\nset = {{ temperature = 0.2 }}\n\
             [aliases.other]\nmodel = \"mock/big\"\nscorecard.compliance = 0.8\n\
             [aliases.support]\nmodel = \"mock/big\"\nowner = \"helpdesk\"\n\
             [aliases.support.scorecard]\ncompliance = 0.8\n{more}",
            self.server.section()
        ));
    }

    fn edit_config(&self, from: &str, to: &str) {
        let config = std::fs::read_to_string(self.project.path("valite.toml")).unwrap();
        assert!(config.contains(from));
        self.project.write("valite.toml", config.replace(from, to));
    }

    /// The id of an evaluation, whatever its verdict. Flags may follow the candidate.
    #[track_caller]
    fn evaluate(&self, alias: &str, candidate: &str) -> String {
        let ran = self
            .project
            .run(&format!("evaluate {alias} --dataset tickets --json --candidate {candidate}"));
        assert!(matches!(ran.code, Some(0 | 1)), "{}", ran.stderr);
        ran.json()["evaluation"].as_str().unwrap().to_owned()
    }

    /// Evaluates `candidate` for `support`, and asks to promote it.
    #[track_caller]
    fn promote(&self, candidate: &str, flags: &str) -> Ran {
        let id = self.evaluate("support", candidate);
        approve(&self.project, &format!("promote support --evaluation {id} {flags}"))
    }

    #[track_caller]
    fn approved(&self, arguments: &str) -> Value {
        approve(&self.project, arguments).exits(0).json()
    }

    /// The model of `support`, for a call with no tenant and then for acme and globex.
    #[track_caller]
    fn models(&self) -> [Value; 3] {
        ["", "--tenant acme", "--tenant globex"]
            .map(|flag| self.project.json(&format!("route support {flag}"))["model"].clone())
    }
}

fn approve(project: &Project, arguments: &str) -> Ran {
    project.run(&format!("{arguments} --approver dana --json"))
}

/// The code of a refusal.
#[track_caller]
fn refusal(ran: Ran) -> Value {
    ran.exits(1).json()["refused"].clone()
}

/// An engine on the project's state, as a gateway would have.
async fn replica(project: &Project) -> Engine {
    let store = SqlStore::open(project.path(".valite").to_str().unwrap()).await.unwrap();
    let config = Config::load(&project.path("valite.toml")).unwrap();
    let setup = Setup::new(config, std::sync::Arc::new(store)).await.unwrap();
    setup.engine().unwrap().build().unwrap()
}
