//! The engine: the parts that a user composes, with one method for each command.

mod aside;
mod builder;
mod config;
mod error;
mod monitor;
pub(crate) mod records;
mod scan;

use std::{collections::BTreeMap, fmt, sync::Arc};

pub use builder::{EngineBuilder, Unsettled};
pub use config::{CallsiteConfig, JudgeChoice, ReplayConfig, TriageConfig};
pub use error::EngineError;
pub use monitor::{Interrupt, Progress};
pub use scan::{Captured, Scan};

use crate::{
    CaptureSource, Dialect, Grader, Judge, Pricing, Provider, SetupError, Store,
    compliance::Contracts,
    grader::{GraderFactory, GraderSpec},
    privacy::Privacy,
    promotion::{AliasConfig, Ledger, SigningKey},
    provider::{Executor, ModelInfo, Models},
};

/// Runs the workflow over the parts that it was built from. Clones share everything.
///
/// Its futures need a Tokio runtime. They are `Send`, and safe to drop: replies that have arrived
/// still reach the journal.
#[derive(Clone)]
pub struct Engine {
    pub(crate) parts: Arc<Parts>,
    privacy: Arc<Privacy>,
    pub(crate) ledger: Ledger,
}

pub(crate) struct Parts {
    pub(crate) sources: Vec<Arc<dyn CaptureSource>>,
    pub(crate) dialects: &'static [&'static dyn Dialect],
    providers: BTreeMap<String, Arc<dyn Provider>>,
    pub(crate) models: Option<Arc<dyn Models>>,
    pub(crate) executor: Arc<dyn Executor>,
    pub(crate) pricing: Arc<dyn Pricing>,
    pub(crate) store: Arc<dyn Store>,
    graders: BTreeMap<String, Arc<dyn Grader>>,
    grader_factory: Option<Arc<dyn GraderFactory>>,
    probation: aside::Probation,
    judges: BTreeMap<String, Arc<dyn Judge>>,
    pub(crate) proxy: Option<Arc<dyn Grader>>,
    pub(crate) contracts: Contracts,
    pub(crate) seed: u64,
    pub(crate) triage: TriageConfig,
    pub(crate) replay: ReplayConfig,
    pub(crate) callsites: BTreeMap<String, CallsiteConfig>,
    pub(crate) aliases: BTreeMap<String, AliasConfig>,
    signing_key: Option<SigningKey>,
    pub(crate) progress: Arc<dyn Fn(&Progress) + Send + Sync>,
    pub(crate) interrupt: Interrupt,
}

impl Engine {
    /// Starts an engine with no captures, models or prices, and its state in memory.
    pub fn builder() -> EngineBuilder<Unsettled> {
        EngineBuilder::new()
    }

    /// The state.
    pub fn store(&self) -> &dyn Store {
        &*self.parts.store
    }

    /// The privacy rules.
    pub fn privacy(&self) -> &Privacy {
        &self.privacy
    }

    /// The prices.
    pub fn pricing(&self) -> &dyn Pricing {
        &*self.parts.pricing
    }

    /// The seed of every sample and interval.
    pub fn seed(&self) -> u64 {
        self.parts.seed
    }

    /// The model that the config calls `name`.
    pub fn model(&self, name: &str) -> Result<Arc<dyn Provider>, SetupError> {
        let Parts { providers, models, .. } = &*self.parts;
        find("model", name, providers, models.as_ref().map(|models| || models.get(name)))
    }

    /// Checks that a request to `model` could be sent. Use it in place of [`Provider::ready`],
    /// since the key may be in a worker's hands.
    pub fn ready(&self, model: &dyn Provider) -> Result<(), SetupError> {
        self.parts.executor.ready(model)
    }

    /// How many requests to `model` are worth having under way. It grows as workers join.
    pub fn concurrency(&self, model: &ModelInfo) -> usize {
        self.parts.executor.concurrency(model).max(1)
    }

    /// The grader that `spec` names or describes.
    pub fn grader(&self, spec: &GraderSpec) -> Result<Arc<dyn Grader>, SetupError> {
        let Parts { graders, grader_factory, .. } = &*self.parts;
        let build = grader_factory.as_ref().map(|factory| || factory.build(spec));
        find("grader", &spec.to_string(), graders, build).map(|it| self.parts.probation.watch(it))
    }

    /// The spec that `name` stands for, if it names one.
    pub(crate) fn definition(&self, name: &str) -> Option<GraderSpec> {
        self.parts.grader_factory.as_ref()?.definition(name)
    }

    /// The judge called `name`.
    pub fn judge(&self, name: &str) -> Result<Arc<dyn Judge>, SetupError> {
        find("judge", name, &self.parts.judges, None::<fn() -> _>)
    }

    /// The settings in force at a callsite, or with `None` those of `[replay]`.
    pub fn replay_config(&self, callsite: Option<&str>) -> ReplayConfig {
        let Parts { replay, callsites, .. } = &*self.parts;
        let own = callsite.and_then(|name| callsites.get(name));
        own.map_or_else(|| replay.clone(), |own| replay.overridden_by(own))
    }

    /// Waits until the engine's [`Interrupt`] is triggered.
    pub async fn until_interrupted(&self) {
        self.parts.interrupt.triggered().await;
    }

    /// Whether the config says that `callsite` must never be replayed or rerouted.
    pub fn is_anchor(&self, callsite: &str) -> bool {
        self.parts.callsites.get(callsite).is_some_and(|config| config.anchor)
    }
}

/// Parts that were added one by one come before those that a factory makes.
fn find<T: ?Sized>(
    kind: &str,
    name: &str,
    added: &BTreeMap<String, Arc<T>>,
    make: Option<impl FnOnce() -> Result<Arc<T>, SetupError>>,
) -> Result<Arc<T>, SetupError> {
    match (added.get(name), make) {
        (Some(part), _) => Ok(Arc::clone(part)),
        (None, Some(make)) => make(),
        (None, None) => Err(SetupError::unknown(kind, name, added.keys().map(String::as_str))),
    }
}

impl fmt::Debug for Engine {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Engine").field("replay", &self.parts.replay).finish_non_exhaustive()
    }
}
