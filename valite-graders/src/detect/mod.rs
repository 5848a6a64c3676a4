//! Finds personal data and secrets in text, by their shape and by the words in front of them.
//!
//! Nothing is compiled or loaded. Each scanner skips to the bytes that can begin its kind of value
//! and reads a bounded stretch around them, so the time is linear and ordinary prose costs little.
//!
//! ```
//! use valite_graders::detect::{Builtin, Detector, Sensitive};
//!
//! let findings = Builtin::default().detect("Order 4155550123 is for ana@example.org");
//! assert_eq!(findings.len(), 1);
//! assert_eq!(findings[0].kind, Sensitive::Email);
//! ```

mod address;
mod code;
mod digits;
mod label;
mod number;
mod secret;

use std::ops::Range;

pub use valite_core::detector::{Detector, Finding, Sensitive};

/// Finds e-mail addresses, phone numbers, cards, IBANs, national ids, IP addresses, API keys,
/// tokens, passwords and private keys. Names and street addresses need a detector of your own.
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct Builtin;

impl Detector for Builtin {
    fn detect(&self, text: &str) -> Vec<Finding> {
        let mut found = Vec::new();
        // Most of the pieces of a JSON body are such words, and every value that is sought has more.
        let is_letter = |byte: u8| byte.is_ascii_alphabetic() || byte == b'_';
        if text.len() < secret::SHORTEST_KEY && text.bytes().all(is_letter) {
            return found;
        }
        for at in memchr::memchr3_iter(b'@', b':', b'=', text.as_bytes()) {
            found.extend(match text.as_bytes()[at] {
                b'@' => secret::in_url(text, at).or_else(|| address::email(text, at)),
                _ => address::ipv6(text, at).or_else(|| secret::assigned(text, at)),
            });
        }
        secret::scan(text, &mut found);
        let mut at = 0;
        while let Some(digit) = next_digit(text.as_bytes(), at) {
            let word = run(text, digit, usize::MAX, |byte| byte.is_ascii_alphanumeric());
            let finding = code::read(text, word.clone()).or_else(|| number::read(text, digit));
            at = word.end.max(finding.as_ref().map_or(0, |finding| finding.range.end));
            found.extend(finding);
        }
        outermost(found)
    }
}

/// Drops each finding that lies inside another, such as digits in an address.
fn outermost(mut found: Vec<Finding>) -> Vec<Finding> {
    found.sort_by_key(|it| (it.range.start, std::cmp::Reverse(it.range.end), it.kind));
    let mut reached = 0;
    found.retain(|finding| {
        let reaches_further = finding.range.end > reached;
        reached = reached.max(finding.range.end);
        reaches_further
    });
    found
}

fn next_digit(bytes: &[u8], from: usize) -> Option<usize> {
    const BLOCK: usize = 32;
    // With no early exit, the test of a block compiles to vector instructions.
    let has_digit =
        |block: &[u8; BLOCK]| block.iter().fold(false, |any, b| any | b.is_ascii_digit());
    let (blocks, _) = bytes[from..].as_chunks();
    let from = from + BLOCK * blocks.iter().take_while(|block| !has_digit(block)).count();
    bytes[from..].iter().position(u8::is_ascii_digit).map(|offset| from + offset)
}

/// The bytes around `at` that are all `within` some class of ASCII, up to `reach` on each side.
fn run(text: &str, at: usize, reach: usize, within: impl Fn(u8) -> bool) -> Range<usize> {
    let (before, after) = text.as_bytes().split_at(at);
    let back = before.iter().rev().take(reach).take_while(|&&byte| within(byte)).count();
    at - back..at + after.iter().take(reach).take_while(|&&byte| within(byte)).count()
}

/// The byte at `at`, or a zero past the end.
fn byte_at(text: &str, at: usize) -> u8 {
    text.as_bytes().get(at).copied().unwrap_or_default()
}

/// The byte `back` places before `at`, or a zero before the start.
fn byte_before(text: &str, at: usize, back: usize) -> u8 {
    at.checked_sub(back).map_or(0, |at| byte_at(text, at))
}
