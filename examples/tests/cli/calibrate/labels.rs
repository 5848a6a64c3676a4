use std::{collections::HashMap, fs};

use serde_json::{Value, json};

use super::{
    Script, answer, block, configure, fair, judged_by, prefers_longer, question, vote, warning,
};
use crate::support::warning_codes;

/// The good answer is in turn first and second, and in turn the longer and the shorter.
fn pairs(count: u32) -> impl Iterator<Item = Value> {
    (0..count).map(|order| {
        let poor = if order % 4 < 2 { "No".to_owned() } else { "No, ".repeat(40) };
        let (a, b, label) =
            if order % 2 == 0 { (answer(order), poor, "A") } else { (poor, answer(order), "B") };
        json!({"prompt": question(order), "answer_a": a, "answer_b": b, "label": label})
    })
}

#[tokio::test]
async fn labels_give_a_kappa_that_a_later_calibration_keeps() {
    let (project, _server) = judged_by(fair).await;
    project.write_lines("labels.jsonl", pairs(32));
    assert_eq!(project.json("calibrate --labels labels.jsonl")["kappa"], 1.0);
    insta::assert_snapshot!(project.run("calibrate --labels labels.jsonl").stdout);

    let later = project.json("calibrate");
    assert_eq!(later["kappa"], Value::Null);
    assert!(warning(&later, "earlier_kappa").contains("1.00 on 32"));
}

#[tokio::test]
async fn labels_expose_a_taste_for_length_or_position() {
    let judges: [(Script, _); 2] =
        [(prefers_longer, "verbosity_preference"), (|_| vote("A"), "position_bias")];
    for (judge, bias) in judges {
        let (project, _server) = judged_by(judge).await;
        project.write_lines("labels.jsonl", pairs(32));
        let result = project.run("calibrate --json --labels labels.jsonl").exits(1).json();
        assert_eq!(
            (&result["kappa"], &result["labels"][bias]["estimate"]),
            (&json!(0.0), &json!(1.0))
        );
        assert!(warning_codes(&result).contains(&bias));
    }
}

#[tokio::test]
async fn brought_text_is_redacted_and_only_distinct_permitted_rows_count() {
    let (project, server) = judged_by(|_| vote("TIE")).await;
    configure(&project, &server, "[callsites.support]\nanchor = true");
    project.write(
        "labels.csv",
        "Our labels\r\n\r\nInput;Output 1;Output 2;Label;Callsite;Tenant\r\n\
         Mail jo@shop.example;\"Sent;\r\nto jo@shop.example\";No;1,0;;\r\n\
         Hello;Hi;Go;bad;;\r\nHello;Hi;Go;BAD;;\r\n;;;;;\r\nBye;Bye;Go;a;;\r\nBye;Bye;Go;2E+00;;\r\n\
         Same;x;x;tie;;\r\nLater;x;y;;;\r\nHELD;x;y;A;support;\r\nHELD;x;y;A;;acme\r\n",
    );
    let result = project.run("calibrate --json --labels labels.csv").exits(1).json();
    assert_eq!(
        (&result["labels"]["compared"], &result["labels"]["missed_bad"]),
        (&json!(2), &json!(1))
    );
    insta::assert_snapshot!(warning(&result, "labels_left_out"));
    let sent = json!(server.requests().await).to_string();
    assert!(sent.contains("Sent;") && !sent.contains("jo@shop") && !sent.contains("HELD"));
}

#[tokio::test]
async fn a_labels_time_may_be_spelt_as_a_spreadsheet_does() {
    let (project, server) = judged_by(|_| vote("TIE")).await;
    configure(&project, &server, "[tenants.acme]\nconsent = true\nretention_days = 36500");
    project.write(
        "labels.csv",
        "Prompt;A;B;Label;Tenant;Time\nHi;x;y;A;acme;21.12.2025 14:30\nOld;x;y;A;acme;21.12.1900\n",
    );
    let result = project.run("calibrate --json --labels labels.csv").exits(1).json();
    assert_eq!(result["labels"]["compared"], 1);
}

#[tokio::test]
async fn a_bad_file_is_refused_with_its_line_before_anything_is_sent() {
    let (project, server) = judged_by(fair).await;
    let mut errors = String::new();
    for text in [
        "",
        "prompt,a,b,label\nHi,x,y,\n",
        "prompt,a,b,label\r\n\"Hi\r\nthere\",x,y,A\r\n\r\nHi,x,y,0\r\n",
        "prompt,a,b,label\nHi, you,x,y,A\n",
        "label,prompt,a,b\nA,Hi,x,\"y\nB,Ho,x,y\n",
        "prompt,a,b,label,tenant_id,time\nHi,x,y,A,acme,01/02/2026\n",
        "prompt,a,label\nHi,x,A\n",
        "prompt,input,a,b,label\nHi,Ho,x,y,A\n",
        "prompt,answer,label\nHi,x,pass\n",
        "id,label\nvalite-0123456789abcdef,A\n",
        "{\"prompt\": \"Hi\", \"a\": \"x\", \"b\": \"y\", \"label\": 1}\n{\"prompt\": \n",
        "[\n{\"prompt\": \"Hi\", \"a\": \"x\", \"b\": \"y\", \"label\": 1},\n7\n]",
        "PK\u{3}\u{4}",
    ] {
        project.write("labels", text);
        errors += &project.run("calibrate --labels labels").exits(2).stderr;
    }
    insta::assert_snapshot!(errors);
    assert!(server.requests().await.is_empty());
}

