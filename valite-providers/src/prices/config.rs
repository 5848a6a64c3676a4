//! The `[prices]` section of the config.

use std::collections::BTreeMap;

use serde::Deserialize;
use valite_core::{
    Money, SetupError,
    pricing::{Price, Rates},
};

/// Where prices come from.
#[derive(Clone, Debug, Default, Deserialize, PartialEq)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct PricesConfig {
    /// Files or URLs, the most trusted first. `None` is the public catalogs.
    pub catalogs: Option<Vec<String>>,
    /// The user's own prices, by `provider/model` or by the model as captured.
    pub models: BTreeMap<String, ModelPrice>,
}

/// A model's price in dollars per million tokens. A rate that is left out is that of plain input
/// or output, and 0 is free.
#[derive(Clone, Debug, Default, Deserialize, PartialEq)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct ModelPrice {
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
    /// In a tier: the input tokens above which it prices the whole call.
    pub above: Option<u64>,
    /// Prices for long prompts.
    #[serde(default)]
    pub tiers: Vec<ModelPrice>,
}

impl ModelPrice {
    /// So many dollars per million tokens in and out.
    pub fn new(input: Money, output: Money) -> Self {
        Self { input, output, ..Self::default() }
    }

    pub(super) fn check(&self, key: &str) -> Result<Price, SetupError> {
        if self.above.is_some() {
            return Err(SetupError::new("`above` belongs in an entry of `tiers`"));
        }
        let mut price = Price::new(key, self.rates()?);
        price.configured = true;
        for tier in &self.tiers {
            let Some(above) = tier.above.filter(|_| tier.tiers.is_empty()) else {
                let message = "each tier needs `above`, in input tokens, and has no tiers itself";
                return Err(SetupError::new(message));
            };
            if price.tiers.iter().any(|(other, _)| *other == above) {
                return Err(SetupError::new(format!("two tiers have `above = {above}`")));
            }
            let mut rates = tier.rates()?;
            rates.request = rates.request.or(self.request);
            price.tiers.push((above, rates));
        }
        price.tiers.sort_by_key(|(above, _)| *above);
        Ok(price)
    }

    fn rates(&self) -> Result<Rates, SetupError> {
        let &Self {
            input,
            output,
            cache_read,
            cache_write,
            long_cache_write,
            reasoning,
            request,
            ..
        } = self;
        let named = [
            ("input", Some(input)),
            ("output", Some(output)),
            ("cache_read", cache_read),
            ("cache_write", cache_write),
            ("long_cache_write", long_cache_write),
            ("reasoning", reasoning),
            ("request", request),
        ];
        match named.iter().find(|(_, rate)| rate.is_some_and(|rate| rate < Money::ZERO)) {
            Some((name, _)) => {
                Err(SetupError::new(format!("`{name}` is negative; a free model costs 0")))
            }
            None => Ok(Rates {
                input,
                output,
                cache_read,
                cache_write,
                long_cache_write,
                reasoning,
                request,
            }),
        }
    }
}
