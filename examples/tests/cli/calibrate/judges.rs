use std::sync::{
    Arc,
    atomic::{AtomicBool, Ordering::Relaxed},
};

use serde_json::json;
use wiremock::ResponseTemplate;

use super::{
    SETTINGS, Script, answer, calls, configure, fair, fresh, judged_by, prefers_longer, question,
    vote, warning,
};
use crate::support::{self, Server, capture, says, warning_codes};

#[tokio::test]
async fn a_fair_judge_passes_and_a_rerun_pays_nothing() {
    let (project, server) = judged_by(fair).await;
    // Thirty fresh answers, and two votes on each pair and on each of twenty probes.
    let estimate = &project.json("calibrate --dry-run")["estimate"];
    assert_eq!(json!([estimate["calls"], estimate["worst_case"]["calls"]]), json!([130, 230]));
    assert!(server.requests().await.is_empty());

    let result = project.json("calibrate");
    for (key, expected) in [
        ("passed", json!(true)),
        ("underpowered", json!(false)),
        ("pairs", json!(30)),
        ("arm_deviation", json!(0.0)),
        ("swap_agreement", json!(1.0)),
        ("probes", json!({"right": 20, "wrong": 0, "of": 20})),
        ("kappa", json!(null)),
    ] {
        assert_eq!(result[key], expected, "{key}");
    }
    assert_eq!(project.json("calibrate --dry-run")["estimate"]["calls"], 0);
    insta::assert_snapshot!(project.run("calibrate").exits(0).stdout);
    assert_eq!(server.requests().await.len(), 130);
}

#[tokio::test]
async fn an_estimate_counts_a_reused_probe_once() {
    let (project, server) = judged_by(fair).await;
    project.write_lines("calls.jsonl", calls("support", 2));
    let estimated = project.json("calibrate --dry-run")["estimate"]["calls"].take();
    project.run("calibrate").exits(1);
    assert_eq!(estimated, server.requests().await.len());
}

#[tokio::test]
async fn unsound_judges_do_not_pass() {
    let judges: [(Script, _, _); 4] = [
        (|_| vote("A"), "fail", "the order sways it"),
        (|_| vote("TIE"), "fail", "14 probes wrong"),
        (prefers_longer, "fail", "probes wrong"),
        (|_| "Banana.".to_owned(), "inconclusive", "under 10 judged pairs"),
    ];
    for (judge, verdict, reason) in judges {
        let (project, _server) = judged_by(judge).await;
        let result = project.run("calibrate --json").exits(1).json();
        assert_eq!(result["passed"], false);
        assert_eq!(result["results"][0]["verdict"], verdict);
        assert!(result["results"][0]["reason"].as_str().unwrap().ends_with(reason), "{result}");
    }
}

#[tokio::test]
async fn a_taste_for_fresh_answers_fails() {
    let (project, _server) = judged_by(|brief| {
        let captured = |tag| super::block(brief, tag).ends_with("Thanks.");
        match (captured("answer_a"), captured("answer_b")) {
            (true, false) if fair(brief) == vote("TIE") => vote("B"),
            (false, true) if fair(brief) == vote("TIE") => vote("A"),
            _ => fair(brief),
        }
    })
    .await;
    let result = project.run("calibrate --json").exits(1).json();
    assert_eq!((&result["arm_deviation"], &result["probes"]["right"]), (&json!(0.5), &json!(20)));
    assert!(warning_codes(&result).contains(&"arm_biased"));
}

#[tokio::test]
async fn nine_pairs_never_pass_alone_but_may_borrow_the_pooled_verdict() {
    let (project, _server) = judged_by(fair).await;
    project.write_lines("calls.jsonl", calls("rare", 9).chain(calls("support", 40)));
    let alone = project.run("calibrate --json --callsite rare").exits(1).json();
    assert_eq!((&alone["underpowered"], &alone["pairs"]), (&json!(true), &json!(9)));

    let rare = &project.json("calibrate")["results"][1];
    assert_eq!((&rare["callsite"], &rare["verdict"]), (&json!("rare"), &json!("pass")));
    assert_eq!(rare["reason"], "as pooled; under 10 judged pairs");
}

#[tokio::test]
async fn a_failure_stands_until_the_judge_passes() {
    let (project, _server) = judged_by(|brief| match fair(brief) {
        tie if tie == vote("TIE") => vote("A"),
        sound => sound,
    })
    .await;
    project.run("calibrate").exits(1);
    let smaller = project.run("calibrate --json --sample 3").exits(1).json();
    assert_eq!(smaller["results"][1]["reason"], "it failed earlier");
}

#[tokio::test]
async fn a_replay_heeds_the_standing_of_its_judge() {
    let judges: [(Script, _); 2] = [(fair, true), (|_| vote("TIE"), false)];
    for (judge, sound) in judges {
        let (project, server) = judged_by(judge).await;
        configure(&project, &server, "[callsites.support]\ncandidates = [\"mock/other\"]");
        project.write_lines("calls.jsonl", calls("support", 100));
        assert!(warning_codes(&project.json("replay --dry-run")).contains(&"judge_uncalibrated"));
        project.run("calibrate");
        let replay = project.json("replay");
        assert_eq!(replay["results"][0]["verdict"] == "screened_in", sound, "{replay}");
    }
}

