//! A replay on parts of your own: the log, the model and the judge.

#![expect(clippy::print_stdout, reason = "an example shows its result")]

use std::error::Error;

use futures_util::{StreamExt, stream};
use valite_core::{
    Call, CaptureSource, Engine, Filter, Judge, Message, Money, Prompt, Provider, Reply, Role,
    async_trait,
    engine::ReplayConfig,
    judge::{JudgeError, Judgement, Pair, Preference},
    privacy::{Privacy, Secret},
    provider::{Fault, ModelInfo, Prepared, ProviderError},
    replay::{ReplayOptions, Verdict},
    report::terminal::{Style, render},
    source::Calls,
};
use valite_graders::detect;

/// Questions with their answers, as rows of your own database might hold them.
struct Table(Vec<(String, String)>);

impl CaptureSource for Table {
    fn calls<'a>(&'a self, _filter: &'a Filter) -> Calls<'a> {
        let calls = self.0.iter().map(|(question, answer)| {
            let mut call = Call::from_prompt(&Prompt::new([Message::new(Role::User, question)]));
            call.callsite = Some("sums".into());
            call.reply = Some(Reply::new(answer.as_str()));
            call.logged_cost = Money::from_f64(0.002);
            Ok(call)
        });
        stream::iter(calls).boxed()
    }
}

/// A model that runs in this process.
struct Calculator(ModelInfo);

#[async_trait]
impl Provider for Calculator {
    fn info(&self) -> &ModelInfo {
        &self.0
    }

    async fn send(&self, request: &Prepared) -> Result<Reply, ProviderError> {
        let question = request.prompt.messages.last().map(Message::text).unwrap_or_default();
        let sum: Result<i64, _> = question.split(" + ").map(str::parse::<i64>).sum();
        let sum = sum.map_err(|_| ProviderError::new(Fault::Rejected, "that is not a sum"))?;
        let mut reply = Reply::new(sum.to_string());
        reply.stated_cost = Some(Money::ZERO);
        Ok(reply)
    }
}

/// Takes answers that end in the same word for equally good, and else prefers the captured one.
struct SameResult;

#[async_trait]
impl Judge for SameResult {
    fn name(&self) -> &'static str {
        "same-result"
    }

    fn version(&self) -> &'static str {
        "1"
    }

    async fn compare(&self, pair: &Pair<'_>) -> Result<Judgement, JudgeError> {
        let same = pair.a.text.split(' ').next_back() == pair.b.text.split(' ').next_back();
        let preference = if same { Preference::Tie } else { Preference::A };
        Ok(Judgement { preference, votes: Vec::new() })
    }
}

#[tokio::main]
async fn main() -> Result<(), Box<dyn Error>> {
    let rows = (0..100).map(|n| (format!("{n} + 7"), format!("That makes {}", n + 7)));
    let engine = Engine::builder()
        .privacy(Privacy::with_defaults(detect::Builtin::default(), Secret::new("an example")))
        .source(Table(rows.collect()))
        .provider(Calculator(ModelInfo::new("local", "calculator")))
        .judge(SameResult)
        .replay(ReplayConfig::new(["local/calculator"]).with_judge("same-result"))
        .build()?;

    let replay = engine.replay(&ReplayOptions::default()).await?;
    println!("{}", render(&replay, Style::Plain));
    assert_eq!(replay.results[0].verdict, Verdict::ScreenedIn);
    Ok(())
}

#[test]
fn runs() -> Result<(), Box<dyn Error>> {
    main()
}
