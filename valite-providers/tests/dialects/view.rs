use serde_json::{Value, json};
use valite_core::{
    Role,
    prompt::{Part, ToolChoice},
};
use valite_providers::dialect::Api;

use crate::{call, hello, samples};

#[test]
fn one_request_views_alike_in_every_api() {
    for api in Api::ALL {
        let prompt = call(api, &samples::request(api)).prompt().unwrap();
        let roles: Vec<_> = prompt.messages.iter().map(|message| message.role).collect();
        assert_eq!(roles, [Role::System, Role::User, Role::Assistant, Role::Tool], "{api}");
        assert_eq!(
            [prompt.messages[0].text(), prompt.messages[1].text()],
            ["PII rules", "PII question"]
        );
        assert!(matches!(prompt.messages[1].parts[..], [_, Part::Attachment(_)]), "{api}");
        assert!(
            matches!(&prompt.messages[2].parts[..], [Part::ToolCall(call)] if call.arguments.starts_with("{\"id\""))
        );
        assert!(
            matches!(&prompt.tools[..], [tool] if tool.name == "find" && tool.parameters.is_some())
        );
        assert_eq!(prompt.tool_choice, ToolChoice::Named("find".into()), "{api}");
        assert_eq!((prompt.settings.temperature, prompt.unreplayable), (Some(0.5), None), "{api}");
    }
}

#[test]
fn what_loose_clients_send_is_taken() {
    let request = r#" {"messages":[{"role":"user","content":"cut \ud83d, whole \ud83d\ude00, \\ud83d","name":null,"tool_calls":null}],
        "max_tokens":100.0,"temperature":"0.5","stop":"END","tools":null,"response_format":null,"n":null,"plugins":[]}"#;
    let prompt = Api::OpenAiChat.dialect().view(request).unwrap();
    assert_eq!(prompt.messages[0].text(), "cut \u{fffd}, whole 😀, \\ud83d");
    let settings = prompt.settings;
    assert_eq!((settings.max_output_tokens, settings.temperature), (Some(100), Some(0.5)));
    assert_eq!((settings.stop, prompt.unreplayable), (vec!["END".to_owned()], None));
    assert!(prompt.other_parameters.is_empty());
    for contents in [json!("Hi"), json!({ "parts": { "text": "Hi" } }), json!([{ "text": "Hi" }])] {
        let prompt = hello(Api::Gemini, &json!({ "contents": contents })).prompt().unwrap();
        assert_eq!(prompt.messages[0].text(), "Hi");
    }
}

#[test]
fn errors_say_where_and_quote_nothing() {
    let error = |api: Api, request| api.dialect().view(request).unwrap_err().to_string();
    for api in Api::ALL {
        for request in [
            r#""secret""#,
            "secret",
            r#"{"secret":"#,
            r#"{"messages":["secret"],"input":[{"role":4242}],"contents":4242}"#,
        ] {
            let error = error(api, request);
            assert!(!error.contains("secret") && !error.contains("4242"), "{error}");
        }
    }
    assert_eq!(error(Api::Gemini, "{}"), "the request has no `contents`");
    assert_eq!(
        error(Api::Anthropic, r#"{"messages":[{"content":7}]}"#),
        "the request has a value of the wrong type at line 1 column 25"
    );
}

#[test]
fn an_openapi_schema_is_viewed_as_json_schema() {
    let schema = json!({ "type": "OBJECT", "property_ordering": ["min_size"], "properties": {
        "min_size": { "type": "ARRAY", "min_items": "1", "items": { "type": "INTEGER", "format": "enum", "enum": ["1"] } },
        "nullable": { "type": "STRING", "nullable": true },
    } });
    let config = json!({ "responseSchema": schema, "responseMimeType": "application/json" });
    let prompt = hello(Api::Gemini, &json!({ "generationConfig": config })).prompt().unwrap();
    assert_eq!(
        serde_json::from_str::<Value>(prompt.format.schema().unwrap().as_str()).unwrap(),
        json!({ "type": "object", "properties": {
            "min_size": { "type": "array", "minItems": 1, "items": { "type": "integer", "enum": [1] } },
            "nullable": { "anyOf": [{ "type": "string" }, { "type": "null" }] },
        } })
    );
}
