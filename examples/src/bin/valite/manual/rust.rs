use std::fs;

use walkdir::WalkDir;

use super::{assert_none, page::root, pages};

/// The file that hands pages to rustdoc.
const DOCTESTS: &str = include_str!("../../../lib.rs");

fn unindented(code: &str) -> String {
    code.lines().map(str::trim).collect::<Vec<_>>().join("\n")
}

/// The source of the examples that `cargo test` runs.
fn examples() -> String {
    let folders = ["examples/examples", "examples/custom-grader/src"].map(|it| root().join(it));
    let entries = folders.into_iter().flat_map(WalkDir::new).map(Result::unwrap);
    let files = entries.filter(|entry| entry.path().extension().is_some_and(|it| it == "rs"));
    files.map(|file| unindented(&fs::read_to_string(file.path()).unwrap())).collect()
}

#[test]
fn every_rust_block_is_a_doctest_or_part_of_an_example() {
    let (examples, mut faults) = (examples(), Vec::new());
    for page in pages() {
        let is_listed = page.name == "README.md" || DOCTESTS.contains(&page.name);
        faults.extend(page.blocks().iter().filter_map(|block| {
            let fault = match &*block.language {
                "" => "label this block with its language",
                "rust,ignore" if examples.contains(&unindented(&block.code)) => return None,
                "rust,ignore" => "this block is in no example",
                rust if rust.starts_with("rust") && !is_listed => "list it in examples/src/lib.rs",
                _ => return None,
            };
            Some(format!("{}: {fault}:\n{}", page.name, block.code))
        }));
    }
    assert_none(faults);
}
