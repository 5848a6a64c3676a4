//! Immutable, content-addressed sets of cases that models are evaluated on.
//!
//! A version is the hash of its items' hashes. Its [`Manifest`] is a record, and holds no prompt
//! or answer. The items are documents, which a purge can erase while their hashes stay, so an
//! erased dataset still verifies and is known to be incomplete.

mod build;
mod draft;
mod item;
mod load;
mod manifest;
mod production;
mod sampler;
mod written;

pub use build::{Built, Datasets, Recipe};
pub use item::{Class, Expected, Item, Label, Reason, Scope};
pub use load::Dataset;
pub use manifest::{Counts, Coverage, Manifest, Provenance, Source};
pub use written::WrittenCase;
