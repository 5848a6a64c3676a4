//! A model as one session uses it: with its price, and a bound on its calls in flight.

use std::sync::{
    Arc, Mutex,
    atomic::{AtomicUsize, Ordering},
};

use tokio::sync::{Semaphore, SemaphorePermit};

use super::{
    budget::{Quote, Stake},
    lock,
};
use crate::{
    Engine, Money, Prompt, Provider, Usage,
    pricing::{Price, PriceQuery},
};

/// The answer assumed of a request that sets no limit.
const USUAL_OUTPUT_TOKENS: u64 = 500;
/// What a first call is allowed for, since nothing is yet known of how this model counts or thinks.
const UNTRIED: Usage = Usage::new(100_000, 32_000);

pub(super) struct Model {
    pub(super) provider: Arc<dyn Provider>,
    pub(super) stake: Stake,
    /// The output limit that a variant sets in place of each request's.
    limit: Option<u64>,
    slots: Semaphore,
    width: AtomicUsize,
    price: Option<Arc<Price>>,
    dearest_call: Mutex<Option<Money>>,
}

impl Model {
    pub(super) fn new(engine: &Engine, provider: Arc<dyn Provider>) -> Self {
        let info = provider.info();
        Self {
            stake: Stake::default(),
            limit: info.output_limit(),
            slots: Semaphore::new(0),
            width: AtomicUsize::new(0),
            price: engine.pricing().price(&PriceQuery::of(info)),
            dearest_call: Mutex::new(None),
            provider,
        }
    }

    /// Waits for the right to have one call in flight.
    pub(super) async fn slot(&self, engine: &Engine) -> Option<SemaphorePermit<'_>> {
        self.widen(engine);
        let slot = self.slots.acquire().await.ok();
        // For the calls that still wait, in case workers have joined meanwhile.
        self.widen(engine);
        slot
    }

    fn widen(&self, engine: &Engine) {
        let width = engine.concurrency(self.provider.info()).min(Semaphore::MAX_PERMITS);
        let more = width.saturating_sub(self.width.fetch_max(width, Ordering::Relaxed));
        self.slots.add_permits(more);
    }

    /// What a call might cost. Without a price, only the costs that the provider states are known.
    pub(super) fn quote(&self, prompt: &Prompt) -> Quote {
        let input = prompt.estimated_tokens();
        let limit = self.limit.or(prompt.settings.max_output_tokens).unwrap_or(USUAL_OUTPUT_TOKENS);
        let (least, most) =
            (self.cost(Usage::new(input, 1)), self.cost(Usage::new(input * 2, limit)));
        match *lock(&self.dearest_call) {
            Some(dearest) => Quote { likely: least.max(dearest), worst: most.max(dearest * 2) },
            None => Quote { likely: least, worst: most.max(self.cost(UNTRIED)) },
        }
    }

    /// What to allow for a reply that came with no token counts.
    pub(super) fn usual_cost(&self, prompt: &Prompt) -> Money {
        self.cost(Usage::new(prompt.estimated_tokens(), USUAL_OUTPUT_TOKENS))
    }

    pub(super) fn cost(&self, usage: Usage) -> Money {
        self.price.as_ref().map_or(Money::ZERO, |price| price.cost(&usage))
    }

    pub(super) fn note_cost(&self, cost: Money) {
        let mut dearest = lock(&self.dearest_call);
        *dearest = (*dearest).max(Some(cost));
    }
}
