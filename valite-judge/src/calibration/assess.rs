//! From outcomes to figures, and from figures to a verdict.

use valite_core::{
    Warning,
    calibration::{Agreement, Finding, JudgeKind, Measurements},
};
use valite_stats::{
    Error, Measure, Verdict,
    agreement::{self, Label, Labelled, Votes},
    calibration::{self as rule, FEWEST_PAIRS, LEAST_SWAP_AGREEMENT, MOST_ARM_DEVIATION, PROBES},
    scorecard::{DEFAULT_MIN_KAPPA as LEAST_KAPPA, FEWEST_LABELS},
};

use super::trial::{Outcome, Purpose, Subject, Trial, length};

/// A trial, and its outcome unless an interruption cut it off.
pub(super) type Held<'a> = (&'a Trial, Option<&'a Outcome>);

/// What these trials of one judge show, taken by themselves.
pub(super) fn finding(
    subject: &Subject,
    callsite: Option<&str>,
    held: &[Held<'_>],
    seed: u64,
) -> Result<Finding, Error> {
    let mut measured = Measurements::default();
    let (mut pairs, mut probes, mut labelled) = (Vec::new(), Vec::new(), Vec::new());
    for &(trial, outcome) in held {
        let votes = if let Some(Outcome::Judged(votes)) = outcome { Some(*votes) } else { None };
        match (&trial.purpose, outcome) {
            (Purpose::Bias(_), Some(Outcome::Judged(votes))) => pairs.push(*votes),
            (Purpose::Bias(_), Some(Outcome::Identical)) => measured.identical += 1,
            (Purpose::Bias(_), _) => measured.unanswered += 1,
            (Purpose::Probe(probe), _) => {
                measured.probes.of += 1;
                probes.extend(votes.map(|votes| probe.is_right(votes.combined())));
            }
            (Purpose::Label(label), _) => labelled.push((trial, *label, votes)),
        }
    }
    if !labelled.is_empty() {
        let labels = compare(subject.kind(), &labelled, seed)?;
        measured.kappa = labels.kappa.map(|kappa| kappa.estimate);
        measured.labels = Some(labels);
    }
    let (verdict, reason) = match subject.kind() {
        JudgeKind::Pairwise => {
            by_bias(&rule::assess(&pairs, probes.into_iter().collect(), seed)?, &mut measured)
        }
        JudgeKind::Rubric => by_labels(&mut measured),
    };
    let (judge, version) = (subject.name().to_owned(), subject.version().to_owned());
    let callsite = callsite.map(str::to_owned);
    Ok(Finding { judge, version, kind: subject.kind(), callsite, verdict, reason, measured })
}

fn by_bias(found: &rule::Calibration, measured: &mut Measurements) -> (Verdict, String) {
    let rule::Probes { right, wrong } = found.probes;
    (measured.pairs, measured.underpowered) = (found.pairs as u64, found.underpowered);
    (measured.arm_deviation, measured.arm_biased) = (found.arm_deviation, found.arm_biased);
    measured.swap_agreement = found.swap_agreement;
    (measured.probes.right, measured.probes.wrong) = (right, wrong);
    let enough = |figure: Option<f64>| figure.filter(|_| !found.underpowered);
    match found.outcome {
        rule::Outcome::Pass => (Verdict::Pass, "no bias shown".to_owned()),
        rule::Outcome::Underpowered if found.underpowered => {
            (Verdict::Inconclusive, format!("under {FEWEST_PAIRS} judged pairs"))
        }
        rule::Outcome::Underpowered if measured.probes.of == 0 => {
            (Verdict::Inconclusive, "no answer is long enough to probe".to_owned())
        }
        rule::Outcome::Underpowered => {
            (Verdict::Inconclusive, format!("under {} probes right", PROBES * 4 / 5))
        }
        rule::Outcome::Fail => (
            Verdict::Fail,
            if enough(found.swap_agreement).is_some_and(|it| it < LEAST_SWAP_AGREEMENT) {
                "the order sways it".to_owned()
            } else if enough(found.arm_deviation).is_some_and(|it| it > MOST_ARM_DEVIATION) {
                "it prefers one arm".to_owned()
            } else {
                format!("{wrong} probes wrong")
            },
        ),
    }
}

/// A rubric has no positions or arms to be biased about, and a spoiled answer may well meet its
/// criteria. Only people can say whether it is right.
fn by_labels(measured: &mut Measurements) -> (Verdict, String) {
    measured.underpowered = measured.labels.as_ref().is_none_or(|it| it.compared < FEWEST_LABELS);
    match measured.kappa {
        _ if measured.underpowered => {
            (Verdict::Inconclusive, format!("under {FEWEST_LABELS} labels"))
        }
        None => (Verdict::Inconclusive, "every label is the same".to_owned()),
        Some(kappa) if kappa < LEAST_KAPPA => (Verdict::Fail, format!("kappa under {LEAST_KAPPA}")),
        Some(_) => (Verdict::Pass, "it agrees with people".to_owned()),
    }
}

fn compare(
    kind: JudgeKind,
    labelled: &[(&Trial, Label, Option<Votes>)],
    seed: u64,
) -> Result<Agreement, Error> {
    let (votes, pairs): (Vec<_>, Vec<_>) = (labelled.iter())
        .filter_map(|&(trial, human, votes)| {
            let lengths = [0, 1].map(|at| trial.specimen.answers.get(at).map_or(0, length));
            Some((votes?, Labelled { human, judge: votes?.combined(), lengths }))
        })
        .unzip();
    let verdicts = || pairs.iter().map(|pair| (pair.human, pair.judge));
    let bad_recall = agreement::bad_recall(&pairs)?;
    let common = Agreement {
        compared: pairs.len() as u64,
        unanswered: (labelled.len() - pairs.len()) as u64,
        agreement: agreement::matching(verdicts())?,
        kappa: agreement::kappa(verdicts())?,
        bad_recall,
        missed_bad: bad_recall.map_or(0, |rate| rate.trials - rate.successes),
        ..Agreement::default()
    };
    if kind == JudgeKind::Rubric {
        let verbosity_preference = agreement::verbosity_preference(&against_median(pairs))?;
        return Ok(Agreement { verbosity_preference, ..common });
    }
    let each_vote = (pairs.iter().zip(&votes))
        .flat_map(|(pair, votes)| [(pair.human, votes.forward), (pair.human, votes.swapped)]);
    Ok(Agreement {
        vote_accuracy: agreement::matching(each_vote)?.map(|rate| rate.estimate),
        swap_agreement: agreement::swap_agreement(&votes)?.map(|rate| rate.estimate),
        position_bias: agreement::position_bias(&votes, seed)?,
        verbosity_preference: agreement::verbosity_preference(&pairs)?,
        ..common
    })
}

/// Takes passing an answer as picking it over one of the median length, and failing it as picking
/// that one.
fn against_median(mut graded: Vec<Labelled>) -> Vec<Labelled> {
    graded.sort_by_key(|item| item.lengths[0]);
    let median = graded.get(graded.len() / 2).map_or(0, |item| item.lengths[0]);
    let pick = |label| if label == Label::A { Label::A } else { Label::B };
    let pair = |Labelled { human, judge, lengths }| Labelled {
        human: pick(human),
        judge: pick(judge),
        lengths: [lengths[0], median],
    };
    graded.into_iter().map(pair).collect()
}

/// What a judge's pooled finding shows that does not decide its verdict.
pub(super) fn warnings(Finding { judge, kind, measured, .. }: &Finding) -> Vec<Warning> {
    let labels = measured.labels.clone().unwrap_or_default();
    let shown = |bias: Option<Measure>| bias.is_some_and(Measure::excludes_zero);
    let too_alike = measured.underpowered && measured.identical > 0;
    let few_labels = measured.labels.is_some() && labels.compared < FEWEST_LABELS;
    let low_kappa = measured.kappa.is_some_and(|kappa| kappa < LEAST_KAPPA);
    [
        (measured.arm_biased, "arm_biased", "prefers captured or fresh answers; check that `incumbent` is the model in the logs".to_owned()),
        (shown(labels.position_bias), "position_bias", "favours one position; its verdicts will often be ties".to_owned()),
        (shown(labels.verbosity_preference), "verbosity_preference", "overrules people according to length".to_owned()),
        (low_kappa && *kind == JudgeKind::Pairwise, "low_kappa", format!("has a kappa under {LEAST_KAPPA}, the least that a scorecard takes by default")),
        (few_labels, "few_labels", format!("was compared with {} label(s), and a scorecard needs {FEWEST_LABELS}", labels.compared)),
        (too_alike, "identical_answers", format!("had nothing to judge in {} pair(s), where the fresh answer was the captured one; raise --sample", measured.identical)),
    ]
    .into_iter()
    .filter(|(holds, ..)| *holds)
    .map(|(_, code, news)| Warning::new(code, format!("`{judge}` {news}")))
    .collect()
}
