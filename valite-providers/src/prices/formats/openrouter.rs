//! OpenRouter's reply to `/api/v1/models`.

use serde_json::Value;

use super::{Listings, Unit, elements, is_text, members, retirement, tokens};
use crate::prices::listing::{Item, Listing, Terms};

const FIELDS: [(&str, Item); 7] = [
    ("prompt", Item::Input),
    ("completion", Item::Output),
    ("input_cache_read", Item::CacheRead),
    ("input_cache_write", Item::CacheWrite),
    ("input_cache_write_1h", Item::LongCacheWrite),
    ("internal_reasoning", Item::Reasoning),
    ("request", Item::Request),
];

pub(super) fn read(models: &Value) -> Listings {
    let listings = elements(models).filter_map(listing);
    let keyed = listings.flat_map(|listing| {
        [
            (format!("/{}", listing.key), listing.clone()),
            (format!("openrouter/{}", listing.key), listing),
        ]
    });
    keyed.collect()
}

fn listing(model: &Value) -> Option<Listing> {
    let pricing = &model["pricing"];
    let mut quotes = Unit::Token.quotes(&FIELDS, pricing, &Terms::default());
    for change in elements(&pricing["overrides"]) {
        // A price for some hours of the day says nothing of a call at an unknown hour.
        if members(change).all(|(field, value)| !field.starts_with("utc_") || value.is_null()) {
            let terms = Terms { above: tokens(&change["min_prompt_tokens"]), ..Terms::default() };
            quotes.extend(Unit::Token.quotes(&FIELDS, change, &terms));
        }
    }
    Some(Listing {
        key: model["id"].as_str()?.to_owned(),
        quotes,
        retirement: retirement(&model["expiration_date"]),
        successor: None,
        max_output_tokens: tokens(&model["top_provider"]["max_completion_tokens"]),
        chat: is_text(&model["architecture"]["output_modalities"]),
    })
}
