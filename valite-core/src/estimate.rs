//! What paid work would take, worked out before any of it is sent.

use std::{collections::BTreeMap, ops::AddAssign, sync::Arc};

use serde::Serialize;

use crate::{
    Engine, Money, Prompt, Reply, Usage, Warning,
    pricing::{Price, PriceQuery},
    provider::ModelInfo,
};

/// The length of an answer of which nothing is known.
const USUAL_OUTPUT_TOKENS: u64 = 300;
/// The longest answer allowed for where neither the request nor the catalog sets a limit.
const UNLIMITED_OUTPUT_TOKENS: u64 = 4000;
/// The time of a call of which nothing is known.
const USUAL_SECONDS: f64 = 2.0;
/// The instructions that a judge reads on top of the prompt and the answers.
const BRIEF_TOKENS: u64 = 400;

/// Calls, dollars and hours.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Effort {
    /// The requests to send.
    pub calls: u64,
    /// Their cost, or `None` if a model is unpriced.
    pub cost_usd: Option<Money>,
    /// Their time, at the configured concurrency and rate limits.
    pub hours: f64,
}

impl Default for Effort {
    fn default() -> Self {
        Self { calls: 0, cost_usd: Some(Money::ZERO), hours: 0.0 }
    }
}

impl AddAssign for Effort {
    fn add_assign(&mut self, more: Self) {
        self.calls += more.calls;
        self.cost_usd = self.cost_usd.zip(more.cost_usd).map(|(cost, more)| cost + more);
        self.hours += more.hours;
    }
}

/// What work will probably take, and what it could.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Estimate {
    /// With answers as long as the captured ones, and verdicts as early as they usually come.
    #[serde(flatten)]
    pub expected: Effort,
    /// With every item used, every answer at its limit, and every vote asked for twice.
    pub worst_case: Effort,
}

impl Estimate {
    /// The same work, where it will probably not be needed.
    #[must_use]
    pub(crate) fn unlikely(self) -> Self {
        Self { expected: Effort::default(), ..self }
    }
}

impl AddAssign for Estimate {
    fn add_assign(&mut self, more: Self) {
        self.expected += more.expected;
        self.worst_case += more.worst_case;
    }
}

/// Why a model is asked.
#[derive(Clone, Copy, Debug, Eq, Ord, PartialEq, PartialOrd, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Purpose {
    /// It is on trial.
    Candidate,
    /// It is in use today, and answers again for comparison.
    Control,
    /// It compares or grades answers.
    Judge,
}

/// What a run would take. Replies that are journalled already are left out.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
#[non_exhaustive]
pub struct DryRun {
    /// All of it.
    pub estimate: Estimate,
    /// By callsite.
    pub callsites: BTreeMap<String, Estimate>,
    /// By why the model is asked.
    pub roles: BTreeMap<Purpose, Estimate>,
    /// What to know before spending.
    pub warnings: Vec<Warning>,
}

impl DryRun {
    /// Counts more work.
    pub fn add(&mut self, callsite: &str, purpose: Purpose, work: Estimate) {
        self.estimate += work;
        *self.callsites.entry(callsite.to_owned()).or_default() += work;
        *self.roles.entry(purpose).or_default() += work;
    }
}

/// A model's price and pace, for estimating calls to it.
#[derive(Clone, Debug)]
pub struct Tariff {
    price: Option<Arc<Price>>,
    /// The output limit that a variant sets in place of each request's.
    limit: Option<u64>,
    concurrency: usize,
    requests_per_minute: Option<u32>,
    tokens_per_minute: Option<u32>,
}

impl Engine {
    /// The price and pace of a model.
    pub fn tariff(&self, model: &ModelInfo) -> Tariff {
        Tariff {
            price: self.pricing().price(&PriceQuery::of(model)),
            limit: model.output_limit(),
            concurrency: model.concurrency.max(1),
            requests_per_minute: model.requests_per_minute,
            tokens_per_minute: model.tokens_per_minute,
        }
    }

