//! What the tests share.

use serde_json::Value;

pub(crate) fn shared_file(name: &str) -> String {
    let folder = concat!(env!("CARGO_MANIFEST_DIR"), "/../../shared/data/stats");
    std::fs::read_to_string(format!("{folder}/{name}")).unwrap()
}

/// Reads a field of a JSON object as whatever type the caller needs.
pub(crate) fn field<T: serde::de::DeserializeOwned>(object: &Value, name: &str) -> T {
    T::deserialize(object.get(name).unwrap_or_else(|| panic!("no {name} in {object}"))).unwrap()
}

/// Equal to nine places, or nine digits above 1.
pub(crate) fn close(one: f64, other: f64) -> bool {
    (one - other).abs() <= 1e-9 * other.abs().max(1.0)
}

#[track_caller]
pub(crate) fn assert_field(actual: f64, case: &Value, name: &str) {
    assert!(close(actual, field(case, name)), "{name} is {actual} in {case}");
}
