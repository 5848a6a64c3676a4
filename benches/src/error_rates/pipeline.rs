//! Screening through the whole engine: triage, sampling, privacy, the runner and the plan.

use std::{collections::BTreeMap, sync::Arc};

use rand::RngExt;
use statrs::statistics::Statistics;
use valite_core::{
    Call, Engine, Hasher, Judge, Message, Prompt, Provider, Reply, Role, async_trait,
    engine::ReplayConfig,
    judge::{JudgeError, Judgement, Pair, Preference},
    privacy::{Privacy, PrivacyConfig, Secret},
    provider::{Fault, ModelInfo, Prepared, ProviderError},
    replay::{Replay, ReplayOptions, Verdict},
};
use valite_graders::detect;
use valite_stats::Result;

use super::lab::{
    Claim::{About, AtMost},
    Lab,
};

/// The traffic, and how good the candidates truly are.
#[derive(Clone, Copy)]
struct World {
    conversations: usize,
    /// The calls of a conversation, which all go the same way.
    turns: usize,
    candidates: usize,
    win: f64,
    loss: f64,
    /// The share of calls that meet an outage. They are all among those that it would have lost.
    outage: f64,
}

const AT_THE_MARGIN: World =
    World { conversations: 1_000, turns: 1, candidates: 1, win: 0.2, loss: 0.3, outage: 0.0 };

pub(super) fn screening(lab: &mut Lab) -> Result<()> {
    let worlds = [
        ("at the margin", AT_THE_MARGIN),
        ("five like calls a conversation", World { conversations: 200, turns: 5, ..AT_THE_MARGIN }),
        ("a third of its losses hidden by outages", World { outage: 0.1, ..AT_THE_MARGIN }),
        ("any of three at the margin", World { candidates: 3, ..AT_THE_MARGIN }),
    ];
    for (label, world) in worlds {
        let passed = |rng: &mut _| Ok(passes(&world.replay(RngExt::random(rng))));
        lab.chance(&format!("{label}: false pass"), AtMost(2.5), passed)?;
    }
    let equal = World { win: 0.25, loss: 0.25, ..AT_THE_MARGIN };
    let runs = lab.repeat(|rng| Ok(equal.replay(rng.random())))?;
    lab.percent("equal: pass", About(92.1), runs.iter().map(passes));
    let items = runs.iter().map(|run| run.results[0].items as f64).mean();
    lab.amount("equal: items", About(403.0), items);
    let unused = runs.iter().map(|run| (run.spending.sent - run.results[0].items) as f64).mean();
    lab.amount("equal: requests past the stop", AtMost(8.0), unused);
    Ok(())
}

fn passes(replay: &Replay) -> bool {
    replay.results.iter().any(|result| result.verdict == Verdict::ScreenedIn)
}

impl World {
    #[expect(clippy::expect_used, reason = "the settings are fixed, so a failure is a bug")]
    fn replay(self, seed: u64) -> Replay {
        self.try_replay(seed).expect("a simulated replay runs")
    }

    fn try_replay(self, seed: u64) -> std::result::Result<Replay, Box<dyn std::error::Error>> {
        let (detector, secret) = (Arc::new(detect::Builtin::default()), Secret::new("simulated"));
        let privacy = Privacy::new(PrivacyConfig::default(), BTreeMap::new(), detector, secret)?;
        let mut engine = Engine::builder().privacy(privacy).source(self.traffic()).seed(seed);
        let mut config = ReplayConfig::default().with_judge(Truthful.name());
        config.calls_per_conversation = self.turns;
        for number in 0..self.candidates {
            let info = ModelInfo::new("simulated", &number.to_string());
            config.candidates.push(info.name.clone());
            engine = engine.provider(Candidate { info, world: self, seed });
        }
        let engine = engine.judge(Truthful).replay(config).build()?;
        let runtime = tokio::runtime::Builder::new_current_thread().enable_time().build()?;
        Ok(runtime.block_on(engine.replay(&ReplayOptions::default()))?)
    }

    fn traffic(self) -> Vec<Call> {
        let call = |number: usize| {
            let conversation = (number / self.turns).to_string();
            let mut call =
                Call::from_prompt(&Prompt::new([Message::new(Role::User, &conversation)]));
            call.id = Some(number.to_string());
            call.callsite = Some("simulated".to_owned());
            call.conversation = Some(conversation);
            call.reply = Some(Reply::new("captured"));
            call
        };
        (0..self.conversations * self.turns).map(call).collect()
    }
}

/// Answers `better`, `worse` or `equal`, by a hash of the conversation.
struct Candidate {
    info: ModelInfo,
    world: World,
    seed: u64,
}

#[async_trait]
impl Provider for Candidate {
    fn info(&self) -> &ModelInfo {
        &self.info
    }

    async fn send(&self, request: &Prepared) -> std::result::Result<Reply, ProviderError> {
        let hash = Hasher::new(&self.info.name).number(self.seed).field(&request.body).finish();
        match hash.prefix() as f64 / u64::MAX as f64 {
            luck if luck < self.world.outage => Err(ProviderError::new(Fault::Outage, "down")),
            luck if luck < self.world.loss => Ok(Reply::new("worse")),
            luck if luck < self.world.loss + self.world.win => Ok(Reply::new("better")),
            _ => Ok(Reply::new("equal")),
        }
    }
}

/// Takes a candidate at its word.
struct Truthful;

#[async_trait]
impl Judge for Truthful {
    fn name(&self) -> &'static str {
        "truthful"
    }

    fn version(&self) -> &'static str {
        "1"
    }

    async fn compare(&self, pair: &Pair<'_>) -> std::result::Result<Judgement, JudgeError> {
        let preference = match pair.b.text.as_str() {
            "better" => Preference::B,
            "worse" => Preference::A,
            _ => Preference::Tie,
        };
        Ok(Judgement { preference, votes: Vec::new() })
    }
}
