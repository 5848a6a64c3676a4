use std::sync::Arc;

use serde_json::{Value, json};
use valite_core::Pricing;

use crate::{ask, entry, key, load};

fn catalog() -> Value {
    json!({
        "big": entry("openai", 1.0),
        "big-2026-01-15": entry("openai", 3.0),
        "ft:big": entry("openai", 2.0),
        "azure/big": entry("azure", 1.1),
        "groq/maker/open": entry("groq", 0.1),
        "flash": entry("vertex_ai-language-models", 0.3),
        "gemini/flash": entry("gemini", 0.2),
        "xai/wit": entry("xai", 2.0),
        "us.maker.chat-v1:0": entry("bedrock_converse", 1.0),
        "bedrock/eu-west-1/us.maker.chat-v1:0": entry("bedrock", 1.2),
        "acme/own": entry("openai", 5.0),
        "loose": { "input_cost_per_token": 1e-6, "output_cost_per_token": 1e-6 },
    })
}

#[tokio::test]
async fn a_price_is_that_of_exactly_this_model_at_this_provider() {
    let prices = load("", &[catalog()]).await;
    let bedrock = "us.maker.chat-v1:0";
    for (provider, url, model, expected) in [
        ("openai", "", "big", Some("big")),
        ("OpenAI", "", "openai/big", Some("big")),
        ("openai", "", "big-mini", None),
        ("openai", "", "bi", None),
        ("openai", "", "Big", None),
        ("openai", "", "ft:big:team::a1", Some("ft:big")),
        ("openai", "", "flash", None),
        ("groq", "", "big", None),
        ("groq", "", "openai/big", None),
        ("azure.ai.openai", "", "big", Some("azure/big")),
        ("google", "", "models/flash", Some("gemini/flash")),
        ("vertex_ai", "", "flash", Some("flash")),
        // A known host outweighs the name.
        ("mine", "https://API.openai.com:443/v1", "big", Some("big")),
        ("openai", "https://team.openai.azure.com/openai", "big", Some("azure/big")),
        ("openai", "https://api.groq.com/openai/v1", "big", None),
        ("", "https://api.groq.com/openai/v1", "maker/open", Some("groq/maker/open")),
        ("", "https://generativelanguage.googleapis.com/v1?key=k", "flash", Some("gemini/flash")),
        ("mine", "https://us-east5-aiplatform.googleapis.com/v1", "flash", Some("flash")),
        ("", "https://bedrock-runtime.us-east-1.amazonaws.com/", bedrock, Some(bedrock)),
        (
            "",
            "https://bedrock-runtime.eu-west-1.amazonaws.com/",
            bedrock,
            Some("bedrock/eu-west-1/us.maker.chat-v1:0"),
        ),
        ("mine", "https://api.openai.com.example/v1", "big", None),
        ("mine", "https://max.ai/v1", "wit", None),
        // A custom provider.
        ("acme", "http://127.0.0.1:1/v1", "big", None),
        ("acme", "http://127.0.0.1:1/v1", "own", Some("acme/own")),
        ("acme", "http://127.0.0.1:1/v1", "loose", Some("loose")),
        // No provider, or a proxy.
        ("", "", "big", Some("big")),
        ("", "", "wit", Some("xai/wit")),
        ("", "", "gemini/flash", Some("gemini/flash")),
        ("", "", "maker/open", None),
        ("", "http://proxy.example/v1", "big", Some("big")),
        ("litellm_proxy", "", "big", Some("big")),
        ("openai", "http://proxy.example/v1", "wit", Some("xai/wit")),
    ] {
        let mut query = ask(provider, model);
        query.url = Some(url);
        assert_eq!(key(&prices, &query).as_deref(), expected, "{query:?}");
    }
}

