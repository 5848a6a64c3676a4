//! The rate gate, and how often the intervals for latency, cost and kappa hold the truth.

use rand::RngExt;
use statrs::distribution::{ContinuousCDF, Normal};
use valite_stats::{Result, Verdict, agreement, cost, latency, rate};

use super::bar::normal;
use super::lab::Claim::{About, AtLeast, AtMost, Nothing};
use super::lab::{Lab, Rng};

pub(super) fn rate_gate(lab: &mut Lab) -> Result<()> {
    const TARGET: f64 = 0.99;
    lab.chance("true rate at the 99% target, 1,000 items: pass", AtMost(2.5), |rng| {
        Ok(rate::gate(successes(rng, 1_000, TARGET), 1_000, TARGET)? == Verdict::Pass)
    })?;
    // The gate passes once the trials reach the number needed for the failures so far.
    let needed = (0..50).map(|failures| rate::trials_needed(failures, TARGET));
    let needed = needed.collect::<Result<Vec<_>>>()?;
    lab.chance("the same, checked after each of 5,000 items: any passes", About(13.0), |rng| {
        let mut failures = 0;
        Ok((1..=5_000).any(|trials| {
            failures += usize::from(!rng.random_bool(TARGET));
            needed.get(failures).copied().flatten().is_some_and(|needed| trials >= needed)
        }))
    })
}

pub(super) fn intervals(lab: &mut Lab) -> Result<()> {
    let p95 = Normal::standard().inverse_cdf(0.95).exp();
    for calls in [72, 500] {
        lab.chance(&format!("p95 latency, {calls} calls: covered"), AtLeast(95.0), |rng| {
            let bounds = latency::quantile(&lognormal(rng, calls, 1.0), 0.95)?;
            Ok(bounds.lower.is_none_or(|at| at <= p95) && bounds.upper.is_none_or(|at| at >= p95))
        })?;
    }
    for (log_sd, claim) in [(0.5_f64, AtLeast(96.0)), (1.0, AtLeast(96.0)), (1.5, AtLeast(88.0))] {
        for (tasks, accepted) in [(10, 0.9), (30, 0.9), (200, 0.9), (30, 1.0), (200, 1.0)] {
            let truth = (log_sd.powi(2) / 2.0).exp() / accepted;
            let label =
                format!("cost, log-sd {log_sd}, {tasks} tasks, {accepted} accepted: covered");
            // With every task accepted, the acceptance rate adds no width to make up for the skew.
            lab.chance(&label, if accepted < 1.0 { claim } else { Nothing }, |rng| {
                let costs = lognormal(rng, tasks, log_sd);
                let cost = cost::per_accepted(&costs, successes(rng, tasks, accepted))?;
                Ok(cost.interval.is_none_or(|interval| interval.contains(truth)))
            })?;
        }
    }
    for labels in [30, 100, 400] {
        // Even classes and 80% agreement make a true kappa of 0.6.
        lab.chance(&format!("kappa, {labels} labels: covered"), AtLeast(95.0), |rng| {
            let pairs = (0..labels).map(|_| {
                let human: bool = rng.random();
                (human, human == rng.random_bool(0.8))
            });
            Ok(agreement::kappa(pairs)?.is_some_and(|kappa| kappa.interval.contains(0.6)))
        })?;
    }
    Ok(())
}

fn successes(rng: &mut Rng, trials: u64, rate: f64) -> u64 {
    (0..trials).map(|_| u64::from(rng.random_bool(rate))).sum()
}

fn lognormal(rng: &mut Rng, count: u64, log_sd: f64) -> Vec<f64> {
    (0..count).map(|_| (log_sd * normal(rng)).exp()).collect()
}
