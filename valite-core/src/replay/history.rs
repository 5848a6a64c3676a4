//! Tells a resumed run from a new one, and keeps the results.

use serde::{Deserialize, Serialize};
use serde_json::json;

use super::{Replay, method::Methods};
use crate::{
    Digest, Engine, Filter, Hasher, Money, SetupError,
    engine::{EngineError, ReplayConfig, records},
    sample::Picks,
    store::{Record, StoreError},
};

const RUNS: &str = "run";
const STARTS: &str = "replay_start";
/// Its version counts the times that fresh answers were asked for.
const DRAWS: (&str, &str) = ("draw", "replay");

/// How the newest run with some settings began.
#[derive(Clone, Debug, Deserialize, PartialEq, Serialize)]
pub(super) struct Start {
    pub(super) run: String,
    pub(super) draw: u64,
    /// Whether this run is the one that opened its draw.
    fresh: bool,
    /// A sum of the replayable calls' identities, which no order of lines can change.
    logs: u64,
    pub(super) picks: Picks,
    pub(super) rescored_from: Option<String>,
}

/// What the state knows of earlier replays with today's settings.
#[derive(Debug)]
pub(super) struct History {
    settings: Digest,
    draw: u64,
    start: Option<Start>,
    result: Option<Replay>,
}

impl History {
    pub(super) async fn load(
        engine: &Engine,
        methods: &Methods,
        filter: &Filter,
    ) -> Result<Self, StoreError> {
        let (store, settings) = (engine.store(), fingerprint(engine, methods, filter));
        let draw = store.latest(DRAWS.0, DRAWS.1).await?.map_or(0, |record| record.version);
        let start = records::latest::<Start>(store, STARTS, &settings.short()).await?;
        let start = start.map(|(_, start)| start).filter(|start| start.draw == draw);
        let result = match &start {
            Some(start) => records::latest(store, RUNS, &start.run).await?.map(|(_, it)| it),
            None => None,
        };
        Ok(Self { settings, draw, start, result })
    }

    /// The history and the start of a run that scores the sample of `original` again. Prices are
    /// no part of the settings, so each one that completes leaves its id behind.
    pub(super) async fn rescoring(
        engine: &Engine,
        methods: &Methods,
        original: &Replay,
    ) -> Result<(Self, Start), EngineError> {
        let store = engine.store();
        let mut hasher = Hasher::new("rescore");
        hasher.field(&original.run).field(fingerprint(engine, methods, &original.filter).0);
        let (settings, result) = loop {
            let id = hasher.number(0).finish();
            match records::latest::<Replay>(store, RUNS, &id.short()).await? {
                Some((_, earlier)) if earlier.complete => {}
                unfinished => break (id, unfinished.map(|(_, result)| result)),
            }
        };
        for series in store.list(STARTS).await? {
            let starts = records::all::<Start>(store, STARTS, &series.name).await?;
            if let Some(frozen) = starts.into_iter().rfind(|start| start.run == original.run) {
                let history = Self { settings, draw: frozen.draw, start: None, result };
                let (run, rescored_from) = (settings.short(), Some(original.run.clone()));
                return Ok((history, Start { run, rescored_from, ..frozen }));
            }
        }
        Err(SetupError::new(format!("the state has no sample of run `{}`", original.run)).into())
    }

    /// The run that was cut short, whose sample stays frozen however the logs grow.
    pub(super) fn unfinished(&self) -> Option<&Start> {
        self.start.as_ref().filter(|_| !self.result.as_ref().is_some_and(|result| result.complete))
    }

    /// The result so far of the run that `start` resumes.
    pub(super) fn resumed(&self, start: &Start) -> Option<&Replay> {
        self.result.as_ref().filter(|result| result.run == start.run)
    }

    /// Resumes the last run if the logs are the same, or if it is unfinished and its sample is
    /// `intact` in them. Asking for `fresh` answers resumes only a run that asked for them too.
    pub(super) fn next(&self, logs: u64, picks: Picks, intact: bool, fresh: bool) -> Start {
        let unfinished = self.unfinished().filter(|start| intact && (start.fresh || !fresh));
        let repeated = self.start.as_ref().filter(|start| start.logs == logs && !fresh);
        if let Some(start) = unfinished.or(repeated) {
            return Start { picks: start.picks.clone().resized(picks), ..start.clone() };
        }
        let draw = self.draw + u64::from(fresh);
        let run = Hasher::new("run").field(self.settings.0).number(logs).number(draw).finish();
        Start { run: run.short(), draw, fresh, logs, picks, rescored_from: None }
    }

    /// Freezes the sample, before anything is paid for.
    pub(super) async fn begin(&self, engine: &Engine, start: &Start) -> Result<(), StoreError> {
        if start.draw > self.draw {
            let (kind, name) = (DRAWS.0.to_owned(), DRAWS.1.to_owned());
            let draw = Record { kind, name, version: start.draw, body: "{}".to_owned() };
            match engine.store().append(&draw).await {
                Ok(()) | Err(StoreError::Conflict) => {}
                Err(error) => return Err(error),
            }
        }
        if self.start.as_ref() != Some(start) {
            records::push(engine.store(), STARTS, &self.settings.short(), start).await?;
        }
        Ok(())
    }
}

/// A hash of whatever makes another run. A larger sample or budget continues the same one.
fn fingerprint(engine: &Engine, methods: &Methods, filter: &Filter) -> Digest {
    let anchors = engine.parts.callsites.iter().filter(|(_, config)| config.anchor);
    let anchors: Vec<_> = anchors.map(|(name, _)| name).collect();
    let mut hasher = Hasher::new("replay settings");
    hasher.field(json!([engine.seed(), filter, engine.parts.triage, anchors]).to_string());
    let mut general = None;
    for (callsite, method) in methods.all() {
        let settings =
            ReplayConfig { sample: 0, budget_usd: Money::ZERO, ..method.settings.clone() };
        let models = method.candidates.iter().chain(method.onlookers()).map(|model| model.info());
        let models: Vec<_> = models.map(|it| (&it.endpoint, &it.model, &it.api, &it.set)).collect();
        let method = json!([settings, method.versions(), models]).to_string();
        // A section that only raises one callsite's sample changes nothing.
        if general.as_ref() != Some(&method) {
            hasher.field(callsite.unwrap_or_default()).field(&method);
        }
        general.get_or_insert(method);
    }
    hasher.finish()
}

impl Engine {
    /// The newest result of every replay, oldest first.
    pub async fn past_replays(&self) -> Result<Vec<Replay>, EngineError> {
        Ok(records::newest_of_each(self.store(), RUNS, |it: &Replay| it.time).await?)
    }

    /// The newest result of the replay with this id.
    pub async fn past_replay(&self, id: &str) -> Result<Replay, EngineError> {
        records::named(self.store(), RUNS, id).await
    }

    pub(super) async fn keep_replay(&self, replay: &Replay) -> Result<(), StoreError> {
        let mut replay = replay.clone();
        super::warnings::drop_examples(&mut replay.warnings);
        records::push(self.store(), RUNS, &replay.run, &replay).await.map(drop)
    }
}
