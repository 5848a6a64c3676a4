//! Sends a seeded sample of captured calls to candidate models, and says whether they hold up.
//!
//! [`Engine::replay`] does it all. [`Engine::prepare_replay`] stops short of spending, so that its
//! warnings and its estimate can be shown first.

mod assess;
mod doubts;
mod forecast;
mod history;
mod items;
mod lane;
mod method;
mod plan;
mod rescore;
mod result;
mod schedule;
mod summary;
mod trial;
mod verdict;
mod warnings;

use std::{collections::HashSet, fmt, sync::Arc};

pub use plan::{Plan, Tested};
pub use result::{Cost, NextStep, Quality, QualityMethod, Replay, Screening, Verdict};

use self::{
    history::{History, Start},
    lane::Lane,
    method::Methods,
};
use crate::{
    Engine, Filter, Provider, Timestamp, Warning,
    engine::EngineError,
    estimate::DryRun,
    runner::Session,
    sample::{Hand, Picker},
    triage::Triage,
};

/// What to replay. The default is every call, reusing every reply that was paid for.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct ReplayOptions {
    /// Which calls to look at.
    pub filter: Filter,
    /// Whether to start a new run that asks for every answer again.
    pub fresh: bool,
}

/// A replay that has read the logs and taken its sample, and has sent and stored nothing.
pub struct PreparedReplay {
    session: Session,
    filter: Filter,
    methods: Methods,
    triage: Triage,
    history: History,
    start: Start,
    sites: Vec<Vec<Arc<Lane>>>,
    warnings: Vec<Warning>,
}

impl Engine {
    /// Replays the logs, or resumes the replay that was cut short.
    pub async fn replay(&self, options: &ReplayOptions) -> Result<Replay, EngineError> {
        self.prepare_replay(options).await?.run().await
    }

    /// Checks the settings, reads the logs and takes the sample.
    pub async fn prepare_replay(
        &self,
        ReplayOptions { filter, fresh }: &ReplayOptions,
    ) -> Result<PreparedReplay, EngineError> {
        let methods = Methods::new(self)?;
        let history = History::load(self, &methods, filter).await?;

        let frozen = history.unfinished().map(|start| start.picks.calls().collect());
        let (mut missing, mut logs): (HashSet<u64>, u64) = (frozen.unwrap_or_default(), 0);
        let size = |callsite: &str| methods.at(callsite).settings.sample;
        let mut picker = Picker::new(self.seed(), self.parts.replay.calls_per_conversation, size);
        let mut hand = Hand::new(self);
        let triage = self
            .triage_with(filter, |captured, cost| {
                logs = logs.wrapping_add(captured.identity.prefix());
                missing.remove(&captured.identity.prefix());
                picker.offer(captured, cost, &mut hand);
            })
            .await?;
        let picks = picker.finish().shortlisted_in(&triage);
        let start = history.next(logs, picks, missing.is_empty(), *fresh);

        let samples = self.fetch(filter, &triage, &start.picks, hand).await?;
        let calls: Vec<_> = samples.iter().flat_map(crate::sample::Sample::calls).collect();
        let session = self.session(&start.run, start.draw, &calls).await?;
        let mut sites = Vec::with_capacity(samples.len());
        for sample in samples {
            sites.push(Lane::all(self, methods.at(&sample.callsite.name), sample).await?);
        }
        if let Some(earlier) = history.resumed(&start) {
            sites.iter_mut().flatten().for_each(|lane| lane.resume(earlier));
        }
        lane::rank(&mut sites);
        let sites: Vec<Vec<_>> =
            sites.into_iter().map(|lanes| lanes.into_iter().map(Arc::new).collect()).collect();
        let warnings = warnings::before(self, &triage, &sites)?;
        let filter = filter.clone();
        Ok(PreparedReplay { session, filter, methods, triage, history, start, sites, warnings })
    }
}

impl PreparedReplay {
    /// What to know before spending.
    pub fn warnings(&self) -> &[Warning] {
        &self.warnings
    }

    /// The calls, dollars and hours that running it would take.
    pub fn estimate(&self) -> Result<DryRun, EngineError> {
        let mut dry_run = DryRun { warnings: self.warnings.clone(), ..DryRun::default() };
        for lane in self.sites.iter().flatten() {
            forecast::add(&mut dry_run, &self.session, lane, self.history.resumed(&self.start))?;
        }
        dry_run.warnings.extend(warnings::over_budget(&dry_run, self.session.remaining()));
        Ok(dry_run)
    }

    /// Sends the calls, and stores the result. An outage, an interrupt or the end of the budget
    /// gives the result so far, with its [`halt`](Replay::halt).
    pub async fn run(self) -> Result<Replay, EngineError> {
        let engine = self.session.engine();
        // Re-pricing needs no key.
        if self.start.rescored_from.is_none() {
            self.check_models()?;
        }
        self.history.begin(engine, &self.start).await?;
        let tried = schedule::run(&self.session, &self.sites).await?;
        let spending = self.session.flush().await?;

        let halt = tried.iter().filter_map(|(trial, _)| trial.halt.clone()).min();
        let mut results: Vec<_> = tried.iter().map(|(_, row)| row.clone()).collect();
        results.extend(self.unreplayable());
        let mut replay = Replay {
            run: self.start.run.clone(),
            rescored_from: self.start.rescored_from.clone(),
            time: Timestamp::now(),
            complete: halt.is_none(),
            halt,
            spent_usd: spending.total(),
            spending,
            seed: engine.seed(),
            filter: self.filter.clone(),
            results,
            plan: Plan::new(engine, &self.triage, &tried),
            warnings: [self.warnings.clone(), warnings::after(&tried)].concat(),
        };
        let mut evidence = tried.iter().flat_map(|(trial, _)| items::evidence(engine, trial));
        engine.keep_evidence(&replay.run, &mut evidence).await?;
        engine.keep_replay(&replay).await?;
        // These quote errors, which may quote a tenant's text, so they are shown and not stored.
        replay.warnings.extend(warnings::errors(&tried));
        Ok(replay)
    }

    /// A missing key stops the run before any other model is paid.
    fn check_models(&self) -> Result<(), EngineError> {
        let executor = &self.session.engine().parts.executor;
        let ready = |model: &Arc<dyn Provider>| executor.ready(&**model);
        for lane in self.sites.iter().flatten().filter(|lane| !lane.conversations.is_empty()) {
            let method = &lane.site.method;
            [&lane.candidate].into_iter().chain(&method.consultants).try_for_each(ready)?;
            let control = method.control.iter().try_for_each(ready);
            control
                .map_err(|error| error.at("the control arm (`control = false` turns it off)"))?;
        }
        Ok(())
    }

    /// A row for each callsite that has nothing to replay, so that it is not silently missing.
    fn unreplayable(&self) -> impl Iterator<Item = Screening> {
        let engine = self.session.engine();
        let callsites = self.triage.callsites.iter();
        let empty =
            callsites.filter(|it| it.replayable == 0 && !it.private && !engine.is_anchor(&it.name));
        empty.flat_map(|callsite| {
            let method = self.methods.at(&callsite.name);
            method.settings.candidates.iter().map(|model| summary::untried(callsite, method, model))
        })
    }
}

impl fmt::Debug for PreparedReplay {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("PreparedReplay").field("run", &self.start.run).finish_non_exhaustive()
    }
}
