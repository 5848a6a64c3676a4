//! Requests, responses and streams: whatever is sent can be viewed in the API that it is sent to.
#![no_main]

use std::{collections::BTreeMap, sync::Arc};

use serde_json::json;
use valite_core::{Call, provider::Request};
use valite_providers::dialect::{Api, Target, edit};

libfuzzer_sys::fuzz_target!(|text: &str| {
    let set = BTreeMap::from([("reasoning.effort".to_owned(), json!("low"))]);
    _ = Api::detect(Some(text), text, Some(text));
    _ = Api::model_in_url(text);
    _ = edit(text, Some("small"), &set, &[]);
    for from in Api::ALL {
        _ = from.shows_first_token(text);
        let mut call = Call::new(from.dialect(), text);
        call.reply = from.dialect().read(text).ok();
        let Ok(prompt) = call.prompt().map(Arc::new) else { continue };
        for api in Api::ALL {
            let target = Target {
                api,
                model: "small",
                host: "127.0.0.1",
                same_provider: true,
                set: &set,
                max_output_tokens: None,
            };
            if let Ok(prepared) = target.prepare(&Request::captured(&call, &prompt, None)) {
                api.dialect().view(&prepared.body).unwrap();
            }
        }
    }
});
