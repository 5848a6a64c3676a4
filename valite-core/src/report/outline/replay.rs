use std::collections::BTreeSet;

use super::{Cell, Check, Estimate, Figure, Outline, Table, list, spent, word};
use crate::{
    Money,
    replay::{Plan, QualityMethod, Replay, Screening},
    report::{
        figures::{count, milliseconds, or_unknown, percent},
        terminal::Tone,
        wording::{method, quality, verdict},
    },
    triage::Latency,
};

pub(super) fn outline(replay: &Replay) -> Outline {
    let Replay { plan, results, .. } = replay;
    let (tone, headline, lead) = answer(replay);
    let tried = results.iter().filter(|result| result.items > 0);
    Outline {
        tone,
        headline,
        lead: vec![lead],
        figures: figures(replay),
        tables: vec![routes(replay), verdicts(results), measures(results)],
        estimates: tried.map(estimate).collect(),
        checks: results.iter().map(|result| check(result, plan)).collect(),
        facts: facts(replay),
        commands: vec![command(replay)],
    }
}

fn answer(Replay { run, plan, warnings, .. }: &Replay) -> (Tone, String, String) {
    if plan.routes.is_empty() {
        let lead = "No candidate is shown both to hold up and to be cheaper. The plan says why.";
        return (Tone::Doubtful, "Nothing is shown to be safe to move".into(), lead.into());
    }
    let models: BTreeSet<_> = plan.routes.values().collect();
    let to = if models.len() == 1 { list(models) } else { "cheaper models".to_owned() };
    let spend =
        if warnings.iter().any(|it| it.code == "unpriced") { "known spend" } else { "spend" };
    let saving = plan.saving_share.map(|share| format!(", saving {} of {spend}", percent(share)));
    let moving = count(plan.routes.len() as u64, "callsite");
    let lead = format!(
        "Each route is within its margin of quality with 97.5% confidence, so expect up to {} \
         false passes among the callsites tried. This is a proposal: gate it on your own metric \
         with `valite bar check NAME --plan {run}`.",
        (plan.expected_false_passes * 1000.0).round() / 1000.0,
    );
    (Tone::Good, format!("{moving} can move to {to}{}", saving.unwrap_or_default()), lead)
}

fn figures(replay: &Replay) -> Vec<Figure> {
    let Replay { plan, results, .. } = replay;
    let range = |ends: Option<[Money; 2]>| {
        ends.map(|[least, most]| format!("95%: {least} to {most}")).unwrap_or_default()
    };
    let moves = !plan.routes.is_empty();
    let saving = plan.saving_usd.filter(|_| moves).map(|usd| {
        Figure::new("Saving in the logs", usd.to_string(), range(plan.saving_interval_usd))
    });
    let monthly = plan.monthly_saving_usd.filter(|_| moves).map(|usd| {
        Figure::new("Saving a month", usd.to_string(), range(plan.monthly_interval_usd))
    });
    let calls: u64 = results.iter().map(|result| result.calls).sum();
    let tried = results.iter().filter(|result| result.calls > 0);
    let callsites = tried.map(|result| &result.callsite).collect::<BTreeSet<_>>().len() as u64;
    let always = [
        Figure::new("Spend in the logs", spent(plan.spend_usd), "on priced calls"),
        Figure::new(
            "Calls replayed",
            calls.to_string(),
            format!("at {}", count(callsites, "callsite")),
        ),
        Figure::new("Cost of this run", spent(replay.spent_usd), "resumes included"),
    ];
    saving.into_iter().chain(monthly).chain(always).collect()
}

fn routes(Replay { plan, results, .. }: &Replay) -> Table {
    let stays = |callsite: &str, why: String| {
        let decision = Cell::verdict("stays", Tone::Neutral);
        vec![callsite.into(), decision, why.into(), "".into(), "".into()]
    };
    let (mut moving, mut staying) = (Vec::new(), Vec::new());
    for rivals in results.chunk_by(|a, b| a.callsite == b.callsite) {
        let callsite = rivals[0].callsite.as_str();
        let Some(route) = plan.tested.get(callsite) else {
            let each = rivals.iter().map(|it| format!("`{}`: {}", it.candidate, explanation(it)));
            let why = plan.left_out.get(callsite).cloned();
            staying
                .push(stays(callsite, why.unwrap_or_else(|| each.collect::<Vec<_>>().join(". "))));
            continue;
        };
        let chosen = rivals.iter().find(|it| it.candidate == route.model.name);
        let why = format!(
            "to `{}`: {}, with {} of its spend tested{}",
            route.model.name,
            chosen.map_or("", |result| &result.reason),
            percent(route.tested_share),
            if route.per_step {
                ". The saving is per step, and an agent may take more"
            } else {
                ""
            },
        );
        let [least, most] = route.saving_interval_usd;
        moving.push(vec![
            callsite.into(),
            Cell::verdict("moves", Tone::Good),
            why.into(),
            route.saving_usd.to_string().into(),
            format!("{least} to {most}").into(),
        ]);
    }
    let replayed: BTreeSet<_> = results.iter().map(|result| &result.callsite).collect();
    let others = plan.left_out.iter().filter(|(callsite, _)| !replayed.contains(callsite));
    staying.extend(others.map(|(callsite, why)| stays(callsite, why.clone())));
    moving.append(&mut staying);
    let headings = &["Callsite", "Decision", "Why", ">Saving", ">95% interval"];
    Table { title: "Plan", note: "", headings, rows: moving }
}

fn explanation(result: &Screening) -> String {
    let next = result.next_step.as_ref().map(|step| format!(". Next: {}", step.advice));
    let said = match verdict(result) {
        (word, Tone::Doubtful | Tone::Neutral) => format!("{word}, {}", result.reason),
        _ => result.reason.clone(),
    };
    said + &next.unwrap_or_default()
}

