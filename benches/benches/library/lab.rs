//! Engines with their state in memory and their models in this process, at each stage of the work.

use std::collections::BTreeMap;

use serde_json::json;
use valite_benches::{
    ledger,
    traffic::{Exchange, GRADER, Traffic, fresh_answer},
};
use valite_core::{
    Call, Engine, Provider, Reply, async_trait,
    dataset::Recipe,
    engine::ReplayConfig,
    privacy::{Privacy, Secret},
    promotion::{Approval, Audience, Rollout},
    prompt::Format,
    provider::{ModelInfo, Prepared, ProviderError},
    scorecard::EvaluationRequest,
};
use valite_graders::{Graders, detect::Builtin};
use valite_providers::{
    dialect::{Api, DIALECTS},
    registry::{ProviderConfig, Registry},
};

use crate::harness::Result;

pub(crate) const ALIAS: &str = "support";

struct Instant(ModelInfo);

#[async_trait]
impl Provider for Instant {
    fn info(&self) -> &ModelInfo {
        &self.0
    }

    async fn send(&self, request: &Prepared) -> std::result::Result<Reply, ProviderError> {
        Ok(Reply::new(fresh_answer(&request.body, request.prompt.format != Format::Prose)))
    }
}

pub(crate) fn call(exchange: &Exchange) -> Call {
    let mut call = Call::new(Api::OpenAiChat.dialect(), exchange.request().to_string());
    call.reply = Some(Reply::new(exchange.answer.clone()));
    call
}

pub(crate) fn privacy() -> Privacy {
    Privacy::with_defaults(Builtin::default(), Secret::new("benchmark"))
}

pub(crate) fn registry() -> Result<Registry> {
    let provider = ProviderConfig::new(Api::OpenAiChat, "http://127.0.0.1/v1");
    Ok(Registry::new([("acme".to_owned(), provider)].into(), BTreeMap::new(), |_| None)?)
}

/// An engine with so many calls, which have no callsite labels.
pub(crate) fn captured(calls: usize) -> Result<Engine> {
    let registry = registry()?;
    let model = |name| registry.endpoint(name).map(|it| Instant(it.info().clone()));
    let mut replay = ReplayConfig::new(["acme/small"]).with_graders([GRADER]);
    (replay.sample, replay.early_stop) = (calls, false);
    let alias = json!({"model": "acme/big", "scorecard": {"compliance": 0.9, "margin": 0.2}});
    let engine = Engine::builder()
        .privacy(privacy())
        .dialects(DIALECTS)
        .source((0..calls).map(|number| call(&Traffic::USUAL.exchange(number))).collect::<Vec<_>>())
        .provider(model("acme/big")?)
        .provider(model("acme/small")?)
        .graders(Graders::default())
        .replay(replay)
        .alias(ALIAS, serde_json::from_value(alias)?);
    Ok(engine.build()?)
}

/// Makes a case of every call.
pub(crate) async fn build_dataset(engine: &Engine) -> Result {
    let mut recipe = Recipe::default();
    recipe.production = usize::MAX;
    engine.build_dataset("tickets", recipe).await?;
    Ok(())
}

/// An engine with a dataset of so many cases.
pub(crate) async fn with_dataset(cases: usize) -> Result<Engine> {
    let engine = captured(cases)?;
    build_dataset(&engine).await?;
    Ok(engine)
}

/// Evaluates the candidate, and gives the evaluation's id.
pub(crate) async fn evaluate(engine: &Engine) -> Result<String> {
    Ok(engine.evaluate(&EvaluationRequest::new(ALIAS, "tickets", "acme/small")).await?.id)
}

/// Starts a canary.
pub(crate) async fn promote(engine: &Engine, evaluation: &str) -> Result {
    let decision = engine.passed_evaluation(ALIAS, evaluation, None).await?;
    engine
        .promote(&decision, &Rollout::Canary(Audience::Share(0.5)), &Approval::by("dana")?)
        .await?;
    Ok(())
}

/// An engine that has read a ledger of so many records, and the id of an evaluation that passed.
pub(crate) async fn with_ledger(records: usize) -> Result<(Engine, String)> {
    let engine = with_dataset(100).await?;
    let evaluation = evaluate(&engine).await?;
    promote(&engine, &evaluation).await?;
    engine.rollback(ALIAS, &Approval::by("dana")?).await?;
    ledger::lengthen(engine.store(), records).await?;
    engine.routes().await?;
    Ok((engine, evaluation))
}
