//! Makes a call of a request and a response as they crossed the wire.

pub(crate) mod secrets;

use valite_core::{Call, dialect::DialectError};

use crate::dialect::Api;

/// The bodies of one HTTP exchange.
#[derive(Default)]
pub(crate) struct Exchange<'a> {
    pub(crate) api: Option<Api>,
    pub(crate) url: Option<&'a str>,
    pub(crate) status: Option<u64>,
    pub(crate) request: &'a str,
    pub(crate) response: Option<&'a str>,
}

impl Exchange<'_> {
    /// The call, or `None` if it is in no known API.
    pub(crate) fn call(&self) -> Option<Call> {
        let api = self.api.or_else(|| Api::detect(self.url, self.request, self.response))?;
        let mut call = Call::new(api.dialect(), secrets::clean_body(self.request.to_owned()));
        if let Some(url) = self.url {
            call.model = Api::model_in_url(url);
            call.streamed = Api::streams_by_url(url);
            call.url = Some(secrets::clean_url(url));
        }
        let read = self.response.map(|response| call.dialect.read(response));
        let failed = self.status.filter(|status| !(200..300).contains(status));
        match (failed, read) {
            (Some(status), Some(Err(DialectError::Failure(why)))) => {
                fail(&mut call, &format!("HTTP {status}: {why}"));
            }
            (Some(status), _) => fail(&mut call, &format!("HTTP {status}")),
            (None, Some(Err(DialectError::Failure(why)))) => fail(&mut call, &why),
            // The parser's own words may quote the answer.
            (None, Some(Err(_))) => fail(&mut call, "the response is malformed or cut off"),
            (None, read) => call.reply = read.and_then(Result::ok),
        }
        Some(call)
    }
}

/// Marks a call as failed.
pub(crate) fn fail(call: &mut Call, why: &str) {
    call.reply = None;
    call.error = Some(secrets::clean_error(why));
}
