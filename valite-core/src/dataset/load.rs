//! Reading a dataset back, verified, and under the rules of today.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::{Expected, Item, Label, Manifest};
use crate::{
    Call, Digest, Engine, Hasher, SetupError, Timestamp, Warning,
    engine::EngineError,
    store::{Record, StoreError},
};

pub(super) const KIND: &str = "dataset";
const PAGE: u32 = 500;

/// One version of a dataset, as far as it may be used today.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Dataset {
    /// What it held when it was built.
    pub manifest: Manifest,
    /// The items that may be sent, by class and then by id.
    pub items: Vec<Item>,
    /// The other items, by reason: `erased`, `anchor`, or a
    /// [`Blocked::reason`](crate::privacy::Blocked::reason).
    pub withheld: BTreeMap<String, u64>,
}

impl Dataset {
    /// Whether every item that the version was built with may still be sent. An evaluation on a
    /// dataset that is not complete is no evidence about that version.
    pub fn is_complete(&self) -> bool {
        self.withheld.is_empty()
    }

    /// The warning that some items are withheld.
    pub fn warning(&self) -> Option<Warning> {
        let reasons = self.withheld.iter().map(|(reason, items)| format!("{items} {reason}"));
        let message = format!(
            "only {} of the {} items of {} can be used ({}); build the dataset again",
            self.items.len(),
            self.manifest.items.total(),
            self.manifest.reference(),
            reasons.collect::<Vec<_>>().join(", "),
        );
        (!self.is_complete()).then(|| Warning::new("incomplete_dataset", message))
    }
}

/// An item as a store keeps it.
#[derive(Deserialize, Serialize)]
pub(super) struct StoredItem {
    pub(super) label: Label,
    pub(super) expected: Expected,
    /// Taken before redaction, so that a reply which a replay has paid for is found again.
    pub(super) identity: Digest,
    /// See [`Call::to_stored`].
    pub(super) call: String,
}

/// The collection that holds a version's items.
pub(super) fn collection(manifest: &Manifest) -> String {
    format!("{KIND}/{}@{}", manifest.name, manifest.digest)
}

/// The hash of a version, from those of its items in order.
pub(super) fn digest(keys: impl IntoIterator<Item = Digest>) -> Digest {
    let mut hasher = Hasher::new(KIND);
    for key in keys {
        hasher.field(key.0);
    }
    hasher.finish()
}

impl Engine {
    /// Loads `NAME@VERSION`, or with `NAME` alone the version that was built last.
    ///
    /// Items that do not match their hashes are an error. Those that were erased, that a tenant's
    /// policy now blocks, or whose callsite is now an anchor, are counted and left out.
    pub async fn dataset(&self, reference: &str) -> Result<Dataset, EngineError> {
        let manifest = self.manifest(reference).await?;
        let (collection, name) = (collection(&manifest), manifest.reference());
        let altered = || StoreError::Unreadable(format!("dataset {name} was altered"));
        let mut dataset = Dataset { manifest, items: Vec::new(), withheld: BTreeMap::new() };
        let (mut keys, mut after, now) = (Vec::new(), 0, Timestamp::now());
        loop {
            let page = self.store().page(&collection, after, PAGE).await?;
            let Some((last, _)) = page.last() else { break };
            after = *last;
            for (_, document) in page {
                keys.push(document.key);
                let item = match document.body {
                    None => Err("erased"),
                    Some(body) if Digest::of(&body) == document.key => self.restore(&body, now)?,
                    Some(_) => return Err(altered().into()),
                };
                match item {
                    Ok(item) => dataset.items.push(item),
                    Err(reason) => *dataset.withheld.entry(reason.to_owned()).or_default() += 1,
                }
            }
        }
        if digest(keys) != dataset.manifest.digest {
            return Err(altered().into());
        }
        Ok(dataset)
    }

    /// The manifest of `NAME[@VERSION]`. A version may be cut short while it stays unambiguous.
    pub async fn manifest(&self, reference: &str) -> Result<Manifest, EngineError> {
        let (name, version) = reference.split_once('@').unwrap_or((reference, ""));
        let mut versions = self.versions(name).await?;
        let Some(latest) = versions.last() else {
            let known = self.store().list(KIND).await?;
            let unknown = SetupError::unknown(KIND, name, known.iter().map(|it| it.name.as_str()));
            return Err(unknown.into());
        };
        if !reference.contains('@') {
            return Ok(latest.clone());
        }
        let known = versions.iter().map(|it| it.version.as_str()).collect::<Vec<_>>().join(", ");
        let start = version.to_ascii_lowercase();
        versions.retain(|it| !start.is_empty() && it.digest.to_string().starts_with(&start));
        let problem = match versions.pop() {
            Some(manifest) if versions.is_empty() => return Ok(manifest),
            Some(_) => "has more than one version that begins",
            None => "has no version",
        };
        Err(SetupError::new(format!("dataset `{name}` {problem} `{version}`; it has {known}"))
            .into())
    }

    /// Each version of a dataset once, with the one that was built last at the end.
    pub(super) async fn versions(&self, name: &str) -> Result<Vec<Manifest>, StoreError> {
        let (mut versions, mut after) = (Vec::<Manifest>::new(), 0);
        loop {
            let records = self.store().history(KIND, name, after, PAGE).await?;
            let Some(Record { version: last, .. }) = records.last() else { return Ok(versions) };
            after = *last;
            for record in records {
                let manifest: Manifest = serde_json::from_str(&record.body)?;
                versions.retain(|earlier| earlier.digest != manifest.digest);
                versions.push(manifest);
            }
        }
    }

    /// The item that `body` holds, or why it is withheld.
    fn restore(&self, body: &str, now: Timestamp) -> Result<Result<Item, &str>, StoreError> {
        let StoredItem { label, expected, identity, call } = serde_json::from_str(body)?;
        let call = Call::from_stored(&call, self.parts.dialects)
            .map_err(|error| StoreError::Unreadable(error.to_string()))?;
        let names = [&label.callsite, &label.task].into_iter().flatten();
        let call = self.readmit(call, identity, names.map(String::as_str), now);
        Ok(call.map(|call| Item { label, expected, call }))
    }
}
