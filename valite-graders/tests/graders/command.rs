use std::{fs, os::unix::fs::PermissionsExt, path::Path, sync::Arc, time::Duration};

use futures_util::future::join_all;
use tempfile::TempDir;
use valite_core::{Message, Prompt, Role};
use valite_graders::{Case, Command, Grader, GraderFactory, Graders};

use crate::{grade, spec};

/// A grader that notes each start, and runs `each` for every `$line`.
fn script(each: &str) -> (TempDir, Arc<dyn Grader>) {
    let base = tempfile::tempdir().unwrap();
    let text = format!("echo >>starts\nwhile read -r line; do\n{each}\ndone\n");
    fs::write(base.path().join("grade.sh"), text).unwrap();
    let graders = Graders::new([].into(), base.path()).unwrap();
    (base, graders.build(&"command:sh grade.sh".into()).unwrap())
}

fn starts(base: &TempDir) -> usize {
    fs::read(base.path().join("starts")).unwrap_or_default().len()
}

async fn error(grader: &dyn Grader, answer: &str) -> String {
    grade(grader, answer).await.unwrap_err().to_string()
}

#[tokio::test]
async fn one_process_scores_every_answer_in_step() {
    let (base, grader) = script(
        r#"printf '%09000d' 0 >&2
        case $line in *good*) echo 1;; *) echo '{"score": 0, "reason": "poor"}';; esac"#,
    );
    assert_eq!(starts(&base), 0);
    let answers = ["good", "bad\n$(touch ran)", "bad"].repeat(20);
    let results = join_all(answers.iter().map(|answer| grade(&*grader, *answer))).await;
    for (answer, grade) in answers.iter().zip(results) {
        assert_eq!(grade.unwrap().reason(), (*answer != "good").then_some("poor"));
    }
    assert_eq!(starts(&base), 1);
    assert!(!base.path().join("ran").exists());
}

#[tokio::test]
async fn the_program_reads_the_conversation_and_the_answer() {
    let (base, grader) = script(r#"printf %s "$line" >item; echo 0.5"#);
    let prompt = Prompt::new([Message::new(Role::User, "Hi")]);
    grader.grade(&Case::new(&prompt, &"Hello".into())).await.unwrap();
    insta::assert_snapshot!(fs::read_to_string(base.path().join("item")).unwrap(), @r#"{"id":1,"messages":[{"role":"user","text":"Hi"}],"output":{"text":"Hello","tool_calls":[],"finish":"stop"},"reference":null,"tenant":null}"#);
}

#[tokio::test]
async fn a_failure_costs_one_item_and_shows_stderr() {
    let (_base, grader) = script(
        r#"case $line in
        *crash*) echo 'no such key' >&2; exit 3;;
        *twice*) printf '1\n0\n';;
        *stale*) echo '{"id": 0, "score": 1}';;
        *undefined*) echo NaN;;
        *high*) echo 7;;
        *) echo 1;;
        esac"#,
    );
    for (answer, expected) in [
        ("crash", "(exit status: 3); its stderr: no such key"),
        ("twice", "out of step"),
        ("stale", "out of step"),
        ("undefined", "\"NaN\", which is not a score"),
        ("high", "\"7\", which is not a score"),
    ] {
        let message = error(&*grader, answer).await;
        assert!(message.contains(expected), "{message}");
        assert!(grade(&*grader, "fine").await.unwrap().passed());
    }
}

#[tokio::test]
async fn an_abandoned_items_score_does_not_reach_the_next() {
    let (base, grader) = script("case $line in *slow*) sleep 0.3; echo 0;; *) echo 1;; esac");
    tokio::time::timeout(Duration::from_millis(50), grade(&*grader, "slow")).await.ok();
    assert!(grade(&*grader, "quick").await.unwrap().passed());
    assert_eq!(starts(&base), 1);
}

#[tokio::test]
async fn a_program_may_exit_after_each_answer() {
    let (base, grader) = script("echo 1; exit");
    for _ in 0..4 {
        assert!(grade(&*grader, "a").await.unwrap().passed());
    }
    assert_eq!(starts(&base), 4);
}

#[tokio::test]
async fn a_hang_ends_the_program_and_its_children() {
    let base = tempfile::tempdir().unwrap();
    let line = "echo >>starts; (sleep 1; touch survived) & sleep 600";
    let grader = Command::new(line, base.path(), Duration::from_millis(300)).unwrap();
    for _ in 0..4 {
        assert!(error(&grader, "a").await.contains("gave no score in 300ms"));
    }
    tokio::time::sleep(Duration::from_millis(1200)).await;
    assert!(!base.path().join("survived").exists());
    assert!(starts(&base) <= 2, "a program that never answers is given up on");
}

#[tokio::test]
async fn a_missing_program_is_an_error_even_when_negated() {
    let grader =
        Graders::default().build(&spec(r#"{ not = "command:./no-such-grader" }"#)).unwrap();
    assert!(error(&*grader, "a").await.contains("not found"));
}

#[tokio::test]
async fn a_script_in_the_base_runs_by_its_bare_name_and_sets_the_version() {
    let base = tempfile::tempdir().unwrap();
    let command = |base: &Path, score| {
        let path = base.join("my grader");
        fs::write(&path, format!("#!/bin/sh\nwhile read -r _; do echo {score}; done\n")).unwrap();
        fs::set_permissions(&path, fs::Permissions::from_mode(0o700)).unwrap();
        Command::new("my grader", base, Command::DEFAULT_TIMEOUT).unwrap()
    };
    let (before, after) = (command(base.path(), 0), command(base.path(), 1));
    assert_ne!(before.version(), after.version());
    assert!(grade(&after, "a").await.unwrap().passed());
}
