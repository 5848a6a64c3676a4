//! Names, settings, families, and where tool-calling requests may go.

use std::sync::Arc;

use serde_json::{Value, json};
use valite_core::{
    Call, Pricing, Reply,
    pricing::{Price, PriceQuery, Rates},
    provider::{Fault, ModelInfo, Models},
};
use valite_providers::{family::families, recorded::Recorded};

use crate::support::*;

#[test]
fn a_name_gives_one_model() {
    let registry = registry(
        "[providers.openai]\nconcurrency = 3\nregion = 'eu'
         [variants.low]\nmodel = 'openai/ft/gpt-5'\nset = { reasoning_effort = 'low' }",
    );
    let model = registry.get("low").unwrap();
    assert!(Arc::ptr_eq(&model, &registry.get("low").unwrap()));
    assert_eq!(model.ready(), Ok(()));
    let expected = json!({
        "name": "low", "provider": "openai", "model": "ft/gpt-5", "api": "openai_chat",
        "endpoint": "https://api.openai.com/v1", "set": {"reasoning_effort": "low"},
        "families": ["openai"], "region": "eu", "hosted": true, "concurrency": 3,
        "requests_per_minute": null, "tokens_per_minute": null,
        "limit_parameter": "max_completion_tokens", "retries": 4,
    });
    assert_eq!(json!(model.info()), expected);
}

#[test]
fn a_missing_key_shows_only_when_it_is_needed() {
    let ready = |config, name| registry(config).get(name).unwrap().ready().unwrap_err().to_string();
    assert_eq!(
        ready("", "gemini/m"),
        "[providers.gemini]: no API key; set GOOGLE_API_KEY or GEMINI_API_KEY"
    );
    assert!(!ready("[providers.groq]\napi_key_env = 'gsk_pasted'", "groq/m").contains("pasted"));
}

#[tokio::test]
async fn a_vendors_key_does_not_follow_a_changed_address() {
    let server = serve(answer("ok")).await;
    let registry = registry(&format!("[providers.openai]\nbase_url = '{}'", server.uri()));
    ask(&*registry.get("openai/m").unwrap(), "Hi").await.unwrap();
    assert!(!received(&server).await[0].headers.contains_key("authorization"));
}

#[test]
fn only_local_servers_are_not_hosted() {
    let hosted = |config, name| registry(config).get(name).unwrap().info().hosted;
    assert!(!hosted("", "ollama/m"));
    assert!(!hosted("[providers.vllm]\nbase_url = 'http://127.0.0.1:9/v1'", "vllm/m"));
    assert!(hosted("[providers.ollama]\nbase_url = 'https://llm.example/v1'", "ollama/m"));
    assert!(hosted("[providers.own]\nbase_url = 'http://127.0.0.1:9/v1'", "own/m"));
    assert!(!hosted("[providers.own]\nbase_url = 'https://llm.example'\nhosted = false", "own/m"));
}

#[test]
fn bad_settings_name_their_place_and_cause() {
    let cases = [
        ("[providers.a]", "", "[providers.a]: set `base_url`"),
        ("[providers.a]\nbase_url = 'localhost:80'", "", "does not start with http://"),
        ("[providers.xai]\nconcurrency = 0", "", "[providers.xai]: `concurrency` must be"),
        ("[providers.xai]\ntimeout_s = nan", "", "`timeout_s` must be"),
        ("[providers.xai]\ntimeout = 1", "", "unknown field `timeout`"),
        ("[variants.v]\nmodel = 'v'", "", "[variants.v]: `model` must be `provider/model`"),
        ("[variants.v]\nmodel = 'opnai/m'", "", "did you mean `openai`?"),
        ("[variants.fast]\nmodel = 'xai/m'", "fats", "did you mean `fast`?"),
        ("", "gpt-4o", "`provider/model`"),
        ("", "openai/", "`provider/model`"),
        ("", "azure/m", "needs a [providers.azure] section: set `base_url`"),
    ];
    for (config, name, expected) in cases {
        let get = |registry: valite_providers::registry::Registry| {
            registry.get(name).map(drop).map_err(|error| error.to_string())
        };
        let error = try_registry(config).and_then(get).unwrap_err();
        assert!(error.contains(expected), "{error}");
    }
}

