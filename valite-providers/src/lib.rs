//! API dialects, HTTP providers, price catalogs, log importers and stores for valite.

pub mod prices;
pub mod store;

pub mod dialect;
pub mod family;
pub mod gateway;
mod http;
pub mod import;
pub mod queue;
pub mod recorded;
pub mod registry;
pub mod resilience;
