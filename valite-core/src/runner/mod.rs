//! The one path by which anything is sent to a model.
//!
//! A [`Session`] reuses journalled replies, journals new ones, keeps to the budget, and checks each
//! model against the tenant's policy. Candidates, the control arm, judges and graders all use it.

mod answers;
mod budget;
mod caller;
mod model;
mod telemetry;
mod writer;

use std::{
    collections::{HashMap, HashSet},
    fmt,
    sync::{
        Arc, Mutex, MutexGuard, PoisonError,
        atomic::{AtomicBool, Ordering},
    },
};

use serde::{Deserialize, Serialize};

use answers::Answers;
use budget::Budget;
pub use caller::{Caller, Withdrawal};
use model::Model;
use writer::Writer;

use crate::{
    Digest, Engine, Hasher, Money, Reply, SetupError,
    engine::{EngineError, Progress},
    provider::{ModelInfo, Order, Prepared, ProviderError},
    sample::Replayable,
    store::{Backlog, Entry, StoreError, Uncollected},
};

type Answer = Result<Arc<Reply>, ProviderError>;

/// The paid work of one run. Clones share it.
#[derive(Clone)]
pub struct Session(Arc<Shared>);

struct Shared {
    engine: Engine,
    run: String,
    draw: u64,
    /// Whether a captured call may be sent, or only recalled.
    replays: AtomicBool,
    budget: Budget,
    /// The run's earlier replies of unknown cost, which the budget has yet to allow for.
    uncharged: Mutex<HashSet<Digest>>,
    journal: Writer,
    answers: Answers,
    models: Mutex<HashMap<String, Arc<Model>>>,
    spending: Mutex<Spending>,
}

/// What a run has paid for.
#[derive(Clone, Copy, Debug, Default, Deserialize, Eq, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Spending {
    /// The known cost of the run, resumes included.
    pub known_usd: Money,
    /// The run's replies whose cost is unknown.
    pub unpriced_calls: u64,
    /// The part of the known cost that was spent this time.
    pub new_usd: Money,
    /// The requests sent this time.
    pub sent: u64,
    /// The replies that were reused in place of a request.
    pub reused: u64,
}

impl Spending {
    /// The cost of the run, or `None` if any of it is unknown.
    pub fn total(&self) -> Option<Money> {
        (self.unpriced_calls == 0).then_some(self.known_usd)
    }
}

/// Why work ended before it was finished. Running it again resumes it.
#[derive(Clone, Debug, Deserialize, Eq, Ord, PartialEq, PartialOrd, Serialize)]
#[non_exhaustive]
pub struct Halt {
    /// The kind of cause.
    pub cause: Cause,
    /// What happened, and what to do.
    pub message: String,
}

impl Halt {
    /// A halt with this cause and message.
    pub fn new(cause: Cause, message: impl Into<String>) -> Self {
        Self { cause, message: message.into() }
    }

    /// The halt of work that was interrupted.
    pub fn interrupted() -> Self {
        Self::new(Cause::Interrupted, "interrupted; run the same command to resume")
    }
}

/// The kinds of [`Halt`], the one that most needs a person first.
#[derive(Clone, Copy, Debug, Deserialize, Eq, Ord, PartialEq, PartialOrd, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Cause {
    /// The engine's [`Interrupt`](crate::engine::Interrupt) was triggered.
    Interrupted,
    /// A key is wrong or a model is unknown.
    Setup,
    /// The budget is spent.
    Budget,
    /// A provider or the state is down, or a quota is spent.
    Outage,
}

impl Engine {
    /// Opens the session of `run`, with what the journal knows of `calls`.
    ///
    /// Replies are reused only within one `draw`, so a new draw asks everything afresh.
    pub async fn session(
        &self,
        run: &str,
        draw: u64,
        calls: &[&Replayable],
    ) -> Result<Session, EngineError> {
        let calls: Vec<Digest> = calls.iter().map(|call| call.identity()).collect();
        self.collect(run).await?;
        let known_usd = self.store().spent(run).await?;
        let mut spending = Spending { known_usd, ..Spending::default() };
        let (answers, mut uncharged) = (Answers::default(), HashSet::new());
        for entry in self.store().recall(&calls).await? {
            let answer: Answer = serde_json::from_str(&entry.body).map_err(StoreError::from)?;
            if entry.run == run && entry.cost.is_none() {
                spending.unpriced_calls += 1;
                uncharged.insert(entry.key);
            }
            if !answers.has(&entry.key) {
                answers.keep(entry.key, answer);
            }
        }
        Ok(Session(Arc::new(Shared {
            engine: self.clone(),
            run: run.to_owned(),
            draw,
            replays: AtomicBool::new(true),
            budget: Budget::new(self.parts.replay.budget_usd, known_usd),
            uncharged: Mutex::new(uncharged),
            journal: Writer::start(Arc::clone(&self.parts.store)),
            answers,
            models: Mutex::default(),
            spending: Mutex::new(spending),
        })))
    }

