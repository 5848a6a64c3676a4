//! Benchmarks and error-rate simulations for valite.
