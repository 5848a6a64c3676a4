//! `valite worker`, `--distributed` and `valite migrate`. Each test has a server of its own.

use std::{
    collections::BTreeSet,
    io::{BufRead, BufReader},
    process::{Child, Command},
    time::Duration,
};

use serde_json::{Value, json};

use crate::{
    replay::{calls, findings, number},
    support::{Project, Ran, Server, capture, question, says},
};

const SLOTS: usize = 4;

/// A throw-away PostgreSQL server, by its URL.
struct Postgres(String);

impl Postgres {
    fn start() -> Self {
        Self(Self::script(&[]).exits(0).stdout.trim().to_owned())
    }

    fn script(arguments: &[&str]) -> Ran {
        let script = concat!(env!("CARGO_MANIFEST_DIR"), "/../.ci/postgres");
        Command::new(script).args(arguments).output().unwrap().into()
    }

    fn queued_text(&self) -> String {
        let sql = "SELECT body FROM valite_orders";
        let output = Command::new("psql").args(["-XAtc", sql, &self.0]).output().unwrap();
        Ran::from(output).exits(0).stdout
    }
}

impl Drop for Postgres {
    fn drop(&mut self) {
        Self::script(&["stop", &self.0]);
    }
}

/// A process that is killed, as by `kill -9`, when it is dropped.
struct Running(Child);

impl Drop for Running {
    fn drop(&mut self) {
        let _ = (self.0.kill(), self.0.wait());
    }
}

/// A project whose provider needs a key, takes `delay`, and is wrong one time in twenty.
struct Site {
    project: Project,
    server: Server,
    postgres: Postgres,
}

impl Site {
    async fn new(delay: Duration, more: &str) -> Self {
        let answer = |asked: &str| if number(asked) % 20 == 7 { "no" } else { "yes" };
        let server = Server::start(move |body| says(answer(question(body))).set_delay(delay)).await;
        let project = Project::new(&format!(
            "{}api_key_env = \"MOCK_KEY\"\nconcurrency = {SLOTS}\nregion = \"eu\"\n\
             [replay]\ncandidates = [\"mock/small\"]\ngraders = [\"agrees\"]\n{more}",
            server.section()
        ));
        project.write_lines("calls.jsonl", calls("a", 240));
        Self { project, server, postgres: Postgres::start() }
    }

    /// A command on the server's state, without the key.
    fn command(&self, arguments: &str) -> Command {
        self.project.command(&format!("{arguments} --json --state {}", self.postgres.0))
    }

    fn run(&self, arguments: &str) -> Ran {
        self.command(arguments).output().unwrap().into()
    }

    /// A command on the server's state that sends for itself.
    fn run_with_key(&self, arguments: &str) -> Ran {
        self.command(arguments).env("MOCK_KEY", "key").output().unwrap().into()
    }

    /// A command on the state folder, with the key.
    fn alone(&self, arguments: &str) -> Value {
        let mut command = self.project.command(&format!("{arguments} --json"));
        Ran::from(command.env("MOCK_KEY", "key").output().unwrap()).exits(0).json()
    }

    fn worker(&self, options: &str) -> Running {
        let mut command = self.command(&format!("worker {options}"));
        let mut worker = Running(command.env("MOCK_KEY", "key").spawn().unwrap());
        let mut said = BufReader::new(worker.0.stderr.as_mut().unwrap()).lines();
        assert!(said.any(|line| line.unwrap().contains("waiting for work")));
        worker
    }

    async fn await_requests(&self, count: usize) {
        for _ in 0..6000 {
            if self.server.requests().await.len() >= count {
                return;
            }
            tokio::time::sleep(Duration::from_millis(10)).await;
        }
        panic!("the provider never got {count} requests");
    }

