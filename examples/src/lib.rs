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

/// The pages that show Rust.
#[cfg(all(doctest, feature = "manual"))]
mod manual {
    #[doc = include_str!("../../docs/gateway.md")]
    struct Gateway;
    #[doc = include_str!("../../docs/graders.md")]
    struct Graders;
    #[doc = include_str!("../../docs/privacy.md")]
    struct Privacy;
    #[doc = include_str!("../../docs/promotion.md")]
    struct Promotion;
    #[doc = include_str!("../../docs/reports.md")]
    struct Reports;
    #[doc = include_str!("../../docs/state.md")]
    struct State;
}
