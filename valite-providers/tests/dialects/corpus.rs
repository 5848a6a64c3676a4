//! Recorded exchanges with real providers, and the providers' own request schemas.

use std::{
    collections::{BTreeMap, HashMap},
    fs,
};

use serde::Deserialize;
use serde_json::{Value, json, value::RawValue};
use valite_core::{Call, Prompt, Role, Usage, dialect::DialectError, prompt::Part};
use valite_providers::dialect::{Api, Target};

use crate::{body, leaves, prepare, target};

const DATA: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../shared/data");

#[derive(Deserialize)]
struct Exchange {
    id: String,
    api: Api,
    url: String,
    status: u16,
    request: Box<RawValue>,
    response: Box<RawValue>,
}

impl Exchange {
    fn response(&self) -> String {
        serde_json::from_str(self.response.get()).unwrap_or_else(|_| self.response.get().to_owned())
    }

    fn call(&self) -> Call {
        let mut call = Call::new(self.api.dialect(), self.request.get());
        call.streamed = Api::streams_by_url(&self.url);
        call.reply = self.api.dialect().read(&self.response()).ok();
        call
    }
}

fn lines<T: for<'a> Deserialize<'a>>(name: &str) -> Vec<T> {
    let text = fs::read_to_string(format!("{DATA}/wire/{name}.jsonl")).unwrap();
    text.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

fn exchanges() -> impl Iterator<Item = Exchange> {
    Api::ALL.into_iter().flat_map(|api| lines(&api.to_string()))
}

fn successes() -> impl Iterator<Item = Exchange> {
    exchanges().filter(|exchange| exchange.status == 200)
}

#[track_caller]
fn assert_none(faults: &[String]) {
    assert!(
        faults.is_empty(),
        "{} faults:\n{}",
        faults.len(),
        faults[..faults.len().min(30)].join("\n")
    );
}

#[test]
#[ignore = "needs ../shared"]
fn every_response_reads_as_expected() {
    let expected = lines::<Value>("expected").into_iter();
    let expected: HashMap<_, _> =
        expected.map(|row| (row["id"].as_str().unwrap().to_owned(), row)).collect();
    let (mut faults, mut read) = (Vec::new(), 0);
    for exchange in exchanges() {
        let (id, reply) = (&exchange.id, exchange.api.dialect().read(&exchange.response()));
        let Some(expected) = expected.get(id) else {
            assert!(reply.is_err(), "{id}: an error was read as an answer");
            continue;
        };
        read += 1;
        let note = expected["note"].as_str().unwrap_or_default();
        if note.starts_with("error inside") {
            assert!(matches!(reply, Err(DialectError::Failure(_))), "{id}");
            continue;
        }
        let reply = reply.unwrap_or_else(|error| panic!("{id}: {error}"));
        // A reply that claims to have used no tokens at all has an unknown cost.
        let uncounted = expected["input_tokens"] == 0 && expected["output_tokens"] == 0;
        assert!(!uncounted || reply.usage.is_none(), "{id}");
        let usage = json!(reply.usage.or(uncounted.then(Usage::default)));
        let names: Vec<_> = reply.output.tool_calls.iter().map(|call| &call.name).collect();
        let answer = json!({ "text": reply.output.text, "tool_calls": names, "finish": reply.output.finish });
        let counts = ["input", "cache_read", "cache_write", "output", "reasoning"];
        let counts = counts.map(|count| (format!("{count}_tokens"), &usage));
        for (key, got) in counts
            .into_iter()
            .chain(["text", "tool_calls", "finish"].map(|key| (key.to_owned(), &answer)))
        {
            if got[&key] != expected[&key] {
                faults.push(format!(
                    "{id}: {key} is {:.80}, not {:.80}",
                    got[&key].to_string(),
                    expected[&key].to_string()
                ));
            }
        }
        let costs_agree = match (reply.stated_cost, expected["reported_cost"].as_f64()) {
            // The model's own charge is part of the cost, whoever bills it.
            (Some(cost), Some(fee)) if note.starts_with("own provider key") => cost.to_f64() > fee,
            (Some(cost), Some(stated)) => (cost.to_f64() - stated).abs() < 1e-11,
            (cost, stated) => cost.is_none() && stated.is_none(),
        };
        if !costs_agree {
            faults.push(format!(
                "{id}: cost is {:?}, not {}",
                reply.stated_cost, expected["reported_cost"]
            ));
        }
        for call in &reply.output.tool_calls {
            if call.arguments.starts_with('{')
                && serde_json::from_str::<Value>(&call.arguments).is_err()
            {
                faults.push(format!("{id}: arguments {:.80}", call.arguments));
            }
        }
    }
    assert_none(&faults);
    assert_eq!(read, expected.len());
}

#[test]
#[ignore = "needs ../shared"]
fn every_exchange_is_detected_and_viewed() {
    let mut faults = Vec::new();
    for exchange in successes() {
        let (request, response, api) =
            (exchange.request.get(), exchange.response(), Some(exchange.api));
        let prompt = exchange.call().prompt();
        let named = prompt.as_ref().is_ok_and(|prompt| prompt.model.is_some());
        let events = response.lines().filter_map(|line| line.strip_prefix("data:"));
        let shown = events
            .map(str::trim)
            .map(|data| exchange.api.shows_first_token(data))
            .reduce(|a, b| a | b);
        let said = exchange.call().output().is_some_and(|output| !output.text.is_empty());
        for (what, holds) in [
            ("viewed", prompt.is_ok()),
            ("named", named || Api::model_in_url(&exchange.url).is_some()),
            ("detected by URL", Api::detect(Some(&exchange.url), "", None) == api),
            ("detected by response", Api::detect(None, "", Some(&response)) == api),
            ("detected by request", Api::detect(None, request, None) == api),
            ("timed", shown != Some(false) || !said),
        ] {
            faults.extend(
                (!holds)
                    .then(|| format!("{}: not {what} {:?}", exchange.id, prompt.as_ref().err())),
            );
        }
    }
    assert_none(&faults);
}

/// The words of the instructions, and then those of the turns.
fn texts(prompt: &Prompt) -> Vec<&str> {
    let mut messages: Vec<_> = prompt.messages.iter().collect();
    messages.sort_by_key(|message| message.role != Role::System);
    let parts = messages.into_iter().flat_map(|message| &message.parts);
    parts
        .filter_map(|part| if let Part::Text(text) = part { Some(text.trim()) } else { None })
        .collect()
}

#[test]
#[ignore = "needs ../shared"]
fn every_translation_fits_the_schema_and_keeps_its_text_in_order() {
    let validators = Api::ALL.map(|api| {
        let schema = fs::read_to_string(format!("{DATA}/specs/{api}.request.json")).unwrap();
        (api, jsonschema::validator_for(&serde_json::from_str(&schema).unwrap()).unwrap())
    });
    let (mut faults, mut outcomes) = (Vec::new(), BTreeMap::<_, u32>::new());
    for exchange in successes() {
        let (id, call) = (&exchange.id, exchange.call());
        let prompt = call.prompt().unwrap();
        // The view is what a translation starts from, so it is checked against the bytes.
        let captured: Value = serde_json::from_str(&call.request).unwrap();
        let is_plain = !prompt.uses_tools()
            && prompt.unreplayable.is_none()
            && !prompt.parts().any(|part| matches!(part, Part::Other(_)));
        let thinks =
            ["thinking", "thought\"", "reasoning"].iter().any(|word| call.request.contains(word));
        for (path, leaf) in leaves(&captured) {
            let is_words =
                matches!(path[..], [.., "text" | "content" | "system" | "instructions" | "input"]);
            let is_thought = thinks && path.len() > 2;
            if let Some(words) = leaf
                .as_str()
                .filter(|words| is_plain && is_words && !is_thought && !words.is_empty())
                && !texts(&prompt).contains(&words.trim())
            {
                faults.push(format!("{id}: the view lost {path:?}"));
            }
        }
        for (api, validator) in validators.iter().filter(|(api, _)| *api != exchange.api) {
            let prepared = prepare(&call, target(*api));
            let outcome =
                prepared.as_ref().map_or_else(ToString::to_string, |_| "translated".into());
            *outcomes.entry(outcome).or_default() += 1;
            let Ok(prepared) = prepared else { continue };
            if let Err(error) = validator.validate(&body(&prepared)) {
                faults.push(format!(
                    "{id} as {api}: {}: {:.200}",
                    error.instance_path(),
                    error.to_string()
                ));
            }
            let sent = api.dialect().view(&prepared.body).unwrap();
            let sent = texts(&sent).join("\n");
            let after = |rest, text| str::split_once(rest, text).map(|(_, rest)| rest);
            if texts(&prompt).into_iter().try_fold(sent.as_str(), after).is_none() {
                faults.push(format!("{id} as {api}: text was lost or moved"));
            }
        }
    }
    println!("{outcomes:#?}");
    assert_none(&faults);
    assert!(outcomes["translated"] > 4000);
}

#[test]
#[ignore = "needs ../shared"]
fn the_same_api_gets_the_captured_bytes() {
    const MAY_DIFFER: [&str; 9] = [
        "model",
        "store",
        "stream_options",
        "user",
        "metadata",
        "labels",
        "background",
        "models",
        "requestMetadata",
    ];
    let fields = |body: &str| {
        let fields: indexmap::IndexMap<String, &RawValue> = serde_json::from_str(body).unwrap();
        let kept = fields.into_iter().filter(|(key, _)| !MAY_DIFFER.contains(&key.as_str()));
        kept.map(|(key, value)| (key, value.get().to_owned())).collect::<Vec<_>>()
    };
    let mut compared = 0;
    for exchange in successes() {
        let call = exchange.call();
        let Ok(prepared) = prepare(&call, target(exchange.api)) else {
            assert!(call.prompt().unwrap().unreplayable.is_some(), "{}", exchange.id);
            continue;
        };
        assert_eq!(fields(&prepared.body), fields(&call.request), "{}", exchange.id);
        // What a vendor took from the client, it takes from a replay.
        let host = exchange.url.split('/').nth(2).unwrap();
        let at_home = prepare(&call, Target { host, ..target(exchange.api) }).unwrap();
        for change in at_home.changes {
            assert!(
                change.to_string().ends_with("sent as `max_tokens`"),
                "{}: {change}",
                exchange.id
            );
        }
        compared += 1;
    }
    println!("{compared} compared");
    assert!(compared > 2300);
}

#[test]
#[ignore = "needs ../shared"]
fn nothing_that_was_said_is_opaque() {
    let mut faults = Vec::new();
    for exchange in successes() {
        let request: Value = serde_json::from_str(exchange.request.get()).unwrap();
        for (path, leaf) in leaves(&request) {
            let is_prose = leaf.as_str().is_some_and(|text| text.contains(' '));
            if is_prose && exchange.api.dialect().is_opaque(&path) {
                faults.push(format!("{}: {path:?} {:.60}", exchange.id, leaf.to_string()));
            }
        }
    }
    assert_none(&faults);
}
