//! Scores an old run again under today's prices, graders, judge and margin.

use std::sync::Arc;

use super::{
    PreparedReplay, Replay,
    history::History,
    lane::{self, Lane},
    method::Methods,
    warnings,
};
use crate::{
    Engine, Provider, Warning,
    engine::EngineError,
    provider::Request,
    runner::Session,
    sample::{Hand, Replayable, Sample},
};

impl Engine {
    /// Prices and grades the sample of the replay `run` again, as a new run.
    ///
    /// No candidate or control arm is called: their replies come from the journal, and where those
    /// run out before a verdict, the result is inconclusive. A judge or a rubric that has not seen
    /// an answer yet is called, within the budget.
    pub async fn rescore(&self, run: &str) -> Result<Replay, EngineError> {
        self.prepare_rescore(run).await?.run().await
    }

    /// Finds the sample of the replay `run` in the logs, and its replies in the journal.
    pub async fn prepare_rescore(&self, run: &str) -> Result<PreparedReplay, EngineError> {
        let original = self.past_replay(run).await?;
        let (filter, methods) = (original.filter.clone(), Methods::new(self)?);
        let (history, start) = History::rescoring(self, &methods, &original).await?;
        let triage = self.triage(&filter).await?;
        let samples = self.fetch(&filter, &triage, &start.picks, Hand::new(self)).await?;
        let calls: Vec<_> = samples.iter().flat_map(Sample::calls).collect();
        let session = self.session(&start.run, start.draw, &calls).await?.replaying_nothing();
        let lost = lost_calls(calls.len(), start.picks.calls().count());

        let mut sites = Vec::with_capacity(samples.len());
        for sample in samples {
            let mut lanes = Lane::all(self, methods.at(&sample.callsite.name), sample).await?;
            for lane in &mut lanes {
                lane.journalled = Some(journalled(&session, lane, &original));
            }
            sites.push(lanes);
        }
        lane::rank(&mut sites);
        let sites: Vec<Vec<_>> =
            sites.into_iter().map(|lanes| lanes.into_iter().map(Arc::new).collect()).collect();
        let mut warnings = warnings::before(self, &triage, &sites)?;
        warnings.extend(lost);
        Ok(PreparedReplay { session, filter, methods, triage, history, start, sites, warnings })
    }
}

/// How many of a lane's conversations the journal can speak for.
///
/// A reply that the original run asked for and never got stays in the test, unanswered. To skip it
/// would leave only the calls that went well.
fn journalled(session: &Session, lane: &Lane, original: &Replay) -> usize {
    let method = &lane.site.method;
    let known = |call: &Replayable| {
        let prompt = Arc::new(call.prompt());
        let whole = call.to_call();
        let request = Request::captured(&whole, &prompt, method.settings.incumbent.as_deref());
        [&lane.candidate].into_iter().chain(&method.control).all(|model: &Arc<dyn Provider>| {
            model.prepare(&request).is_ok_and(|it| session.knows(call, model.info(), &it))
        })
    };
    if !lane.calls().any(known) {
        return 0;
    }
    let asked = lane.row_in(original).map_or(0, |row| row.items);
    let numbered = (0..).zip(&lane.conversations);
    numbered.take_while(|(place, it)| *place < asked || it.calls.iter().all(known)).count()
}

fn lost_calls(found: usize, frozen: usize) -> Option<Warning> {
    (found < frozen).then(|| {
        let message = format!(
            "{} of the run's {frozen} sampled calls are left out: they are no longer in the logs, \
             or may no longer be replayed; `valite triage` shows which callsites are",
            frozen - found
        );
        Warning::new("sample_incomplete", message)
    })
}
