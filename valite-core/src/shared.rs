//! A part behind an [`Arc`] is a part too, so a host can keep a handle to what it gives the engine.
#![warn(clippy::missing_trait_methods, reason = "a default would hide the inner part's own")]

use std::sync::Arc;

use async_trait::async_trait;

use crate::{
    CaptureSource, Case, Filter, Grade, Grader, GraderError, Judge, Provider, Reply, SetupError,
    judge::{JudgeError, Judgement, Pair},
    provider::{ModelInfo, Prepared, ProviderError, Request, Skip},
    source::Calls,
};

impl<S: CaptureSource + ?Sized> CaptureSource for Arc<S> {
    fn calls<'a>(&'a self, filter: &'a Filter) -> Calls<'a> {
        S::calls(self, filter)
    }
}

#[async_trait]
impl<P: Provider + ?Sized> Provider for Arc<P> {
    fn info(&self) -> &ModelInfo {
        P::info(self)
    }

    fn ready(&self) -> Result<(), SetupError> {
        P::ready(self)
    }

    fn prepare(&self, request: &Request<'_>) -> Result<Prepared, Skip> {
        P::prepare(self, request)
    }

    fn served(&self, request: &Request<'_>) -> Option<bool> {
        P::served(self, request)
    }

    async fn send(&self, request: &Prepared) -> Result<Reply, ProviderError> {
        P::send(self, request).await
    }
}

#[async_trait]
impl<G: Grader + ?Sized> Grader for Arc<G> {
    fn name(&self) -> &str {
        G::name(self)
    }

    fn version(&self) -> &str {
        G::version(self)
    }

    async fn grade(&self, case: &Case<'_>) -> Result<Grade, GraderError> {
        G::grade(self, case).await
    }

    fn checks_format_only(&self) -> bool {
        G::checks_format_only(self)
    }

    fn models(&self) -> Vec<String> {
        G::models(self)
    }

    fn rubrics(&self) -> Vec<&dyn Grader> {
        G::rubrics(self)
    }
}

#[async_trait]
impl<J: Judge + ?Sized> Judge for Arc<J> {
    fn name(&self) -> &str {
        J::name(self)
    }

    fn version(&self) -> &str {
        J::version(self)
    }

    async fn compare(&self, pair: &Pair<'_>) -> Result<Judgement, JudgeError> {
        J::compare(self, pair).await
    }

    fn models(&self) -> Vec<String> {
        J::models(self)
    }
}
