//! The capture layer over real HTTP, and the canary's tests. The resolver needs promotions, so it
//! is tested with the `valite-gateway` binary.
#![cfg(test)]

mod canary;
mod host;
mod layer;
