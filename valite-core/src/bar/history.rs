//! Looking up bars and checks.

use serde::Serialize;

use super::{Bar, Check, Proposal, check::CHECKS, freeze::BARS};
use crate::{
    Engine, SetupError, Warning,
    engine::{EngineError, records},
    promotion::Target,
    provider::ModelInfo,
    store::StoreError,
};

/// All that is on record about one bar.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct History {
    /// The bar's name.
    pub name: String,
    /// Its versions, oldest first.
    pub versions: Vec<Bar>,
    /// Its checks in the order begun, abandoned ones included.
    pub checks: Vec<Check>,
    /// What to know.
    pub warnings: Vec<Warning>,
}

impl Engine {
    /// Every version and check of the bar called `name`.
    pub async fn bar_history(&self, name: &str) -> Result<History, EngineError> {
        Ok(History {
            name: self.bar(name).await?.name,
            versions: records::all(self.store(), BARS, name).await?,
            checks: self.checks_of(name).await?,
            warnings: Vec::new(),
        })
    }

    /// The check with this id.
    pub async fn bar_check(&self, id: &str) -> Result<Check, EngineError> {
        let mut known = Vec::new();
        for series in self.store().list(CHECKS).await? {
            for check in self.checks_of(&series.name).await? {
                if check.id == id {
                    return Ok(check);
                }
                known.push(check.id);
            }
        }
        Err(SetupError::unknown("check", id, known.iter().map(String::as_str)).into())
    }

    /// The newest check of `candidate` behind `alias` against the current version of `bar`,
    /// whatever its verdict. A bar that was never frozen has none.
    pub(crate) async fn latest_check(
        &self,
        bar: &str,
        alias: &str,
        candidate: &ModelInfo,
    ) -> Result<Option<Check>, EngineError> {
        let version = self.store().latest(BARS, bar).await?.map(|record| record.version);
        let wanted = Target::of(candidate);
        Ok(self.checks_of(bar).await?.into_iter().rfind(|check| {
            Some(check.version) == version
                && matches!(&check.proposal, Proposal::Alias { alias: name, candidate }
                    if name == alias && candidate.is_same_model(&wanted))
        }))
    }

    async fn checks_of(&self, bar: &str) -> Result<Vec<Check>, StoreError> {
        Ok(as_they_stand(records::all(self.store(), CHECKS, bar).await?))
    }
}

/// The last word on each check in a bar's log. The first result of a whole check is final.
pub(super) fn as_they_stand(log: Vec<Check>) -> Vec<Check> {
    let mut checks = Vec::<Check>::new();
    for check in log {
        match checks.get_mut(check.earlier_checks) {
            Some(Check { complete: true, .. }) => {}
            Some(unfinished) => *unfinished = check,
            None => checks.push(check),
        }
    }
    checks
}
