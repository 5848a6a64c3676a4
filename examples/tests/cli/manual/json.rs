use serde_json::Value;

use super::page::Page;
use crate::{
    replay::{calls, project},
    support::Server,
};

const SETTINGS: &str = r#"incumbent = "mock/big"
[callsites.judged]
judge = "mock/big"
[aliases.fast]
model = "mock/big"
scorecard.compliance = 0.9
"#;

/// `ID` is the evaluation's, and `RUN` the replay's. Each line starts as its row does.
const COMMANDS: [&str; 23] = [
    "init calls.jsonl --print --catalog prices.json",
    "calls",
    "triage",
    "replay --dry-run",
    "replay",
    "demo",
    "rescore RUN",
    "compare RUN RUN",
    "report RUN --out report.html",
    "runs",
    "calibrate",
    "bar freeze success --scores scores",
    "bar check success --scores scores",
    "bar history success",
    "dataset build d --production 60 --callsite a",
    "dataset list",
    "evaluate fast --dataset d --candidate mock/small",
    "promote fast --evaluation ID --approver dana --canary-share 0.1",
    "route fast",
    "expand fast --approver dana",
    "rollback fast --approver dana",
    "audit",
    "purge",
];

#[tokio::test]
async fn each_command_prints_the_fields_that_the_reference_lists() {
    let server = Server::answering(|_, _| "yes".into()).await;
    let project = project(&server, SETTINGS, calls("a", 60).chain(calls("judged", 5)));
    project.write("scores", "0.78\n0.80\n0.82\n".repeat(7));
    let price = r#"{"big": {"input_cost_per_token": 1e-5, "output_cost_per_token": 3e-5}}"#;
    project.write("prices.json", price);
    let rows = Page::read("docs/commands.md").rows();

    let (mut run, mut evaluation) = (String::new(), String::new());
    for command in COMMANDS {
        let command = command.replace("RUN", &run).replace("ID", &evaluation);
        let ran = project.run(&format!("{command} --json"));
        let result = ran.lines().into_iter().next().unwrap_or_else(|| panic!("{ran:?}"));
        let row = rows.iter().find(|row| row.cells[0].iter().any(|it| command.starts_with(it)));
        for field in &row.unwrap_or_else(|| panic!("no row for {command}")).cells[1] {
            assert!(result.get(field).is_some(), "{command} prints no `{field}`: {result}");
        }
        match (&*command, &result["run"], &result["evaluation"]) {
            ("replay", Value::String(id), _) => run.clone_from(id),
            (_, _, Value::String(id)) => evaluation.clone_from(id),
            _ => {}
        }
    }
}
