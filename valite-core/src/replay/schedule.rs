//! Decides which lanes run when, so that a limited budget buys whole answers.

use std::sync::{
    Arc,
    atomic::{AtomicU64, Ordering::Relaxed},
};

use tokio::task::{JoinError, JoinSet};

use super::{Screening, Verdict, lane::Lane, summary::summarise, trial::Trial};
use crate::{Money, engine::EngineError, runner::Session};

/// More lanes than this at once would only queue for the same models.
const MOST_AT_ONCE: usize = 64;

/// Counts items for the progress callback.
#[derive(Debug)]
pub(super) struct Meter {
    done: AtomicU64,
    total: AtomicU64,
}

impl Meter {
    pub(super) fn advance(&self, session: &Session) {
        session.report(self.done.fetch_add(1, Relaxed) + 1, self.total.load(Relaxed));
    }

    /// Takes items that will not be needed off the total.
    pub(super) fn forgo(&self, items: usize) {
        self.total.fetch_sub(items as u64, Relaxed);
    }
}

/// Runs the lanes, and returns them in the order given.
///
/// A lane starts beside earlier ones only if the budget covers them all, with room to spare.
pub(super) async fn run(
    session: &Session,
    sites: &[Vec<Arc<Lane>>],
) -> Result<Vec<(Trial, Screening)>, EngineError> {
    let total = sites.iter().flatten().map(|lane| lane.conversations.len() as u64).sum();
    let meter = Arc::new(Meter { done: AtomicU64::new(0), total: AtomicU64::new(total) });
    let in_turn = session.engine().parts.replay.stop_at_first_pass;
    let size = if in_turn { usize::MAX } else { 1 };
    let mut waiting = sites.iter().flat_map(|lanes| lanes.chunks(size)).enumerate().peekable();

    let (mut running, mut promised, mut finished) = (JoinSet::new(), Money::ZERO, Vec::new());
    loop {
        while let Some(&(place, lanes)) = waiting.peek() {
            let need = lanes.iter().map(|lane| lane.outlay * 2).sum::<Money>();
            let fits = promised + need <= session.remaining() && running.len() < MOST_AT_ONCE;
            if !fits && !running.is_empty() {
                break;
            }
            promised += need;
            let job = cheapest_first(session.clone(), lanes.to_vec(), Arc::clone(&meter));
            running.spawn(async move { (place, need, job.await) });
            waiting.next();
        }
        let Some(joined) = running.join_next().await else { break };
        let (place, need, results) = rethrown(joined);
        promised = promised - need;
        finished.push((place, results?));
    }
    finished.sort_by_key(|(place, _)| *place);
    Ok(finished.into_iter().flat_map(|(_, results)| results).collect())
}

/// Tries each lane until one holds up.
async fn cheapest_first(
    session: Session,
    lanes: Vec<Arc<Lane>>,
    meter: Arc<Meter>,
) -> Result<Vec<(Trial, Screening)>, EngineError> {
    let (mut results, mut passed) = (Vec::new(), None);
    for lane in lanes {
        let mut trial = Trial::new(lane)?;
        trial.passed_over_for.clone_from(&passed);
        match passed {
            Some(_) => meter.forgo(trial.lane.conversations.len()),
            None => trial.run(&session, &meter).await,
        }
        let screening = summarise(&trial, session.engine().seed())?;
        if screening.verdict == Verdict::ScreenedIn {
            passed = Some(screening.candidate.clone());
        }
        results.push((trial, screening));
    }
    Ok(results)
}

/// Passes on the panic of a user's grader or provider. No task here is cancelled while awaited.
pub(super) fn rethrown<T>(joined: Result<T, JoinError>) -> T {
    joined.unwrap_or_else(|error| std::panic::resume_unwind(error.into_panic()))
}
