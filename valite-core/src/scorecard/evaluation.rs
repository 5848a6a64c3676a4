//! The stored result of a scorecard. It holds no captured text, so it outlives a purge.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};
use valite_stats::Verdict;

use super::{Gate, ScorecardConfig, Summary};
use crate::{
    Digest, Money, Timestamp, Warning,
    calibration::Standing,
    provider::{Change, ModelInfo},
    runner::Halt,
};

/// How a candidate compared with an alias's model, and on what evidence.
#[derive(Clone, Debug, Deserialize, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Evaluation {
    /// Its id. The same alias, dataset version, models and terms give the same id.
    #[serde(rename = "evaluation")]
    pub id: String,
    /// Whether the run is complete, every gate passes and no slice fails.
    pub passed: bool,
    /// The same, telling a failure from too little evidence.
    pub verdict: Verdict,
    /// Whether the run reached its end.
    pub complete: bool,
    /// Why it did not. It is not stored, since a provider's message could quote a request.
    #[serde(default)]
    pub halt: Option<Halt>,
    /// When it ended.
    pub time: Timestamp,
    /// The alias or routed callsite.
    pub alias: String,
    /// The data.
    pub dataset: DatasetUsed,
    /// The alias's model when it was made.
    pub baseline: Baseline,
    /// The model that is proposed, with its API and the parameters that it sets.
    pub candidate: ModelInfo,
    /// What had to change in requests for the candidate to take them.
    pub changes: Vec<Change>,
    /// The thresholds.
    pub thresholds: ScorecardConfig,
    /// The hash of the thresholds and of the graders' versions, stored before the first call.
    pub thresholds_hash: Digest,
    /// The graders, rubrics and judges.
    pub graders: Vec<GraderUsed>,
    /// The gates on the whole dataset.
    pub gates: Vec<Gate>,
    /// The aggregates of the whole dataset, cost and latency included.
    pub summary: Summary,
    /// The same for each class and tenant.
    pub slices: Vec<Slice>,
    /// The items that the candidate failed or lost.
    pub failed_items: Vec<FailedItem>,
    /// The tenants that the evidence speaks for.
    pub coverage: Coverage,
    /// The share of non-compliant answers that the scorecard allows, for a canary to be held to.
    pub allowed_failure_rate: Option<f64>,
    /// What the evaluation paid for calls, resumes included, if all of that is known.
    pub spent_usd: Option<Money>,
    /// What the reader should know.
    pub warnings: Vec<Warning>,
}

/// The version of a dataset that an evaluation ran on.
#[derive(Clone, Debug, Default, Deserialize, PartialEq, Serialize)]
#[non_exhaustive]
pub struct DatasetUsed {
    /// Its name.
    pub name: String,
    /// Its version, as `NAME@VERSION` takes it.
    pub version: String,
    /// Where its items came from, as its manifest has it.
    pub provenance: serde_json::Value,
    /// How many items each class has.
    pub items: BTreeMap<String, u64>,
    /// The versions of the prompt templates in it.
    pub prompt_template_versions: BTreeSet<String>,
    /// The versions of the tool schemas in it.
    pub tool_schema_versions: BTreeSet<String>,
}

/// What the candidate was compared with.
#[derive(Clone, Debug, Deserialize, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Baseline {
    /// The model's name, as the alias's route has it.
    pub name: String,
    /// Who it is. A retired model may no longer be in the config.
    pub model: Option<ModelInfo>,
    /// Whether recorded answers stood in for it, so that it is no target for a rollback.
    pub recorded: bool,
}

/// A grader, rubric or judge that an evaluation relied on.
#[derive(Clone, Debug, Deserialize, PartialEq, Serialize)]
#[non_exhaustive]
pub struct GraderUsed {
    /// Its name. One that a case spells out is named by a hash, since it may quote the case.
    pub name: String,
    /// Its version.
    pub version: String,
    /// What it is.
    pub kind: GraderKind,
    /// The weakest calibration of a rubric or judge, over the callsites where it was used.
    pub calibration: Option<Standing>,
}

/// The kinds of [`GraderUsed`].
#[derive(Clone, Copy, Debug, Deserialize, Eq, Ord, PartialEq, PartialOrd, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum GraderKind {
    /// A grader that asks no model.
    Deterministic,
    /// A grader that does.
    Rubric,
    /// A pairwise judge.
    Judge,
}

/// The results of one class or tenant. A gate that fails here blocks a promotion.
#[derive(Clone, Debug, Deserialize, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Slice {
    /// What the items have in common.
    pub kind: SliceKind,
    /// Which class or tenant.
    pub name: String,
    /// The gates that apply to its items.
    pub gates: Vec<Gate>,
    /// Its aggregates.
    pub summary: Summary,
}

/// The kinds of [`Slice`].
#[derive(Clone, Copy, Debug, Deserialize, Eq, Ord, PartialEq, PartialOrd, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum SliceKind {
    /// Golden, production or adversarial.
    Class,
    /// One tenant's items.
    Tenant,
}

/// A reference to an item that the candidate failed or lost.
#[derive(Clone, Debug, Deserialize, Eq, PartialEq, Serialize)]
#[non_exhaustive]
pub struct FailedItem {
    /// Its id in the dataset.
    pub id: String,
    /// The kinds of failure, such as `schema`, `required_facts` or `loss`.
    pub faults: Vec<String>,
}

/// The tenants that an evaluation speaks for.
#[derive(Clone, Debug, Default, Deserialize, Eq, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Coverage {
    /// Whether the candidate answered items that belong to no one tenant, which speak for all.
    pub shared: bool,
    /// The tenants whose own items it answered.
    pub tenants: BTreeSet<String>,
    /// The tenants that have items, none of which it answered.
    pub excluded: BTreeSet<String>,
}

impl Coverage {
    /// Whether the evidence speaks for `tenant`.
    pub fn covers(&self, tenant: &str) -> bool {
        self.tenants.contains(tenant) || (self.shared && !self.excluded.contains(tenant))
    }

    /// Whether it speaks for every tenant.
    pub fn covers_all(&self) -> bool {
        self.shared && self.excluded.is_empty()
    }
}
