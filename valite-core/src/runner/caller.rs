//! Asking models about one call.

use std::sync::{
    Arc, Mutex,
    atomic::{AtomicBool, Ordering},
};

use async_trait::async_trait;
use tokio::time::Instant;
use tracing::Instrument;

use super::{Answer, Cause, Halt, Session, entry, lock, model::Model, telemetry};
use crate::{
    Digest, Engine, Money, Prompt, Reply,
    provider::{Ask, Fault, Order, Prepared, ProviderError, Request},
    sample::Replayable,
};

/// A switch that stops [`Caller`]s from paying for anything more, once their answers are not
/// needed. Clones share it.
#[derive(Clone, Debug, Default)]
pub struct Withdrawal(Arc<AtomicBool>);

impl Withdrawal {
    /// Stops new requests. Those in flight are paid for already, so they finish and are journalled.
    pub fn withdraw(&self) {
        self.0.store(true, Ordering::Relaxed);
    }
}

/// Asks models about one call, on behalf of a [`Session`]. It is the [`Ask`] that graders and
/// judges are given.
#[derive(Debug)]
pub struct Caller {
    session: Session,
    call: Replayable,
    withdrawal: Option<Withdrawal>,
    tried_before: bool,
    seen: Mutex<Seen>,
}

/// What happened to this caller's requests, which a judge's or a grader's error does not tell.
#[derive(Debug, Default)]
struct Seen {
    halt: Option<Halt>,
    cut_short: bool,
    outage: bool,
    paid: Option<Money>,
}

impl Caller {
    pub(super) fn new(session: Session, call: Replayable) -> Self {
        Self { session, call, withdrawal: None, tried_before: false, seen: Mutex::default() }
    }

    /// Obeys this switch.
    #[must_use]
    pub fn until(self, withdrawal: Withdrawal) -> Self {
        Self { withdrawal: Some(withdrawal), ..self }
    }

    /// Says whether an earlier run saw this call through, so that what the journal lacks has failed.
    pub(crate) fn tried_before(self, tried_before: bool) -> Self {
        Self { tried_before, ..self }
    }

    /// The call that this is about.
    pub fn call(&self) -> &Replayable {
        &self.call
    }

    /// The engine that this caller works for.
    pub fn engine(&self) -> &Engine {
        self.session.engine()
    }

    /// Sends the call itself to `model`. `prompt` is its own view, and `incumbent` the model that
    /// the config says serves it.
    pub async fn replay(
        &self,
        model: &str,
        prompt: &Arc<Prompt>,
        incumbent: Option<&str>,
    ) -> Result<Arc<Reply>, ProviderError> {
        self.answer(model, Request::captured(&self.call.to_call(), prompt, incumbent), 0).await
    }

    /// Why no more work like this should start, if something has shown that.
    pub fn halt(&self) -> Option<Halt> {
        lock(&self.seen).halt.clone()
    }

    /// Whether a request was held back or throttled. Whatever was made of its error is then no
    /// result, and the call is to be taken up again on resuming.
    pub fn was_cut_short(&self) -> bool {
        lock(&self.seen).cut_short
    }

    /// Whether a request went unanswered through the fault of the network or the provider.
    pub(crate) fn met_outage(&self) -> bool {
        lock(&self.seen).outage
    }

    /// The known cost of the requests that this caller sent, or `None` if it sent none.
    pub fn paid(&self) -> Option<Money> {
        lock(&self.seen).paid
    }

    async fn answer(&self, model: &str, request: Request<'_>, draw: u32) -> Answer {
        let answer = self.recall_or_send(model, request, draw).await;
        if let Err(error) = &answer {
            let mut seen = lock(&self.seen);
            let cause = match error.fault {
                Fault::Unusable => Some(Cause::Setup),
                Fault::Exhausted | Fault::Throttled => Some(Cause::Outage),
                Fault::Rejected | Fault::Outage | Fault::TimedOut | Fault::NotSent => None,
            };
            if let Some(cause) = cause {
                seen.halt.get_or_insert_with(|| {
                    let named = format!("`{model}`");
                    let known = error.message.starts_with(&named);
                    Halt::new(
                        cause,
                        if known { error.to_string() } else { format!("{named}: {error}") },
                    )
                });
            }
            seen.cut_short |= error.fault == Fault::Throttled;
            seen.outage |= matches!(error.fault, Fault::Outage | Fault::TimedOut);
        }
        answer
    }

