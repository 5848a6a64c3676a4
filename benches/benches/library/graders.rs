//! Grading an answer of so many bytes, which passes.

use serde_json::{Value, json};
use valite_benches::traffic::prose;
use valite_core::{Message, Output, Prompt, Role, ToolCall};
use valite_graders::{Case, GraderFactory, GraderSpec, Graders};

use crate::harness::{Bench, Result, ensure};

const BYTES: [usize; 2] = [1000, 100_000];

/// Makes an answer of a size.
type Answer = fn(usize) -> Output;

pub(crate) fn measure(bench: &mut Bench<'_>) -> Result {
    let row = json!({"type": "object", "properties": {"note": {"type": "string"}}});
    let schema = json!({"properties": {"items": {"type": "array", "items": row}}});
    let graders: [(&str, Value, Answer); _] = [
        ("nonempty", json!("nonempty"), text),
        ("regex", json!(r"regex:(?i)see \[doc-\d+\]"), text),
        ("contains", json!("contains:[doc-1]"), text),
        ("length", json!("max_length:1000000"), text),
        ("forbids", json!("forbids:[INTERNAL],we will never refund"), text),
        ("no_secrets", json!("no_secrets"), text),
        ("cites", json!("cites:doc-1"), text),
        ("citations", json!("citations"), text),
        ("refusal", json!("refusal:none"), text),
        ("number", json!("number"), figure),
        ("exact", json!({"not": "exact:yes"}), text),
        ("labels", json!({"not": "labels:billing,bug"}), text),
        ("all", json!({"all": ["nonempty", {"any": ["exact:yes", "regex:doc"]}]}), text),
        ("f1", json!("f1"), text),
        ("f1_json", json!("f1"), document),
        ("json_valid", json!("json_valid"), document),
        ("schema", json!({"schema": schema}), document),
        ("required_fields", json!("required_fields:category,items[*].id"), document),
        ("forbidden_fields", json!("forbidden_fields:$..password"), document),
        ("field", json!({"field": {"path": "items[*].note", "check": "nonempty"}}), document),
        ("agrees", json!("agrees"), document),
        ("agrees_at", json!("agrees:category"), document),
        ("agrees_on_tools", json!("agrees:tools"), tool_call),
        ("allowed_tools", json!("allowed_tools:file"), tool_call),
        (
            "tool_arguments",
            json!({"tool_arguments": {"tool": "file", "check": "json_valid"}}),
            tool_call,
        ),
        ("command", json!("command:sed -u s/.*/1/"), text),
    ];
    let prompt = Prompt::new([Message::new(Role::User, prose(1, 1000) + " [doc-1]")]);
    for (name, spec, answer) in graders {
        let grader = Graders::default().build(&GraderSpec(spec))?;
        let grade = async |[output, reference]: &[Output; 2]| {
            let grade = grader.grade(&Case::new(&prompt, output).with_reference(reference)).await?;
            ensure(grade.passed(), grade)
        };
        let make = async |bytes| {
            let answers = [answer(bytes), respaced(answer(bytes))];
            // A program's first answers are slow, since it is on probation.
            grade(&answers).await.and(grade(&answers).await).map(|()| answers)
        };
        bench.time(&format!("grade/{name}"), BYTES, make, grade);
    }
    Ok(())
}

fn text(bytes: usize) -> Output {
    (prose(0, bytes) + "See [doc-1].").into()
}

fn figure(bytes: usize) -> Output {
    (prose(0, bytes).replace(|c: char| c.is_ascii_digit(), "") + "That is $1,204.50.").into()
}

fn document(bytes: usize) -> Output {
    let items = (0..).take(bytes / 100).map(|id| json!({"id": id, "note": prose(id, 75)}));
    json!({"category": "billing", "items": items.collect::<Value>()}).to_string().into()
}

fn tool_call(bytes: usize) -> Output {
    let mut output = Output::default();
    output.tool_calls.push(ToolCall { name: "file".into(), arguments: document(bytes).text });
    output
}

/// The same answer in other bytes, so that JSON must be compared by value.
fn respaced(mut output: Output) -> Output {
    let arguments = output.tool_calls.iter_mut().map(|call| &mut call.arguments);
    for text in arguments.chain([&mut output.text]) {
        *text = text.replacen('{', "{ ", 1);
    }
    output
}
