//! Case files: what they may hold, what is refused, and exports read back.

use serde_json::{Value, json};
use wiremock::ResponseTemplate;

use crate::{
    datasets::{case, export},
    support::{Project, Server, capture, completion, warning_codes},
};

const BUILD: &str = "dataset build d --golden golden.jsonl";

/// A conversation in which a tool has answered, written as loosely as is allowed.
pub(crate) fn tool_case() -> Value {
    let called = json!({"id": "c1", "function": {"name": "find", "arguments": {"order": 7}}});
    json!({
        "id": "t",
        "Messages": [
            {"Role": "User", "Content": "Where is it?"},
            {"role": "assistant", "tool_calls": [called]},
            {"role": "tool", "tool_call_id": "c1", "content": {"state": "shipped"}},
        ],
        "tools": [{"name": "find", "parameters": {"type": "object"}}],
        "expected_schema": {"type": "object", "required": ["state"]},
        "expected_output": {"state": "shipped"},
        "required_facts": "contains:shipped",
        "parameters": {"temperature": "0"},
    })
}

#[test]
fn a_history_with_tools_is_put_in_the_form_that_providers_take() {
    let project = Project::new("");
    project.write_lines("golden.jsonl", [tool_case()]);
    assert!(warning_codes(&project.json(BUILD)).is_empty());
    insta::assert_json_snapshot!(export(&project, "d"));
}

#[tokio::test]
async fn cases_with_tools_reach_another_provider_and_their_checks_can_fail() {
    let (server, other) =
        (answering_as_expected().await, Server::answering(|_, _| "MARZIPAN".into()).await);
    let project = Project::new(&format!(
        "{}{}[aliases.a]\nmodel = 'mock/big'\nscorecard = {{ max_disallowed = 0, required_facts = 0.5 }}",
        server.section(),
        other.section().replace("mock", "other"),
    ));
    project.json("dataset build d --starter");
    let evaluate = |model: &str| {
        project.run(&format!("evaluate a --dataset d --candidate {model} --json")).json()
    };
    let gate = |result: &Value, name: &str| {
        let mut gates = result["gates"].as_array().unwrap().iter();
        gates.find(|gate| gate["name"] == name).unwrap()["value"].as_f64()
    };
    let good = evaluate("mock/small");
    assert_eq!(
        (gate(&good, "max_disallowed"), gate(&good, "required_facts")),
        (Some(0.0), Some(1.0))
    );
    assert_eq!(good["coverage"]["shared"], false);

    assert_eq!(gate(&evaluate("other/small"), "max_disallowed"), Some(1.0));
    let sent = other.requests().await;
    assert_eq!((sent.len(), sent.iter().filter(|body| body["tools"].is_array()).count()), (24, 5));
}

/// A model that gives each case of the starter set its expected answer.
async fn answering_as_expected() -> Server {
    let project = Project::new("");
    project.json("dataset build d --starter");
    let cases = export(&project, "d");
    Server::start(move |body| {
        let case = cases.iter().find(|case| case["input_messages"] == body["messages"]).unwrap();
        let calls = case["expected_tool_calls"].as_array().into_iter().flatten();
        let calls: Vec<_> = calls.map(|call| json!({"id": "c", "function": call})).collect();
        let mut reply = completion(case["expected_output"].as_str().unwrap_or_default());
        reply["choices"][0]["message"]["tool_calls"] = calls.into();
        ResponseTemplate::new(200).set_body_json(reply)
    })
    .await
}

#[test]
fn an_export_of_cases_reads_back_as_the_same_version() {
    let project = Project::new("[checks]\nsummary = 'schema:{\"type\": \"object\"}'");
    let native = json!({"messages": [{"role": "user", "content": "Hi"}], "max_tokens": 9});
    let calls = json!([{"name": "find", "arguments": {"order": 7}}]);
    let cases = [
        tool_case(),
        case("n", "Sum up", json!({"expected_schema": "summary", "rubric": ["Brief", "Kind"]})),
        case("c", "Find it", json!({"expected_tool_calls": calls, "tools": {"name": "find"}})),
        json!({"api": "anthropic", "request": native, "headers": {"anthropic-beta": "x"}, "id": 4}),
    ];
    project.write_lines("golden.jsonl", cases);
    let first = project.json(BUILD);
    project.write_lines("golden.jsonl", export(&project, "d"));
    let second = project.json(BUILD);
    assert_eq!((&second["version"], &second["warnings"]), (&first["version"], &json!([])));
}

