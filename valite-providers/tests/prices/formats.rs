use std::fs;

use serde_json::json;
use valite_core::{Pricing, Usage};
use valite_providers::prices::Prices;

use crate::{ask, config, cost, entry, key, load, usd};

#[tokio::test]
async fn the_three_formats_give_the_same_rates() {
    let litellm = json!({ "openrouter/a/m": {
        "input_cost_per_token": 1.5e-7, "output_cost_per_token": 6e-7, "max_output_tokens": 4096,
        "cache_read_input_token_cost": 7.5e-8, "cache_creation_input_token_cost": 2e-7,
        "output_cost_per_reasoning_token": 9e-7,
        "input_cost_per_token_above_272k_tokens": 3e-7, "output_cost_per_token_above_272k_tokens": 1.2e-6,
    }});
    let openrouter = json!({ "data": [7, { "id": "a/m", "top_provider": { "max_completion_tokens": 4096 }, "pricing": {
        "prompt": "0.00000015", "completion": "0.0000006", "request": "0",
        "input_cache_read": "0.000000075", "input_cache_write": "0.0000002", "internal_reasoning": "0.0000009",
        "overrides": [
            { "min_prompt_tokens": 272_000, "prompt": "0.0000003", "completion": "0.0000012" },
            { "utc_start": 1600, "utc_end": 30, "prompt": "0.00000001" },
        ],
    }}]});
    let models_dev = json!({ "openrouter": { "models": { "a/m": { "limit": { "output": 4096 }, "cost": {
        "input": 0.15, "output": 0.6, "cache_read": 0.075, "cache_write": 0.2, "reasoning": 0.9,
        "context_over_200k": { "input": 0.3, "output": 1.2 },
        "tiers": [{ "input": 0.3, "output": 1.2, "tier": { "size": 272_000, "type": "context" } }],
    }}}}});
    for catalog in [litellm, openrouter, models_dev] {
        let prices = load("", std::slice::from_ref(&catalog)).await;
        let price = prices.price(&ask("openrouter", "a/m")).unwrap();
        let mut usage = Usage::new(1000, 100);
        (usage.cache_read_tokens, usage.cache_write_tokens, usage.reasoning_tokens) =
            (400, 100, 60);
        assert_eq!(price.cost(&usage), usd("0.000203"), "{catalog}");
        usage.input_tokens = 272_000;
        assert_eq!(price.cost(&usage), usd("0.040853"), "{catalog}");
        usage.input_tokens = 272_001;
        assert_eq!(price.cost(&usage), usd("0.0816203"), "{catalog}");
        assert_eq!(price.max_output_tokens, Some(4096));
    }
}

#[tokio::test]
async fn a_missing_zero_or_negative_price_is_unknown() {
    let catalog = json!({
        "empty": {}, "odd": 7, "zero": entry("openai", 0.0), "router": entry("openai", -1.0),
        "half": { "input_cost_per_token": 1e-6 }, "sample_spec": entry("openai", 1.0),
        "words": { "input_cost_per_token": "ask us", "output_cost_per_token": "inf" },
        "loop": { "alias_of": "loop" }, "lost": { "alias_of": "nowhere" },
        "fine": entry("openai", 1.0), "latest": { "alias_of": "fine" },
    });
    let prices = load("", std::slice::from_ref(&catalog)).await;
    for model in catalog.as_object().unwrap().keys() {
        let expected = ["fine", "latest"].contains(&model.as_str()).then_some("fine");
        assert_eq!(key(&prices, &ask("", model)).as_deref(), expected, "{model}");
    }
}

#[tokio::test]
async fn service_tiers_hour_long_writes_and_fees_are_billed() {
    let prices = load("", &[json!({ "m": {
        "input_cost_per_token": 2e-6, "output_cost_per_token": 8e-6, "input_cost_per_request": 0.005,
        "output_cost_per_reasoning_token": 8e-6,
        "cache_creation_input_token_cost": 3e-6, "cache_creation_input_token_cost_above_1hr": 4e-6,
        "cache_creation_input_token_cost_above_12hr": 9e-6,
        "input_cost_per_token_above_200k_tokens": 4e-6,
        "input_cost_per_token_flex": 1e-6, "output_cost_per_token_flex": 4e-6,
        "input_cost_per_token_above_200k_tokens_flex": 2e-6,
        "input_cost_per_token_batches": 0.5e-6, "input_cost_per_token_priority": 5e-6,
    }})])
    .await;
    let mut thinking = Usage::new(1000, 1000);
    thinking.reasoning_tokens = 500;
    let mut writing = Usage::new(1000, 0);
    (writing.cache_write_tokens, writing.long_cache_write_tokens) = (1000, 400);
    let long = Usage::new(1_000_000, 0);
    for (tier, usage, expected) in [
        ("default", thinking, "0.015"),
        ("flex", thinking, "0.010"),
        ("ON_DEMAND_FLEX", thinking, "0.010"),
        ("batch", thinking, "0.0135"),
        ("default", writing, "0.0084"),
        ("default", long, "4.005"),
        ("flex", long, "2.005"),
        ("priority", long, "5.005"),
    ] {
        let mut query = ask("", "m");
        query.service_tier = Some(tier);
        assert_eq!(cost(&prices, &query, usage), usd(expected), "{tier} {usage:?}");
    }
}

