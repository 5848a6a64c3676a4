//! Which vendor served a call, and so which keys may price it.
//!
//! A key is `vendor/model`. The vendor is empty for a model's own bare name, and [`ANYONE`] for a
//! catalog entry that names no provider.

/// The vendor of an entry that holds for every provider.
pub(super) const ANYONE: &str = "*";

/// Each vendor's name here, its other names in catalogs and logs, and the domains of its API.
#[rustfmt::skip]
const VENDORS: &[(&str, &[&str], &[&str])] = &[
    ("anthropic", &[], &["anthropic.com"]),
    ("azure", &["azure_openai", "azure_ai_openai", "az_ai_openai", "azure_text"], &["openai.azure.com", "cognitiveservices.azure.com"]),
    ("azure_ai", &["azure_ai_inference", "az_ai_inference"], &["ai.azure.com"]),
    ("baseten", &[], &["baseten.co"]),
    ("bedrock", &["amazon_bedrock", "aws_bedrock", "aws", "bedrock_converse"], &[]),
    ("cerebras", &[], &["cerebras.ai"]),
    ("cohere", &["cohere_chat"], &["cohere.com", "cohere.ai"]),
    ("dashscope", &["alibaba"], &["dashscope-intl.aliyuncs.com"]),
    ("deepinfra", &[], &["deepinfra.com"]),
    ("deepseek", &[], &["deepseek.com"]),
    ("fireworks", &["fireworks_ai"], &["fireworks.ai"]),
    ("gemini", &["google", "google_genai", "google_ai_studio", "gcp_gemini", "gcp_gen_ai"], &["generativelanguage.googleapis.com"]),
    ("groq", &[], &["groq.com"]),
    ("huggingface", &[], &["huggingface.co"]),
    ("minimax", &[], &["minimax.io"]),
    ("mistral", &["mistral_ai", "mistralai"], &["mistral.ai"]),
    ("moonshot", &["moonshotai"], &["moonshot.ai"]),
    ("nebius", &[], &["nebius.com", "nebius.ai"]),
    ("novita", &["novita_ai"], &["novita.ai"]),
    ("nvidia", &["nvidia_nim"], &["api.nvidia.com"]),
    ("openai", &["text_completion_openai"], &["api.openai.com"]),
    ("openrouter", &[], &["openrouter.ai"]),
    ("ovhcloud", &[], &["ai.cloud.ovh.net"]),
    ("perplexity", &[], &["perplexity.ai"]),
    ("sambanova", &[], &["sambanova.ai"]),
    ("together", &["together_ai", "togetherai"], &["together.xyz", "together.ai"]),
    ("vercel", &["vercel_ai_gateway"], &["ai-gateway.vercel.sh"]),
    ("vertex", &["vertex_ai", "vertex_ai_beta", "vertexai", "gcp_vertex_ai", "google_vertex", "google_vertex_anthropic"], &["aiplatform.googleapis.com"]),
    ("xai", &["x_ai"], &["x.ai"]),
    ("zai", &[], &["z.ai"]),
];

/// Vendors whose model ids are their own, so that a bare id there means their model.
const MAKERS: [&str; 8] =
    ["openai", "anthropic", "gemini", "mistral", "xai", "deepseek", "cohere", "bedrock"];

/// Names in logs that tell of a go-between, not of who served the call.
const PROXIES: [&str; 3] = ["litellm", "litellm_proxy", "unknown"];

/// Clients that are often pointed at a proxy, which then serves any vendor's model.
const CLIENTS: [&str; 2] = ["openai", "anthropic"];

/// The one spelling of a provider's name.
pub(super) fn canonical(name: &str) -> String {
    // LiteLLM splits Vertex by publisher, as in `vertex_ai-anthropic_models`.
    let name = if name.starts_with("vertex_ai-") { "vertex" } else { name };
    let name = name.trim().to_lowercase().replace(['-', '.', ' '], "_");
    let known = VENDORS.iter().find(|(_, others, _)| others.contains(&name.as_str()));
    known.map_or(name, |(vendor, ..)| (*vendor).to_owned())
}

/// The key that a `provider/model` name stands for.
pub(super) fn qualified(name: &str) -> Option<String> {
    name.split_once('/').map(|(provider, model)| format!("{}/{model}", canonical(provider)))
}

/// The host of a URL, if it has one. Unlike a URL parser, this does not allocate.
pub(super) fn host(url: &str) -> Option<&str> {
    let rest = url.split_once("://").map_or(url, |(_, rest)| rest);
    let authority = rest.split(['/', '?', '#']).next()?;
    authority.rsplit('@').next()?.split(':').next().filter(|host| !host.is_empty())
}

/// Who served a call, as far as can be told.
pub(super) struct Seller {
    vendor: Option<String>,
    /// The region of a Bedrock endpoint, which may have prices of its own.
    region: Option<String>,
    /// Whether the model may be anyone's, because a proxy or nothing is named.
    hidden: bool,
}

impl Seller {
    /// A known host outweighs the name, which in a log is often just that of the client library.
    pub(super) fn new(name: Option<&str>, host: Option<&str>) -> Self {
        let host = host.map(str::to_lowercase);
        let region = host.as_deref().and_then(bedrock_region).map(str::to_owned);
        let by_host = region.as_ref().map(|_| "bedrock").or_else(|| owner(host.as_deref()?));
        if let Some(vendor) = by_host {
            return Self { vendor: Some(vendor.to_owned()), region, hidden: false };
        }
        let vendor = name.map(canonical).filter(|it| !it.is_empty() && !PROXIES.contains(&&**it));
        let hidden = vendor.as_deref().is_none_or(|it| host.is_some() && CLIENTS.contains(&it));
        Self { vendor, region, hidden }
    }

    /// The keys that may price `model`, best first.
    pub(super) fn keys(&self, model: &str) -> Vec<String> {
        let model = listed_name(model);
        let mut keys = Vec::new();
        if let Some(vendor) = &self.vendor {
            keys.extend(self.region.as_ref().map(|region| format!("{vendor}/{region}/{model}")));
            keys.push(format!("{vendor}/{model}"));
            keys.extend(qualified(model).filter(|key| key.split('/').next() == Some(vendor)));
            if VENDORS.iter().all(|(known, ..)| known != vendor) {
                keys.push(format!("/{vendor}/{model}"));
            }
        }
        if self.hidden {
            keys.extend(qualified(model));
            keys.push(format!("/{model}"));
            keys.extend(MAKERS.map(|maker| format!("{maker}/{model}")));
        }
        keys.push(format!("{ANYONE}/{model}"));
        keys
    }
}

/// Drops Gemini's `models/`, and the owner and id of an OpenAI fine-tune, `ft:base:owner::id`.
fn listed_name(model: &str) -> &str {
    match model.match_indices(':').nth(1) {
        Some((end, _)) if model.starts_with("ft:") => &model[..end],
        _ => model.strip_prefix("models/").unwrap_or(model),
    }
}

fn bedrock_region(host: &str) -> Option<&str> {
    let (service, region) = host.strip_suffix(".amazonaws.com")?.split_once('.')?;
    service.starts_with("bedrock-runtime").then_some(region)
}

fn owner(host: &str) -> Option<&'static str> {
    let is_under = |domain: &&str| {
        host.strip_suffix(domain).is_some_and(|rest| {
            // Google's regional hosts are `region-aiplatform.googleapis.com`.
            rest.is_empty() || rest.ends_with('.') || domain.ends_with(".googleapis.com")
        })
    };
    VENDORS.iter().find(|(.., domains)| domains.iter().any(is_under)).map(|(vendor, ..)| *vendor)
}
