//! Sends a calibration's requests through the engine's runner, or in a dry run counts them.

use std::{
    collections::BTreeSet,
    pin::pin,
    sync::{Arc, Mutex, MutexGuard, PoisonError},
    time::Duration,
};

use async_trait::async_trait;
use futures_util::{StreamExt, future::BoxFuture, stream};
use valite_core::{
    Digest, Engine, Hasher, Money, Output, Prompt, Reply, SetupError, Warning,
    engine::EngineError,
    estimate::{DryRun, Estimate, Purpose, Tariff},
    provider::{Ask, Fault, ProviderError},
    runner::{Caller, Cause, Halt, Session, Withdrawal},
    sample::Replayable,
};

/// Enough to keep any provider busy. The runner holds each to its own limit.
const UNDER_WAY: usize = 128;
/// How long an interrupted run waits for replies that are paid for already.
const GRACE: Duration = Duration::from_secs(2);

pub(super) struct Desk {
    session: Session,
    withdrawal: Withdrawal,
    dry: bool,
    notes: Mutex<Notes>,
}

/// What became of the requests.
#[derive(Clone, Default)]
pub(super) struct Notes {
    pub(super) halt: Option<Halt>,
    /// The halt to report if a provider's failures leave too little evidence.
    pub(super) outage: Option<Halt>,
    /// What a dry run held back.
    pub(super) unsent: DryRun,
    pub(super) spent: Option<Money>,
    asked: BTreeSet<Digest>,
}

impl Desk {
    /// Checks the keys of `models`, and opens the session of `run`. A dry one can send nothing.
    pub(super) async fn open(
        engine: &Engine,
        run: &str,
        mut calls: Vec<&Replayable>,
        models: &BTreeSet<String>,
        dry: bool,
    ) -> Result<Self, EngineError> {
        let withdrawal = Withdrawal::default();
        if dry {
            withdrawal.withdraw();
        } else {
            models.iter().try_for_each(|name| engine.ready(&*engine.model(name)?))?;
        }
        calls.sort_by_key(|call| call.identity());
        calls.dedup_by_key(|call| call.identity());
        let session = engine.session(run, 0, &calls).await?;
        Ok(Self { session, withdrawal, dry, notes: Mutex::default() })
    }

    /// The way to ask models about one call.
    pub(super) fn clerk<'a>(
        &'a self,
        call: &'a Replayable,
        callsite: Option<&'a str>,
    ) -> Clerk<'a> {
        Clerk { desk: self, call, callsite }
    }

    /// Does `tasks` side by side. Those that an interruption cut off have no result.
    pub(super) async fn work<T>(
        &self,
        tasks: Vec<BoxFuture<'_, T>>,
    ) -> Result<(Vec<Option<T>>, Notes), EngineError> {
        let total = tasks.len() as u64;
        let mut results: Vec<_> = tasks.iter().map(|_| None).collect();
        let numbered =
            tasks.into_iter().enumerate().map(|(at, task)| async move { (at, task.await) });
        let interrupted = async {
            self.session.engine().until_interrupted().await;
            self.stop(Halt::interrupted());
            tokio::time::sleep(GRACE).await;
        };
        {
            let tasks = stream::iter(numbered.collect::<Vec<_>>()).buffer_unordered(UNDER_WAY);
            let (mut finished, mut done) = (pin!(tasks.take_until(interrupted)), 0);
            while let Some((at, result)) = finished.next().await {
                (results[at], done) = (Some(result), done + 1);
                self.session.report(done, total);
            }
        }
        let spent = self.session.flush().await?.total();
        Ok((results, Notes { spent, ..self.notes().clone() }))
    }

    fn stop(&self, halt: Halt) {
        self.withdrawal.withdraw();
        self.notes().halt.get_or_insert(halt);
    }

    fn notes(&self) -> MutexGuard<'_, Notes> {
        self.notes.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// Asks about one call, and tells the desk what happened.
pub(super) struct Clerk<'a> {
    desk: &'a Desk,
    call: &'a Replayable,
    callsite: Option<&'a str>,
}

impl Clerk<'_> {
    /// The answer of `model` to the call itself. A dry run makes do with a stand-in.
    pub(super) async fn regenerate(
        &self,
        model: &str,
        prompt: &Arc<Prompt>,
        incumbent: Option<&str>,
    ) -> Result<Output, ProviderError> {
        let caller = self.caller();
        let reply = caller.replay(model, prompt, incumbent).await;
        if self.desk.dry && caller.was_cut_short() {
            let purpose =
                if incumbent == Some(model) { Purpose::Control } else { Purpose::Candidate };
            self.count(model, purpose, |tariff| tariff.answer(prompt, self.call.reply()));
            let captured = self.call.output().cloned().unwrap_or_default();
            return Ok(Output { text: captured.text + " ", ..captured });
        }
        self.heed(&caller, model, reply).map(|reply| reply.output.clone())
    }

    /// Adds a request that a dry run held back to the estimate.
    fn count(&self, model: &str, purpose: Purpose, work: impl Fn(Tariff) -> Estimate) {
        let engine = self.desk.session.engine();
        if let Ok(model) = engine.model(model) {
            let work = work(engine.tariff(model.info()));
            self.desk.notes().unsent.add(self.callsite.unwrap_or("(labels)"), purpose, work);
        }
    }

    /// Probes that reuse an answer can ask the same thing, which is paid for once.
    fn is_new(&self, model: &str, prompt: &Prompt, draw: u32) -> bool {
        let request = serde_json::to_vec(&(prompt, draw)).unwrap_or_default();
        let key = Hasher::new(model).field(self.call.identity().0).field(request).finish();
        self.desk.notes().asked.insert(key)
    }

    fn caller(&self) -> Caller {
        self.desk.session.caller(self.call.clone()).until(self.desk.withdrawal.clone())
    }

    fn heed<T>(
        &self,
        caller: &Caller,
        model: &str,
        reply: Result<T, ProviderError>,
    ) -> Result<T, ProviderError> {
        if let Some(halt) = caller.halt() {
            self.desk.stop(halt);
        }
        reply.inspect_err(|error| {
            if matches!(error.fault, Fault::Outage | Fault::TimedOut) {
                let message = format!("`{model}`: {error}; run the same command to resume");
                self.desk.notes().outage.get_or_insert(Halt::new(Cause::Outage, message));
            }
        })
    }
}

#[async_trait]
impl Ask for Clerk<'_> {
    async fn ask(&self, model: &str, prompt: Prompt, draw: u32) -> Result<Reply, ProviderError> {
        let caller = self.caller();
        let asked = (self.desk.dry && self.is_new(model, &prompt, draw)).then(|| prompt.clone());
        let reply = caller.ask(model, prompt, draw).await;
        if let Some(asked) = asked.filter(|_| caller.was_cut_short()) {
            self.count(model, Purpose::Judge, |tariff| {
                let mut work = tariff.answer(&asked, None);
                // An unreadable reply is drawn again.
                let second_draw = work.worst_case;
                work.worst_case += second_draw;
                work
            });
        }
        self.heed(&caller, model, reply)
    }
}

/// Checks that each of `models` exists, and says what to know before paying it.
pub(super) fn price_warnings(
    engine: &Engine,
    models: &BTreeSet<String>,
) -> Result<Vec<Warning>, SetupError> {
    let warning = |name: &String| engine.model(name).map(|it| engine.price_warning(it.info()));
    models.iter().filter_map(|name| warning(name).transpose()).collect()
}
