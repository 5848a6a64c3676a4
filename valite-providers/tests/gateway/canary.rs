use valite_core::{
    Hasher,
    canary::{
        Arm, Limits, Observation, Signal, State, Status, Tally, Terms, Ticket, Tickets, Watch,
    },
    privacy::Secret,
    store::MemoryStore,
};

const LIMITS: Limits = Limits { invalid: Some(0.01), p95_ms: Some(1000.0) };
const GOOD: Observation = Observation::Answered { valid: Some(true), slow: false };
const INVALID: Observation = Observation::Answered { valid: Some(false), slow: false };
const SLOW: Observation = Observation::Answered { valid: Some(true), slow: true };
const UNCHECKED: Observation = Observation::Answered { valid: None, slow: false };
const ERROR: Observation = Observation::Failed { slow: false };

/// Replicas that report to one log.
struct Fleet {
    store: MemoryStore,
    replicas: [Watch; 2],
    terms: Terms,
    conversations: u64,
}

impl Fleet {
    fn new(share: Option<f64>, before: &Tally) -> Self {
        Self {
            store: MemoryStore::default(),
            replicas: [(); 2].map(|()| Watch::new("support", "p1")),
            terms: Terms::new(share, LIMITS, before),
            conversations: 0,
        }
    }

    /// Reports so many new conversations of each kind.
    async fn see(&mut self, calls: &[(u64, Arm, Observation)]) -> Status {
        let mut tally = Tally::default();
        for &(count, arm, observation) in calls {
            for _ in 0..count {
                self.conversations += 1;
                tally.observe(arm, self.conversations, observation);
            }
        }
        self.report(&tally).await
    }

    /// The replicas take turns.
    async fn report(&mut self, tally: &Tally) -> Status {
        self.replicas.reverse();
        self.replicas[0].report(&self.store, &self.terms, tally).await.unwrap();
        self.replicas[0].status()
    }
}

fn regressed(status: &Status) -> Vec<Signal> {
    status.signals.iter().filter(|it| it.state == State::Regressed).map(|it| it.signal).collect()
}

#[tokio::test]
async fn each_signal_rolls_back_by_itself_for_good() {
    let failures = [INVALID, ERROR, SLOW, Observation::Corrected];
    for share in [Some(0.5), None] {
        for (signal, failure) in Signal::ALL.into_iter().zip(failures) {
            let mut fleet = Fleet::new(share, &Tally::default());
            let status = fleet.see(&[(40, Arm::Canary, GOOD), (20, Arm::Canary, failure)]).await;
            assert_eq!(regressed(&status), [signal]);
            let later =
                fleet.see(&[(10_000, Arm::Canary, GOOD), (99, Arm::Control, failure)]).await;
            assert_eq!(later.state, State::Regressed);
        }
    }
}

#[tokio::test]
async fn an_outage_of_both_arms_is_no_regression_and_speed_hides_none() {
    let mut fleet = Fleet::new(Some(0.1), &Tally::default());
    let status = fleet.see(&[(100, Arm::Canary, ERROR), (900, Arm::Control, ERROR)]).await;
    assert_eq!(status.state, State::Watching);
    let status = fleet.see(&[(10, Arm::Canary, INVALID), (500, Arm::Control, SLOW)]).await;
    assert_eq!(
        status.to_string(),
        "the canary regressed: schema failures in 10 of 10 calls, against 0 of 500 in the control"
    );
}

#[tokio::test]
async fn a_conversation_fails_once_whichever_replicas_it_reaches() {
    for share in [Some(0.1), None] {
        let (mut fleet, mut tally) = (Fleet::new(share, &Tally::default()), Tally::default());
        tally.observe(Arm::Canary, 7, INVALID);
        for _ in 0..50 {
            assert_eq!(fleet.report(&tally).await.state, State::Watching);
        }
        let mut reader = Watch::new("support", "p1");
        reader.catch_up(&fleet.store).await.unwrap();
        assert_eq!(reader.status().canary_calls, 50);
    }
}

