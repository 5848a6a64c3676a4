//! The `api.json` of models.dev.

use serde::Deserialize;
use serde_json::{Value, value::RawValue};

use super::{Listings, Members, Unit, elements, is_text, members, parse, tokens};
use crate::prices::{
    listing::{Item, Listing, Quote, Retirement, Terms},
    vendors,
};

const FIELDS: [(&str, Item); 5] = [
    ("input", Item::Input),
    ("output", Item::Output),
    ("cache_read", Item::CacheRead),
    ("cache_write", Item::CacheWrite),
    ("reasoning", Item::Reasoning),
];

#[derive(Deserialize)]
struct Provider<'a> {
    #[serde(borrow)]
    models: Members<'a>,
}

pub(super) fn is_provider(member: &RawValue) -> bool {
    Provider::deserialize(member).is_ok()
}

pub(super) fn read(providers: &Members<'_>) -> Listings {
    let mut listings = Listings::new();
    for (name, provider) in providers {
        let vendor = vendors::canonical(name);
        for (id, model) in Provider::deserialize(*provider).map(|it| it.models).unwrap_or_default()
        {
            listings
                .insert(format!("{vendor}/{id}"), listing(format!("{name}/{id}"), &parse(model)));
        }
    }
    listings
}

fn listing(key: String, model: &Value) -> Listing {
    let mut all = quotes(&model["cost"], None);
    for (_, mode) in members(&model["experimental"]["modes"]) {
        if let Some(service) = mode["provider"]["body"]["service_tier"].as_str() {
            all.extend(quotes(&mode["cost"], Some(service)));
        }
    }
    Listing {
        key,
        quotes: all,
        retirement: (model["status"] == "deprecated").then_some(Retirement::Undated),
        successor: None,
        max_output_tokens: tokens(&model["limit"]["output"]),
        chat: is_text(&model["modalities"]["output"]),
    }
}

fn quotes(cost: &Value, service: Option<&str>) -> Vec<Quote> {
    let mut tiers: Vec<_> = elements(&cost["tiers"])
        .filter_map(|it| Some((tokens(&it["tier"]["size"])?, it)))
        .collect();
    // The older field says 200k whatever the true size, so it counts only when it is alone.
    if tiers.is_empty() {
        tiers.push((200_000, &cost["context_over_200k"]));
    }
    let sheets = tiers.into_iter().map(|(above, prices)| (Some(above), prices));
    let quoted = [(None, cost)].into_iter().chain(sheets).flat_map(|(above, prices)| {
        let terms = Terms { above, service: service.map(str::to_owned), from: None };
        Unit::MillionTokens.quotes(&FIELDS, prices, &terms)
    });
    quoted.collect()
}
