//! Can a judge be trusted? Calibration finds out with no labels: it asks about pairs that are
//! equally good, and about answers beside spoiled copies of themselves.

#![expect(clippy::print_stdout, reason = "an example shows its result")]

use std::{cmp::Ordering, error::Error};

use valite_core::{
    Call, Engine, Message, Prompt, Reply, Role, async_trait,
    engine::ReplayConfig,
    privacy::{Privacy, Secret},
    provider::ModelInfo,
    report::terminal::{Style, render},
};
use valite_graders::detect;
use valite_judge::{
    BothOrders, JudgeError, Pair, Preference, Vote, Voter,
    calibration::{Calibration, CalibrationOptions, PreparedCalibration},
};
use valite_providers::recorded::Recorded;

#[tokio::main]
async fn main() -> Result<(), Box<dyn Error>> {
    let fair = calibrate(Rule { name: "names-the-order", merit: names_the_order }).await?;
    let biased = calibrate(Rule { name: "longer-is-better", merit: |_, it| it.len() }).await?;
    println!("{}\n{}", render(&fair, Style::Plain), render(&biased, Style::Plain));
    assert!(fair.passed && !biased.passed);
    Ok(())
}

async fn calibrate(rule: Rule) -> Result<Calibration, Box<dyn Error>> {
    // The logs, and what the same model says when it is asked again.
    let logs = calls("Thank you for writing to us. I have looked it up, and I am glad to say that");
    let again =
        calls("Thanks for asking. I have checked with our warehouse, and they tell me that");

    let mut settings = ReplayConfig::default().with_judge(rule.name);
    settings.incumbent = Some("acme/large".into());
    let engine = Engine::builder()
        .privacy(Privacy::with_defaults(detect::Builtin::default(), Secret::new("an example")))
        .source(logs)
        .provider(Recorded::new(ModelInfo::new("acme", "large"), again))
        // `valite_judge::pairwise("provider/model")` is the judge that asks a model.
        .judge(BothOrders::new(rule))
        .replay(settings)
        .build()?;
    Ok(PreparedCalibration::new(&engine, CalibrationOptions::default()).await?.run().await?)
}

fn calls(opening: &str) -> Vec<Call> {
    let call = |order| {
        let question = Message::new(Role::User, format!("Where is order #{order}"));
        let mut call = Call::from_prompt(&Prompt::new([question]));
        call.callsite = Some("support".into());
        call.reply = Some(Reply::new(format!("{opening} order #{order} ships today.")));
        call
    };
    (100..140).map(call).collect()
}

/// Votes for the answer with more merit, given the question.
struct Rule {
    name: &'static str,
    merit: fn(&str, &str) -> usize,
}

fn names_the_order(question: &str, answer: &str) -> usize {
    question.split(' ').filter(|word| word.starts_with('#') && answer.contains(word)).count()
}

#[async_trait]
impl Voter for Rule {
    fn name(&self) -> &str {
        self.name
    }

    fn version(&self) -> &'static str {
        "1"
    }

    async fn vote(&self, pair: &Pair<'_>) -> Result<Vote, JudgeError> {
        let question = pair.prompt.messages.last().map(Message::text).unwrap_or_default();
        let [a, b] = [pair.a, pair.b].map(|answer| (self.merit)(&question, &answer.text));
        let preference = match a.cmp(&b) {
            Ordering::Greater => Preference::A,
            Ordering::Less => Preference::B,
            Ordering::Equal => Preference::Tie,
        };
        Ok(Vote { preference, reason: format!("a merit of {a} against {b}") })
    }
}

#[test]
fn runs() -> Result<(), Box<dyn Error>> {
    main()
}
