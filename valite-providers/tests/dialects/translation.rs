use std::sync::Arc;

use serde_json::{Value, json};
use valite_core::{
    Call, Message, Prompt, Reply, Role, Usage,
    prompt::{Location, Part},
    provider::{Prepared, Request},
};
use valite_providers::dialect::{
    Api::{self, Anthropic, Bedrock, Gemini, OpenAiChat, OpenAiResponses},
    Target,
};

use crate::{body, call, changes, hello, prepare, samples, target};

const OTHERS: [Api; 4] = [OpenAiResponses, Anthropic, Gemini, Bedrock];

fn from_chat(extra: &Value, to: Api) -> Prepared {
    prepare(&hello(OpenAiChat, extra), target(to)).unwrap()
}

fn conversation(turns: &[(&str, &str)]) -> Value {
    let turns = turns.iter().map(|(role, content)| json!({ "role": role, "content": content }));
    json!({ "max_tokens": 64, "messages": turns.collect::<Value>() })
}

fn transcript(api: Api, prepared: &Prepared) -> String {
    let messages = api.dialect().view(&prepared.body).unwrap().messages;
    let lines =
        messages.iter().map(|message| format!("{}: {}", message.role.as_str(), message.text()));
    lines.collect::<Vec<_>>().join("\n")
}

fn with_schema(schema: &Value) -> Value {
    let definition = json!({ "name": "book", "strict": true, "schema": schema });
    json!({ "max_tokens": 64, "response_format": { "type": "json_schema", "json_schema": definition } })
}

fn schema_sent(api: Api, prepared: &Prepared) -> Option<Value> {
    let prompt = api.dialect().view(&prepared.body).unwrap();
    prompt.format.schema().map(|schema| serde_json::from_str(schema.as_str()).unwrap())
}

#[test]
fn a_rich_request_in_every_api() {
    let image = json!({ "type": "image_url", "image_url": { "url": "data:image/png;base64,iVBO", "detail": "low" } });
    let request = json!({
        "messages": [
            { "role": "developer", "content": "Be brief." },
            { "role": "user", "content": [{ "type": "text", "text": "What is this?" }, image] },
        ],
        "max_tokens": 8, "temperature": 1.5, "top_p": 0.9, "seed": 7, "stop": ["END", "\n"], "n": 1,
        "presence_penalty": 0, "frequency_penalty": 0.5, "logit_bias": { "1": 5 },
        "response_format": { "type": "json_object" },
    });
    let shown = OTHERS.map(|api| {
        let prepared = from_chat(&request, api);
        format!("{api}\n{}\n{}\n", prepared.body, changes(&prepared).join("\n"))
    });
    insta::assert_snapshot!(shown.join("\n"));
}

#[test]
fn system_messages_arrive_in_order_and_a_moved_one_is_noted() {
    let leading =
        conversation(&[("system", "Use French."), ("system", "Be brief."), ("user", "Hi")]);
    let late = conversation(&[("system", "Use French."), ("user", "Hi"), ("system", "Be brief.")]);
    for api in [Anthropic, Gemini, Bedrock] {
        let [leading, late] = [&leading, &late].map(|request| from_chat(request, api));
        assert_eq!(transcript(api, &leading), "system: Use French.\n\nBe brief.\nuser: Hi");
        assert_eq!((&late.body, &leading.changes[..]), (&leading.body, &[][..]));
        assert_eq!(changes(&late), ["`messages` had a system message moved to the start"]);
    }
    let kept = transcript(OpenAiResponses, &from_chat(&late, OpenAiResponses));
    assert_eq!(kept, "system: Use French.\nuser: Hi\nsystem: Be brief.");
}

#[test]
fn turns_are_made_valid_and_the_change_is_noted() {
    let gap = conversation(&[("user", "Hi"), ("assistant", ""), ("user", "Still there?")]);
    for api in [Anthropic, Gemini, Bedrock] {
        let prepared = from_chat(&gap, api);
        assert_eq!(transcript(api, &prepared), "user: Hi\nStill there?");
        assert_eq!(changes(&prepared), ["`messages` had an empty turn left out"]);
        assert_eq!(prepared.prompt.messages.len(), 3);
    }
    for (api, turns, sent) in [
        (Gemini, &[("system", "Write.")][..], "user: Write."),
        (Anthropic, &[("user", "Hi"), ("assistant", "Well, ")], "user: Hi\nassistant: Well,"),
        (
            Bedrock,
            &[("assistant", "Hello"), ("user", "Hi")],
            "user: ...\nassistant: Hello\nuser: Hi",
        ),
    ] {
        let prepared = from_chat(&conversation(turns), api);
        assert_eq!((transcript(api, &prepared).as_str(), prepared.changes.len()), (sent, 1));
    }
}

