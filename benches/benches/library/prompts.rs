//! What is done to one call with a prompt of so many bytes: naming, redaction and translation.

use std::{collections::BTreeMap, sync::Arc};

use valite_benches::traffic::{Traffic, prose};
use valite_core::{
    Call, Detector, Message, Prompt, Role, Timestamp, provider::Request, triage::callsite_name,
};
use valite_graders::detect::Builtin;
use valite_providers::dialect::{Api, Target};

use crate::{
    harness::{Bench, Result},
    lab::{call, privacy},
};

const BYTES: [usize; 2] = [1000, 100_000];

pub(crate) fn measure(bench: &mut Bench<'_>) {
    // With no label, the instructions must be told from the retrieved text among them.
    let unlabelled = async |bytes| {
        let text = format!("You sort tickets.\n\n{}\n\nAnswer in one word.", prose(0, bytes));
        let prompt = Prompt::new([Message::new(Role::System, text)]);
        Ok((Call::from_prompt(&prompt), prompt))
    };
    bench.time("callsite/name", BYTES, unlabelled, async |(call, prompt)| {
        Result::Ok(callsite_name(call, prompt))
    });

    bench.time(
        "redact/detect",
        BYTES,
        async |bytes| Ok(prose(0, bytes)),
        async |text| Result::Ok(Builtin::default().detect(text)),
    );
    let privacy = privacy();
    bench.time(
        "redact/call",
        BYTES,
        async |bytes| captured(Api::OpenAiChat, bytes),
        async |call| {
            privacy.clear(call.clone(), Timestamp::UNIX_EPOCH).map_err(|why| why.to_string())
        },
    );

    let set = &BTreeMap::new();
    for (from, api) in Api::ALL.into_iter().flat_map(|from| Api::ALL.map(|to| (from, to))) {
        let (model, host) = ("small", "localhost");
        let target = Target { api, model, host, same_provider: true, set, max_output_tokens: None };
        let name = format!("translate/{from}/{api}");
        bench.time(
            &name,
            BYTES,
            async |bytes| captured(from, bytes),
            async |call| {
                Result::Ok(target.prepare(&Request::captured(
                    call,
                    &Arc::new(call.prompt()?),
                    None,
                ))?)
            },
        );
    }
}

/// A call in this API, with an email in it for redaction to replace.
fn captured(api: Api, prompt_bytes: usize) -> Result<Call> {
    let mut exchange = Traffic { prompt_bytes, ..Traffic::USUAL }.exchange(0);
    exchange.question += "Write to ana@example.org.";
    let mut call = call(&exchange);
    call.request = api.dialect().render(&call.prompt()?, "big")?.body;
    call.dialect = api.dialect();
    Ok(call)
}
