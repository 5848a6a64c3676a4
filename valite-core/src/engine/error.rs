use crate::{SetupError, promotion::Refusal, source::SourceError, store::StoreError};

/// Why the engine has no result at all. Work that ends early with a partial result is no error.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum EngineError {
    /// A setting cannot work.
    #[error(transparent)]
    Setup(#[from] SetupError),
    /// A log cannot be used.
    #[error(transparent)]
    Source(#[from] SourceError),
    /// The state cannot be used.
    #[error(transparent)]
    Store(#[from] StoreError),
    /// Some numbers allow no honest statistic.
    #[error(transparent)]
    Statistics(#[from] valite_stats::Error),
    /// A route may not change as asked.
    #[error(transparent)]
    Refused(#[from] Refusal),
    /// The work was interrupted before there was anything to report.
    #[error("interrupted before anything was sent")]
    Interrupted,
}
