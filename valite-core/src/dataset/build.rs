//! Building a version, and listing those that were built.

use std::collections::BTreeMap;

use serde::Serialize;

use super::{
    Manifest, Source, WrittenCase,
    draft::Draft,
    load::{KIND, collection},
};
use crate::{
    Engine, Filter, SetupError, Timestamp, Warning,
    engine::{EngineError, records},
};

const LONGEST_NAME: usize = 100;

/// What to build a dataset from.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Recipe {
    /// The golden and adversarial cases.
    pub cases: Vec<WrittenCase>,
    /// How many calls to sample from the logs. With none, the logs are not read.
    pub production: usize,
    /// Which calls to sample from.
    pub filter: Filter,
}

/// A version that was built.
#[derive(Clone, Debug, Eq, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Built {
    /// What it holds.
    #[serde(flatten)]
    pub manifest: Manifest,
    /// Whether the dataset had no version with these items before.
    pub new: bool,
    /// The calls and cases that privacy held back this time, by reason.
    pub blocked: BTreeMap<String, u64>,
    /// What to know or fix.
    pub warnings: Vec<Warning>,
}

/// Every version of every dataset.
#[derive(Clone, Debug, Eq, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Datasets {
    /// By name, and then with the version that a bare name means first.
    pub datasets: Vec<Manifest>,
    /// What to know or fix.
    pub warnings: Vec<Warning>,
}

impl Engine {
    /// Builds a version of the dataset `name`, which that name then means. The same items always
    /// give the same version. Nothing is sent, and on an error nothing is stored.
    pub async fn build_dataset(&self, name: &str, recipe: Recipe) -> Result<Built, EngineError> {
        check_name(name)?;
        // A fault in a case should not wait for the logs to be read.
        let mut draft = Draft::default();
        self.add_cases(&mut draft, recipe.cases)?;
        if recipe.production > 0 {
            self.add_production(&mut draft, recipe.production, &recipe.filter).await?;
        }
        let (mut manifest, documents, warnings) = draft.finish();
        if documents.is_empty() {
            let mut lines = vec![format!("dataset `{name}` would have no items")];
            lines.extend(warnings.into_iter().map(|warning| warning.message));
            return Err(SetupError::new(lines.join("\n")).into());
        }
        (manifest.name, manifest.provenance.built) = (name.to_owned(), Timestamp::now());
        let blocked = manifest.provenance.blocked.clone();

        let versions = self.versions(name).await?;
        let earlier = versions.iter().find(|earlier| earlier.digest == manifest.digest);
        let manifest = earlier.cloned().unwrap_or(manifest);
        // The items go first, so that no manifest is ever without them.
        self.store().replace(&collection(&manifest), &documents).await?;
        if versions.last() != Some(&manifest) {
            records::push(self.store(), KIND, name, &manifest).await?;
        }
        Ok(Built { manifest, new: earlier.is_none(), blocked, warnings })
    }

    /// Lists the datasets. No item is read.
    pub async fn datasets(&self) -> Result<Datasets, EngineError> {
        let mut datasets = Vec::new();
        for record in self.store().list(KIND).await? {
            datasets.extend(self.versions(&record.name).await?.into_iter().rev());
        }
        Ok(Datasets { datasets, warnings: Vec::new() })
    }

    fn add_cases(&self, draft: &mut Draft, cases: Vec<WrittenCase>) -> Result<(), EngineError> {
        let now = Timestamp::now();
        let (mut sources, mut doubts) = (BTreeMap::new(), BTreeMap::new());
        for case in cases {
            let origin = case.call.origin.clone();
            if let Some(Warning { code, message }) = self.doubt_about(&case) {
                doubts.entry(code).or_insert((0, format!("{origin}: {message}"))).0 += 1;
            }
            let taken = sources.entry((case.class, origin.source.to_string())).or_insert(0);
            match self.written_item(case, now).map_err(|error| error.at(&origin))? {
                Ok((item, call)) => {
                    draft.add(&item, &call)?;
                    *taken += 1;
                }
                Err(blocked) => draft.hold_back(&blocked, "case"),
            }
        }
        let source = |((class, name), items)| Source::Cases { class, name, items };
        draft.manifest.provenance.sources.extend(sources.into_iter().map(source));
        draft.warnings.extend(doubts.into_iter().map(|(code, (cases, first))| {
            Warning::new(&code, format!("in {cases} case(s), first at {first}"))
        }));
        Ok(())
    }
}

fn check_name(name: &str) -> Result<(), SetupError> {
    let allowed = |c: char| c.is_alphanumeric() || matches!(c, '-' | '_' | '.');
    if (1..=LONGEST_NAME).contains(&name.chars().count()) && name.chars().all(allowed) {
        return Ok(());
    }
    Err(SetupError::new(format!(
        "{name:?} cannot name a dataset; use up to {LONGEST_NAME} letters, digits, `-`, `_` and `.`"
    )))
}
