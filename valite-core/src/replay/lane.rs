//! The work for one candidate at one callsite, laid out before anything is sent.

use std::{
    cmp::Reverse,
    collections::{BTreeMap, BTreeSet},
    sync::Arc,
};

use super::{
    Replay, Screening,
    method::{Method, Scorer},
};
use crate::{
    Call, Engine, Money, Prompt, Provider,
    calibration::{JudgeKind, Standing},
    engine::EngineError,
    estimate::{Effort, Tariff},
    provider::{Change, ModelInfo, Request},
    sample::{Conversation, Replayable, Sample},
    triage::Callsite,
};

/// What the lanes of one callsite share.
pub(super) struct Site {
    pub(super) callsite: Callsite,
    pub(super) method: Arc<Method>,
    /// Whether the logs hold conversations beyond the sample.
    pub(super) more: bool,
    /// The pairwise judge and the rubrics.
    pub(super) judges: Vec<Trust>,
}

impl Site {
    /// How to get more conversations into the test.
    pub(super) fn way_to_more(&self) -> &'static str {
        if self.more { "raise `sample`" } else { "capture more traffic" }
    }
}

/// How far a judge can be relied on at a callsite.
pub(super) struct Trust {
    pub(super) name: String,
    pub(super) kind: JudgeKind,
    pub(super) standing: Option<Standing>,
}

impl Trust {
    async fn all(
        engine: &Engine,
        method: &Method,
        callsite: &str,
    ) -> Result<Vec<Self>, EngineError> {
        let rubrics = method.graders.iter().flat_map(|grader| grader.rubrics());
        let mut judges: Vec<_> =
            rubrics.map(|it| (JudgeKind::Rubric, it.name(), it.version())).collect();
        if let Scorer::Judge(it) = &method.scorer {
            judges.push((JudgeKind::Pairwise, it.name(), it.version()));
        }
        let mut all = Vec::new();
        for (kind, name, version) in judges {
            let standing = engine.standing(name, version, callsite).await?;
            all.push(Self { name: name.to_owned(), kind, standing });
        }
        Ok(all)
    }

    pub(super) fn failed(&self) -> bool {
        self.standing.as_ref().is_some_and(Standing::failed)
    }
}

/// Why a sampled call cannot be tried on a candidate. The text holds nothing captured.
#[derive(Debug, Eq, Ord, PartialEq, PartialOrd, thiserror::Error)]
pub(super) enum Obstacle {
    #[error("{reason} (`{model}`)")]
    Privacy { reason: &'static str, model: String, fix: String },
    #[error("the candidate itself served the captured call")]
    OwnAnswer,
    #[error("the request's own schema is not valid JSON Schema")]
    Schema,
    #[error("the control arm cannot take it: {0}")]
    Control(String),
    #[error("{0}")]
    Candidate(String),
}

pub(super) struct Lane {
    pub(super) site: Arc<Site>,
    pub(super) candidate: Arc<dyn Provider>,
    /// The sampled conversations, without the calls that cannot go to this candidate.
    pub(super) conversations: Vec<Conversation>,
    pub(super) skipped: BTreeMap<Obstacle, u64>,
    /// The share of the callsite's replayable spend that can go to this candidate.
    pub(super) coverage: f64,
    /// How many candidates share the chance of a false pass here.
    pub(super) rivals: usize,
    /// Whether it is the callsite's first lane, whose control arm the others reuse.
    pub(super) is_first: bool,
    pub(super) apis: BTreeSet<&'static str>,
    pub(super) changes: BTreeSet<Change>,
    /// The likely cost of the candidate's answers to the whole lane.
    answers: Effort,
    /// The likely cost of the whole lane, as far as it is priced.
    pub(super) outlay: Money,
    /// How many conversations can be tried, where only the journal may answer them.
    pub(super) journalled: Option<usize>,
    /// How many conversations had entered the test when this run last ended.
    pub(super) reached: usize,
}

impl Lane {
    /// The lanes of a callsite, the cheapest candidate first.
    pub(super) async fn all(
        engine: &Engine,
        method: &Arc<Method>,
        Sample { callsite, conversations, more }: Sample,
    ) -> Result<Vec<Self>, EngineError> {
        let judges = Trust::all(engine, method, &callsite.name).await?;
        let site = Arc::new(Site { callsite, method: Arc::clone(method), more, judges });
        let lane = |candidate| Self::new(engine, &site, candidate, &conversations);
        let mut lanes: Vec<Self> = method.candidates.iter().map(lane).collect();
        let rivals = lanes.iter().filter(|lane| !lane.conversations.is_empty()).count().max(1);
        lanes.sort_by_key(|lane| {
            let per_call = lane.answers.cost_usd.and_then(|cost| cost.per(lane.answers.calls));
            (per_call.is_none(), per_call)
        });
        for (place, lane) in lanes.iter_mut().enumerate() {
            (lane.rivals, lane.is_first) = (rivals, place == 0);
        }
        Ok(lanes)
    }