#[tokio::test]
async fn ranges_and_scheduled_changes_apply() {
    let prices = load("", &[json!({
        "ranged": { "tiered_pricing": [
            { "range": [0, 32000.0], "input_cost_per_token": 1e-6, "output_cost_per_token": 1e-6 },
            { "range": [32000.0, 1e6], "input_cost_per_token": 2e-6, "output_cost_per_token": 2e-6 },
        ]},
        "rising": { "input_cost_per_token": 1e-6, "output_cost_per_token": 1e-6, "scheduled_pricing": [
            { "effective_at": "2999-01-01T00:00:00Z", "input_cost_per_token": 9e-6 },
            { "effective_at": "2021-01-01T00:00:00Z", "input_cost_per_token": 3e-6 },
            { "effective_at": "2020-01-01T00:00:00Z", "input_cost_per_token": 2e-6 },
        ]},
    })])
    .await;
    assert_eq!(cost(&prices, &ask("", "ranged"), Usage::new(32_000, 0)), usd("0.032"));
    assert_eq!(cost(&prices, &ask("", "ranged"), Usage::new(40_000, 0)), usd("0.08"));
    assert_eq!(cost(&prices, &ask("", "rising"), Usage::new(1000, 1000)), usd("0.004"));
}

#[tokio::test]
async fn retirement_is_told_even_under_a_config_price() {
    let mut litellm = json!({ "gone": entry("openai", 1.0), "vague": entry("openai", 1.0) });
    litellm["vague"]["deprecation_date"] = json!("01/03/2027");
    litellm["gone"]["deprecation_date"] = json!("2020-03-01");
    litellm["gone"]["successor_model"] = json!("next");
    let pricing = json!({ "prompt": "1", "completion": "1" });
    let openrouter =
        json!({ "data": [{ "id": "a/b", "pricing": pricing, "expiration_date": "2999-03-01" }] });
    let model = json!({ "status": "deprecated", "cost": { "input": 1, "output": 1 } });
    let models_dev = json!({ "groq": { "models": { "old": model } } });
    let own = "models.gone = { input = 0, output = 0 }";
    let prices = load(own, &[litellm, openrouter, models_dev]).await;
    for (provider, model, expected) in [
        ("openai", "gone", "retired on 2020-03-01 (its successor is next)"),
        ("openrouter", "a/b", "retires on 2999-03-01"),
        ("groq", "old", "is deprecated"),
        ("openai", "vague", "is deprecated"),
    ] {
        assert_eq!(
            prices.price(&ask(provider, model)).unwrap().retirement.as_deref(),
            Some(expected)
        );
    }
}

#[tokio::test]
async fn a_file_reads_the_same_however_it_was_saved() {
    let text =
        format!("\u{feff}{:#}\n", json!({ "modèle": entry("openai", 1.0) })).replace('\n', "\r\n");
    let little = text.encode_utf16().flat_map(u16::to_le_bytes).collect();
    let big = text.encode_utf16().flat_map(u16::to_be_bytes).collect();
    let folder = tempfile::tempdir().unwrap();
    for bytes in [little, big, text.into_bytes()] {
        fs::write(folder.path().join("p.json"), bytes).unwrap();
        let prices =
            Prices::load(&config("catalogs = ['p.json']"), folder.path(), None).await.unwrap();
        assert_eq!(cost(&prices, &ask("", "modèle"), Usage::new(1000, 0)), usd("0.001"));
    }
}

#[tokio::test]
async fn a_bad_file_is_named_with_its_fault() {
    let folder = tempfile::tempdir().unwrap();
    let config = config("catalogs = ['p.json']");
    let load = || Prices::load(&config, folder.path(), None);
    assert!(load().await.unwrap_err().to_string().contains("p.json: "));
    for (text, fault) in [
        ("{\n\"a\": {},\n}", "line 3"),
        ("[]", "not a price catalog"),
        (r#"{"a": 1}"#, "not a price catalog"),
    ] {
        fs::write(folder.path().join("p.json"), text).unwrap();
        let error = load().await.unwrap_err().to_string();
        assert!(error.contains("p.json") && error.contains(fault), "{error}");
    }
    fs::write(folder.path().join("p.json"), r#"{"a": {"input": 1, "output": 2}}"#).unwrap();
    assert!(load().await.unwrap().warnings()[0].message.contains("p.json prices no model"));
}

#[tokio::test]
async fn an_edit_to_a_large_file_is_seen_through_the_cache() {
    let folder = tempfile::tempdir().unwrap();
    let cache = folder.path().join("cache");
    for (dollars, expected) in [(1.0, "1"), (1.25, "1.25")] {
        let catalog = json!({ "m": entry("openai", dollars), "padding": " ".repeat(100_000) });
        fs::write(folder.path().join("p.json"), catalog.to_string()).unwrap();
        for _ in 0..2 {
            let prices =
                Prices::load(&config("catalogs = ['p.json']"), folder.path(), Some(&cache)).await;
            assert_eq!(prices.unwrap().price(&ask("", "m")).unwrap().rates.input, usd(expected));
        }
    }
    assert!(fs::read_dir(cache).unwrap().count() > 0);
}
