//! Is a change good enough by your own metric, given how much that varies from run to run?

#![expect(clippy::print_stdout, reason = "an example shows its result")]

use std::error::Error;

use valite_core::{
    Engine,
    bar::{Proposal, Scores, Settings},
    privacy::{Privacy, Secret},
    report::terminal::{Style, render},
};
use valite_graders::detect;

// Made-up shares of tasks solved, a run each. `Scores::of` runs an eval to get real ones.
const TODAY: [f64; 12] = [0.82, 0.85, 0.79, 0.88, 0.84, 0.81, 0.86, 0.83, 0.8, 0.87, 0.84, 0.82];
const SMALL: [f64; 12] = [0.84, 0.83, 0.86, 0.81, 0.85, 0.87, 0.82, 0.84, 0.85, 0.8, 0.86, 0.84];
const TINY: [f64; 12] = [0.7, 0.66, 0.72, 0.69, 0.73, 0.75, 0.68, 0.71, 0.7, 0.74, 0.67, 0.72];

#[tokio::main]
async fn main() -> Result<(), Box<dyn Error>> {
    let privacy = Privacy::with_defaults(detect::Builtin::default(), Secret::new("an example"));
    let engine = Engine::builder().privacy(privacy).build()?;

    // The bar is frozen before any candidate is seen, so it cannot be bent to fit one.
    let baseline = Scores::given("today's model", TODAY);
    let bar = engine.freeze_bar("task-success", baseline, Settings::default()).await?;
    println!("{}", render(&bar, Style::Plain));

    for (name, scores, holds_up) in [("acme/small", SMALL, true), ("acme/tiny", TINY, false)] {
        let scores = Scores::given(name, scores);
        let check = engine.check_bar("task-success", scores, Proposal::Unstated).await?;
        println!("== {name}\n{}", render(&check, Style::Plain));
        assert_eq!(check.passed(), holds_up);
    }
    Ok(())
}

#[test]
fn runs() -> Result<(), Box<dyn Error>> {
    main()
}
