//! No body, however damaged, causes a panic or a request that is not JSON.

use std::sync::Arc;

use proptest::{prelude::*, sample::Index, test_runner::RngSeed};
use serde_json::{Value, json};
use valite_core::{Call, provider::Request};
use valite_providers::dialect::{Api, edit};

use crate::{NOTHING, hello, samples, target};

const SPLICES: [&str; 12] =
    ["", "\"", "{", "}", "[", "]", ",", "\\", "\\ud800", "\n\ndata: ", "null", "é"];

fn documents(api: Api) -> [Value; 4] {
    let schema = json!({ "type": "object", "properties": { "a": { "allOf": [{ "$ref": "#/$defs/A" }] } }, "$defs": { "A": { "const": 1 } } });
    let format = json!({ "type": "json_schema", "strict": true, "schema": schema });
    let extra = json!({
        "max_tokens": 2000, "temperature": 0.5, "stop": ["x"], "thinking": { "budget_tokens": 1500 },
        "response_format": format, "text": { "format": format }, "output_format": format,
        "generationConfig": { "responseSchema": schema },
    });
    let translatable = serde_json::from_str(&hello(api, &extra).request).unwrap();
    [samples::request(api), translatable, samples::response(api), json!(samples::events(api))]
}

fn pointers(value: &Value, at: &str) -> Vec<String> {
    let within: Vec<_> = match value {
        Value::Array(items) => {
            items.iter().enumerate().map(|(index, item)| (index.to_string(), item)).collect()
        }
        Value::Object(fields) => fields.iter().map(|(key, item)| (key.clone(), item)).collect(),
        _ => Vec::new(),
    };
    let below = within.into_iter().flat_map(|(key, item)| pointers(item, &format!("{at}/{key}")));
    below.chain([at.to_owned()]).collect()
}

fn exercise(text: &str) {
    _ = Api::detect(Some(text), text, Some(text));
    _ = Api::model_in_url(text);
    _ = edit(text, Some("m"), &NOTHING, &[]);
    for api in Api::ALL {
        _ = api.shows_first_token(text);
        let mut call = Call::new(api.dialect(), text);
        call.reply = api.dialect().read(text).ok();
        let Ok(prompt) = call.prompt().map(Arc::new) else { continue };
        for to in Api::ALL {
            if let Ok(prepared) = target(to).prepare(&Request::captured(&call, &prompt, None)) {
                to.dialect().view(&prepared.body).unwrap();
            }
        }
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 1500, rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn cut_and_spliced_text(api: Index, document: Index, cut: Index, length in 0..12_usize, splice: Index, streamed: bool) {
        let api = *api.get(&Api::ALL);
        let text = if streamed { samples::stream(&samples::events(api)) } else { document.get(&documents(api)).to_string() };
        let (head, tail) = text.split_at(text.floor_char_boundary(cut.index(text.len())));
        exercise(head);
        exercise(&[head, SPLICES[splice.index(SPLICES.len())], &tail[tail.floor_char_boundary(length)..]].concat());
    }

    #[test]
    fn values_of_the_wrong_type(api: Index, document: Index, swaps: [(Index, Index); 2]) {
        let odd = [json!(null), json!(u64::MAX), json!(-1), json!(1e300), json!(0), json!(true), json!(""), json!("x"), json!([]), json!([[]]), json!({})];
        let mut document = document.get(&documents(*api.get(&Api::ALL))).clone();
        for (place, value) in swaps {
            let pointer = place.get(&pointers(&document, "")).clone();
            *document.pointer_mut(&pointer).unwrap() = value.get(&odd).clone();
        }
        exercise(&document.to_string());
    }
}

#[test]
fn deep_nesting_does_not_overflow_the_stack() {
    let nested =
        |open: &str, close: &str| format!("{}[]{}", open.repeat(20_000), close.repeat(20_000));
    let results = nested(r#"[{"type":"tool_result","content":"#, "}]");
    let tools = nested(r#"[{"type":"namespace","tools":"#, "}]");
    let schema = nested(r#"{"items":"#, "}");
    exercise(&format!(r#"{{"messages":[{{"content":{results}}}]}}"#));
    exercise(&format!(r#"{{"input":"Hi","tools":{tools}}}"#));
    exercise(&format!(
        r#"{{"input":"Hi","text":{{"format":{{"type":"json_schema","schema":{schema}}}}}}}"#
    ));
}