#[tokio::test]
async fn a_rubric_passes_only_by_agreeing_with_enough_labels() {
    let lenient: Script = |_| r#"{"answers": 5}"#.to_owned();
    for (judge, count, verdict, missed) in
        [(lenient, 30, "fail", 15), (fair, 29, "inconclusive", 0), (fair, 30, "pass", 0)]
    {
        let (project, _server) = judged_by(judge).await;
        let single = |pair: Value| json!({"prompt": pair["prompt"], "answer": pair["answer_a"], "label": pair["label"] == "A"});
        project.write_lines("labels.jsonl", pairs(count).map(single));
        let ran = project.run("calibrate --json --rubric helpful --labels labels.jsonl");
        let result = &ran.exits((verdict != "pass").into()).json()["results"][0];
        assert_eq!((&result["judge"], &result["verdict"]), (&json!("helpful"), &json!(verdict)));
        assert_eq!(result["labels"]["missed_bad"], missed);
    }
}

#[tokio::test]
async fn a_rubric_that_failed_screens_nothing_in() {
    let (project, server) = judged_by(|_| r#"{"answers": 5}"#.to_owned()).await;
    let label =
        |order: u32| json!({"prompt": question(order), "answer": "No", "label": order < 15});
    project.write_lines("labels.jsonl", (0..30).map(label));
    let replay = |graders: &str| {
        let method = "candidates = ['mock/small']\njudge = false\nmargin = 0.3";
        configure(
            &project,
            &server,
            &format!("[callsites.support]\n{method}\ngraders = {graders}"),
        );
        project.json("replay")
    };
    let before = replay("['helpful']");
    assert_eq!(before["results"][0]["verdict"], "screened_in");
    assert!(warning(&before, "judge_uncalibrated").contains("--rubric"));

    project.run("calibrate --rubric helpful --labels labels.jsonl").exits(1);
    for graders in ["['helpful']", "[{ all = ['nonempty', 'helpful'] }]"] {
        let after = replay(graders);
        assert_eq!(after["results"][0]["verdict"], "inconclusive", "{graders}");
        assert!(warning(&after, "judge_failed_calibration").contains("`helpful`"));
    }
}

const LLMBAR: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../shared/data/stats/llmbar");

fn llmbar(name: &str) -> Vec<Value> {
    let text = fs::read_to_string(format!("{LLMBAR}/{name}.jsonl")).unwrap();
    text.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

/// The pairs, their labels and the votes are those of LLMBar (Zeng et al., ICLR 2024).
#[tokio::test]
#[ignore = "needs ../shared"]
async fn recorded_votes_reproduce_the_published_figures() {
    let is_gpt4 = |row: &Value| row["judge"] == "GPT-4/Vanilla";
    let pairs = llmbar("pairs");
    let mut recorded = HashMap::new();
    for votes in llmbar("votes").into_iter().filter(is_gpt4) {
        let pair = pairs.iter().find(|pair| pair["id"] == votes["pair"]).unwrap();
        for (order, first, second) in [("forward", 1, 2), ("swapped", 2, 1)] {
            let shown = ["input".to_owned(), format!("output_{first}"), format!("output_{second}")];
            let reply = votes[order].as_u64().map(|it| vote(if it == first { "A" } else { "B" }));
            recorded.insert(shown.map(|key| pair[key].as_str().unwrap().to_owned()), reply);
        }
    }
    let (project, server) = judged_by(move |brief| {
        let shown = ["user", "answer_a", "answer_b"].map(|tag| block(brief, tag).to_owned());
        recorded[&shown].clone().unwrap_or_default()
    })
    .await;
    configure(&project, &server, "[privacy]\nredact = false\n[callsites.support]\njudge = false");
    let measure = |subset: Option<&Value>| {
        let chosen = pairs.iter().filter(|pair| subset.is_none_or(|it| pair["subset"] == *it));
        project.write_lines("labels.jsonl", chosen.cloned());
        project.run("calibrate --json --labels labels.jsonl").exits(1).json()["labels"].take()
    };
    let assert_near = |ours: &Value, scale: f64, theirs: &Value| {
        let gap = ours.as_f64().unwrap() * scale - theirs.as_f64().unwrap();
        assert!(gap.abs() < 1e-4, "{ours} against {theirs}");
    };
    let published: Vec<_> = llmbar("published").into_iter().filter(is_gpt4).collect();
    assert_eq!(published.len(), 5);
    for row in published {
        let ours = measure(Some(&row["subset"]));
        assert_eq!(ours["compared"], row["n"], "{row}");
        assert_near(&ours["vote_accuracy"], 100.0, &row["accuracy"]);
        assert_near(&ours["swap_agreement"], 100.0, &row["agreement"]);
    }
    let (ours, row) = (measure(None), llmbar("agreement").into_iter().find(is_gpt4).unwrap());
    assert_near(&ours["kappa"]["estimate"], 1.0, &row["kappa"]);
    assert_near(&ours["verbosity_preference"]["estimate"], 1.0, &row["verbosity"]);
}
