//! The real catalogs, whole.

use std::{fs, path::Path};

use serde_json::Value;
use valite_core::{Money, Pricing, Usage};
use valite_providers::prices::Prices;

use crate::{ask, config, cost, usd};

const FOLDER: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../shared/data/prices");

/// The catalog as loaded from its cached form, and as plain JSON.
async fn both(name: &str) -> (Prices, Value) {
    let (folder, cache) = (Path::new(FOLDER), tempfile::tempdir().unwrap());
    let config = config(&format!("catalogs = ['{name}']"));
    Prices::load(&config, folder, Some(cache.path())).await.unwrap();
    let prices = Prices::load(&config, folder, Some(cache.path())).await.unwrap();
    (prices, serde_json::from_slice(&fs::read(folder.join(name)).unwrap()).unwrap())
}

/// Compares the plain rates with the catalog's own figures, and tells whether it is priced.
fn check(prices: &Prices, provider: &str, model: &str, listed: [&Value; 2], scale: f64) -> bool {
    let number = |it: &Value| it.as_f64().or_else(|| it.as_str()?.parse().ok());
    let [input, output] = listed.map(|it| number(it).filter(|it| *it > 0.0));
    let expected = input
        .zip(output)
        .map(|it| <[f64; 2]>::from(it).map(|it| Money::from_f64(it * scale).unwrap()));
    let found = prices.price(&ask(provider, model)).map(|it| [it.rates.input, it.rates.output]);
    assert_eq!(found, expected, "{provider} {model}");
    found.is_some()
}

#[tokio::test]
#[ignore = "needs ../shared"]
async fn litellm_prices_every_model_as_listed() {
    let (prices, catalog) = both("litellm.json").await;
    let mut count = 0;
    for (key, entry) in catalog.as_object().unwrap() {
        let entry = entry["alias_of"].as_str().map_or(entry, |target| &catalog[target]);
        if entry["scheduled_pricing"].is_null() && entry["tiered_pricing"].is_null() {
            let (provider, model) = key.split_once('/').unwrap_or(("", key));
            let listed = [&entry["input_cost_per_token"], &entry["output_cost_per_token"]];
            count += usize::from(check(&prices, provider, model, listed, 1e6));
        }
    }
    assert!(count > 4000, "{count}");
    assert_eq!(cost(&prices, &ask("openai", "gpt-5.4"), Usage::new(300_000, 1000)), usd("1.5225"));
    for (provider, model) in [
        ("openai", "gpt-4o"),
        ("anthropic", "claude-sonnet-4-5"),
        ("gemini", "gemini-2.5-pro"),
        ("bedrock", "us.anthropic.claude-sonnet-4-5-20250929-v1:0"),
        ("azure", "gpt-4o"),
    ] {
        let cheaper = prices.cheaper_than(&ask(provider, model), 8);
        assert!(!cheaper.is_empty() && cheaper.iter().all(|(name, _)| name.starts_with(provider)));
    }
}

#[tokio::test]
#[ignore = "needs ../shared"]
async fn openrouter_prices_every_model_as_listed() {
    let (prices, catalog) = both("openrouter.json").await;
    let known = catalog["data"].as_array().unwrap().iter().filter(|model| {
        let listed = [&model["pricing"]["prompt"], &model["pricing"]["completion"]];
        check(&prices, "openrouter", model["id"].as_str().unwrap(), listed, 1e6)
    });
    assert!(known.count() > 300);
}

#[tokio::test]
#[ignore = "needs ../shared"]
async fn models_dev_prices_every_model_as_listed() {
    let (prices, catalog) = both("models_dev.json").await;
    let mut count = 0;
    for (provider, about) in catalog.as_object().unwrap() {
        for (id, model) in about["models"].as_object().unwrap() {
            let listed = [&model["cost"]["input"], &model["cost"]["output"]];
            count += usize::from(check(&prices, provider, id, listed, 1.0));
        }
    }
    assert!(count > 3500, "{count}");
}
