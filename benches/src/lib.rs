//! Benchmarks and error-rate simulations for valite.

pub mod error_rates;
pub mod fleet;
