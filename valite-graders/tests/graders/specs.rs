use std::{path::Path, sync::Arc};

use custom_grader::QuotesTicket;
use valite_core::{Message, Prompt, Role, SetupError};
use valite_graders::{Case, Grader, GraderFactory, Graders};

use crate::{grade, spec};

fn with_checks(checks: &[(&str, &str)]) -> Result<Graders, SetupError> {
    let checks = checks.iter().map(|(name, written)| ((*name).to_owned(), spec(written)));
    Graders::with_own(checks.collect(), Path::new(""), [Arc::new(QuotesTicket) as Arc<dyn Grader>])
}

#[test]
fn bad_specs_are_refused_with_their_place() {
    let messages = [
        "regex:[a-",
        "regex:",
        "regexp:a",
        "json_vaild",
        "quotes_tickets",
        "nonempty:yes",
        "labels",
        "max_length:ten",
        "agrees:$.[",
        "refusal:privcy",
        "schema:missing.json",
        "loop",
        "{ all = [] }",
        r#"{ regex = "a", contains = "b" }"#,
        "{ number = { tolerence = 1 } }",
        r#"{ command = { run = "x", timeout_s = -1 } }"#,
    ]
    .map(|written| with_checks(&[("mine", written), ("loop", "mine")]).unwrap_err().to_string());
    insta::assert_snapshot!(messages.join("\n"));
}

#[tokio::test]
async fn checks_and_own_graders_go_by_their_names() {
    let graders = with_checks(&[("reply", r#"{ all = ["nonempty", "quotes_ticket"] }"#)]).unwrap();
    let grader = graders.build(&"reply".into()).unwrap();
    assert_eq!(grader.name(), "reply");
    let prompt = Prompt::new([Message::new(Role::User, "Where is TCK-4?")]);
    for (answer, reason) in
        [("TCK-4 is done.", None), ("TCK-42", Some("quotes_ticket: the answer leaves out TCK-4"))]
    {
        let grade = grader.grade(&Case::new(&prompt, &answer.into())).await.unwrap();
        assert_eq!(grade.reason(), reason);
    }
}

#[test]
fn a_version_follows_the_definition_behind_a_name() {
    let version = |inner| {
        let graders = with_checks(&[("outer", r#"{ not = "inner" }"#), ("inner", inner)]).unwrap();
        graders.build(&"outer".into()).unwrap().version().to_owned()
    };
    assert_eq!(version("regex:a"), version("regex:a"));
    assert_ne!(version("regex:a"), version("regex:b"));
}

#[test]
fn what_a_worthless_answer_can_pass_is_format_only() {
    for (written, expected) in [
        ("json_valid", true),
        ("forbids:sorry", true),
        (r#"{ not = "regex:sorry" }"#, true),
        (r#"{ all = ["json_valid", "nonempty"] }"#, true),
        (r#"{ any = ["nonempty", "agrees"] }"#, true),
        (r#"{ all = ["json_valid", "agrees"] }"#, false),
        ("regex:refund", false),
    ] {
        let grader = Graders::default().build(&spec(written)).unwrap();
        assert_eq!(grader.checks_format_only(), expected, "{written}");
    }
}

#[tokio::test]
async fn a_schema_file_is_found_from_the_base() {
    let base = tempfile::tempdir().unwrap();
    std::fs::write(base.path().join("my ticket.json"), "\u{feff}{\"type\": \"array\"}\r\n")
        .unwrap();
    let graders = Graders::new([].into(), base.path()).unwrap();
    let grader = graders.build(&"schema: my ticket.json".into()).unwrap();
    assert!(grade(&*grader, "[]").await.unwrap().passed());
    assert!(!grade(&*grader, "{}").await.unwrap().passed());
}
