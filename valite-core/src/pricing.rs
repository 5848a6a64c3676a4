//! What calls cost.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::{Call, Decimal, Money, Prompt, Reply, Usage, Warning, provider::ModelInfo};

/// Knows the prices of models.
pub trait Pricing: Send + Sync {
    /// The price of exactly this model, or `None`. A near miss is no match.
    fn price(&self, model: &PriceQuery<'_>) -> Option<Arc<Price>>;

    /// What readers of a result should know about these prices, such as their age.
    fn warnings(&self) -> Vec<Warning> {
        Vec::new()
    }
}

impl dyn Pricing + '_ {
    /// What a captured call cost. The provider's own figure comes first, then a price that the
    /// user set, then the figure of the logging tool, then a catalog.
    pub fn captured_cost(&self, call: &Call, prompt: &Prompt) -> Option<Money> {
        let reply = call.reply.as_ref();
        reply.and_then(|reply| reply.stated_cost).or_else(|| {
            let price = self.price(&PriceQuery::captured(call, prompt));
            let computed = || Some(price.as_ref()?.cost(&reply?.usage?));
            match &price {
                Some(price) if price.configured => computed().or(call.logged_cost),
                _ => call.logged_cost.or_else(computed),
            }
        })
    }

    /// What a reply from `model` cost.
    pub fn reply_cost(&self, model: &ModelInfo, reply: &Reply) -> Option<Money> {
        let query = PriceQuery::of(model).answering(Some(reply));
        reply.stated_cost.or_else(|| Some(self.price(&query)?.cost(&reply.usage?)))
    }
}

/// Knows no prices, so every cost that a provider does not state is unknown.
#[derive(Clone, Copy, Debug, Default)]
pub struct NoPrices;

impl Pricing for NoPrices {
    fn price(&self, _model: &PriceQuery<'_>) -> Option<Arc<Price>> {
        None
    }
}

/// All that is known of the model behind a call.
#[derive(Clone, Copy, Debug, Default, Eq, Hash, PartialEq)]
#[non_exhaustive]
pub struct PriceQuery<'a> {
    /// The provider's name, in the config or in the log.
    pub provider: Option<&'a str>,
    /// The endpoint, which may tell the provider.
    pub url: Option<&'a str>,
    /// The model asked for.
    pub requested: Option<&'a str>,
    /// The model that says it answered.
    pub answered: Option<&'a str>,
    /// The service tier that answered.
    pub service_tier: Option<&'a str>,
}

impl<'a> PriceQuery<'a> {
    /// Asks about a configured model.
    pub fn of(model: &'a ModelInfo) -> Self {
        Self {
            provider: Some(&model.provider),
            url: Some(&model.endpoint),
            requested: Some(&model.model),
            ..Self::default()
        }
    }

    /// Asks about the model that served a captured call.
    pub fn captured(call: &'a Call, prompt: &'a Prompt) -> Self {
        let asked = Self {
            provider: call.provider.as_deref(),
            url: call.url.as_deref(),
            requested: prompt.model.as_deref(),
            ..Self::default()
        };
        asked.answering(call.reply.as_ref())
    }

    fn answering(self, reply: Option<&'a Reply>) -> Self {
        Self {
            answered: reply.and_then(|reply| reply.model.as_deref()),
            service_tier: reply.and_then(|reply| reply.service_tier.as_deref()),
            ..self
        }
    }
}

/// The price of one model.
#[derive(Clone, Debug, Deserialize, Eq, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Price {
    /// The key that it was found under, so that a reader can check the match.
    pub key: String,
    /// Whether the user set it, rather than a catalog.
    pub configured: bool,
    /// The ordinary rates.
    pub rates: Rates,
    /// Rates for long prompts, in rising order, each with the input tokens above which it applies
    /// to the whole call.
    pub tiers: Vec<(u64, Rates)>,
    /// What the catalog says of the model's retirement, such as `retires on 2027-03-01`.
    pub retirement: Option<String>,
    /// The most tokens that the model can write in one answer.
    pub max_output_tokens: Option<u64>,
}

impl Price {
    /// A catalog's price with no tiers.
    pub fn new(key: impl Into<String>, rates: Rates) -> Self {
        Self {
            key: key.into(),
            configured: false,
            rates,
            tiers: Vec::new(),
            retirement: None,
            max_output_tokens: None,
        }
    }

    /// The cost of one call.
    pub fn cost(&self, usage: &Usage) -> Money {
        let tier = self.tiers.iter().rfind(|(above, _)| usage.input_tokens > *above);
        tier.map_or(&self.rates, |(_, rates)| rates).cost(usage)
    }
}

/// Dollars per million tokens. A rate that is left out is that of plain input or output.
#[derive(Clone, Copy, Debug, Default, Deserialize, Eq, PartialEq, Serialize)]
#[serde(deny_unknown_fields)]
pub struct Rates {
    /// Prompt tokens.
    pub input: Money,
    /// Answer tokens.
    pub output: Money,
    /// Prompt tokens read from a cache.
    pub cache_read: Option<Money>,
    /// Prompt tokens written to a cache.
    pub cache_write: Option<Money>,
    /// Prompt tokens written to a cache for an hour.
    pub long_cache_write: Option<Money>,
    /// Reasoning tokens.
    pub reasoning: Option<Money>,
    /// Dollars for each call, whatever its tokens.
    pub request: Option<Money>,
}

impl Rates {
    fn cost(&self, usage: &Usage) -> Money {
        let cached = usage.cache_read_tokens.saturating_add(usage.cache_write_tokens);
        let short_writes = usage.cache_write_tokens.saturating_sub(usage.long_cache_write_tokens);
        let write_rate = self.cache_write.unwrap_or(self.input);
        let lines = [
            (self.input, usage.input_tokens.saturating_sub(cached)),
            (self.cache_read.unwrap_or(self.input), usage.cache_read_tokens),
            (write_rate, short_writes),
            (self.long_cache_write.unwrap_or(write_rate), usage.long_cache_write_tokens),
            (self.output, usage.output_tokens.saturating_sub(usage.reasoning_tokens)),
            (self.reasoning.unwrap_or(self.output), usage.reasoning_tokens),
        ];
        let billed = lines.into_iter().filter(|(_, tokens)| *tokens > 0);
        let per_million: Money = billed.map(|(rate, tokens)| rate * tokens).sum();
        Money::usd(per_million.dollars() * Decimal::new(1, 6)) + self.request.unwrap_or_default()
    }
}
