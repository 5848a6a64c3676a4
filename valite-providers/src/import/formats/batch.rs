//! Batch files of OpenAI and Anthropic, whose requests and results are joined by `custom_id`.

use std::io;

use serde::{Deserialize, Serialize};
use serde_json::Value;
use valite_core::Call;

use crate::{
    dialect::Api,
    import::{
        exchange::{Exchange, fail},
        fields::Fields,
        join::{Entry, Join, Joined, Place, Spool, hash},
        rebuild::{self, Logged},
    },
};

const REQUEST: &str = "body|params";
const RESPONSE: &str = "response/body|result/message";
const AMBIGUOUS: &str = "several batches use this `custom_id`; name each pair of files alike, \
    such as a.input.jsonl and a.output.jsonl";

#[derive(Deserialize, Serialize)]
struct Head {
    place: Place,
    /// Stands for the file's path without the words that tell input from output.
    batch: u64,
}

pub(in crate::import) fn put(
    join: &mut Join,
    place: Place,
    path: &str,
    line: &Value,
) -> io::Result<()> {
    const SIDES: &str = "input output request result response error jsonl json gz zst";
    let name = SIDES.split(' ').fold(path.to_lowercase(), |name, side| {
        name.replace(&format!("{side}s"), "").replace(side, "")
    });
    let words = name.split(|it: char| !it.is_alphanumeric());
    let batch = hash(words.filter(|word| !matches!(*word, "in" | "out")).collect::<String>());
    join.put(&line.text("custom_id").unwrap_or_default(), &Head { place, batch }, line)
}

/// The calls among lines that share a `custom_id`, which is unique only within one batch.
pub(in crate::import) fn calls(spool: &mut Spool, group: &[Entry]) -> io::Result<Vec<Joined>> {
    let (mut requests, mut results) = (Vec::new(), Vec::new());
    for (head, entry) in spool.heads::<Head>(group)? {
        let line = spool.body(entry)?;
        let side = if line.has(REQUEST) { &mut requests } else { &mut results };
        side.push(Line { head, line });
    }
    // Where a request was tried twice, its success is the one to keep.
    results.sort_by_key(|result| !result.line.json(RESPONSE).has("usage"));

    let mut answers: Vec<Option<&Line>> = vec![None; requests.len()];
    let mut joined = Vec::new();
    for result in &results {
        match request_of(result, &requests, &results)[..] {
            [] => joined
                .extend(lone_result(&result.line).map(|call| (vec![result.head.place], Ok(call)))),
            ref fits if fits.iter().all(|&at| requests[at].line == requests[fits[0]].line) => {
                for &at in fits {
                    answers[at].get_or_insert(result);
                }
            }
            _ => joined.push((vec![result.head.place], Err(AMBIGUOUS.into()))),
        }
    }
    for (request, result) in requests.iter().zip(answers) {
        let places = [Some(request), result].into_iter().flatten().map(|line| line.head.place);
        let call = call(&request.line, result.map_or(&Value::Null, |result| &result.line));
        joined.extend(call.transpose().map(|call| (places.collect(), call)));
    }
    Ok(joined)
}

struct Line {
    head: Head,
    line: Value,
}

/// The requests that a result may answer: those of its own batch, else those that have no result.
fn request_of(result: &Line, requests: &[Line], results: &[Line]) -> Vec<usize> {
    let those = |keep: &dyn Fn(&Line) -> bool| -> Vec<usize> {
        (0..requests.len()).filter(|&at| keep(&requests[at])).collect()
    };
    let own = those(&|request| request.head.batch == result.head.batch);
    if !own.is_empty() {
        return own;
    }
    let is_open =
        |request: &Line| results.iter().all(|other| other.head.batch != request.head.batch);
    let answered = result.line.json(RESPONSE).text("model").unwrap_or_default();
    let asks = |request: &Line| {
        request.line.json(REQUEST).text("model").is_some_and(|it| answered.starts_with(&it))
    };
    let by_model = those(&|request| is_open(request) && asks(request));
    if by_model.is_empty() { those(&is_open) } else { by_model }
}

fn call(request: &Value, result: &Value) -> Result<Option<Call>, String> {
    let (body, response) = (request.body(REQUEST).unwrap_or_default(), result.body(RESPONSE));
    let url = request.text("url");
    let exchange = Exchange {
        api: request.has("params").then_some(Api::Anthropic),
        url: url.as_deref(),
        status: result.count("response/status_code"),
        request: &body,
        response: response.as_deref(),
    };
    if exchange.is_other() {
        return Ok(None);
    }
    let mut call = exchange.call().ok_or("the request is in no known API")?;
    call.id = request.text("custom_id");
    call.url = None;
    finish(&mut call, result);
    Ok(Some(call))
}

/// A result with no request still shows what was spent.
fn lone_result(result: &Value) -> Option<Call> {
    let response = result.json(RESPONSE);
    if response.has("data") {
        return None;
    }
    let remedy = "give the batch's input file too";
    let mut call = Logged { model: response.text("model"), remedy, ..Logged::default() }.call();
    call.id = result.text("id|custom_id");
    match result.count("response/status_code").filter(|status| !(200..300).contains(status)) {
        Some(status) => fail(&mut call, &format!("HTTP {status}")),
        None => call.reply = rebuild::answer(&response, None),
    }
    finish(&mut call, result);
    Some(call)
}

fn finish(call: &mut Call, result: &Value) {
    call.time = result.json(RESPONSE).time("created|created_at").unwrap_or_default();
    let failure =
        result.text("error/message|error/code|error|result/error/error/message|result/type");
    match (&mut call.reply, failure) {
        // Batches are billed at a price of their own.
        (Some(reply), _) => reply.service_tier = Some("batch".into()),
        (None, Some(why)) if call.error.is_none() => fail(call, &why),
        _ => {}
    }
}