    /// Journals what workers answered after the run was cut off, so that its budget counts that.
    async fn collect(&self, run: &str) -> Result<(), EngineError> {
        let Backlog { answered, under_way } = self.store().backlog(run).await?;
        if under_way > 0 && !self.parts.executor.adopts_orders() {
            return Err(SetupError::new(format!(
                "workers still have {under_way} request(s) of this run, which would be paid for \
                 twice; add `--distributed`, or run the same command once they are answered"
            ))
            .into());
        }
        let mut entries = Vec::new();
        for Uncollected { order, model, answer } in answered {
            let cost = answer.as_ref().map_or(Some(Money::ZERO), |reply| {
                self.pricing().reply_cost(self.model(&model).ok()?.info(), reply)
            });
            let body = serde_json::to_string(&answer).map_err(StoreError::from)?;
            entries.push(entry(order, cost, body));
        }
        if !entries.is_empty() {
            self.store().record(&entries).await?;
        }
        Ok(())
    }
}

fn entry(Order { key, call, run, owner, .. }: Order, cost: Option<Money>, body: String) -> Entry {
    Entry { key, call, run, cost, owner, body }
}

impl Session {
    /// The way to ask models about one call.
    pub fn caller(&self, call: Replayable) -> Caller {
        Caller::new(self.clone(), call)
    }

    /// Lets only the journal answer [`Caller::replay`]. Judges and graders may still ask.
    pub(crate) fn replaying_nothing(self) -> Self {
        self.0.replays.store(false, Ordering::Relaxed);
        self
    }

    /// The engine that this session belongs to.
    pub fn engine(&self) -> &Engine {
        &self.0.engine
    }

    /// What has been paid for so far.
    pub fn spending(&self) -> Spending {
        *lock(&self.0.spending)
    }

    /// What is left of the budget.
    pub(crate) fn remaining(&self) -> Money {
        self.0.budget.remaining()
    }

    /// Tells the engine's progress callback that `done` of at most `total` items are finished.
    pub fn report(&self, done: u64, total: u64) {
        let spent = self.spending().known_usd;
        (self.engine().parts.progress)(&Progress { done, total, spent });
    }

    /// Waits until every reply so far is in the journal.
    pub async fn flush(&self) -> Result<Spending, EngineError> {
        self.0.journal.flush().await?;
        Ok(self.spending())
    }

    /// Whether `request` would be answered without paying.
    pub(crate) fn knows(&self, call: &Replayable, model: &ModelInfo, request: &Prepared) -> bool {
        !self.0.answers.is_empty() && self.0.answers.has(&self.key(call, model, request, 0))
    }

    fn key(&self, call: &Replayable, model: &ModelInfo, request: &Prepared, draw: u32) -> Digest {
        let mut hasher = Hasher::new("reply");
        hasher.field(call.identity().0).field(&model.endpoint).field(&model.model);
        hasher.number(self.0.draw).number(draw.into()).field(&request.body);
        for (name, value) in &request.headers {
            hasher.field(name).field(value);
        }
        hasher.finish()
    }

    fn model(&self, name: &str) -> Result<Arc<Model>, SetupError> {
        let mut models = lock(&self.0.models);
        if let Some(model) = models.get(name) {
            return Ok(Arc::clone(model));
        }
        let model = Arc::new(Model::new(self.engine(), self.engine().model(name)?));
        models.insert(name.to_owned(), Arc::clone(&model));
        Ok(model)
    }
}

impl fmt::Debug for Session {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Session").field("run", &self.0.run).finish_non_exhaustive()
    }
}

/// Every lock here guards plain totals, which a panic elsewhere leaves usable.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
