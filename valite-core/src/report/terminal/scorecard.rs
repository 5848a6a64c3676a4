use valite_stats::Verdict;

use super::{Page, Row, Terminal, Tone};
use crate::{
    Warning,
    report::{
        figures::{UNKNOWN, count, milliseconds, or_unknown, percent},
        wording::{bounds, share, threshold, value},
    },
    scorecard::{Evaluation, EvaluationDryRun, Gate, Measures, Slice, SliceKind},
};

/// A dataset can have thousands of tenants. Those that block come first.
const MOST_SLICES: usize = 30;
const MOST_FAILED_ITEMS: usize = 5;

impl Terminal for Evaluation {
    fn write(&self, page: &mut Page) {
        let Self { id, alias, dataset, baseline, candidate, summary, .. } = self;
        let (candidate, baseline) = (&candidate.name, &baseline.name);
        let answer = match self.verdict {
            Verdict::Pass => format!("Passed: {candidate} may replace {baseline} behind {alias}."),
            Verdict::Fail => {
                format!("Failed: {candidate} may not replace {baseline} behind {alias}.")
            }
            Verdict::Inconclusive => {
                format!(
                    "Inconclusive: {candidate} is not shown fit to replace {baseline} behind {alias}."
                )
            }
        };
        page.headline(self.verdict.into(), &answer);
        match &self.halt {
            Some(halt) => page.note(Tone::Doubtful, "Stopped early:", &halt.message),
            None => self.obstacles().iter().for_each(|obstacle| page.indented(obstacle)),
        }
        let (items, spent) = (count(summary.items, "item"), self.spent_usd);
        let spent = spent.map_or("an unknown amount".to_owned(), |usd| usd.to_string());
        page.text(&format!(
            "Evaluation {id}: {items} of {}@{}, for {spent}.",
            dataset.name, dataset.version
        ));

        page.table(
            &["gate", "verdict", ">value", ">95% interval", ">threshold", ">items"],
            self.gates.iter().map(gate_row),
        );
        self.write_slices(page);
        let measures = measures(&summary.baseline).into_iter().zip(measures(&summary.candidate));
        let measures = measures.filter(|((_, old), (_, new))| old != UNKNOWN || new != UNKNOWN);
        page.table(
            &["measure", ">baseline", ">candidate"],
            measures.map(|((name, old), (_, new))| Row::new([name.to_owned(), old, new])),
        );
        let pairs = summary.pairwise;
        page.text(&format!(
            "Pairwise: {} won, {} tied, {} lost, {} both bad, {} unanswered; {} judged.",
            pairs.wins, pairs.ties, pairs.losses, pairs.bad, pairs.unanswered, pairs.judged
        ));
        if !self.failed_items.is_empty() {
            let first = self.failed_items.iter().take(MOST_FAILED_ITEMS);
            let first: Vec<_> =
                first.map(|it| format!("{} ({})", it.id, it.faults.join(", "))).collect();
            let failed = count(self.failed_items.len() as u64, "item");
            page.note(
                Tone::Neutral,
                &format!("Failed or lost {failed}, such as:"),
                &first.join("\n"),
            );
        }
        if self.passed {
            page.gap();
            page.text(&format!("Next: valite promote {alias} --evaluation {id} --approver NAME"));
        }
    }

    fn warnings(&self) -> &[Warning] {
        &self.warnings
    }
}

impl Evaluation {
    /// What stands in the way. A slice is named only where the whole dataset does not show it.
    fn obstacles(&self) -> Vec<String> {
        let whole = self.gates.iter().filter(|gate| gate.blocks);
        let failing =
            |name: &str| self.gates.iter().any(|it| it.name == name && it.verdict == Verdict::Fail);
        let slices = self.slices.iter().flat_map(|slice| {
            let hidden = slice.gates.iter().filter(|gate| gate.blocks && !failing(&gate.name));
            hidden.map(move |gate| format!("{}: {}", label(slice), obstacle(gate)))
        });
        whole.map(obstacle).chain(slices.take(MOST_SLICES)).collect()
    }

    fn write_slices(&self, page: &mut Page) {
        let mut slices: Vec<_> = self.slices.iter().collect();
        slices.sort_by_key(|slice| (slice.kind, !slice.gates.iter().any(|gate| gate.blocks)));
        if !slices.is_empty() {
            page.table(
                &["slice", ">items", ">quality", ">win rate", ">p95 ms", ">per accepted", "gates"],
                slices.iter().take(MOST_SLICES).map(|slice| slice_row(slice)),
            );
        }
        if let Some(more @ 1..) = slices.len().checked_sub(MOST_SLICES) {
            page.text(&format!("{more} more tenants are listed with --json."));
        }
    }
}

