//! Providers, over HTTP on loopback and in memory.
#![cfg(test)]

mod adapt;
mod http;
mod registry;
mod resilience;
mod support;
