//! All that an axum service needs for capture, replay and a governed alias.

use std::{error::Error, sync::Arc};

use axum::{Router, extract::Request, routing::post};
use valite_core::{
    Engine, Pricing, Store,
    captures::StoredCaptures,
    engine::ReplayConfig,
    privacy::{Privacy, Secret},
    promotion::AliasConfig,
    scorecard::ScorecardConfig,
};
use valite_graders::{Graders, detect};
use valite_providers::{
    dialect::{Api, DIALECTS},
    gateway::{CaptureLayer, Offer, Proxy, Resolver},
    registry::Registry,
};

pub(crate) async fn add_valite(
    app: Router,
    models: Arc<Registry>,
    prices: Arc<dyn Pricing>,
    store: Arc<dyn Store>,
) -> Result<(Router, Engine, CaptureLayer, Resolver), Box<dyn Error>> {
    let secret = Secret::kept_in(&*store).await?;
    let privacy = Arc::new(Privacy::with_defaults(detect::Builtin::default(), secret));
    let mut scorecard = ScorecardConfig::default();
    scorecard.quality = Some(0.95);
    let engine = Engine::builder()
        .privacy(privacy.clone())
        .store(store.clone())
        .models(models.clone())
        .pricing(prices)
        .dialects(DIALECTS)
        .source(StoredCaptures::new(store.clone(), DIALECTS))
        .graders(Graders::default())
        .replay(ReplayConfig::new(["acme/small"]).with_graders(["agrees"]))
        .alias("support", AliasConfig::new("acme/large").with_scorecard(scorecard))
        .build()?;

    let (capture, writer) = CaptureLayer::new(store, privacy);
    let resolver = Resolver::new(engine.clone(), models, Offer::default()).await?;
    tokio::spawn(writer.run());
    tokio::spawn(resolver.clone().follow());

    let proxy = Proxy::new(resolver.clone());
    let chat = post(|request: Request| async move { proxy.handle(Api::OpenAiChat, request).await });
    let app = app.route("/v1/chat/completions", chat.layer(capture.clone()));
    Ok((app, engine, capture, resolver))
}