#[tokio::test]
async fn the_snapshot_comes_before_the_request_and_the_config_before_both() {
    let answered = |snapshot| {
        let mut query = ask("openai", "big");
        query.answered = Some(snapshot);
        query
    };
    let listed = load("", &[catalog()]).await;
    assert_eq!(key(&listed, &answered("big-2026-01-15")).unwrap(), "big-2026-01-15");
    assert_eq!(key(&listed, &answered("big-2026-06-01")).unwrap(), "big");

    let own = load(r#"models."openai/big" = { input = 9, output = 9 }"#, &[catalog()]).await;
    assert_eq!(key(&own, &answered("big-2026-01-15")).unwrap(), "openai/big");
    assert_eq!(key(&own, &ask("", "big")).unwrap(), "openai/big");
    assert_eq!(key(&own, &ask("azure", "big")).unwrap(), "azure/big");
}

#[tokio::test]
async fn a_config_key_names_the_provider_or_the_model_alone() {
    let keys = ["acme/m", "m", "google/g"];
    let prices = load(
        &keys.map(|key| format!("models.{key:?} = {{ input = 1, output = 1 }}")).join("\n"),
        &[],
    )
    .await;
    for (provider, model, expected) in [
        ("acme", "m", Some("acme/m")),
        ("", "acme/m", Some("acme/m")),
        ("other", "m", Some("m")),
        ("", "m", Some("m")),
        ("gemini", "g", Some("google/g")),
        ("other", "g", None),
    ] {
        assert_eq!(key(&prices, &ask(provider, model)).as_deref(), expected, "{provider} {model}");
    }
}

#[tokio::test]
async fn the_first_catalog_with_a_price_gives_it() {
    let first = json!({ "a": entry("openai", 1.0), "b": entry("openai", 0.0) });
    let second = json!({ "openai/a": entry("openai", 2.0), "openai/b": entry("openai", 2.0) });
    let prices = load("", &[first, second]).await;
    assert_eq!(key(&prices, &ask("openai", "a")).unwrap(), "a");
    assert_eq!(key(&prices, &ask("openai", "b")).unwrap(), "openai/b");
}

#[tokio::test]
async fn a_repeated_query_shares_its_answer_whatever_the_path() {
    let prices = load("", &[catalog()]).await;
    let [first, second] = ["https://api.openai.com/a", "https://api.openai.com/b"].map(|url| {
        let mut query = ask("", "big");
        query.url = Some(url);
        prices.price(&query).unwrap()
    });
    assert!(Arc::ptr_eq(&first, &second));
}

#[tokio::test]
async fn suggestions_are_current_chat_models_of_the_same_vendor() {
    let mut catalog = json!({
        "big": entry("openai", 5.0), "huge": entry("openai", 9.0), "twin": entry("openai", 5.0),
        "mid": entry("openai", 2.0), "mid-2026-01-15": entry("openai", 2.0),
        "mid-latest": { "alias_of": "mid" }, "mid-search": entry("openai", 2.0),
        "ft:mid": entry("openai", 3.0), "nano": entry("openai", 0.1), "tiny": entry("openai", 0.05),
        "old": entry("openai", 1.0), "embed": entry("openai", 1.0), "wordy": entry("openai", 1.0),
        "groq/cheap": entry("groq", 1.0),
    });
    catalog["old"]["deprecation_date"] = json!("2020-01-01");
    catalog["embed"]["mode"] = json!("embedding");
    catalog["wordy"]["output_cost_per_token"] = json!(21e-6);
    let prices = load("", &[catalog]).await;
    let names = |provider, model, limit| -> Vec<String> {
        prices.cheaper_than(&ask(provider, model), limit).into_iter().map(|it| it.0).collect()
    };
    assert_eq!(names("openai", "big", 9), ["openai/mid", "openai/nano", "openai/tiny"]);
    assert_eq!(names("", "big", 2), ["openai/mid", "openai/nano"]);
    assert!(names("openai", "tiny", 9).is_empty() && names("acme", "big", 9).is_empty());
}
