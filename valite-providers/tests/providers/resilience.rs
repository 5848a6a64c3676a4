//! The wrappers, around models in memory and on a paused clock.

use std::{
    hash::{DefaultHasher, Hash, Hasher},
    sync::{Arc, Mutex},
    time::Duration,
};

use futures_util::{StreamExt, future::join, stream};
use tokio::time::{Instant, sleep};
use valite_core::{
    Provider, Reply, Usage, async_trait,
    provider::{Fault, ModelInfo, Prepared, ProviderError},
};
use valite_providers::resilience::{Breaker, Gate, Limits, Retry};

use crate::support::ask;

type Outcome = Result<Reply, ProviderError>;

#[derive(Clone, Copy, Debug)]
struct Attempt {
    call: usize,
    /// How many attempts at this call came before.
    earlier: usize,
    ms: u128,
    /// How many requests were out, with this one.
    out: usize,
}

/// A provider that notes the attempts made on any of its models.
struct Service {
    info: ModelInfo,
    limits: Arc<Limits>,
    began: Instant,
    log: Mutex<(Vec<Attempt>, usize)>,
}

struct Scripted<F>(Arc<Service>, F);

#[async_trait]
impl<F: Fn(Attempt) -> (u64, Outcome) + Send + Sync> Provider for Scripted<F> {
    fn info(&self) -> &ModelInfo {
        &self.0.info
    }

    async fn send(&self, request: &Prepared) -> Outcome {
        let call = request.prompt.messages[0].text().parse().unwrap();
        let (takes_ms, outcome) = {
            let (attempts, out) = &mut *self.0.log.lock().unwrap();
            *out += 1;
            let earlier = attempts.iter().filter(|attempt| attempt.call == call).count();
            let attempt = Attempt { call, earlier, ms: self.0.ms(), out: *out };
            attempts.push(attempt);
            self.1(attempt)
        };
        sleep(Duration::from_millis(takes_ms)).await;
        self.0.log.lock().unwrap().1 -= 1;
        outcome
    }
}

impl Service {
    fn new(configure: impl FnOnce(&mut ModelInfo)) -> Arc<Self> {
        let mut info = ModelInfo::new("acme", "m");
        configure(&mut info);
        let limits = Arc::new(Limits::of(&info));
        Arc::new(Self { info, limits, began: Instant::now(), log: Mutex::default() })
    }

    fn with_slots(slots: usize) -> Arc<Self> {
        Self::new(|info| info.concurrency = slots)
    }

    /// A model whose `script` gives each attempt's milliseconds and outcome.
    fn model(
        self: &Arc<Self>,
        script: impl Fn(Attempt) -> (u64, Outcome) + Send + Sync,
    ) -> impl Provider {
        let gate = Gate::new(Scripted(Arc::clone(self), script), Arc::clone(&self.limits));
        Breaker::new(Retry::new(gate.with_grace(Duration::from_millis(120)), 4))
    }

    fn attempts(&self) -> Vec<Attempt> {
        self.log.lock().unwrap().0.clone()
    }

    fn ms(&self) -> u128 {
        self.began.elapsed().as_millis()
    }
}

/// Makes so many calls, so many at once, and gives their faults.
async fn run(model: &dyn Provider, calls: usize, at_once: usize) -> Vec<Fault> {
    let calls =
        stream::iter(0..calls).map(|call| async move { ask(model, &call.to_string()).await });
    let outcomes = calls.buffer_unordered(at_once);
    outcomes.filter_map(async |outcome| Some(outcome.err()?.fault)).collect().await
}

fn ok(ms: u64) -> (u64, Outcome) {
    (ms, Ok(Reply::new("ok")))
}

fn fail(fault: Fault, retry_after_s: Option<u64>) -> (u64, Outcome) {
    let mut error = ProviderError::new(fault, "no");
    error.retry_after = retry_after_s.map(Duration::from_secs);
    (2, Err(error))
}

