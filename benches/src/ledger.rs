//! A long ledger, made quickly from a short one.

use serde_json::Value;
use valite_core::{Digest, Store, store::Record};

use crate::Failure;

/// Repeats a ledger's promotion and its rollback, chained afresh, until it has `length` records.
pub async fn lengthen(store: &dyn Store, length: usize) -> Result<(), Failure> {
    let pair: [Record; 2] = (store.history("ledger", "routes", 0, 3).await?.try_into())
        .map_err(|_| "the ledger must hold one promotion and its rollback")?;
    let read = |record: &Record| serde_json::from_str::<Value>(&record.body);
    let mut sealed = [read(&pair[0])?, read(&pair[1])?];
    let mut head = sealed[1]["hash"].take();
    for place in 2..length {
        let (version, entry) = (place as u64 + 1, &mut sealed[place % 2]["entry"]);
        entry["sequence"] = version.into();
        entry["previous"] = head;
        entry["promotion"] = format!("{:012x}", place / 2).into();
        let entry = entry.to_string();
        head = Digest::of(&entry).to_string().into();
        let body = format!(r#"{{"hash":{head},"signature":null,"entry":{entry}}}"#);
        store.append(&Record { version, body, ..pair[0].clone() }).await?;
    }
    Ok(())
}
