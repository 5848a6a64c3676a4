//! Finding the names of models and their makers.

use std::{cmp::Reverse, ops::Range, sync::LazyLock};

use regex::Regex;

use crate::pattern::constant;

/// A well-known name, with any version and size after it.
static WELL_KNOWN: LazyLock<Regex> = LazyLock::new(|| {
    constant(
        r"(?x) (?i-u: \b
          (?: chatgpt | gpt | open\ ?ai | claude | anthropic | gemini | gemma | bard | google | deepmind
            | llama | meta | mistral | mixtral | codestral | deepseek | qwen | tongyi | alibaba | grok | xai
            | cohere | command[-\ ][ra] | copilot | microsoft | phi | amazon | nova | kimi | moonshot
            | (?:chat)?glm | zhipu | minimax | ernie | baidu | nemotron | nvidia | granite | ibm | jamba
            | ai21 | perplexity | smollm | hugging\ ?face | olmo | falcon | o[134] )
          (?: [-\ ]? [vrk]? \d [a-z0-9]* (?: \.\d [a-z0-9]* )*
            | [-\ ] (?: sonnet | opus | haiku | mini | nano | pro | flash | lite | ultra | turbo | large
              | medium | small | instruct | preview | latest | oss | ai | cloud | labs ) \b )*
          \b )
        | 通义千问 | 阿里巴巴 | 阿里云 | 深度求索 | 文心一言 | 月之暗面 | 智谱",
    )
});

/// The well-known names, and those of the models that answered.
pub(super) struct Names {
    /// In lower case: each `provider/model`, and its parts.
    authors: Vec<String>,
}

impl Names {
    pub(super) fn new<'a>(authors: impl Iterator<Item = &'a str>) -> Self {
        let parts = authors.flat_map(|author| author.split('/').chain([author]));
        Self { authors: parts.filter(|part| part.len() > 1).map(str::to_ascii_lowercase).collect() }
    }

    /// Whether `name` is an author's, and unlike "small" or "o3" can mean nothing else.
    pub(super) fn is_author_id(&self, name: &str) -> bool {
        name.len() > 4
            && name.contains(|c: char| c.is_ascii_digit() || "/-".contains(c))
            && self.authors.iter().any(|author| author == name)
    }

    /// Where the names are, in order and without overlaps.
    pub(super) fn find(&self, text: &str) -> Vec<Range<usize>> {
        let mut spans: Vec<_> = WELL_KNOWN.find_iter(text).map(|found| found.range()).collect();
        let text = text.to_ascii_lowercase();
        let in_word = |c: char| c.is_ascii_alphanumeric();
        for author in self.authors.iter().filter(|author| text.contains(*author)) {
            let found = text.match_indices(author).map(|(at, _)| at..at + author.len());
            spans.extend(found.filter(|span| {
                !text[..span.start].ends_with(in_word) && !text[span.end..].starts_with(in_word)
            }));
        }
        spans.sort_unstable_by_key(|span| (span.start, Reverse(span.end)));
        spans.dedup_by(|later, earlier| later.start < earlier.end);
        spans
    }
}
