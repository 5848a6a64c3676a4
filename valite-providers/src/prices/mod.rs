//! The prices of models: the user's own first, then those of the catalogs.
//!
//! A match is exact, and never another provider's price: a wrong price makes a false saving, while
//! an unknown one is only reported as unknown.
//!
//! ```
//! use valite_core::{Money, Usage, pricing::PriceQuery};
//! use valite_providers::prices::{ModelPrice, Prices, PricesConfig, Pricing};
//!
//! let mut config = PricesConfig::default();
//! config.models.insert("acme/small".into(), ModelPrice::new(Money::usd(1), Money::usd(4)));
//! let prices = Prices::from_config(&config)?;
//!
//! let mut query = PriceQuery::default();
//! (query.provider, query.requested) = (Some("acme"), Some("small"));
//! let cost = prices.price(&query).map(|price| price.cost(&Usage::new(1_000_000, 500_000)));
//! assert_eq!(cost, Some(Money::usd(3)));
//! # Ok::<(), valite_core::SetupError>(())
//! ```

mod cache;
mod catalog;
mod config;
mod formats;
mod listing;
mod question;
mod source;
mod suggest;
mod vendors;

use std::{collections::HashMap, path::Path, sync::Arc};

use futures_util::future::try_join_all;
pub use valite_core::Pricing;
use valite_core::{
    SetupError, Timestamp, Warning,
    pricing::{Price, PriceQuery},
};

pub use self::config::{ModelPrice, PricesConfig};
use self::{
    catalog::Catalog,
    question::{Answers, Question},
};

const PUBLIC_CATALOGS: [&str; 3] = [
    "https://raw.githubusercontent.com/BerriAI/litellm/main/model_prices_and_context_window.json",
    "https://openrouter.ai/api/v1/models",
    "https://models.dev/api.json",
];

/// The prices in a config and its catalogs, as they stood when loaded.
#[derive(Debug)]
pub struct Prices {
    configured: HashMap<String, Price>,
    catalogs: Vec<Catalog>,
    warnings: Vec<Warning>,
    now: Timestamp,
    answers: Answers,
}

impl Prices {
    /// The prices in the config alone: no catalog is read.
    pub fn from_config(config: &PricesConfig) -> Result<Self, SetupError> {
        let mut configured = HashMap::new();
        for (key, price) in &config.models {
            let price = price.check(key).map_err(|it| it.at(format!("[prices.models.{key:?}]")))?;
            // So that a price for `google/x` holds where the log says `gemini`.
            if let Some(respelled) = vendors::qualified(key) {
                configured.entry(respelled).or_insert_with(|| price.clone());
            }
            configured.insert(key.clone(), price);
        }
        Ok(Self {
            configured,
            catalogs: Vec::new(),
            warnings: Vec::new(),
            now: Timestamp::now(),
            answers: Answers::default(),
        })
    }

    /// The prices in the config and in its catalogs, which are all read at once.
    ///
    /// Relative paths start at `base`. Downloads are kept in the folder `cache` for six hours. A
    /// catalog that cannot be fetched is no error: [`Pricing::warnings`] tells of it.
    pub async fn load(
        config: &PricesConfig,
        base: &Path,
        cache: Option<&Path>,
    ) -> Result<Self, SetupError> {
        let mut prices = Self::from_config(config)?;
        let sources =
            config.catalogs.clone().unwrap_or_else(|| PUBLIC_CATALOGS.map(Into::into).into());
        let loaded = try_join_all(sources.iter().map(|it| source::load(it, base, cache))).await;
        for (catalog, warning) in loaded.map_err(|error| error.at("[prices] catalogs"))? {
            prices.catalogs.extend(catalog);
            prices.warnings.extend(warning);
        }
        Ok(prices)
    }

    fn work_out(&self, question: Question<'_>) -> Option<Price> {
        let mut listings = question
            .keys()
            .flat_map(|key| self.catalogs.iter().filter_map(move |catalog| catalog.get(&key)));
        let Some(mut price) = self.configured(question).cloned() else {
            let service = question.service();
            return listings.find_map(|listing| listing.price(service.as_deref(), self.now));
        };
        if let Some(listing) = listings.next() {
            listing.describe(&mut price, self.now);
        }
        Some(price)
    }

    fn configured(&self, question: Question<'_>) -> Option<&Price> {
        let seller = question.seller();
        question.models().find_map(|model| {
            let as_named = question.provider.map(|provider| format!("{provider}/{model}"));
            // A catalog's bare key, `/model`, is the model alone in a config.
            let listed = seller.keys(model).into_iter().map(|key| match key.strip_prefix('/') {
                Some(bare) => bare.to_owned(),
                None => key,
            });
            let mut keys = as_named.into_iter().chain(listed).chain([model.to_owned()]);
            keys.find_map(|key| self.configured.get(&key))
        })
    }
}

impl Pricing for Prices {
    fn price(&self, query: &PriceQuery<'_>) -> Option<Arc<Price>> {
        let question = Question::new(query);
        self.answers.get_or(question, || self.work_out(question))
    }

    fn warnings(&self) -> Vec<Warning> {
        self.warnings.clone()
    }
}
