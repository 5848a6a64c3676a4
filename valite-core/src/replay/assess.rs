//! Replays one call on one candidate, and decides what the answer counts as.

use std::sync::Arc;

use valite_stats::Difference;

use super::method::{Method, Scorer};
use crate::{
    Case, Finish, Grader, Judge, Money, Output, Prompt, Reply,
    compliance::Violation,
    evidence::{Graded, Outcome, Reason},
    judge::{Pair, Preference, Vote},
    provider::{Fault, ModelInfo, ProviderError},
    runner::Caller,
};

/// The kinds of [`Reason`] that other modules act on.
pub(super) const LIMIT_TOO_LOW: &str = "limit too low";
pub(super) const REJECTED: &str = "request rejected";
pub(super) const TIMED_OUT: &str = "timed out";

/// All that is known of one call on one candidate.
#[derive(Debug)]
pub(super) struct Assessment {
    pub(super) score: Score,
    pub(super) candidate: Option<Checked>,
    /// The control arm's reply, where it is the baseline.
    pub(super) control: Option<Arc<Reply>>,
    pub(super) captured_violation: Option<Box<Violation>>,
    pub(super) baseline_grades: Vec<Graded>,
    pub(super) votes: Vec<Vote>,
}

#[derive(Debug)]
pub(super) struct Checked {
    pub(super) reply: Arc<Reply>,
    pub(super) cost: Option<Money>,
    pub(super) violation: Option<Box<Violation>>,
    pub(super) grades: Vec<Graded>,
}

#[derive(Debug)]
pub(super) struct Score {
    pub(super) outcome: Outcome,
    pub(super) difference: Difference,
    pub(super) reason: Option<Box<Reason>>,
}

impl Score {
    fn of(outcome: Outcome) -> Self {
        let difference = match outcome {
            Outcome::Win => Difference::WIN,
            Outcome::Tie | Outcome::Bad => Difference::TIE,
            Outcome::Loss => Difference::LOSS,
            Outcome::Unanswered => Difference::UNKNOWN,
        };
        Self { outcome, difference, reason: None }
    }

    fn because(self, kind: impl Into<String>, detail: impl Into<String>) -> Self {
        Self { reason: Some(Box::new(Reason::new(kind, detail))), ..self }
    }

    fn unanswered(kind: impl Into<String>, error: &impl ToString) -> Self {
        Self::of(Outcome::Unanswered).because(kind, error.to_string())
    }

    /// A failed check is a loss, unless the baseline fails it too.
    fn failure(shared: bool) -> Self {
        Self::of(if shared { Outcome::Bad } else { Outcome::Loss })
    }

    /// Grades lie from 0 to 1, so a difference of them is always in range.
    fn between(outcome: Outcome, lo: f64, hi: f64) -> Self {
        let difference = Difference::between(lo, hi).unwrap_or(Difference::UNKNOWN);
        Self { outcome, difference, reason: None }
    }

    fn without_reply(error: &ProviderError) -> Self {
        match error.fault {
            Fault::Rejected => Self::of(Outcome::Loss).because(REJECTED, &error.message),
            Fault::TimedOut => Self::unanswered(TIMED_OUT, error),
            _ => Self::unanswered("outage", error),
        }
    }

    pub(super) fn is(&self, kind: &str) -> bool {
        self.reason.as_ref().is_some_and(|reason| reason.kind == kind)
    }
}

/// A step either lets the next one go on, or settles the score.
type Step<T = ()> = Result<T, Score>;

