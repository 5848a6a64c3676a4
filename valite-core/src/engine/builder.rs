use std::{collections::BTreeMap, fmt, sync::Arc};

use super::{CallsiteConfig, Engine, Interrupt, Parts, Progress, ReplayConfig, TriageConfig};
use crate::{
    CaptureSource, Dialect, Grader, Judge, Pricing, Provider, SetupError, Store,
    compliance::Contracts,
    grader::GraderFactory,
    pricing::NoPrices,
    privacy::Privacy,
    promotion::{AliasConfig, Ledger, SigningKey},
    provider::{Executor, InProcess, Models},
    store::MemoryStore,
};

/// Collects the parts of an [`Engine`]. It has no `build` until privacy is settled:
///
/// ```compile_fail,E0599
/// let engine = valite_core::Engine::builder().seed(7).build();
/// ```
#[must_use]
pub struct EngineBuilder<P> {
    parts: Parts,
    privacy: P,
}

/// The state of an [`EngineBuilder`] that has not been given its [`Privacy`].
#[derive(Clone, Copy, Debug)]
pub struct Unsettled;

impl EngineBuilder<Unsettled> {
    pub(super) fn new() -> Self {
        let parts = Parts {
            sources: Vec::new(),
            dialects: &[],
            providers: BTreeMap::new(),
            models: None,
            executor: Arc::new(InProcess),
            pricing: Arc::new(NoPrices),
            store: Arc::new(MemoryStore::default()),
            graders: BTreeMap::new(),
            grader_factory: None,
            judges: BTreeMap::new(),
            probation: super::aside::Probation::default(),
            proxy: None,
            contracts: Contracts::default(),
            seed: 0,
            triage: TriageConfig::default(),
            replay: ReplayConfig::default(),
            callsites: BTreeMap::new(),
            aliases: BTreeMap::new(),
            signing_key: None,
            progress: Arc::new(|_| ()),
            interrupt: Interrupt::default(),
        };
        Self { parts, privacy: Unsettled }
    }

    /// Sets the rules that every call must pass before it is stored or sent.
    pub fn privacy(self, privacy: impl Into<Arc<Privacy>>) -> EngineBuilder<Arc<Privacy>> {
        EngineBuilder { parts: self.parts, privacy: privacy.into() }
    }
}

impl<P> EngineBuilder<P> {
    /// Adds a log of calls.
    pub fn source(mut self, source: impl CaptureSource + 'static) -> Self {
        self.parts.sources.push(Arc::new(source));
        self
    }

    /// Names the dialects that stored calls may be in.
    pub fn dialects(mut self, dialects: &'static [&'static dyn Dialect]) -> Self {
        self.parts.dialects = dialects;
        self
    }

    /// Adds a model, under its own name.
    pub fn provider(mut self, provider: impl Provider + 'static) -> Self {
        self.parts.providers.insert(provider.info().name.clone(), Arc::new(provider));
        self
    }

    /// Sets where every other model is found.
    pub fn models(mut self, models: Arc<dyn Models>) -> Self {
        self.parts.models = Some(models);
        self
    }

    /// Sets how requests reach models. By default this process sends them.
    pub fn executor(mut self, executor: Arc<dyn Executor>) -> Self {
        self.parts.executor = executor;
        self
    }

    /// Sets the prices. By default every model is unpriced.
    pub fn pricing(mut self, pricing: Arc<dyn Pricing>) -> Self {
        self.parts.pricing = pricing;
        self
    }

    /// Sets where state is kept. By default it is in memory, and goes with the engine.
    pub fn store(mut self, store: Arc<dyn Store>) -> Self {
        self.parts.store = store;
        self
    }

    /// Adds a grader, which the config can then list by its name.
    pub fn grader(mut self, grader: impl Grader + 'static) -> Self {
        self.parts.graders.insert(grader.name().to_owned(), Arc::new(grader));
        self
    }

    /// Sets how every other grader is made from its spec.
    pub fn graders(mut self, factory: impl GraderFactory + 'static) -> Self {
        self.parts.grader_factory = Some(Arc::new(factory));
        self
    }

    /// Adds a judge, which the config can then choose by its name.
    pub fn judge(mut self, judge: impl Judge + 'static) -> Self {
        self.parts.judges.insert(judge.name().to_owned(), Arc::new(judge));
        self
    }

    /// Sets the measure of likeness to the captured answer that stands in for quality where
    /// there is neither a judge nor a grader.
    pub fn proxy(mut self, likeness: impl Grader + 'static) -> Self {
        self.parts.proxy = Some(self.parts.probation.watch(Arc::new(likeness)));
        self
    }

    /// Sets the seed of every sample and interval.
    pub fn seed(mut self, seed: u64) -> Self {
        self.parts.seed = seed;
        self
    }

    /// Sets which callsites are worth replaying.
    pub fn triage(mut self, config: TriageConfig) -> Self {
        self.parts.triage = config;
        self
    }

    /// Sets what to replay, and how to score it.
    pub fn replay(mut self, config: ReplayConfig) -> Self {
        self.parts.replay = config;
        self
    }

    /// Overrides the replay settings for one callsite, or makes it an anchor.
    pub fn callsite(mut self, name: impl Into<String>, config: CallsiteConfig) -> Self {
        self.parts.callsites.insert(name.into(), config);
        self
    }

    /// Adds an alias, which clients can then give as their model.
    pub fn alias(mut self, name: impl Into<String>, config: AliasConfig) -> Self {
        self.parts.aliases.insert(name.into(), config);
        self
    }

    /// Sets the key that signs promotions and rollbacks. By default they are unsigned.
    pub fn signing_key(mut self, key: impl Into<Option<SigningKey>>) -> Self {
        self.parts.signing_key = key.into();
        self
    }

    /// Calls `report` as paid work advances. It should return quickly.
    pub fn progress(mut self, report: impl Fn(&Progress) + Send + Sync + 'static) -> Self {
        self.parts.progress = Arc::new(report);
        self
    }

    /// Makes work end early, with its result so far, once `interrupt` is triggered.
    pub fn interrupt(mut self, interrupt: Interrupt) -> Self {
        self.parts.interrupt = interrupt;
        self
    }
}

impl EngineBuilder<Arc<Privacy>> {
    /// Checks that the settings are in range, and builds the engine.
    pub fn build(self) -> Result<Engine, SetupError> {
        let Self { parts, privacy } = self;
        parts.triage.validate().map_err(|error| error.at("[triage]"))?;
        parts.replay.validate().map_err(|error| error.at("[replay]"))?;
        for (name, callsite) in &parts.callsites {
            let settings = parts.replay.overridden_by(callsite);
            settings.validate().map_err(|error| error.at(format_args!("[callsites.{name:?}]")))?;
        }
        let ledger = Ledger::new(Arc::clone(&parts.store), parts.signing_key.clone());
        let engine = Engine { parts: Arc::new(parts), privacy, ledger };
        engine.ledger.start_from(engine.configured_routes()?);
        Ok(engine)
    }
}

impl<P> fmt::Debug for EngineBuilder<P> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("EngineBuilder").field("replay", &self.parts.replay).finish_non_exhaustive()
    }
}
