use valite_stats::Verdict;

use super::{Cell, Check, Estimate, Figure, Outline, Table, gates, list, spent, word};
use crate::{
    report::{
        figures::{UNKNOWN, count, milliseconds, or_unknown, percent},
        terminal::Tone,
        wording::share,
    },
    scorecard::{self, Evaluation, Gate, Measures, Slice, SliceKind, Summary},
};

const WHOLE: &str = "whole dataset";

pub(super) fn outline(it: &Evaluation) -> Outline {
    let Evaluation { id, alias, dataset, summary, .. } = it;
    let (candidate, baseline) = (&it.candidate.name, &it.baseline.name);
    let may = match it.verdict {
        Verdict::Pass => "may",
        Verdict::Fail => "may not",
        Verdict::Inconclusive => "is not shown fit to",
    };
    let cohorts = || {
        let slices = it.slices.iter().map(|slice| (label(slice), &slice.gates, &slice.summary));
        [(WHOLE.to_owned(), &it.gates, summary)].into_iter().chain(slices)
    };
    let checks: Vec<Check> = cohorts()
        .flat_map(|(label, all, _)| all.iter().map(move |gate| gates::check(&label, gate)))
        .collect();
    // A slice that is the whole dataset would only draw the same line again.
    let distinct =
        cohorts().filter(|(label, _, part)| label == WHOLE || part.items < summary.items);
    let next = format!("Next: `valite promote {} --evaluation {id} --approver NAME`.", word(alias));
    let recorded = if it.baseline.recorded { " --recorded-baseline" } else { "" };
    let version = format!("{}@{}", dataset.name, dataset.version);
    let gate_rows = it.gates.iter().map(gates::row).collect();
    Outline {
        tone: it.verdict.into(),
        headline: format!("{candidate} {may} replace {baseline} behind {alias}"),
        lead: Vec::from_iter(if it.passed { Some(next) } else { obstacles(&checks) }),
        figures: figures(it),
        tables: vec![
            Table { title: "Gates", note: "", headings: gates::HEADINGS, rows: gate_rows },
            slices(&it.slices),
            measures(summary),
        ],
        estimates: distinct.filter_map(|cohort| estimate(cohort, candidate)).collect(),
        checks,
        facts: facts(it, &version),
        commands: vec![format!(
            "valite evaluate {} --dataset {} --candidate {}{recorded}",
            word(alias),
            word(&version),
            word(candidate)
        )],
    }
}

/// A slice is named only where the whole dataset does not show the same.
fn obstacles(checks: &[Check]) -> Option<String> {
    const MOST: usize = 8;
    let blocking = || checks.iter().filter(|it| matches!(it.tone, Tone::Bad | Tone::Doubtful));
    let whole: Vec<_> = blocking().filter(|it| it.group == WHOLE).collect();
    let shown = |it: &&Check| whole.iter().any(|all| (&all.name, all.tone) == (&it.name, it.tone));
    let hidden =
        blocking().filter(|it| !shown(it)).map(|it| format!("`{}` on {}", it.name, it.group));
    let names: Vec<_> = whole.iter().map(|it| format!("`{}`", it.name)).chain(hidden).collect();
    let more = if names.len() > MOST { ", and more" } else { "" };
    (!names.is_empty()).then(|| format!("In the way: {}{more}.", list(names.iter().take(MOST))))
}

fn label(slice: &Slice) -> String {
    match slice.kind {
        SliceKind::Class => format!("{} items", slice.name),
        SliceKind::Tenant => format!("tenant {}", slice.name),
    }
}

fn figures(it: &Evaluation) -> Vec<Figure> {
    let Summary { items, candidate, baseline, .. } = &it.summary;
    let against = |label, of: fn(&Measures) -> String| {
        Figure::new(label, of(candidate), format!("baseline {}", of(baseline)))
    };
    let passed = it.gates.iter().filter(|gate| gate.verdict == Verdict::Pass).count();
    let passed = format!("{passed} of {}", it.gates.len());
    vec![
        Figure::new("Gates passed", passed, format!("on {}", count(*items, "item"))),
        Figure::new(
            "Answers that pass every check",
            share(candidate.quality),
            format!("baseline {}; {} unanswered", share(baseline.quality), candidate.unanswered),
        ),
        against("Cost of an accepted task", |it| spent(it.cost.per_accepted_usd)),
        against("p95 latency, ms", |it| milliseconds(it.latency_ms.p95)),
    ]
}

