//! Wrappers that make any [`Provider`](valite_core::Provider) safe to send thousands of calls to.
//!
//! They nest in this order, so that a call in back-off holds no slot and each attempt keeps to
//! the limits:
//!
//! ```
//! use std::sync::Arc;
//!
//! use valite_core::Provider;
//! use valite_providers::resilience::{Breaker, Gate, Limits, Retry};
//!
//! fn protect(model: impl Provider) -> impl Provider {
//!     let limits = Arc::new(Limits::of(model.info()));
//!     Breaker::new(Retry::new(Gate::new(model, limits), 4))
//! }
//! ```

mod breaker;
mod gate;
mod latch;
mod limits;
mod pressure;
mod retry;

use std::sync::{Mutex, MutexGuard, PoisonError};

pub use breaker::Breaker;
pub use gate::Gate;
pub use limits::Limits;
pub(crate) use retry::LONGEST_WAIT;
pub use retry::Retry;

/// Locks state that is valid at every step, so that a panic elsewhere does not spoil it.
pub(crate) fn lock<T>(state: &Mutex<T>) -> MutexGuard<'_, T> {
    state.lock().unwrap_or_else(PoisonError::into_inner)
}

/// The methods of `Provider` that a wrapper leaves to its `inner` one.
macro_rules! delegate_to_inner {
    () => {
        fn info(&self) -> &valite_core::provider::ModelInfo {
            self.inner.info()
        }

        fn ready(&self) -> Result<(), valite_core::SetupError> {
            self.inner.ready()
        }

        fn served(&self, request: &valite_core::provider::Request<'_>) -> Option<bool> {
            self.inner.served(request)
        }

        fn prepare(
            &self,
            request: &valite_core::provider::Request<'_>,
        ) -> Result<Prepared, valite_core::provider::Skip> {
            self.inner.prepare(request)
        }
    };
}
use delegate_to_inner;
