//! Where requests are sent from.

use async_trait::async_trait;

use crate::{
    Digest, Provider, Reply, SetupError,
    provider::{ModelInfo, Prepared, ProviderError},
    store::Owner,
};

/// Carries a prepared request to a model: in this process, or through a queue to a worker.
#[async_trait]
pub trait Executor: Send + Sync {
    /// Sends `request` to `model`, and waits for the reply.
    async fn send(
        &self,
        model: &dyn Provider,
        request: &Prepared,
        order: &Order,
    ) -> Result<Reply, ProviderError>;

    /// Checks, without sending anything, that a request to `model` could be sent.
    fn ready(&self, model: &dyn Provider) -> Result<(), SetupError> {
        model.ready()
    }

    /// How many requests to `model` are worth having under way at once. It may grow during a run.
    fn concurrency(&self, model: &ModelInfo) -> usize {
        model.concurrency
    }

    /// Whether it waits for the reply to a request that an earlier process left under way, in
    /// place of sending another. If not, a run with such a [`Backlog`](crate::store::Backlog) is refused.
    fn adopts_orders(&self) -> bool {
        false
    }
}

/// What a request is for.
#[derive(Clone, Debug, Default, Eq, PartialEq)]
pub struct Order {
    /// The key that the journal will know the reply by.
    pub key: Digest,
    /// The identity of the call that it is about.
    pub call: Digest,
    /// The run that pays.
    pub run: String,
    /// Whose text it holds.
    pub owner: Owner,
    /// Whether the text must stay in the model's region on its way there.
    pub resident: bool,
}

/// Sends requests from this process.
#[derive(Clone, Copy, Debug, Default)]
pub struct InProcess;

#[async_trait]
impl Executor for InProcess {
    async fn send(
        &self,
        model: &dyn Provider,
        request: &Prepared,
        _: &Order,
    ) -> Result<Reply, ProviderError> {
        model.send(request).await
    }
}
