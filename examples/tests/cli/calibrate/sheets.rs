use std::fs;

use super::{configure, fair, judged_by, warning};
use crate::support::Project;

const CANDIDATE: &str = "[callsites.support]\ncandidates = [\"mock/small\"]\n";

/// The rows of a sheet whose cells hold no quotes or line breaks.
fn rows(project: &Project) -> Vec<Vec<String>> {
    let text = fs::read_to_string(project.path("sheet.csv")).unwrap();
    let cells = |line: &str| line.split('"').skip(1).step_by(2).map(str::to_owned).collect();
    text.strip_prefix('\u{feff}').unwrap().lines().skip(1).map(cells).collect()
}

/// Saves the labels as a spreadsheet might: in another order, with semicolons, and the text spoiled.
fn fill_in(project: &Project, labels: [&str; 2]) {
    let mut saved = b"ID;Label;Answer\r\n".to_vec();
    for row in rows(project).iter().rev() {
        let label = labels[usize::from(!row[4].starts_with("Order"))];
        saved.extend([format!("{};{label};caf", row[0]).as_bytes(), b"\xe9\r\n"].concat());
    }
    project.write("filled.csv", saved);
}

#[tokio::test]
async fn a_sheet_of_pairs_is_blind_and_inert_and_comes_back() {
    let (project, server) = judged_by(fair).await;
    configure(&project, &server, CANDIDATE);
    assert_eq!(
        project.json("calibrate --export-sheet sheet.csv --dry-run")["estimate"]["calls"],
        40
    );
    assert_eq!(project.json("calibrate --export-sheet sheet.csv")["rows"], 40);
    let rows = rows(&project);
    let candidate_first = rows.iter().filter(|row| row[4].starts_with("'=SUM(")).count();
    assert!((10..=30).contains(&candidate_first));
    assert!(rows.concat().iter().all(|cell| !cell.starts_with('=') && !cell.contains("mock/")));
    assert!(project.run("calibrate --export-sheet sheet.csv").exits(2).stderr.contains("exists"));

    fill_in(&project, ["a", " B "]);
    let result = project.json("calibrate --labels filled.csv");
    assert!(result["kappa"] == 1.0 && result["results"][1]["labels"]["compared"] == 40, "{result}");
    assert!(!server.requests().await.iter().any(|request| request.to_string().contains("'=")));

    configure(&project, &server, "[callsites.support]\nanchor = true");
    assert!(project.run("calibrate --labels filled.csv").exits(2).stderr.contains("40 (anchor)"));
}

#[tokio::test]
async fn a_sheet_for_a_rubric_comes_back() {
    let (project, server) = judged_by(fair).await;
    configure(&project, &server, CANDIDATE);
    project.json("calibrate --rubric helpful --export-sheet sheet.csv");
    assert_eq!(rows(&project)[0][2], "answers, at least 3 of 5: Answers the question.");
    fill_in(&project, ["Pass", "FAIL"]);
    assert_eq!(project.json("calibrate --rubric helpful --labels filled.csv")["kappa"], 1.0);
    assert!(project.run("calibrate --labels filled.csv").exits(2).stderr.contains("--rubric"));
}

#[tokio::test]
async fn a_short_sheet_says_so() {
    let (project, _server) = judged_by(fair).await;
    let sheet = project.json("calibrate --export-sheet sheet.csv --sample 5");
    assert!(sheet["rows"] == 5 && warning(&sheet, "few_labels").contains("30"));
}
