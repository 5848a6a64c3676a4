//! Who trained a model, told from its name.

/// Each family, with the words that mark its models.
const FAMILIES: &[(&str, &[&str])] = &[
    ("openai", &["gpt", "chatgpt", "codex"]),
    ("anthropic", &["claude"]),
    ("google", &["gemini", "gemma", "codegemma", "medgemma"]),
    ("meta", &["llama", "codellama"]),
    (
        "mistral",
        &["mistral", "mixtral", "ministral", "magistral", "codestral", "devstral", "pixtral"],
    ),
    ("alibaba", &["qwen", "qwq"]),
    ("deepseek", &["deepseek"]),
    ("xai", &["grok"]),
    ("amazon", &["nova", "titan"]),
    ("cohere", &["command"]),
    ("moonshot", &["kimi"]),
    ("zai", &["glm"]),
    ("microsoft", &["phi"]),
    ("nvidia", &["nemotron"]),
    ("nous", &["hermes"]),
    ("minimax", &["minimax"]),
    ("huggingface", &["smollm"]),
];

/// The families of `model`, whichever router or cloud serves it. Empty when the name does not tell.
///
/// A distilled or tuned model has two: that of its base, and that of its teacher or tuner.
///
/// ```
/// use valite_providers::family::families;
///
/// assert_eq!(families("bedrock/us.anthropic.claude-sonnet-4-5-v1:0"), ["anthropic"]);
/// assert_eq!(families("deepseek-r1-distill-llama-70b"), ["meta", "deepseek"]);
/// ```
pub fn families(model: &str) -> Vec<String> {
    let model = model.to_lowercase();
    let id = model.rsplit('/').next().unwrap_or_default();
    // What follows the base of a fine-tune, or a tag, is the owner's own wording.
    let id = id.strip_prefix("ft:").unwrap_or(id).split([':', '@']).next().unwrap_or_default();
    let has = |mark: &str| {
        let mut words = id.split(|c: char| !c.is_ascii_alphanumeric());
        words.any(|word| word.strip_prefix(mark).is_some_and(is_version))
    };
    let o_series = id.strip_prefix('o').is_some_and(|rest| !rest.is_empty() && is_version(rest));
    FAMILIES
        .iter()
        .filter(|(family, marks)| marks.iter().any(|m| has(m)) || (o_series && *family == "openai"))
        .map(|(family, _)| (*family).to_owned())
        .collect()
}

/// Whether what follows a mark leaves it a word of its own, as in `qwen3` but not `philo`.
fn is_version(rest: &str) -> bool {
    rest.chars().next().is_none_or(|c| c.is_ascii_digit())
}
