//! valite's own captures. This is the hot path, so a record is parsed once and borrowed from.

use std::borrow::Cow;

use serde::{Deserialize, de::IgnoredAny};
use serde_json::{Value, value::RawValue};
use valite_core::{Call, Money, time::parse_time};

use crate::{
    dialect::Api,
    import::{
        exchange::{Exchange, fail},
        secrets,
    },
};

type Field<'a> = Option<&'a RawValue>;

#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
pub(in crate::import) struct Capture<'a> {
    request: Field<'a>,
    response: Field<'a>,
    id: Field<'a>,
    callsite: Field<'a>,
    api: Field<'a>,
    url: Field<'a>,
    status: Field<'a>,
    error: Field<'a>,
    time: Field<'a>,
    latency_ms: Field<'a>,
    tenant: Field<'a>,
    conversation: Field<'a>,
    /// To pass these over would let a call escape its tenant's policy, or count as independent.
    #[serde(alias = "tenantId", alias = "TenantId", alias = "Tenant", alias = "TENANT")]
    tenant_id: Field<'a>,
    #[serde(alias = "conversationId", alias = "ConversationId", alias = "Conversation")]
    conversation_id: Field<'a>,
    prompt_version: Field<'a>,
    flags: Field<'a>,
    cache_hit: Field<'a>,
    retried: Field<'a>,
    headers: Option<Value>,
    /// HAR entries have a `request` too.
    #[serde(rename = "startedDateTime")]
    har: Option<IgnoredAny>,
}

impl<'a> Capture<'a> {
    /// The capture in `json`, or `None` if it is a record of another kind.
    pub(in crate::import) fn parse(json: &'a str) -> serde_json::Result<Option<Self>> {
        let capture = serde_json::from_str::<Self>(json)?;
        Ok((capture.request.is_some() && capture.har.is_none()).then_some(capture))
    }

    /// The call, or `None` for an embedding or the like.
    pub(in crate::import) fn call(&self) -> Result<Option<Call>, String> {
        let request = body(self.request).filter(|body| body.trim_start().starts_with('{'));
        let request = request.ok_or("`request` is not a JSON object")?;
        let (url, response) = (text("url", self.url)?, body(self.response));
        let mut exchange = Exchange {
            api: None,
            url: url.as_deref(),
            status: self.status()?,
            request: &request,
            response: response.as_deref(),
        };
        if exchange.is_other() {
            return Ok(None);
        }
        exchange.api = text("api", self.api)?.as_deref().map(api).transpose()?;
        let mut call = match exchange.call() {
            Some(call) if call.reply.is_some() => call,
            _ if exchange.is_embedding() => return Ok(None),
            call => call.ok_or("the request is in no known API; name it in `api`")?,
        };

        let label = |name, field| text(name, field).map(|text| text.map(Cow::into_owned));
        call.id = label("id", self.id)?;
        call.callsite = label("callsite", self.callsite)?;
        call.tenant = label("tenant", self.tenant)?.or(label("tenant_id", self.tenant_id)?);
        call.conversation = label("conversation", self.conversation.or(self.conversation_id))?;
        call.prompt_version = label("prompt_version", self.prompt_version)?;
        let time = text("time", self.time)?.map(|time| parse_time(&time));
        call.time = time.transpose().map_err(|error| format!("`time`: {error}"))?;
        call.headers = self.headers.as_ref().map(secrets::kept_headers).unwrap_or_default();
        call.flags = self.flags()?;
        if call.flags.iter().any(|flag| flag == "cache_hit") {
            call.logged_cost = Some(Money::ZERO);
        }
        let latency_ms = number("latency_ms", self.latency_ms)?;
        match (&mut call.reply, text("error", self.error)) {
            (Some(reply), _) => reply.latency_ms = latency_ms,
            (None, Ok(Some(error))) if call.error.is_none() => fail(&mut call, &error),
            _ => {}
        }
        Ok(Some(call))
    }

    fn status(&self) -> Result<Option<u64>, String> {
        let status = text("status", self.status)?;
        let status = status.map(|status| status.trim_end_matches(".0").parse());
        status.transpose().map_err(|_| "`status` is not an HTTP status code".into())
    }

    fn flags(&self) -> Result<Vec<String>, String> {
        let mut flags: Vec<String> = match self.flags.map(|raw| serde_json::from_str(raw.get())) {
            Some(Ok(flags)) => flags,
            _ => text("flags", self.flags)?.map(Cow::into_owned).into_iter().collect(),
        };
        for (name, field) in [("cache_hit", self.cache_hit), ("retried", self.retried)] {
            let set = field.is_some_and(|raw| {
                let value = raw.get().trim_matches('"');
                ["true", "yes", "1"].iter().any(|yes| yes.eq_ignore_ascii_case(value))
            });
            if set && !flags.iter().any(|flag| flag == name) {
                flags.push(name.into());
            }
        }
        Ok(flags)
    }
}

fn api(name: &str) -> Result<Api, &'static str> {
    let api = name.parse().or_else(|_| name.to_ascii_lowercase().parse());
    api.map_err(|_| "`api` is not openai_chat, openai_responses, anthropic, gemini or bedrock")
}

/// A body, whether it was logged as JSON or as a string that holds it.
fn body(field: Field<'_>) -> Option<Cow<'_, str>> {
    let mut body = Cow::Borrowed(field?.get());
    while body.starts_with('"') {
        let Ok(inner) = serde_json::from_str::<String>(&body) else { break };
        body = inner.into();
    }
    (!body.trim().is_empty()).then_some(body)
}

/// A string or a number, as text. A blank one is absent.
fn text<'a>(name: &str, field: Field<'a>) -> Result<Option<Cow<'a, str>>, String> {
    let Some(raw) = field.map(RawValue::get) else { return Ok(None) };
    let unreadable = || format!("`{name}` is neither text nor a number");
    let text = match raw.as_bytes().first() {
        Some(b'"') if !raw.contains('\\') => raw.trim_matches('"').trim().into(),
        Some(b'"') => {
            serde_json::from_str::<String>(raw).map_err(|_| unreadable())?.trim().to_owned().into()
        }
        // Data frames write a column of whole numbers with gaps as floats.
        Some(b'-' | b'0'..=b'9') => Cow::Borrowed(raw.strip_suffix(".0").unwrap_or(raw)),
        _ => return Err(unreadable()),
    };
    Ok((!text.is_empty()).then_some(text))
}

fn number(name: &str, field: Field<'_>) -> Result<Option<f64>, String> {
    let parse = |text: Cow<'_, str>| {
        let number = text.parse::<f64>().ok().filter(|number| number.is_finite() && *number >= 0.0);
        number.ok_or_else(|| format!("`{name}` is not a number from 0 up"))
    };
    text(name, field)?.map(parse).transpose()
}
