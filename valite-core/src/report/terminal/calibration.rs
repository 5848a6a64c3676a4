use valite_stats::{Measure, Verdict};

use super::{Page, Row, Terminal, Tone};
use crate::{
    Money, Warning,
    calibration::{Agreement, Calibration, Finding, JudgeKind, Sheet},
    report::figures::{UNKNOWN, count, interval, or_unknown, percent},
};

impl Terminal for Calibration {
    fn write(&self, page: &mut Page) {
        let answer = match self.verdict() {
            _ if !self.complete => "The calibration stopped early, and changed nothing.",
            Verdict::Pass => "The judge passed.",
            Verdict::Fail => "The judge failed. Where it did, it screens nothing in.",
            Verdict::Inconclusive => "The judge has not passed: there is too little evidence.",
        };
        page.headline(self.verdict().into(), answer);
        if let Some(halt) = &self.halt {
            page.text(&halt.message);
        }
        for findings in self.results.chunk_by(|one, next| one.judge == next.judge) {
            write_judge(findings, page);
        }
        page.text(&format!("Calibration {} cost {}.", self.calibration, cost(self.spent_usd)));
    }

    fn warnings(&self) -> &[Warning] {
        &self.warnings
    }
}

fn write_judge(findings: &[Finding], page: &mut Page) {
    let [pooled, ..] = findings else { return };
    page.gap();
    page.text(&format!("{}, version {}", pooled.judge, pooled.version));
    let rows = findings.iter().map(row);
    match pooled.kind {
        JudgeKind::Pairwise => page.table(
            &["callsite", ">pairs", ">arm dev.", ">swap agr.", ">probes", ">kappa", "verdict"],
            rows,
        ),
        JudgeKind::Rubric => page.table(&["callsite", ">labels", ">kappa", "verdict"], rows),
    }
    if let Some(labels) = &pooled.measured.labels {
        write_agreement(labels, page);
    }
}

fn row(Finding { kind, callsite, verdict, reason, measured, .. }: &Finding) -> Row {
    let hundredths = |figure: Option<f64>| or_unknown(figure.map(|it| format!("{it:.2}")));
    let mut cells = vec![callsite.clone().unwrap_or_else(|| "(all)".to_owned())];
    match kind {
        JudgeKind::Pairwise => cells.extend([
            measured.pairs.to_string(),
            hundredths(measured.arm_deviation),
            hundredths(measured.swap_agreement),
            format!("{}/{}", measured.probes.right, measured.probes.of),
        ]),
        JudgeKind::Rubric => cells.push(or_unknown(measured.labels.as_ref().map(|it| it.compared))),
    }
    cells.extend([hundredths(measured.kappa), format!("{verdict}: {reason}")]);
    Row::new(cells).toned((*verdict).into())
}

fn write_agreement(labels: &Agreement, page: &mut Page) {
    let row = |name: &str, figure: String, range: String| Row::new([name.into(), figure, range]);
    let measure = |name, measure: Option<Measure>| {
        measure.map(|it| row(name, format!("{:+.2}", it.estimate), interval(it.interval)))
    };
    let agreement = labels.agreement.map(|rate| {
        let [lower, upper] = <[f64; 2]>::from(rate.interval).map(percent);
        row("agreement", percent(rate.estimate), format!("[{lower}, {upper}]"))
    });
    let missed = labels.bad_recall.map(|rate| {
        row("missed BAD", format!("{} of {}", labels.missed_bad, rate.trials), UNKNOWN.into())
    });
    let rows = [
        agreement,
        measure("kappa", labels.kappa),
        measure("position bias (+ is first)", labels.position_bias),
        measure("verbosity preference (+ is longer)", labels.verbosity_preference),
        missed,
    ];
    let against = format!("against {}", count(labels.compared, "label"));
    page.table(&[&against, ">value", ">95% interval"], rows.into_iter().flatten());
}

impl Terminal for Sheet {
    fn write(&self, page: &mut Page) {
        if let Some(halt) = &self.halt {
            page.headline(Tone::Doubtful, "The work stopped early, and no sheet was written.");
            return page.text(&halt.message);
        }
        let (rows, cost) = (count(self.rows, "row"), cost(self.spent_usd));
        page.headline(Tone::Neutral, &format!("The sheet has {rows}, and cost {cost}."));
        let (labels, flag) = match &self.rubric {
            Some(rubric) => ("PASS or FAIL", format!(" --rubric {rubric}")),
            None => ("A, B, TIE or BAD", String::new()),
        };
        page.text(&format!("Fill in its `label` column with {labels}, save it as CSV, and run:"));
        page.indented(&format!("valite calibrate{flag} --labels FILE"));
    }

    fn warnings(&self) -> &[Warning] {
        &self.warnings
    }
}

fn cost(usd: Option<Money>) -> String {
    usd.map_or_else(|| "an unknown amount".to_owned(), |usd| usd.to_string())
}
