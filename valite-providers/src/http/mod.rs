//! Models behind HTTP: one attempt at a time, with every failure classified.
//!
//! A [`Registry`](crate::registry::Registry) builds these, and wraps them for
//! [`resilience`](crate::resilience). What goes into a body is the [`dialect`](crate::dialect)'s job.

mod adapt;
mod address;
mod client;
mod complaint;
mod endpoint;
mod key;
mod provider;
mod response;
mod retry_after;
mod secrets;
mod stopwatch;

pub(crate) use adapt::Adaptations;
pub(crate) use address::BaseUrl;
pub(crate) use client::Clients;
pub(crate) use endpoint::Access;
pub use endpoint::Endpoint;
pub(crate) use key::{Key, may_be_a_key};
pub(crate) use provider::HttpProvider;
use secrets::Secrets;
