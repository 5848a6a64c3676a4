//! The resolver, for an alias before a promotion and under a canary.

use std::{
    collections::BTreeMap,
    hint::black_box,
    sync::Arc,
    time::{Duration, Instant},
};

use serde_json::json;
use valite_core::{
    Call, Engine, Provider, Reply, async_trait,
    dataset::Recipe,
    promotion::{Approval, Audience, Rollout},
    provider::{ModelInfo, Prepared, ProviderError},
    scorecard::EvaluationRequest,
};
use valite_providers::{
    dialect::{Api, DIALECTS},
    gateway::{Incoming, Offer, Resolver},
    registry::{ProviderConfig, Registry},
};

use crate::{Result, calls, median, privacy, request};

const ITEMS: usize = 100;

/// A model that passes its evaluation, with no network.
struct Agreeable(ModelInfo);

#[async_trait]
impl Provider for Agreeable {
    fn info(&self) -> &ModelInfo {
        &self.0
    }

    async fn send(&self, _: &Prepared) -> std::result::Result<Reply, ProviderError> {
        Ok(Reply::new("A late parcel."))
    }
}

pub(crate) async fn resolvers() -> Result<[(&'static str, Resolver); 2]> {
    let provider = ProviderConfig::new(Api::OpenAiChat, "http://127.0.0.1/v1");
    let registry = Registry::new([("acme".to_owned(), provider)].into(), BTreeMap::new(), |_| None);
    let registry = Arc::new(registry?);
    let model = |name| registry.endpoint(name).map(|it| Agreeable(it.info().clone()));
    let call = |number| {
        let mut call = Call::new(Api::OpenAiChat.dialect(), request(100, number));
        call.reply = Some(Reply::new("A late parcel."));
        call
    };
    let alias = json!({"model": "acme/big", "scorecard": {"compliance": 0.9}});
    let engine = Engine::builder()
        .privacy(privacy()?)
        .dialects(DIALECTS)
        .source((0..ITEMS).map(call).collect::<Vec<_>>())
        .provider(model("acme/big")?)
        .provider(model("acme/small")?)
        .alias("support", serde_json::from_value(alias)?)
        .build()?;
    let resolver = || Resolver::new(engine.clone(), Arc::clone(&registry), Offer::default());
    let before = resolver().await?;

    let mut recipe = Recipe::default();
    recipe.production = ITEMS;
    engine.build_dataset("tickets", recipe).await?;
    let evaluation = EvaluationRequest::new("support", "tickets", "acme/small");
    let evaluation = engine.evaluate(&evaluation).await?;
    let decision = engine.passed_evaluation("support", &evaluation.id, None).await?;
    let rollout = Rollout::Canary(Audience::Share(0.5));
    engine.promote(&decision, &rollout, &Approval::by("benchmark")?).await?;
    Ok([("alias", before), ("canary, with no conversation id", resolver().await?)])
}

/// The median time to resolve a request of so many bytes, and to write the body to send.
pub(crate) fn time(resolver: &Resolver, bytes: usize) -> Result<Duration> {
    let time = |number| {
        let (api, body) = (Api::OpenAiChat, &request(bytes, number));
        let request = Incoming { api, body, tenant: None, callsite: None, conversation: None };
        let started = Instant::now();
        black_box(resolver.resolve(&request)?);
        Ok(started.elapsed())
    };
    Ok(median((0..calls(bytes)).map(time).collect::<Result<_>>()?))
}
