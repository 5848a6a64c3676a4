//! LiteLLM's `model_prices_and_context_window.json`.

use serde_json::Value;

use super::{Listings, Members, Unit, elements, is_text, members, parse, retirement, tokens};
use crate::prices::{
    listing::{Item, Listing, Quote, Terms},
    vendors,
};

/// How the names of price fields begin. A longer beginning comes before a shorter one.
const FIELDS: [(&str, Item); 8] = [
    ("input_cost_per_token_cache_hit", Item::CacheRead),
    ("input_cost_per_token", Item::Input),
    ("output_cost_per_token", Item::Output),
    ("cache_read_input_token_cost", Item::CacheRead),
    ("cache_creation_input_token_cost_above_1hr", Item::LongCacheWrite),
    ("cache_creation_input_token_cost", Item::CacheWrite),
    ("output_cost_per_reasoning_token", Item::Reasoning),
    ("input_cost_per_request", Item::Request),
];

/// Ends a loop of aliases.
const MOST_ALIASES: usize = 8;

pub(super) fn read(entries: &Members<'_>) -> Listings {
    let mut listings = Listings::new();
    for (key, raw) in entries.iter().filter(|(key, _)| *key != "sample_spec") {
        let follow = |(_, entry): &(&String, Value)| {
            let (key, raw) = entries.get_key_value(entry["alias_of"].as_str()?)?;
            Some((key, parse(raw)))
        };
        let chain = std::iter::successors(Some((key, parse(raw))), follow);
        let Some((target, entry)) = chain.take(MOST_ALIASES).last() else { continue };
        let mut listing = listing(target, &entry);
        listing.chat &= target == key;
        if let Some(key) = vendors::qualified(key) {
            listings.insert(key, listing);
        } else {
            let provider = entry["litellm_provider"].as_str().unwrap_or(vendors::ANYONE);
            let vendor = vendors::canonical(provider);
            listings.entry(format!("{vendor}/{key}")).or_insert_with(|| listing.clone());
            listings.insert(format!("/{key}"), listing);
        }
    }
    listings
}

fn listing(key: &str, entry: &Value) -> Listing {
    let mut all = quotes(entry, &Terms::default());
    for change in elements(&entry["scheduled_pricing"]) {
        if let Some(from) = change["effective_at"].as_str().and_then(|it| it.parse().ok()) {
            all.extend(quotes(change, &Terms { from: Some(from), ..Terms::default() }));
        }
    }
    Listing {
        key: key.to_owned(),
        quotes: all,
        retirement: retirement(&entry["deprecation_date"]),
        successor: entry["successor_model"].as_str().map(str::to_owned),
        max_output_tokens: tokens(&entry["max_output_tokens"]),
        chat: entry["mode"] == "chat"
            && entry["supports_audio_output"] != true
            && is_text(&entry["supported_output_modalities"]),
    }
}

fn quotes(prices: &Value, terms: &Terms) -> Vec<Quote> {
    let plain = members(prices).filter_map(|(field, price)| quote(field, price, terms));
    let tiered = elements(&prices["tiered_pricing"]).flat_map(|tier| {
        quotes(tier, &Terms { above: tokens(&tier["range"][0]), ..terms.clone() })
    });
    plain.chain(tiered).collect()
}

/// A field's name is an item, then maybe `_above_200k_tokens`, then maybe a service tier.
fn quote(field: &str, price: &Value, terms: &Terms) -> Option<Quote> {
    let (mut rest, item) =
        FIELDS.iter().find_map(|(start, item)| Some((field.strip_prefix(start)?, *item)))?;
    let mut terms = terms.clone();
    if let Some(tier) = rest.strip_prefix("_above_") {
        let (thousands, after) = tier.split_once("k_tokens")?;
        terms.above = Some(thousands.parse::<u64>().ok()?.checked_mul(1000)?);
        rest = after;
    }
    match rest {
        "" => {}
        "_batches" => terms.service = Some("batch".to_owned()),
        _ => terms.service = Some(rest.strip_prefix('_')?.to_owned()),
    }
    Unit::Token.quote(item, price, terms)
}
