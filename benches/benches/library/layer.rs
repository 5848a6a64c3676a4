//! One service with and without the layer, with no socket to hide the difference.

use std::{
    convert::Infallible,
    hint::black_box,
    pin::pin,
    sync::Arc,
    time::{Duration, Instant},
};

use bytes::Bytes;
use futures_util::stream;
use http::{Request, Response};
use http_body::{Body, Frame};
use http_body_util::{BodyExt, Full, StreamBody};
use serde_json::json;
use tower::{Layer, Service, ServiceExt, service_fn};
use valite_core::store::MemoryStore;
use valite_providers::gateway::{CALLSITE, CaptureLayer};

use crate::{harness::Result, lab::privacy};

/// The median time that the layer adds to so many `calls`, with replies in one body or in `events`.
pub(crate) async fn added(request: &str, events: Option<usize>, calls: u64) -> Result<Duration> {
    let (layer, writer) = CaptureLayer::new(Arc::new(MemoryStore::default()), Arc::new(privacy()));
    tokio::spawn(writer.run());
    let (request, reply) = (Bytes::from(request.to_owned()), reply(events));
    let mut bare = service_fn(|request| answer(request, Arc::clone(&reply)));
    let mut layered = layer.layer(service_fn(|request| answer(request, Arc::clone(&reply))));
    let (mut without, mut with) = (Vec::new(), Vec::new());
    for call in 1..=calls {
        without.push(time(&mut bare, &request).await?);
        with.push(time(&mut layered, &request).await?);
        // A dropped call would be cheaper than a captured one.
        if call % 100 == 0 || call == calls {
            layer.flush().await;
        }
    }
    let [_, stored, ..] = layer.counters();
    if stored.value != calls {
        return Err(format!("only {} of {calls} calls were stored", stored.value).into());
    }
    Ok(median(with).saturating_sub(median(without)))
}

fn median(mut times: Vec<Duration>) -> Duration {
    times.sort();
    times[times.len() / 2]
}

fn reply(events: Option<usize>) -> Arc<[Bytes]> {
    let Some(events) = events else {
        let message = json!({"role": "assistant", "content": "word ".repeat(200)});
        let body = json!({"choices": [{"message": message, "finish_reason": "stop"}]});
        return [body.to_string().into()].into();
    };
    let event = |number| {
        let finish = (number == events).then_some("stop");
        let choice = json!({"index": 0, "delta": {"content": "word "}, "finish_reason": finish});
        let chunk = json!({"id": "chatcmpl-0123456789", "object": "chat.completion.chunk",
            "created": 1_800_000_000, "model": "small", "choices": [choice]});
        Bytes::from(format!("data: {chunk}\n\n"))
    };
    (1..=events).map(event).collect()
}

async fn answer(
    request: Request<impl Body>,
    reply: Arc<[Bytes]>,
) -> std::result::Result<Response<impl Body<Data = Bytes>>, Infallible> {
    drain(request.into_body()).await;
    let frames =
        (0..reply.len()).map(move |at| Ok::<_, Infallible>(Frame::data(reply[at].clone())));
    Ok(Response::new(StreamBody::new(stream::iter(frames))))
}

async fn time<S, B: Body>(service: &mut S, body: &Bytes) -> Result<Duration>
where
    S: Service<Request<Full<Bytes>>, Response = Response<B>, Error = Infallible>,
{
    let request = Request::post("/v1/chat/completions").header(CALLSITE, "support.summary");
    let request = request.body(Full::new(body.clone()))?;
    let started = Instant::now();
    drain(service.ready().await?.call(request).await?.into_body()).await;
    Ok(started.elapsed())
}

async fn drain(body: impl Body) {
    let mut body = pin!(body);
    while black_box(body.frame().await).is_some() {}
}