    fn new(
        engine: &Engine,
        site: &Arc<Site>,
        candidate: &Arc<dyn Provider>,
        sampled: &[Conversation],
    ) -> Self {
        let mut lane = Self {
            site: Arc::clone(site),
            candidate: Arc::clone(candidate),
            conversations: Vec::with_capacity(sampled.len()),
            skipped: BTreeMap::new(),
            coverage: 0.0,
            rivals: 1,
            is_first: false,
            apis: BTreeSet::new(),
            changes: BTreeSet::new(),
            answers: Effort::default(),
            outlay: Money::ZERO,
            journalled: None,
            reached: 0,
        };
        let tariffs = Tariffs::new(engine, &lane);
        for conversation in sampled {
            let mut kept = conversation.clone();
            kept.calls.retain(|call| lane.admit(engine, &tariffs, call));
            if !kept.calls.is_empty() {
                lane.conversations.push(kept);
            }
        }
        lane.coverage = share_of_spend(&lane.conversations, sampled);
        lane
    }

    /// Notes how far the lane got in the result that this run resumes.
    pub(super) fn resume(&mut self, earlier: &Replay) {
        let row = self.row_in(earlier);
        self.reached = row.and_then(|row| usize::try_from(row.items).ok()).unwrap_or_default();
    }

    /// This lane's result in a replay.
    pub(super) fn row_in<'a>(&self, replay: &'a Replay) -> Option<&'a Screening> {
        let (callsite, candidate) = (&self.site.callsite.name, &self.info().name);
        replay.results.iter().find(|it| it.callsite == *callsite && it.candidate == *candidate)
    }

    fn admit(&mut self, engine: &Engine, tariffs: &Tariffs, call: &Replayable) -> bool {
        let (prompt, call) = (Arc::new(call.prompt()), &call.to_call());
        match self.changes_for(engine, call, &prompt) {
            Ok(changes) => self.changes.extend(changes),
            Err(reason) => {
                *self.skipped.entry(reason).or_default() += 1;
                return false;
            }
        }
        self.apis.insert(call.dialect.api());
        let captured = call.reply.as_ref();
        let answer = tariffs.candidate.answer(&prompt, captured);
        self.answers += answer.expected;
        let control = tariffs.control.iter().map(|it| it.answer(&prompt, captured));
        let opinions = tariffs.consultants.iter().map(|it| it.opinions(2, &prompt, captured));
        let work = [answer].into_iter().chain(control).chain(opinions);
        self.outlay += work.filter_map(|work| work.expected.cost_usd).sum();
        true
    }

    /// How the request must change for the candidate, or why it cannot be tried at all.
    fn changes_for(
        &self,
        engine: &Engine,
        call: &Call,
        prompt: &Arc<Prompt>,
    ) -> Result<Vec<Change>, Obstacle> {
        let method = &self.site.method;
        let request = Request::captured(call, prompt, method.settings.incumbent.as_deref());
        // The same model at another provider has its own price, and may answer differently. Among
        // other models' calls, though, its easy ties would hide how it does on theirs.
        let elsewhere = || {
            let as_logged = Request::captured(call, prompt, None);
            self.site.callsite.models.len() == 1 && self.candidate.served(&as_logged) == Some(false)
        };
        if served(self.info(), call, prompt) && !elsewhere() {
            return Err(Obstacle::OwnAnswer);
        }
        for model in [&self.candidate].into_iter().chain(method.onlookers()) {
            let permitted = engine.privacy().permits(call.tenant.as_deref(), model.info());
            permitted.map_err(|why| Obstacle::Privacy {
                reason: why.reason(),
                model: model.info().name.clone(),
                fix: why.to_string(),
            })?;
        }
        let tools = prompt.tools.iter().filter_map(|tool| tool.parameters.as_ref());
        let mut schemas = tools.chain(prompt.format.schema());
        if schemas.any(|schema| engine.parts.contracts.compile(schema).is_err()) {
            return Err(Obstacle::Schema);
        }
        if let Some(control) = &method.control {
            control.prepare(&request).map_err(|skip| Obstacle::Control(skip.to_string()))?;
        }
        let prepared = self.candidate.prepare(&request);
        Ok(prepared.map_err(|skip| Obstacle::Candidate(skip.to_string()))?.changes)
    }

    pub(super) fn info(&self) -> &ModelInfo {
        self.candidate.info()
    }

    pub(super) fn calls(&self) -> impl Iterator<Item = &Replayable> {
        self.conversations.iter().flat_map(|conversation| &conversation.calls)
    }

    /// The share of all the callsite's spend that is on calls like this lane's.
    pub(super) fn tested_share(&self) -> f64 {
        self.site.callsite.replayable_share * self.coverage
    }

    /// The likely cost of so many items, if every model is priced.
    pub(super) fn cost_of(&self, items: u64) -> Option<Money> {
        self.answers.cost_usd.and((self.outlay * items).per(self.conversations.len() as u64))
    }

    /// What the callsite would save with this candidate, if it answers at the captured length.
    fn possible_saving(&self) -> Option<f64> {
        let captured: Option<Money> = self.calls().map(Replayable::cost).sum();
        let ratio = self.answers.cost_usd?.share_of(captured?)?;
        Some(self.site.callsite.replayable_spend_usd.to_f64() * self.coverage * (1.0 - ratio))
    }
}

