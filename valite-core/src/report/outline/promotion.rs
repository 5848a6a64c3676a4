use serde_json::json;

use super::{Cell, Check, Outline, Table, list, minute, word};
use crate::{
    bar,
    promotion::{Action, Entry, Record},
    report::{
        Promotion, Subject,
        figures::{count, or_unknown},
        terminal::Tone,
    },
};

/// The outline of what it rests on, under the ledger's own account.
pub(super) fn outline(it: &Promotion) -> Outline {
    let mut outline = it.grounds.as_ref().map(Subject::outline).unwrap_or_default();
    let records = || [&it.made].into_iter().chain(&it.later);
    let (made, last) = (&it.made.entry, &it.later.last().unwrap_or(&it.made).entry);
    let moves = list(made.moves.iter().map(|it| format!("{} to {}", it.alias, it.candidate)));
    let undone = records().filter(|record| record.entry.action == Action::Rollback);
    let undone: Vec<_> = undone.flat_map(|it| &it.entry.moves).map(|step| &step.alias).collect();
    (outline.tone, outline.headline) = match undone.len() {
        _ if !it.intact => (Tone::Bad, format!("The ledger is damaged. It records moving {moves}")),
        0 => (Tone::Good, format!("Promoted {moves}")),
        _ => (Tone::Doubtful, format!("Promoted {moves}, then rolled back {}", list(undone))),
    };
    let grounds = it.grounds.iter().map(|run| format!("{} {}", run.kind(), run.id()));
    let grounds = grounds.chain(it.check.iter().map(|check| format!("bar check {}", check.id)));
    let now = last.rollout.as_ref().map(|to| format!(" Its last record gives it to {to}."));
    outline.lead = vec![format!(
        "Approved by {}, on the evidence of {}.{}",
        made.approval.approver,
        grounds.collect::<Vec<_>>().join(" and "),
        now.unwrap_or_default(),
    )];

    let own = [Some(history(records())), it.check.as_ref().map(bar_check)];
    outline.tables.splice(0..0, own.into_iter().flatten());
    let (tone, summary) =
        if it.intact { (Tone::Good, "verifies") } else { (Tone::Bad, "does not verify") };
    let summary = format!("the chain of hashes {summary}");
    outline.checks.push(Check::new(
        "ledger",
        "intact",
        tone,
        summary,
        &json!({"intact": it.intact}),
    ));
    outline.facts.extend([
        ("Owner", made.owner.clone().unwrap_or_default()),
        ("Hash of the record", it.made.hash.to_string()),
    ]);
    outline
        .commands
        .extend(made.moves.iter().map(|it| format!("valite audit {}", word(&it.alias))));
    outline
}

fn history<'a>(records: impl Iterator<Item = &'a Record>) -> Table {
    let mut rows = Vec::new();
    for Record { entry: Entry { time, action, approval, rollout, moves, .. }, .. } in records {
        for step in moves {
            let (action, tone, from, to) = match action {
                Action::Promote => ("promoted", Tone::Good, &step.baseline, &step.candidate),
                Action::Expand => ("expanded", Tone::Good, &step.baseline, &step.candidate),
                Action::Rollback => {
                    ("rolled back", Tone::Bad, &step.candidate, &step.rollback_target)
                }
            };
            rows.push(vec![
                minute(*time).into(),
                Cell::verdict(action, tone),
                step.alias.clone().into(),
                format!("{from} → {to}").into(),
                or_unknown(rollout.as_ref()).into(),
                approval.approver.clone().into(),
                approval.reason.clone().unwrap_or_default().into(),
            ]);
        }
    }
    let headings = &["When", "Action", "Route", "Model", "For", "Approver", "Reason"];
    Table { title: "Ledger", note: "", headings, rows }
}

fn bar_check(check: &bar::Check) -> Table {
    let outcome = &check.outcome;
    let bounds = outcome.interval.map(|it| format!("[{:+.3}, {:+.3}]", it.lower, it.upper));
    let row = vec![
        format!("{} (version {})", check.name, check.version).into(),
        Cell::verdict(outcome.verdict.to_string(), outcome.verdict.into()),
        or_unknown(outcome.difference.map(|it| format!("{it:+.3}"))).into(),
        or_unknown(bounds).into(),
        format!("{:.3}", outcome.margin).into(),
        count(check.scores.len() as u64, "run").into(),
    ];
    let headings = &["Bar", "Verdict", ">Difference", ">95% interval", ">Margin", ">On"];
    Table { title: "Bar check", note: "", headings, rows: vec![row] }
}
