//! Callsite names.
#![cfg(all(test, feature = "engine"))]

use std::collections::BTreeSet;

use proptest::prelude::*;
use valite_core::{
    Call, Message, Prompt, Role,
    prompt::{Format, Schema, Tool},
    triage::callsite_name,
};

const VARIABLES: [(&str, [&str; 4]); 7] = [
    ("{name}", ["Ada Byron", "Dr. J. van der Meer", "Zoë O'Neil", "王伟"]),
    ("{login}", ["ada", "jvdm_77", "zoe@corp.example", "wang"]),
    ("{date}", ["2026-12-01", "Monday, 3 March 2026", "1/2/26 10:30 pm", "May 5th"]),
    ("{id}", ["17", "c0ffee-42", "sk-abc123def456ghi789jkl", "#A-9"]),
    ("{thing}", ["kettle", "blue lamp", "tent", "Model 3 printer"]),
    (
        "{text}",
        [
            "Parcels leave the depot at noon. Use the tracking link to follow yours.",
            "Setup\n\nSteps:\n1. Identify the cable.\n2. Check the light.\n\nIt should be green.",
            "the lamp broke and nobody answers the phone",
            "Tides follow the moon.\n\nExplain the problem to a clerk.\n\nThey rise twice a day.",
        ],
    ),
    ("{question}", ["Why?", "Write a poem about cats", "I want a refund: now", "où est mon colis"]),
];

/// Distinct templates, as system prompt and user message.
const TEMPLATES: [(&str, &str); 24] = [
    ("You are a support agent. Today is {date}. The customer is {name}. Draft a reply.", "{text}"),
    ("You are a support agent. Today is {date}. The customer is {name}. Rate the mood.", "{text}"),
    ("Date: {date}\nUser: {login}\nSession: {id}\n\nYou are a travel planner.", "{question}"),
    ("You are a tutor talking to {login}. Be patient.", "{question}"),
    ("You are a tutor talking to {login}. Be strict.", "{question}"),
    ("Answer from the context below.\n\n{text}", "{question}"),
    ("You are a librarian.\n\n## Documents\n{text}", "{question}"),
    ("<documents>{text}</documents>\nYou are a paralegal.", "{question}"),
    ("You are a bank's assistant. Notes: {text}", "{question}"),
    ("You are an assistant.\n\nYou help people with cooking.", "{question}"),
    ("You are an assistant.\n\nYou help people with taxes.", "{question}"),
    ("You are an assistant.", "{question}"),
    ("You are an assistant.", "Translate into French:\n{text}"),
    ("You are an assistant.", "Translate into German:\n{text}"),
    ("Du bist ein Assistent. Fasse diesen Text zusammen:\n{text}", "{question}"),
    ("Du bist ein Assistent. Korrigiere diesen Text:\n{text}", "{question}"),
    ("", "Summarise this: {text}"),
    ("", "Anonymise the following text.\n\n{text}"),
    ("", "{text}\n\nSummarise the above in one line."),
    ("", "{text}\n\nClassify the above as spam or not."),
    ("", "Write a description of the {thing} for {name}."),
    ("", "Write an email to {name} about order {id}, due on {date}."),
    ("", "Review: {text}\nSentiment:"),
    ("", "Is the following message rude? \"{question}\""),
];

fn prompt(system: &str, user: &str) -> Prompt {
    let system = (!system.is_empty()).then(|| Message::new(Role::System, system));
    Prompt::new(system.into_iter().chain([Message::new(Role::User, user)]))
}

fn name(prompt: &Prompt) -> String {
    callsite_name(&Call::from_prompt(prompt), prompt)
}

fn filled(template: &str, draw: usize) -> String {
    let values = VARIABLES.iter().enumerate();
    values.fold(template.to_owned(), |text, (nth, (slot, values))| {
        text.replace(slot, values[(draw + nth * (draw / 4)) % 4])
    })
}

#[test]
fn each_template_has_one_name_of_its_own() {
    let names = TEMPLATES.map(|(system, user)| {
        let names = (0..16).map(|draw| name(&prompt(&filled(system, draw), &filled(user, draw))));
        names.collect::<BTreeSet<_>>().into_iter().collect::<Vec<_>>()
    });
    let split: Vec<_> = names.iter().zip(TEMPLATES).filter(|(names, _)| names.len() > 1).collect();
    assert!(split.is_empty(), "{split:#?}");
    let names = names.concat();
    assert_eq!(BTreeSet::from_iter(&names).len(), TEMPLATES.len(), "{names:#?}");
    // Configs and records hold these names, so a change to them is a breaking one.
    insta::assert_snapshot!(names.join("\n"));
}

