//! The log formats, and how each is recognised.

pub(super) mod batch;
mod bedrock;
mod cells;
pub(super) mod csv;
mod fine_tuning;
mod har;
mod litellm;
pub(super) mod native;

use serde_json::Value;
use valite_core::Call;

use super::{
    fields::Fields,
    traces::{self, Piece, langfuse},
};

const WRAPPED: &str = "message|@message";

/// What a record turned out to be.
#[expect(clippy::large_enum_variant, reason = "calls are the hot path, and are passed on at once")]
pub(super) enum Record {
    Call(Call),
    /// Spans, events or observations, which make calls once their whole trace is read.
    Trace(Vec<Piece>),
    /// A request or a result of a batch.
    Batch(Value),
    /// Something in a known format that is no call, such as an embedding.
    Other,
}

impl From<Option<Call>> for Record {
    fn from(call: Option<Call>) -> Self {
        call.map_or(Self::Other, Self::Call)
    }
}

/// Reads a record, or gives `None` if it is in no known format.
///
/// `resource` is the OTLP resource that the record is under.
pub(super) fn read(record: Value, resource: &Value) -> Option<Result<Record, String>> {
    let has = |name: &str| record.get(name).is_some();
    let trace = |pieces: Result<Vec<Piece>, String>| pieces.map(Record::Trace);
    Some(if has("request") && has("startedDateTime") {
        har::call(&record).map(Record::from)
    } else if record.is("schemaType", "ModelInvocationLog") {
        bedrock::call(&record).map(Record::from)
    } else if has("call_type") && (has("response_cost") || has("model_parameters") || has("spend"))
    {
        litellm::call(&record).map(Record::from)
    } else if has("custom_id")
        && ["body", "response", "error", "params", "result"].into_iter().any(has)
    {
        Ok(Record::Batch(record))
    } else if has("traceID") && has("spans") {
        trace(traces::jaeger(&record))
    } else if has("spanId") || !resource.is_null() {
        trace(traces::otlp(&record, resource))
    } else if langfuse::recognises(&record) {
        trace(langfuse::pieces(record))
    } else if record["messages"].is_array() && !has("response") {
        fine_tuning::call(record).map(Record::Call)
    } else {
        // CloudWatch and other log shippers wrap each record in a string.
        let wrapped = record.json(WRAPPED);
        return (wrapped.is_object() && !wrapped.has(WRAPPED)).then(|| read(wrapped, resource))?;
    })
}
