//! How the vendors that share an API differ in what they take.

use valite_core::provider::{Action, Change};

use super::{Api, draft::change, edit::Object};

/// A vendor whose ways matter, known by its host.
#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub(super) enum Vendor {
    OpenAi,
    Azure,
    Google,
    Vertex,
    Mistral,
    Groq,
    DeepSeek,
    Ollama,
    Other,
}

/// Mistral answers 422 to any field but these.
const MISTRAL_FIELDS: &[&str] = &[
    "model",
    "messages",
    "temperature",
    "top_p",
    "max_tokens",
    "stream",
    "stop",
    "random_seed",
    "response_format",
    "tools",
    "tool_choice",
    "presence_penalty",
    "frequency_penalty",
    "n",
    "prediction",
    "parallel_tool_calls",
    "prompt_mode",
    "prompt_cache_key",
    "reasoning_effort",
    "safe_prompt",
];

impl Vendor {
    pub(super) fn at(host: &str) -> Self {
        let (name, port) = host.rsplit_once(':').unwrap_or((host, ""));
        let under = |domain: &str| {
            name.strip_suffix(domain).is_some_and(|rest| rest.is_empty() || rest.ends_with('.'))
        };
        match name {
            "generativelanguage.googleapis.com" => Self::Google,
            _ if under("api.openai.com") => Self::OpenAi,
            _ if under("openai.azure.com") => Self::Azure,
            _ if under("googleapis.com") => Self::Vertex,
            _ if under("mistral.ai") => Self::Mistral,
            _ if under("groq.com") => Self::Groq,
            _ if under("deepseek.com") => Self::DeepSeek,
            _ if under("ollama.com") || name == "ollama" || port == "11434" => Self::Ollama,
            _ => Self::Other,
        }
    }

    /// Keeps the provider from storing the call.
    pub(super) fn forbid_storing(self, api: Api, body: &mut Object<'_>) {
        match (api, self) {
            // These refuse the field.
            (Api::OpenAiChat, Self::Mistral | Self::Groq | Self::Google | Self::Vertex)
            | (Api::Gemini, Self::Vertex)
            | (Api::Anthropic | Api::Bedrock, _) => {
                body.remove("store");
            }
            // These store by default, or by a project's setting.
            (Api::OpenAiChat, Self::OpenAi)
            | (Api::Gemini, Self::Google)
            | (Api::OpenAiResponses, _) => body.set("store", false),
            _ if body.has("store") => body.set("store", false),
            _ => {}
        }
    }

    /// Fits a Chat Completions body to the vendor, and gives the changes worth reporting.
    pub(super) fn fit_chat(self, body: &mut Object<'_>, translated: bool) -> Vec<Change> {
        // Every compatible server knows the old name, and some ignore the new one in silence.
        if translated && !matches!(self, Self::OpenAi | Self::Azure) {
            body.rename("max_completion_tokens", "max_tokens");
        }
        let limit = ("max_completion_tokens", "max_tokens");
        let renames: &[_] = match self {
            Self::Mistral => &[limit, ("seed", "random_seed")],
            Self::Ollama | Self::DeepSeek => &[limit],
            _ => &[],
        };
        let mut changes = Vec::new();
        for (from, to) in renames {
            if body.rename(from, to) {
                changes.push(change(from, Action::Renamed((*to).to_owned())));
            }
        }
        if self == Self::Mistral {
            // It reports a stream's usage unasked.
            body.remove("stream_options");
            let unknown = body.keys().filter(|key| !MISTRAL_FIELDS.contains(key));
            for key in unknown.map(str::to_owned).collect::<Vec<_>>() {
                body.remove(&key);
                changes.push(change(super::view::identifier(&key), Action::Dropped));
            }
        }
        changes
    }
}
