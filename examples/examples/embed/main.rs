//! valite inside an axum gateway, on the host's own runtime and HTTP client.
//!
//! `gateway.rs` is the part to copy. This file plays the host, its clients and a vendor, all on
//! loopback: traffic is captured and replayed, and then the alias moves to a cheaper model.

#![expect(clippy::print_stdout, reason = "an example shows its result")]

mod gateway;

use std::{error::Error, io, sync::Arc};

use axum::{
    Json, Router,
    routing::{get, post},
};
use reqwest::{Client, redirect::Policy};
use serde_json::{Value, json};
use tokio::net::TcpListener;
use valite_core::{
    Engine, Money, SetupError,
    dataset::Recipe,
    promotion::{Approval, Rollout, Scope},
    replay::ReplayOptions,
    report::terminal::{Style, render},
    scorecard::EvaluationRequest,
    store::MemoryStore,
};
use valite_providers::{
    dialect::Api,
    gateway::Proxy,
    prices::{ModelPrice, Prices, PricesConfig},
    registry::{ProviderConfig, Registry},
};

#[tokio::main]
async fn main() -> Result<(), Box<dyn Error>> {
    // What the host has already.
    let app = Router::new().route("/health", get("ok"));
    let client = Client::builder().redirect(Policy::none()).no_proxy().build()?;
    let vendor = serve(Router::new().route("/v1/chat/completions", post(answer))).await?;

    let providers = [("acme".into(), ProviderConfig::new(Api::OpenAiChat, vendor))];
    let models = Registry::new(providers.into(), [].into(), |name| std::env::var(name).ok())?;
    let models = Arc::new(models.with_client(client.clone()));
    let (prices, store) = (Arc::new(prices()?), Arc::new(MemoryStore::default()));
    let (app, engine, capture, resolver) = gateway::add_valite(app, models, prices, store).await?;
    let url = serve(app).await?;

    for order in 0..100 {
        assert_eq!(ask(&client, &url, order).await?, "acme/large");
    }
    capture.flush().await;
    let replay = engine.replay(&ReplayOptions::default()).await?;
    println!("{}", render(&replay, Style::Plain));
    assert_eq!(replay.plan.routes["support"], "acme/small");

    promote(&engine).await?;
    // The resolver would find out by itself, in a quarter of a second.
    resolver.sync().await?;
    let model = ask(&client, &url, 100).await?;
    println!("After an evaluation and a promotion, `support` is answered by {model}.");
    assert_eq!(model, "acme/small");
    Ok(())
}

async fn promote(engine: &Engine) -> Result<(), Box<dyn Error>> {
    let mut recipe = Recipe::default();
    recipe.production = 100;
    engine.build_dataset("traffic", recipe).await?;
    let request = EvaluationRequest::new("support", "traffic", "acme/small");
    let evaluation = engine.evaluate(&request).await?;
    let decision = engine.passed_evaluation("support", &evaluation.id, None).await?;
    engine.promote(&decision, &Rollout::Full(Scope::Everyone), &Approval::by("on-call")?).await?;
    Ok(())
}

/// Illustrative prices, in dollars per million tokens.
fn prices() -> Result<Prices, SetupError> {
    let mut config = PricesConfig::default();
    config.models.insert("acme/large".into(), ModelPrice::new(Money::usd(5), Money::usd(20)));
    config.models.insert("acme/small".into(), ModelPrice::new(Money::usd(1), Money::usd(4)));
    Prices::from_config(&config)
}

/// Calls the alias as a client would, and says which model answered.
async fn ask(client: &Client, url: &str, order: u32) -> Result<String, Box<dyn Error>> {
    let message = json!({"role": "user", "content": format!("Where is order {order}?")});
    let body = json!({"model": "support", "messages": [message]}).to_string();
    let response = client.post(format!("{url}/chat/completions")).body(body).send().await?;
    let model = response.error_for_status_ref()?.headers()[Proxy::MODEL].to_str()?.to_owned();
    response.bytes().await?;
    Ok(model)
}

/// The vendor, whose models all give the same answer.
async fn answer(Json(request): Json<Value>) -> Json<Value> {
    let message = json!({"role": "assistant", "content": "It ships today."});
    let choice = json!({"message": message, "finish_reason": "stop"});
    let usage = json!({"prompt_tokens": 12, "completion_tokens": 4});
    Json(json!({"model": request["model"], "choices": [choice], "usage": usage}))
}

/// Serves `app` on a free port, and gives its base URL.
async fn serve(app: Router) -> io::Result<String> {
    let listener = TcpListener::bind("127.0.0.1:0").await?;
    let url = format!("http://{}/v1", listener.local_addr()?);
    tokio::spawn(axum::serve(listener, app).into_future());
    Ok(url)
}

#[test]
fn runs() -> Result<(), Box<dyn Error>> {
    main()
}