#[tokio::test]
async fn anchors_secrets_and_other_tenants_answers_are_never_sent() {
    let (project, server) = judged_by(|_| vote("TIE")).await;
    let policies = "[callsites.own_judge]\nanchor = true\n[tenants.\"*\"]\nconsent = true";
    configure(&project, &server, policies);
    let mut logs = vec![capture("own_judge", "ANCHORED 1", &answer(1))];
    for order in 0..20 {
        let tenant = ["TENANT-A", "TENANT-B"][order as usize % 2];
        let text = format!("{} {tenant}, jo@shop.example", answer(order));
        logs.push(capture("support", &question(order), &text));
        logs.last_mut().unwrap()["tenant"] = tenant.into();
    }
    project.write_lines("calls.jsonl", logs);
    assert_eq!(project.run("calibrate --json").json()["probes"]["wrong"], 14);
    for request in server.requests().await.iter().map(ToString::to_string) {
        assert!(!request.contains("ANCHORED") && !request.contains("jo@shop"), "{request}");
        assert!(!(request.contains("TENANT-A") && request.contains("TENANT-B")), "{request}");
    }
}

#[tokio::test]
async fn the_budget_stops_it_and_the_same_command_resumes() {
    let (project, server) = judged_by(fair).await;
    let poor = SETTINGS.replace("[replay]", "[replay]\nbudget_usd = 0.01");
    project.configure(&(server.section() + &poor));
    let stopped = project.run("calibrate --json").exits(3).json();
    assert_eq!((&stopped["passed"], &stopped["complete"]), (&json!(false), &json!(false)));
    configure(&project, &server, "");
    assert_eq!(project.json("calibrate")["calibration"], stopped["calibration"]);
    assert_eq!(server.requests().await.len(), 130);
}

#[cfg(unix)]
#[tokio::test]
async fn ctrl_c_ends_it_without_waiting_for_a_silent_judge() {
    use std::{process::Command, time::Duration};

    let (project, _) = judged_by(fair).await;
    let server = Server::start(|_| says("").set_delay(Duration::from_secs(200))).await;
    configure(&project, &server, "");
    let mut child = project.command("calibrate --json").spawn().unwrap();
    while server.requests().await.is_empty() {
        assert!(child.try_wait().unwrap().is_none());
        tokio::time::sleep(Duration::from_millis(10)).await;
    }
    Command::new("sh").args(["-c", "kill -INT $0", &child.id().to_string()]).status().unwrap();
    let result = support::Ran::from(child.wait_with_output().unwrap()).exits(3).json();
    assert_eq!(json!([result["halt"]["cause"], result["passed"]]), json!(["interrupted", false]));
}

#[tokio::test]
async fn a_spent_quota_is_no_verdict() {
    let (project, _) = judged_by(fair).await;
    let down = Arc::new(AtomicBool::new(true));
    let is_down = Arc::clone(&down);
    let server = Server::start(move |body| match body["model"].as_str() {
        Some("judge") if is_down.load(Relaxed) => ResponseTemplate::new(429)
            .set_body_json(json!({"error": {"code": "insufficient_quota", "message": "no"}})),
        Some("judge") => says(&fair(support::question(body))),
        _ => says(&fresh(support::question(body))),
    })
    .await;
    configure(&project, &server, "");
    project.run("calibrate").exits(3);
    down.store(false, Relaxed);
    project.run("calibrate").exits(0);
}

#[tokio::test]
async fn a_related_or_unknown_judge_is_warned_of() {
    let (project, server) = judged_by(fair).await;
    for (judge, incumbent, expected) in [
        ("mock/gpt-5", "mock/openai/gpt-4o", Some("judge_same_family")),
        ("mock/big", "mock/big", Some("judge_same_family")),
        ("mock/judge", "mock/gpt-4o", Some("judge_family_unknown")),
        ("mock/gemini-2.5-pro", "mock/gpt-4o", None),
    ] {
        let settings = format!("[replay]\njudge = {judge:?}\nincumbent = {incumbent:?}");
        project.configure(&(server.section() + &settings));
        let result = project.json("calibrate --dry-run");
        assert_eq!(warning_codes(&result).into_iter().find(|it| it.contains("family")), expected);
    }
}

#[tokio::test]
async fn what_is_missing_is_named_and_a_garbled_reply_is_shown() {
    let (project, server) = judged_by(|_| "Banana.".to_owned()).await;
    assert!(warning(&project.run("calibrate --json").json(), "unanswered").contains("Banana."));
    assert!(project.run("calibrate --rubric helpful").exits(2).stderr.contains("--labels"));
    assert!(project.run("calibrate --rubric helpfull").exits(2).stderr.contains("`helpful`?"));
    for (key, other) in [("judge", "incumbent"), ("incumbent", "judge")] {
        project.configure(&format!("{}[replay]\n{other} = \"mock/big\"", server.section()));
        assert!(project.run("calibrate").exits(2).stderr.contains(&format!("set `{key}`")));
    }
}
