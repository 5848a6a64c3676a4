//! Scores from the user's own command.

use std::{fs, process::Command, thread, time::Duration};

use serde_json::json;

use super::{assert_near, frozen};
use crate::support::{Project, Ran, warning_codes};

/// Writes `eval.sh`, which notes each run in the file `log` before it does `body`.
fn script(project: &Project, body: &str) {
    project.write("eval.sh", format!("echo \"$VALITE_ARM $VALITE_RUN\" >> log\n{body}\n"));
}

fn command(project: &Project, arguments: &str) -> Command {
    let mut command = project.command(arguments);
    command.args(["--json", "--command", "sh eval.sh"]);
    command
}

fn run(project: &Project, arguments: &str) -> Ran {
    command(project, arguments).output().unwrap().into()
}

fn read(project: &Project, name: &str) -> String {
    fs::read_to_string(project.path(name)).unwrap_or_default()
}

/// Starts a child that never ends, and notes its process id in the file `stuck`.
const HANG: &str = "{ sleep 600 & echo $! > stuck; wait; }";

fn until(holds: impl Fn() -> bool) {
    let waits = (0..3000).map(|_| thread::sleep(Duration::from_millis(20)));
    assert!(waits.into_iter().any(|()| holds()));
}

fn until_the_stuck_child_has_ended(project: &Project) {
    let id = read(project, "stuck");
    assert!(id.ends_with('\n'));
    until(|| {
        let state = Command::new("ps").args(["-o", "stat=", "-p", id.trim()]).output().unwrap();
        state.stdout.trim_ascii().first().is_none_or(|state| *state == b'Z')
    });
}

/// Runs until the script hangs, and then interrupts.
fn interrupt(project: &Project, arguments: &str) -> Ran {
    let child = command(project, arguments).spawn().unwrap();
    until(|| read(project, "stuck").ends_with('\n'));
    let id = child.id().to_string();
    assert!(Command::new("sh").args(["-c", "kill -INT $0", &id]).status().unwrap().success());
    let ran = Ran::from(child.wait_with_output().unwrap());
    until_the_stuck_child_has_ended(project);
    ran
}

#[test]
fn a_command_is_run_twenty_times_and_told_what_to_measure() {
    let project = Project::new(
        "[providers.mock]\nbase_url = \"http://127.0.0.1:1/v1\"\n[aliases.fast]\nmodel = \"mock/big\"",
    );
    script(&project, "cp \"$VALITE_ROUTES\" routes\nseq 50000\necho 0.8$((VALITE_RUN % 5))\necho");
    let routes = || serde_json::from_str::<serde_json::Value>(&read(&project, "routes")).unwrap();
    let bar = run(&project, "bar freeze success").exits(0).json();
    assert_eq!(json!([bar["runs"], routes()["routes"]]), json!([20, {}]));
    assert_near(&bar["mean"], 0.82);

    run(&project, "bar check success --alias fast --candidate mock/small").exits(0);
    assert_eq!(routes()["routes"], json!({"fast": "mock/small"}));
    let log = read(&project, "log");
    let log: Vec<_> = log.lines().collect();
    assert_eq!([log[0], log[19], log[20]], ["baseline 1", "baseline 20", "candidate 1"]);
}

#[test]
fn a_run_that_crashes_hangs_or_prints_no_number_cannot_help_a_pass() {
    let project = frozen("");
    let faults = format!(
        "1) echo 0.99; echo private >&2; exit 7;; 2) {HANG};; 3) echo done;; 4) echo NaN;;"
    );
    script(&project, &format!("case $VALITE_RUN in {faults} *) echo 0.9;; esac"));
    let check = run(&project, "bar check success --timeout 3").exits(1).json();
    until_the_stuck_child_has_ended(&project);
    assert_eq!(json!([check["verdict"], check["runs"]]), json!(["inconclusive", 16]));
    assert_near(&check["difference"], 0.1);
    assert_eq!(
        check["incomplete"],
        json!([
            {"run": 1, "reason": "failed (exit status: 7)"},
            {"run": 2, "reason": "was ended at its time limit of 3s"},
            {"run": 3, "reason": "printed no finite number as its last line"},
            {"run": 4, "reason": "printed no finite number as its last line"},
        ])
    );
    assert!(check["warnings"].to_string().contains("private"));
    assert!(!project.json("bar history success").to_string().contains("private"));
}

#[test]
fn finished_runs_survive_an_interruption_and_serve_one_check_only() {
    let project = frozen("");
    script(&project, &format!("[ $VALITE_RUN = 4 -a ! -e stuck ] && {HANG}\necho 0.9"));
    let stopped = interrupt(&project, "bar check success --runs 6").exits(3).json();
    assert_eq!(json!([stopped["verdict"], stopped["runs"]]), json!(["inconclusive", 3]));

    let resumed = run(&project, "bar check success --runs 6").exits(0).json();
    assert_eq!(json!([resumed["check"], resumed["earlier_checks"]]), json!([stopped["check"], 0]));
    assert_eq!(read(&project, "log").lines().count(), 4 + 3);
    assert_eq!(run(&project, "bar check success --runs 6").exits(0).json()["earlier_checks"], 1);
    assert_eq!(read(&project, "log").lines().count(), 4 + 3 + 6);
}

#[test]
fn an_abandoned_check_is_counted_and_never_taken_up_after_another() {
    let project = frozen("");
    script(&project, &format!("[ $VALITE_RUN = 4 -a ! -e stuck ] && {HANG}\necho 0.9"));
    interrupt(&project, "bar check success --runs 6").exits(3);
    assert_eq!(run(&project, "bar check success --runs 5").exits(0).json()["earlier_checks"], 1);
    assert_eq!(run(&project, "bar check success --runs 6").exits(0).json()["earlier_checks"], 2);
    assert_eq!(read(&project, "log").lines().count(), 4 + 5 + 6);
}

#[test]
fn freezing_resumes_too_but_not_after_a_refusal() {
    let project = Project::new("");
    script(
        &project,
        &format!("[ -e ready ] || exit 1\n[ $VALITE_RUN = 3 -a ! -e stuck ] && {HANG}\necho 1"),
    );
    run(&project, "bar freeze success --runs 4").exits(2);
    assert_eq!(read(&project, "log"), "");
    run(&project, "bar freeze success --runs 5").exits(2);
    project.write("ready", "");
    interrupt(&project, "bar freeze success --runs 5").exits(3);
    let bar = run(&project, "bar freeze success --runs 5").exits(0).json();
    assert_eq!((&bar["runs"], warning_codes(&bar)), (&json!(5), vec!["saturated"]));
    assert_eq!(read(&project, "log").lines().count(), 5 + 3 + 3);
}

#[test]
fn a_key_on_the_command_line_stays_out_of_the_record() {
    let key = format!("sk-proj-{}", "a1B2c3D4".repeat(6));
    let project = Project::new("");
    let mut freeze = project.command("bar freeze success --runs 5 --json --command");
    let bar =
        Ran::from(freeze.arg(format!("API_KEY={key} echo 1")).output().unwrap()).exits(0).json();
    assert!(bar["source"]["name"].as_str().unwrap().ends_with("echo 1"));
    assert!(!project.json("bar history success").to_string().contains(&key));
}
