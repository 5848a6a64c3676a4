//! What valite's benchmarks and error-rate simulations are made of.

pub mod error_rates;
pub mod fleet;
pub mod ledger;
pub mod mock;
pub mod traffic;

/// Why a measurement could not be made.
pub type Failure = Box<dyn std::error::Error + Send + Sync>;
