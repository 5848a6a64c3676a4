//! Judges and rubrics.

use std::sync::Arc;

use serde_json::json;
use valite_core::{Engine, calibration::Standing, evidence::Outcome, scorecard::EvaluationRequest};
use valite_examples::{Config, Setup};
use valite_providers::store::SqlStore;
use valite_stats::Verdict;

use super::*;

const JUDGED: &str = "compliance = 0.8\nmargin = 0.2\n[replay]\njudge = \"mock/judge\"";
const CURT: &str = r#"{"summary": "refund requested", "tone": "CURT"}"#;

/// `small` breaks the first five tickets, and is curt below `curt`, which the judge dislikes.
async fn judged(scorecard: &str, curt: usize) -> Desk {
    let server = Server::start(move |body| match body["model"].as_str().unwrap() {
        "big" => says(r#"{"summary": "refund requested", "tone": "KIND"}"#),
        "small" => says(match ticket(body) {
            0..5 => "BROKEN",
            number if number < curt => CURT,
            _ => GOOD,
        }),
        _ => {
            let text = question(body);
            let verdict = match text.find("CURT") {
                Some(at) if Some(at) < text.find("KIND") => "B",
                Some(_) => "A",
                None => "TIE",
            };
            let scores = json!({"tone": if verdict == "TIE" { 5 } else { 1 }});
            says(
                &json!({"reason": "by its tone", "verdict": verdict, "scores": scores}).to_string(),
            )
        }
    });
    Desk::on(server.await, scorecard).with_cases(cases(100))
}

impl Desk {
    async fn engine(&self) -> Engine {
        let store = SqlStore::open(self.project.path(".valite").to_str().unwrap()).await.unwrap();
        let config = Config::load(&self.project.path("valite.toml")).unwrap();
        Setup::new(config, Arc::new(store)).await.unwrap().engine().unwrap().build().unwrap()
    }

    /// Gives a standing to the judge or rubric that `result` used.
    async fn calibrate(
        &self,
        result: &Value,
        name: &str,
        verdict: Verdict,
        kappa: f64,
        labels: u64,
    ) {
        let version = named(result, "graders", name)["version"].as_str().unwrap();
        let mut standing = Standing::new("test", verdict);
        (standing.kappa, standing.labels) = (Some(kappa), labels);
        self.engine().await.set_standing(name, version, None, &standing).await.unwrap();
    }
}

#[tokio::test]
async fn a_judge_counts_only_with_a_passed_calibration_and_enough_agreement() {
    let desk = judged(JUDGED, 0).await;
    let result = desk.evaluate(1);
    assert_eq!(unpassed(&result), ["margin inconclusive", "min_kappa inconclusive"]);
    assert_eq!(result["summary"]["pairwise"]["judged"], 95);
    let requests = desk.server.requests().await;
    assert!(requests.iter().all(|body| !body.to_string().contains("BROKEN")));

    for (calibration, kappa, labels, verdict) in [
        (Verdict::Pass, 0.9, 29, "inconclusive"),
        (Verdict::Pass, 0.39, 30, "fail"),
        (Verdict::Fail, 0.9, 30, "fail"),
        (Verdict::Inconclusive, 0.9, 30, "inconclusive"),
    ] {
        desk.calibrate(&result, "mock/judge", calibration, kappa, labels).await;
        assert_eq!(gate(&desk.evaluate(1), "min_kappa")["verdict"], verdict);
    }
    desk.calibrate(&result, "mock/judge", Verdict::Pass, 0.4, 30).await;
    assert_eq!(named(&desk.evaluate(0), "graders", "mock/judge")["calibration"]["kappa"], 0.4);
    assert_eq!(desk.calls().await, requests.len());
}

#[tokio::test]
async fn a_judge_blocks_what_the_checks_let_through_and_its_votes_are_kept() {
    let desk = judged(JUDGED, 50).await;
    let result = desk.evaluate(1);
    assert_eq!(gate(&result, "margin")["verdict"], "fail");
    assert_eq!(result["summary"]["pairwise"]["win_rate"], 0.25);

    let (engine, id) = (desk.engine().await, result["evaluation"].as_str().unwrap());
    assert_eq!(json!(engine.evaluation(id).await.unwrap().failed_items), result["failed_items"]);
    assert_eq!(engine.evaluations().await.unwrap().len(), 1);
    let lost = &engine.evidence(id).await.unwrap().items[7];
    assert_eq!((lost.outcome, lost.votes.len()), (Outcome::Loss, 2));
    assert_eq!(lost.candidate.as_ref().unwrap().output.text, CURT);

    let request = EvaluationRequest::new("support", "tickets", "mock/small");
    let embedded = tokio::spawn(async move { engine.evaluate(&request).await }).await.unwrap();
    assert_eq!(embedded.unwrap().id, id);

    desk.configure(&format!("judge = false\n{JUDGED}"));
    assert_eq!(desk.evaluate(0)["summary"]["pairwise"]["judged"], 0);
}

#[tokio::test]
async fn a_judge_that_is_down_ties_nothing() {
    let server = Server::start(|body| match body["model"].as_str().unwrap() {
        "big" => says(GOOD),
        "small" => says(CURT),
        _ => wiremock::ResponseTemplate::new(500),
    });
    let desk = Desk::on(server.await, JUDGED).with_cases(cases(2));
    let result = desk.evaluate(3);
    assert_eq!(result["summary"]["pairwise"]["unanswered"], 2);
    assert_eq!(gate(&result, "margin")["value"], json!(null));
}

#[tokio::test]
async fn a_rubric_sees_only_what_passes_the_checks_and_must_be_calibrated_too() {
    let rubric = "pass_rates = { polite = 0.8 }\n[rubrics.polite]\nmodel = \"mock/judge\"
criteria.tone = { description = \"It is polite.\", minimum = 3 }";
    let desk = judged(&format!("compliance = 0.8\n{rubric}"), 10).await;
    let result = desk.evaluate(1);
    assert_eq!(
        unpassed(&result),
        ["pass_rates.polite inconclusive", "min_kappa.polite inconclusive"]
    );
    assert_eq!(gate(&result, "pass_rates.polite")["items"], 95);
    assert_eq!(result["failed_items"][9], json!({"id": "t009", "faults": ["rubric"]}));

    desk.calibrate(&result, "polite", Verdict::Pass, 0.8, 40).await;
    desk.evaluate(0);
    desk.configure(rubric);
    assert_eq!(unpassed(&desk.evaluate(1)), ["own_metric inconclusive"]);
}
