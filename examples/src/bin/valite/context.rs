//! The options that every command takes, and the engine that they lead to.

use std::{
    io,
    path::{Path, PathBuf},
    sync::{Arc, OnceLock},
};

use serde::Serialize;
use valite_core::{
    Engine, SetupError, Store, Warning,
    engine::{EngineBuilder, Interrupt},
    privacy::Privacy,
    promotion::Ledger,
    report::terminal::Terminal,
    store::MemoryStore,
};
use valite_examples::{Config, Failure, Setup, signal};
use valite_providers::{queue::Queue, store::SqlStore};

use crate::{console, exit::Exit, progress::Bar};

const USUAL_STATE: &str = ".valite";

#[derive(Debug, clap::Args)]
#[command(next_help_heading = "Options for every command")]
pub(crate) struct Context {
    /// The config file [default: valite.toml]
    #[arg(long, global = true, value_name = "FILE")]
    pub(crate) config: Option<PathBuf>,
    /// Where state is kept: a folder, or a postgres:// URL
    #[arg(long, global = true, default_value = USUAL_STATE, env = "VALITE_STATE")]
    #[arg(hide_env_values = true)]
    pub(crate) state: String,
    /// Print the result as JSON
    #[arg(long, global = true)]
    pub(crate) json: bool,
    #[arg(skip)]
    opened: OnceLock<SqlStore>,
    #[arg(skip)]
    bar: Bar,
    #[arg(skip)]
    warned: OnceLock<Vec<Warning>>,
}

impl Context {
    /// The config, which must exist.
    pub(crate) fn config(&self) -> Result<Config, SetupError> {
        Config::load(self.config.as_deref().unwrap_or(Path::new(Config::USUAL_PATH)))
    }

    /// The config, or the defaults if none is named and none is here.
    pub(crate) fn config_or_defaults(&self) -> Result<Config, SetupError> {
        let absent = self.config.is_none() && !Path::new(Config::USUAL_PATH).exists();
        if absent { Ok(Config::default()) } else { self.config() }
    }

    /// The config for reading `files` in place of its captures. Given files, it need not exist.
    pub(crate) fn config_reading(&self, files: &[PathBuf]) -> Result<Config, Failure> {
        if files.is_empty() {
            return Ok(self.config()?);
        }
        let mut config = self.config_or_defaults()?;
        config.captures = files.to_vec();
        config.only_files = true;
        if !config.base.as_os_str().is_empty() {
            // These start from here, and not from the config's folder.
            for file in config.captures.iter_mut().filter(|file| *file != Path::new("-")) {
                *file = std::path::absolute(&*file)?;
            }
        }
        Ok(config)
    }

    /// The state, which is created if need be.
    pub(crate) async fn store(&self) -> Result<Arc<dyn Store>, Failure> {
        Ok(Arc::new(self.sql().await?.clone()))
    }

    pub(crate) async fn sql(&self) -> Result<&SqlStore, Failure> {
        if let Some(store) = self.opened.get() {
            return Ok(store);
        }
        let store = SqlStore::open(&self.state).await?;
        Ok(self.opened.get_or_init(|| store))
    }

    /// The job queue, which is in the state's database.
    pub(crate) async fn queue(&self) -> Result<Queue, Failure> {
        if !is_server(&self.state) {
            let fix = "give --state postgres://…; `valite migrate` copies a state folder there";
            return Err(format!("workers share their work through PostgreSQL: {fix}").into());
        }
        Ok(Queue::open(self.sql().await?).await?)
    }

    /// The state if there is one, so that merely looking leaves no folder behind.
    pub(crate) async fn store_if_any(&self) -> Result<Arc<dyn Store>, Failure> {
        if is_server(&self.state) || Path::new(&self.state).exists() {
            return self.store().await;
        }
        Ok(Arc::new(MemoryStore::default()))
    }

    /// The state if one is named, so that a trial run leaves the usual one alone.
    pub(crate) async fn store_if_named(&self) -> Result<Arc<dyn Store>, Failure> {
        if self.state == USUAL_STATE {
            Ok(Arc::new(MemoryStore::default()))
        } else {
            self.store().await
        }
    }

    /// The engine of the config and the state, for a command that pays for calls.
    pub(crate) async fn engine(&self) -> Result<Engine, Failure> {
        let setup = Setup::new(self.config()?, self.store().await?).await?;
        Ok(self.watched(setup.engine()?).build()?)
    }

    /// An engine that loads no price catalog, for a command that must work with no network.
    pub(crate) async fn offline_engine(
        config: Config,
        store: Arc<dyn Store>,
    ) -> Result<Engine, Failure> {
        Ok(Self::offline(config, store).await?.build()?)
    }

    /// The builder of such an engine.
    pub(crate) async fn offline(
        mut config: Config,
        store: Arc<dyn Store>,
    ) -> Result<EngineBuilder<Arc<Privacy>>, Failure> {
        config.prices.catalogs = Some(Vec::new());
        Ok(Setup::new(config, store).await?.engine()?)
    }

    /// An offline engine for a command about what the state already holds.
    pub(crate) async fn state_engine(&self) -> Result<Engine, Failure> {
        Self::offline_engine(self.config_or_defaults()?, self.store_if_any().await?).await
    }

    /// The ledger, which a broken config must not put out of reach.
    pub(crate) async fn ledger(&self) -> Result<Ledger, Failure> {
        match self.state_engine().await {
            Ok(engine) => Ok(engine.ledger().clone()),
            Err(failure) => {
                let ledger = Ledger::new(self.store_if_any().await?, Setup::signing_key()?);
                console::warn(&[Warning::new("config_unusable", failure.to_string())]);
                Ok(ledger)
            }
        }
    }

    /// Adds a progress bar, and lets Ctrl-C end the work with its result so far.
    pub(crate) fn watched(
        &self,
        engine: EngineBuilder<Arc<Privacy>>,
    ) -> EngineBuilder<Arc<Privacy>> {
        let bar = self.bar.clone();
        engine.interrupt(Self::interrupt()).progress(move |progress| bar.show(progress))
    }

    /// A switch that Ctrl-C triggers.
    pub(crate) fn interrupt() -> Interrupt {
        let interrupt = Interrupt::default();
        tokio::spawn(obey_signals(interrupt.clone()));
        interrupt
    }

    /// Prints what should be known before spending. The result will not repeat it.
    pub(crate) fn warn(&self, warnings: &[Warning]) {
        console::warn(self.warned.get_or_init(|| warnings.to_vec()));
    }

    /// Prints a result, and then its warnings.
    pub(crate) fn show(&self, result: &(impl Serialize + Terminal)) -> io::Result<()> {
        self.bar.clear();
        let shown = console::show(result, self.json);
        let mut warnings = result.warnings().to_vec();
        warnings.retain(|warning| self.warned.get().is_none_or(|early| !early.contains(warning)));
        console::warn(&warnings);
        shown
    }

    pub(crate) async fn close(&self) {
        self.bar.clear();
        if let Some(store) = self.opened.get() {
            store.close().await;
        }
    }
}

/// Whether a state is named by a URL, and not by a folder.
pub(crate) fn is_server(state: &str) -> bool {
    state.contains("://")
}

/// The first signal asks for the result so far, and a second does not wait for it.
async fn obey_signals(interrupt: Interrupt) -> io::Result<()> {
    signal()?.await;
    interrupt.trigger();
    signal()?.await;
    std::process::exit(Exit::StoppedEarly as i32)
}
