use serde_json::{Value, json};
use valite_providers::dialect::{
    Api::{self, Anthropic, Bedrock, Gemini, OpenAiChat, OpenAiResponses},
    Target,
};

use crate::{body, hello, prepare, target};

#[test]
fn nothing_is_stored() {
    let (off, absent) = (json!(false), Value::Null);
    for (api, host, captured, sent) in [
        (OpenAiResponses, "proxy.example", json!({}), &off),
        (OpenAiResponses, "api.openai.com", json!({ "store": true }), &off),
        (OpenAiChat, "api.openai.com", json!({}), &off),
        (OpenAiChat, "proxy.example", json!({ "store": true }), &off),
        (OpenAiChat, "proxy.example", json!({}), &absent),
        (OpenAiChat, "api.mistral.ai", json!({ "store": true }), &absent),
        (OpenAiChat, "api.groq.com", json!({ "store": false }), &absent),
        (Gemini, "generativelanguage.googleapis.com", json!({}), &off),
        (Gemini, "europe-west4-aiplatform.googleapis.com", json!({ "store": true }), &absent),
    ] {
        let prepared = prepare(&hello(api, &captured), Target { host, ..target(api) }).unwrap();
        assert_eq!(&body(&prepared)["store"], sent, "{api} at {host}");
    }
    let openai = Target { host: "api.openai.com", ..target(OpenAiChat) };
    assert_eq!(body(&prepare(&hello(Gemini, &json!({})), openai).unwrap())["store"], false);
}

#[test]
fn identities_jobs_and_fallbacks_are_stripped() {
    for (api, extra) in [
        (
            OpenAiChat,
            json!({ "user": "u", "safety_identifier": "u", "metadata": { "a": "u" }, "models": ["m"] }),
        ),
        (
            OpenAiResponses,
            json!({ "user": "u", "background": true, "background_options": { "a": 1 } }),
        ),
        (
            Anthropic,
            json!({ "metadata": { "user_id": "u" }, "billing_policy": "p", "fallbacks": [{ "model": "m" }] }),
        ),
        (Anthropic, json!({ "thread": { "type": "create" } })),
        (Gemini, json!({ "labels": { "a": "u" } })),
        (Bedrock, json!({ "requestMetadata": { "a": "u" } })),
    ] {
        for to in Api::ALL {
            let [with, without] =
                [&extra, &json!({})].map(|extra| prepare(&hello(api, extra), target(to)).unwrap());
            assert_eq!(
                (with.body, with.changes),
                (without.body, without.changes),
                "{extra} to {to}"
            );
        }
    }
}

