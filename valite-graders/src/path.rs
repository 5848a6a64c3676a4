use std::fmt;

use serde_json::Value;
use serde_json_path::JsonPath;
use valite_core::SetupError;

/// A place in a JSON answer: a JSON path, or field names with dots between them.
#[derive(Clone, Debug)]
pub(crate) struct FieldPath {
    written: String,
    query: JsonPath,
}

impl FieldPath {
    pub(crate) fn new(written: &str) -> Result<Self, SetupError> {
        let written = written.trim();
        let query = if written.starts_with('$') {
            written.to_owned()
        } else {
            written.split('.').fold("$".to_owned(), |query, step| {
                let (name, indexes) = step.split_at(step.find('[').unwrap_or(step.len()));
                format!("{query}[{}]{indexes}", Value::from(name))
            })
        };
        let query = JsonPath::parse(&query)
            .map_err(|why| SetupError::new(format!("`{written}` is not a JSON path: {why}")))?;
        Ok(Self { written: written.to_owned(), query })
    }

    pub(crate) fn find<'a>(&self, documents: &'a [Value]) -> Vec<&'a Value> {
        documents.iter().flat_map(|document| self.query.query(document)).collect()
    }
}

impl fmt::Display for FieldPath {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.written)
    }
}
