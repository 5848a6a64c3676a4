//! Judges favour answers from their own family of models.

use std::collections::BTreeSet;

use crate::{Engine, Warning};

/// Warns of each of `judges` that shares a family with one of `authors`, the models whose answers
/// it is to judge, and of each model whose family is unknown. Names are the config's or the log's.
pub fn family_warnings<'a>(
    engine: &Engine,
    judges: impl IntoIterator<Item = &'a str>,
    authors: impl IntoIterator<Item = &'a str>,
) -> Vec<Warning> {
    let mut authors: Vec<_> = authors.into_iter().map(|name| Lineage::of(engine, name)).collect();
    // A log and the config name one model in two ways.
    let mut ids = BTreeSet::new();
    authors.retain(|author| ids.insert((author.id.clone(), author.families.clone())));
    let mut warnings = BTreeSet::new();
    for judge in judges.into_iter().map(|name| Lineage::of(engine, name)) {
        for author in &authors {
            if let Some(kin) = judge.kinship(author) {
                let message = format!(
                    "the judge `{}` and `{}` are {kin}, and judges favour their own; choose a \
                     judge from another family",
                    judge.name, author.name
                );
                warnings.insert(Warning::new("judge_same_family", message));
            } else if let Some(unknown) = [&judge, author].iter().find(|it| it.families.is_empty())
            {
                let message = format!(
                    "the family of `{}` is unknown; check that the judge is not related to a \
                     model whose answers it judges",
                    unknown.name
                );
                warnings.insert(Warning::new("judge_family_unknown", message));
            }
        }
    }
    warnings.into_iter().collect()
}

struct Lineage<'a> {
    name: &'a str,
    id: String,
    families: Vec<String>,
}

impl<'a> Lineage<'a> {
    fn of(engine: &Engine, name: &'a str) -> Self {
        if let Ok(model) = engine.model(name) {
            let info = model.info();
            return Self { name, id: info.model.clone(), families: info.families.clone() };
        }
        let families = engine.parts.models.as_ref().map(|models| models.families(name));
        Self { name, id: name.to_owned(), families: families.unwrap_or_default() }
    }

    fn kinship(&self, other: &Self) -> Option<String> {
        if self.id == other.id {
            return Some("the same model".to_owned());
        }
        let shared = self.families.iter().find(|family| other.families.contains(family));
        shared.map(|family| format!("both of the {family} family"))
    }
}
