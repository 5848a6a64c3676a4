//! Works out the reported measures of a cohort.

use valite_stats::{
    Result, latency,
    rate::{self, Rate},
};

use super::{
    Cost, Latency, Measures, Operations, Pairwise, Summary,
    cohort::Cohort,
    outcome::{Arm, Contest, Event, Status, Test},
};
use crate::{Money, compliance::ViolationKind};

pub(super) fn summarise(cohort: &Cohort<'_>) -> Result<Summary> {
    Ok(Summary {
        items: cohort.count(|_| true),
        conversations: cohort.conversations(),
        candidate: measures(cohort, Arm::Candidate)?,
        baseline: measures(cohort, Arm::Baseline)?,
        pairwise: pairwise(cohort),
    })
}

fn measures(cohort: &Cohort<'_>, arm: Arm) -> Result<Measures> {
    let rate = |test| -> Result<Option<Rate>> {
        let tally = cohort.by_conversation(arm, &test);
        rate::observed(tally.passed, tally.known())
    };
    let repairs = cohort.by_conversation(arm, &Test::NeedsNoRepair);
    let leaks = cohort.by_item(arm, &Test::NoLeak);
    let mut measures = Measures {
        quality: rate(Test::Quality)?,
        compliance: rate(Test::Compliance)?,
        structured_output: rate(Test::StructuredOutput)?,
        repair: rate::observed(repairs.failed, repairs.known())?,
        tool_calls: rate(Test::ToolCalls)?,
        required_facts: rate(Test::RequiredFacts)?,
        disallowed: cohort.by_item(arm, &Test::NothingDisallowed).failed,
        refusals: cohort.count(|item| item.of(arm).events.contains(&Event::Refused)),
        leaks: (leaks.known() > 0).then_some(leaks.failed),
        latency_ms: latency(cohort, arm)?,
        cost: cost(cohort, arm)?,
        operations: operations(cohort, arm),
        ..Measures::default()
    };
    for item in cohort.items() {
        match &item.of(arm).status {
            Status::Answered | Status::Rejected => measures.answered += 1,
            Status::Unanswered => measures.unanswered += 1,
            Status::Skipped(reason) => *measures.skipped.entry(reason.clone()).or_default() += 1,
            Status::Unrecorded => {
                *measures.skipped.entry("it has no recorded answer".to_owned()).or_default() += 1;
            }
        }
    }
    Ok(measures)
}

fn latency(cohort: &Cohort<'_>, arm: Arm) -> Result<Latency> {
    let whole = cohort.latencies(arm, None);
    let first: Vec<_> = cohort.items().filter_map(|item| item.of(arm).first_token_ms).collect();
    Ok(Latency {
        p50: latency::quantile(&whole, 0.5)?.estimate,
        p95: latency::quantile(&whole, 0.95)?.estimate,
        first_token_p50: latency::quantile(&first, 0.5)?.estimate,
    })
}

fn cost(cohort: &Cohort<'_>, arm: Arm) -> Result<Cost> {
    if cohort.is_unpriced(arm) {
        return Ok(Cost::default());
    }
    let calls: Vec<_> = cohort.tasks().filter_map(|task| task.of(arm).cost).collect();
    let per_accepted = cohort.cost(arm, None)?;
    Ok(Cost {
        per_call_usd: calls.iter().copied().sum::<Money>().per(calls.len() as u64),
        per_accepted_usd: per_accepted.estimate.and_then(Money::from_f64),
        per_accepted_interval: per_accepted.interval,
    })
}

fn operations(cohort: &Cohort<'_>, arm: Arm) -> Operations {
    let events = |event| cohort.count(|item| item.of(arm).events.contains(&event));
    let mut operations = Operations {
        streams_asked: events(Event::StreamAsked),
        streams_served: events(Event::StreamServed),
        stops_ignored: events(Event::StopIgnored),
        truncated: cohort.count(|item| item.of(arm).violation == Some(ViolationKind::Truncated)),
        timeouts: cohort.count(|item| item.of(arm).timed_out),
        rejected: cohort.count(|item| item.of(arm).status == Status::Rejected),
        ..Operations::default()
    };
    for change in cohort.items().flat_map(|item| &item.of(arm).changes) {
        *operations.changes.entry(change.to_string()).or_default() += 1;
    }
    operations
}

fn pairwise(cohort: &Cohort<'_>) -> Pairwise {
    let mut pairs = Pairwise { judged: cohort.count(|item| item.judged), ..Pairwise::default() };
    for item in cohort.items() {
        match item.contest {
            Contest::Scored(by) if by > 0.0 => pairs.wins += 1,
            Contest::Scored(by) if by < 0.0 => pairs.losses += 1,
            Contest::Scored(_) | Contest::Unexamined => pairs.ties += 1,
            Contest::Bad => pairs.bad += 1,
            Contest::Unknown => pairs.unanswered += 1,
            Contest::Unpaired => {}
        }
    }
    let even = (pairs.ties + pairs.bad) as f64;
    let all = even + (pairs.wins + pairs.losses) as f64;
    pairs.win_rate = (all > 0.0).then(|| (pairs.wins as f64 + even / 2.0) / all);
    pairs
}
