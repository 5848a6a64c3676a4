use std::collections::BTreeMap;

use async_trait::async_trait;
use valite_core::{
    Provider, Reply, SetupError,
    dialect::DialectError,
    provider::{Fault, ModelInfo, Prepared, ProviderError, Request, Skip},
};

use super::{
    Adaptations, Endpoint,
    complaint::{Cause, Complaint},
    response::{MOST_ERROR_BYTES, MOST_REPLY_BYTES, receive},
    stopwatch::Stopwatch,
};
use crate::dialect::{self, Target};

/// How many times one request is sent again with a parameter changed.
const MOST_ADAPTATIONS: usize = 8;

/// Tells whether this provider served a captured request, where anything does.
type Served = dyn Fn(&Request<'_>) -> Option<bool> + Send + Sync;

/// One model at one endpoint. It sends a request again only to adapt it.
pub(crate) struct HttpProvider {
    pub(crate) endpoint: Endpoint,
    /// The host, with its port if it has one.
    pub(crate) host: String,
    pub(crate) max_output_tokens: Option<u64>,
    pub(crate) compatible_tools: bool,
    pub(crate) served: Box<Served>,
    pub(crate) adaptations: Adaptations,
}

#[async_trait]
impl Provider for HttpProvider {
    fn info(&self) -> &ModelInfo {
        self.endpoint.info()
    }

    fn ready(&self) -> Result<(), SetupError> {
        self.endpoint.ready()
    }

    fn prepare(&self, request: &Request<'_>) -> Result<Prepared, Skip> {
        let ModelInfo { provider, model, set, .. } = self.info();
        let served = self.served(request);
        let target = Target {
            api: self.endpoint.api(),
            model,
            host: &self.host,
            same_provider: served == Some(true),
            set,
            max_output_tokens: self.max_output_tokens,
        };
        // The dialect's reasons come first, since `compatible_tools` would not cure them.
        let prepared = target.prepare(request)?;
        let captured_here = request.call.is_some_and(|call| call.dialect.api() == self.info().api);
        let foreign = captured_here && served == Some(false) && !self.compatible_tools;
        if foreign && request.prompt.uses_tools() {
            return Err(Skip::new(format!(
                "it calls tools, and another provider served it; if `{provider}` takes such \
                 requests as they are, set `compatible_tools = true` in [providers.{provider}]"
            )));
        }
        Ok(prepared)
    }

    fn served(&self, request: &Request<'_>) -> Option<bool> {
        request.call.and_then(|_| (self.served)(request))
    }

    async fn send(&self, request: &Prepared) -> Result<Reply, ProviderError> {
        self.send_adapting(request).await.map_err(|error| error.without_echo(&request.prompt))
    }
}

impl HttpProvider {
    async fn send_adapting(&self, request: &Prepared) -> Result<Reply, ProviderError> {
        let mut changes = self.adaptations.changes(&request.body);
        let mut adapted = 0;
        loop {
            let body = || match changes.as_slice() {
                [] => Ok(request.body.clone()),
                changes => dialect::edit(&request.body, None, &BTreeMap::new(), changes)
                    .map_err(|error| ProviderError::new(Fault::Rejected, error.to_string())),
            };
            let complaint = match self.exchange(body()?, request).await? {
                Ok(mut reply) => {
                    reply.changes = changes;
                    return Ok(reply);
                }
                Err(complaint) => complaint,
            };
            let mut error = self.endpoint.refused(&complaint);
            if complaint.cause() != Cause::Refused || adapted == MOST_ADAPTATIONS {
                return Err(error);
            }
            let (api, model) = (self.endpoint.api(), self.info());
            if let Some(parameter) = self.adaptations.learn(&complaint, &body()?, api, model) {
                let fix = format!("change `{parameter}` in [variants.{}]", model.name);
                error.message = format!("{error} ({fix})");
                return Err(error);
            }
            // Another request may have taught the same lesson meanwhile, which does as well.
            let needed = self.adaptations.changes(&request.body);
            if needed == changes {
                return Err(error);
            }
            changes = needed;
            adapted += 1;
        }
    }

    /// One request and its response: a reply, or the provider's complaint.
    async fn exchange(
        &self,
        body: String,
        request: &Prepared,
    ) -> Result<Result<Reply, Complaint>, ProviderError> {
        let endpoint = &self.endpoint;
        let asked = Stopwatch::default();
        let post = endpoint.request(asked.started_by(body), &request.headers, request.stream)?;
        let mut response = post.send().await.map_err(|error| endpoint.broken(error))?;
        if !response.status().is_success() {
            // The status stands even if the body is lost.
            let received = receive(&mut response, MOST_ERROR_BYTES, None).await;
            let text = received.map(|received| received.text).unwrap_or_default();
            return Ok(Err(Complaint::read(response.status(), response.headers(), &text)));
        }
        let stream = request.stream.then_some((endpoint.api(), &asked));
        let received = receive(&mut response, MOST_REPLY_BYTES, stream).await;
        let received = received.map_err(|error| endpoint.broken(error))?;
        let latency = asked.elapsed();
        // Replies come in bursts, and the others must be timed before work on this one begins.
        tokio::task::yield_now().await;
        if !received.whole {
            let what = format!("sent a reply over the limit of {} MB", MOST_REPLY_BYTES >> 20);
            return Err(endpoint.error(Fault::Outage, &what, "", ""));
        }
        let mut reply = endpoint.api().dialect().read(&received.text).map_err(|error| {
            let (what, quote) = match error {
                DialectError::Failure(words) => ("failed after taking the request", words),
                error => ("sent a reply that cannot be read", error.to_string()),
            };
            endpoint.error(Fault::Outage, what, &quote, "")
        })?;
        reply.latency_ms = Some(latency.as_secs_f64() * 1000.0);
        reply.first_token_ms = received.first_token.map(|time| time.as_secs_f64() * 1000.0);
        let arguments = reply.output.tool_calls.iter_mut().map(|call| &mut call.arguments);
        for text in arguments.chain(&mut reply.id).chain([&mut reply.output.text]) {
            endpoint.secrets.scrub_answer(text);
        }
        Ok(Ok(reply))
    }
}
