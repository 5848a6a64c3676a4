//! The page on embedding shows only code that is compiled and run.

const PAGE: &str = include_str!("../../../docs/embedding.md");
const SOURCES: [&str; 4] = [
    include_str!("../../custom-grader/src/lib.rs"),
    include_str!("../../examples/embed/gateway.rs"),
    include_str!("../../examples/embed/main.rs"),
    include_str!("../../examples/extend.rs"),
];

fn unindented(code: &str) -> String {
    code.lines().map(str::trim).collect::<Vec<_>>().join("\n")
}

#[test]
fn each_block_of_rust_is_part_of_an_example() {
    let blocks: Vec<_> = PAGE.split("```").filter(|block| block.starts_with("rust")).collect();
    assert!(!blocks.is_empty());
    for block in blocks {
        let code = unindented(block.split_once('\n').unwrap().1);
        assert!(SOURCES.iter().any(|it| unindented(it).contains(&code)), "in no example: {block}");
    }
}
