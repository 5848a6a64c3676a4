//! The items as data, which the page's script shows a page at a time.

use std::{
    borrow::Cow,
    collections::HashMap,
    io::{self, Write},
};

use serde::{Serialize, Serializer};

use crate::{
    Finish,
    evidence::{Answer, Item, Outcome},
    report::{
        Report,
        failures::Group,
        text::{self, clipped, inert_json, visible},
    },
};

/// The page shows this much of any one text. CSV and JSON lines have it all.
const MOST_BYTES: usize = 20_000;

struct Text<'a>(Cow<'a, str>);

impl Serialize for Text<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(&visible(&clipped(&self.0, MOST_BYTES)))
    }
}

/// A label, and what is said under it.
type Note<'a> = (Text<'a>, Text<'a>);

fn note<'a>(label: impl Into<Cow<'a, str>>, text: &'a str) -> Note<'a> {
    (Text(label.into()), Text(text.into()))
}

#[derive(Serialize)]
struct Shown<'a> {
    name: Text<'a>,
    /// Its group's place among the options of the filter.
    group: usize,
    tenant: Option<Text<'a>>,
    outcome: Outcome,
    reason: Option<Note<'a>>,
    messages: Vec<Note<'a>>,
    /// The baseline's, and the candidate's.
    answers: [Option<Side<'a>>; 2],
    votes: Vec<Note<'a>>,
}

#[derive(Serialize)]
struct Side<'a> {
    text: Option<Text<'a>>,
    facts: String,
    grades: Vec<Note<'a>>,
}

/// Writes the items as an array, the worst first.
pub(super) fn write(out: &mut impl Write, report: &Report, groups: &[Group<'_>]) -> io::Result<()> {
    let places = groups.iter().enumerate().map(|(place, it)| ((it.callsite, it.candidate), place));
    let places: HashMap<_, _> = places.collect();
    write!(out, "[")?;
    for (rank, item) in report.ranked().into_iter().enumerate() {
        let group = places.get(&(&*item.callsite, &*item.model)).copied().unwrap_or_default();
        let comma = if rank > 0 { "," } else { "" };
        write!(out, "{comma}{}", inert_json(&shown(item, group, report.has_text))?)?;
    }
    write!(out, "]")
}

fn shown(item: &Item, group: usize, has_text: bool) -> Shown<'_> {
    let orders = ["baseline first", "candidate first"].into_iter().cycle();
    let votes = orders.zip(&item.votes).map(|(order, vote)| {
        note(format!("Judge, {order}: {}", text::preference(vote.preference)), &vote.reason)
    });
    Shown {
        name: Text(text::name(item).into()),
        group,
        tenant: item.tenant.as_ref().map(|tenant| Text(tenant.into())),
        outcome: item.outcome,
        reason: item.reason.as_ref().map(|reason| note(&reason.kind, &reason.detail)),
        messages: item.messages.iter().map(|it| note(it.role.as_str(), &it.text)).collect(),
        answers: [&item.baseline, &item.candidate].map(|it| Some(side(it.as_ref()?, has_text))),
        votes: votes.collect(),
    }
}

fn side(answer: &Answer, has_text: bool) -> Side<'_> {
    let facts = [
        (answer.output.finish == Finish::Length).then(|| "cut short".to_owned()),
        answer.latency_ms.map(|time| format!("{time:.0} ms")),
        answer.usage.map(|usage| format!("{} tokens", usage.output_tokens)),
        answer.cost_usd.map(|usd| usd.to_string()),
    ];
    let broken = answer.violation.iter().map(|it| note(format!("Breaks: {}", it.kind), &it.detail));
    let grades = answer.grades.iter().map(|it| {
        note(format!("{}: {:.2}", it.grader, it.score), it.reason.as_deref().unwrap_or_default())
    });
    Side {
        text: has_text.then(|| Text(text::answer(&answer.output))),
        facts: facts.into_iter().flatten().collect::<Vec<_>>().join(" · "),
        grades: broken.chain(grades).collect(),
    }
}
