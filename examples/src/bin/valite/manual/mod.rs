//! Holds the README and every page in `docs/` to the product. These tests run no command, and are
//! here because they need the parsers of the command lines. `tests/cli/manual` runs the tutorials.
#![cfg(test)]

mod commands;
mod config;
#[path = "../../valite-gateway/cli.rs"]
mod gateway;
mod links;
mod page;
mod reference;
mod rust;

use page::Page;

fn pages() -> impl Iterator<Item = Page> {
    let docs = page::root().join("docs").read_dir().unwrap();
    let docs = docs.map(|file| format!("docs/{}", file.unwrap().file_name().display()));
    let names = ["README.md", "CONTRIBUTING.md", "CHANGELOG.md"].map(String::from);
    names
        .into_iter()
        .chain(docs)
        .filter(|name| name.rsplit('.').next() == Some("md"))
        .map(Page::read)
}

/// Fails with all of the faults at once.
#[track_caller]
fn assert_none(faults: impl IntoIterator<Item = String>) {
    let faults = Vec::from_iter(faults);
    assert!(faults.is_empty(), "\n{}\n", faults.join("\n"));
}
