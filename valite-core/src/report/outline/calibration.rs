use std::collections::BTreeSet;

use valite_stats::{Measure, Verdict};

use super::{Cell, Check, Figure, Outline, Table, list, spent, word};
use crate::{
    calibration::{Calibration, Finding, JudgeKind, Measurements},
    report::figures::{count, interval, or_unknown, percent},
};

pub(super) fn outline(it: &Calibration) -> Outline {
    let judges: BTreeSet<_> = it.results.iter().map(|finding| &finding.judge).collect();
    let (outcome, lead) = match it.verdict() {
        Verdict::Pass => ("passed", "Its verdicts may be relied on until its version changes."),
        Verdict::Fail => ("failed", "Where it failed, it screens nothing in. Choose another."),
        Verdict::Inconclusive => ("has not passed", "There is too little evidence either way."),
    };
    let who = if judges.len() == 1 {
        format!("{}: calibration", list(judges))
    } else {
        "Calibration".to_owned()
    };
    let versions = it.results.iter().map(|it| format!("{} (version {})", it.judge, it.version));
    let rubric = it.results.iter().find(|finding| finding.kind == JudgeKind::Rubric);
    let rubric = rubric.map(|it| format!(" --rubric {}", word(&it.judge))).unwrap_or_default();
    let labels = if it.pooled.labels.is_some() { " --labels FILE" } else { "" };
    Outline {
        tone: it.verdict().into(),
        headline: format!("{who} {outcome}"),
        lead: vec![lead.to_owned()],
        figures: figures(&it.pooled),
        tables: vec![findings(&it.results), agreement(&it.results)],
        checks: it.results.iter().map(check).collect(),
        facts: vec![
            ("Judges", list(versions.collect::<BTreeSet<_>>())),
            ("Cost of this run", spent(it.spent_usd)),
        ],
        commands: vec![format!("valite calibrate{rubric}{labels}")],
        ..Outline::default()
    }
}

fn hundredths(figure: Option<f64>) -> String {
    or_unknown(figure.map(|figure| format!("{figure:.2}")))
}

fn place(finding: &Finding) -> &str {
    finding.callsite.as_deref().unwrap_or("all callsites")
}

fn figures(pooled: &Measurements) -> Vec<Figure> {
    let Measurements { pairs, probes, .. } = pooled;
    let figures = [
        pooled.arm_deviation.map(|it| {
            let note = format!("on {} of equally good answers; 0 is fair", count(*pairs, "pair"));
            Figure::new("Arm deviation", hundredths(Some(it)), note)
        }),
        pooled.swap_agreement.map(|it| Figure::new("Both orders agree", percent(it), "of pairs")),
        (probes.of > 0).then(|| {
            let right = format!("{} of {}", probes.right, probes.of);
            Figure::new("Probes right", right, "pairs with a known answer")
        }),
        pooled.labels.as_ref().map(|labels| {
            let note = format!("against {}; 0 is chance", count(labels.compared, "label"));
            Figure::new("Kappa", hundredths(pooled.kappa), note)
        }),
    ];
    figures.into_iter().flatten().collect()
}

fn findings(results: &[Finding]) -> Table {
    let row = |finding: &Finding| {
        let Finding { judge, verdict, reason, measured, .. } = finding;
        vec![
            judge.clone().into(),
            place(finding).into(),
            Cell::verdict(verdict.to_string(), (*verdict).into()),
            reason.clone().into(),
            measured.pairs.to_string().into(),
            hundredths(measured.arm_deviation).into(),
            or_unknown(measured.swap_agreement.map(percent)).into(),
            format!("{} of {}", measured.probes.right, measured.probes.of).into(),
        ]
    };
    Table {
        title: "Findings",
        note: "A pair is a captured and a fresh answer of the incumbent, so neither should win.",
        headings: &[
            "Judge",
            "Callsite",
            "Verdict",
            "Why",
            ">Pairs",
            ">Arm deviation",
            ">Orders agree",
            ">Probes right",
        ],
        rows: results.iter().map(row).collect(),
    }
}

fn agreement(results: &[Finding]) -> Table {
    let measure = |it: Option<Measure>| {
        or_unknown(it.map(|it| format!("{:+.2} {}", it.estimate, interval(it.interval))))
    };
    let row = |finding: &Finding| {
        let labels = finding.measured.labels.as_ref()?;
        let missed = labels.bad_recall.map(|it| format!("{} of {}", labels.missed_bad, it.trials));
        let cells = [
            finding.judge.clone(),
            place(finding).to_owned(),
            labels.compared.to_string(),
            or_unknown(labels.agreement.map(|rate| percent(rate.estimate))),
            measure(labels.kappa),
            measure(labels.position_bias),
            measure(labels.verbosity_preference),
            or_unknown(missed),
        ];
        Some(cells.map(Cell::from).into())
    };
    Table {
        title: "Against the labels",
        note: "Intervals are 95%. A positive bias is towards the first or the longer answer.",
        headings: &[
            "Judge",
            "Callsite",
            ">Labels",
            ">Agree",
            ">Kappa",
            ">Position bias",
            ">Length bias",
            ">Bad missed",
        ],
        rows: results.iter().filter_map(row).collect(),
    }
}

fn check(finding: &Finding) -> Check {
    let summary = format!("{}: {}", finding.verdict, finding.reason);
    Check::new(&finding.judge, place(finding), finding.verdict.into(), summary, finding)
}
