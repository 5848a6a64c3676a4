//! Running a plan, and storing what it found.

use std::collections::BTreeSet;

use futures_util::FutureExt;
use valite_core::{
    Timestamp, Warning,
    calibration::{Calibration, Finding, JudgeKind},
    engine::EngineError,
    estimate::DryRun,
};
use valite_stats::Verdict;

use super::{
    PreparedCalibration,
    assess::{self, Held},
    desk::{Desk, Notes},
    standings,
    trial::{Outcome, Subject},
};

/// A finding, and its own verdict if that is to be stored.
type Found = (Finding, Option<Verdict>);

impl PreparedCalibration {
    /// Works out what [`run`](Self::run) would send and cost. Nothing is sent.
    pub async fn estimate(&self) -> Result<DryRun, EngineError> {
        let (_, Notes { mut unsent, .. }) = self.hold_trials(true).await?;
        unsent.warnings.clone_from(&self.warnings);
        Ok(unsent)
    }

    /// Asks the questions, and stores the result. Work that ends early stores its replies alone,
    /// and running the same plan again resumes it.
    pub async fn run(&self) -> Result<Calibration, EngineError> {
        let (outcomes, notes) = self.hold_trials(false).await?;
        let held: Vec<_> = self.trials.iter().zip(outcomes.iter().map(Option::as_ref)).collect();
        let mut found = Vec::new();
        for subject in self.subjects() {
            found.extend(self.findings(subject, &held)?);
        }
        let unsettled = found.iter().any(|(finding, _)| finding.verdict == Verdict::Inconclusive);
        let halt = notes.halt.or(notes.outage.filter(|_| unsettled));

        let (mut warnings, mut results) = (self.warnings.clone(), Vec::new());
        for (mut finding, own) in found {
            if halt.is_none() {
                let stored =
                    standings::update(&self.engine, &self.id, &finding, own, &mut warnings).await?;
                if own.is_some() && stored == Verdict::Fail && finding.verdict != stored {
                    (finding.verdict, finding.reason) = (stored, "it failed earlier".to_owned());
                }
            }
            match &mut finding.callsite {
                Some(name) => *name = self.engine.privacy().redact_text(name).into_owned(),
                None => warnings.extend(assess::warnings(&finding)),
            }
            results.push(finding);
        }
        let mut calibration = Calibration {
            calibration: self.id.clone(),
            time: Timestamp::now(),
            passed: halt.is_none() && results.iter().all(|it| it.verdict == Verdict::Pass),
            complete: halt.is_none(),
            halt,
            pooled: results.first().map(|first| first.measured.clone()).unwrap_or_default(),
            results,
            spent_usd: notes.spent,
            warnings,
        };
        if calibration.complete {
            self.engine.save_calibration(&calibration).await?;
            // Only now, since the cause may quote a reply.
            calibration.warnings.extend(unanswered(&outcomes));
        }
        Ok(calibration)
    }

    async fn hold_trials(&self, dry: bool) -> Result<(Vec<Option<Outcome>>, Notes), EngineError> {
        let calls = self.trials.iter().map(|trial| &trial.specimen.call).collect();
        let desk = Desk::open(&self.engine, &self.id, calls, &self.models, dry).await?;
        desk.work(self.trials.iter().map(|trial| trial.hold(&desk).boxed()).collect()).await
    }

    /// Each judge once, that of `[replay]` first.
    fn subjects(&self) -> Vec<&Subject> {
        let general = self.engine.replay_config(None).judge;
        let mut subjects: Vec<_> = self.trials.iter().map(|trial| &trial.subject).collect();
        subjects.sort_by_key(|it| (general.as_deref() != Some(it.name()), it.name()));
        subjects.dedup_by_key(|it| it.name().to_owned());
        subjects
    }

    /// The pooled finding of one judge, and then that of each of its callsites.
    fn findings(&self, subject: &Subject, held: &[Held<'_>]) -> Result<Vec<Found>, EngineError> {
        let (name, seed) = (subject.name(), self.engine.seed());
        let mut held: Vec<_> =
            held.iter().copied().filter(|it| it.0.subject.name() == name).collect();
        let sampled: BTreeSet<_> =
            self.callsites.iter().filter(|(_, judge)| judge == name).map(|it| &*it.0).collect();
        let is_rubric = subject.kind() == JudgeKind::Rubric;

        let pooled = assess::finding(subject, None, &held, seed)?;
        let general = is_rubric || (self.representative && !sampled.is_empty());
        let mut found = vec![(pooled.clone(), general.then_some(pooled.verdict))];
        held.sort_by_key(|&(trial, _)| &trial.specimen.callsite);
        for here in held.chunk_by(|a, b| a.0.specimen.callsite == b.0.specimen.callsite) {
            let Some(callsite) = here[0].0.specimen.callsite.as_deref() else { continue };
            let mut finding = assess::finding(subject, Some(callsite), here, seed)?;
            let own = finding.verdict;
            if own == Verdict::Inconclusive && pooled.verdict != own {
                finding.verdict = pooled.verdict;
                finding.reason = format!("as pooled; {}", finding.reason);
            }
            // A pooled verdict that is not stored cannot be borrowed later.
            let stored = if general { own } else { finding.verdict };
            found.push((finding, (is_rubric || sampled.contains(callsite)).then_some(stored)));
        }
        Ok(found)
    }
}

fn unanswered(outcomes: &[Option<Outcome>]) -> Option<Warning> {
    let mut causes = outcomes.iter().flatten().filter_map(|outcome| match outcome {
        Outcome::Unanswered(cause) => Some(cause),
        Outcome::Judged(_) | Outcome::Identical => None,
    });
    let (first, count) = (causes.next()?, causes.count() + 1);
    let message = format!("{count} item(s) went unanswered and were left out. The first: {first}");
    Some(Warning::new("unanswered", message))
}
