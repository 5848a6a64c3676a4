use std::{
    num::NonZeroU32,
    sync::{
        Mutex,
        atomic::{AtomicU32, Ordering::Relaxed},
    },
    time::Duration,
};

use governor::{
    Quota, RateLimiter,
    clock::Clock,
    middleware::NoOpMiddleware,
    state::{InMemoryState, NotKeyed},
};
use tokio::{
    sync::{Notify, Semaphore, SemaphorePermit},
    time::{Instant, sleep, timeout_at},
};
use valite_core::{
    Prompt, Reply,
    provider::{Fault, ModelInfo, ProviderError},
};

use super::{lock, pressure::Pressure};

const MINUTE: Duration = Duration::from_mins(1);
/// Timers are too coarse to space fast requests singly, so a 20th of a second's may go together.
const BURSTS_PER_MINUTE: u32 = 1200;
/// A slot is cut into parts, so that under pressure a request can take a little more than one.
const PARTS_PER_SLOT: u32 = 16;
const MOST_SLOTS: u32 = 1 << 20;
/// No provider takes a request of more than a minute's tokens, so a larger count is its mistake.
const LONGEST_DEBT: Duration = Duration::from_mins(5);
/// The guess at an answer's tokens until there has been one.
const FIRST_OUTPUT_GUESS: u64 = 256;

/// What all the models of one provider share: slots, requests and tokens a minute, and the
/// slow-down after a 429.
#[derive(Debug)]
pub struct Limits {
    /// Held by the request at the head of the queue, so that only it needs a timer.
    turn: tokio::sync::Mutex<()>,
    slots: Semaphore,
    parts: AtomicU32,
    requests: Option<RateLimiter<NotKeyed, InMemoryState, TokioClock, NoOpMiddleware<Duration>>>,
    tokens: Option<Mutex<Tokens>>,
    /// A reply that used fewer tokens than guessed brings the next turn forward.
    on_correction: Notify,
    pressure: Mutex<Pressure>,
}

impl Limits {
    /// The limits that `model` states for its provider.
    pub fn of(model: &ModelInfo) -> Self {
        let slots = slots_for(model.concurrency);
        let requests = model.requests_per_minute.and_then(|rate| {
            let burst = NonZeroU32::new(rate / BURSTS_PER_MINUTE).unwrap_or(NonZeroU32::MIN);
            let quota = Quota::with_period(MINUTE.checked_div(rate)?)?.allow_burst(burst);
            Some(RateLimiter::direct_with_clock(quota, TokioClock(Instant::now())))
        });
        let tokens =
            model.tokens_per_minute.and_then(|rate| MINUTE.checked_div(rate)).map(|each| {
                Mutex::new(Tokens {
                    each,
                    paid_off: Instant::now(),
                    last_output: FIRST_OUTPUT_GUESS,
                })
            });
        let parts = slots * PARTS_PER_SLOT;
        Self {
            turn: tokio::sync::Mutex::default(),
            slots: Semaphore::new(parts as usize),
            parts: parts.into(),
            requests,
            tokens,
            on_correction: Notify::new(),
            pressure: Mutex::new(Pressure::new(slots)),
        }
    }

    /// Makes room for `concurrency` requests at once, if there is less.
    #[cfg(feature = "queue")]
    pub(crate) fn widen(&self, concurrency: usize) {
        let slots = slots_for(concurrency);
        let parts = slots * PARTS_PER_SLOT;
        let more = parts.saturating_sub(self.parts.fetch_max(parts, Relaxed));
        if more > 0 {
            self.slots.add_permits(more as usize);
            lock(&self.pressure).resize(slots);
        }
    }

    /// Admits nothing for a while.
    #[cfg(feature = "queue")]
    pub(crate) fn pause(&self, time: Duration) {
        let mut pressure = lock(&self.pressure);
        pressure.paused_until = pressure.paused_until.max(Some(Instant::now() + time));
    }