fn slices(slices: &[Slice]) -> Table {
    let row = |slice: &Slice| {
        let named = |verdict| {
            list(slice.gates.iter().filter(|gate| gate.verdict == verdict).map(|gate| &gate.name))
        };
        let blocks = slice.gates.iter().any(|gate| gate.blocks);
        let (effect, tone) = if blocks { ("blocks", Tone::Bad) } else { ("none", Tone::Neutral) };
        let Summary { items, candidate, pairwise, .. } = &slice.summary;
        vec![
            label(slice).into(),
            Cell::verdict(effect, tone),
            items.to_string().into(),
            share(candidate.quality).into(),
            or_unknown(pairwise.win_rate.map(percent)).into(),
            named(Verdict::Fail).into(),
            named(Verdict::Inconclusive).into(),
        ]
    };
    let mut slices: Vec<_> = slices.iter().collect();
    slices.sort_by_key(|slice| !slice.gates.iter().any(|gate| gate.blocks));
    Table {
        title: "Slices",
        note: "A gate that fails on one class or tenant blocks a promotion. Ties count half a win.",
        headings: &["Slice", "Effect", ">Items", ">Pass rate", ">Win rate", "Failed", "Open"],
        rows: slices.into_iter().map(row).collect(),
    }
}

fn measures(Summary { baseline, candidate, pairwise, .. }: &Summary) -> Table {
    let row = |name: &str, old: String, new: String| vec![name.into(), old.into(), new.into()];
    let both = |name, of: fn(&Measures) -> String| row(name, of(baseline), of(candidate));
    let mut rows: Vec<Vec<Cell>> = vec![
        row("Better answers", pairwise.losses.to_string(), pairwise.wins.to_string()),
        both("Keep to the contract", |it| share(it.compliance)),
        both("Hold the required facts", |it| share(it.required_facts)),
        both("Valid structured output", |it| share(it.structured_output)),
        both("Need repair", |it| share(it.repair)),
        both("Valid tool calls", |it| share(it.tool_calls)),
        both("Disallowed content", |it| it.disallowed.to_string()),
        both("Refusals", |it| it.refusals.to_string()),
        both("Leaks", |it| or_unknown(it.leaks)),
        both("Reached the token limit", |it| it.operations.truncated.to_string()),
        both("Timed out", |it| it.operations.timeouts.to_string()),
        both("Rejected", |it| it.operations.rejected.to_string()),
        both("Unanswered", |it| it.unanswered.to_string()),
        both("Skipped", |it| it.skipped.values().sum::<u64>().to_string()),
        both("p50 latency, ms", |it| milliseconds(it.latency_ms.p50)),
        both("Cost of a call", |it| or_unknown(it.cost.per_call_usd)),
    ];
    rows.retain(|cells| cells.iter().skip(1).any(|cell| cell.text != UNKNOWN));
    Table { title: "Measures", note: "", headings: &["Measure", ">Baseline", ">Candidate"], rows }
}

fn estimate(
    (label, gates, summary): (String, &Vec<Gate>, &Summary),
    candidate: &str,
) -> Option<Estimate> {
    let number = |figure| match figure {
        Some(scorecard::Figure::Number(number)) => Some(number),
        _ => None,
    };
    let gate = gates.iter().find(|gate| gate.name == "margin")?;
    Some(Estimate {
        label,
        candidate: candidate.to_owned(),
        verdict: gate.verdict.to_string(),
        tone: gate.verdict.into(),
        difference: number(gate.value),
        interval: gate.interval?,
        margin: number(gate.threshold)?,
        costs: summary.baseline.cost.per_call_usd.zip(summary.candidate.cost.per_call_usd),
    })
}

fn facts(it: &Evaluation, dataset: &str) -> Vec<(&'static str, String)> {
    let classes = it.dataset.items.iter().map(|(class, items)| format!("{items} {class}"));
    let graders = it.graders.iter().map(|used| {
        let standing = used.calibration.as_ref().map(|it| format!(", calibration: {}", it.verdict));
        format!("{} (version {}{})", used.name, used.version, standing.unwrap_or_default())
    });
    let recorded = if it.baseline.recorded { ", by its recorded answers" } else { "" };
    let set = it.candidate.set.iter().map(|(key, value)| format!("{key} = {value}"));
    vec![
        ("Alias", it.alias.clone()),
        ("Dataset", format!("{dataset} ({})", list(classes))),
        ("Baseline", format!("{}{recorded}", it.baseline.name)),
        ("Candidate", it.candidate.name.clone()),
        ("Candidate's settings", list(set)),
        ("Changes to requests", list(&it.changes)),
        ("Measured by", list(graders)),
        ("Prompt templates", list(&it.dataset.prompt_template_versions)),
        ("Hash of the thresholds", it.thresholds_hash.short()),
        ("Tenants not covered", list(&it.coverage.excluded)),
        ("Cost of this run", spent(it.spent_usd)),
    ]
}
