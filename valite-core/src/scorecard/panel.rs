//! The graders and judges of an evaluation, and how far those that ask a model can be trusted.

use std::{
    cmp::Ordering,
    collections::{BTreeMap, BTreeSet},
};

use valite_stats::{
    Result, Verdict,
    scorecard::{FEWEST_LABELS, kappa_gate},
};

use super::{Figure, Gate, GraderKind, GraderUsed, plan::Task};
use crate::{Engine, Hasher, calibration::Standing, engine::EngineError};

/// The one name under which the graders that cases spell out are recorded.
const SPELT_OUT: &str = "(in the cases)";

pub(super) struct Panel {
    pub(super) used: Vec<GraderUsed>,
    /// The models that they ask.
    pub(super) models: BTreeSet<String>,
}

impl Panel {
    pub(super) async fn new(engine: &Engine, tasks: &[Task]) -> Result<Self, EngineError> {
        let mut callsites = BTreeMap::<_, BTreeSet<&str>>::new();
        let (mut models, mut spelt_out) = (BTreeSet::new(), BTreeSet::new());
        for task in tasks {
            let mut meet = |key| callsites.entry(key).or_default().insert(&task.callsite);
            for check in &task.checks {
                let (name, version) = (check.grader.name(), check.grader.version());
                let asks = check.grader.models();
                match (asks.is_empty(), check.spelt_out) {
                    (true, true) => spelt_out.insert(version),
                    (true, false) => meet((GraderKind::Deterministic, name, version)),
                    (false, true) => meet((GraderKind::Rubric, SPELT_OUT, version)),
                    (false, false) => meet((GraderKind::Rubric, name, version)),
                };
                models.extend(asks);
            }
            if let Some(judge) = &task.judge {
                meet((GraderKind::Judge, judge.name(), judge.version()));
                models.extend(judge.models());
            }
        }

        let mut used = Vec::new();
        for ((kind, name, version), callsites) in callsites {
            let mut standings = Vec::new();
            for callsite in callsites.into_iter().filter(|_| kind != GraderKind::Deterministic) {
                standings.push(engine.standing(name, version, callsite).await?);
            }
            let calibration =
                standings.into_iter().min_by(|a, b| by_strength(a.as_ref(), b.as_ref())).flatten();
            let (name, version) = (name.to_owned(), version.to_owned());
            used.push(GraderUsed { name, version, kind, calibration });
        }
        if !spelt_out.is_empty() {
            let mut hasher = Hasher::new("graders");
            let version = spelt_out.into_iter().fold(&mut hasher, Hasher::field).finish().short();
            let (name, kind) = (SPELT_OUT.to_owned(), GraderKind::Deterministic);
            used.push(GraderUsed { name, version, kind, calibration: None });
        }
        Ok(Self { used, models })
    }

    /// The `min_kappa` gate of each rubric and judge.
    pub(super) fn gates(&self, min_kappa: f64) -> Result<Vec<(&GraderUsed, Gate)>> {
        let asking = self.used.iter().filter(|used| used.kind != GraderKind::Deterministic);
        asking.map(|used| Ok((used, trust(used, min_kappa)?))).collect()
    }
}

fn by_strength(a: Option<&Standing>, b: Option<&Standing>) -> Ordering {
    let strength = |standing: Option<&Standing>| {
        let standing = standing?;
        let labelled = standing.labels >= FEWEST_LABELS;
        Some((!standing.failed(), standing.passed(), labelled, standing.kappa))
    };
    strength(a).partial_cmp(&strength(b)).unwrap_or(Ordering::Equal)
}

fn trust(used: &GraderUsed, min_kappa: f64) -> Result<Gate> {
    let standing = used.calibration.as_ref();
    let (kappa, labels) = standing.map_or((None, 0), |it| (it.kappa, it.labels));
    let agreement = kappa_gate(kappa, labels, min_kappa)?;
    let (verdict, problem) = match (standing.map(|it| it.verdict), agreement) {
        (None, _) => (Verdict::Inconclusive, "is not calibrated"),
        (Some(Verdict::Fail), _) => (Verdict::Fail, "failed its calibration"),
        (_, Verdict::Fail) => (Verdict::Fail, "agrees too little with people's labels"),
        (Some(Verdict::Inconclusive), _) => (Verdict::Inconclusive, "was calibrated on too little"),
        (_, Verdict::Inconclusive) => (Verdict::Inconclusive, "has too few labels"),
        (Some(Verdict::Pass), Verdict::Pass) => (Verdict::Pass, ""),
    };
    let name = match used.kind {
        GraderKind::Judge => "min_kappa".to_owned(),
        _ => format!("min_kappa.{}", used.name),
    };
    let note = format!("`{}` {problem}; see `valite calibrate --labels FILE`", used.name);
    Ok(Gate {
        value: kappa.map(Figure::Number),
        threshold: Some(Figure::Number(min_kappa)),
        items: labels,
        items_needed: (labels < FEWEST_LABELS).then_some(FEWEST_LABELS),
        note: (verdict != Verdict::Pass).then_some(note),
        ..Gate::settled(name, verdict)
    })
}