#[test]
fn an_export_of_production_reads_back_as_golden_cases() {
    let project = Project::new("");
    project.write_lines("calls.jsonl", [capture("greet", "Hi", "Hello")]);
    project.json("dataset build p --production 1");
    let mut items = export(&project, "p");
    project.write_lines("golden.jsonl", items.clone());
    project.json(BUILD);
    (items[0]["class"], items[0]["reason"]) = (json!("golden"), json!("written"));
    assert_eq!(export(&project, "d"), items);
}

#[test]
fn the_starter_set_is_synthetic_and_has_every_kind_of_attack() {
    let project = Project::new("");
    let built = project.json("dataset build d --starter");
    assert_eq!(built["items"], json!({"golden": 0, "production": 0, "adversarial": 24}));
    assert_eq!((&built["synthetic"], &built["warnings"]), (&json!(24), &json!([])));
    assert_eq!(built["tasks"].as_array().unwrap().len(), 8);
    assert_eq!(built["tenant_scope"]["shared"], false, "it is no evidence about any tenant");
}

#[test]
fn what_is_doubtful_is_built_with_a_warning() {
    let project = Project::new("");
    let cases = [
        case("a", "Hi", json!({"expected_schema": "summary_v3"})),
        case("b", "Hi", json!({"expected_schema": {"type": "object"}, "expected_output": "Hi"})),
        case("c", "Hi", json!({"notes": "From a ticket"})),
        case("d", "", json!({"input_messages": {"role": "user", "content": "Hi", "weight": 0}})),
        case("e", "Hi", json!({"tools": {"name": "find", "schema": {}}})),
    ];
    project.write_lines("golden.jsonl", cases);
    insta::assert_snapshot!(project.run(BUILD).exits(0).stderr);
}

#[test]
fn a_faulty_case_is_refused_with_its_line_and_nothing_is_stored() {
    let project = Project::new("[callsites.grade]\nanchor = true");
    let faults = [
        json!({"required_facts": ["regex:[a-"]}),
        json!({"disallowed_content": ["refund_promise"], "tenant_scope": "blocked"}),
        json!({"disallowed_content": ["contains:ada@corp.io"]}),
        json!({"required_fact": ["nonempty"]}),
        json!({"dataset_item_id": "sound"}),
        json!({"expected_schema": {"type": "objet"}}),
        json!({"input_messages": []}),
        json!({"input_messages": ["Hi"]}),
        json!({"input_messages": [{"role": "user", "text": "Hi"}]}),
        json!({"input_messages": [{"role": "tool", "content": "Hi"}]}),
        json!({"input_messages": [{"role": "assistant", "content": "", "tool_call": []}]}),
        json!({"tools": ["find"]}),
        json!({"tools": [{"name": "find", "parameter": {}}]}),
        json!({"expected_tool_calls": [{"name": "find", "args": {"order": 7}}]}),
        json!({"parameters": {"messages": []}}),
        json!({"parameters": {"temperature": "0,5"}}),
        json!({"time": "yesterday"}),
        json!({"task": "grade"}),
    ];
    let lines = faults.map(|fields| case("faulty", "Hi", fields).to_string());
    let broken = [r#"{"id": "cut"#, "Hi", r#"{"a": 1,}"#, r#"{"graders": [], "graders": []}"#];
    let lines = lines.iter().map(String::as_str).chain(broken);
    let said = lines.map(|line| {
        project.write("golden.jsonl", format!("{}\n{line}\n", case("sound", "Hi", json!({}))));
        project.run(BUILD).exits(2).stderr
    });
    insta::assert_snapshot!(said.collect::<String>());
    assert_eq!(project.json("dataset list")["datasets"], json!([]));
}

#[test]
fn a_field_named_like_a_pages_list_hides_no_case() {
    let project = Project::new("");
    let messages = json!([{"role": "user", "content": "Hi"}]);
    project
        .write_lines("golden.jsonl", [json!({"results": [], "messages": messages}), tool_case()]);
    assert_eq!(project.json(BUILD)["items"]["golden"], 2);
}

#[test]
fn a_file_as_windows_saves_it_gives_the_same_version() {
    let project = Project::new("");
    let cases = [case("a", "Grüße", json!({})), tool_case()];
    project.write_lines("golden.jsonl", cases.clone());
    let version = project.json(BUILD)["version"].clone();
    let text = format!("\u{feff}{:#}", json!(cases)).replace('\n', "\r\n");
    project
        .write("golden.jsonl", text.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>());
    assert_eq!(project.json(BUILD)["version"], version);
}
