//! The spans and counters of paid work. They hold names and numbers, and never text or a
//! provider's message, which may quote it.
//!
//! A counter is an event with a `monotonic_counter.` field, as `tracing-opentelemetry` reads them.

use tracing::{Span, debug, debug_span};

use super::Answer;
use crate::{
    Money,
    provider::{ModelInfo, Order},
};

const METRICS: &str = "valite::metrics";

pub(super) fn span(order: &Order, model: &ModelInfo) -> Span {
    debug_span!("valite.call", run = order.run, model = model.name, call = order.call.short())
}

pub(super) fn sent(model: &ModelInfo, answer: &Answer, cost: Option<Money>) {
    let model = &model.name;
    match (answer, cost) {
        (Ok(_), Some(cost)) => debug!(
            target: METRICS,
            model,
            monotonic_counter.valite.calls = 1_u64,
            monotonic_counter.valite.spend_usd = cost.to_f64(),
        ),
        (Ok(_), None) => debug!(
            target: METRICS,
            model,
            monotonic_counter.valite.calls = 1_u64,
            monotonic_counter.valite.unpriced_calls = 1_u64,
        ),
        (Err(error), _) => {
            debug!(target: METRICS, model, fault = ?error.fault, monotonic_counter.valite.calls = 1_u64);
        }
    }
}

pub(super) fn reused(model: &ModelInfo) {
    debug!(target: METRICS, model = model.name, monotonic_counter.valite.reused_replies = 1_u64);
}
