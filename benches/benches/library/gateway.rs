//! What a gateway adds to a request of so many bytes.

use std::sync::Arc;

use criterion::measurement::WallTime;
use valite_benches::traffic::Traffic;
use valite_providers::{
    dialect::Api,
    gateway::{Incoming, Offer, Resolver},
};

use crate::{
    harness::{Bench, Result, must},
    lab::{self, ALIAS},
    layer,
};

const BYTES: [usize; 2] = [4000, 100_000];

pub(crate) fn resolver(bench: &mut Bench<'_>) {
    for (name, has_canary) in [("gateway/resolve", false), ("gateway/resolve_canary", true)] {
        let make = async |bytes| {
            let (engine, evaluation) = lab::with_ledger(2).await?;
            if has_canary {
                lab::promote(&engine, &evaluation).await?;
            }
            let resolver = Resolver::new(engine, Arc::new(lab::registry()?), Offer::default());
            Ok((resolver.await?, request(bytes)))
        };
        bench.time(name, BYTES, make, async |(resolver, body)| {
            let api = Api::OpenAiChat;
            let request = Incoming { api, body, tenant: None, callsite: None, conversation: None };
            std::hint::black_box(resolver.resolve(&request)?);
            Result::Ok(())
        });
    }
}

pub(crate) fn layer(bench: &mut Bench<'_, WallTime>) {
    let runtime = bench.runtime;
    for (name, events) in [("gateway/layer", None), ("gateway/layer_streamed", Some(200))] {
        bench.custom(
            name,
            BYTES,
            async |bytes| Ok(request(bytes)),
            |bencher, request| {
                bencher.iter_custom(|calls| {
                    must(runtime.block_on(layer::added(request, events, calls)))
                        .mul_f64(calls as f64)
                });
            },
        );
    }
}

fn request(prompt_bytes: usize) -> String {
    let mut request = Traffic { prompt_bytes, ..Traffic::USUAL }.exchange(0).request();
    request["model"] = ALIAS.into();
    request.to_string()
}
