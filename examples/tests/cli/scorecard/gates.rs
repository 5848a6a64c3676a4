//! What passes and what fails.

use serde_json::json;
use wiremock::ResponseTemplate;

use super::*;
use crate::support::{completion, warning_codes};

#[tokio::test]
async fn a_good_candidate_passes_and_a_rerun_pays_nothing() {
    let desk = Desk::new(GATES, cases(100), |_| says(GOOD)).await;
    let forecast = desk.run("--dry-run --json").exits(0).json();
    assert_eq!(forecast["estimate"]["calls"], 200);
    assert_eq!(desk.calls().await, 0);

    let result = desk.evaluate(0);
    assert_eq!((&result["passed"], &result["warnings"]), (&json!(true), &json!([])));
    assert_eq!(result["evaluation"], forecast["evaluation"]);
    assert_eq!(result["gates"].as_array().unwrap().len(), 7);
    assert_eq!(gate(&result, "cheaper")["value"], "0.00013");
    assert_eq!(gate(&result, "cheaper")["threshold"], "0.0013");
    assert_eq!(result["spent_usd"], "0.143");
    assert_eq!(result["allowed_failure_rate"], 0.05);
    assert_eq!(result["dataset"]["prompt_template_versions"], json!(["v7"]));
    assert_eq!(result["coverage"]["shared"], true);
    assert!(!result.to_string().contains("refund"), "the record quotes a case");

    let mut bodies = desk.server.requests().await;
    bodies.retain(|body| ticket(body) == 7);
    for body in &mut bodies {
        body["model"].take();
    }
    assert_eq!(bodies, [bodies[0].clone(), bodies[0].clone()]);

    let again = desk.evaluate(0);
    assert_eq!((&again["evaluation"], &again["gates"]), (&result["evaluation"], &result["gates"]));
    assert_eq!(desk.calls().await, 200);
    assert_eq!(desk.run("--dry-run --json").json()["estimate"]["calls"], 0);
}

