//! Times each feature of the libraries through its public interface, on a small and a large input.
//!
//! A benchmark is named `TOPIC/FEATURE/SIZE`, and fails if its work gives an error.

mod formats;
mod gateway;
mod graders;
mod harness;
mod import;
mod lab;
mod layer;
mod prompts;
mod stats;
mod store;
mod workflow;

use criterion::measurement::WallTime;

use harness::{Bench, CpuTime, Result};

fn main() -> Result {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let cpu = &mut Bench::new(CpuTime, &runtime);
    import::measure(cpu);
    prompts::measure(cpu);
    graders::measure(cpu)?;
    stats::measure(cpu);
    workflow::measure(cpu);
    gateway::resolver(cpu);
    // What matters of these is how long the caller waits.
    let wall = &mut Bench::new(WallTime, &runtime);
    gateway::layer(wall);
    store::measure(wall)
}
