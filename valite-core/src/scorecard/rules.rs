//! Applies a scorecard's thresholds to a cohort.

use valite_stats::{
    Difference, Interval, Result, Verdict, cost, latency, paired, rate,
    scorecard::{Scope, count_gate, rate_gate},
};

use super::{
    Figure, Gate, ScorecardConfig,
    cohort::{Assume, Cohort},
    outcome::{Arm, Contest, Test},
};
use crate::Money;

const P95: f64 = 0.95;
/// Past this share of pairs with no usable answer, ties show only that the checks are broken.
const MOSTLY_BAD: f64 = 0.2;

pub(super) struct Rules<'a> {
    pub(super) config: &'a ScorecardConfig,
    pub(super) cohort: &'a Cohort<'a>,
    pub(super) scope: Scope,
    pub(super) seed: u64,
}

impl Rules<'_> {
    /// The gates that the config sets, the deterministic ones first.
    pub(super) fn gates(&self) -> Result<Vec<Gate>> {
        let config = self.config;
        let rate = |name: &str, test, target: Option<f64>| Some(self.rate(name, &test, target?));
        let count = |name, test, most: Option<u64>| Some(self.count(name, &test, most?));
        let mut gates = vec![
            rate("compliance", Test::Compliance, config.compliance),
            rate("required_facts", Test::RequiredFacts, config.required_facts),
            count("max_disallowed", Test::NothingDisallowed, config.max_disallowed),
            count("max_invalid_tool_calls", Test::ToolCalls, config.max_invalid_tool_calls),
            count("max_leaks", Test::NoLeak, config.max_leaks),
        ];
        gates.extend(config.pass_rates.iter().map(|(name, target)| {
            rate(&format!("pass_rates.{name}"), Test::Named(name.clone()), Some(*target))
        }));
        gates.extend([
            rate("quality", Test::Quality, config.quality),
            config.margin.map(|margin| self.margin(margin)),
            config.p95_ms.map(|budget| self.latency(budget)),
            config.cheaper.then(|| self.cheaper()),
        ]);
        let mut gates = gates.into_iter().flatten().collect::<Result<Vec<_>>>()?;
        gates.retain(|gate| self.scope == Scope::Whole || gate.items > 0);
        Ok(gates)
    }

    /// A slice blocks if it would fail at worst, or an outage could hide a tenant's regression.
    fn decide(&self, name: &str, verdict: impl Fn(Assume) -> Result<Verdict>) -> Result<Gate> {
        let (worst, best) = (verdict(Assume::Worst)?, verdict(Assume::Best)?);
        let verdict = match (worst, best) {
            (_, Verdict::Fail) => Verdict::Fail,
            (Verdict::Pass, _) => Verdict::Pass,
            _ => Verdict::Inconclusive,
        };
        let blocks = self.scope.blocks(verdict) || self.scope.blocks(worst);
        Ok(Gate { verdict, blocks, ..Gate::new(name) })
    }

    fn rate(&self, name: &str, test: &Test, target: f64) -> Result<Gate> {
        let tally = self.cohort.by_conversation(Arm::Candidate, test);
        let observed = rate::observed(tally.passed, tally.known())?;
        let verdict = |assume| rate_gate(tally.passes(assume), tally.all(), target, self.scope);
        let gate = self.decide(name, verdict)?;
        Ok(Gate {
            value: observed.map(|rate| Figure::Number(rate.estimate)),
            threshold: Some(Figure::Number(target)),
            interval: observed.map(|rate| rate.interval),
            items: tally.all(),
            unanswered: tally.unknown,
            items_needed: gate.if_open(|| rate::trials_needed(tally.failed, target))?,
            note: (tally.all() == 0).then(|| "it applies to no item".to_owned()),
            ..gate
        })
    }

    fn count(&self, name: &str, test: &Test, most: u64) -> Result<Gate> {
        let tally = self.cohort.by_item(Arm::Candidate, test);
        let verdict = |assume| match self.cohort.conversations() {
            0 => Ok(Verdict::Inconclusive),
            _ => Ok(count_gate(tally.all() - tally.passes(assume), most)),
        };
        let independent = self.cohort.by_conversation(Arm::Candidate, test);
        let share = rate::observed(independent.failed, independent.known())?;
        Ok(Gate {
            value: Some(Figure::Count(tally.failed)),
            threshold: Some(Figure::Count(most)),
            interval: share.map(|share| share.interval),
            items: tally.all(),
            unanswered: tally.unknown,
            note: (tally.all() == 0).then(|| "it applies to no item".to_owned()),
            ..self.decide(name, verdict)?
        })
    }

    fn margin(&self, margin: f64) -> Result<Gate> {
        let differences = self.cohort.differences();
        let compare = |items: &[Difference]| paired::compare(items, margin, 1, self.seed);
        let comparison = compare(&differences)?;
        let unanswered = differences.iter().filter(|it| it.lo() < it.hi()).count() as u64;
        let verdict = |assume| {
            if assume == Assume::Best || unanswered == 0 {
                return Ok(comparison.verdict);
            }
            let lows = differences.iter().map(|it| Difference::exactly(it.lo()));
            Ok(compare(&lows.collect::<Result<Vec<_>>>()?)?.verdict)
        };
        let items = differences.len() as u64;
        let mean = comparison.mean.filter(|_| unanswered < items);
        let gate = self.decide("margin", verdict)?;
        let needed = || match mean.filter(|_| unanswered == 0) {
            Some(mean) => Ok(extrapolate(items, mean, comparison.interval, margin)),
            None => Ok(None),
        };
        let fewest = gate.if_open(|| rate::trials_needed(0, 1.0 - margin))?;
        let mut gate = Gate {
            value: mean.map(Figure::Number),
            threshold: Some(Figure::Number(margin)),
            interval: mean.map(|_| comparison.interval),
            items,
            unanswered,
            items_needed: gate
                .if_open(needed)?
                .max(fewest)
                .filter(|&n| n > items || mean.is_none()),
            ..gate
        };
        let pairs = self.cohort.count(|item| item.contest != Contest::Unpaired);
        let bad = self.cohort.count(|item| item.contest == Contest::Bad);
        let unexamined = self.cohort.count(|item| item.contest == Contest::Unexamined);
        if bad as f64 > MOSTLY_BAD * pairs as f64 {
            gate.withhold(self.scope, "both models fail over 20% of the items; check the graders");
        } else if unexamined > 0 && !self.cohort.items().any(|item| item.examined) {
            gate.withhold(
                self.scope,
                "nothing checks what the answers say; add graders or a judge",
            );
        }
        Ok(gate)
    }

    fn latency(&self, budget: f64) -> Result<Gate> {
        let times = |assume| self.cohort.latencies(Arm::Candidate, assume);
        let gate =
            self.decide("p95_ms", |assume| latency::gate(&times(Some(assume)), P95, budget))?;
        let observed = times(None);
        let p95 = latency::quantile(&observed, P95)?;
        let over = observed.iter().filter(|&&time| time > budget).count() as u64;
        let timeouts = self.cohort.count(|item| item.candidate.timed_out);
        Ok(Gate {
            value: p95.estimate.map(Figure::Number),
            threshold: Some(Figure::Number(budget)),
            interval: p95.lower.zip(p95.upper).map(|(lower, upper)| Interval { lower, upper }),
            items: self.cohort.conversations(),
            unanswered: self.cohort.conversations() - observed.len() as u64,
            items_needed: gate.if_open(|| rate::trials_needed(over, P95))?,
            note: (timeouts > 0).then(|| format!("{timeouts} call(s) timed out")),
            ..gate
        })
    }

    fn cheaper(&self) -> Result<Gate> {
        let cohort = self.cohort;
        let costs = |assume| {
            Ok((cohort.cost(Arm::Candidate, assume)?, cohort.cost(Arm::Baseline, assume)?))
        };
        let verdict = |assume| costs(Some(assume)).map(|(new, old)| cost::cheaper(&new, &old));
        let (candidate, baseline) = costs(None)?;
        let usd = |dollars: Option<f64>| dollars.and_then(Money::from_f64).map(Figure::Usd);
        let unpriced = [(Arm::Candidate, "candidate"), (Arm::Baseline, "baseline")]
            .into_iter()
            .find(|(arm, _)| cohort.is_unpriced(*arm));
        let unknown = cohort.tasks().filter(|task| task.contest == Contest::Unknown);
        Ok(Gate {
            value: usd(candidate.estimate),
            threshold: usd(baseline.estimate),
            interval: candidate.interval,
            items: cohort.tasks().count() as u64,
            unanswered: unknown.count() as u64,
            note: unpriced.map(|(_, arm)| format!("the {arm}'s cost is unknown")),
            ..self.decide("cheaper", verdict)?
        })
    }
}

/// The items that would pull the lower bound within the margin, were the rest like these.
#[expect(clippy::cast_possible_truncation, clippy::cast_sign_loss, reason = "it is positive")]
fn extrapolate(items: u64, mean: f64, interval: Interval, margin: f64) -> Option<u64> {
    let room = mean + margin;
    (room > 0.0).then(|| (items as f64 * ((mean - interval.lower) / room).powi(2)).ceil() as u64)
}
