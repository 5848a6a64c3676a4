//! Text like that of a support desk: words, figures, quotes and a little personal data.

use std::{fmt::Write, sync::LazyLock};

use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

static WORDS: LazyLock<Vec<&str>> =
    LazyLock::new(|| include_str!("words.txt").split_whitespace().collect());

/// About so many bytes of text, with an email or a phone number in each 2 kB or so.
pub fn prose(seed: u64, bytes: usize) -> String {
    let (mut random, mut text) = (ChaCha8Rng::seed_from_u64(seed), String::new());
    while text.len() < bytes {
        let word = WORDS[random.random_range(0..WORDS.len())];
        let _ = match random.random_range(0..700) {
            0 => write!(text, "{word}{}@example.org ", random.random_range(1..999)),
            1 => write!(text, "+1 415 555 {:04} ", random.random_range(100..200)),
            2..14 => write!(text, "{} ", random.random_range(1..9999)),
            14..18 => write!(text, "\"{word}\" "),
            18..30 => writeln!(text, "{word}."),
            30..70 => write!(text, "{word}. I "),
            70..100 => write!(text, "{word}, "),
            _ => write!(text, "{word} "),
        };
    }
    text
}
