//! Runs one lane until its verdict is known.
//!
//! Items enter the test in the sample's order, whatever order their replies arrive in.

use std::{collections::BTreeMap, sync::Arc, time::Duration};

use futures_util::future::join_all;
use tokio::task::JoinSet;
use valite_stats::{Difference, screen::Screen};

use super::{
    assess::{Assessment, assess},
    lane::Lane,
    schedule::Meter,
};
use crate::{
    engine::EngineError,
    evidence::Outcome,
    runner::{Caller, Cause, Halt, Session, Withdrawal},
    sample::Replayable,
};

/// From this many items on, a lane that is mostly unanswered is not worth paying for.
const FEWEST_TO_ABANDON: usize = 30;
/// The fewest items kept under way, so that the last stretch before a verdict is not sent singly.
const LEAST_LOOKAHEAD: usize = 4;
/// How long replies that are no longer needed are awaited, since they are paid for.
const STRAGGLERS: Duration = Duration::from_secs(30);

/// A lane, as far as it has been run.
pub(super) struct Trial {
    pub(super) lane: Arc<Lane>,
    /// The assessments of each conversation that entered the test.
    pub(super) items: Vec<Vec<Assessment>>,
    pub(super) differences: Vec<Difference>,
    /// The sequential test, unless every item is to be used.
    pub(super) screen: Option<Screen>,
    pub(super) halt: Option<Halt>,
    /// The cheaper candidate that made trying this one needless.
    pub(super) passed_over_for: Option<String>,
    unanswered: usize,
    outages: usize,
}

/// One conversation's assessments, with what happened to their requests.
struct Arrival {
    assessments: Vec<Assessment>,
    halt: Option<Halt>,
    cut_short: bool,
    outage: bool,
    paid: bool,
}

impl Trial {
    pub(super) fn new(lane: Arc<Lane>) -> Result<Self, EngineError> {
        let settings = &lane.site.method.settings;
        let screen = || Screen::new(settings.margin, lane.conversations.len(), lane.rivals);
        Ok(Self {
            screen: settings.early_stop.then(screen).transpose()?,
            lane,
            items: Vec::new(),
            differences: Vec::new(),
            halt: None,
            passed_over_for: None,
            unanswered: 0,
            outages: 0,
        })
    }

    /// Each call that entered the test, with the number of calls in the logs that it stands for.
    pub(super) fn calls(&self) -> impl Iterator<Item = (&Replayable, &Assessment, f64)> + Clone {
        self.lane.conversations.iter().zip(&self.items).flat_map(|(conversation, assessments)| {
            let calls = conversation.calls.iter().zip(assessments);
            calls.map(|(call, assessment)| (call, assessment, conversation.weight))
        })
    }

    pub(super) fn mostly_unanswered(&self) -> bool {
        self.unanswered * 2 > self.items.len()
    }

    /// Whether the test has all the items that it wants.
    pub(super) fn is_finished(&self) -> bool {
        let Some(screen) = &self.screen else {
            return self.items.len() == self.lane.conversations.len();
        };
        screen.stop().is_some() || (screen.len() >= FEWEST_TO_ABANDON && self.mostly_unanswered())
    }

    pub(super) async fn run(&mut self, session: &Session, meter: &Meter) {
        let interrupt = &session.engine().parts.interrupt;
        tokio::select! {
            biased;
            () = interrupt.triggered() => self.halt = Some(Halt::interrupted()),
            () = self.work(session, meter) => {}
        }
        if self.is_finished() {
            self.halt = None;
        }
        if self.halt.is_none() && self.outages * 2 > self.items.len() {
            let (candidate, callsite) = (&self.lane.info().name, &self.lane.site.callsite.name);
            let message = format!(
                "most calls for `{candidate}` at `{callsite}` met an outage; run the same command \
                 to retry them"
            );
            self.halt = Some(Halt::new(Cause::Outage, message));
        }
        meter.forgo(self.lane.conversations.len() - self.items.len());
    }

