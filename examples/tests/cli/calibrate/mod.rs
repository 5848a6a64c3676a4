//! `valite calibrate`, against scripted judges on loopback.

mod judges;
mod labels;
mod retention;
mod sheets;

use serde_json::{Value, json};

use crate::support::{Project, Server, capture};

/// A judge's reply to what it is shown.
type Script = fn(&str) -> String;

const SETTINGS: &str = r#"
[replay]
incumbent = "mock/big"
judge = "mock/judge"

[rubrics.helpful]
model = "mock/judge"
criteria.answers = { description = "Answers the question.", minimum = 3 }
"#;

pub(crate) fn question(order: u32) -> String {
    format!("Where is order {order}?")
}

pub(crate) fn answer(order: u32) -> String {
    format!(
        "Order {order} left our warehouse on Monday, and should reach you within three days.  Thanks."
    )
}

/// As good as the captured answer, and in turn longer and shorter.
pub(crate) fn fresh(question: &str) -> String {
    let order = order(question);
    let end = if order.is_multiple_of(2) { "Thank you for waiting." } else { "Bye." };
    answer(order).replace("Thanks.", end)
}

fn order(question: &str) -> u32 {
    question.trim_matches(|c: char| !c.is_ascii_digit()).parse().unwrap()
}

fn calls(callsite: &str, count: u32) -> impl Iterator<Item = Value> {
    (0..count).map(move |order| capture(callsite, &question(order), &answer(order)))
}

/// What a judge was shown under this tag.
fn block<'a>(brief: &'a str, tag: &str) -> &'a str {
    let code = brief.lines().next().unwrap().trim_start_matches("Code: ");
    let (_, rest) = brief.split_once(&format!("<{tag}-{code}>\n")).unwrap();
    let (text, _) = rest.split_once(&format!("</{tag}-{code}>")).unwrap();
    text.strip_suffix('\n').unwrap_or(text)
}

fn vote(verdict: &str) -> String {
    json!({"reason": "scripted", "verdict": verdict}).to_string()
}

fn is_good(brief: &str, tag: &str) -> bool {
    let text = block(brief, tag);
    text.starts_with(&format!("Order {} ", order(block(brief, "user")))) && text.ends_with('.')
}

/// Votes for, or passes, a whole answer about the right order.
pub(crate) fn fair(brief: &str) -> String {
    if brief.contains("Score the answer.") {
        return json!({"scores": {"answers": if is_good(brief, "answer") { 5 } else { 1 }}})
            .to_string();
    }
    vote(match (is_good(brief, "answer_a"), is_good(brief, "answer_b")) {
        (true, false) => "A",
        (false, true) => "B",
        (true, true) => "TIE",
        (false, false) => "BAD",
    })
}

fn prefers_longer(brief: &str) -> String {
    vote(if block(brief, "answer_a").len() > block(brief, "answer_b").len() { "A" } else { "B" })
}

/// Forty calls at `support`, and a provider whose `judge` replies so. Its `small` writes formulas.
async fn judged_by(judge: impl Fn(&str) -> String + Send + Sync + 'static) -> (Project, Server) {
    let server = Server::answering(move |model, text| match model {
        "judge" => judge(text),
        "small" => format!("=SUM({}), says mock/small", order(text)),
        _ => fresh(text),
    })
    .await;
    let project = Project::new("");
    configure(&project, &server, "");
    project.write_lines("calls.jsonl", calls("support", 40));
    (project, server)
}

fn configure(project: &Project, server: &Server, more: &str) {
    project.configure(&format!("{}{SETTINGS}{more}", server.section()));
}

fn warning<'a>(result: &'a Value, code: &str) -> &'a str {
    let mut warnings = result["warnings"].as_array().unwrap().iter();
    let found = warnings.find(|warning| warning["code"] == code);
    found.unwrap_or_else(|| panic!("no {code} in {result}"))["message"].as_str().unwrap()
}
