//! The prices of models.

mod config;

use std::{collections::HashMap, sync::Arc};

pub use valite_core::Pricing;
use valite_core::{
    SetupError,
    pricing::{Price, PriceQuery},
};

pub use self::config::{ModelPrice, PricesConfig};

/// The user's own prices.
#[derive(Debug)]
pub struct Prices {
    configured: HashMap<String, Arc<Price>>,
}

impl Prices {
    /// The prices in the config alone: no catalog is read.
    pub fn from_config(config: &PricesConfig) -> Result<Self, SetupError> {
        let checked = config.models.iter().map(|(key, price)| {
            let price = price.check(key).map_err(|it| it.at(format!("[prices.models.{key:?}]")))?;
            Ok((key.clone(), Arc::new(price)))
        });
        Ok(Self { configured: checked.collect::<Result<_, _>>()? })
    }
}

impl Pricing for Prices {
    fn price(&self, query: &PriceQuery<'_>) -> Option<Arc<Price>> {
        [query.answered, query.requested].into_iter().flatten().find_map(|model| {
            let qualified =
                query.provider.and_then(|it| self.configured.get(&format!("{it}/{model}")));
            qualified.or_else(|| self.configured.get(model)).cloned()
        })
    }
}
