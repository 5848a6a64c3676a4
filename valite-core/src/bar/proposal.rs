//! What a check is a check of.

use std::{collections::BTreeMap, fmt};

use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::{
    Engine, SetupError,
    engine::EngineError,
    promotion::Target,
    replay::{Replay, Tested},
};

/// The change that a candidate's scores were measured with. A check vouches for nothing else.
#[derive(Clone, Debug, Deserialize, PartialEq, Serialize)]
#[serde(rename_all = "snake_case", tag = "kind")]
#[non_exhaustive]
pub enum Proposal {
    /// None is named, so the check can gate a build but not a promotion.
    Unstated,
    /// Another model behind an alias.
    Alias {
        /// The alias.
        alias: String,
        /// The model.
        candidate: Target,
    },
    /// The routing plan of a replay.
    Plan {
        /// The replay's id.
        run: String,
        /// The model for each callsite.
        routes: BTreeMap<String, Target>,
    },
}

impl Proposal {
    /// A replay's plan, with each model as it was tested.
    pub(crate) fn of_plan(replay: &Replay) -> Self {
        let target = |tested: &Tested| Target {
            changes: tested.changes.iter().cloned().collect(),
            ..Target::of(&tested.model)
        };
        let routes = replay.plan.tested.iter().map(|(name, tested)| (name.clone(), target(tested)));
        Self::Plan { run: replay.run.clone(), routes: routes.collect() }
    }

    /// The JSON that an eval applies: each route's model by name, and in full under `targets`.
    pub(super) fn plan(&self) -> String {
        let targets: BTreeMap<_, _> = match self {
            Self::Unstated => BTreeMap::new(),
            Self::Alias { alias, candidate } => [(alias, candidate)].into(),
            Self::Plan { routes, .. } => routes.iter().collect(),
        };
        let routes: BTreeMap<_, _> = targets.iter().map(|(name, it)| (name, &it.name)).collect();
        json!({"routes": routes, "targets": targets}).to_string()
    }
}

impl fmt::Display for Proposal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Unstated => f.write_str("no stated change"),
            Self::Alias { alias, candidate } => write!(f, "`{}` behind `{alias}`", candidate.name),
            Self::Plan { run, .. } => write!(f, "the plan of run {run}"),
        }
    }
}

impl Engine {
    /// The routing plan of the replay `run`, as it stands.
    pub async fn propose_plan(&self, run: &str) -> Result<Proposal, EngineError> {
        let replay = self.past_replay(run).await?;
        if replay.plan.tested.is_empty() {
            let message =
                format!("the plan of run {run} moves nothing, so there is nothing to check");
            return Err(SetupError::new(message).into());
        }
        Ok(Proposal::of_plan(&replay))
    }

    /// The proposal to put the model called `candidate` behind `alias`.
    pub async fn propose_alias(
        &self,
        alias: &str,
        candidate: &str,
    ) -> Result<Proposal, EngineError> {
        self.routes().await?.require(alias)?;
        Ok(Proposal::Alias { alias: alias.to_owned(), candidate: self.target(candidate)? })
    }
}