#[test]
fn unmarked_text_splits_a_callsite_only_where_it_reads_as_a_task() {
    let with = |text: &str| name(&prompt(&format!("You are a guide. {text}"), "Hi"));
    let tides = with("Tides follow the moon. Keep off the sand.");
    assert_eq!(tides, with("Parcels leave at noon.\n1. Identify the label."));
    assert_ne!(tides, with("Tides follow the moon. Summarise each question."));
}

#[test]
fn a_conversation_keeps_its_name() {
    let mut prompt = prompt("You are a tutor.", "Hello");
    let first = name(&prompt);
    prompt.messages.extend([
        Message::new(Role::Assistant, "Hi"),
        Message::new(Role::System, "Be brief."),
        Message::new(Role::User, "Summarise this: it rained"),
    ]);
    assert_eq!(name(&prompt), first);
}

#[test]
fn questions_without_a_template_are_one_callsite() {
    for question in ["Hi", "What is the capital of Peru?", "my password is hunter", "ada: hello"] {
        assert_eq!(name(&prompt("", question)), "chat");
    }
}

#[test]
fn tools_name_a_callsite_whatever_their_order() {
    let with = |system: &str, tools: &[&str]| {
        let mut prompt = prompt(system, "Summarise this: it rained");
        let tool = |name: &&str| Tool { name: (*name).to_owned(), ..Tool::default() };
        prompt.tools = tools.iter().map(tool).collect();
        name(&prompt)
    };
    let agent = with("You are a concierge for Ada.", &["getWeather", "book_hotel"]);
    assert!(agent.starts_with("book-hotel-get-weather-"), "{agent}");
    assert_eq!(agent, with("You are a concierge for Wu.", &["book_hotel", "getWeather"]));
    assert_ne!(agent, with("You are a concierge for Wu.", &["book_hotel"]));
    assert_ne!(agent, with("You are a tester.", &["book_hotel", "getWeather"]));
    assert!(with("", &["ping_ada_byron"]).starts_with("tools-"));
}

#[test]
fn a_schema_names_a_callsite_by_its_fields_and_not_their_values() {
    let with = |field: &str, value: &str| {
        let mut prompt = prompt("", value);
        let schema = format!(r#"{{"properties": {{"{field}": {{"enum": ["{value}"]}}}}}}"#);
        prompt.format = Format::Schema { name: None, schema: Schema::new(schema), strict: true };
        name(&prompt)
    };
    assert_eq!(with("invoice_date", "a"), with("invoice_date", "b"));
    assert_ne!(with("invoice_date", "a"), with("invoice_total", "a"));
}

#[test]
fn a_label_is_kept_but_for_the_values_in_it() {
    for (label, kept) in [
        ("support.summary", "support.summary"),
        ("extract_v2_2026_08_14", "extract_v2_2026_08_14"),
        ("task-summarise-the-long-thread@v2.1", "task-summarise-the-long-thread@v2.1"),
        ("GET /users/ada@corp.example/digest", "GET /users/*/digest"),
        ("pmpt_123e4567e89b12d3a456426614174000", "pmpt_123e4567e89b12d3a456426614174000"),
        ("flow-1712345678", "flow-1712345678"),
        ("call +14155550123 from 10.1.2.3", "call * from *"),
        ("key:sk-abc123def456ghi789jkl", "key:*"),
    ] {
        let prompt = prompt("You are a tutor.", "Hi");
        let mut call = Call::from_prompt(&prompt);
        call.callsite = Some(label.to_owned());
        assert_eq!(callsite_name(&call, &prompt), kept);
    }
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: proptest::test_runner::RngSeed::Fixed(0),
        cases: 300,
        ..ProptestConfig::default()
    })]

    #[test]
    fn a_name_shows_nothing_of_what_was_put_in_a_prompt(
        text in "(Summarise |You are a |the |text|ticket|above|zq[a-z]{3}|Zq[a-z]{2}|<text>|</text>|\
                 ```|[ \n\r:.,\"{<>#'é王。：]|\\PC){0,40}",
    ) {
        for prompt in [prompt(&text, ""), prompt("", &text), prompt("Be kind.", &text)] {
            let name = name(&prompt);
            prop_assert!(name.is_ascii() && !name.contains("zq") && name.len() < 70, "{}", name);
        }
    }
}
