//! An example gateway: it composes the capture layer, the resolver and the proxy from a config.

mod access;
mod cli;
mod routes;

use std::{
    env,
    io::{self, Write},
    process::ExitCode,
    sync::Arc,
    time::Duration,
};

use axum::serve::ListenerExt;
use clap::Parser;
use tokio::{net::TcpListener, time::timeout};
use valite_core::{engine::Interrupt, report::terminal::inert};
use valite_examples::{Config, Failure, Setup, signal};
use valite_providers::{
    gateway::{CaptureLayer, Offer, Resolver},
    store::SqlStore,
};

use access::Keys;
use cli::Cli;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// After a signal, how long calls under way may take, and then how long the store may.
const GRACE: Duration = Duration::from_secs(10);

#[tokio::main]
async fn main() -> ExitCode {
    tracing_subscriber::fmt().with_writer(io::stderr).with_target(false).init();
    let Err(failure) = serve(Cli::parse()).await else { return ExitCode::SUCCESS };
    let _ = writeln!(io::stderr(), "error: {}", inert(&failure.to_string()));
    ExitCode::from(2)
}

async fn serve(cli: Cli) -> Result<(), Failure> {
    let mut config = Config::load(&cli.config)?;
    // Calls are priced when they are read, so a start need not wait for a catalog.
    config.prices.catalogs = Some(Vec::new());
    let keys = Keys::new(&config.tenants, |name| env::var(name).ok())?;
    keys.allow(cli.listen)?;

    let store = SqlStore::open(&cli.state).await?;
    let setup = Setup::new(config, Arc::new(store.clone())).await?;
    let engine = setup.engine()?.build()?;
    let resolver = Resolver::new(engine, setup.registry, offer(&setup.config)).await?;
    let (capture, writer) = CaptureLayer::new(setup.store, setup.privacy);
    tokio::spawn(writer.run());
    let following = tokio::spawn(resolver.clone().follow());

    let signal = signal()?;
    let listener = TcpListener::bind(cli.listen).await;
    let listener = listener.map_err(|error| format!("cannot listen on {}: {error}", cli.listen))?;
    writeln!(io::stdout(), "listening on http://{}", listener.local_addr()?)?;
    // Without this, a stream's small events would wait for each other.
    let listener = listener.tap_io(|socket| _ = socket.set_nodelay(true));
    let stop = Interrupt::default();
    let server = axum::serve(listener, routes::app(keys, capture.clone(), resolver.clone()));
    let stopped = stop.clone();
    let server = server.with_graceful_shutdown(async move { stopped.triggered().await });
    let server = tokio::spawn(server.into_future());

    signal.await;
    stop.trigger();
    let _ = timeout(GRACE, server).await;
    let flushed = timeout(GRACE, async {
        capture.flush().await;
        let synced = resolver.sync().await;
        following.abort();
        store.close().await;
        synced
    });
    Ok(flushed.await.map_err(|_| "the state did not take the last captures in time")??)
}

/// The models that the config names, and all those of the providers that it configures.
fn offer(config: &Config) -> Offer {
    let replay = &config.replay;
    let at_callsites = config.callsites.values();
    let at_callsites =
        at_callsites.flat_map(|it| it.candidates.iter().flatten().chain(&it.incumbent));
    let models = (config.aliases.values().map(|alias| &alias.model))
        .chain(config.variants.iter().flat_map(|(name, variant)| [name, &variant.model]))
        .chain(replay.candidates.iter().chain(&replay.incumbent).chain(at_callsites));
    Offer {
        models: models.cloned().collect(),
        providers: config.providers.keys().cloned().collect(),
    }
}
