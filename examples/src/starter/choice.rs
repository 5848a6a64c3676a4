//! The model in use, and the models to try in its place.

use std::collections::BTreeMap;

use serde::Serialize;
use valite_core::{Money, Pricing, pricing::Rates, triage::ModelUse};
use valite_providers::{prices::Prices, registry::built_in_name};

const MOST_CANDIDATES: usize = 2;
const MOST_SUGGESTIONS: usize = 6;

/// The model behind most of the spend on some calls, and what to try in its place.
#[derive(Debug, Default, Serialize)]
pub struct Choice {
    /// The model, as the logs name it.
    pub captured_model: Option<String>,
    /// The same as `provider/model`, if a built-in provider served it.
    pub incumbent: Option<String>,
    /// Whether only the model's name tells of that provider.
    pub provider_is_guessed: bool,
    /// The suggestions to start with. They are that provider's, so no data goes anywhere new.
    pub candidates: Vec<String>,
    /// Cheaper models in the catalogs, dearest first.
    pub suggestions: Vec<Suggestion>,
}

/// A cheaper model.
#[derive(Debug, Serialize)]
pub struct Suggestion {
    /// Its `provider/model`.
    pub model: String,
    /// Its price for a million tokens of input.
    pub input: Money,
    /// Its price for a million tokens of output.
    pub output: Money,
}

impl Choice {
    pub(super) fn model(&self) -> [Option<&str>; 2] {
        [self.incumbent.as_deref(), self.captured_model.as_deref()]
    }

    pub(super) fn among<'a>(uses: impl Iterator<Item = &'a ModelUse>, prices: &Prices) -> Self {
        let mut totals = BTreeMap::new();
        for it in uses {
            let Some(model) = it.model().requested else { continue };
            let key = (model, built_in_name(&it.model(), it.api));
            let (spend, calls, _) = totals.entry(key).or_insert((Money::ZERO, 0, it));
            (*spend, *calls) = (*spend + it.spend, *calls + it.calls);
        }
        let dearest = totals.into_iter().max_by_key(|(_, (spend, calls, _))| (*spend, *calls));
        let Some(((model, incumbent), (_, _, example))) = dearest else { return Self::default() };

        let query = example.model();
        let own = prices.price(&query).map(|price| blended(&price.rates)).unwrap_or_default();
        let mut cheaper = prices.cheaper_than(&query, usize::MAX);
        // A model that saves less than half is seldom worth a change, unless there is no other.
        let worthwhile = cheaper.iter().position(|(_, price)| blended(&price.rates) * 2 <= own);
        cheaper.drain(..worthwhile.unwrap_or_default());
        let provider = incumbent.as_deref().and_then(|name| name.split('/').next());
        let suggestions = cheaper.into_iter().take(MOST_SUGGESTIONS).map(|(name, price)| {
            let model = match (provider, name.split_once('/')) {
                (Some(provider), Some((_, model))) => format!("{provider}/{model}"),
                _ => name,
            };
            Suggestion { model, input: price.rates.input, output: price.rates.output }
        });
        let suggestions: Vec<_> = suggestions.collect();
        let candidates = suggestions.iter().take(provider.map_or(0, |_| MOST_CANDIDATES));
        Self {
            captured_model: Some(model.to_owned()),
            provider_is_guessed: incumbent.is_some()
                && query.provider.is_none()
                && query.url.is_none_or(|url| url.starts_with('/')),
            candidates: candidates.map(|it| it.model.clone()).collect(),
            suggestions,
            incumbent,
        }
    }
}

/// Prompts run to about three times the length of answers.
fn blended(rates: &Rates) -> Money {
    rates.input * 3 + rates.output
}
