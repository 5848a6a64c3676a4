//! Scores files, as people save them.

use serde_json::json;

use crate::support::Project;

const CLEAN: &str = "0.8\n0.85\n-0.5\n1\n0.75\n";

#[test]
fn every_clear_spelling_gives_the_same_scores() {
    let project = Project::new("");
    let utf16 = format!("\u{feff}{CLEAN}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let texts = [
        format!("\u{feff}{}", CLEAN.replace('\n', "\r\n\r\n")),
        CLEAN.replace('\n', "\r"),
        CLEAN.replace('.', ",").replace('\n', ";\n"),
        format!("Nightly runs of 2026\n\n# by hand\nscore\n{}", CLEAN.replace('-', "\u{2212}")),
        "[0.8, \"0.85\", -5e-1,\n 1, 0.75]".to_owned(),
        "\"0,8\"\n +0.85 \n-.5\n1.0\n,75".to_owned(),
    ];
    for file in texts.map(String::into_bytes).into_iter().chain([utf16]) {
        project.write("scores.txt", &file);
        let bar = project.json("bar freeze success --scores scores.txt");
        assert_eq!(bar["scores"], json!([0.8, 0.85, -0.5, 1.0, 0.75]), "{file:?}");
    }
}

#[test]
fn what_is_unclear_is_refused_by_its_line() {
    let project = Project::new("");
    for (text, complaint) in [
        (format!("{CLEAN}NaN\n"), "scores.txt:6: `NaN` is not a score"),
        (format!("Error\n{CLEAN}"), "scores.txt:1: `Error` is not a score"),
        (format!("#N/A\n{CLEAN}"), "scores.txt:1: `#N/A` is not a score"),
        (format!("run one: 0.2\n{CLEAN}"), "scores.txt:1: `run one: 0.2` is not a score"),
        (format!("{CLEAN}1e999\n"), "scores.txt:6: `1e999` is not a score"),
        ("[1, 2, 3, null, 5, 6]".to_owned(), "scores.txt, item 4: `null` is not a score"),
        ("85%\n".repeat(5), "scores.txt:1: `85%` could be on a scale"),
        ("1,234\n".repeat(5), "scores.txt:1: `1,234` could hold a decimal comma or thousands"),
        (
            "1,80\n2,85\n3,70\n4,90\n5,80\n".to_owned(),
            "scores.txt:1: `1,80` looks like two columns",
        ),
        ("\n".to_owned(), "scores.txt holds no scores"),
        ("1\n".repeat(100_001), "over the limit of 100000"),
    ] {
        project.write("scores.txt", text);
        let ran = project.run("bar freeze success --scores scores.txt").exits(2);
        assert!(ran.stderr.contains(complaint), "{}", ran.stderr);
    }
}