    async fn work(&mut self, session: &Session, meter: &Meter) {
        let withdrawal = Withdrawal::default();
        let (mut under_way, mut arrived) = (JoinSet::new(), BTreeMap::<usize, Arrival>::new());
        let (mut started, mut paying) = (0, false);
        while !self.is_finished() {
            let width = self.width(session);
            let wanted = self.items.len().saturating_add(self.lookahead(width, paying));
            let wanted = wanted.min(self.lane.journalled.unwrap_or(self.lane.conversations.len()));
            // Twice the width, so that a slow grader does not leave the model idle.
            while self.halt.is_none() && started < wanted && under_way.len() < 2 * width {
                under_way.spawn(self.attempt(session, started, &withdrawal));
                started += 1;
            }
            let Some(joined) = under_way.join_next().await else { break };
            let (index, arrival) = super::schedule::rethrown(joined);
            if arrival.halt.is_some() || arrival.cut_short {
                withdrawal.withdraw();
                self.halt = self.halt.take().or(arrival.halt);
                continue;
            }
            arrived.insert(index, arrival);
            while !self.is_finished()
                && let Some(arrival) = arrived.remove(&self.items.len())
            {
                paying = arrival.paid;
                self.enter(arrival);
                meter.advance(session);
            }
        }
        withdrawal.withdraw();
        let _ = tokio::time::timeout(STRAGGLERS, under_way.join_all()).await;
    }

    /// How many requests the lane's models take at once.
    fn width(&self, session: &Session) -> usize {
        let executor = &session.engine().parts.executor;
        let models = [&self.lane.candidate].into_iter().chain(self.lane.site.method.onlookers());
        let widest = models.map(|model| executor.concurrency(model.info())).max();
        widest.unwrap_or_default().clamp(1, 1 << 20)
    }

    /// How many items past those entered may be under way.
    ///
    /// Those that no verdict can come before cost nothing extra. A few more are risked for speed,
    /// but not while replies come from the journal, so that a rerun pays for nothing.
    fn lookahead(&self, width: usize, paying: bool) -> usize {
        let Some(screen) = &self.screen else { return usize::MAX };
        let mut certain = screen.fewest_items_to_stop();
        if self.unanswered > 0 {
            certain = certain.min(FEWEST_TO_ABANDON.saturating_sub(screen.len()).max(1));
        }
        if !paying {
            return certain;
        }
        let likely = (screen.items_to_settle().unwrap_or(usize::MAX) / 2).min(screen.len() / 4);
        certain.max(likely.max(LEAST_LOOKAHEAD).min(width))
    }

    fn attempt(
        &self,
        session: &Session,
        index: usize,
        withdrawal: &Withdrawal,
    ) -> impl Future<Output = (usize, Arrival)> + use<> {
        let lane = Arc::clone(&self.lane);
        let again = index < lane.reached;
        let caller = |call: &Replayable| {
            session.caller(call.clone()).tried_before(again).until(withdrawal.clone())
        };
        let callers: Vec<Caller> = lane.conversations[index].calls.iter().map(caller).collect();
        async move {
            let assessed = callers.iter().map(|it| assess(it, &lane.site.method, lane.info()));
            let arrival = Arrival {
                assessments: join_all(assessed).await,
                halt: callers.iter().find_map(Caller::halt),
                cut_short: callers.iter().any(Caller::was_cut_short),
                outage: callers.iter().any(Caller::met_outage),
                paid: callers.iter().any(|caller| caller.paid().is_some()),
            };
            (index, arrival)
        }
    }

    fn enter(&mut self, Arrival { assessments, outage, .. }: Arrival) {
        let calls: Vec<_> = assessments.iter().map(|call| call.score.difference).collect();
        let difference = Difference::mean(&calls).unwrap_or(Difference::UNKNOWN);
        if let Some(screen) = &mut self.screen {
            screen.push(difference);
        }
        let unanswered = assessments.iter().any(|call| call.score.outcome == Outcome::Unanswered);
        self.unanswered += usize::from(unanswered);
        self.outages += usize::from(unanswered && outage);
        self.differences.push(difference);
        self.items.push(assessments);
    }
}
