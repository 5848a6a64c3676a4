use std::os::unix::process::CommandExt;

use rustix::process::{Pid, Signal, kill_process_group};

use super::{
    page::{Page, root},
    shell,
};

/// Names the line that fails. The page waits for the gateway in loops, which this ends.
const WATCH: &str = r#"trap 'echo "failed: $BASH_COMMAND"' ERR
{ sleep 900; kill $$; } &
"#;

#[test]
#[ignore = "needs bash, jq and python3"]
fn the_walkthrough_runs_as_written() {
    let blocks = Page::read("docs/walkthrough.md").blocks();
    let script: String = blocks.iter().filter(|it| it.is_shell()).map(|it| &*it.code).collect();
    assert!(script.contains("valite audit"));
    let scratch = tempfile::tempdir().unwrap();
    let mut bash = shell("bash");
    bash.args(["-euo", "pipefail", "-c", &[WATCH, &script].concat()]);
    bash.env("TMPDIR", scratch.path()).current_dir(root());
    let mut bash = bash.process_group(0).spawn().unwrap();
    let status = bash.wait().unwrap();
    // A failure leaves the provider and the gateway running.
    let _ = kill_process_group(Pid::from_child(&bash), Signal::KILL);
    assert!(status.success());
}
