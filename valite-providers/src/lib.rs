//! API dialects, HTTP providers, price catalogs, log importers and stores for valite.

pub mod prices;
pub mod store;

pub mod dialect;
pub mod import;
