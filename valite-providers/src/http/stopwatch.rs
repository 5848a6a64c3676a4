//! Timing a request from the moment that it leaves.

use std::{
    convert::Infallible,
    pin::Pin,
    sync::{Arc, OnceLock},
    task::{Context, Poll},
    time::{Duration, Instant},
};

use bytes::Bytes;
use http_body::{Body, Frame, SizeHint};

/// Starts when a connection takes the request's body. Connecting, and waiting behind this process's
/// other work, are no part of a model's latency.
#[derive(Clone, Debug, Default)]
pub(super) struct Stopwatch(Arc<OnceLock<Instant>>);

impl Stopwatch {
    /// The body that starts it.
    pub(super) fn started_by(&self, body: String) -> reqwest::Body {
        reqwest::Body::wrap(Starter { unsent: Some(body.into()), stopwatch: self.clone() })
    }

    pub(super) fn elapsed(&self) -> Duration {
        self.0.get().map(Instant::elapsed).unwrap_or_default()
    }
}

struct Starter {
    unsent: Option<Bytes>,
    stopwatch: Stopwatch,
}

impl Body for Starter {
    type Data = Bytes;
    type Error = Infallible;

    fn poll_frame(
        mut self: Pin<&mut Self>,
        _: &mut Context<'_>,
    ) -> Poll<Option<Result<Frame<Bytes>, Infallible>>> {
        self.stopwatch.0.get_or_init(Instant::now);
        Poll::Ready(self.unsent.take().map(|bytes| Ok(Frame::data(bytes))))
    }

    fn is_end_stream(&self) -> bool {
        self.unsent.is_none()
    }

    fn size_hint(&self) -> SizeHint {
        SizeHint::with_exact(self.unsent.as_ref().map_or(0, |bytes| bytes.len() as u64))
    }
}