#[test]
fn requests_with_effects_at_the_provider_go_nowhere() {
    let hosted = json!([{ "type": "web_search" }]);
    for (api, extra, reason) in [
        (OpenAiResponses, json!({ "conversation": { "id": "c" } }), "stored conversation"),
        (OpenAiResponses, json!({ "previous_response_id": "r" }), "kept at the provider"),
        (
            OpenAiResponses,
            json!({ "prompt": { "id": "p" }, "input": null }),
            "kept at the provider",
        ),
        (
            OpenAiResponses,
            json!({ "input": [{ "type": "item_reference", "id": "i" }] }),
            "kept at the provider",
        ),
        (OpenAiResponses, json!({ "input": [{ "id": "i" }] }), "kept at the provider"),
        (Anthropic, json!({ "thread": { "type": "continue" } }), "kept at the provider"),
        (Gemini, json!({ "cached_content": "cachedContents/c" }), "kept at the provider"),
        (OpenAiResponses, json!({ "tools": [{ "type": "mcp", "authorization": "t" }] }), "MCP"),
        (Anthropic, json!({ "mcp_servers": [{ "url": "u" }] }), "MCP"),
        (Gemini, json!({ "tools": [{ "mcpServers": [{}] }] }), "MCP"),
        (OpenAiResponses, json!({ "tools": hosted }), "would run"),
        (
            OpenAiResponses,
            json!({ "tools": [{ "type": "namespace", "name": "n", "tools": hosted }] }),
            "would run",
        ),
        (
            OpenAiResponses,
            json!({ "input": [{ "type": "additional_tools", "tools": hosted }] }),
            "would run",
        ),
        (OpenAiChat, json!({ "tools": [{ "type": "openrouter:web_search" }] }), "would run"),
        (OpenAiChat, json!({ "web_search_options": {} }), "would run"),
        (OpenAiChat, json!({ "plugins": [{ "id": "web" }] }), "would run"),
        (OpenAiChat, json!({ "model": "acme/one:online" }), "would run"),
        (OpenAiChat, json!({ "model": "groq/compound-mini" }), "would run"),
        (OpenAiChat, json!({ "model": "gpt-4o-search-preview" }), "would run"),
        (
            Anthropic,
            json!({ "tools": [{ "type": "not_yet_invented_2030", "name": "n" }] }),
            "would run",
        ),
        (
            Gemini,
            json!({ "tools": { "functionDeclarations": [], "google_search": {} } }),
            "would run",
        ),
        (
            Bedrock,
            json!({ "toolConfig": { "tools": [{ "systemTool": { "name": "n" } }] } }),
            "would run",
        ),
        (Bedrock, json!({ "additionalModelRequestFields": { "tools": hosted } }), "would run"),
        (Anthropic, json!({ "container": "c" }), "container"),
        (Gemini, json!({ "generationOutputConfig": { "gcsUri": "gs://b" } }), "bucket"),
        (Anthropic, json!({ "max_tokens": 0 }), "warms a cache"),
        (OpenAiResponses, json!({ "prompt_cache_options": { "prewarm": true } }), "warms a cache"),
    ] {
        for to in Api::ALL {
            let skip = prepare(&hello(api, &extra), target(to)).unwrap_err().to_string();
            assert!(skip.contains(reason), "{extra} to {to}: {skip}");
        }
    }
    let searching = Target { model: "acme/one:online", ..target(OpenAiChat) };
    assert!(prepare(&hello(OpenAiChat, &json!({})), searching).is_err());
}

#[test]
fn uploaded_files_stay_with_their_provider() {
    let user = |block| json!({ "messages": [{ "role": "user", "content": [block] }] });
    let image = json!({ "type": "image", "source": { "type": "file", "file_id": "f" } });
    for (api, extra) in [
        (OpenAiChat, user(json!({ "type": "file", "file": { "file_id": "f" } }))),
        (
            OpenAiResponses,
            json!({ "input": [{ "role": "user", "content": [{ "type": "input_image", "file_id": "f" }] }] }),
        ),
        (Anthropic, user(json!({ "type": "tool_result", "content": [image] }))),
        (Gemini, json!({ "contents": [{ "parts": [{ "fileData": { "fileUri": "gs://b/f" } }] }] })),
        (
            Bedrock,
            user(
                json!({ "image": { "format": "png", "source": { "s3Location": { "uri": "s3://b/f" } } } }),
            ),
        ),
    ] {
        let call = hello(api, &extra);
        let elsewhere = prepare(&call, Target { same_provider: false, ..target(api) });
        assert!(elsewhere.unwrap_err().to_string().contains("uploaded"), "{api}");
        for to in Api::ALL {
            assert_eq!(prepare(&call, target(to)).is_ok(), to == api, "{api} to {to}");
        }
    }
}

#[test]
fn tiers_residency_and_cache_controls_are_kept() {
    let extra = json!({ "service_tier": "auto", "speed": "fast", "inference_geo": "us", "cache_control": { "type": "ephemeral" } });
    let call = hello(Anthropic, &extra);
    assert_eq!(
        prepare(&call, target(Anthropic)).unwrap().body,
        call.request.replace("old", "acme-2")
    );
}
