//! Passes that say nothing of the candidate, because a bad one would have passed as well.

use valite_stats::screen;

use super::{QualityMethod, Screening, trial::Trial};
use crate::{
    Finish, Reply,
    calibration::{JudgeKind, Standing},
};

/// The most tokens that an answer which is really empty is billed for.
const EMPTY_TOKENS: u64 = 4;

/// Why this trial's pass cannot be believed, and what to do about it.
pub(super) fn of_pass(trial: &Trial, row: &Screening) -> Option<(&'static str, &'static str)> {
    if answers_are_missing(trial, row) {
        Some((
            "too many captured answers were billed but have no text, and anything beats those",
            "log the answers' text, or set `incumbent` and `control = true`",
        ))
    } else if judge_goes_by_position(trial, row) {
        Some((
            "the judge's votes mostly change with the order, so its ties mean nothing",
            "run `valite calibrate`, or choose another judge",
        ))
    } else if proxy_is_blind(trial, row) {
        Some((
            "the incumbent's own token overlap is within the margin, so any answer would pass",
            "set `judge` or `graders`",
        ))
    } else {
        None
    }
}

fn answers_are_missing(trial: &Trial, row: &Screening) -> bool {
    let lost = |Reply { output, usage, .. }: &Reply| {
        let visible = usage.map_or(0, |it| it.output_tokens.saturating_sub(it.reasoning_tokens));
        let empty = output.text.is_empty() && output.tool_calls.is_empty();
        empty && output.finish == Finish::Stop && visible > EMPTY_TOKENS
    };
    let missing = trial
        .calls()
        .filter(|(call, it, _)| it.control.is_none() && call.reply().is_some_and(lost));
    screen::mostly_bad(missing.count() as u64, row.calls)
}

/// A judge that guesses between equal answers contradicts itself only half of the time.
fn judge_goes_by_position(trial: &Trial, row: &Screening) -> bool {
    let contradictions = trial.calls().filter_map(|(_, it, _)| match it.votes.as_slice() {
        [first, second] => Some(first.preference != second.preference),
        _ => None,
    });
    let (judged, contradicted) =
        (contradictions.clone().count(), contradictions.filter(|&it| it).count());
    let mut pairwise = trial.lane.site.judges.iter().filter(|it| it.kind == JudgeKind::Pairwise);
    !pairwise.any(|judge| judge.standing.as_ref().is_some_and(Standing::passed))
        && contradicted * 4 > judged * 3
        && contradicted as f64 > row.quality.margin * row.calls as f64
}

/// An answer that is the control arm's own needs no measuring, so only the others count.
fn proxy_is_blind(trial: &Trial, row: &Screening) -> bool {
    let overlaps = trial.calls().filter_map(|(_, it, _)| {
        let differs = it.control.as_ref()?.output != it.candidate.as_ref()?.reply.output;
        it.baseline_grades.first().filter(|_| differs).map(|graded| graded.score)
    });
    let (differing, total) = (overlaps.clone().count() as f64, overlaps.sum::<f64>());
    row.quality.method == QualityMethod::F1
        && differing * 2.0 > row.calls as f64
        && total <= row.quality.margin * differing
}
