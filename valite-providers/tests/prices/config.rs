use valite_core::{Money, Pricing, Usage};
use valite_providers::prices::{Prices, PricesConfig};

use crate::{ask, config, cost, usd};

#[test]
fn every_rate_and_tier_is_billed_exactly() {
    let prices = Prices::from_config(&config(
        r#"[models."acme/small"]
           input = 0.15
           output = "0.60"
           cache_read = 0.075
           cache_write = 1
           long_cache_write = 2
           reasoning = 3
           request = 0.001
           tiers = [{ above = 9000, input = 20, output = 40 }, { above = 5000, input = 10, output = 20 }]"#,
    ))
    .unwrap();
    let small = ask("acme", "small");
    let mut usage = Usage::new(1000, 500);
    (usage.cache_read_tokens, usage.cache_write_tokens) = (400, 300);
    (usage.long_cache_write_tokens, usage.reasoning_tokens) = (100, 200);
    // 300 × 0.15 + 400 × 0.075 + 200 × 1 + 100 × 2 + 300 × 0.6 + 200 × 3, and the fee.
    assert_eq!(cost(&prices, &small, usage), usd("0.002255"));
    assert_eq!(cost(&prices, &small, Usage::new(5000, 0)), usd("0.00175"));
    assert_eq!(cost(&prices, &small, Usage::new(5001, 0)), usd("0.05101"));
    assert_eq!(cost(&prices, &small, Usage::new(10_000, 100)), usd("0.205"));
    assert!(prices.price(&small).unwrap().configured);
}

#[test]
fn zero_is_free() {
    let prices = Prices::from_config(&config("models.local = { input = 0, output = 0 }")).unwrap();
    assert_eq!(cost(&prices, &ask("", "local"), Usage::new(9, 9)), Money::ZERO);
}

#[test]
fn a_bad_price_is_refused_with_its_place() {
    for (fields, cause) in [
        ("cache_read = -1", "`cache_read` is negative"),
        ("above = 5", "belongs in an entry of `tiers`"),
        ("tiers = [{ input = 1, output = 1 }]", "needs `above`"),
        ("tiers = [{ above = 1, input = -1, output = 1 }]", "`input` is negative"),
        (
            "tiers = [{ above = 1, input = 1, output = 1 }, { above = 1, input = 2, output = 2 }]",
            "two tiers",
        ),
    ] {
        let text = format!("[models.\"a/b\"]\ninput = 1\noutput = 1\n{fields}");
        let error = Prices::from_config(&config(&text)).unwrap_err().to_string();
        assert!(error.starts_with("[prices.models.\"a/b\"]: ") && error.contains(cause), "{error}");
    }
}

#[test]
fn a_misspelt_missing_or_unreal_field_does_not_parse() {
    for text in [
        "catalog = []",
        "models.a = { input = 1 }",
        "models.a = { input = 1, output = 1, cached = 1 }",
        "models.a = { input = nan, output = 1 }",
        "models.a = { input = inf, output = 1 }",
    ] {
        assert!(toml::from_str::<PricesConfig>(text).is_err(), "{text}");
    }
}