#[test]
fn a_translation_keeps_under_the_catalogs_ceiling() {
    struct Ceiling;
    impl Pricing for Ceiling {
        fn price(&self, _: &PriceQuery<'_>) -> Option<Arc<Price>> {
            let mut price = Price::new("m", Rates::default());
            price.max_output_tokens = Some(77);
            Some(Arc::new(price))
        }
    }
    let model = registry("").with_pricing(Arc::new(Ceiling)).get("anthropic/m").unwrap();
    let body = prepare(&*model, &chat(&Value::Null), None).unwrap().body;
    assert!(body.contains(r#""max_tokens":77"#), "{body}");
}

#[test]
fn tool_calls_stay_with_the_provider_that_served_them() {
    let registry = registry(
        "[providers.a]\nbase_url = 'http://127.0.0.1:9/a'
         [providers.b]\nbase_url = 'http://127.0.0.1:9/b'
         [providers.direct]\nbase_url = 'https://api.groq.com/openai/v1'
         [providers.proxy]\nbase_url = 'https://proxy.example'\ncompatible_tools = true
         [variants.today]\nmodel = 'groq/m'",
    );
    let groq = Some("https://api.groq.com/openai/v1/chat/completions");
    let gateway = Some("https://gateway.example/v1/chat/completions");
    let cases = [
        (groq, None, None, "direct groq proxy"),
        (groq, Some("openai"), Some("openai/m"), "direct groq proxy"),
        (None, Some("OpenAI"), None, "openai proxy"),
        (None, None, Some("today"), "direct groq proxy"),
        (gateway, None, Some("a/m"), "a proxy"),
        (gateway, None, None, "proxy"),
        (Some("http://localhost:9/b/chat/completions"), None, None, "b proxy"),
        (None, None, None, "a b direct groq openai proxy"),
    ];
    for (url, provider, incumbent, expected) in cases {
        let mut call = chat(&json!({"tools": [{"type": "function", "function": {"name": "f"}}]}));
        (call.url, call.provider) = (url.map(Into::into), provider.map(Into::into));
        let takers = ["a", "anthropic", "b", "direct", "groq", "openai", "proxy"].into_iter();
        let takers = takers.filter(|name| {
            let result = prepare(&*registry.get(&format!("{name}/m")).unwrap(), &call, incumbent);
            let fix = format!("`compatible_tools = true` in [providers.{name}]");
            let explained = |skip: &_| *name == "anthropic" || format!("{skip}").contains(&fix);
            assert!(result.as_ref().err().is_none_or(explained));
            result.is_ok()
        });
        assert_eq!(takers.collect::<Vec<_>>().join(" "), expected, "{url:?} {incumbent:?}");
    }
    let mut plain = chat(&Value::Null);
    plain.url = groq.map(Into::into);
    assert!(prepare(&*registry.get("a/m").unwrap(), &plain, None).is_ok());
}

#[test]
fn a_family_is_told_whoever_serves_the_model() {
    let cases = [
        ("openrouter/openai/GPT-4o:free", "openai"),
        ("o3-mini", "openai"),
        ("groq/openai/gpt-oss-120b", "openai"),
        ("ft:gpt-4o-mini:acme:claude-like:1", "openai"),
        ("global.anthropic.claude-sonnet-4-5-v1:0", "anthropic"),
        ("vertex/claude-opus-4@20250514", "anthropic"),
        ("meta.llama3-70b-instruct-v1:0", "meta"),
        ("ollama/qwen2.5:7b", "alibaba"),
        ("deepseek-r1-distill-qwen-32b", "alibaba deepseek"),
        ("nvidia/llama-3.1-nemotron-70b", "meta nvidia"),
        ("ollama/dolphin-philosopher", ""),
        ("openrouter/auto", ""),
        ("olmo-2", ""),
    ];
    for (model, expected) in cases {
        assert_eq!(families(model).join(" "), expected, "{model}");
    }
}

#[test]
fn the_config_may_state_a_family() {
    let registry = registry(
        "[providers.groq]\nfamily = { prod = 'gpt-4o' }\n[providers.vllm]\nfamily = 'Meta'
         [variants.v]\nmodel = 'vllm/m'\nfamily = 'acme'",
    );
    for (name, family) in [("groq/prod", "openai"), ("vllm/m", "meta"), ("v", "acme")] {
        assert_eq!(registry.get(name).unwrap().info().families, [family]);
    }
    assert_eq!(registry.families("prod"), ["openai"]);
    assert_eq!(registry.families("claude-3"), ["anthropic"]);
}

#[tokio::test]
async fn a_recording_answers_by_id_and_then_by_messages() {
    let call = |id: &str, text: &str| {
        let mut call = chat(&json!({"messages": [{"role": "user", "content": text}]}));
        call.id = Some(id.to_owned());
        call
    };
    let answered = |mut call: Call, text: &str| {
        call.reply.insert(Reply::new(text)).latency_ms = Some(840.0);
        call
    };
    let exchanges = [("1", "Hi", "a"), ("2", "Hi", "b"), ("2", "Bye", "c")];
    let exchanges = exchanges.map(|(id, asked, text)| answered(call(id, asked), text));
    let model = Recorded::new(ModelInfo::new("demo", "m"), exchanges);
    let cases = [("2", "Hi", "b"), ("2", "Bye", "c"), ("1", "Redacted", "a"), ("9", "Bye", "c")];
    for (id, asked, expected) in cases {
        let reply = replay(&model, &call(id, asked)).await.unwrap();
        assert_eq!((&*reply.output.text, reply.latency_ms), (expected, Some(840.0)));
    }
    assert_eq!(ask(&model, "What?").await.unwrap_err().fault, Fault::Outage);
}
