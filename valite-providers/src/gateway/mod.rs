//! What a gateway needs: a layer that captures calls, and a resolver that follows the ledger.
//!
//! [`CaptureLayer`] goes around any axum or hyper service that serves a model API:
//!
//! ```
//! # use std::sync::Arc;
//! # use valite_core::{Store, privacy::Privacy};
//! use valite_providers::gateway::CaptureLayer;
//!
//! # fn add(app: axum::Router, store: Arc<dyn Store>, privacy: Arc<Privacy>) -> axum::Router {
//! let (layer, writer) = CaptureLayer::new(store, privacy);
//! tokio::spawn(writer.run());
//! app.layer(layer)
//! # }
//! ```
//!
//! A [`Resolver`] says which model a request goes to, and with which body. Tell the layer through
//! the request's [`Note`], and canaries are watched. [`Proxy`] does both and forwards the request,
//! for a host that has no forwarding of its own.

mod capture;
mod counters;
mod proxy;
mod refusal;
mod resolve;

use std::hash::{BuildHasher, RandomState};

pub use capture::{Capture, CaptureLayer, Capturing, Note, Room, Tee, Writer};
pub use counters::Counter;
use http::HeaderMap;
pub use proxy::Proxy;
pub use refusal::Refusal;
pub use resolve::{Incoming, Offer, Resolved, Resolver};

/// The request header that names the place in the application that makes the call.
pub const CALLSITE: &str = "x-valite-callsite";
/// The request header that names the conversation that the call is part of.
pub const CONVERSATION: &str = "x-valite-conversation";

/// Whose call a request is. The host's authentication adds it to the request's extensions, since
/// no header is trusted with that.
#[derive(Clone, Debug, Eq, PartialEq)]
pub struct Tenant(pub String);

/// The value of one of valite's own headers.
fn label<'a>(headers: &'a HeaderMap, name: &str) -> Option<&'a str> {
    const LONGEST: usize = 512;
    let value = str::from_utf8(headers.get(name)?.as_bytes()).ok()?.trim();
    (!value.is_empty()).then(|| &value[..value.floor_char_boundary(LONGEST)])
}

/// A fresh number that looks random, with no system call.
fn fresh_number() -> u64 {
    RandomState::new().hash_one(())
}
