//! Reading the settings of a grader spec. `kind:text` and `{ kind = "text" }` are the same spec.

use serde::{Deserialize, de::DeserializeOwned};
use serde_json::Value;
use valite_core::{SetupError, grader::GraderSpec};

/// What follows the kind: nothing, text, or any value from a table.
#[derive(Debug)]
pub(crate) struct Settings(pub(crate) Value);

/// Splits a spec into its kind and its settings.
pub(crate) fn split(spec: &Value) -> Result<(&str, Settings), SetupError> {
    let mut entries = spec.as_object().into_iter().flatten();
    match (spec.as_str(), entries.next(), entries.next()) {
        (Some(text), ..) => Ok(match text.split_once(':') {
            Some((kind, settings)) => (kind.trim(), Settings(settings.into())),
            None => (text.trim(), Settings(Value::Null)),
        }),
        (_, Some((kind, Value::Bool(true))), None) => Ok((kind, Settings(Value::Null))),
        (_, Some((kind, settings)), None) => Ok((kind, Settings(settings.clone()))),
        _ => Err(SetupError::new(
            "a grader is text or a table with one key; join several with `{ all = [...] }`",
        )),
    }
}

impl Settings {
    pub(crate) fn none(&self) -> Result<(), SetupError> {
        if self.0.is_null() { Ok(()) } else { Err(SetupError::new("it takes no settings")) }
    }

    pub(crate) fn text(&self) -> Result<String, SetupError> {
        match &self.0 {
            Value::String(text) => Ok(text.clone()),
            Value::Number(_) | Value::Bool(_) => Ok(self.0.to_string()),
            Value::Null => Err(SetupError::new("it needs a value after a colon")),
            other => Err(SetupError::new(format!("it needs text, not {other}"))),
        }
    }

    /// A list, or one text.
    pub(crate) fn texts(self) -> Result<Vec<String>, SetupError> {
        match self.0 {
            Value::Array(items) => items.into_iter().map(|item| Self(item).text()).collect(),
            _ => Ok(vec![self.text()?.trim().to_owned()]),
        }
    }

    /// A list, or text with commas between the entries.
    pub(crate) fn list(self) -> Result<Vec<String>, SetupError> {
        let Some(text) = self.0.as_str() else { return self.texts() };
        let entries = text.split(',').map(str::trim).filter(|entry| !entry.is_empty());
        Ok(entries.map(str::to_owned).collect())
    }

    pub(crate) fn number<T: std::str::FromStr>(&self, what: &str) -> Result<T, SetupError> {
        let text = self.text()?;
        text.trim().parse().map_err(|_| SetupError::new(format!("`{text}` is not {what}")))
    }

    /// A table; or else whatever `short` makes of the settings.
    pub(crate) fn table_or<T: DeserializeOwned>(
        self,
        short: impl FnOnce(Self) -> Result<T, SetupError>,
    ) -> Result<T, SetupError> {
        if self.0.is_object() { self.read() } else { short(self) }
    }

    pub(crate) fn read<T: DeserializeOwned>(self) -> Result<T, SetupError> {
        serde_json::from_value(self.0).map_err(SetupError::new)
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "a table with `run` and `timeout_s`")]
pub(crate) struct CommandSpec {
    pub(crate) run: String,
    pub(crate) timeout_s: Option<f64>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "a table with `path` and `check`")]
pub(crate) struct FieldSpec {
    pub(crate) path: String,
    pub(crate) check: GraderSpec,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "a table with `tool`, `check` and perhaps `path`")]
pub(crate) struct ArgumentsSpec {
    pub(crate) tool: String,
    pub(crate) path: Option<String>,
    pub(crate) check: GraderSpec,
}
