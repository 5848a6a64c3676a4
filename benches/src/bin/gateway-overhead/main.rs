//! Measures the time that the capture layer and the resolver add to a call.
//!
//! Exits with 1 if the layer adds over 50 microseconds at the median to an ordinary call.

mod layer;
mod resolver;

use std::{
    collections::BTreeMap,
    error::Error,
    io::{Write, stdout},
    process::ExitCode,
    sync::Arc,
    time::Duration,
};

use serde_json::json;
use valite_core::privacy::{Privacy, PrivacyConfig, Secret};
use valite_graders::detect::Builtin;

const TARGET: Duration = Duration::from_micros(50);
const ORDINARY_BYTES: usize = 4_000;
const LARGE_BYTES: usize = 100_000;

type Result<T> = std::result::Result<T, Box<dyn Error>>;

fn main() -> Result<ExitCode> {
    tokio::runtime::Builder::new_current_thread().enable_time().build()?.block_on(measure())
}

async fn measure() -> Result<ExitCode> {
    let mut on_target = true;
    writeln!(stdout(), "medians, in microseconds")?;
    for (bytes, events) in
        [(ORDINARY_BYTES, None), (ORDINARY_BYTES, Some(200)), (LARGE_BYTES, None)]
    {
        let added = layer::added(&request(bytes, 0), events).await?;
        let reply = events.map_or("one body".to_owned(), |events| format!("{events} events"));
        show(&format!("layer adds: {} kB request, reply in {reply}", bytes / 1000), added)?;
        on_target &= bytes == LARGE_BYTES || added < TARGET;
    }
    for (route, resolver) in resolver::resolvers().await? {
        for bytes in [ORDINARY_BYTES, LARGE_BYTES] {
            let time = resolver::time(&resolver, bytes)?;
            show(&format!("resolver: {} kB request, {route}", bytes / 1000), time)?;
        }
    }
    Ok(if on_target { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

/// How many requests of so many bytes are timed.
fn calls(bytes: usize) -> usize {
    if bytes < 10 * ORDINARY_BYTES { 2_000 } else { 100 }
}

fn show(what: &str, time: Duration) -> Result<()> {
    Ok(writeln!(stdout(), "  {what:<56}{:>8.1}", time.as_secs_f64() * 1e6)?)
}

/// A request to the alias `support` of about so many bytes, which differs with `number`.
fn request(bytes: usize, number: usize) -> String {
    const SENTENCE: &str = "The parcel came late, and the box was \"a little\" wet.\n";
    let ticket = format!("Ticket {number}. {}", SENTENCE.repeat(bytes / SENTENCE.len()));
    let messages = json!([
        {"role": "system", "content": "Summarise the ticket."},
        {"role": "user", "content": ticket},
    ]);
    json!({"model": "support", "messages": messages, "temperature": 0.2}).to_string()
}

fn privacy() -> Result<Arc<Privacy>> {
    let (detector, secret) = (Arc::new(Builtin::default()), Secret::new("benchmark"));
    Ok(Arc::new(Privacy::new(PrivacyConfig::default(), BTreeMap::new(), detector, secret)?))
}

fn median(mut times: Vec<Duration>) -> Duration {
    times.sort();
    times[times.len() / 2]
}
