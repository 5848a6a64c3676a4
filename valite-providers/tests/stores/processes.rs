//! Real processes on one state folder. Each child is this test binary, running one test as a writer.

use std::{
    env,
    io::{BufRead, BufReader, Read},
    path::Path,
    process::{Child, Command, Stdio},
};

use tempfile::tempdir;
use valite_core::{Store, store::Journal};

use crate::{cents, entry, open};

const FOLDER: &str = "VALITE_TEST_WRITER";
const GROUP: u64 = 20;

fn spawn(test: &str, folder: &Path) -> Child {
    let mut command = Command::new(env::current_exe().unwrap());
    command.args(["--exact", test, "--nocapture"]).env(FOLDER, folder);
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap()
}

/// Starts when its input closes, and prints a line for each committed group.
#[expect(clippy::print_stdout, reason = "the parent reads it")]
async fn write(folder: &Path, groups: u64) {
    std::io::stdin().read_to_end(&mut Vec::new()).unwrap();
    let store = open(folder).await;
    for group in 0..groups {
        let entries: Vec<_> = (group * GROUP..(group + 1) * GROUP).map(entry).collect();
        store.record(&entries).await.unwrap();
        println!("committed");
        if group == 5 {
            store.purge(&[]).await.unwrap();
        }
    }
    store.close().await;
}

#[tokio::test]
async fn processes_that_start_together_all_write() {
    if let Some(folder) = env::var_os(FOLDER) {
        return write(folder.as_ref(), 10).await;
    }
    for _ in 0..10 {
        let parent = tempdir().unwrap();
        let folder = parent.path().join("state");
        let mut children =
            [(); 4].map(|()| spawn("processes::processes_that_start_together_all_write", &folder));
        for child in &mut children {
            drop(child.stdin.take());
        }
        for child in children {
            assert!(child.wait_with_output().unwrap().status.success());
        }
        assert_eq!(open(&folder).await.spent("run").await.unwrap(), cents(4 * 10 * GROUP));
    }
}

#[tokio::test]
async fn a_kill_loses_nothing_that_was_committed() {
    if let Some(folder) = env::var_os(FOLDER) {
        return write(folder.as_ref(), 100_000).await;
    }
    // The sixth group is followed by a purge.
    for wait_for in [1, 6, 30] {
        let folder = tempdir().unwrap();
        let mut child = spawn("processes::a_kill_loses_nothing_that_was_committed", folder.path());
        drop(child.stdin.take());
        let lines = BufReader::new(child.stdout.take().unwrap()).lines().map(Result::unwrap);
        let mut commits = lines.filter(|line| line.ends_with("committed"));
        assert_eq!(commits.by_ref().take(wait_for).count(), wait_for);
        child.kill().unwrap();
        child.wait().unwrap();
        let confirmed = (wait_for + commits.count()) as u64 * GROUP;

        let store = open(folder.path()).await;
        let calls: Vec<_> = (0..confirmed).map(|number| entry(number).call).collect();
        assert_eq!(store.recall(&calls).await.unwrap().len(), calls.len());
        let spent = store.spent("run").await.unwrap();
        assert!([cents(confirmed), cents(confirmed + GROUP)].contains(&spent), "{spent}");
    }
}
