//! People's labels: a sheet that comes back filled in, or a file that holds its own text.

mod item;
mod table;

use std::{
    collections::{BTreeMap, HashMap, HashSet},
    io::Read,
};

use valite_core::{Engine, SetupError, Warning, calibration::Specimen, engine::EngineError};
use valite_stats::agreement::Label;

use super::sheet;
use crate::both_orders::same;
use item::{About, Item};

const MOST_MEGABYTES: u64 = 64;
const MOST_ROWS: usize = 100_000;

/// The labelled rows of a file.
#[derive(Clone, Debug)]
pub struct Labels {
    name: String,
    items: Vec<Item>,
    blank: usize,
}

impl Labels {
    /// Reads CSV, JSON lines or a JSON array of up to 64 MB and 100,000 rows. Errors call it `name`.
    pub fn read(text: impl Read, name: &str) -> Result<Self, SetupError> {
        let mut bytes = Vec::new();
        let limit = MOST_MEGABYTES << 20;
        let read = text.take(limit + 1).read_to_end(&mut bytes);
        if read.map_err(|error| SetupError::new(error.to_string()).at(name))? as u64 > limit {
            return Err(
                SetupError::new(format!("it is over the limit of {MOST_MEGABYTES} MB")).at(name)
            );
        }
        let (mut items, mut blank) = (Vec::new(), 0);
        let read = table::each_row(&bytes, |row| {
            if items.len() + blank == MOST_ROWS {
                return Err((row.line, format!("it is over the limit of {MOST_ROWS} rows")));
            }
            match Item::read(&row).map_err(|why| (row.line, why))? {
                Some(item) => items.push(item),
                None => blank += 1,
            }
            Ok(())
        });
        read.map_err(|(line, why)| fault(name, line, why))?;
        if items.is_empty() {
            return Err(SetupError::new("no row has a `label`").at(name));
        }
        Ok(Self { name: name.to_owned(), items, blank })
    }

    /// The items that may be sent, each once and redacted, and a warning about the others.
    pub(super) async fn clear(
        self,
        engine: &Engine,
        for_rubric: bool,
    ) -> Result<(Vec<(Specimen, Label)>, Vec<Warning>), EngineError> {
        let exported = self.exported(engine).await?;
        let Self { name, items, blank } = self;
        let mut left_out = BTreeMap::from([("no label", blank)]);
        // By key, so that the order of the rows does not matter. People who disagree leave no label.
        let mut distinct = BTreeMap::new();
        for Item { line, label, about } in items {
            let at = |why: &str| fault(&name, line, why);
            let specimen = match about {
                About::Brought(example) => engine.clear_example(*example),
                About::Exported(id) => exported.get(&id).cloned().ok_or_else(|| {
                    at("no sheet with this id was exported from this state; check the id and --state")
                })?,
            };
            let specimen = match specimen {
                Ok(specimen) => specimen,
                Err(reason) => {
                    *left_out.entry(reason).or_default() += 1;
                    continue;
                }
            };
            match (&specimen.answers[..], for_rubric) {
                ([_], false) => Err(at("a single answer is for a rubric; add --rubric NAME"))?,
                ([_, _], true) => Err(at("a pair is for the pairwise judge; drop --rubric"))?,
                ([a, b], _) if same(a, b) => {
                    *left_out.entry("identical answers").or_default() += 1;
                    continue;
                }
                _ => {}
            }
            let label = item::meaning(&label, !for_rubric).map_err(|why| at(&why))?;
            distinct.entry(specimen.key()).or_insert_with(|| (specimen, Vec::new())).1.push(label);
        }
        let mut labelled = Vec::new();
        for (specimen, labels) in distinct.into_values() {
            if labels.iter().all(|label| *label == labels[0]) {
                *left_out.entry("repeated").or_default() += labels.len() - 1;
                labelled.push((specimen, labels[0]));
            } else {
                *left_out.entry("labelled in two ways").or_default() += labels.len();
            }
        }
        let counted = left_out.into_iter().filter(|(_, rows)| *rows > 0);
        let reasons: Vec<_> = counted.map(|(reason, rows)| format!("{rows} ({reason})")).collect();
        let message = format!("{name}: rows were left out: {}", reasons.join(", "));
        if labelled.is_empty() {
            return Err(SetupError::new(format!("{message}; none remains")).into());
        }
        let warning = (!reasons.is_empty()).then(|| Warning::new("labels_left_out", message));
        Ok((labelled, Vec::from_iter(warning)))
    }

    /// The rows of exported sheets that these labels name, by id.
    async fn exported(
        &self,
        engine: &Engine,
    ) -> Result<HashMap<String, Result<Specimen, &'static str>>, EngineError> {
        let ids: HashSet<_> = (self.items.iter())
            .filter_map(|item| if let About::Exported(id) = &item.about { Some(id) } else { None })
            .collect();
        let kept = engine.kept_specimens(|key| ids.contains(&sheet::id(key))).await?;
        Ok(kept.into_iter().map(|(key, specimen)| (sheet::id(&key), specimen)).collect())
    }
}

fn fault(name: &str, line: u64, why: impl std::fmt::Display) -> SetupError {
    SetupError::new(why).at(format_args!("{name}:{line}"))
}
