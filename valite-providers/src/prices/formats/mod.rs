//! Reads a catalog in any of the three public formats.
//!
//! Entries are read loosely and one at a time, so that an odd one spoils only itself.

mod litellm;
mod models_dev;
mod openrouter;

use std::{collections::BTreeMap, io::Read};

use encoding_rs_io::DecodeReaderBytesBuilder;
use serde_json::{Value, value::RawValue};
use valite_core::Money;

use super::listing::{Item, Listing, Quote, Retirement, Terms};

/// Far above the largest public catalog.
pub(super) const MOST_BYTES: u64 = 64 << 20;

/// By key, as [`super::vendors`] spells them.
pub(super) type Listings = BTreeMap<String, Listing>;

type Members<'a> = BTreeMap<String, &'a RawValue>;

/// The error says what is wrong with the content.
pub(super) fn read(content: impl Read) -> Result<Listings, String> {
    let mut text = String::new();
    let decoder = DecodeReaderBytesBuilder::new().strip_bom(true).build(content);
    let size =
        decoder.take(MOST_BYTES + 1).read_to_string(&mut text).map_err(|it| it.to_string())?;
    if size as u64 > MOST_BYTES {
        return Err(too_large());
    }
    let foreign = "not a price catalog in the format of LiteLLM, OpenRouter or models.dev";
    let members: Members<'_> =
        serde_json::from_str(&text).map_err(|error| format!("{foreign}: {error}"))?;
    let is_object = |member: &&RawValue| member.get().starts_with('{');
    if let Some(models) = members.get("data").filter(|data| data.get().starts_with('[')) {
        Ok(openrouter::read(&parse(models)))
    } else if members.values().any(|member| models_dev::is_provider(member)) {
        Ok(models_dev::read(&members))
    } else if members.is_empty() || members.values().any(is_object) {
        Ok(litellm::read(&members))
    } else {
        Err(foreign.to_owned())
    }
}

pub(super) fn too_large() -> String {
    format!("it is over the limit of {} MB", MOST_BYTES >> 20)
}

fn parse(raw: &RawValue) -> Value {
    serde_json::from_str(raw.get()).unwrap_or_default()
}

fn elements(value: &Value) -> impl Iterator<Item = &Value> {
    value.as_array().into_iter().flatten()
}

fn members(value: &Value) -> impl Iterator<Item = (&String, &Value)> {
    value.as_object().into_iter().flatten()
}

fn positive(value: &Value) -> Option<f64> {
    value.as_f64().or_else(|| value.as_str()?.trim().parse().ok()).filter(|number| *number > 0.0)
}

#[expect(clippy::cast_possible_truncation, clippy::cast_sign_loss, reason = "it is positive")]
fn tokens(value: &Value) -> Option<u64> {
    positive(value).map(|count| count as u64)
}

/// A date that is not ISO 8601 still tells that the model is on its way out.
fn retirement(date: &Value) -> Option<Retirement> {
    let date = date.as_str().map(str::trim).filter(|date| !date.is_empty())?;
    Some(date.parse().map_or(Retirement::Undated, Retirement::On))
}

/// Whether a list of modalities, if there is one, is text alone.
fn is_text(modalities: &Value) -> bool {
    elements(modalities).all(|modality| modality == "text")
}

/// What a catalog's prices are for.
#[derive(Clone, Copy)]
enum Unit {
    Token,
    MillionTokens,
}

impl Unit {
    /// `None` for a missing, zero or negative price, all of which catalogs use for "unknown".
    fn quote(self, item: Item, price: &Value, terms: Terms) -> Option<Quote> {
        let scale = if matches!(self, Self::Token) && item != Item::Request { 1e6 } else { 1.0 };
        let dollars = Money::from_f64(positive(price)? * scale).filter(|it| *it > Money::ZERO)?;
        Some(Quote(item, dollars, terms))
    }

    fn quotes(self, fields: &[(&str, Item)], prices: &Value, terms: &Terms) -> Vec<Quote> {
        let quote = |&(field, item): &(&str, Item)| self.quote(item, &prices[field], terms.clone());
        fields.iter().filter_map(quote).collect()
    }
}
