use secrecy::{ExposeSecret, SecretString};

const MASK: &str = "[key]";
/// A piece of a key of this many bytes is hidden, since providers echo keys cut short.
const PIECE: usize = 12;
/// Anything shorter is a placeholder, and would match ordinary words.
const SHORTEST: usize = 4;
/// An answer is graded, so it is altered only for what is surely a real key.
const SHORTEST_IN_ANSWER: usize = 16;

/// The credentials of an endpoint, kept so that they can be taken out of what comes back.
#[derive(Clone, Debug, Default)]
pub(crate) struct Secrets(Vec<SecretString>);

impl Secrets {
    pub(crate) fn add(&mut self, secret: &str) {
        if secret.len() >= SHORTEST {
            self.0.push(secret.into());
        }
    }

    /// Hides every credential in a message, and every long piece of one.
    pub(crate) fn scrub(&self, text: &str) -> String {
        let mut hidden = vec![false; text.len()];
        for secret in &self.0 {
            let secret = secret.expose_secret().as_bytes();
            for piece in secret.windows(PIECE.min(secret.len())) {
                for at in memchr::memmem::find_iter(text.as_bytes(), piece) {
                    hidden[at..at + piece.len()].fill(true);
                }
            }
        }
        let mut scrubbed = String::with_capacity(text.len());
        for (at, character) in text.char_indices() {
            if !hidden[at] {
                scrubbed.push(character);
            } else if !scrubbed.ends_with(MASK) {
                scrubbed.push_str(MASK);
            }
        }
        scrubbed
    }

    /// Hides whole keys in a part of an answer.
    pub(crate) fn scrub_answer(&self, text: &mut String) {
        for secret in self.0.iter().map(ExposeSecret::expose_secret) {
            if secret.len() >= SHORTEST_IN_ANSWER && text.contains(secret) {
                *text = text.replace(secret, MASK);
            }
        }
    }
}
