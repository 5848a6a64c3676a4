//! What is known of a dataset version without its text.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use super::{Class, Label, Reason};
use crate::{Digest, Filter, Timestamp};

/// The description of one version of a dataset. It outlives a purge.
#[derive(Clone, Debug, Default, Deserialize, Eq, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Manifest {
    /// The dataset's name.
    pub name: String,
    /// The start of `digest`, for people to read and type.
    pub version: String,
    /// The hash of its items' hashes.
    pub digest: Digest,
    /// Its items, by class.
    pub items: Counts,
    /// How many of them are synthetic.
    pub synthetic: u64,
    /// Its items, by why they were taken.
    pub reasons: BTreeMap<Reason, u64>,
    /// The tasks that its cases name.
    pub tasks: BTreeSet<String>,
    /// The callsites of its items.
    pub callsites: BTreeSet<String>,
    /// Whose traffic it is evidence about.
    pub tenant_scope: Coverage,
    /// The versions of the prompt templates that its items were made with.
    pub prompt_template_versions: BTreeSet<String>,
    /// For each tool that its items offer, the hashes of its schemas.
    pub tool_schema_versions: BTreeMap<String, BTreeSet<String>>,
    /// Where its items came from.
    pub provenance: Provenance,
}

impl Manifest {
    /// `NAME@VERSION`, which always means these very items.
    pub fn reference(&self) -> String {
        format!("{}@{}", self.name, self.version)
    }
}

/// A number of items for each class.
#[derive(Clone, Copy, Debug, Default, Deserialize, Eq, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Counts {
    /// Golden items.
    pub golden: u64,
    /// Production items.
    pub production: u64,
    /// Adversarial items.
    pub adversarial: u64,
}

impl Counts {
    pub(super) fn add(&mut self, class: Class) {
        match class {
            Class::Golden => self.golden += 1,
            Class::Production => self.production += 1,
            Class::Adversarial => self.adversarial += 1,
        }
    }

    /// The items of one class.
    pub fn of(&self, class: Class) -> u64 {
        match class {
            Class::Golden => self.golden,
            Class::Production => self.production,
            Class::Adversarial => self.adversarial,
        }
    }

    /// The items of every class.
    pub fn total(&self) -> u64 {
        self.golden + self.production + self.adversarial
    }
}

/// The tenants that some items are evidence about.
#[derive(Clone, Debug, Default, Deserialize, Eq, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Coverage {
    /// Whether any written case, or most production items,
    /// [cover every tenant](Label::covers_every_tenant).
    pub shared: bool,
    /// The tenants that have items of their own.
    pub tenants: BTreeSet<String>,
}

impl Coverage {
    pub(super) fn add(&mut self, item: &Label) {
        self.shared |= item.covers_every_tenant();
        self.tenants.extend(item.tenant_scope.tenant().map(str::to_owned));
    }
}

/// Where a dataset's items came from.
#[derive(Clone, Debug, Default, Deserialize, Eq, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Provenance {
    /// When this version was first built.
    pub built: Timestamp,
    /// What it was built from.
    pub sources: Vec<Source>,
    /// The calls and cases that privacy held back, by reason.
    pub blocked: BTreeMap<String, u64>,
}

/// One of the things that a dataset was built from.
#[derive(Clone, Debug, Deserialize, Eq, PartialEq, Serialize)]
#[serde(rename_all = "snake_case", tag = "kind")]
#[non_exhaustive]
pub enum Source {
    /// Written cases.
    Cases {
        /// Their class.
        class: Class,
        /// Their file, or another name for where they were read.
        name: String,
        /// How many were taken.
        items: u64,
    },
    /// A sample of captured calls.
    Captures {
        /// The seed of the sample.
        seed: u64,
        /// Which calls were looked at.
        filter: Filter,
        /// How many calls could have been taken.
        eligible: u64,
        /// How many were taken.
        items: u64,
    },
}
