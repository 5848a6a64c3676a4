//! What the `valite` and `valite-gateway` binaries share: the config file, and composing the
//! library crates from it.

mod config;
mod setup;
mod signal;
pub mod starter;

pub use config::Config;
pub use setup::Setup;
pub use signal::signal;

/// Why a command could not run. Its text is written for the user.
pub type Failure = Box<dyn std::error::Error + Send + Sync>;

// A package has the README beside its manifest, and the workspace one folder up.
#[cfg(doctest)]
#[doc = include_str!(concat!("../", env!("CARGO_PKG_README")))]
struct Readme;
