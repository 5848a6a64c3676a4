//! Items grouped by where they were tried, and by why they went badly.

use std::{cmp::Reverse, collections::BTreeMap};

use crate::evidence::Item;

/// The items of one candidate at one callsite.
pub(super) struct Group<'a> {
    pub(super) callsite: &'a str,
    pub(super) candidate: &'a str,
    pub(super) items: Vec<&'a Item>,
}

/// Groups items, in the order that the groups first appear.
pub(super) fn groups<'a>(items: impl IntoIterator<Item = &'a Item>) -> Vec<Group<'a>> {
    let (mut places, mut groups) = (BTreeMap::new(), Vec::new());
    for item in items {
        let (callsite, candidate) = (item.callsite.as_str(), item.model.as_str());
        let place = *places.entry((callsite, candidate)).or_insert(groups.len());
        if place == groups.len() {
            groups.push(Group { callsite, candidate, items: Vec::new() });
        }
        groups[place].items.push(item);
    }
    groups
}

/// The items of one group that went badly for one kind of reason.
pub(super) struct Failure<'a> {
    /// Its group's place among the groups.
    pub(super) group: usize,
    pub(super) callsite: &'a str,
    pub(super) candidate: &'a str,
    pub(super) kind: &'a str,
    pub(super) items: usize,
    pub(super) of: usize,
}

impl Failure<'_> {
    pub(super) fn share(&self) -> f64 {
        self.items as f64 / self.of as f64
    }
}

/// The failures of these groups, the commonest first.
pub(super) fn failures<'a>(groups: &[Group<'a>]) -> Vec<Failure<'a>> {
    let mut failures = Vec::new();
    for (group, Group { callsite, candidate, items }) in groups.iter().enumerate() {
        let (of, mut kinds) = (items.len(), BTreeMap::<&str, usize>::new());
        for reason in items.iter().filter_map(|&item| item.reason.as_ref()) {
            *kinds.entry(&reason.kind).or_default() += 1;
        }
        let failure = |(kind, items)| Failure { group, callsite, candidate, kind, items, of };
        failures.extend(kinds.into_iter().map(failure));
    }
    failures.sort_by_key(|failure| Reverse(failure.items));
    failures
}
