//! How a fleet of workers scales and recovers, and what one database takes.

mod rig;

use std::path::Path;
use std::time::{Duration, Instant};

use futures_util::future::try_join_all;
use valite_core::Digest;
use valite_core::store::{Collections, Document, Owner};
use valite_providers::store::SqlStore;

use crate::Failure;
use rig::{Postgres, Rig, finish, prose};

/// The names that [`measure`] takes.
pub const MEASUREMENTS: [&str; 4] = ["scaling", "recovery", "ceiling", "captures"];

const LATENCY: Duration = Duration::from_millis(200);

/// Makes one measurement, and gives its figures and whether they meet their claim.
pub async fn measure(name: &str, valite: &Path) -> Result<(String, bool), Failure> {
    match name {
        "scaling" => scaling(valite).await,
        "recovery" => recovery(valite).await,
        "ceiling" => ceiling(valite).await,
        "captures" => captures().await,
        _ => Err(format!("choose from {}", MEASUREMENTS.join(", ")).into()),
    }
}

/// The seconds that the whole command takes.
async fn timed(rig: &Rig, workers: usize) -> Result<f64, Failure> {
    let _workers = rig.workers(workers).await?;
    let began = Instant::now();
    finish(rig.replay()?).await?;
    Ok(began.elapsed().as_secs_f64())
}

async fn scaling(valite: &Path) -> Result<(String, bool), Failure> {
    const CALLS: usize = 1600;
    let one = timed(&Rig::new(valite, CALLS, 8, LATENCY).await?, 1).await?;
    let four = timed(&Rig::new(valite, CALLS, 8, LATENCY).await?, 4).await?;
    let gain = one / four;
    let figures =
        format!("{CALLS} calls take {one:.1} s with one worker and {four:.1} s with four");
    Ok((format!("{figures}: {gain:.2} times as fast"), gain >= 3.5))
}

async fn recovery(valite: &Path) -> Result<(String, bool), Failure> {
    const CALLS: usize = 1000;
    const SLOTS: usize = 8;
    let rig = Rig::new(valite, CALLS, SLOTS, LATENCY).await?;
    let mut workers = rig.workers(3).await?;
    let replay = rig.replay()?;
    rig.await_requests(CALLS * 3 / 10).await?;
    drop(workers.pop());
    rig.await_requests(CALLS * 4 / 10).await?;
    let began = Instant::now();
    rig.postgres.restart()?;
    finish(replay).await?;
    let (seconds, again) = (began.elapsed().as_secs_f64(), rig.requests().saturating_sub(CALLS));
    let figures =
        format!("done {seconds:.1} s after the restart, with {again} calls paid for again");
    Ok((figures, seconds < 60.0 && again <= SLOTS))
}

async fn ceiling(valite: &Path) -> Result<(String, bool), Failure> {
    const CALLS: usize = 20_000;
    let rig = Rig::new(valite, CALLS, 64, Duration::ZERO).await?;
    let rate = CALLS as f64 / timed(&rig, 4).await?;
    let cpu_ms = rig.postgres.cpu().await?.as_secs_f64() * 1000.0 / CALLS as f64;
    let figures = format!("{rate:.0} calls a second, and {cpu_ms:.2} ms of the server's CPU each");
    Ok((figures, rig.requests() == CALLS))
}

/// Four writers add captures of 4 kB to one collection, a hundred at a time.
async fn captures() -> Result<(String, bool), Failure> {
    const WRITERS: usize = 4;
    const BATCHES: usize = 200;
    let postgres = Postgres::start()?;
    let store = SqlStore::open(&postgres.url).await?;
    let batch: Vec<_> = (0..100)
        .map(|number| prose(number, 4000))
        .map(|text| Document { key: Digest::of(&text), owner: Owner::default(), body: Some(text) })
        .collect();
    let write = async |_| {
        for _ in 0..BATCHES {
            store.extend("captures", &batch).await?;
        }
        Ok::<_, Failure>(())
    };
    let began = Instant::now();
    try_join_all((0..WRITERS).map(write)).await?;
    let count = (WRITERS * BATCHES * batch.len()) as f64;
    let rate = count / began.elapsed().as_secs_f64();
    store.close().await;
    let cpu_ms = postgres.cpu().await?.as_secs_f64() * 1000.0 / count;
    Ok((format!("{rate:.0} captures a second, and {cpu_ms:.2} ms of the server's CPU each"), true))
}
