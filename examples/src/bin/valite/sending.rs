//! The option of the commands that can hand their requests to workers.

use std::sync::Arc;

use valite_core::Engine;
use valite_examples::{Failure, Setup};
use valite_providers::queue::Fleet;

use crate::context::Context;

#[derive(Debug, clap::Args)]
pub(crate) struct SendingArgs {
    /// Have `valite worker` processes send the requests. It needs a state on PostgreSQL, and no keys
    #[arg(long, help_heading = None)]
    distributed: bool,
}

impl SendingArgs {
    /// The engine of the config and the state, which sends from here or through workers.
    pub(crate) async fn engine(&self, context: &Context) -> Result<Engine, Failure> {
        if !self.distributed {
            return context.engine().await;
        }
        let (config, queue) = (context.config()?, context.queue().await?);
        let engine = Setup::new(config, context.store().await?).await?.engine()?;
        let fleet = Arc::new(Fleet::connect(&queue).await?);
        Ok(context.watched(engine.executor(fleet)).build()?)
    }
}
