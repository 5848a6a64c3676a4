//! The store's types as rows, and back.

use valite_core::{
    Decimal, Digest, Money, Timestamp,
    store::{Document, Entry, Owner, Record, StoreError},
};

use super::statement::Value;

pub(super) const ENTRY: &str = "bucket, key, call, run, cost, tenant, captured, body";
pub(super) const RECORD: &str = "kind, name, version, body";
pub(super) const DOCUMENT: &str = "collection, key, tenant, captured, body";

/// The columns of [`ENTRY`] after the bucket.
pub(super) type EntryRow =
    (Vec<u8>, Vec<u8>, String, Option<String>, Option<Vec<u8>>, Option<i64>, String);
pub(super) type RecordRow = (String, String, i64, String);
/// The position, and the columns of [`DOCUMENT`] after the collection.
pub(super) type DocumentRow = (i64, Vec<u8>, Option<Vec<u8>>, Option<i64>, Option<String>);

pub(super) fn bucket(call: &Digest) -> i64 {
    call.0.first_chunk().copied().map_or(0, i32::from_be_bytes).into()
}

pub(super) fn of_entry(entry: &Entry) -> [Value<'_>; 8] {
    let [tenant, captured] = of_owner(&entry.owner);
    [
        bucket(&entry.call).into(),
        entry.key.0[..].into(),
        entry.call.0[..].into(),
        entry.run.as_str().into(),
        Value::Text(entry.cost.map(|cost| cost.dollars().to_string().into())),
        tenant,
        captured,
        entry.body.as_str().into(),
    ]
}

pub(super) fn of_record(record: &Record) -> Result<[Value<'_>; 4], StoreError> {
    let Record { kind, name, version, body } = record;
    let version = i64::try_from(*version)
        .map_err(|_| StoreError::Unavailable(format!("version {version} is too high to store")))?;
    Ok([kind.as_str().into(), name.as_str().into(), version.into(), body.as_str().into()])
}

pub(super) fn of_document<'a>(collection: &'a str, document: &'a Document) -> [Value<'a>; 5] {
    let [tenant, captured] = of_owner(&document.owner);
    let body = Value::Text(document.body.as_deref().map(Into::into));
    [collection.into(), document.key.0[..].into(), tenant, captured, body]
}

fn of_owner(owner: &Owner) -> [Value<'_>; 2] {
    [
        Value::Bytes(owner.tenant.as_deref().map(str::as_bytes)),
        Value::Integer(owner.time.map(Timestamp::as_second)),
    ]
}

pub(super) fn entry(row: EntryRow) -> Result<Entry, StoreError> {
    let (key, call, run, cost, tenant, captured, body) = row;
    let cost = cost.as_deref().map(money).transpose()?;
    Ok(Entry {
        key: digest(key)?,
        call: digest(call)?,
        run,
        cost,
        owner: owner(tenant, captured)?,
        body,
    })
}

pub(super) fn record((kind, name, version, body): RecordRow) -> Record {
    Record { kind, name, version: version.cast_unsigned(), body }
}

pub(super) fn document(row: DocumentRow) -> Result<(u64, Document), StoreError> {
    let (position, key, tenant, captured, body) = row;
    let document = Document { key: digest(key)?, owner: owner(tenant, captured)?, body };
    Ok((position.cast_unsigned(), document))
}

pub(super) fn money(text: &str) -> Result<Money, StoreError> {
    Decimal::from_str_exact(text).map(Money::usd).map_err(|_| damaged("cost"))
}

pub(super) fn tenant(bytes: Vec<u8>) -> Result<String, StoreError> {
    String::from_utf8(bytes).map_err(|_| damaged("tenant"))
}

pub(super) fn owner(name: Option<Vec<u8>>, captured: Option<i64>) -> Result<Owner, StoreError> {
    let time = captured.map(Timestamp::from_second).transpose().map_err(|_| damaged("time"))?;
    Ok(Owner { tenant: name.map(tenant).transpose()?, time })
}

pub(super) fn digest(bytes: Vec<u8>) -> Result<Digest, StoreError> {
    bytes.try_into().map(Digest).map_err(|_| damaged("hash"))
}

fn damaged(what: &str) -> StoreError {
    StoreError::Unreadable(format!("a stored {what} is damaged; restore the state from a backup"))
}
