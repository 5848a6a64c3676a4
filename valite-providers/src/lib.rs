//! valite's adapters to the outside: model APIs, logs, prices, databases and gateways.
//!
//! Each implements a trait of [`valite_core`], so it goes into an engine's builder as it is. Here a
//! request that was captured in OpenAI's API is read, and written again in Anthropic's:
//!
//! ```
//! use valite_providers::dialect::Api;
//!
//! let captured = r#"{"model":"gpt-4o","messages":[
//!     {"role":"system","content":"Be brief."},
//!     {"role":"user","content":"Where is my order?"}]}"#;
//! let prompt = Api::OpenAiChat.dialect().view(captured)?;
//!
//! let translated = Api::Anthropic.dialect().render(&prompt, "claude-haiku-4-5")?;
//! let body: serde_json::Value = serde_json::from_str(&translated.body)?;
//! assert!(body["system"].to_string().contains("Be brief."));
//! assert_eq!(body["messages"][0]["role"], "user");
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! # Features
//!
//! [`dialect`], [`family`] and [`recorded`] are always there, and need no runtime, HTTP client or
//! database. The rest is on by default. To build less, turn `default-features` off and name what
//! you use, such as `features = ["gateway", "store"]`.
//!
//! | Feature | Modules | Purpose | Builds |
//! |---|---|---|---|
//! | `http` | `registry`, `resilience` | models over HTTP, with retries and rate limits | reqwest |
//! | `gateway` | `gateway` | the capture layer, the resolver and the proxy | `http`, tower |
//! | `import` | `import` | logs and files of cases | zstd, csv |
//! | `prices` | `prices` | price catalogs, from files and URLs | reqwest |
//! | `store` | `store` | the state in SQLite or PostgreSQL | sqlx |
//! | `queue` | `queue` | workers on other machines | `http`, `store`, Graphile Worker |

pub mod dialect;
#[cfg(any(feature = "gateway", feature = "import"))]
mod exchange;
pub mod family;
#[cfg(feature = "gateway")]
pub mod gateway;
#[cfg(feature = "http")]
mod http;
#[cfg(feature = "import")]
pub mod import;
#[cfg(feature = "prices")]
pub mod prices;
#[cfg(feature = "queue")]
pub mod queue;
pub mod recorded;
#[cfg(feature = "http")]
pub mod registry;
#[cfg(feature = "http")]
pub mod resilience;
#[cfg(feature = "store")]
pub mod store;
