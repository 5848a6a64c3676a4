//! Turns the evidence into a verdict, and says what would settle one that is still open.

use valite_stats::{
    Verdict as Test, paired,
    screen::{self, Screen},
};

use super::{
    NextStep, QualityMethod, Screening, Verdict, assess::LIMIT_TOO_LOW, doubts, lane::Trust,
    trial::Trial,
};
use crate::{engine::EngineError, runner::Cause};

/// Fills in the row's interval, verdict, reason and next step.
pub(super) fn decide(
    trial: &Trial,
    row: &mut Screening,
    less_compliant: bool,
    seed: u64,
) -> Result<(), EngineError> {
    if let Some(cheaper) = &trial.passed_over_for {
        row.reason = format!("`{cheaper}` is cheaper, and holds up");
        return Ok(());
    }
    if trial.lane.conversations.is_empty() {
        let commonest = trial.lane.skipped.iter().max_by_key(|(_, calls)| **calls);
        row.reason = commonest.map_or("nothing to replay".to_owned(), |(why, _)| why.to_string());
        return Ok(());
    }
    let test = if let Some(screen) = &trial.screen {
        row.quality.interval = screen.interval();
        screen.stop().map_or(Test::Inconclusive, screen::Stop::verdict)
    } else {
        let all = paired::compare(&trial.differences, row.quality.margin, trial.lane.rivals, seed)?;
        row.quality.interval = all.interval;
        if trial.is_finished() { all.verdict } else { Test::Inconclusive }
    };

    let untrusted = trial.lane.site.judges.iter().any(Trust::failed);
    let mostly_bad = screen::mostly_bad(row.quality.bad, row.calls - row.unanswered);
    let ran_out = trial.lane.journalled == Some(trial.items.len())
        && trial.items.len() < trial.lane.conversations.len();
    let (verdict, reason, step) = match test {
        _ if less_compliant => {
            (Verdict::ScreenedOut, "it breaks the request's contract more often".to_owned(), None)
        }
        Test::Fail => {
            let least = (-row.quality.interval.upper * 100.0).floor();
            (Verdict::ScreenedOut, format!("at least {least}% worse"), None)
        }
        _ if mostly_bad => {
            let fix = "check that the graders and the criteria fit this callsite";
            (
                Verdict::Inconclusive,
                "too many pairs are both unusable".to_owned(),
                Some(advise(fix)),
            )
        }
        _ if untrusted => {
            let fix = "choose another judge, and run `valite calibrate`";
            (Verdict::Inconclusive, "the judge failed calibration".to_owned(), Some(advise(fix)))
        }
        Test::Pass => match doubts::of_pass(trial, row) {
            Some((doubt, fix)) => (Verdict::Inconclusive, doubt.to_owned(), Some(advise(fix))),
            None => (Verdict::ScreenedIn, at_most_worse(row), None),
        },
        Test::Inconclusive if ran_out => {
            let reason =
                format!("the journalled answers ran out after {} conversations", row.items);
            (Verdict::Inconclusive, reason, Some(advise("run `valite replay` to ask for more")))
        }
        Test::Inconclusive => {
            (Verdict::Inconclusive, at_most_worse(row), Some(settle(trial, row)?))
        }
    };
    (row.verdict, row.reason, row.next_step) = (verdict, reason, step);
    Ok(())
}

fn at_most_worse(row: &Screening) -> String {
    match (-row.quality.interval.lower * 100.0).ceil() {
        most if most >= 100.0 => "too little evidence".to_owned(),
        most if most <= 0.0 => "no worse".to_owned(),
        most => format!("at most {most}% worse"),
    }
}

fn advise(advice: impl Into<String>) -> NextStep {
    NextStep { advice: advice.into(), items: None, cost_usd: None }
}

fn settle(trial: &Trial, row: &Screening) -> Result<NextStep, EngineError> {
    /// A few unanswered calls cost more power than many further items would bring.
    const TOO_MANY_UNANSWERED: f64 = 0.02;
    let lane = &trial.lane;
    let limited = row.failures.get(LIMIT_TOO_LOW).copied().unwrap_or_default();
    if limited * 2 > row.unanswered {
        return Ok(advise("raise the output limit with a variant"));
    }
    if let Some(halt) = &trial.halt {
        return Ok(advise(match halt.cause {
            Cause::Setup => "mend the provider's settings, and run the same command",
            Cause::Budget => "raise `budget_usd`, and run the same command",
            Cause::Interrupted | Cause::Outage => "run the same command to resume",
        }));
    }
    if row.unanswered as f64 > TOO_MANY_UNANSWERED * row.calls as f64 {
        return Ok(advise(format!("fix and retry the {} unanswered call(s)", row.unanswered)));
    }

    let mut screen = Screen::new(row.quality.margin, usize::MAX, lane.rivals)?;
    for &difference in &trial.differences {
        screen.push(difference);
    }
    let more = screen.items_to_settle().filter(|&more| more > 0);
    // A fixed-size test may stay open where a sequential one would not, and then needs as many again.
    let more = more.or_else(|| screen.items_to_settle().map(|_| trial.items.len()));
    let fewest = screen::ties_to_pass(row.quality.margin, lane.rivals)?;
    Ok(match more {
        Some(more) => {
            let (items, cost_usd) = (more as u64, lane.cost_of(more as u64));
            let cost = cost_usd.map(|cost| format!(" ({cost})")).unwrap_or_default();
            let beyond_sample = trial.items.len() + more > lane.conversations.len();
            let how = if lane.site.more || !beyond_sample {
                let sample = lane.site.method.settings.sample.saturating_add(2 * more);
                format!("raise `sample` to {sample}")
            } else {
                "capture more traffic".to_owned()
            };
            let advice = format!("about {more} more conversations{cost} would settle it: {how}");
            NextStep { advice, items: Some(items), cost_usd }
        }
        None if row.quality.method == QualityMethod::F1 && !row.quality.control => {
            advise("token overlap cannot settle this: set `judge`, `graders` or `incumbent`")
        }
        None if trial.items.len() < fewest => {
            let how = lane.site.way_to_more();
            advise(format!("even an equal candidate needs {fewest} conversations: {how}"))
        }
        None => advise(format!(
            "it is too near the margin of {} for more items to settle it soon: try another \
             candidate, or widen `margin` if that loss is acceptable",
            row.quality.margin
        )),
    })
}
