//! The log formats, and how each is recognised.

pub(super) mod native;
