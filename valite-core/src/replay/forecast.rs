//! The dry run of a replay.

use std::sync::Arc;

use valite_stats::screen;

use super::{
    Replay, Verdict,
    lane::{Lane, Tariffs},
};
use crate::{
    Provider,
    engine::EngineError,
    estimate::{DryRun, Estimate, Purpose},
    provider::Request,
    runner::Session,
};

/// Counts a lane's work. `resumed` is the result so far of the same run.
pub(super) fn add(
    dry_run: &mut DryRun,
    session: &Session,
    lane: &Lane,
    resumed: Option<&Replay>,
) -> Result<(), EngineError> {
    let (callsite, method) = (&lane.site.callsite.name, &lane.site.method);
    let earlier = resumed.and_then(|replay| lane.row_in(replay));
    let settled =
        earlier.filter(|row| matches!(row.verdict, Verdict::ScreenedIn | Verdict::ScreenedOut));
    let expected = match settled {
        _ if !method.settings.early_stop => u64::MAX,
        Some(row) => row.items,
        None => usual_items(lane)?,
    };

    let tariffs = Tariffs::new(session.engine(), lane);
    for (conversation, index) in lane.conversations.iter().zip(0..) {
        let mut count = |purpose, work: Estimate| {
            dry_run.add(callsite, purpose, if index < expected { work } else { work.unlikely() });
        };
        for call in &conversation.calls {
            let (prompt, captured) = (Arc::new(call.prompt()), call.reply());
            let whole = call.to_call();
            let request = Request::captured(&whole, &prompt, method.settings.incumbent.as_deref());
            let known = |model: &Arc<dyn Provider>| {
                model.prepare(&request).is_ok_and(|it| session.knows(call, model.info(), &it))
            };
            let answered = known(&lane.candidate);
            if !answered {
                count(Purpose::Candidate, tariffs.candidate.answer(&prompt, captured));
            }
            if let Some((control, tariff)) = method.control.as_ref().zip(tariffs.control.as_ref())
                && !known(control)
                && lane.is_first
            {
                count(Purpose::Control, tariff.answer(&prompt, captured));
            }
            if !(answered && earlier.is_some_and(|row| index < row.items)) {
                // A judge votes in both orders, and a grader scores both answers.
                for tariff in &tariffs.consultants {
                    count(Purpose::Judge, tariff.opinions(2, &prompt, captured));
                }
            }
        }
    }
    Ok(())
}

/// Simulated candidates of mixed quality take about five times as many items as one that always
/// ties, at a margin of 0.1, and that multiple grows as the margin narrows.
fn usual_items(lane: &Lane) -> Result<u64, EngineError> {
    let margin = lane.site.method.settings.margin;
    let ties = screen::ties_to_pass(margin, lane.rivals)? as f64;
    #[expect(clippy::cast_possible_truncation, clippy::cast_sign_loss, reason = "it saturates")]
    Ok((ties * (0.5 / margin).max(1.0)) as u64)
}