fn verdicts(results: &[Screening]) -> Table {
    let row = |result: &Screening| {
        let ((word, tone), counts) = (verdict(result), &result.quality);
        // A proxy cannot tell a win from a tie.
        let tally = counts.mean_f1.map_or_else(
            || format!("{} / {} / {}", counts.wins, counts.ties, counts.losses),
            |f1| format!("mean F1 {f1:.2}"),
        );
        vec![
            result.callsite.clone().into(),
            result.candidate.clone().into(),
            Cell::verdict(word, tone),
            method(result).into(),
            result.items.to_string().into(),
            quality(result).into(),
            tally.into(),
            counts.bad.to_string().into(),
            result.unanswered.to_string().into(),
        ]
    };
    Table {
        title: "Verdicts",
        note: "Quality is the 95% interval of the candidate's score less the incumbent's, from -1 \
               to 1. An item is a conversation, and the other counts are of calls.",
        headings: &[
            "Callsite",
            "Candidate",
            "Verdict",
            "By",
            ">Items",
            ">Quality",
            ">Won / tied / lost",
            ">Both bad",
            ">Unanswered",
        ],
        rows: results.iter().map(row).collect(),
    }
}

fn per_thousand(result: &Screening) -> String {
    let thousand = |usd: Option<Money>| or_unknown(usd.map(|usd| usd * 1000));
    let cost = result.cost;
    format!("{} → {}", thousand(cost.incumbent_per_call_usd), thousand(cost.per_call_usd))
}

fn measures(results: &[Screening]) -> Table {
    let row = |result: &Screening| {
        let share = |share: Option<f64>| or_unknown(share.map(percent));
        let time = |at: fn(Latency) -> Option<f64>| {
            let (old, new) = (at(result.incumbent_latency_ms), at(result.latency_ms));
            format!("{} → {}", milliseconds(old), milliseconds(new))
        };
        let cells = [
            result.callsite.clone(),
            result.candidate.clone(),
            format!("{} → {}", share(result.incumbent_compliance), share(result.compliance)),
            time(|latency| latency.p50),
            time(|latency| latency.p95),
            per_thousand(result),
            result.skipped.values().sum::<u64>().to_string(),
        ];
        cells.map(Cell::from).into()
    };
    Table {
        title: "Compliance, latency and cost",
        note: "Each pair is the incumbent's figure, then the candidate's. A dash is unknown.",
        headings: &[
            "Callsite",
            "Candidate",
            ">Valid",
            ">p50 ms",
            ">p95 ms",
            ">Per 1,000 calls",
            ">Calls skipped",
        ],
        rows: results.iter().filter(|result| result.items > 0).map(row).collect(),
    }
}

fn estimate(result: &Screening) -> Estimate {
    let ((word, tone), quality) = (verdict(result), &result.quality);
    Estimate {
        label: result.callsite.clone(),
        candidate: result.candidate.clone(),
        verdict: word.to_owned(),
        tone,
        // With no control arm a proxy bounds the difference, and gives no estimate of it.
        difference: quality
            .difference
            .filter(|_| quality.method != QualityMethod::F1 || quality.control),
        interval: quality.interval,
        margin: quality.margin,
        costs: result.cost.incumbent_per_call_usd.zip(result.cost.per_call_usd),
    }
}

fn check(result: &Screening, plan: &Plan) -> Check {
    let (word, tone) = verdict(result);
    let unrouted = plan.left_out.get(&result.callsite).filter(|_| tone == Tone::Good);
    let summary = format!(
        "{word}: {}; quality {} on {}; {} per 1,000 calls{}",
        result.reason,
        quality(result),
        count(result.items, "item"),
        per_thousand(result),
        unrouted.map(|why| format!("; no route, for {why}")).unwrap_or_default(),
    );
    Check::new(&result.callsite, &result.candidate, tone, summary, result)
}

fn facts(replay: &Replay) -> Vec<(&'static str, String)> {
    let distinct = |of: fn(&Screening) -> Vec<String>| {
        list(replay.results.iter().flat_map(of).collect::<BTreeSet<_>>())
    };
    let versions = |it: &Screening| {
        let versions = it.quality.measured_by.iter();
        versions.map(|(name, version)| format!("{name} (version {version})")).collect()
    };
    let changes = |it: &Screening| {
        it.changes.iter().map(|change| format!("{change} for {}", it.candidate)).collect()
    };
    vec![
        ("Rescored from", replay.rescored_from.clone().unwrap_or_default()),
        ("Seed", replay.seed.to_string()),
        ("Candidates", distinct(|it| vec![it.candidate.clone()])),
        ("Measured by", distinct(versions)),
        ("Margin", distinct(|it| vec![it.quality.margin.to_string()])),
        ("Changes to requests", distinct(changes)),
        ("Calls skipped for", distinct(|it| it.skipped.keys().cloned().collect())),
    ]
}

fn command(Replay { filter, rescored_from, .. }: &Replay) -> String {
    if let Some(original) = rescored_from {
        return format!("valite rescore {original}");
    }
    let times = [filter.since, filter.until].map(|it| Vec::from_iter(it.map(|it| it.to_string())));
    let options = [
        ("callsite", &filter.callsites),
        ("model", &filter.models),
        ("prompt-version", &filter.prompt_versions),
        ("since", &times[0]),
        ("until", &times[1]),
    ];
    let options = options.iter().flat_map(|(flag, values)| {
        values.iter().map(move |value| format!(" --{flag}={}", word(value)))
    });
    format!("valite replay{}", options.collect::<String>())
}