    /// What to know before paying a model: that it has no price, or that it is retiring.
    pub fn price_warning(&self, model: &ModelInfo) -> Option<Warning> {
        let (tariff, name) = (self.tariff(model), &model.name);
        let Some(price) = tariff.price() else {
            let message = format!(
                "`{name}` has no price, so unless its provider states costs, the budget cannot \
                 limit its calls and no saving is claimed for it; add one under \
                 [prices.models.{name:?}]"
            );
            return Some(Warning::new("unpriced", message));
        };
        let message = format!("`{name}` {}; consider its successor", price.retirement.as_ref()?);
        Some(Warning::new("model_retiring", message))
    }
}

impl Tariff {
    /// The price, if the model has one.
    pub fn price(&self) -> Option<&Price> {
        self.price.as_deref()
    }

    /// One answer to `prompt`, which another model has answered with `captured`.
    pub fn answer(&self, prompt: &Prompt, captured: Option<&Reply>) -> Estimate {
        let usual = usage(prompt, captured);
        let ceiling = self.price().and_then(|price| price.max_output_tokens);
        let limit = self.limit.or(prompt.settings.max_output_tokens).or(ceiling);
        let most = limit.unwrap_or(UNLIMITED_OUTPUT_TOKENS).max(usual.output_tokens);
        let latency_ms = captured.and_then(|reply| reply.latency_ms);
        let seconds = latency_ms.map_or(USUAL_SECONDS, |milliseconds| milliseconds / 1000.0);
        Estimate {
            expected: self.effort(1, usual, seconds),
            // Another model's tokeniser may make more of the same text.
            worst_case: self.effort(1, Usage::new(usual.input_tokens / 4 * 5 + 4, most), seconds),
        }
    }

    /// So many `opinions`, each of `prompt` with two answers like `captured`.
    pub(crate) fn opinions(
        &self,
        opinions: u64,
        prompt: &Prompt,
        captured: Option<&Reply>,
    ) -> Estimate {
        let usual = usage(prompt, captured);
        let visible = usual.output_tokens.saturating_sub(usual.reasoning_tokens);
        let read = BRIEF_TOKENS + usual.input_tokens + 2 * visible;
        let effort = |calls, written| self.effort(calls, Usage::new(read, written), USUAL_SECONDS);
        Estimate {
            expected: effort(opinions, USUAL_OUTPUT_TOKENS),
            worst_case: effort(2 * opinions, self.limit.unwrap_or(UNLIMITED_OUTPUT_TOKENS)),
        }
    }

    fn effort(&self, calls: u64, usage: Usage, seconds: f64) -> Effort {
        let paced = |amount: u64, per_minute: Option<u32>| {
            per_minute.map_or(0.0, |limit| 60.0 * amount as f64 / f64::from(limit))
        };
        let seconds =
            (seconds / self.concurrency as f64).max(paced(1, self.requests_per_minute)).max(paced(
                usage.input_tokens.saturating_add(usage.output_tokens),
                self.tokens_per_minute,
            ));
        let cost_usd = self.price().map(|price| price.cost(&usage) * calls);
        Effort { calls, cost_usd, hours: seconds * calls as f64 / 3600.0 }
    }
}

/// The captured token counts, with no cache discount, since a sample seldom earns one.
fn usage(prompt: &Prompt, captured: Option<&Reply>) -> Usage {
    /// No real call comes near this, and sums below it cannot overflow.
    const MOST: u64 = 1 << 32;
    match captured.and_then(|reply| reply.usage) {
        Some(usage) => Usage {
            reasoning_tokens: usage.reasoning_tokens.min(usage.output_tokens).min(MOST),
            ..Usage::new(usage.input_tokens.min(MOST), usage.output_tokens.min(MOST))
        },
        None => Usage::new(prompt.estimated_tokens(), USUAL_OUTPUT_TOKENS),
    }
}
