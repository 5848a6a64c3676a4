//! The config sections that the engine reads.

use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

use crate::{Money, SetupError, grader::GraderSpec, scorecard::ScorecardConfig};

/// The `[triage]` section.
#[derive(Clone, Debug, Deserialize, PartialEq, Serialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct TriageConfig {
    /// Callsites under this share of all spend are not replayed.
    pub min_share: f64,
}

impl Default for TriageConfig {
    fn default() -> Self {
        Self { min_share: 0.01 }
    }
}

impl TriageConfig {
    pub(super) fn validate(&self) -> Result<(), SetupError> {
        require((0.0..=1.0).contains(&self.min_share), "`min_share` must be from 0 to 1")
    }
}

/// The `[replay]` section.
#[derive(Clone, Debug, Deserialize, PartialEq, Serialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct ReplayConfig {
    /// The models to try.
    pub candidates: Vec<String>,
    /// The model in use today, for calibration and the control arm.
    pub incumbent: Option<String>,
    /// The pairwise judge.
    pub judge: Option<String>,
    /// What the judge should care about.
    pub criteria: Option<String>,
    /// Checks that run before the judge, or in its place.
    pub graders: Vec<GraderSpec>,
    /// Whether to regenerate with the incumbent too, and compare against that. Left out, it is on
    /// when there is an incumbent and neither a judge nor a grader.
    pub control: Option<bool>,
    /// The most conversations for one callsite and candidate.
    pub sample: usize,
    /// The most calls to take from one conversation. They count as one item.
    pub calls_per_conversation: usize,
    /// How much worse a candidate may be, on a scale from 0 to 1.
    pub margin: f64,
    /// How far a candidate's compliance may fall below that of the captured answers.
    pub compliance_margin: f64,
    /// Whether to stop as soon as the verdict is known.
    pub early_stop: bool,
    /// Whether to leave dearer candidates untried once one holds up at a callsite.
    pub stop_at_first_pass: bool,
    /// The most that one run may spend, resumes included.
    pub budget_usd: Money,
}

impl Default for ReplayConfig {
    fn default() -> Self {
        Self {
            candidates: Vec::new(),
            incumbent: None,
            judge: None,
            criteria: None,
            graders: Vec::new(),
            control: None,
            sample: 1000,
            calls_per_conversation: 1,
            margin: 0.1,
            compliance_margin: 0.01,
            early_stop: true,
            stop_at_first_pass: false,
            budget_usd: Money::usd(10),
        }
    }
}

impl ReplayConfig {
    /// The default settings, for these candidates.
    pub fn new(candidates: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self { candidates: candidates.into_iter().map(Into::into).collect(), ..Self::default() }
    }

    /// Sets the graders.
    #[must_use]
    pub fn with_graders(self, graders: impl IntoIterator<Item = impl Into<GraderSpec>>) -> Self {
        Self { graders: graders.into_iter().map(Into::into).collect(), ..self }
    }

    /// Sets the judge.
    #[must_use]
    pub fn with_judge(self, judge: impl Into<String>) -> Self {
        Self { judge: Some(judge.into()), ..self }
    }

    /// The settings in force at a callsite.
    #[must_use]
    pub(crate) fn overridden_by(&self, callsite: &CallsiteConfig) -> Self {
        let (general, own) = (self.clone(), callsite.clone());
        Self {
            candidates: own.candidates.unwrap_or(general.candidates),
            incumbent: own.incumbent.or(general.incumbent),
            judge: match own.judge {
                JudgeChoice::Inherited => general.judge,
                JudgeChoice::Off => None,
                JudgeChoice::Named(name) => Some(name),
            },
            criteria: own.criteria.or(general.criteria),
            graders: own.graders.unwrap_or(general.graders),
            control: own.control.or(general.control),
            sample: own.sample.unwrap_or(general.sample),
            margin: own.margin.unwrap_or(general.margin),
            ..general
        }
    }

    pub(super) fn validate(&self) -> Result<(), SetupError> {
        require(
            self.margin > 0.0 && self.margin < 1.0,
            "`margin` must be above 0 and below 1: write 0.1 for 10%",
        )?;
        require(
            (0.0..1.0).contains(&self.compliance_margin),
            "`compliance_margin` must be at least 0 and below 1",
        )?;
        require(self.sample > 0, "`sample` must be at least 1")?;
        require(self.calls_per_conversation > 0, "`calls_per_conversation` must be at least 1")?;
        require(self.budget_usd >= Money::ZERO, "`budget_usd` must not be negative")
    }
}

fn require(holds: bool, otherwise: &str) -> Result<(), SetupError> {
    if holds { Ok(()) } else { Err(SetupError::new(otherwise)) }
}

/// A `[callsites.NAME]` section. Whatever it leaves out comes from [`ReplayConfig`].
#[derive(Clone, Debug, Default, Deserialize, PartialEq)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct CallsiteConfig {
    /// Whether this callsite is never replayed and never rerouted, as a team's own judge must not be.
    pub anchor: bool,
    /// The models to try here.
    pub candidates: Option<Vec<String>>,
    /// The model in use here today.
    pub incumbent: Option<String>,
    /// The judge here.
    pub judge: JudgeChoice,
    /// What the judge should care about here.
    pub criteria: Option<String>,
    /// The graders here.
    pub graders: Option<Vec<GraderSpec>>,
    /// Whether to regenerate with the incumbent here.
    pub control: Option<bool>,
    /// The most conversations for each candidate here.
    pub sample: Option<usize>,
    /// How much worse a candidate may be here.
    pub margin: Option<f64>,
    /// What a candidate must show to replace the model here, once the callsite is routed.
    pub scorecard: Option<ScorecardConfig>,
}

impl CallsiteConfig {
    /// A callsite that is never replayed and never rerouted.
    pub fn anchor() -> Self {
        Self { anchor: true, ..Self::default() }
    }
}

/// A callsite's judge: in the config, a name or `false`.
#[derive(Clone, Debug, Default, Eq, PartialEq)]
pub enum JudgeChoice {
    /// That of `[replay]`.
    #[default]
    Inherited,
    /// None.
    Off,
    /// This one.
    Named(String),
}

impl<'de> Deserialize<'de> for JudgeChoice {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        match serde_json::Value::deserialize(deserializer)? {
            serde_json::Value::Null => Ok(Self::Inherited),
            serde_json::Value::Bool(false) => Ok(Self::Off),
            serde_json::Value::String(name) => Ok(Self::Named(name)),
            _ => Err(de::Error::custom("expected a model's name, or `false` for no judge")),
        }
    }
}

impl Serialize for JudgeChoice {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self {
            Self::Inherited => serializer.serialize_none(),
            Self::Off => serializer.serialize_bool(false),
            Self::Named(name) => serializer.serialize_str(name),
        }
    }
}
