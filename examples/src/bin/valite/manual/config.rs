use std::{collections::BTreeSet, sync::Arc};

use valite_core::store::MemoryStore;
use valite_examples::{Config, Failure, Setup};

use super::{Page, assert_none, page::Row, pages};

async fn set_up(text: &str, name: &str) -> Result<(), Failure> {
    let mut config = Config::parse(text, name)?;
    config.prices.catalogs = Some(Vec::new());
    Ok(Setup::new(config, Arc::new(MemoryStore::default())).await?.engine().map(drop)?)
}

#[tokio::test]
async fn every_toml_block_is_a_config_that_works_or_a_manifest() {
    let mut faults = Vec::new();
    for page in pages() {
        for block in page.blocks().iter().filter(|block| block.language == "toml") {
            if !block.code.contains("dependencies]")
                && let Err(error) = set_up(&block.code, "its block").await
            {
                faults.push(format!("{}: {error}", page.name));
            }
        }
    }
    assert_none(faults);
}

/// The keys of a section, as the parser lists them when it refuses another.
fn keys_in(section: &str) -> Vec<String> {
    let refusal = toml::from_str::<Config>(&format!("{section}unheard_of = 0")).err();
    let keys =
        refusal.as_ref().and_then(|it| it.message().strip_prefix("unknown field `unheard_of`"));
    keys.unwrap_or_default().split('`').skip(1).step_by(2).map(String::from).collect()
}

/// Every key that holds a value, by its whole path. `NAME` stands for a name of the user's.
fn keys_under(section: &str) -> Vec<String> {
    let keys = keys_in(section).into_iter().flat_map(|key| {
        let key = format!("{section}{key}");
        let inner = [keys_under(&format!("{key}.")), keys_under(&format!("{key}.NAME."))].concat();
        if inner.is_empty() { vec![key] } else { inner }
    });
    keys.collect()
}

/// The keys of a row in the reference, under each section that its heading names.
fn keys_of(row: &Row) -> Vec<String> {
    let sections = row.heading.iter().map(|section| match &**section {
        "valite.toml" => String::new(),
        section => format!("{}.", section.trim_matches(['[', ']'])),
    });
    sections.flat_map(|it| row.cells[0].iter().map(move |key| format!("{it}{key}"))).collect()
}

#[test]
fn the_reference_has_exactly_the_keys_that_the_parser_takes() {
    let documented: BTreeSet<_> =
        Page::read("docs/config.md").rows().iter().flat_map(keys_of).collect();
    let taken = BTreeSet::from_iter(keys_under(""));
    let missing = taken.difference(&documented).map(|key| format!("{key} is not documented"));
    assert_none(missing.chain(documented.difference(&taken).map(|key| format!("{key} is no key"))));
}

#[test]
fn writing_a_documented_default_changes_nothing() {
    let rows = Page::read("docs/config.md").rows();
    let defaults =
        rows.iter().filter_map(|row| Some((keys_of(row).pop()?, row.cells.get(2)?.first()?)));
    // A provider's defaults are filled in later, since a built-in provider has its own.
    let defaults: Vec<_> = defaults.filter(|(key, _)| !key.starts_with("providers.")).collect();
    assert!(defaults.iter().any(|(key, _)| key == "replay.margin"));
    let read = |text: String| format!("{:?}", toml::from_str::<Config>(&text).unwrap());
    for (key, default) in defaults {
        let bare = key.rsplit_once('.').map(|(section, _)| format!("[{section}]"));
        assert_eq!(read(format!("{key} = {default}")), read(bare.unwrap_or_default()), "{key}");
    }
}