    async fn recall_or_send(&self, model: &str, request: Request<'_>, draw: u32) -> Answer {
        let shared = &self.session.0;
        let model = self
            .session
            .model(model)
            .map_err(|error| ProviderError::new(Fault::Unusable, error))?;
        let info = model.provider.info();
        let permitted = shared.engine.privacy().permits(self.call.tenant(), info);
        permitted.map_err(|blocked| ProviderError::new(Fault::NotSent, blocked))?;
        let recall_only = request.call.is_some() && !shared.replays.load(Ordering::Relaxed);
        let mut request = model
            .provider
            .prepare(&request)
            .map_err(|skip| ProviderError::new(Fault::NotSent, skip))?;
        request.failed_before = self.tried_before;

        if recall_only && !self.session.knows(&self.call, info, &request) {
            return Err(ProviderError::new(
                Fault::NotSent,
                "the journal has no reply, and none is asked for",
            ));
        }
        let key = self.session.key(&self.call, info, &request, draw);
        let cell = shared.answers.cell(key);
        let mut sent = false;
        let answer = cell.get_or_try_init(|| {
            sent = true;
            self.send(&model, &request, key)
        });
        let answer = answer.await?.clone();
        if sent {
            shared.answers.keep(key, answer.clone());
        } else {
            lock(&shared.spending).reused += 1;
            telemetry::reused(info);
            // A resumed run keeps to its budget by what these replies cost the first time.
            if let Ok(reply) = &answer {
                let usual = || model.usual_cost(&request.prompt);
                let billed = reply.stated_cost.or_else(|| reply.usage.map(|it| model.cost(it)));
                model.note_cost(billed.unwrap_or_else(usual));
                if billed.is_none() && lock(&shared.uncharged).remove(&key) {
                    shared.budget.charge(usual());
                }
            }
        }
        answer
    }

    /// The outer error means that nothing was sent, so another caller may still try.
    async fn send(
        &self,
        model: &Model,
        request: &Prepared,
        key: Digest,
    ) -> Result<Answer, ProviderError> {
        let shared = &self.session.0;
        let _slot = model.slot(&shared.engine).await;
        let hold = shared.budget.hold(&model.stake, || model.quote(&request.prompt)).await;
        if self.withdrawal.as_ref().is_some_and(|switch| switch.0.load(Ordering::Relaxed)) {
            return Err(self.hold_back(None));
        }
        if let Some(error) = shared.journal.failure() {
            return Err(self.hold_back(Some(Halt::new(Cause::Outage, error.to_string()))));
        }
        let Some(hold) = hold else {
            let message = format!(
                "the budget of {} is spent; raise `budget_usd` and run the same command to go on",
                shared.budget.limit()
            );
            return Err(self.hold_back(Some(Halt::new(Cause::Budget, message))));
        };

        let (info, owner) = (model.provider.info(), self.call.owner());
        let resident = shared.engine.privacy().confines(owner.tenant.as_deref());
        let order =
            Order { key, call: self.call.identity(), run: shared.run.clone(), owner, resident };
        let began = Instant::now();
        let sending = shared.engine.parts.executor.send(&*model.provider, request, &order);
        let answer = sending.instrument(telemetry::span(&order, info)).await;
        let answer = answer.map_err(|error| error.without_echo(&request.prompt));
        let answer = answer.map(|mut reply| {
            reply.latency_ms.get_or_insert_with(|| began.elapsed().as_secs_f64() * 1000.0);
            Arc::new(reply)
        });

        let cost = match &answer {
            Ok(reply) => {
                let cost = shared.engine.pricing().reply_cost(info, reply);
                // A reply with no token counts was not free, so the budget is charged anyway.
                let charged = cost.unwrap_or_else(|| model.usual_cost(&request.prompt));
                model.note_cost(charged);
                hold.settle(charged);
                cost
            }
            Err(_) => Some(Money::ZERO),
        };
        self.account_for(cost);
        telemetry::sent(info, &answer, cost);
        if answer.as_ref().err().is_none_or(|error| error.fault == Fault::Rejected)
            && let Ok(body) = serde_json::to_string(&answer)
        {
            shared.journal.write(entry(order, cost, body));
        }
        Ok(answer)
    }

    fn account_for(&self, cost: Option<Money>) {
        let known = cost.unwrap_or_default();
        *lock(&self.seen).paid.get_or_insert_default() += known;
        let mut spending = lock(&self.session.0.spending);
        spending.sent += 1;
        spending.known_usd += known;
        spending.new_usd += known;
        spending.unpriced_calls += u64::from(cost.is_none());
    }

    fn hold_back(&self, halt: Option<Halt>) -> ProviderError {
        let error = ProviderError::new(
            Fault::NotSent,
            halt.as_ref().map_or("no longer needed", |h| &h.message),
        );
        let mut seen = lock(&self.seen);
        seen.cut_short = true;
        seen.halt = halt.or(seen.halt.take());
        error
    }
}

#[async_trait]
impl Ask for Caller {
    async fn ask(&self, model: &str, prompt: Prompt, draw: u32) -> Result<Reply, ProviderError> {
        let prompt = Arc::new(prompt);
        self.answer(model, Request::neutral(&prompt), draw).await.map(Arc::unwrap_or_clone)
    }
}
