//! A planted secret and a blocked tenant's text reach no request and no byte of the state.

use serde_json::{Value, json};
use wiremock::ResponseTemplate;

use crate::{
    datasets::{case, with},
    purge::state_holds,
    support::{Project, Server, capture, completion, says},
};

const KEY: &str = "sk-proj-Zq81LmN4vTx07KdYw2RbHs55UeAc9Jf3";
const EMAIL: &str = "ada.lovelace@corp.io";
/// What a tenant with no policy says, and what one says that may not use these models.
const BLOCKED: &str = "barracuda";
const FOREIGN: &str = "flamingo";
/// What a consenting tenant says, which is sent and stored until it is purged.
const ALLOWED: &str = "aardvark";

const COMMANDS: [&str; 4] = [
    "replay",
    "calibrate",
    "dataset build d --golden golden.jsonl --production 200",
    "evaluate fast --dataset d --candidate mock/small",
];

/// A call with `text` in every place that a log gives text.
fn call(tenant: &str, number: usize, text: &str) -> Value {
    let arguments = json!({"note": text}).to_string();
    let called = json!({"id": "c", "function": {"name": "find", "arguments": arguments}});
    let mut messages = vec![
        json!({"role": "system", "content": "you sum up each ticket"}),
        json!({"role": "user", "content": format!("{number}: {text}")}),
    ];
    if number.is_multiple_of(2) {
        messages.push(json!({"role": "assistant", "tool_calls": [called]}));
        messages.push(json!({"role": "tool", "tool_call_id": "c", "content": text}));
    }
    json!({
        "id": format!("{text} {number}"),
        "callsite": if number == 19 { EMAIL } else { "desk" },
        "tenant": tenant,
        "conversation": format!("{text} {number}"),
        "flags": [text],
        "headers": {"authorization": format!("Bearer {KEY}")},
        "request": {"model": "big", "messages": messages, "user": text, "api_key": KEY},
        "response": completion(text),
    })
}

fn project(server: &Server) -> Project {
    let project = Project::new(&format!(
        r#"{}retries = 0
[replay]
candidates = ["mock/small"]
incumbent = "mock/big"
judge = "mock/big"
control = true
[aliases.fast]
model = "mock/big"
scorecard = {{ required_facts = 0.5, margin = 0.2 }}
[tenants.acme]
consent = true
[tenants.abroad]
consent = true
regions = ["eu"]"#,
        server.section()
    ));
    let secrets = format!("{ALLOWED} {KEY} and {EMAIL}");
    let said = [("acme", secrets.as_str()), ("globex", BLOCKED), ("abroad", FOREIGN)];
    let calls = (0..20).flat_map(|number| said.map(|(tenant, text)| call(tenant, number, text)));
    // With no label, a callsite is named after its prompt.
    let unlabelled = [("globex", BLOCKED), ("acme", EMAIL)].map(|(tenant, text)| {
        let mut call = with(call(tenant, 1, "hello"), json!({"callsite": null}));
        call["request"]["messages"][0]["content"] = json!(format!("{text} desk helps everyone"));
        call
    });
    let failed = with(call("acme", 21, &secrets), json!({"response": null, "error": secrets}));
    let unreadable = [
        json!({"tenant": "globex", "request": {"messages": BLOCKED}, "api": "openai_chat"}),
        with(call("globex", 1, BLOCKED), json!({"time": BLOCKED})),
    ];
    project.write_lines("calls.jsonl", calls.chain(unlabelled).chain([failed]).chain(unreadable));
    let cases = said.map(|(tenant, text)| {
        let expected =
            json!({"expected_output": text, "required_facts": format!("contains:{text}")});
        case(tenant, text, with(expected, json!({"tenant_scope": tenant, "rubric": text})))
    });
    project.write_lines("golden.jsonl", cases);
    project
}

/// Runs every command that reads captures against a provider that responds like this.
async fn nothing_leaks_to(respond: fn(&Value) -> ResponseTemplate) -> Vec<Value> {
    let server = Server::start(respond).await;
    let project = project(&server);
    let mut requests = Vec::new();
    for command in COMMANDS {
        let (ran, before) = (project.run(command), requests.len());
        requests = server.requests().await;
        assert!(requests.len() > before || command.starts_with("dataset"), "{command}: {ran:?}");
    }
    let sent = json!(requests).to_string();
    assert!(sent.contains(ALLOWED) && state_holds(&project, ALLOWED));
    for text in [&KEY[8..], EMAIL, "lovelace", BLOCKED] {
        assert!(!sent.contains(text), "{text} was sent");
        assert!(!state_holds(&project, text), "{text} was stored");
    }
    assert!(!sent.contains(FOREIGN));

    project.json("purge --tenant acme --tenant abroad");
    for text in [ALLOWED, FOREIGN] {
        assert!(!state_holds(&project, text), "{text} outlived a purge");
    }
    requests
}

