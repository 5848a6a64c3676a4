//! Prices from configs, catalog files and loopback servers.

#![expect(clippy::unwrap_used, reason = "helpers of tests fail by panicking")]

mod config;
mod fetching;
mod formats;
mod matching;
mod snapshots;

use std::fs;

use serde_json::{Value, json};
use valite_core::{Money, Pricing, Usage, pricing::PriceQuery};
use valite_providers::prices::{Prices, PricesConfig};

fn config(text: &str) -> PricesConfig {
    toml::from_str(text).unwrap()
}

/// The `[prices]` in `text`, with these catalogs as files.
async fn load(text: &str, catalogs: &[Value]) -> Prices {
    let folder = tempfile::tempdir().unwrap();
    let mut config = config(text);
    let names = config.catalogs.insert(Vec::new());
    for (number, catalog) in catalogs.iter().enumerate() {
        names.push(format!("{number}.json"));
        fs::write(folder.path().join(&names[number]), catalog.to_string()).unwrap();
    }
    // Spawned, which shows that the future is `Send`.
    let loading = tokio::spawn(async move { Prices::load(&config, folder.path(), None).await });
    loading.await.unwrap().unwrap()
}

/// A LiteLLM entry for `dollars` per million tokens in, and four times that out.
fn entry(provider: &str, dollars: f64) -> Value {
    json!({
        "litellm_provider": provider, "mode": "chat",
        "input_cost_per_token": dollars / 1e6, "output_cost_per_token": dollars * 4.0 / 1e6,
    })
}

/// An empty `provider` is none.
fn ask<'a>(provider: &'a str, model: &'a str) -> PriceQuery<'a> {
    let mut query = PriceQuery::default();
    query.provider = Some(provider).filter(|name| !name.is_empty());
    query.requested = Some(model);
    query
}

fn usd(dollars: &str) -> Money {
    Money::usd(dollars.parse::<valite_core::Decimal>().unwrap())
}

fn key(prices: &Prices, query: &PriceQuery<'_>) -> Option<String> {
    prices.price(query).map(|price| price.key.clone())
}

fn cost(prices: &Prices, query: &PriceQuery<'_>, usage: Usage) -> Money {
    prices.price(query).unwrap().cost(&usage)
}