/// Puts the callsite with most to gain first. Where that is unknown, all its spend is at stake.
pub(super) fn rank(sites: &mut [Vec<Lane>]) {
    sites.sort_by_cached_key(|lanes| {
        let saving = lanes.iter().filter_map(Lane::possible_saving).reduce(f64::max);
        let spend = || lanes.first()?.site.callsite.spend_usd;
        Reverse(saving.and_then(Money::from_f64).or_else(spend))
    });
}

/// The tariffs of the models in a lane.
pub(super) struct Tariffs {
    pub(super) candidate: Tariff,
    pub(super) control: Option<Tariff>,
    pub(super) consultants: Vec<Tariff>,
}

impl Tariffs {
    pub(super) fn new(engine: &Engine, lane: &Lane) -> Self {
        let (method, tariff) =
            (&lane.site.method, |it: &Arc<dyn Provider>| engine.tariff(it.info()));
        Self {
            candidate: tariff(&lane.candidate),
            control: method.control.as_ref().map(tariff),
            consultants: method.consultants.iter().map(tariff).collect(),
        }
    }
}

/// A variant is not the model that it varies, so it may be compared with it.
fn served(candidate: &ModelInfo, call: &Call, prompt: &Prompt) -> bool {
    let answered = call.reply.as_ref().and_then(|reply| reply.model.as_deref());
    let mut captured = [prompt.model.as_deref(), answered].into_iter().flatten();
    // Routers put a vendor before the model's id.
    let same = |model: &str| model.rsplit('/').next() == candidate.model.rsplit('/').next();
    candidate.set.is_empty() && captured.any(same)
}

/// By calls where the costs are not all known.
fn share_of_spend(part: &[Conversation], whole: &[Conversation]) -> f64 {
    let total = |conversations: &[Conversation], size: fn(&Replayable) -> Option<f64>| {
        let weighed =
            |it: &Conversation| Some(it.weight * it.calls.iter().map(size).sum::<Option<f64>>()?);
        conversations.iter().map(weighed).sum::<Option<f64>>()
    };
    let share = |size| Some(total(part, size)? / total(whole, size).filter(|&all| all > 0.0)?);
    share(|call| call.cost().map(Money::to_f64)).or_else(|| share(|_| Some(1.0))).unwrap_or(0.0)
}