    /// How many requests there have been, and how many of those were repeats.
    async fn paid(&self) -> (usize, usize) {
        let requests = self.server.requests().await;
        let distinct: BTreeSet<_> = requests.iter().map(question).collect();
        (requests.len(), requests.len() - distinct.len())
    }
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn a_run_survives_a_killed_worker_and_a_restarted_database() {
    let site = Site::new(Duration::from_millis(100), "early_stop = false").await;
    let mut workers = vec![site.worker(""), site.worker(""), site.worker("")];
    let replay = site.command("replay --distributed").spawn().unwrap();
    site.await_requests(40).await;
    drop(workers.pop());
    site.await_requests(80).await;
    Postgres::script(&["restart", &site.postgres.0]).exits(0);
    let replay = Ran::from(replay.wait_with_output().unwrap()).exits(0).json();

    let (paid, repeats) = site.paid().await;
    assert!(paid - repeats == 240 && repeats <= SLOTS, "{paid} requests, {repeats} repeated");
    assert_eq!(site.postgres.queued_text(), "");
    let alone = site.alone("replay");
    assert_eq!(findings(&replay), findings(&alone));
    assert_eq!(replay["spent_usd"], alone["spent_usd"]);
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn a_killed_coordinator_resumes_without_paying_again() {
    let site = Site::new(Duration::from_millis(100), "early_stop = false").await;
    let _workers = [site.worker(""), site.worker("")];
    let first = Running(site.command("replay --distributed").spawn().unwrap());
    site.await_requests(40).await;
    drop(first);
    let resumed = site.run("replay --distributed").exits(0).json();
    assert_eq!((site.paid().await, &resumed["spent_usd"]), ((240, 0), &json!("0.0312")));
    assert_eq!(site.postgres.queued_text(), "");
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn a_killed_coordinator_resumes_alone_without_paying_again() {
    let site = Site::new(Duration::from_millis(100), "early_stop = false").await;
    let _workers = [site.worker(""), site.worker("")];
    let first = Running(site.command("replay --distributed").spawn().unwrap());
    site.await_requests(40).await;
    drop(first);
    let mut tries = std::iter::repeat_with(|| site.run_with_key("replay")).take(1000);
    let resumed = tries.find(|ran| !ran.stderr.contains("workers still have")).unwrap();
    let resumed = resumed.exits(0).json();
    assert_eq!((site.paid().await, &resumed["spent_usd"]), ((240, 0), &json!("0.0312")));
    assert_eq!(site.postgres.queued_text(), "");
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn a_run_is_not_resumed_alone_while_workers_have_its_requests() {
    let site = Site::new(Duration::from_mins(4), "").await;
    let _worker = site.worker("");
    let first = Running(site.command("replay --distributed").spawn().unwrap());
    site.await_requests(1).await;
    drop(first);
    let said = site.run_with_key("replay").exits(2).stderr;
    assert!(said.contains("add `--distributed`"), "{said}");
    assert_eq!(site.paid().await.1, 0);
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn the_budget_holds_across_workers_and_a_resume_stops_as_early_as_one_process() {
    let site = Site::new(Duration::from_millis(20), "budget_usd = 0.004").await;
    let _workers = [site.worker(""), site.worker(""), site.worker("")];
    site.run("replay --distributed").exits(3);
    assert_eq!(site.paid().await, (30, 0), "a call costs $0.00013");

    let config = std::fs::read_to_string(site.project.path("valite.toml")).unwrap();
    site.project.write("valite.toml", config.replace("0.004", "1"));
    let resumed = site.run("replay --distributed").exits(0).json();
    assert_eq!(findings(&resumed), findings(&site.alone("replay")));
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn a_rescore_asks_a_new_judge_through_the_workers() {
    let answer = |model: &str, _: &str| match model {
        "big" => json!({"reason": "alike", "verdict": "TIE"}).to_string(),
        _ => "yes, indeed".to_owned(),
    };
    let (server, postgres) = (Server::answering(answer).await, Postgres::start());
    let settings = format!(
        "{}api_key_env = \"MOCK_KEY\"\n\
         [replay]\ncandidates = [\"mock/small\"]\ngraders = [\"regex:yes\"]\nearly_stop = false\n",
        server.section()
    );
    let site = Site { project: Project::new(&settings), server, postgres };
    site.project.write_lines("calls.jsonl", calls("a", 10));
    let _worker = site.worker("");
    let first = site.run("replay --distributed").exits(0).json();

    site.project.configure(&(settings + "judge = \"mock/big\""));
    let rescore = format!("rescore {} --distributed", first["run"].as_str().unwrap());
    let second = site.run(&rescore).exits(0).json();
    let quality = &second["results"][0]["quality"];
    assert_eq!((&quality["method"], &quality["ties"]), (&json!("judge"), &json!(10)));
    assert_eq!(site.paid().await.0, 30, "ten answers, and two votes on each");
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn the_queue_holds_only_redacted_text_and_a_purge_reaches_it() {
    let policy = "[tenants.acme]\nconsent = true\nregions = [\"eu\"]";
    let site = Site::new(Duration::from_mins(4), policy).await;
    let calls = (0..240).map(|n| {
        let mut call = capture("a", &format!("write to ada@example.com about {n}"), "yes");
        call["tenant"] = json!("acme");
        call
    });
    site.project.write_lines("calls.jsonl", calls);
    let _worker = site.worker("--region eu");
    let replay = Running(site.command("replay --distributed").spawn().unwrap());
    site.await_requests(1).await;
    drop(replay);
    let queued = site.postgres.queued_text();
    assert!(queued.contains("write to") && !queued.contains(" ada@"), "{queued}");

    site.project.configure("");
    site.run("purge --tenant acme").exits(0);
    assert_eq!(site.postgres.queued_text().trim(), "");
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn a_run_without_workers_says_so() {
    let site = Site::new(Duration::from_millis(100), "early_stop = false").await;
    assert!(site.run("replay --distributed").exits(2).stderr.contains("no worker is running"));

    let worker = site.worker("");
    let replay = site.command("replay --distributed").spawn().unwrap();
    site.await_requests(10).await;
    drop(worker);
    let halted = Ran::from(replay.wait_with_output().unwrap()).exits(3).json();
    assert!(halted["halt"]["message"].as_str().unwrap().contains("no worker is running"));
    assert_eq!(site.postgres.queued_text(), "");
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn a_migrated_state_pays_for_nothing_again() {
    let site = Site::new(Duration::ZERO, "").await;
    let before = site.alone("replay");
    let paid = site.paid().await;
    let migrate = format!("migrate --to {}", site.postgres.0);
    assert_eq!(site.project.json(&migrate)["replies"], paid.0);
    assert!(site.project.run(&migrate).exits(2).stderr.contains("already holds a state"));

    let _worker = site.worker("");
    let after = site.run("replay --distributed").exits(0).json();
    assert_eq!((&after["run"], findings(&after)), (&before["run"], findings(&before)));
    assert_eq!(site.paid().await, paid);
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn a_migrated_ledger_verifies_and_grows_on_a_distributed_evaluation() {
    let alias = |name| {
        format!(
            "[aliases.{name}]\nmodel = \"mock/big\"\n\
             scorecard = {{ required_facts = 0.8, margin = 0.2, cheaper = true }}\n"
        )
    };
    let site = Site::new(Duration::ZERO, &(alias("first") + &alias("second"))).await;
    let build = |name: &str| {
        let cases = (0..100).map(|number| {
            json!({
                "dataset_item_id": format!("{name}{number}"),
                "task": "answer",
                "tenant_scope": "shared_redacted",
                "input_messages": [{"role": "user", "content": format!("{name} {number}")}],
                "required_facts": ["regex:yes"],
            })
        });
        site.project.write_lines("golden.jsonl", cases);
        format!("dataset build {name} --golden golden.jsonl")
    };
    let evaluate = |name| format!("evaluate {name} --dataset {name} --candidate mock/small");
    let promote = |name, evaluation: &Value| {
        let evaluation = evaluation["evaluation"].as_str().unwrap();
        format!("promote {name} --evaluation {evaluation} --approver ops --canary-share 0.1")
    };
    site.alone(&build("first"));
    let alone = site.alone(&evaluate("first"));
    site.alone(&promote("first", &alone));
    let head = site.alone("audit")["head"].clone();
    let migrated = site.alone(&format!("migrate --to {}", site.postgres.0));
    assert_eq!((&migrated["intact"], &migrated["head"]), (&json!(true), &head));

    let on_server = |arguments: &str| site.run(arguments).exits(0).json();
    let _workers = [site.worker(""), site.worker("")];
    on_server(&build("second"));
    let distributed = on_server(&(evaluate("second") + " --distributed"));
    assert_eq!(site.paid().await.0, 400);
    on_server(&promote("second", &distributed));
    on_server("expand second --approver ops");
    on_server("rollback first --approver ops");
    assert_eq!(on_server("route second")["model"], "mock/small");
    let audit = on_server(&format!("audit --head {}", head.as_str().unwrap()));
    assert_eq!((&audit["intact"], &audit["length"]), (&json!(true), &json!(4)));
}

#[test]
fn a_worker_that_could_do_nothing_says_why() {
    let project = Project::new("[providers.mock]\nbase_url = \"http://127.0.0.1:9/v1\"");
    for (arguments, cause) in [
        ("worker", "--state postgres://"),
        ("replay --distributed", "--state postgres://"),
        ("worker --region eu", "no model to serve"),
        ("worker --region eu --model mock/small", "[providers.mock]"),
        ("worker --model mokc/small", "did you mean `mock`"),
        ("migrate --to postgres://127.0.0.1:9/valite", "the folder to copy"),
    ] {
        let said = project.run(arguments).exits(2).stderr;
        assert!(said.contains(cause), "{arguments}: {said}");
    }
    assert!(!project.path(".valite").exists());
}