pub(super) async fn assess(caller: &Caller, method: &Method, candidate: &ModelInfo) -> Assessment {
    let (engine, prompt) = (caller.engine(), Arc::new(caller.call().prompt()));
    let ask = |model| caller.replay(model, &prompt, method.settings.incumbent.as_deref());
    // Boxed, so that a run with no control arm does not carry the room for one.
    let control = method.control.as_ref().map(|model| Box::pin(ask(&model.info().name)));
    let (reply, control) =
        tokio::join!(ask(&candidate.name), futures_util::future::OptionFuture::from(control));

    // Lanes hold no call whose schema is unusable.
    let violation =
        |output| engine.parts.contracts.check(&prompt, output).ok()?.err().map(Box::new);
    let no_answer = Output::default();
    let captured = caller.call().output().unwrap_or(&no_answer);
    // A broken control arm must not flatter the candidate, so the captured answer then stands.
    let fresh = control.as_ref().and_then(|control| control.as_ref().ok());
    let fresh = fresh.filter(|reply| violation(&reply.output).is_none());
    let captured_violation = violation(captured);
    let mut comparison = Comparison {
        caller,
        method,
        prompt: &prompt,
        captured,
        fresh: fresh.map(|reply| &reply.output),
        // Every item keeps these to the end of the run, and an empty `Vec` grows to four.
        grades: Vec::with_capacity(method.graders.len()),
        baseline_grades: Vec::with_capacity(method.graders.len()),
        votes: Vec::new(),
    };

    let broken = reply.as_ref().ok().and_then(|reply| violation(&reply.output));
    let score = match (&reply, &broken, &control) {
        (Err(error), ..) => Score::without_reply(error),
        (Ok(reply), ..) if thought_to_the_limit(reply) => {
            Score::unanswered(LIMIT_TOO_LOW, &"the output limit was spent on reasoning")
        }
        (_, Some(broken), _) => Score::failure(captured_violation.is_some())
            .because(format!("not compliant: {}", broken.kind), &broken.detail),
        (_, _, Some(Err(error))) => Score::unanswered("control failed", error),
        (Ok(reply), ..) => comparison.score(candidate, &reply.output).await.unwrap_or_else(|it| it),
    };
    let Comparison { grades, baseline_grades, votes, .. } = comparison;
    let control = fresh.cloned();
    let candidate = reply.ok().map(|reply| {
        let cost = engine.pricing().reply_cost(candidate, &reply);
        Checked { reply, cost, violation: broken, grades }
    });
    Assessment { score, candidate, control, captured_violation, baseline_grades, votes }
}

/// Some APIs do not count reasoning apart, and then an empty answer at the limit gives it away.
fn thought_to_the_limit(Reply { output, usage, .. }: &Reply) -> bool {
    let mostly = usage.is_some_and(|usage| usage.reasoning_tokens > usage.output_tokens / 2);
    let silent = output.text.trim().is_empty() && output.tool_calls.is_empty();
    output.finish == Finish::Length && (mostly || silent)
}

/// The grading and judging of a compliant answer.
struct Comparison<'a> {
    caller: &'a Caller,
    method: &'a Method,
    prompt: &'a Prompt,
    captured: &'a Output,
    fresh: Option<&'a Output>,
    grades: Vec<Graded>,
    baseline_grades: Vec<Graded>,
    votes: Vec<Vote>,
}

impl<'a> Comparison<'a> {
    async fn score(&mut self, model: &ModelInfo, answer: &Output) -> Step<Score> {
        self.check(answer).await?;
        match &self.method.scorer {
            Scorer::Judge(judge) => self.judge(&**judge, model, answer).await,
            Scorer::Graders => self.lead().await,
            Scorer::Proxy(proxy) => self.likeness(&**proxy, answer).await,
        }
    }