/// The user's words, which a provider may quote back.
fn quoted(body: &Value) -> String {
    let messages = body["messages"].as_array().unwrap().iter();
    messages.filter_map(|message| message["content"].as_str()).collect()
}

fn is_judge(body: &Value) -> bool {
    quoted(body).contains("verdict")
}

fn refusal(status: u16, body: &Value) -> ResponseTemplate {
    ResponseTemplate::new(status).set_body_json(json!({"error": {"message": quoted(body)}}))
}

#[tokio::test]
async fn nothing_leaks_through_answers_or_the_judge() {
    let requests = nothing_leaks_to(|body| {
        if is_judge(body) {
            says(&json!({"reason": quoted(body), "verdict": "TIE"}).to_string())
        } else {
            says(&format!("{} says {}", body["model"], quoted(body)))
        }
    });
    assert!(requests.await.iter().any(is_judge));
}

#[tokio::test]
async fn nothing_leaks_through_a_judge_that_talks_nonsense() {
    nothing_leaks_to(|body| says(&format!("{ALLOWED} {}", body["model"] == "big"))).await;
}

#[tokio::test]
async fn nothing_leaks_through_rejections_that_quote_the_request() {
    nothing_leaks_to(|body| refusal(400, body)).await;
}

#[tokio::test]
async fn nothing_leaks_through_errors_that_halt_the_work() {
    nothing_leaks_to(|body| refusal(500, body)).await;
    nothing_leaks_to(|body| refusal(404, body)).await;
}

#[test]
fn a_redacted_listing_redacts_the_callsite() {
    let project = Project::new("[privacy]\npatterns = ['lovelace']");
    project.write_lines("calls.jsonl", [capture("notify lovelace", "hi", "ok")]);
    let listed = project.run("calls --redacted --json").exits(0).stdout;
    assert!(listed.contains("notify ") && !listed.contains("lovelace"), "{listed}");
}

#[test]
fn media_is_held_back_wherever_it_stands() {
    let data = "QUJD".repeat(20);
    let chat = |turn: Value| {
        let turn = with(json!({"role": "user", "content": "Look"}), turn);
        ("openai_chat", json!({"messages": [turn]}))
    };
    let screenshot = json!({"type": "computer_call_output", "output": {"file_id": "f"}});
    let guarded = json!({"guardContent": {"image": {"source": {"bytes": data}}}});
    let requests = [
        chat(json!({"content": [{"type": "image", "source": {"data": data}}]})),
        chat(json!({"content": format!("See ![it](data:image/png;base64,{data})")})),
        chat(json!({"images": [data]})),
        ("openai_responses", json!({"input": [screenshot]})),
        ("bedrock", json!({"messages": [{"role": "user", "content": [guarded]}]})),
        chat(json!({"content": "Explain f'data:image/png;base64,{encoded}'", "images": []})),
    ];
    let project = Project::new("");
    let calls = requests.map(|(api, request)| json!({"id": api, "api": api, "request": request}));
    project.write_lines("calls.jsonl", calls);
    let built = project.json("dataset build d --production 9");
    assert_eq!(
        (&built["items"]["production"], &built["blocked"]),
        (&json!(1), &json!({"attachment": 5}))
    );
}

#[tokio::test]
async fn a_call_that_may_not_go_to_a_model_comes_with_its_fix() {
    let server = Server::start(|_| says("ok")).await;
    let project = Project::new(&format!(
        "{}[replay]\ncandidates = ['mock/small']\n[tenants.'*']\nconsent = true\nregions = ['eu']",
        server.section()
    ));
    let call = |tenant| with(capture("desk", "hi", "ok"), json!({"tenant": tenant}));
    project.write_lines("calls.jsonl", ["acme", "globex"].map(call));
    let replay = project.json("replay");
    assert_eq!(replay["results"][0]["skipped"], json!({"region (`mock/small`)": 2}));
    assert_eq!(replay["warnings"].to_string().matches("`region` in [providers.mock]").count(), 1);
}
