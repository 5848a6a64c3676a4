//! Would a cheaper model hold up on these logs, and what would it save?
//!
//! The logs are those of the demo. So are the candidate's recorded answers, so nothing is sent.

#![expect(clippy::print_stdout, reason = "an example shows its result")]

use std::{error::Error, sync::Arc};

use futures_util::TryStreamExt;
use valite_core::{
    CaptureSource, Engine, Filter, Money,
    engine::{CallsiteConfig, ReplayConfig},
    privacy::{Privacy, Secret},
    provider::ModelInfo,
    replay::ReplayOptions,
    report::terminal::{Style, render, render_warnings},
};
use valite_graders::{Graders, TokenF1, detect};
use valite_providers::{
    import::LogFiles,
    prices::{ModelPrice, Prices, PricesConfig},
    recorded::Recorded,
};

const TRAFFIC: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/demo/traffic.jsonl");
const ANSWERS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/demo/candidate.jsonl");

#[tokio::main]
async fn main() -> Result<(), Box<dyn Error>> {
    // To reach real models, give the engine a `Registry` in place of this one.
    let answers: Vec<_> = LogFiles::new([ANSWERS]).calls(&Filter::default()).try_collect().await?;
    let candidate = Recorded::new(ModelInfo::new("acme", "small"), answers);

    // Illustrative prices, in dollars per million tokens. `Prices::load` adds the catalogs'.
    let mut prices = PricesConfig::default();
    prices.models.insert("smollm2-360m".into(), ModelPrice::new(Money::usd(5), Money::usd(20)));
    prices.models.insert("acme/small".into(), ModelPrice::new(Money::usd(1), Money::usd(4)));

    // Prose seldom repeats itself, so token overlap stands in for a judge there.
    let mut prose = CallsiteConfig::default();
    prose.graders = Some(Vec::new());

    let engine = Engine::builder()
        .privacy(Privacy::with_defaults(detect::Builtin::default(), Secret::new("an example")))
        .source(LogFiles::new([TRAFFIC]))
        .provider(candidate)
        .pricing(Arc::new(Prices::from_config(&prices)?))
        .graders(Graders::default())
        .proxy(TokenF1)
        .replay(ReplayConfig::new(["acme/small"]).with_graders(["agrees"]))
        .callsite("ticket.reply", prose)
        // The application's own judge must never change.
        .callsite("qa.score", CallsiteConfig::anchor())
        .build()?;

    let replay = engine.replay(&ReplayOptions::default()).await?;
    println!("{}", render(&replay, Style::Plain));
    println!("{}", render_warnings(&replay.warnings, Style::Plain));
    assert!(replay.plan.routes.keys().eq(["order.extract"]));
    Ok(())
}

#[test]
fn runs() -> Result<(), Box<dyn Error>> {
    main()
}
