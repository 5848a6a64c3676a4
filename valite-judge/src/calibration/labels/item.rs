//! What one labelled row says.

use serde::Deserialize;
use valite_core::{Message, Prompt, Role, calibration::Example, store::Owner, time::parse_time};
use valite_stats::agreement::Label;

use super::table::{Column, Row};
use crate::calibration::sheet::ID_PREFIX;

#[derive(Clone, Debug)]
pub(super) struct Item {
    pub(super) line: u64,
    /// In lower case. Its meaning depends on whether it is of one answer or two.
    pub(super) label: String,
    pub(super) about: About,
}

#[derive(Clone, Debug)]
pub(super) enum About {
    /// The row of an exported sheet with this id, whose text is in the state.
    Exported(String),
    Brought(Box<Example>),
}

#[derive(Deserialize)]
struct Turn {
    role: Role,
    #[serde(alias = "text")]
    content: String,
}

impl Item {
    /// Reads a row, unless it has no label.
    pub(super) fn read(row: &Row) -> Result<Option<Self>, String> {
        let Some(label) = row.word(Column::Label)? else { return Ok(None) };
        let about = match row.word(Column::Id)?.map(str::to_lowercase) {
            Some(id) if id.starts_with(ID_PREFIX) => About::Exported(id),
            _ => About::Brought(Box::new(example(row)?)),
        };
        Ok(Some(Self { line: row.line, label: label.to_lowercase(), about }))
    }
}

fn example(row: &Row) -> Result<Example, String> {
    let turn = |role, text: Option<&str>| {
        text.filter(|text| !text.trim().is_empty()).map(|text| Message::new(role, text))
    };
    let turns: Vec<Turn> = serde_json::from_str(row.word(Column::Messages)?.unwrap_or("[]"))
        .map_err(|_| r#"`messages` must be like [{"role": "user", "content": "…"}]"#)?;
    let mut messages = Vec::from_iter(turn(Role::System, row.text(Column::System)?));
    messages.extend(turns.into_iter().map(|turn| Message::new(turn.role, turn.content)));
    messages.extend(turn(Role::User, row.text(Column::Prompt)?));
    if messages.is_empty() {
        return Err("the row needs a `prompt`, or the `id` that it was exported with".to_owned());
    }
    let answers = match (row.text(Column::AnswerA)?, row.text(Column::AnswerB)?) {
        (Some(a), Some(b)) => vec![a.to_owned(), b.to_owned()],
        _ => vec![
            (row.text(Column::Answer)?.map(str::to_owned))
                .ok_or("the row needs `answer_a` and `answer_b`, or for a rubric `answer`")?,
        ],
    };
    let time = row.word(Column::Time)?.map(parse_time).transpose();
    let tenant = row.word(Column::Tenant)?.map(str::to_owned);
    // The time serves only a tenant's retention, so without a tenant it may be in any form.
    let time = match time {
        Err(why) if tenant.is_some() => return Err(format!("`time`: {why}")),
        time => time.unwrap_or_default(),
    };
    let callsite = row.word(Column::Callsite)?.map(str::to_owned);
    Ok(Example { prompt: Prompt::new(messages), answers, callsite, owner: Owner { tenant, time } })
}

/// The meaning of a label. For a rubric, `A` is a pass and `Bad` a failure.
pub(super) fn meaning(written: &str, of_pair: bool) -> Result<Label, String> {
    let number = written.replace(',', ".").parse::<f64>().ok().map(|number| number.to_string());
    let mut word = number.as_deref().unwrap_or(written).trim_matches(['\'', '"', '(', ')', '.']);
    for prefix in ["answer", "output", "response", "model"] {
        word = word.trim_start_matches(prefix).trim_start_matches([' ', '_', '(']);
    }
    match (of_pair, word) {
        (true, "a" | "1") | (false, "pass" | "yes" | "true" | "good" | "1") => Ok(Label::A),
        (true, "b" | "2") => Ok(Label::B),
        (true, "tie") => Ok(Label::Tie),
        (_, "bad") | (false, "fail" | "no" | "false" | "0") => Ok(Label::Bad),
        _ => {
            let known = if of_pair { "A (or 1), B (or 2), TIE or BAD" } else { "PASS or FAIL" };
            Err(format!("the label `{written:.20}` must be {known}"))
        }
    }
}
