//! The ledger's records, and how they are stored.

use std::fmt;

use serde::{Deserialize, Serialize, Serializer};
use serde_json::value::RawValue;

use super::{Audience, Route, Scope, Signature, SigningKey};
use crate::{Digest, SetupError, Timestamp, Warning, store};

/// The kind and name of the ledger's series.
pub(super) const SERIES: (&str, &str) = ("ledger", "routes");

/// Who decides on a change, and why.
#[derive(Clone, Debug, Deserialize, Eq, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Approval {
    /// A person, or the program that acts by itself.
    pub approver: String,
    /// The reason. It can never be erased, so keep captured text out of it.
    pub reason: Option<String>,
}

impl Approval {
    /// An approval by `approver`, who must have a name.
    pub fn by(approver: &str) -> Result<Self, SetupError> {
        match approver.trim() {
            "" => Err(SetupError::new("the approver's name is empty")),
            name => Ok(Self { approver: name.to_owned(), reason: None }),
        }
    }

    /// Adds the reason.
    #[must_use]
    pub fn because(self, reason: impl Into<String>) -> Self {
        Self { reason: Some(reason.into()), ..self }
    }
}

/// What a record does.
#[derive(Clone, Copy, Debug, Deserialize, Eq, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Action {
    /// It puts a model into service, or on trial.
    Promote,
    /// It ends a trial in the model's favour.
    Expand,
    /// It undoes a promotion.
    Rollback,
}

impl Action {
    /// What the approver did.
    pub(crate) fn past_tense(self) -> &'static str {
        match self {
            Self::Promote => "promoted",
            Self::Expand => "expanded",
            Self::Rollback => "rolled back",
        }
    }
}

/// Who gets a promoted model.
#[derive(Clone, Debug, Deserialize, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Rollout {
    /// All of these, for good.
    Full(Scope),
    /// These, on trial.
    Canary(Audience),
}

impl Rollout {
    /// The tenants that it can reach.
    pub fn scope(&self) -> Scope {
        match self {
            Self::Full(scope) => scope.clone(),
            Self::Canary(audience) => audience.scope(),
        }
    }
}

impl fmt::Display for Rollout {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Full(scope) => scope.fmt(f),
            Self::Canary(audience) => write!(f, "a canary of {audience}"),
        }
    }
}

/// What a record does to one alias or callsite. The models are those of the promotion that the
/// record is about, so a rollback takes `candidate` out of service.
#[derive(Clone, Debug, Deserialize, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Move {
    /// The alias or callsite.
    pub alias: String,
    /// The model that the candidate was compared with.
    pub baseline: String,
    /// The promoted model.
    pub candidate: String,
    /// The model that a rollback leads to.
    pub rollback_target: String,
    /// The route from now on.
    pub route: Route,
}

/// All that a record's hash covers.
#[derive(Clone, Debug, Deserialize, Serialize)]
#[non_exhaustive]
pub struct Entry {
    /// Its place in the ledger, from 1.
    pub sequence: u64,
    /// The hash of the record before it; zeros for the first.
    pub previous: Digest,
    /// When it was written.
    pub time: Timestamp,
    /// What it does.
    pub action: Action,
    /// The id of the promotion that it makes, expands or undoes.
    pub promotion: String,
    /// Who decided, and why.
    #[serde(flatten)]
    pub approval: Approval,
    /// Who answers for the alias.
    pub owner: Option<String>,
    /// Who gets the candidate, unless this is a rollback.
    pub rollout: Option<Rollout>,
    /// One move for an alias, or one for each route of a plan.
    pub moves: Vec<Move>,
    /// The evaluation that a promotion rests on.
    pub evaluation: Option<String>,
    /// The bar check that a promotion rests on.
    pub check: Option<String>,
    /// A copy of what those found and how, or of what the canary showed before its expansion.
    pub evidence: Option<Box<RawValue>>,
}

/// One link of the chain.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Record {
    /// What it says.
    pub entry: Entry,
    /// The SHA-256 of the entry's bytes as stored.
    pub hash: Digest,
    /// A signature of the hash.
    pub signature: Option<Signature>,
}

/// The entry stays raw, so that its hash does not depend on how JSON is written.
#[derive(Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
struct Sealed<'a> {
    hash: Digest,
    signature: Option<Signature>,
    #[serde(borrow)]
    entry: &'a RawValue,
}

impl Record {
    /// Hashes and signs an entry, and gives it also as a store keeps it.
    pub(super) fn seal(
        entry: Entry,
        key: Option<&SigningKey>,
    ) -> serde_json::Result<(Self, store::Record)> {
        let raw = serde_json::value::to_raw_value(&entry)?;
        let hash = Digest::of(raw.get());
        let signature = key.map(|key| key.sign(&hash));
        let stored = store::Record {
            kind: SERIES.0.to_owned(),
            name: SERIES.1.to_owned(),
            version: entry.sequence,
            body: serde_json::to_string(&Sealed { hash, signature, entry: &raw })?,
        };
        Ok((Self { entry, hash, signature }, stored))
    }

    /// Reads a stored record, or says what is wrong with it.
    pub(super) fn open(stored: &store::Record) -> Result<Self, String> {
        let unreadable = |error| format!("it cannot be read: {error}");
        let Sealed { hash, signature, entry } =
            serde_json::from_str(&stored.body).map_err(unreadable)?;
        if Digest::of(entry.get()) != hash {
            return Err("it was edited: its content does not match its hash".to_owned());
        }
        let entry: Entry = serde_json::from_str(entry.get()).map_err(unreadable)?;
        if entry.sequence != stored.version {
            return Err(format!("it was moved: it was written as record {}", entry.sequence));
        }
        Ok(Self { entry, hash, signature })
    }
}

/// The entry, with the fields of its move beside it where it has only one.
impl Serialize for Record {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        #[derive(Serialize)]
        struct Flat<'a> {
            alias: Option<&'a str>,
            baseline: Option<&'a str>,
            candidate: Option<&'a str>,
            rollback_target: Option<&'a str>,
            #[serde(flatten)]
            entry: &'a Entry,
            hash: Digest,
            signature: Option<Signature>,
        }
        let only = self.entry.moves.first().filter(|_| self.entry.moves.len() == 1);
        Flat {
            alias: only.map(|it| &*it.alias),
            baseline: only.map(|it| &*it.baseline),
            candidate: only.map(|it| &*it.candidate),
            rollback_target: only.map(|it| &*it.rollback_target),
            entry: &self.entry,
            hash: self.hash,
            signature: self.signature,
        }
        .serialize(serializer)
    }
}

/// A record that was just written.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Recorded {
    /// The record.
    #[serde(flatten)]
    pub record: Record,
    /// What to know.
    pub warnings: Vec<Warning>,
}