    /// Waits until `prompt` may be sent. The slot comes first, since turns that were saved up while
    /// waiting for slots would be spent in a burst.
    pub(super) async fn admit(&self, prompt: &Prompt) -> Slot<'_> {
        let _turn = self.turn.lock().await;
        let permit = self.slots.acquire_many(self.parts_per_request()).await.ok();
        loop {
            let paid_off = self.tokens.as_ref().map(|tokens| lock(tokens).next_turn());
            let held_until = lock(&self.pressure).paused_until.max(paid_off.flatten());
            if let Some(until) = held_until.filter(|until| *until > Instant::now()) {
                _ = timeout_at(until, self.on_correction.notified()).await;
            } else if let Some(requests) = &self.requests
                && let Err(refusal) = requests.check()
            {
                sleep(refusal.wait_time_from(requests.clock().now())).await;
            } else {
                break;
            }
        }
        let number = lock(&self.pressure).note_sent();
        let tokens = self.tokens.as_ref().map_or(0, |tokens| lock(tokens).reserve(prompt));
        Slot { limits: self, number, tokens, _permit: permit }
    }

    /// Slots are left empty faster than the throttled share grows, or a real limit would be
    /// overshot several times at the end of each pause.
    #[expect(clippy::cast_possible_truncation, clippy::cast_sign_loss, reason = "it saturates")]
    fn parts_per_request(&self) -> u32 {
        let parts = f64::from(PARTS_PER_SLOT) / (1.0 - lock(&self.pressure).share()).powi(2);
        (parts as u32).clamp(PARTS_PER_SLOT, self.parts.load(Relaxed))
    }
}

fn slots_for(concurrency: usize) -> u32 {
    u32::try_from(concurrency).unwrap_or(MOST_SLOTS).clamp(1, MOST_SLOTS)
}

/// The right to have one request out.
pub(super) struct Slot<'a> {
    limits: &'a Limits,
    number: u64,
    tokens: u64,
    _permit: Option<SemaphorePermit<'a>>,
}

impl Slot<'_> {
    /// Frees the slot, once the limits have learnt from the outcome.
    pub(super) fn settle(self, outcome: &Result<Reply, ProviderError>) {
        match (outcome, &self.limits.tokens) {
            (Ok(Reply { usage: Some(usage), .. }), Some(tokens)) => {
                let mut tokens = lock(tokens);
                tokens.last_output = usage.output_tokens;
                tokens.correct(self.tokens, usage.input_tokens.saturating_add(usage.output_tokens));
                self.limits.on_correction.notify_one();
            }
            (Err(error), _) if error.fault == Fault::Throttled => {
                lock(&self.limits.pressure).note_throttled(self.number, error.retry_after);
            }
            _ => {}
        }
    }
}

/// Tokens a minute, as a debt that time pays off. A bucket will not do: one request may be larger
/// than any safe burst, and its true size is known only afterwards.
#[derive(Debug)]
struct Tokens {
    each: Duration,
    paid_off: Instant,
    last_output: u64,
}

impl Tokens {
    fn next_turn(&self) -> Option<Instant> {
        self.paid_off.checked_sub(MINUTE / BURSTS_PER_MINUTE)
    }

    fn reserve(&mut self, prompt: &Prompt) -> u64 {
        let output = self.last_output.min(prompt.settings.max_output_tokens.unwrap_or(u64::MAX));
        let guess = prompt.estimated_tokens().saturating_add(output);
        self.paid_off = self.paid_off.max(Instant::now()) + self.time_for(guess);
        guess
    }

    fn correct(&mut self, guessed: u64, used: u64) {
        let owed = self.paid_off + self.time_for(used);
        self.paid_off = owed.checked_sub(self.time_for(guessed)).unwrap_or(owed);
    }

    fn time_for(&self, tokens: u64) -> Duration {
        (self.each * u32::try_from(tokens).unwrap_or(u32::MAX)).min(LONGEST_DEBT)
    }
}

/// Lets the rate limiter keep the same time as the runtime's timers.
#[derive(Debug)]
struct TokioClock(Instant);

impl Clock for TokioClock {
    type Instant = Duration;

    fn now(&self) -> Duration {
        self.0.elapsed()
    }
}
