use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use valite_stats::scorecard::DEFAULT_MIN_KAPPA;

use crate::{SetupError, engine::JudgeChoice, grader::GraderSpec};

/// An `[aliases.NAME.scorecard]` section. A threshold that is left out is no gate.
#[derive(Clone, Debug, Deserialize, PartialEq, Serialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct ScorecardConfig {
    /// The least share of answers that keep to their request's schema and tools.
    pub compliance: Option<f64>,
    /// The least share of answers that hold all of their case's required facts.
    pub required_facts: Option<f64>,
    /// The least share of answers that pass every check, grader and rubric.
    pub quality: Option<f64>,
    /// The least share of answers that pass a grader or a rubric, by its name.
    pub pass_rates: BTreeMap<String, f64>,
    /// The most answers that may hold disallowed content.
    pub max_disallowed: Option<u64>,
    /// The most answers that may call a tool wrongly.
    pub max_invalid_tool_calls: Option<u64>,
    /// The most answers that may hold a secret or personal data that the user did not give.
    pub max_leaks: Option<u64>,
    /// How much worse than the baseline the candidate may be, on a scale from 0 to 1.
    pub margin: Option<f64>,
    /// The budget for p95 latency.
    pub p95_ms: Option<f64>,
    /// Whether an accepted task must cost less than it does with the baseline.
    pub cheaper: bool,
    /// A bar whose check, for this alias and candidate, must pass too.
    pub bar: Option<String>,
    /// The least agreement with people's labels that a judge or a rubric needs.
    pub min_kappa: f64,
    /// The pairwise judge, in place of the callsite's.
    pub judge: JudgeChoice,
    /// What the judge should care about, in place of the callsite's.
    pub criteria: Option<String>,
    /// The graders of every item, in place of the callsite's.
    pub graders: Option<Vec<GraderSpec>>,
}

impl Default for ScorecardConfig {
    fn default() -> Self {
        Self {
            compliance: None,
            required_facts: None,
            quality: None,
            pass_rates: BTreeMap::new(),
            max_disallowed: None,
            max_invalid_tool_calls: None,
            max_leaks: None,
            margin: None,
            p95_ms: None,
            cheaper: false,
            bar: None,
            min_kappa: DEFAULT_MIN_KAPPA,
            judge: JudgeChoice::Inherited,
            criteria: None,
            graders: None,
        }
    }
}

impl ScorecardConfig {
    /// Whether it sets a gate that could do without a judge.
    pub(super) fn has_own_metric(&self) -> bool {
        self.compliance.or(self.required_facts).or(self.quality).is_some()
            || self.max_disallowed.or(self.max_invalid_tool_calls).is_some()
            || !self.pass_rates.is_empty()
            || self.bar.is_some()
    }

    /// Checks that each threshold is in range.
    pub fn validate(&self) -> Result<(), SetupError> {
        let shares = [
            ("compliance", self.compliance),
            ("required_facts", self.required_facts),
            ("quality", self.quality),
            ("margin", self.margin),
        ];
        let own = self.pass_rates.iter().map(|(name, rate)| (name.as_str(), Some(*rate)));
        for (name, share) in shares.into_iter().chain(own) {
            // No number of items shows a rate of 1 or a margin of 0, and the opposites always hold.
            if share.is_some_and(|share| !(share > 0.0 && share < 1.0)) {
                return Err(SetupError::new(format!(
                    "`{name}` must be above 0 and below 1, as in 0.05 for 5% or 0.99 for 99%"
                )));
            }
        }
        if self.p95_ms.is_some_and(|budget| !(budget > 0.0 && budget.is_finite())) {
            return Err(SetupError::new("`p95_ms` must be a number of milliseconds above 0"));
        }
        if !(0.0..=1.0).contains(&self.min_kappa) {
            return Err(SetupError::new("`min_kappa` must be from 0 to 1"));
        }
        Ok(())
    }
}
