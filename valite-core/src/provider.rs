//! Sending requests to models.

use std::{collections::BTreeMap, sync::Arc, time::Duration};

use async_trait::async_trait;
use serde::{Deserialize, Serialize};

pub use crate::executor::{Executor, InProcess, Order};
use crate::{Call, Dialect, Prompt, Reply, SetupError, dialect::Neutral};

/// One model at one endpoint.
#[async_trait]
pub trait Provider: Send + Sync {
    /// Who this is.
    fn info(&self) -> &ModelInfo;

    /// Checks, without sending anything, that a request could be sent: that a key is set, say.
    fn ready(&self) -> Result<(), SetupError> {
        Ok(())
    }

    /// Works out what would be sent, or why this request cannot go to this model.
    ///
    /// The same request must always give the same body, since the journal knows a reply by it.
    /// By default the body is the neutral prompt as JSON.
    fn prepare(&self, request: &Request<'_>) -> Result<Prepared, Skip> {
        let rendered = Neutral.render(request.prompt, &self.info().model)?;
        Ok(Prepared::new(Arc::clone(request.prompt), rendered.body))
    }

    /// Whether this model's provider served the captured call, where anything tells.
    fn served(&self, _request: &Request<'_>) -> Option<bool> {
        None
    }

    /// Sends a prepared request.
    async fn send(&self, request: &Prepared) -> Result<Reply, ProviderError>;
}

/// Finds models by the names that the config gives them.
pub trait Models: Send + Sync {
    /// The model called `name`: `provider/model`, or a variant.
    fn get(&self, name: &str) -> Result<Arc<dyn Provider>, SetupError>;

    /// The families of a model that a log names. Empty when they are unknown.
    fn families(&self, _model: &str) -> Vec<String> {
        Vec::new()
    }
}

/// The ordinary way for a grader or a judge to consult a model.
///
/// The engine's implementation journals each reply, and keeps to the budget and the tenant's policy.
#[async_trait]
pub trait Ask: Send + Sync {
    /// Asks the model that the config calls `model`. The same prompt and `draw` give the
    /// journalled reply, so a second opinion needs another draw.
    async fn ask(&self, model: &str, prompt: Prompt, draw: u32) -> Result<Reply, ProviderError>;
}

/// An [`Ask`] with no models behind it, for running graders outside the engine.
#[derive(Clone, Copy, Debug)]
pub struct NoModels;

#[async_trait]
impl Ask for NoModels {
    async fn ask(&self, model: &str, _: Prompt, _: u32) -> Result<Reply, ProviderError> {
        Err(ProviderError::new(Fault::Unusable, format!("`{model}` cannot be asked from here")))
    }
}

/// Who a [`Provider`] is.
#[derive(Clone, Debug, Deserialize, PartialEq, Serialize)]
#[non_exhaustive]
pub struct ModelInfo {
    /// The name in the config and in results: `provider/model`, or a variant's own.
    pub name: String,
    /// The provider's name.
    pub provider: String,
    /// The model's id at that provider.
    pub model: String,
    /// Where requests go, without credentials. The journal keeps endpoints apart by it.
    pub endpoint: String,
    /// The API that it speaks, as [`Dialect::api`] names it.
    pub api: String,
    /// The parameters that a variant sets on every request.
    pub set: BTreeMap<String, serde_json::Value>,
    /// The parameter that limits its output, as a dotted path that a variant can set.
    pub limit_parameter: String,
    /// Who trained it, and who trained its base or teacher. Empty when unknown.
    pub families: Vec<String>,
    /// Where it processes data. With none, it satisfies no residency rule.
    pub region: Option<String>,
    /// Whether somebody else runs it.
    pub hosted: bool,
    /// How many requests it takes at once.
    pub concurrency: usize,
    /// The configured limit on requests a minute.
    pub requests_per_minute: Option<u32>,
    /// The configured limit on tokens a minute.
    pub tokens_per_minute: Option<u32>,
    /// How often a call is tried again after an outage.
    pub retries: u32,
}

impl ModelInfo {
    /// A hosted model of unknown family and region, named `provider/model`.
    pub fn new(provider: &str, model: &str) -> Self {
        Self {
            name: format!("{provider}/{model}"),
            provider: provider.to_owned(),
            model: model.to_owned(),
            endpoint: provider.to_owned(),
            api: Neutral.api().to_owned(),
            set: BTreeMap::new(),
            limit_parameter: "settings.max_output_tokens".to_owned(),
            families: Vec::new(),
            region: None,
            hosted: true,
            concurrency: 16,
            requests_per_minute: None,
            tokens_per_minute: None,
            retries: 4,
        }
    }

    /// The limit on output tokens that a variant sets, under whichever name and at whatever depth.
    pub fn output_limit(&self) -> Option<u64> {
        fn limit((name, value): (&String, &serde_json::Value)) -> Option<u64> {
            if let Some(members) = value.as_object() {
                return members.iter().filter_map(limit).max();
            }
            let name = name.rsplit('.').next()?.to_lowercase();
            // No real limit comes near the cap, and sums below it cannot overflow.
            let tokens = value.as_u64()?.min(u32::MAX.into());
            (name.starts_with("max") && name.ends_with("tokens")).then_some(tokens)
        }
        self.set.iter().filter_map(limit).max()
    }
}

