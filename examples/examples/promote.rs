//! Changing the model behind an alias: evidence, a canary, a way back, and the record of it all.

#![expect(clippy::print_stdout, reason = "an example shows its result")]

use std::error::Error;

use valite_core::{
    Call, Engine, Message, Prompt, Reply, Role,
    dataset::Recipe,
    privacy::{Privacy, Secret},
    promotion::{AliasConfig, Approval, Audience, Rollout, Trust},
    provider::ModelInfo,
    report::terminal::{Style, render},
    scorecard::{EvaluationRequest, ScorecardConfig},
};
use valite_graders::{Graders, detect};
use valite_providers::recorded::Recorded;

#[tokio::main]
async fn main() -> Result<(), Box<dyn Error>> {
    let engine = engine()?;
    let mut recipe = Recipe::default();
    recipe.production = 200;
    engine.build_dataset("traffic", recipe).await?;

    // A route moves only with a decision, and a failed evaluation gives none.
    let failed = engine.evaluate(&EvaluationRequest::new("parity", "traffic", "acme/tiny")).await?;
    let refusal = engine.passed_evaluation("parity", &failed.id, None).await.err();
    println!("acme/tiny is refused: {}\n", refusal.ok_or("acme/tiny should have failed")?);

    let passed =
        engine.evaluate(&EvaluationRequest::new("parity", "traffic", "acme/small")).await?;
    println!("{}", render(&passed, Style::Plain));
    let decision = engine.passed_evaluation("parity", &passed.id, None).await?;

    // Gateways on the same store follow the ledger, and watch the canary.
    let (canary, approval) = (Rollout::Canary(Audience::Share(0.05)), Approval::by("on-call")?);
    engine.promote(&decision, &canary, &approval).await?;
    println!("{}", render(&engine.route("parity", None).await?, Style::Plain));

    // `expand` would give the model to everyone. Going back needs no evidence.
    engine.rollback("parity", &approval.because("a drill")).await?;
    assert!(engine.route("parity", None).await?.canary.is_none());

    let audit = engine.ledger().audit(None, &Trust::default()).await?;
    println!("{}", render(&audit, Style::Plain));
    assert!(audit.intact);
    Ok(())
}

/// An alias on a large model, with a small candidate that is as good and a tiny one that is not.
fn engine() -> Result<Engine, Box<dyn Error>> {
    let right = calls(|number| if number % 2 == 0 { "yes" } else { "no" });
    let model = |name, answers| Recorded::new(ModelInfo::new("acme", name), answers);

    let mut scorecard = ScorecardConfig::default();
    scorecard.graders = Some(vec!["agrees".into()]);
    scorecard.quality = Some(0.95);
    scorecard.margin = Some(0.05);

    Ok(Engine::builder()
        .privacy(Privacy::with_defaults(detect::Builtin::default(), Secret::new("an example")))
        .source(right.clone())
        .provider(model("large", right.clone()))
        .provider(model("small", right))
        .provider(model("tiny", calls(|_| "yes")))
        .graders(Graders::default())
        .alias("parity", AliasConfig::new("acme/large").with_scorecard(scorecard))
        .build()?)
}

fn calls(answer: fn(u32) -> &'static str) -> Vec<Call> {
    let call = |number| {
        let question = Message::new(Role::User, format!("Is {number} even?"));
        let mut call = Call::from_prompt(&Prompt::new([question]));
        call.callsite = Some("parity".into());
        call.reply = Some(Reply::new(answer(number)));
        call
    };
    (0..200).map(call).collect()
}

#[test]
fn runs() -> Result<(), Box<dyn Error>> {
    main()
}
