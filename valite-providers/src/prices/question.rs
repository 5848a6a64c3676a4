//! The part of a query that decides a price, and the answers given so far.

use std::{
    hash::{Hash, Hasher},
    sync::{Arc, PoisonError, RwLock},
};

use indexmap::{Equivalent, IndexMap};
use valite_core::pricing::{Price, PriceQuery};

use super::vendors::{self, Seller};

/// Bounds the memory that logs with endless model names can take.
const MOST_ANSWERS: usize = 10_000;

#[derive(Clone, Copy)]
pub(super) struct Question<'a> {
    pub(super) provider: Option<&'a str>,
    host: Option<&'a str>,
    answered: Option<&'a str>,
    requested: Option<&'a str>,
    service_tier: Option<&'a str>,
}

impl<'a> Question<'a> {
    pub(super) fn new(query: &PriceQuery<'a>) -> Self {
        let &PriceQuery { provider, url, requested, answered, service_tier, .. } = query;
        Self { provider, host: url.and_then(vendors::host), answered, requested, service_tier }
    }

    pub(super) fn seller(&self) -> Seller {
        Seller::new(self.provider, self.host)
    }

    /// The snapshot that answered, and then the model asked for.
    pub(super) fn models(self) -> impl Iterator<Item = &'a str> {
        self.answered.into_iter().chain(self.requested)
    }

    /// The catalog keys that may price the call, best first.
    pub(super) fn keys(self) -> impl Iterator<Item = String> {
        let seller = self.seller();
        self.models().flat_map(move |model| seller.keys(model))
    }

    /// The service tier as catalogs spell it. Vertex says `ON_DEMAND_FLEX` for `flex`.
    pub(super) fn service(&self) -> Option<String> {
        self.service_tier.map(|tier| tier.to_lowercase().replace("on_demand_", ""))
    }

    fn parts(&self) -> [Option<&'a str>; 5] {
        [self.provider, self.host, self.answered, self.requested, self.service_tier]
    }
}

type Parts = [Option<String>; 5];

/// As [`Parts`] hash, so that a borrowed question finds an owned one.
impl Hash for Question<'_> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.parts().hash(state);
    }
}

impl Equivalent<Parts> for Question<'_> {
    fn equivalent(&self, parts: &Parts) -> bool {
        self.parts() == parts.each_ref().map(Option::as_deref)
    }
}

/// Answers a repeated question without allocating.
#[derive(Debug, Default)]
pub(super) struct Answers(RwLock<IndexMap<Parts, Option<Arc<Price>>>>);

impl Answers {
    pub(super) fn get_or(
        &self,
        question: Question<'_>,
        work_out: impl FnOnce() -> Option<Price>,
    ) -> Option<Arc<Price>> {
        if let Some(answer) = self.0.read().unwrap_or_else(PoisonError::into_inner).get(&question) {
            return answer.clone();
        }
        let answer = work_out().map(Arc::new);
        let mut answers = self.0.write().unwrap_or_else(PoisonError::into_inner);
        if answers.len() >= MOST_ANSWERS {
            answers.clear();
        }
        answers.insert(question.parts().map(|part| part.map(str::to_owned)), answer.clone());
        answer
    }
}