#[tokio::test(start_paused = true)]
async fn each_fault_gets_its_number_of_tries() {
    let cases = [
        (Fault::Outage, None, 5),
        (Fault::TimedOut, None, 3),
        (Fault::Throttled, None, 31),
        (Fault::Outage, Some(3600), 1),
        (Fault::Rejected, None, 1),
        (Fault::Exhausted, Some(1), 1),
    ];
    for (fault, wait, tries) in cases {
        let service = Service::with_slots(1);
        assert_eq!(run(&service.model(|_| fail(fault, wait)), 1, 1).await, [fault]);
        assert_eq!(service.attempts().len(), tries, "{fault:?}");
    }
}

#[tokio::test(start_paused = true)]
async fn retries_are_spread_out_and_never_early() {
    for fault in [Fault::Throttled, Fault::Outage] {
        let service = Service::with_slots(16);
        let model = service.model(|at| if at.earlier == 0 { fail(fault, Some(7)) } else { ok(1) });
        assert_eq!(run(&model, 16, 16).await, []);
        let attempts = service.attempts();
        for call in 0..16 {
            let times: Vec<_> = attempts.iter().filter(|at| at.call == call).collect();
            assert!(times[1].ms >= times[0].ms + 7000);
        }
    }
    let service = Service::with_slots(16);
    let script = |at: Attempt| if at.earlier == 0 { fail(Fault::Outage, None) } else { ok(0) };
    run(&Retry::new(Scripted(Arc::clone(&service), script), 1), 16, 16).await;
    let mut times: Vec<_> = service.attempts().iter().map(|at| at.ms).collect();
    times.dedup();
    assert!(times.len() > 8, "{times:?}");
}

#[tokio::test(start_paused = true)]
async fn slots_are_shared_and_not_held_in_back_off() {
    let service = Service::with_slots(5);
    join(run(&service.model(|_| ok(50)), 99, 99), run(&service.model(|_| ok(70)), 99, 99)).await;
    assert_eq!(service.attempts().iter().map(|at| at.out).max(), Some(5));

    let service = Service::with_slots(1);
    run(&service.model(|at| if at.call == 0 { fail(Fault::Outage, None) } else { ok(1) }), 3, 3)
        .await;
    assert_eq!(service.attempts().iter().map(|at| at.call).collect::<Vec<_>>()[..4], [0, 1, 2, 0]);
}

#[tokio::test(start_paused = true)]
async fn requests_a_minute_hold_from_the_first_second() {
    let service = Service::new(|info| info.requests_per_minute = Some(120));
    join(run(&service.model(|_| ok(9)), 20, 20), run(&service.model(|_| ok(9)), 20, 20)).await;
    let attempts = service.attempts();
    assert!(attempts.windows(2).all(|pair| (500..505).contains(&(pair[1].ms - pair[0].ms))));
}

#[tokio::test(start_paused = true)]
async fn tokens_a_minute_follow_what_replies_used() {
    // 100 tokens a second, and calls that are larger or smaller than guessed.
    for (input, output) in [(900, 100), (5, 5)] {
        let service = Service::new(|info| info.tokens_per_minute = Some(6000));
        let reply = Reply::new("ok").with_usage(Usage::new(input, output));
        run(&service.model(|_| (20, Ok(reply.clone()))), 50, 16).await;
        let each = u128::from(input + output) * 10;
        assert!((0..).zip(service.attempts()).all(|(nth, at)| at.ms + 50 >= nth * each));
        assert!(service.ms() < 55 * each, "{}", service.ms());
    }
}

#[tokio::test(start_paused = true)]
async fn a_429_holds_back_the_whole_provider_which_then_recovers() {
    let service = Service::with_slots(16);
    let throttled =
        service.model(|at| if at.ms == 0 { fail(Fault::Throttled, Some(3)) } else { ok(1) });
    let sibling = service.model(|_| ok(100));
    let later = async {
        sleep(Duration::from_millis(10)).await;
        run(&sibling, 500, 16).await
    };
    assert_eq!(join(run(&throttled, 1, 1), later).await, (vec![], vec![]));
    let attempts = service.attempts();
    assert!(attempts[1].ms >= 3000);
    assert!(attempts[400..].iter().any(|at| at.out == 16));
}