#[test]
fn a_supplied_limit_fits_the_captured_answer_and_the_ceiling() {
    let mut call = hello(OpenAiChat, &json!({}));
    call.reply = Some(Reply::new("long").with_usage(Usage::new(10, 6000)));
    for (ceiling, limit) in [(None, 16_384), (Some(8192), 8192)] {
        let prepared =
            prepare(&call, Target { max_output_tokens: ceiling, ..target(Anthropic) }).unwrap();
        assert_eq!(body(&prepared)["max_tokens"], limit);
        assert_eq!(
            changes(&prepared),
            [format!("`max_tokens` set to {limit}, as the API needs a limit")]
        );
    }
    assert_eq!(body(&prepare(&call, target(Gemini)).unwrap()).get("generationConfig"), None);
    let capped = Target { max_output_tokens: Some(32), ..target(OpenAiChat) };
    assert_eq!(body(&prepare(&hello(Anthropic, &json!({})), capped).unwrap())["max_tokens"], 32);
}

#[test]
fn only_a_schemas_keywords_are_rewritten() {
    let properties = json!({ "title": { "type": ["string", "null"] }, "$schema": { "enum": [{ "default": 1 }] } });
    let kept = json!({ "type": "object", "properties": properties, "required": ["title", "$schema"], "additionalProperties": false });
    let mut captured = kept.clone();
    captured["$schema"] = "http://json-schema.org/draft-07/schema#".into();
    for api in OTHERS {
        let prepared = from_chat(&with_schema(&captured), api);
        assert_eq!(schema_sent(api, &prepared).as_ref(), Some(&kept), "{api}");
        assert_eq!(prepared.prompt.format.schema().unwrap().as_str(), captured.to_string());
    }
}

#[test]
fn keywords_that_an_api_lacks_become_hints() {
    let captured = json!({
        "type": "object", "required": ["n"],
        "properties": { "n": { "oneOf": [{ "$ref": "#/definitions/N" }] } },
        "definitions": { "N": { "type": "integer", "description": "Pages", "minimum": 1 } },
    });
    let prepared = from_chat(&with_schema(&captured), Anthropic);
    let sent = json!({
        "type": "object", "required": ["n"], "additionalProperties": false,
        "properties": { "n": { "anyOf": [{ "$ref": "#/$defs/N" }] } },
        "$defs": { "N": { "type": "integer", "description": "Pages (minimum: 1)" } },
    });
    assert_eq!((schema_sent(Anthropic, &prepared), prepared.changes.len()), (Some(sent), 3));
}

#[test]
fn a_schema_is_never_narrowed_into_another_meaning() {
    let optional = json!({ "type": "object", "properties": { "a": { "type": "string" } } });
    let map = json!({ "type": "object", "additionalProperties": { "type": "integer" } });
    let tree = json!({ "type": "object", "properties": { "child": { "$ref": "#" } } });
    for schema in [&optional, &map] {
        let prepared = from_chat(&with_schema(schema), OpenAiResponses);
        assert_eq!(
            body(&prepared)["text"]["format"],
            json!({ "type": "json_schema", "name": "book", "strict": false, "schema": schema })
        );
        assert!(changes(&prepared)[0].contains("not enforced"));
    }
    for schema in [&map, &tree] {
        let prepared = from_chat(&with_schema(schema), Anthropic);
        assert_eq!(schema_sent(Anthropic, &prepared), None);
        assert!(transcript(Anthropic, &prepared).contains(&schema.to_string()));
    }
}

