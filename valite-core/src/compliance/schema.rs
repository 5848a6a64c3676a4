use jsonschema::{Draft, Validator};
use serde_json::Value;

use super::openapi;

/// A value is quoted in a message only up to about this many bytes.
const LONGEST_QUOTE: usize = 80;

/// A JSON Schema that is ready to check values. It never fetches a `$ref`.
#[derive(Debug)]
pub struct CompiledSchema(Validator);

impl CompiledSchema {
    /// Compiles a schema of any draft, or in the OpenAPI style.
    pub fn new(mut schema: Value) -> Result<Self, UnusableSchema> {
        let stated = schema.get("$schema").map(|_| Draft::default().detect(&schema));
        let stated = stated.filter(|draft| *draft != Draft::Unknown);
        if let (None, Some(keywords)) = (stated, schema.as_object_mut()) {
            keywords.remove("$schema");
        }
        openapi::standardise(&mut schema, stated.unwrap_or_default());
        // Typed parsers reject "next Tuesday" as a date, so `format` is enforced in every draft.
        let options = jsonschema::options().offline().should_validate_formats(true);
        options.build(&schema).map(Self).map_err(|error| UnusableSchema(describe(&error)))
    }

    /// Compiles the text of a schema.
    pub fn parse(text: &str) -> Result<Self, UnusableSchema> {
        serde_json::from_str(text)
            .map_err(|error| UnusableSchema(format!("it is not JSON: {error}")))
            .and_then(Self::new)
    }

    /// Says where and how `value` first fails to fit.
    pub fn fit(&self, value: &Value) -> Result<(), String> {
        if self.0.is_valid(value) {
            return Ok(());
        }
        self.0.validate(value).map_err(|error| describe(&error))
    }
}

fn describe(error: &jsonschema::ValidationError<'_>) -> String {
    let what = if error.instance().to_string().len() > LONGEST_QUOTE {
        error.masked_with("the value").to_string()
    } else {
        error.to_string()
    };
    match error.instance_path().as_str() {
        "" => what,
        path => format!("at {path}, {what}"),
    }
}

/// A schema that no answer can be checked against.
#[derive(Clone, Debug, Eq, PartialEq, thiserror::Error)]
#[error("the schema cannot be used: {0}")]
pub struct UnusableSchema(String);
