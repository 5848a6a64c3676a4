//! Keeping a prompt out of the errors that quote it.

use crate::{
    Prompt,
    prompt::Part,
    provider::{Fault, ProviderError},
};

/// So many characters in common are a quotation, and fewer may be chance.
const QUOTED: usize = 12;

impl ProviderError {
    /// Leaves out what the message quotes of `prompt`, since it may be given to other tenants'
    /// calls and kept in records that no purge erases. A rejection stays with its own call, whole.
    #[must_use]
    pub fn without_echo(mut self, prompt: &Prompt) -> Self {
        if self.fault != Fault::Rejected {
            self.message = without_echo(&self.message, prompt);
        }
        self
    }
}

fn without_echo(message: &str, prompt: &Prompt) -> String {
    let texts = prompt.parts().filter_map(|part| match part {
        Part::Text(text) | Part::ToolResult(text) => Some(text),
        Part::ToolCall(call) => Some(&call.arguments),
        Part::Attachment(_) | Part::Other(_) => None,
    });
    // Errors are put on one line, so white space cannot be relied on.
    let said: String = texts.flat_map(|text| text.split_whitespace()).collect();
    let visible: Vec<_> = message.char_indices().filter(|(_, c)| !c.is_whitespace()).collect();
    let (mut kept, mut copied) = (String::new(), 0);
    for window in visible.windows(QUOTED) {
        let [(start, _), .., (last, c)] = *window else { continue };
        if said.contains(&window.iter().map(|(_, c)| c).collect::<String>()) {
            if start >= copied {
                kept.push_str(&message[copied..start]);
                kept.push_str("[…]");
            }
            copied = last + c.len_utf8();
        }
    }
    kept + &message[copied..]
}
