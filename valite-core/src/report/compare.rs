//! Two runs side by side. It describes them, and tests nothing.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use serde::Serialize;

use super::{Check, ListedRun, Report, outline::Outline};
use crate::{
    Engine, SetupError, Warning,
    engine::EngineError,
    evidence::{Item, Outcome},
};

/// How a second run differs from a first of the same kind.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Comparison {
    /// The first run.
    pub before: ListedRun,
    /// The second.
    pub after: ListedRun,
    /// The headline figures and the terms that differ.
    pub differences: Vec<Difference>,
    /// Each verdict of either run, those that changed first.
    pub results: Vec<Compared>,
    /// How the calls that both runs scored fared.
    pub items: ItemChanges,
    /// What to know.
    pub warnings: Vec<Warning>,
}

/// A figure or a term that two runs do not share, as their reports show it.
#[derive(Clone, Debug, Eq, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Difference {
    /// What it is.
    pub name: &'static str,
    /// In the first run.
    pub before: Option<String>,
    /// In the second.
    pub after: Option<String>,
}

/// One verdict in two runs.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Compared {
    /// The callsite, slice or judge.
    pub group: String,
    /// The candidate, gate or callsite.
    pub name: String,
    /// Whether the verdict differs, or only one run has it.
    pub changed: bool,
    /// In the first run.
    pub before: Option<Check>,
    /// In the second.
    pub after: Option<Check>,
}

/// Counts of calls, by how their score against the baseline changed.
#[derive(Clone, Copy, Debug, Default, Eq, PartialEq, Serialize)]
#[non_exhaustive]
pub struct ItemChanges {
    /// It rose.
    pub better: u64,
    /// It fell.
    pub worse: u64,
    /// It did neither.
    pub same: u64,
}

impl Comparison {
    /// Compares two reports, which must be of the same kind.
    pub fn new(before: &Report, after: &Report) -> Result<Self, SetupError> {
        let (first, second) = (ListedRun::from(&before.subject), ListedRun::from(&after.subject));
        if first.kind != second.kind {
            return Err(SetupError::new(format!(
                "{} {} cannot be compared with {} {}; choose two of one kind from `valite runs`",
                first.kind, first.run, second.kind, second.run
            )));
        }
        let (old, new) = (before.subject.outline(), after.subject.outline());
        Ok(Self {
            before: first,
            after: second,
            differences: differences(&old, &new),
            results: results(old.checks, new.checks),
            items: item_changes(&before.evidence.items, &after.evidence.items),
            warnings: before.gaps().into_iter().chain(after.gaps()).collect(),
        })
    }
}

impl Engine {
    /// Compares the runs with these ids.
    pub async fn compare(&self, before: &str, after: &str) -> Result<Comparison, EngineError> {
        Ok(Comparison::new(&self.report(Some(before)).await?, &self.report(Some(after)).await?)?)
    }
}

/// Pairs values by their keys, in the order that the keys first appear.
fn join<K: Clone + Ord, V>(
    sides: [impl Iterator<Item = (K, V)>; 2],
) -> impl Iterator<Item = (K, [Option<V>; 2])> {
    let (mut places, mut rows) = (BTreeMap::new(), Vec::new());
    for (side, values) in sides.into_iter().enumerate() {
        for (key, value) in values {
            let place = *places.entry(key.clone()).or_insert(rows.len());
            if place == rows.len() {
                rows.push((key, [None, None]));
            }
            rows[place].1[side] = Some(value);
        }
    }
    rows.into_iter()
}

fn differences(old: &Outline, new: &Outline) -> Vec<Difference> {
    let sides = [old, new].map(|outline| {
        let figures = outline.figures.iter().map(|figure| (figure.label, figure.value.clone()));
        figures.chain(outline.facts.iter().cloned())
    });
    let all = join(sides).map(|(name, [before, after])| Difference { name, before, after });
    all.filter(|it| it.before != it.after).collect()
}

fn results(old: Vec<Check>, new: Vec<Check>) -> Vec<Compared> {
    let keyed = |check: Check| ((check.group.clone(), check.name.clone()), check);
    let rows = join([old, new].map(|checks| checks.into_iter().map(keyed)));
    let mut results: Vec<_> = rows
        .map(|((group, name), [before, after])| {
            let [was, is] = [&before, &after].map(|it| it.as_ref().map(|check| check.tone));
            Compared { group, name, changed: was != is, before, after }
        })
        .collect();
    results.sort_by_key(|result| !result.changed);
    results
}

/// Items are matched by call and candidate, or by call alone if each run tried one candidate.
fn item_changes(old: &[Item], new: &[Item]) -> ItemChanges {
    let models = |items: &[Item]| items.iter().map(|it| &it.model).collect::<BTreeSet<_>>().len();
    let by_model = models(old) > 1 || models(new) > 1;
    let key = |item: &Item| (item.call, by_model.then(|| item.model.clone()));
    let scored = |item: &&Item| item.outcome != Outcome::Unanswered;
    let earlier: HashMap<_, _> = old.iter().filter(scored).map(|item| (key(item), item)).collect();

    let mut changes = ItemChanges::default();
    for item in new.iter().filter(scored) {
        let Some(was) = earlier.get(&key(item)) else { continue };
        *match item.difference.midpoint().total_cmp(&was.difference.midpoint()) {
            std::cmp::Ordering::Greater => &mut changes.better,
            std::cmp::Ordering::Less => &mut changes.worse,
            std::cmp::Ordering::Equal => &mut changes.same,
        } += 1;
    }
    changes
}
