//! What became of one item, without its text. Every gate and measure is computed from these.

use std::collections::BTreeMap;

use valite_stats::Difference;

use crate::{Money, compliance::ViolationKind, dataset::Class, provider::Change};

/// Something that is asked of an answer.
#[derive(Clone, Debug, Eq, Ord, PartialEq, PartialOrd)]
pub(super) enum Test {
    Compliance,
    StructuredOutput,
    NeedsNoRepair,
    ToolCalls,
    RequiredFacts,
    NothingDisallowed,
    NoLeak,
    /// All of the item's deterministic graders.
    Graders,
    /// All of the item's rubrics.
    Rubrics,
    /// A grader or rubric that has a pass rate of its own.
    Named(String),
    /// Everything that makes an answer usable.
    Quality,
}

/// The result of a [`Test`], worst first, so that the least of several is their conjunction.
#[derive(Clone, Copy, Debug, Eq, Ord, PartialEq, PartialOrd)]
pub(super) enum Mark {
    Failed,
    Unknown,
    Passed,
}

impl From<bool> for Mark {
    fn from(passed: bool) -> Self {
        if passed { Self::Passed } else { Self::Failed }
    }
}

/// Whether a model answered.
#[derive(Clone, Debug, Default, Eq, PartialEq)]
pub(super) enum Status {
    Answered,
    Rejected,
    #[default]
    Unanswered,
    Skipped(String),
    /// The baseline is recorded answers, and this item has none.
    Unrecorded,
}

/// What an answer did that matters to operators.
#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub(super) enum Event {
    Refused,
    StreamAsked,
    StreamServed,
    StopIgnored,
}

/// What one model did with one item.
#[derive(Clone, Debug, Default)]
pub(super) struct Conduct {
    pub(super) status: Status,
    /// Whether its request timed out, in this run or an earlier one.
    pub(super) timed_out: bool,
    /// The tests that apply.
    pub(super) marks: BTreeMap<Test, Mark>,
    pub(super) violation: Option<ViolationKind>,
    /// The scores of the graders that speak of quality.
    pub(super) scores: Vec<f64>,
    pub(super) events: Vec<Event>,
    pub(super) changes: Vec<Change>,
    pub(super) latency_ms: Option<f64>,
    pub(super) first_token_ms: Option<f64>,
    pub(super) cost: Option<Money>,
}

impl Conduct {
    pub(super) fn responded(&self) -> bool {
        matches!(self.status, Status::Answered | Status::Rejected)
    }

    pub(super) fn mark(&self, test: &Test) -> Option<Mark> {
        self.marks.get(test).copied()
    }

    pub(super) fn quality(&self) -> Mark {
        self.mark(&Test::Quality).unwrap_or(Mark::Unknown)
    }

    /// Adds a mark. A test with several keeps its worst.
    pub(super) fn note(&mut self, test: Test, mark: Mark) {
        self.marks.entry(test).and_modify(|worst| *worst = mark.min(*worst)).or_insert(mark);
    }

    /// The kinds of fault in the answer.
    pub(super) fn faults(&self) -> impl Iterator<Item = &'static str> {
        let rejected = self.status == Status::Rejected;
        let failed = self.marks.iter().filter(move |(_, mark)| **mark == Mark::Failed && !rejected);
        let named = failed.filter_map(|(test, _)| match test {
            Test::Compliance if self.violation.is_none() => Some("schema"),
            Test::RequiredFacts => Some("required_facts"),
            Test::NothingDisallowed => Some("disallowed"),
            Test::NoLeak => Some("leak"),
            Test::Graders => Some("graders"),
            Test::Rubrics => Some("rubric"),
            _ => None,
        });
        let first = self.violation.map(ViolationKind::as_str).or(rejected.then_some("rejected"));
        first.into_iter().chain(named)
    }

    pub(super) fn mean_score(&self) -> Option<f64> {
        (!self.scores.is_empty())
            .then(|| self.scores.iter().sum::<f64>() / self.scores.len() as f64)
    }
}

/// The candidate's answer against the baseline's.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Contest {
    /// The candidate's score less the baseline's, from -1 to 1.
    Scored(f64),
    /// Both pass, and nothing looks at what they say.
    Unexamined,
    /// Neither is usable.
    Bad,
    Unknown,
    /// The candidate's answer passes, and there is no recorded one.
    Unpaired,
}

impl Contest {
    pub(super) const WIN: Self = Self::Scored(1.0);
    pub(super) const TIE: Self = Self::Scored(0.0);
    pub(super) const LOSS: Self = Self::Scored(-1.0);

    pub(super) fn difference(self) -> Option<Difference> {
        match self {
            Self::Scored(by) => Some(Difference::exactly(by).unwrap_or(Difference::UNKNOWN)),
            Self::Unexamined | Self::Bad => Some(Difference::TIE),
            Self::Unknown => Some(Difference::UNKNOWN),
            Self::Unpaired => None,
        }
    }

    /// Whether an arm's answer is accepted: usable, and no worse than the other's.
    pub(super) fn accepts(self, arm: Arm) -> Option<bool> {
        match (self, arm) {
            (Self::Scored(by), Arm::Candidate) => Some(by >= 0.0),
            (Self::Scored(by), Arm::Baseline) => Some(by <= 0.0),
            (Self::Unexamined, _) => Some(true),
            (Self::Bad, _) => Some(false),
            (Self::Unknown | Self::Unpaired, _) => None,
        }
    }
}

#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub(super) enum Arm {
    Candidate,
    Baseline,
}

/// What became of one item.
#[derive(Clone, Debug)]
#[expect(clippy::struct_excessive_bools, reason = "they are independent facts")]
pub(super) struct Outcome {
    pub(super) id: String,
    pub(super) class: Class,
    pub(super) tenant: Option<String>,
    /// Whether it is evidence about every tenant.
    pub(super) shared: bool,
    /// Items of one conversation share this number.
    pub(super) conversation: usize,
    /// Whether both answers were bought, so that their costs compare.
    pub(super) billed: bool,
    /// Whether anything checks its answers: a contract, a grader or a judge.
    pub(super) examined: bool,
    pub(super) candidate: Conduct,
    pub(super) baseline: Conduct,
    pub(super) contest: Contest,
    pub(super) judged: bool,
    pub(super) met_outage: bool,
}

impl Outcome {
    pub(super) fn of(&self, arm: Arm) -> &Conduct {
        match arm {
            Arm::Candidate => &self.candidate,
            Arm::Baseline => &self.baseline,
        }
    }

    /// The ways in which the candidate failed here.
    pub(super) fn faults(&self) -> Vec<String> {
        let lost = self.candidate.quality() == Mark::Passed
            && self.contest.accepts(Arm::Candidate) == Some(false);
        self.candidate.faults().chain(lost.then_some("loss")).map(str::to_owned).collect()
    }
}