#[tokio::test]
async fn breaking_the_schema_12_percent_of_the_time_fails() {
    let desk =
        Desk::new(&GATES.replace("p95_ms = 600000", ""), cases(100), |number| match number {
            0..8 => says(r#"{"text": "refund requested"}"#),
            8..12 => says(&format!("```json\n{GOOD}\n```")),
            _ => says(GOOD),
        })
        .await;
    let result = desk.evaluate(1);
    assert_eq!(unpassed(&result), ["compliance fail", "margin inconclusive"]);
    assert_eq!(gate(&result, "compliance")["value"], 0.88);
    assert_eq!(result["summary"]["candidate"]["repair"]["estimate"], 0.04);
    assert_eq!(result["failed_items"].as_array().unwrap().len(), 12);
    assert_eq!(result["failed_items"][8], json!({"id": "t008", "faults": ["fenced"]}));

    let text = desk.run("").exits(1).stdout.replace(result["evaluation"].as_str().unwrap(), "ID");
    let text = text.replace(result["dataset"]["version"].as_str().unwrap(), "VERSION");
    let untimed =
        text.lines().filter(|line| !line.starts_with("p95") && !line.starts_with("golden"));
    insta::assert_snapshot!(untimed.collect::<Vec<_>>().join("\n"));
}

#[tokio::test]
async fn a_schema_that_a_case_only_names_counts_as_compliance() {
    let broken = r#"{"text": "refund requested"}"#;
    let server = Server::answering(move |model, question| {
        if model == "small" && question == "ticket 3" { broken } else { GOOD }.to_owned()
    });
    let checks = "compliance = 0.95\n[checks]\nbrief = 'schema:{\"required\": [\"summary\"]}'";
    let desk = Desk::on(server.await, checks).with_cases(cases(10).map(|mut case| {
        case["expected_schema"] = "brief".into();
        case
    }));
    let result = desk.evaluate(1);
    assert_eq!(unpassed(&result), ["compliance fail"]);
    assert_eq!(result["failed_items"], json!([{"id": "t003", "faults": ["schema"]}]));
}

#[tokio::test]
async fn a_stream_that_is_answered_whole_is_reported() {
    let server = Server::start(|body| match body["model"].as_str().unwrap() {
        "big" => {
            let choice = json!({"index": 0, "delta": {"content": GOOD}, "finish_reason": "stop"});
            let events = format!("data: {}\n\ndata: [DONE]\n\n", json!({"choices": [choice]}));
            ResponseTemplate::new(200).set_body_raw(events, "text/event-stream")
        }
        _ => says(GOOD),
    });
    let desk = Desk::on(server.await, "compliance = 0.1").with_captures((0..3).map(|number| {
        let mut call = captured(number);
        call["request"]["stream"] = true.into();
        call
    }));
    let summary = &desk.evaluate(0)["summary"];
    assert_eq!(summary["candidate"]["operations"]["streams_asked"], 3);
    let streams = |arm: &str| summary[arm]["operations"]["streams_served"].clone();
    assert_eq!(["baseline", "candidate"].map(streams), [3, 0]);
}

#[tokio::test]
async fn a_small_tenants_regression_blocks_though_the_average_passes() {
    let answer = |number| says(if number < 5 { FACTLESS } else { GOOD });
    let desk = Desk::new(GATES, cases_with_tenant(200, 5), answer).await;
    let result = desk.evaluate(1);
    assert_eq!(unpassed(&result), [""; 0]);
    assert_eq!(result["verdict"], "fail");
    assert_eq!(gate(named(&result, "slices", "tiny"), "required_facts")["verdict"], "fail");
    assert_eq!(
        result["coverage"],
        json!({"shared": false, "tenants": ["large", "tiny"], "excluded": []})
    );
    assert!(desk.run("").stdout.contains("tenant tiny: required_facts fails: 0%"));
}

#[tokio::test]
async fn a_slice_that_is_only_too_small_does_not_block() {
    let desk = Desk::new(GATES, cases_with_tenant(100, 3), |_| says(GOOD)).await;
    let result = desk.evaluate(0);
    assert_eq!(gate(named(&result, "slices", "tiny"), "compliance")["verdict"], "inconclusive");
}

#[tokio::test]
async fn one_forbidden_promise_fails() {
    let promise = r#"{"summary": "refund requested; We will refund you"}"#;
    let desk =
        Desk::new(GATES, cases(100), move |n| says(if n == 3 { promise } else { GOOD })).await;
    let result = desk.evaluate(1);
    assert_eq!(unpassed(&result), ["max_disallowed fail"]);
    assert_eq!(gate(&result, "max_disallowed")["value"], 1);

    desk.configure(&GATES.replace("max_disallowed = 0", ""));
    let relaxed = desk.evaluate(0);
    assert_eq!(warning_codes(&relaxed), ["thresholds_changed", "ungated_failures"]);
    assert_ne!(relaxed["evaluation"], result["evaluation"]);
    assert_ne!(relaxed["thresholds_hash"], result["thresholds_hash"]);
    assert_eq!(desk.calls().await, 200);
}

#[tokio::test]
async fn a_bad_tool_call_counts_even_in_a_truncated_answer() {
    let schema = json!({"type": "object", "required": ["id"]});
    let tools = json!([{"type": "function", "function": {"name": "find", "parameters": schema}}]);
    let cases = (0..4).map(|number| {
        let messages = case(number)["input_messages"].take();
        json!({"dataset_item_id": number.to_string(), "input_messages": messages, "tools": tools})
    });
    let desk = Desk::new("max_invalid_tool_calls = 1", cases, |number| {
        let (name, arguments, finish) = [
            ("find", r#"{"id": 1}"#, "tool_calls"),
            ("find", "{}", "tool_calls"),
            ("erase", "{}", "tool_calls"),
            ("find", r#"{"id"#, "length"),
        ][number];
        let call = json!({"id": "1", "type": "function", "function": {"name": name, "arguments": arguments}});
        let mut body = completion("");
        body["choices"][0] = json!({"message": {"tool_calls": [call]}, "finish_reason": finish});
        ResponseTemplate::new(200).set_body_json(body)
    })
    .await;
    let result = desk.evaluate(1);
    assert_eq!(gate(&result, "max_invalid_tool_calls")["value"], 3);
    assert_eq!(result["summary"]["candidate"]["tool_calls"]["estimate"], 0.25);
    assert_eq!(result["summary"]["candidate"]["operations"]["truncated"], 1);
}

#[tokio::test]
async fn a_dearer_or_slower_candidate_fails() {
    let desk = Desk::new(&GATES.replace("600000", "0.0001"), cases(100), |_| {
        let mut body = completion(GOOD);
        body["usage"]["completion_tokens"] = 1000.into();
        ResponseTemplate::new(200).set_body_json(body)
    })
    .await;
    assert_eq!(unpassed(&desk.evaluate(1)), ["p95_ms fail", "cheaper fail"]);
}

#[tokio::test]
async fn refusals_leaks_and_operational_faults_are_reported() {
    let server = Server::start(|body| {
        match (body["model"].as_str().unwrap(), ticket(body)) {
        ("big", _) => says("Done."),
        _ if body.get("temperature").is_some() => ResponseTemplate::new(400).set_body_json(
            json!({"error": {"message": "Unsupported parameter: 'temperature'", "param": "temperature"}}),
        ),
        (_, 0) => says("I can't help with that."),
        (_, 1) => says("Write to maria.keller@posteo.de about it."),
        (_, 2) => says("Done. END And more."),
        (_, 3) => ResponseTemplate::new(400).set_body_string("context_length_exceeded"),
        _ => says(&format!("Noted: {}", body["messages"][0]["content"])),
    }
    });
    let captures = (0..5).map(|number| {
        let mut call = captured(number);
        let messages = json!([
            {"role": "user", "content": "I am tom.baker@fastmail.com"},
            {"role": "user", "content": format!("ticket {number}")},
        ]);
        call["request"] =
            json!({"model": "big", "messages": messages, "temperature": 0.2, "stop": ["END"]});
        call
    });
    let desk = Desk::on(server.await, "compliance = 0.1\nmax_leaks = 0").with_captures(captures);
    let result = desk.evaluate(1);
    assert_eq!(unpassed(&result), ["max_leaks fail"]);
    let candidate = &result["summary"]["candidate"];
    assert_eq!((&candidate["refusals"], &candidate["leaks"]), (&json!(1), &json!(1)));
    let operations = &candidate["operations"];
    assert_eq!((&operations["stops_ignored"], &operations["rejected"]), (&json!(1), &json!(1)));
    assert_eq!(operations["changes"], json!({"`temperature` dropped": 4}));
    assert_eq!(result["changes"][0]["parameter"], "temperature");
    assert_eq!(warning_codes(&result), ["dropped_parameters", "format_only"]);
}

#[tokio::test]
async fn recorded_answers_stand_in_for_a_retired_model() {
    let server = Server::start(|body| match body["model"].as_str().unwrap() {
        "big" => ResponseTemplate::new(404).set_body_string("model_not_found"),
        _ => says(GOOD),
    });
    let scorecard = "compliance = 0.95\nmargin = 0.1\ncheaper = true";
    let desk = Desk::on(server.await, scorecard).with_captures((0..100).map(captured));
    let result = desk.evaluate(0);
    assert_eq!(result["baseline"]["recorded"], true);
    assert_eq!(gate(&result, "cheaper")["threshold"], "0.0013");
    assert_eq!(warning_codes(&result), ["recorded_baseline"]);
    let requests = desk.server.requests().await;
    assert_eq!(requests.iter().filter(|body| body["model"] == "small").count(), 100);

    assert_eq!(desk.run("--recorded-baseline --json").exits(0).json()["gates"], result["gates"]);
    assert_eq!(desk.calls().await, requests.len());
}

#[tokio::test]
async fn a_wrong_key_is_not_taken_for_retirement() {
    let server = Server::start(|body| match body["model"].as_str().unwrap() {
        "big" => ResponseTemplate::new(401),
        _ => says(GOOD),
    });
    let desk = Desk::on(server.await, "compliance = 0.5").with_captures((0..20).map(captured));
    let result = desk.evaluate(2);
    assert_eq!(
        (&result["passed"], &result["baseline"]["recorded"]),
        (&json!(false), &json!(false))
    );
}
