use serde_json::json;
use valite_providers::dialect::{Api, DIALECTS};

use crate::samples;

#[test]
fn an_api_has_one_name_everywhere() {
    let names = ["openai_chat", "openai_responses", "anthropic", "gemini", "bedrock"];
    for ((api, name), dialect) in Api::ALL.into_iter().zip(names).zip(DIALECTS) {
        assert_eq!((name.parse(), json!(api), dialect.api()), (Ok(api), json!(name), name));
        assert_eq!(api.to_string(), name);
    }
    assert!("openai".parse::<Api>().unwrap_err().to_string().contains("openai_chat, "));
}

#[test]
fn a_request_a_response_or_a_stream_tells_its_api() {
    for api in Api::ALL {
        assert_eq!(Api::detect(None, &samples::request(api).to_string(), None), Some(api));
        for response in [samples::response(api).to_string(), samples::stream(&samples::events(api))]
        {
            assert_eq!(
                Api::detect(Some("https://proxy.example/llm"), "{}", Some(&response)),
                Some(api)
            );
        }
    }
}

#[test]
fn calls_that_generate_no_text_have_no_api() {
    let messages = r#"{"model":"m","messages":[]}"#;
    assert_eq!(Api::detect(Some("/v1/messages/count_tokens"), messages, None), None);
    assert_eq!(Api::detect(Some("/v1/embeddings"), r#"{"input":"Hi"}"#, None), None);
    assert_eq!(Api::detect(None, r#"{"model":"text-embedding-3","input":"Hi"}"#, None), None);
    assert_eq!(Api::detect(None, "[1]", Some("<html>")), None);
}

#[test]
fn a_url_tells_the_api_the_model_and_streaming() {
    for (url, api, model, streams) in [
        ("/v1/chat/completions/", Api::OpenAiChat, None, false),
        ("/models/chat/completions?api-version=1:2", Api::OpenAiChat, None, false),
        (
            "/openai/deployments/my%20bot/chat/completions?v=1",
            Api::OpenAiChat,
            Some("my bot"),
            false,
        ),
        ("/v1/responses", Api::OpenAiResponses, None, false),
        ("/v1/messages?beta=true", Api::Anthropic, None, false),
        (
            "/v1beta/models/gemini-3:streamGenerateContent?alt=sse",
            Api::Gemini,
            Some("gemini-3"),
            true,
        ),
        ("/model/us.nova-v1%3A0/converse", Api::Bedrock, Some("us.nova-v1:0"), false),
        (
            "/model/arn:aws:x:profile/p/converse-stream",
            Api::Bedrock,
            Some("arn:aws:x:profile/p"),
            true,
        ),
    ] {
        let url = format!("https://host.example{url}");
        assert_eq!(Api::detect(Some(&url), "{}", None), Some(api), "{url}");
        assert_eq!(Api::model_in_url(&url).as_deref(), model, "{url}");
        assert_eq!(Api::streams_by_url(&url), streams, "{url}");
    }
}
