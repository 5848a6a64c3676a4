//! Composes an engine from a config.

use std::{env, fmt, path::PathBuf, sync::Arc};

use valite_core::{
    Engine, Grader, SetupError, Store,
    captures::StoredCaptures,
    engine::{EngineBuilder, JudgeChoice},
    privacy::{Privacy, Secret},
    promotion::SigningKey,
};
use valite_graders::{Graders, TokenF1, detect};
use valite_judge::Rubric;
use valite_providers::{dialect::DIALECTS, import::LogFiles, prices::Prices, registry::Registry};

use crate::{Config, Failure};

/// The variable that holds the secret behind pseudonyms, for those who keep it out of the state.
const SECRET: &str = "VALITE_SECRET";
/// The variable that holds the key that signs the ledger.
const SIGNING_KEY: &str = "VALITE_SIGNING_KEY";

/// A config, and the parts that are built from it.
pub struct Setup {
    /// The config.
    pub config: Config,
    /// The state.
    pub store: Arc<dyn Store>,
    /// The prices.
    pub prices: Arc<Prices>,
    /// The models.
    pub registry: Arc<Registry>,
    /// The tenants' policies and redaction.
    pub privacy: Arc<Privacy>,
    /// Whether there are a gateway's captures to read, so that the logs may be empty.
    has_stored_calls: bool,
}

impl Setup {
    /// Loads prices, and checks the providers and the privacy rules.
    pub async fn new(config: Config, store: Arc<dyn Store>) -> Result<Self, Failure> {
        let prices =
            Arc::new(Prices::load(&config.prices, &config.base, cache().as_deref()).await?);
        let registry = Arc::new(Self::registry(&config)?.with_pricing(prices.clone()));
        let secret = match env::var(SECRET).ok().filter(|secret| !secret.is_empty()) {
            Some(secret) => Secret::new(secret),
            None => Secret::kept_in(&*store).await?,
        };
        let detector = Arc::new(detect::Builtin::default());
        let privacy =
            Privacy::new(config.privacy.clone(), config.tenants.clone(), detector, secret)?;
        let has_stored_calls = !config.only_files && StoredCaptures::exist(&*store).await?;
        Ok(Self { config, store, prices, registry, privacy: Arc::new(privacy), has_stored_calls })
    }

    /// The config's models, with their keys from the environment.
    pub fn registry(config: &Config) -> Result<Registry, SetupError> {
        Registry::new(config.providers.clone(), config.variants.clone(), |name| env::var(name).ok())
    }

    /// An engine's builder that has everything in the config.
    pub fn engine(&self) -> Result<EngineBuilder<Arc<Privacy>>, SetupError> {
        let config = &self.config;
        let mut engine = Engine::builder()
            .privacy(Arc::clone(&self.privacy))
            .store(Arc::clone(&self.store))
            .pricing(self.prices.clone())
            .models(self.registry.clone())
            .dialects(DIALECTS)
            .graders(self.graders()?)
            .proxy(TokenF1)
            .signing_key(Self::signing_key()?)
            .seed(config.seed)
            .triage(config.triage.clone())
            .replay(config.replay.clone());
        if !config.captures.is_empty() {
            let inputs = config.captures.iter().map(|input| match input.to_str() {
                Some("-") => input.clone(),
                _ => config.base.join(input),
            });
            engine = engine.source(LogFiles::new(inputs).may_be_empty(self.has_stored_calls));
        }
        if !config.only_files {
            engine = engine.source(StoredCaptures::new(Arc::clone(&self.store), DIALECTS));
        }
        if let Some(model) = &config.replay.judge {
            engine = engine.judge(valite_judge::pairwise(model));
        }
        for (name, callsite) in &config.callsites {
            if let JudgeChoice::Named(model) = &callsite.judge {
                engine = engine.judge(valite_judge::pairwise(model));
            }
            engine = engine.callsite(name, callsite.clone());
        }
        let aliases = config.aliases.values().map(|alias| &alias.scorecard);
        for scorecard in aliases.chain(config.callsites.values().map(|it| &it.scorecard)).flatten()
        {
            if let JudgeChoice::Named(model) = &scorecard.judge {
                engine = engine.judge(valite_judge::pairwise(model));
            }
        }
        for (name, alias) in &config.aliases {
            engine = engine.alias(name, alias.clone());
        }
        Ok(engine)
    }

    /// The key that signs the ledger, if the environment has one.
    pub fn signing_key() -> Result<Option<SigningKey>, SetupError> {
        let key = env::var_os(SIGNING_KEY).filter(|key| !key.is_empty());
        let key = key.map(|key| key.to_string_lossy().parse()).transpose();
        key.map_err(|error: SetupError| error.at(SIGNING_KEY))
    }

    fn graders(&self) -> Result<Graders, SetupError> {
        let mut rubrics = Vec::<Arc<dyn Grader>>::new();
        for (name, rubric) in &self.config.rubrics {
            rubrics.push(Arc::new(Rubric::new(name, rubric.clone())?));
        }
        Graders::with_own(self.config.checks.clone(), &self.config.base, rubrics)
    }
}

impl fmt::Debug for Setup {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Setup").field("config", &self.config).finish_non_exhaustive()
    }
}

/// The folder for downloaded price catalogs.
fn cache() -> Option<PathBuf> {
    let chosen = env::var_os("XDG_CACHE_HOME").filter(|path| !path.is_empty()).map(PathBuf::from);
    Some(chosen.or_else(|| Some(env::home_dir()?.join(".cache")))?.join("valite"))
}