#[tokio::test(start_paused = true)]
async fn throttling_that_never_lets_up_ends_the_model_but_a_minute_of_it_does_not() {
    let service = Service::with_slots(16);
    let faults = run(&service.model(|_| fail(Fault::Throttled, Some(1))), 16, 16).await;
    assert_eq!(faults, [Fault::Exhausted; 16]);
    assert!(service.ms() < 100_000, "{}", service.ms());

    let service = Service::with_slots(16);
    let model =
        service.model(|at| if at.ms < 60_000 { fail(Fault::Throttled, Some(1)) } else { ok(1) });
    assert_eq!(run(&model, 16, 16).await, []);
}

#[tokio::test(start_paused = true)]
async fn a_real_limit_is_neared_without_hammering() {
    let service = Service::with_slots(64);
    let taken = Mutex::new([0; 999]);
    let ten_a_second = service.model(|at| {
        let taken = &mut taken.lock().unwrap()[usize::try_from(at.ms / 1000).unwrap()];
        *taken += 1;
        if *taken > 10 { fail(Fault::Throttled, Some(1)) } else { ok(200) }
    });
    assert_eq!(run(&ten_a_second, 1000, 64).await, []);
    let (sent, ms) = (service.attempts().len(), service.ms());
    assert!(sent < 2500 && ms < 130_000, "{sent} requests in {ms} ms");
}

#[tokio::test(start_paused = true)]
async fn random_429s_do_not_bring_a_crawl() {
    for slots in [1, 16, 256] {
        let service = Service::with_slots(slots);
        let model = service.model(|at| {
            let mut hasher = DefaultHasher::new();
            (at.call, at.earlier).hash(&mut hasher);
            if hasher.finish().is_multiple_of(5) {
                fail(Fault::Throttled, Some(1))
            } else {
                ok(200)
            }
        });
        assert_eq!(run(&model, 2000, slots).await, []);
        // A call's own 200 ms and its quarter of a wait, then the unluckiest call's waits.
        let unslowed = 2000 * 450 / slots as u128 + 4000;
        assert!(service.ms() < unslowed * 3 / 2, "{slots} slots: {} ms", service.ms());
    }
}

#[tokio::test(start_paused = true)]
async fn opening_up_costs_less_than_one_answer() {
    let service = Service::with_slots(256);
    assert_eq!(run(&service.model(|_| ok(200)), 2000, 256).await, []);
    assert!(service.ms() <= 1760, "eight rounds take 1600 ms, and these took {}", service.ms());
}

#[tokio::test(start_paused = true)]
async fn a_spent_quota_fails_the_queue_and_keeps_what_is_paid_for() {
    let service = Service::new(|info| info.requests_per_minute = Some(60));
    let model =
        service.model(|at| if at.call == 0 { ok(5000) } else { fail(Fault::Exhausted, None) });
    assert_eq!(run(&model, 200, 100).await, [Fault::Exhausted; 199]);
    assert_eq!((service.attempts().len(), service.ms()), (2, 5000));

    sleep(Duration::from_mins(5)).await;
    assert_eq!(run(&model, 1, 1).await, [], "a long-lived host tries again");
}

#[tokio::test(start_paused = true)]
async fn a_dead_model_is_given_up_and_holds_up_nobody() {
    for answered in [0, 100] {
        let service = Service::with_slots(16);
        let dead =
            service.model(|at| if at.call < answered { ok(9) } else { fail(Fault::Outage, None) });
        let faults = run(&dead, 1000, 16).await;
        assert!(faults.iter().filter(|fault| **fault == Fault::Exhausted).count() > 850);
        assert!(service.attempts().len() < answered + 250);
        assert_eq!(run(&service.model(|_| ok(9)), 50, 16).await, []);
    }
}

#[tokio::test(start_paused = true)]
async fn calls_that_always_fail_do_not_end_a_healthy_model() {
    for (slots, answer_ms) in [(1, 9), (16, 9), (256, 9), (256, 60_000)] {
        let model = Service::with_slots(slots);
        let model = model
            .model(|at| if at.call % 5 == 0 { fail(Fault::Outage, None) } else { ok(answer_ms) });
        assert_eq!(run(&model, 500, slots).await, [Fault::Outage; 100]);
    }
}
