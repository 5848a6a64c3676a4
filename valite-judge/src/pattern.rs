use regex::Regex;

/// Compiles a pattern that is written in this crate.
#[expect(clippy::expect_used, reason = "the patterns are constants, and the tests use each one")]
pub(crate) fn constant(source: &str) -> Regex {
    Regex::new(source).expect("a constant pattern is valid")
}