#[test]
fn reasoning_settings_carry_over() {
    let effort =
        |effort| hello(OpenAiChat, &json!({ "reasoning_effort": effort, "temperature": 0.2 }));
    let thinking =
        json!({ "max_tokens": 9000, "thinking": { "type": "enabled", "budget_tokens": 8000 } });
    let budget = hello(Anthropic, &thinking);
    let small = hello(
        Gemini,
        &json!({ "generationConfig": { "thinkingConfig": { "thinking_budget": 128 } } }),
    );
    for (call, to, model, pointer, sent) in [
        (&effort("high"), OpenAiResponses, "m", "/reasoning/effort", json!("high")),
        (&effort("minimal"), Anthropic, "m", "/output_config/effort", json!("low")),
        (&effort("low"), Anthropic, "m", "/temperature", Value::Null),
        (&effort("none"), Anthropic, "m", "/thinking/type", json!("disabled")),
        (
            &effort("xhigh"),
            Gemini,
            "gemini-3",
            "/generationConfig/thinkingConfig/thinkingLevel",
            json!("HIGH"),
        ),
        (
            &effort("none"),
            Gemini,
            "gemini-2.5-flash",
            "/generationConfig/thinkingConfig/thinkingBudget",
            json!(0),
        ),
        (&effort("medium"), Bedrock, "m", "/outputConfig/effort", json!("medium")),
        (&budget, OpenAiChat, "m", "/reasoning_effort", json!("medium")),
        (
            &budget,
            Gemini,
            "gemini-3",
            "/generationConfig/thinkingConfig/thinkingBudget",
            json!(8000),
        ),
        (&small, Anthropic, "m", "/thinking/budget_tokens", json!(1024)),
    ] {
        let body = body(&prepare(call, Target { model, ..target(to) }).unwrap());
        assert_eq!(body.pointer(pointer).unwrap_or(&Value::Null), &sent, "{body}");
    }
}

#[test]
fn attachments_carry_over_or_skip_the_call() {
    let inline = |media_type| {
        hello(
            Gemini,
            &json!({ "contents": { "parts": [{ "text": "Read" }, { "inlineData": { "mimeType": media_type, "data": "a-_b0A" } }] } }),
        )
    };
    for api in [OpenAiChat, OpenAiResponses, Anthropic, Bedrock] {
        for media_type in ["application/pdf", "image/webp"] {
            let sent = api
                .dialect()
                .view(&prepare(&inline(media_type), target(api)).unwrap().body)
                .unwrap();
            let Part::Attachment(file) = &sent.messages[0].parts[1] else { panic!("{sent:?}") };
            assert_eq!(
                (file.media_type.as_deref(), &file.location),
                (Some(media_type), &Location::Inline("a+/b0A==".into()))
            );
        }
        assert!(
            prepare(&inline("image/heic"), target(api))
                .unwrap_err()
                .to_string()
                .contains("an image")
        );
    }
    let user =
        |block| hello(OpenAiChat, &json!({ "messages": [{ "role": "user", "content": [block] }] }));
    let linked = user(
        json!({ "type": "image_url", "image_url": { "url": "https://example.com/a.png?s=1" } }),
    );
    assert_eq!(OTHERS.map(|api| prepare(&linked, target(api)).is_ok()), [true, true, true, false]);
    let skip = prepare(&user(json!({ "type": "a@example.com" })), target(Gemini)).unwrap_err();
    assert_eq!(skip.to_string(), "its `unknown` content has no translation");
}

#[test]
fn tool_calling_requests_are_never_translated() {
    for from in Api::ALL {
        for to in Api::ALL {
            match prepare(&call(from, &samples::request(from)), target(to)) {
                Ok(_) => assert_eq!(from, to),
                Err(skip) => assert!(from != to && skip.to_string().contains("never translated")),
            }
        }
    }
}

#[test]
fn a_neutral_prompt_goes_to_every_api_with_its_text_untouched() {
    let prompt = Arc::new(Prompt::new([Message::new(Role::User, " Explain {# and {{ total }}\n")]));
    let call = Call::from_prompt(&prompt);
    for api in Api::ALL {
        let prepared = target(api).prepare(&Request::neutral(&prompt)).unwrap();
        assert_eq!(api.dialect().view(&prepared.body).unwrap().messages, prompt.messages);
        assert_eq!(prepare(&call, target(api)).unwrap(), prepared);
    }
}
