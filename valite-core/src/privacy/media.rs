//! Finding pictures, recordings and documents, which redaction cannot look into.

use std::sync::LazyLock;

use memchr::memmem::Finder;

use crate::{Call, Prompt, prompt::Part};

/// The words that give media away among the kinds of content that no dialect reads.
const MEDIA: [&str; 5] = ["audio", "document", "image", "screenshot", "video"];
/// What stands before the bytes in a data URL.
const ENCODING: &str = ";base64,";
/// A data URL with fewer digits is an example in code, and no file.
const FEWEST_DIGITS: usize = 64;

/// Whether the request holds media: attached, of an unknown kind, or pasted in as a data URL.
pub(super) fn is_in(call: &Call, prompt: &Prompt) -> bool {
    let is_media = |part: &Part| match part {
        Part::Attachment(_) => true,
        Part::Other(kind) => MEDIA.iter().any(|word| kind.contains(word)),
        Part::Text(_) | Part::ToolCall(_) | Part::ToolResult(_) => false,
    };
    prompt.parts().any(is_media) || holds_data_url(call.request.as_bytes())
}

fn holds_data_url(json: &[u8]) -> bool {
    static FINDER: LazyLock<Finder<'static>> = LazyLock::new(|| Finder::new(ENCODING));
    // JSON may escape a slash.
    let is_digit = |byte: &u8| byte.is_ascii_alphanumeric() || b"+/\\".contains(byte);
    FINDER.find_iter(json).any(|at| {
        let digits = json[at + ENCODING.len()..].get(..FEWEST_DIGITS);
        digits.is_some_and(|digits| digits.iter().all(is_digit))
    })
}
