//! Each step of the engine, on so many calls or ledger records.

use std::io;

use valite_core::{
    Filter,
    promotion::Trust,
    replay::ReplayOptions,
    report::{self, Report},
};

use crate::{
    harness::{Bench, Result, ensure},
    lab,
};

const SIZES: [usize; 2] = [200, 2000];

type Render = fn(&Report, &mut Vec<u8>) -> io::Result<()>;

const REPORTS: [(&str, Render); 5] = [
    ("html", |report, out| report::html(report, out)),
    ("markdown", |report, out| report::markdown(report, out)),
    ("junit", |report, out| report::junit(report, out)),
    ("csv", |report, out| report::csv(report, out)),
    ("jsonl", |report, out| report::jsonl(report, out)),
];

pub(crate) fn measure(bench: &mut Bench<'_>) {
    let (captured, options) = (async |calls| lab::captured(calls), ReplayOptions::default());
    bench.time("engine/triage", SIZES, captured, async |it| it.triage(&Filter::default()).await);
    bench.time_afresh("engine/replay", SIZES, captured, async |it| it.replay(&options).await);
    bench.time_afresh("engine/dataset_build", SIZES, captured, lab::build_dataset);
    bench.time_afresh("engine/evaluate", SIZES, lab::with_dataset, lab::evaluate);

    bench.time("ledger/audit", SIZES, lab::with_ledger, async |(engine, _)| {
        let audit = engine.ledger().audit(None, &Trust::default()).await?;
        ensure(audit.intact, audit.problems)
    });
    bench.time_afresh("ledger/promote", SIZES, lab::with_ledger, async |(engine, evaluation)| {
        lab::promote(engine, evaluation).await
    });

    let replayed = async |calls| {
        let engine = lab::captured(calls)?;
        engine.replay(&options).await?;
        Ok(engine)
    };
    bench.time("report/load", SIZES, replayed, async |engine| engine.report(None).await);
    let loaded = async |calls| {
        let report = replayed(calls).await?.report(None).await?;
        ensure(report.evidence().items.len() == calls, report.subject()).map(|()| report)
    };
    for (name, render) in REPORTS {
        bench.time(&format!("report/{name}"), SIZES, loaded, async |report| {
            let mut out = Vec::new();
            render(report, &mut out)?;
            Result::Ok(out)
        });
    }
}