impl Terminal for EvaluationDryRun {
    fn write(&self, page: &mut Page) {
        self.work.write(page);
        let rows = self.gates.iter().map(|gate| {
            let short = gate.items_needed.is_some_and(|needed| needed > gate.items);
            let (items, needed) = (gate.items.to_string(), or_unknown(gate.items_needed));
            Row::new([
                gate.name.clone(),
                threshold(gate),
                items,
                needed,
                gate.note.clone().unwrap_or_default(),
            ])
            .toned(if short { Tone::Doubtful } else { Tone::Neutral })
        });
        page.table(&["gate", ">threshold", ">items", ">fewest to pass", "note"], rows);
        page.text("The fewest assume no failure and no loss.");
    }

    fn warnings(&self) -> &[Warning] {
        &self.work.warnings
    }
}

fn obstacle(gate: &Gate) -> String {
    let Gate { name, items, .. } = gate;
    let why = match (&gate.note, gate.verdict, gate.items_needed) {
        (Some(note), ..) => note.clone(),
        (None, Verdict::Fail, _) => format!("{}, and must be {}", value(gate), threshold(gate)),
        _ if gate.unanswered > 0 => format!("{} of {items} have no result", gate.unanswered),
        (None, _, Some(needed)) => format!("it has {items} items, and needs about {needed}"),
        (None, _, None) => "its interval does not clear the threshold".to_owned(),
    };
    let state = if gate.verdict == Verdict::Fail { "fails" } else { "is open" };
    format!("{name} {state}: {why}")
}

fn gate_row(gate: &Gate) -> Row {
    let items = match gate.unanswered {
        0 => gate.items.to_string(),
        missing => format!("{} of {}", gate.items.saturating_sub(missing), gate.items),
    };
    let (name, verdict) = (gate.name.clone(), gate.verdict.to_string());
    Row::new([name, verdict, value(gate), bounds(gate), threshold(gate), items])
        .toned(gate.verdict.into())
}

fn label(slice: &Slice) -> String {
    match slice.kind {
        SliceKind::Class => slice.name.clone(),
        SliceKind::Tenant => format!("tenant {}", slice.name),
    }
}

fn slice_row(slice: &Slice) -> Row {
    let named = |word: &str, verdict| {
        let gates = slice.gates.iter().filter(|gate| gate.verdict == verdict);
        let names: Vec<_> = gates.map(|gate| gate.name.as_str()).collect();
        (!names.is_empty()).then(|| format!("{word}: {}", names.join(", ")))
    };
    let states = [named("fails", Verdict::Fail), named("open", Verdict::Inconclusive)];
    let states = states.into_iter().flatten().reduce(|fails, open| fails + "; " + &open);
    let blocks = slice.gates.iter().any(|gate| gate.blocks);
    let candidate = &slice.summary.candidate;
    Row::new([
        label(slice),
        slice.summary.items.to_string(),
        share(candidate.quality),
        or_unknown(slice.summary.pairwise.win_rate.map(percent)),
        milliseconds(candidate.latency_ms.p95),
        or_unknown(candidate.cost.per_accepted_usd),
        states.unwrap_or_else(|| "pass".to_owned()),
    ])
    .toned(if blocks { Tone::Bad } else { Tone::Neutral })
}

fn measures(of: &Measures) -> [(&'static str, String); 19] {
    let operations = &of.operations;
    let streams = (operations.streams_asked > 0)
        .then(|| format!("{} of {}", operations.streams_served, operations.streams_asked));
    [
        ("quality pass rate", share(of.quality)),
        ("required facts", share(of.required_facts)),
        ("valid structured output", share(of.structured_output)),
        ("needs repair", share(of.repair)),
        ("valid tool calls", share(of.tool_calls)),
        ("disallowed content", of.disallowed.to_string()),
        ("refusals", of.refusals.to_string()),
        ("leaks", or_unknown(of.leaks)),
        ("p95 ms", milliseconds(of.latency_ms.p95)),
        ("cost per call", or_unknown(of.cost.per_call_usd)),
        ("cost per accepted task", or_unknown(of.cost.per_accepted_usd)),
        ("streams served", or_unknown(streams)),
        ("ran past a stop sequence", operations.stops_ignored.to_string()),
        ("reached the token limit", operations.truncated.to_string()),
        ("timed out", operations.timeouts.to_string()),
        ("rejected", operations.rejected.to_string()),
        ("parameters changed", operations.changes.len().to_string()),
        ("unanswered", of.unanswered.to_string()),
        ("skipped", of.skipped.values().sum::<u64>().to_string()),
    ]
}
