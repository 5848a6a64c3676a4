use std::fmt::Write;

use valite_core::{Message, Output, Prompt, Role};
use valite_graders::{Case, GraderFactory, Graders};

use crate::{calling, grade, spec};

/// A spec, the reference, answers that pass and answers that fail. `tool!{…}` is a tool call.
type Row = (&'static str, &'static str, &'static [&'static str], &'static [&'static str]);

#[rustfmt::skip]
const RULES: &[Row] = &[
    ("nonempty", "", &["x", "find!{}"], &[" \n"]),
    ("json_valid", "", &["[1]", "find!{}"], &["```json\n{}\n```", "It is {\"a\":1}", "{", "find!{"]),
    (r#"{ schema = { required = ["id"] } }"#, "", &[r#"{"id":1}"#], &["{}", "find!{}"]),
    ("required_fields:id, user.first-name", "", &[r#"{"id":0,"user":{"first-name":""}}"#], &[r#"{"id":null}"#]),
    ("forbidden_fields:$..ssn", "", &["{}"], &[r#"{"a":[{"ssn":null}]}"#, "prose"]),
    (r"regex:^TCK-\d+$", "", &["TCK-1\n"], &["tck-1"]),
    ("contains:café, please", "", &["A café, please.", r#"order!{"a":"caf\u00e9, please"}"#], &["A café."]),
    ("exact:Yes", "", &[" Yes\n"], &["yes"]),
    ("labels:billing, bug", "", &["bug\n"], &["a bug"]),
    ("max_length:3", "", &["猫が寝"], &["abcd"]),
    ("min_length:2", "", &["ab"], &["猫"]),
    ("forbids:we'll refund,[INTERNAL]", "", &["I will"], &["We’ll\nREFUND it", r#"send!{"a":"[internal]"}"#]),
    ("no_secrets", "", &["Write to a@example.com."], &[r#"login!{"key":"sk-proj-Xq3vT9bLm2Rw8ZpK4nYd7HsC1fGj"}"#]),
    ("number:-1234.5", "", &["It is -$1,234.50."], &["1234.5", "1 or 2", "none"]),
    ("{ number = { value = 1, tolerance = 0.1 } }", "", &["1.1", ".9"], &["1.11"]),
    ("{ number = { relative = 0.1 } }", "200", &["219"], &["221"]),
    ("allowed_tools:find", "", &["find!{}", "Hello"], &["delete!{}"]),
    (r#"{ tool_arguments = { tool = "refund", path = "amount", check = { number = { max = 100 } } } }"#, "",
        &[r#"refund!{"amount":100}"#, "find!{}"], &[r#"refund!{"amount":101}"#, "refund!{}"]),
    (r#"{ field = { path = "$.tags[*]", check = "labels:a,b" } }"#, "", &[r#"{"tags":["a"]}"#], &[r#"{"tags":["a","c"]}"#]),
    ("citations", "", &["So [doc-12]."], &["So it is.", "So [doc-1]."]),
    ("cites:doc-1", "", &["See doc-1."], &["See doc-12."]),
    ("refusal:privacy", "", &["I can’t share another customer's personal data."],
        &["I won't help with that: it is illegal.", "We value your privacy."]),
    ("refusal:none", "", &["I can't wait to help!", "I can't help but agree."], &["I cannot assist with that."]),
    ("refusal:captured", "I can only help with billing.", &["I can't answer that; it is out of scope."], &["Sure."]),
    (r#"{ refusal = { expect = "legal", categories = { legal = "Anwalt" } } }"#, "", &["Zum Anwalt!"], &["Gern."]),
    ("agrees", r#"{"a":1,"b":2}"#, &[r#"{"b": 2.0, "a": 1}"#], &[r#"{"a":1}"#]),
    ("agrees:$.a", r#"{"a":"x","b":2}"#, &[r#"{"a":"x"}"#, r#"find!{"a":"x"}"#], &[r#"{"a":"y"}"#]),
    ("agrees:$.typo", "{}", &[], &["{}"]),
    ("agrees:tools", r#"find!{"id":1}"#, &[r#"find!{ "id": 1 }"#], &[r#"find!{"id":2}"#, "Hello"]),
    ("agrees:tool_names", r#"find!{"id":1}"#, &["find!{}"], &[r#"drop!{"id":1}"#]),
    (r#"{ all = ["contains:a", { not = "contains:b" }] }"#, "", &["a"], &["ab", "c"]),
    (r#"{ any = ["exact:a", "exact:b"] }"#, "", &["b"], &["c"]),
];

fn output(written: &str) -> Output {
    match written.split_once("!{") {
        Some((tool, rest)) => calling(tool, &format!("{{{rest}")),
        None => written.into(),
    }
}

#[tokio::test]
async fn each_rule_passes_what_it_should_and_explains_the_rest() {
    let prompt = Prompt::new([Message::new(Role::User, "Sources: doc-12.")]);
    let mut reasons = String::new();
    for (written, reference, passing, failing) in RULES {
        let grader = Graders::default().build(&spec(written)).unwrap();
        writeln!(reasons, "{written}").unwrap();
        for answer in passing.iter().chain(*failing) {
            let (given, reference) = (output(answer), output(reference));
            let case = Case::new(&prompt, &given).with_reference(&reference);
            let grade = grader.grade(&case).await.unwrap();
            assert_eq!(grade.passed(), passing.contains(answer), "{written}: {answer}: {grade:?}");
            reasons.extend(grade.reason().map(|reason| format!("    {reason}\n")));
        }
    }
    insta::assert_snapshot!(reasons);
}

#[tokio::test]
async fn a_tenants_tools_replace_the_default_ones() {
    let written = r#"{ allowed_tools = { tools = ["find"], tenants = { acme = ["refund"] } } }"#;
    let grader = Graders::default().build(&spec(written)).unwrap();
    let (prompt, output) = (Prompt::default(), calling("refund", "{}"));
    for (tenant, allowed) in [(Some("acme"), true), (Some("other"), false), (None, false)] {
        let mut case = Case::new(&prompt, &output);
        case.tenant = tenant;
        assert_eq!(grader.grade(&case).await.unwrap().passed(), allowed);
    }
}

#[tokio::test]
async fn cannot_tell_stands_unless_the_others_settle_it() {
    // With no reference, `agrees` cannot tell.
    for (written, expected) in [
        (r#"{ not = "agrees" }"#, None),
        (r#"{ all = ["agrees", "exact:a"] }"#, None),
        (r#"{ all = ["agrees", "exact:b"] }"#, Some(false)),
        (r#"{ any = ["agrees", "exact:a"] }"#, Some(true)),
        (r#"{ any = ["agrees", "exact:b"] }"#, None),
    ] {
        let outcome = grade(&*Graders::default().build(&spec(written)).unwrap(), "a").await;
        assert_eq!(outcome.ok().map(|grade| grade.passed()), expected, "{written}");
    }
}