#[tokio::test]
async fn safety_takes_evidence_on_every_signal_and_can_be_withdrawn() {
    for share in [Some(0.5), None] {
        let mut fleet = Fleet::new(share, &Tally::default());
        assert_eq!(fleet.see(&[(5000, Arm::Control, GOOD)]).await.state, State::Watching);
        assert_eq!(fleet.see(&[(5000, Arm::Canary, UNCHECKED)]).await.state, State::Watching);
        assert_eq!(fleet.see(&[(368, Arm::Canary, GOOD)]).await.state, State::Watching);
        assert_eq!(fleet.see(&[(100, Arm::Canary, GOOD)]).await.state, State::SafeToExpand);
        assert_eq!(fleet.see(&[(3, Arm::Canary, INVALID)]).await.state, State::Watching);
    }
}

#[tokio::test]
async fn tenants_are_held_to_their_own_history() {
    let mut before = Tally::default();
    (0..1000).for_each(|call| before.observe_before(if call % 5 == 0 { ERROR } else { GOOD }));
    let as_before = [(800, Arm::Canary, GOOD), (200, Arm::Canary, ERROR)];
    assert_eq!(Fleet::new(None, &before).see(&as_before).await.state, State::SafeToExpand);
    let unknown = Fleet::new(None, &Tally::default()).see(&as_before).await;
    assert_eq!(regressed(&unknown), [Signal::Error]);
}

#[tokio::test]
async fn overload_that_spares_one_arm_is_no_regression() {
    let mut fleet = Fleet::new(Some(0.5), &Tally::default());
    let canary = [(900, Arm::Canary, GOOD), (100, Arm::Canary, INVALID)];
    let control = [(90, Arm::Control, GOOD), (10, Arm::Control, INVALID)];
    let status =
        fleet.see(&[&canary[..], &control, &[(900, Arm::Control, UNCHECKED)]].concat()).await;
    assert_eq!((regressed(&status), status.unchecked), (vec![], 900));
}

/// Each trial has 400 failures of each kind, which fall in either arm alike.
#[tokio::test]
async fn four_signals_share_one_chance_of_a_false_rollback() {
    const TRIALS: u64 = 400;
    let mut rollbacks = 0;
    for trial in 0..TRIALS {
        let (mut fleet, mut status) = (Fleet::new(Some(0.5), &Tally::default()), Status::default());
        for step in 0..50 {
            let mut tally = Tally::default();
            let lots = Hasher::new("test").number(trial).number(step).finish().0;
            let failures = [INVALID, ERROR, SLOW, Observation::Corrected].into_iter().cycle();
            for ((lot, failure), conversation) in lots.into_iter().zip(failures).zip(step * 32..) {
                tally.observe(
                    if lot < 128 { Arm::Canary } else { Arm::Control },
                    conversation,
                    failure,
                );
            }
            status = fleet.report(&tally).await;
        }
        rollbacks += u64::from(status.state == State::Regressed);
    }
    assert!(rollbacks * 40 <= TRIALS, "{rollbacks} of {TRIALS}");
}

#[test]
fn a_ticket_is_good_only_as_written_and_for_its_tenant() {
    let tickets = Tickets::new(&Secret::new("one"));
    let ticket = Ticket { call: 1, route: 2, conversation: 3, arm: Some(Arm::Control) };
    let text = tickets.write(ticket, Some("acme"));
    assert_eq!(tickets.read(&text, Some("acme")), Some(ticket));
    assert_eq!(tickets.read(&text, Some("globex")), None);
    assert_eq!(Tickets::new(&Secret::new("two")).read(&text, Some("acme")), None);
    let other_arm = format!("{}1{}", &text[..48], &text[49..]);
    for edited in [&other_arm, &text[..64], "", &"é".repeat(40)] {
        assert_eq!(tickets.read(edited, Some("acme")), None);
    }
}
