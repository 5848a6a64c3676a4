//! Cheaper models to try.

use std::{cmp::Reverse, sync::Arc};

use jiff::SignedDuration;
use valite_core::{
    Pricing,
    pricing::{Price, PriceQuery},
};

use super::{Prices, catalog::Catalog, question::Question};

/// A model that retires sooner is not worth moving to.
const SHORTEST_LIFE: SignedDuration = SignedDuration::from_hours(180 * 24);

/// Words in the names of models that catalogs list as chat, but that are made for another job.
const SPECIAL: [&str; 12] = [
    "audio",
    "computer",
    "ft",
    "guard",
    "image",
    "moderation",
    "ocr",
    "realtime",
    "robotics",
    "safeguard",
    "search",
    "tts",
];

impl Prices {
    /// Up to `limit` current chat models of the same vendor that cost less than this one, the
    /// nearest in price first, each with its `provider/model`.
    ///
    /// Neither their input nor their output costs more. A model that no catalog lists has none.
    pub fn cheaper_than(&self, query: &PriceQuery<'_>, limit: usize) -> Vec<(String, Arc<Price>)> {
        let mut query = *query;
        query.service_tier = None;
        let (Some(own), Some((catalog, prefix))) = (self.price(&query), self.siblings(&query))
        else {
            return Vec::new();
        };
        let soon = self.now.saturating_add(SHORTEST_LIFE).unwrap_or(self.now);
        let mut cheaper = Vec::new();
        for (name, listing) in catalog.starting_with(&prefix) {
            let is_current = listing.chat && !listing.is_retired_at(soon);
            let is_general = !name.split(['/', '-', ':']).any(|word| SPECIAL.contains(&word));
            let is_repeat = undated(name).is_some_and(|name| catalog.get(name).is_some());
            let mut other = PriceQuery::default();
            (other.provider, other.requested) = name.split_once('/').unzip();
            if is_current
                && is_general
                && !is_repeat
                && family_prefix(name) == prefix
                && let Some(price) = self.price(&other).filter(|price| undercuts(price, &own))
            {
                cheaper.push((name.to_owned(), price));
            }
        }
        // Prompts run to about three times the length of answers.
        cheaper.sort_by_key(|(_, price)| Reverse(price.rates.input * 3 + price.rates.output));
        cheaper.truncate(limit);
        cheaper
    }

    /// The catalog that lists this model, and how the keys of its siblings begin.
    fn siblings(&self, query: &PriceQuery<'_>) -> Option<(&Catalog, String)> {
        // A bare key names no vendor, but its maker lists the model too.
        let mut keys = Question::new(query).keys().filter(|key| !key.starts_with(['/', '*']));
        keys.find_map(|key| {
            let catalog = self.catalogs.iter().find(|catalog| catalog.get(&key).is_some())?;
            Some((catalog, family_prefix(&key).to_owned()))
        })
    }
}

fn undercuts(price: &Price, other: &Price) -> bool {
    let (new, old) = (&price.rates, &other.rates);
    new.input <= old.input
        && new.output <= old.output
        && new.request <= old.request
        && new.input + new.output < old.input + old.output
}

/// The vendor, with the maker and region where an id holds them: `openrouter/qwen/`,
/// `bedrock/us.anthropic.`.
fn family_prefix(key: &str) -> &str {
    let start = key.rfind('/').map_or(0, |slash| slash + 1);
    let model = &key[start..];
    let makers = model.split(|c: char| !c.is_ascii_alphabetic() && c != '.').next();
    &key[..start + makers.and_then(|it| it.rfind('.')).map_or(0, |dot| dot + 1)]
}

/// A snapshot's name without its `-2026-01-15` or `-20260115`.
fn undated(name: &str) -> Option<&str> {
    ["-2026-01-15".len(), "-20260115".len()].into_iter().find_map(|length| {
        let (name, date) = name.split_at_checked(name.len().checked_sub(length)?)?;
        date.strip_prefix(['-', '@'])?.parse::<jiff::civil::Date>().ok().map(|_| name)
    })
}
