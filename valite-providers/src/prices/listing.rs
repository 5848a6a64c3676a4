//! What a catalog says of one model, in the form that all formats are read into.

use std::collections::BTreeSet;

use jiff::{Timestamp, civil::Date, tz::TimeZone};
use serde::{Deserialize, Serialize};
use valite_core::{
    Money,
    pricing::{Price, Rates},
};

#[derive(Clone, Debug, Default, Deserialize, Serialize)]
pub(super) struct Listing {
    /// The catalog's own name for it.
    pub(super) key: String,
    /// Of two quotes for the same thing, the later wins.
    pub(super) quotes: Vec<Quote>,
    pub(super) retirement: Option<Retirement>,
    pub(super) successor: Option<String>,
    pub(super) max_output_tokens: Option<u64>,
    /// Whether it is a general chat model under its own name, and so fit to suggest.
    pub(super) chat: bool,
}

#[derive(Clone, Copy, Debug, Deserialize, Serialize)]
pub(super) enum Retirement {
    On(Date),
    Undated,
}

/// The price of an item under some terms: per million tokens, or per request.
#[derive(Clone, Debug, Deserialize, Serialize)]
pub(super) struct Quote(pub(super) Item, pub(super) Money, pub(super) Terms);

#[derive(Clone, Copy, Debug, Deserialize, Eq, PartialEq, Serialize)]
pub(super) enum Item {
    Input,
    Output,
    CacheRead,
    CacheWrite,
    LongCacheWrite,
    Reasoning,
    Request,
}

/// When a quote applies. By default, always.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
pub(super) struct Terms {
    /// To calls with more input tokens than this.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) above: Option<u64>,
    /// To calls in this service tier.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) service: Option<String>,
    /// From this time on.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) from: Option<Timestamp>,
}

impl Listing {
    /// `None` unless both plain input and plain output have a price. A service tier that the
    /// catalog does not price has the standard rates.
    pub(super) fn price(&self, service: Option<&str>, now: Timestamp) -> Option<Price> {
        let applies = |Quote(_, _, terms): &&Quote| {
            terms.from.is_none_or(|from| from <= now)
                && (terms.service.is_none() || terms.service.as_deref() == service)
        };
        let quotes: Vec<&Quote> = self.quotes.iter().filter(applies).collect();
        let mut price = Price::new(&self.key, rates(&quotes, None)?);
        let cliffs: BTreeSet<u64> = quotes.iter().filter_map(|quote| quote.2.above).collect();
        let tiers = cliffs.into_iter().map(|above| Some((above, rates(&quotes, Some(above))?)));
        price.tiers = tiers.collect::<Option<_>>()?;
        self.describe(&mut price, now);
        Some(price)
    }

    /// Adds what is known of the model besides its rates.
    pub(super) fn describe(&self, price: &mut Price, now: Timestamp) {
        price.max_output_tokens = self.max_output_tokens;
        price.retirement = self.retirement.map(|retirement| {
            let notice = match retirement {
                Retirement::On(date) if self.is_retired_at(now) => format!("retired on {date}"),
                Retirement::On(date) => format!("retires on {date}"),
                Retirement::Undated => "is deprecated".to_owned(),
            };
            match &self.successor {
                Some(successor) => format!("{notice} (its successor is {successor})"),
                None => notice,
            }
        });
    }

    pub(super) fn is_retired_at(&self, time: Timestamp) -> bool {
        self.retirement.is_some_and(|retirement| match retirement {
            Retirement::On(date) => date < TimeZone::UTC.to_datetime(time).date(),
            Retirement::Undated => true,
        })
    }
}

/// The rates of the tier that starts `above` so many tokens.
fn rates(quotes: &[&Quote], above: Option<u64>) -> Option<Rates> {
    let nearest = |item, in_service: bool| {
        let of_item = quotes.iter().filter(|Quote(of, _, terms)| {
            *of == item && terms.above <= above && terms.service.is_some() == in_service
        });
        of_item.max_by_key(|quote| (quote.2.above, quote.2.from)).copied()
    };
    let quote = |item| match (nearest(item, true), nearest(item, false)) {
        // The service tier has no price for prompts this long: neither surcharge may be lost.
        (Some(service), Some(standard)) if service.2.above < standard.2.above => {
            Some(if service.1 > standard.1 { service } else { standard })
        }
        (service, standard) => service.or(standard),
    };
    let output = quote(Item::Output)?;
    // Under terms that reprice output and say nothing of reasoning, reasoning is output.
    let reach = |Quote(_, _, terms): &Quote| (terms.above, terms.service.is_some(), terms.from);
    let reasoning = quote(Item::Reasoning).filter(|it| reach(it) >= reach(output));
    let cache_write = quote(Item::CacheWrite).map(|it| it.1);
    Some(Rates {
        input: quote(Item::Input)?.1,
        output: output.1,
        cache_read: quote(Item::CacheRead).map(|it| it.1),
        cache_write,
        long_cache_write: quote(Item::LongCacheWrite).and_then(|it| cache_write.max(Some(it.1))),
        reasoning: reasoning.map(|it| it.1),
        request: quote(Item::Request).map(|it| it.1),
    })
}