/// Something to ask a model: a captured call, or a neutral prompt alone.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Request<'a> {
    /// What is asked.
    pub prompt: &'a Arc<Prompt>,
    /// The captured call that the prompt is a view of.
    pub call: Option<&'a Call>,
    /// The name of the model that the config says serves this call today.
    pub incumbent: Option<&'a str>,
}

impl<'a> Request<'a> {
    /// A request that was never captured, such as a judge's.
    pub fn neutral(prompt: &'a Arc<Prompt>) -> Self {
        Self { prompt, call: None, incumbent: None }
    }

    /// A captured call with its own view.
    pub fn captured(call: &'a Call, prompt: &'a Arc<Prompt>, incumbent: Option<&'a str>) -> Self {
        Self { prompt, call: Some(call), incumbent }
    }
}

/// A request that is ready for one model.
#[derive(Clone, Debug, Deserialize, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Prepared {
    /// What is asked.
    pub prompt: Arc<Prompt>,
    /// The body to send.
    pub body: String,
    /// The captured API version and beta headers to send with it.
    pub headers: Vec<(String, String)>,
    /// Whether the reply is to be streamed.
    pub stream: bool,
    /// How the body differs from what was asked, apart from the model and side effects.
    pub changes: Vec<Change>,
    /// Whether an earlier run got no answer to it, so that its failing says little of the model.
    #[serde(skip)]
    pub failed_before: bool,
}

impl Prepared {
    /// An unstreamed request with no headers or changes.
    pub fn new(prompt: Arc<Prompt>, body: String) -> Self {
        let (headers, changes) = (Vec::new(), Vec::new());
        Self { prompt, body, headers, stream: false, changes, failed_before: false }
    }
}

/// A way in which a request had to change to reach a model.
#[derive(Clone, Debug, Deserialize, Eq, Ord, PartialEq, PartialOrd, Serialize)]
pub struct Change {
    /// The parameter, as a dotted path in the body, or the content that changed.
    pub parameter: String,
    /// What was done to it.
    pub action: Action,
    /// Whether the model refused the request until this was done.
    pub after_rejection: bool,
}

impl Change {
    /// The [`parameter`](Self::parameter) that asks for several answers.
    pub const CHOICES: &str = "n";
}

/// What a [`Change`] does.
#[derive(Clone, Debug, Deserialize, Eq, Ord, PartialEq, PartialOrd, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Action {
    /// It was left out.
    Dropped,
    /// It was sent under this name.
    Renamed(String),
    /// It was altered as described. The text holds nothing captured, and is alike for like changes.
    Adjusted(String),
}

impl std::fmt::Display for Change {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let parameter = &self.parameter;
        match &self.action {
            Action::Dropped => write!(f, "`{parameter}` dropped"),
            Action::Renamed(name) => write!(f, "`{parameter}` sent as `{name}`"),
            Action::Adjusted(how) => write!(f, "`{parameter}` {how}"),
        }
    }
}

/// Why a call cannot go to a model. Skipped calls are counted by this text, so it holds nothing
/// captured, and gives the fix where there is one.
#[derive(Clone, Debug, Eq, PartialEq, thiserror::Error)]
#[error("{0}")]
pub struct Skip(String);

impl Skip {
    /// A skip for this reason.
    pub fn new(reason: impl Into<String>) -> Self {
        Self(reason.into())
    }
}

/// A request that got no answer.
#[derive(Clone, Debug, Deserialize, Eq, PartialEq, Serialize, thiserror::Error)]
#[error("{message}")]
#[non_exhaustive]
pub struct ProviderError {
    /// Whose fault it is, which decides what happens next.
    pub fault: Fault,
    /// What happened and what to do. It never holds a key.
    pub message: String,
    /// How long the provider asks to be left alone.
    pub retry_after: Option<Duration>,
    /// Whether the provider says that it has no such model, as when one is retired.
    #[serde(default)]
    pub unknown_model: bool,
}

impl ProviderError {
    /// An error of this kind, with no time to wait.
    pub fn new(fault: Fault, message: impl std::fmt::Display) -> Self {
        Self { fault, message: message.to_string(), retry_after: None, unknown_model: false }
    }
}

/// The kinds of [`ProviderError`].
#[derive(Clone, Copy, Debug, Deserialize, Eq, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Fault {
    /// The model will not take this request: too long a context, say. That is a loss for it.
    Rejected,
    /// The network or the server failed. The item is unanswered, and a rerun tries it again.
    Outage,
    /// No answer came in time. The item is unanswered.
    TimedOut,
    /// The provider asks for fewer requests. The item is tried again before any verdict.
    Throttled,
    /// The key is wrong or the model unknown, so nothing will work until the setup changes.
    Unusable,
    /// The quota is spent or the provider is down for good, so nothing will work for now.
    Exhausted,
    /// Nothing was sent: the budget, the tenant's policy or the request itself did not allow it.
    NotSent,
}
