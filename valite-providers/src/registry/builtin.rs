//! The providers that need no section in the config.

use valite_core::pricing::PriceQuery;

use crate::{
    dialect::Api::{self, Anthropic, Bedrock, Gemini, OpenAiChat, OpenAiResponses},
    http::BaseUrl,
};

pub(super) struct BuiltIn {
    pub(super) name: &'static str,
    pub(super) api: Api,
    /// Empty where each customer has their own.
    pub(super) base_url: &'static str,
    /// The usual variables for its key, in the order tried.
    pub(super) keys: &'static [&'static str],
}

const fn at(
    name: &'static str,
    api: Api,
    base_url: &'static str,
    keys: &'static [&'static str],
) -> BuiltIn {
    BuiltIn { name, api, base_url, keys }
}

#[rustfmt::skip]
pub(super) const BUILT_IN: &[BuiltIn] = &[
    at("openai", OpenAiChat, "https://api.openai.com/v1", &["OPENAI_API_KEY"]),
    at("openai-responses", OpenAiResponses, "https://api.openai.com/v1", &["OPENAI_API_KEY"]),
    at("anthropic", Anthropic, "https://api.anthropic.com", &["ANTHROPIC_API_KEY"]),
    at("gemini", Gemini, "https://generativelanguage.googleapis.com", &["GOOGLE_API_KEY", "GEMINI_API_KEY"]),
    at("bedrock", Bedrock, "https://bedrock-runtime.us-east-1.amazonaws.com", &["AWS_BEARER_TOKEN_BEDROCK"]),
    at("azure", OpenAiChat, "", &["AZURE_OPENAI_API_KEY"]),
    at("openrouter", OpenAiChat, "https://openrouter.ai/api/v1", &["OPENROUTER_API_KEY"]),
    at("groq", OpenAiChat, "https://api.groq.com/openai/v1", &["GROQ_API_KEY"]),
    at("mistral", OpenAiChat, "https://api.mistral.ai/v1", &["MISTRAL_API_KEY"]),
    at("deepseek", OpenAiChat, "https://api.deepseek.com", &["DEEPSEEK_API_KEY"]),
    at("xai", OpenAiChat, "https://api.x.ai/v1", &["XAI_API_KEY"]),
    at("ollama", OpenAiChat, "http://localhost:11434/v1", &[]),
    at("vllm", OpenAiChat, "http://localhost:8000/v1", &[]),
    at("llamacpp", OpenAiChat, "http://localhost:8080/v1", &[]),
];

/// The built-in provider that runs `host`.
pub(super) fn vendor_at(host: &str) -> Option<&'static str> {
    if host.ends_with(".azure.com") {
        Some("azure")
    } else if host.starts_with("bedrock-runtime") && host.ends_with(".amazonaws.com") {
        Some("bedrock")
    } else if host.ends_with(".api.openai.com") {
        Some("openai")
    } else {
        let host_of = |url: &'static str| url.strip_prefix("https://")?.split('/').next();
        BUILT_IN.iter().find(|known| host_of(known.base_url) == Some(host)).map(|known| known.name)
    }
}

/// The built-in provider that a config or a log means by `name`, which is in lower case.
pub(super) fn vendor_called(name: &str) -> Option<&'static str> {
    match name {
        "openai-responses" => Some("openai"),
        "google" | "google_genai" | "gcp.gemini" | "gcp.gen_ai" => Some("gemini"),
        "aws" | "aws.bedrock" | "aws_bedrock" | "bedrock_converse" => Some("bedrock"),
        "azure_openai" | "azure.ai.openai" | "az.ai.openai" => Some("azure"),
        "mistralai" | "mistral_ai" => Some("mistral"),
        "x_ai" => Some("xai"),
        _ => BUILT_IN.iter().map(|known| known.name).find(|known| *known == name),
    }
}

/// The `provider/model` that reaches a captured call's model where the call did, given its `api`.
///
/// It goes by the logged URL, else the logged provider, else the model's maker. It is `None` for
/// any address but a built-in one, since another region or a proxy may be there for a reason.
pub fn built_in_name(call: &PriceQuery<'_>, api: &str) -> Option<String> {
    let asked = call.requested?;
    let prefixed = asked.split_once('/').and_then(|(it, model)| Some((vendor_called(it)?, model)));
    // A batch logs only the path.
    let vendor = match (call.url.filter(|url| !url.starts_with('/')), call.provider) {
        (Some(url), _) => {
            let url = BaseUrl::parse(url).ok().filter(BaseUrl::is_https)?;
            let is_there = |base| BaseUrl::parse(base).is_ok_and(|base| base.same_server(&url));
            BUILT_IN.iter().find(|known| is_there(known.base_url))?.name
        }
        (None, logged) => match logged {
            Some(name) => vendor_called(&name.to_lowercase()),
            None => prefixed.map(|(vendor, _)| vendor).or_else(|| maker(asked)),
        }
        .filter(|vendor| !matches!(*vendor, "azure" | "bedrock"))?,
    };
    let model = prefixed.filter(|(prefix, _)| *prefix == vendor).map_or(asked, |(_, model)| model);
    let is_responses = vendor == "openai" && api.parse() == Ok(OpenAiResponses);
    Some(format!("{}/{model}", if is_responses { "openai-responses" } else { vendor }))
}

/// The provider of a model that only its maker serves under this name.
fn maker(model: &str) -> Option<&'static str> {
    match model.split('-').next()? {
        "gpt" | "chatgpt" | "o1" | "o3" | "o4" if !model.contains("-oss") => Some("openai"),
        "claude" if !model.contains('@') => Some("anthropic"),
        "gemini" => Some("gemini"),
        "grok" => Some("xai"),
        _ => None,
    }
}
