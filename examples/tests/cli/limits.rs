//! The limits on files other than logs.

use std::fs::File;

use crate::support::Project;

#[test]
fn a_file_over_its_limit_is_refused_by_name() {
    let project = Project::new("");
    // It is sparse, and so takes no room.
    File::create(project.path("huge")).unwrap().set_len(1 << 30).unwrap();
    project.write("prices.toml", "captures = ['huge']\nprices.catalogs = ['huge']");
    for (command, megabytes) in [
        ("triage --config huge", 8),
        ("bar freeze b --scores huge", 16),
        ("calibrate --labels huge", 64),
        ("triage --config prices.toml", 64),
        ("dataset build d --golden huge", 256),
    ] {
        let said = project.run(command).exits(2).stderr;
        assert!(said.contains(&format!("huge: it is over the limit of {megabytes} MB")), "{said}");
    }
}

#[test]
fn too_many_scores_or_labels_are_refused() {
    let project = Project::new("");
    project.write("scores", "1\n".repeat(200_000));
    let said = project.run("bar freeze b --scores scores").exits(2).stderr;
    assert!(said.contains("scores: it is over the limit of 100000 runs"), "{said}");

    project.write("labels", format!("id,label\n{}", "valite-1,A\n".repeat(100_001)));
    let said = project.run("calibrate --labels labels").exits(2).stderr;
    assert!(said.contains("labels:100002: it is over the limit of 100000 rows"), "{said}");
}
