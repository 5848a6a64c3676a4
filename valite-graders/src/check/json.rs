use serde_json::Value;
use valite_core::{
    SetupError,
    compliance::{CompiledSchema, check_json},
};

use super::{Check, ensure, filled};
use crate::{answer::documents, path::FieldPath};

impl Check {
    /// The answer is JSON with nothing around it; or, if it calls tools, their arguments are.
    pub fn json_valid() -> Self {
        Self::new("json_valid", "", |case| Ok(documents(case.output).map(drop)?)).format_only()
    }

    /// As [`Check::json_valid`], and the JSON fits `schema`.
    pub fn schema(schema: Value) -> Result<Self, SetupError> {
        let settings = schema.to_string();
        let schema = CompiledSchema::new(schema).map_err(SetupError::new)?;
        let check = Self::new("schema", &settings, move |case| {
            if case.output.tool_calls.is_empty() {
                check_json(&case.output.text, Some(&schema)).map_err(|why| why.to_string())?;
                return Ok(());
            }
            Ok(documents(case.output)?.iter().try_for_each(|arguments| schema.fit(arguments))?)
        });
        Ok(check.format_only())
    }

    /// Each of these paths holds a value other than null.
    pub fn required_fields(
        paths: impl IntoIterator<Item = impl Into<String>>,
    ) -> Result<Self, SetupError> {
        Self::fields("required_fields", &filled(paths)?, |path, found| {
            found
                .iter()
                .all(|value| value.is_null())
                .then(|| format!("`{path}` is missing or null"))
        })
    }

    /// None of these paths is present.
    pub fn forbidden_fields(
        paths: impl IntoIterator<Item = impl Into<String>>,
    ) -> Result<Self, SetupError> {
        Self::fields("forbidden_fields", &filled(paths)?, |path, found| {
            (!found.is_empty()).then(|| format!("`{path}` is forbidden"))
        })
    }

    fn fields(
        name: &'static str,
        written: &[String],
        fault: fn(&FieldPath, &[&Value]) -> Option<String>,
    ) -> Result<Self, SetupError> {
        let paths: Vec<_> =
            written.iter().map(|path| FieldPath::new(path)).collect::<Result<_, _>>()?;
        let check = Self::new(name, &format!("{written:?}"), move |case| {
            let documents = documents(case.output)?;
            let faults: Vec<_> =
                paths.iter().filter_map(|path| fault(path, &path.find(&documents))).collect();
            ensure(faults.is_empty(), || faults.join("; "))
        });
        Ok(check.format_only())
    }
}