    fn baseline(&self) -> &'a Output {
        self.fresh.unwrap_or(self.captured)
    }

    /// Runs the graders. One failure that the baseline does not share is a loss, whatever else.
    async fn check(&mut self, answer: &Output) -> Step {
        let mut settled: Option<Score> = None;
        for grader in &self.method.graders {
            if settled.is_some() && !grader.models().is_empty() {
                break;
            }
            match self.check_with(&**grader, answer).await {
                Ok(()) => {}
                Err(loss) if loss.outcome == Outcome::Loss => return Err(loss),
                Err(unknown) if unknown.outcome == Outcome::Unanswered => settled = Some(unknown),
                Err(bad) => settled = settled.or(Some(bad)),
            }
        }
        settled.map_or(Ok(()), Err)
    }

    async fn check_with(&mut self, grader: &dyn Grader, answer: &Output) -> Step {
        let own = self.grade(grader, answer).await?;
        let failure = own.reason.clone().filter(|_| own.score == 0.0);
        self.grades.push(own);
        let Some(why) = failure else { return Ok(()) };
        let baseline = self.grade(grader, self.baseline()).await?;
        let score = Score::failure(baseline.score == 0.0);
        self.baseline_grades.push(baseline);
        Err(score.because(format!("failed {}", grader.name()), why))
    }

    async fn grade(&self, grader: &dyn Grader, output: &Output) -> Step<Graded> {
        let case = Case {
            tenant: self.caller.call().tenant(),
            models: self.caller,
            ..Case::new(self.prompt, output).with_reference(self.captured)
        };
        match grader.grade(&case).await {
            Ok(grade) => Ok(Graded::new(grader, &grade)),
            Err(error) => Err(Score::unanswered(format!("error in {}", grader.name()), &error)),
        }
    }

    async fn judge(
        &mut self,
        judge: &dyn Judge,
        model: &ModelInfo,
        answer: &Output,
    ) -> Step<Score> {
        let control = self.method.control.as_ref().map(|control| control.info().model.as_str());
        let known = [self.prompt.model.as_deref(), control, Some(&model.model)];
        let authors: Vec<&str> = known.into_iter().flatten().collect();
        let pair = Pair {
            criteria: self.method.settings.criteria.as_deref(),
            authors: &authors,
            models: self.caller,
            ..Pair::new(self.prompt, self.baseline(), answer)
        };
        let judgement = judge.compare(&pair).await;
        let judgement = judgement.map_err(|error| Score::unanswered("judge failed", &error))?;
        self.votes = judgement.votes;
        let why = self.votes.first().map(|vote| vote.reason.as_str()).unwrap_or_default();
        Ok(match judgement.preference {
            Preference::A => Score::of(Outcome::Loss).because("judged worse", why),
            Preference::Bad => Score::of(Outcome::Bad).because("both judged unusable", why),
            Preference::B => Score::of(Outcome::Win),
            Preference::Tie => Score::of(Outcome::Tie),
        })
    }

    /// The candidate's mean score, less the baseline's.
    async fn lead(&mut self) -> Step<Score> {
        for grader in &self.method.graders {
            let graded = self.grade(&**grader, self.baseline()).await?;
            self.baseline_grades.push(graded);
        }
        let mean = |grades: &[Graded]| {
            grades.iter().map(|graded| graded.score).sum::<f64>() / grades.len() as f64
        };
        let (own, baseline) = (mean(&self.grades), mean(&self.baseline_grades));
        let exactly = |outcome| Score::between(outcome, own - baseline, own - baseline);
        Ok(match own.total_cmp(&baseline) {
            std::cmp::Ordering::Greater => exactly(Outcome::Win),
            std::cmp::Ordering::Equal => exactly(Outcome::Tie),
            std::cmp::Ordering::Less => exactly(Outcome::Loss)
                .because("scored lower", format!("{own:.2} against {baseline:.2}")),
        })
    }

    /// With no control arm, the incumbent's own overlap could be anything from 0 to 1.
    async fn likeness(&mut self, proxy: &dyn Grader, answer: &Output) -> Step<Score> {
        let graded = self.grade(proxy, answer).await?;
        let own = graded.score;
        self.grades.push(graded);
        let Some(fresh) = self.fresh else {
            return Ok(Score::between(Outcome::Tie, own - 1.0, own));
        };
        let graded = self.grade(proxy, fresh).await?;
        let lead = own - graded.score;
        self.baseline_grades.push(graded);
        Ok(Score::between(Outcome::Tie, lead, lead))
    }
}
