//! The part of the layer that is on the request path.

use std::{
    pin::Pin,
    task::{Context, Poll, ready},
};

use bytes::Bytes;
use http::{Request, Response};
use http_body::{Body, Frame, SizeHint};
use pin_project_lite::pin_project;
use tower::Service;

use super::{
    CaptureLayer, Note,
    draft::{End, Recording},
};

/// The service that a [`CaptureLayer`] makes.
#[derive(Clone, Debug)]
pub struct Capture<S> {
    pub(super) inner: S,
    pub(super) layer: CaptureLayer,
}

impl<S, In, Out> Service<Request<In>> for Capture<S>
where
    S: Service<Request<Tee<In>>, Response = Response<Out>>,
{
    type Response = Response<Tee<Out>>;
    type Error = S::Error;
    type Future = Capturing<S::Future>;

    fn poll_ready(&mut self, context: &mut Context<'_>) -> Poll<Result<(), S::Error>> {
        self.inner.poll_ready(context)
    }

    fn call(&mut self, mut request: Request<In>) -> Self::Future {
        let recording = Recording::begin(&request, &self.layer);
        let mut copy = Copy::Nothing;
        if let Some(Recording { note, .. }) = &recording {
            request.extensions_mut().insert(note.clone());
            copy = Copy::Request(note.clone());
        }
        Capturing { inner: self.inner.call(request.map(|inner| Tee { inner, copy })), recording }
    }
}

pin_project! {
    /// The response of a [`Capture`], to come.
    #[derive(Debug)]
    pub struct Capturing<F> {
        #[pin]
        inner: F,
        recording: Option<Recording>,
    }
}

impl<F: Future<Output = Result<Response<B>, E>>, B, E> Future for Capturing<F> {
    type Output = Result<Response<Tee<B>>, E>;

    fn poll(self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Self::Output> {
        let this = self.project();
        let outcome = ready!(this.inner.poll(context));
        let (recording, response) = (this.recording.take(), outcome?);
        if let Some(recording) = &recording {
            recording.note.edit(|draft| draft.status = Some(response.status()));
        }
        let copy = recording.map_or(Copy::Nothing, Copy::Response);
        Poll::Ready(Ok(response.map(|inner| Tee { inner, copy })))
    }
}

pin_project! {
    /// A body that is copied as it is read. Each frame goes on at once, and unchanged.
    #[derive(Debug)]
    pub struct Tee<B> {
        #[pin]
        inner: B,
        copy: Copy,
    }
}

#[derive(Debug)]
enum Copy {
    Nothing,
    Request(Note),
    Response(Recording),
}

impl<B: Body<Data = Bytes>> Body for Tee<B> {
    type Data = Bytes;
    type Error = B::Error;

    fn poll_frame(
        self: Pin<&mut Self>,
        context: &mut Context<'_>,
    ) -> Poll<Option<Result<Frame<Bytes>, B::Error>>> {
        let mut this = self.project();
        let polled = ready!(this.inner.as_mut().poll_frame(context));
        let data = polled.as_ref().and_then(|frame| frame.as_ref().ok()?.data_ref());
        let data = data.map_or(&[][..], Bytes::as_ref);
        match this.copy {
            Copy::Nothing => {}
            Copy::Request(note) => note.edit(|draft| draft.add_to_request(data)),
            Copy::Response(Recording { note, .. }) => {
                let end = match &polled {
                    Some(Err(_)) => Some(End::Broken),
                    // A server does not poll a body that says that it is over.
                    Some(Ok(_)) if !this.inner.is_end_stream() => None,
                    _ => Some(End::Whole),
                };
                note.edit(|draft| {
                    draft.add_to_response(data);
                    draft.end = end.unwrap_or(draft.end);
                });
                if end.is_some() {
                    *this.copy = Copy::Nothing;
                }
            }
        }
        Poll::Ready(polled)
    }

    fn is_end_stream(&self) -> bool {
        self.inner.is_end_stream()
    }

    fn size_hint(&self) -> SizeHint {
        self.inner.size_hint()
    }
}
