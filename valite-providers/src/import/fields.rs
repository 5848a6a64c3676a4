//! Looks up fields in logs that spell, type and encode them in many ways.

use std::borrow::Cow;

use serde_json::Value;
use valite_core::{Money, Timestamp, time::parse_time};

/// Names under which applications attach a tenant. None of them is an end user.
const TENANT: &str = "tenant|tenant_id|tenantId|tenant.id|team_id|teamId|team.id|team|\
    organization_id|organizationId|org_id|orgId";

/// Each method takes alternative `names`, such as `usage/input|inputUsage`, and reads the first
/// that is set. `/` leads into an object, or into a list by position.
pub(super) trait Fields {
    /// The field, or null. Blanks and Python's `None` count as unset.
    fn pick(&self, names: &str) -> &Value;

    /// The field, with any JSON that it holds as a string decoded.
    fn json(&self, names: &str) -> Value {
        decoded(self.pick(names)).into_owned()
    }

    /// The field as the text of an HTTP body.
    fn body(&self, names: &str) -> Option<String> {
        Some(decoded(self.pick(names))).filter(|body| is_set(body)).map(|body| as_text(&body))
    }

    fn text(&self, names: &str) -> Option<String> {
        match self.pick(names) {
            Value::String(text) => Some(text.trim().to_owned()),
            Value::Number(number) => Some(number.to_string()),
            _ => None,
        }
    }

    fn is(&self, names: &str, word: &str) -> bool {
        match self.pick(names) {
            Value::String(text) => text.trim().eq_ignore_ascii_case(word),
            Value::Bool(flag) => word.parse() == Ok(*flag),
            _ => false,
        }
    }

    fn has(&self, names: &str) -> bool {
        !self.pick(names).is_null()
    }

    fn number(&self, names: &str) -> Option<f64> {
        self.text(names)?.parse().ok().filter(|number: &f64| number.is_finite())
    }

    fn count(&self, names: &str) -> Option<u64> {
        self.text(names)?.trim_end_matches(".0").parse().ok()
    }

    /// A cost. Logging tools write 0 for a model whose price they do not know.
    fn cost(&self, names: &str) -> Option<Money> {
        Money::from_f64(self.number(names).filter(|cost| *cost > 0.0)?)
    }

    fn time(&self, names: &str) -> Result<Option<Timestamp>, String> {
        let read = || parse_time(&as_text(self.pick(names)));
        let name = names.split('|').next().unwrap_or_default();
        self.has(names).then(read).transpose().map_err(|error| format!("`{name}`: {error}"))
    }

    /// The tenant among an application's own labels.
    fn tenant(&self) -> Result<Option<String>, String> {
        match self.text(TENANT) {
            None if self.has(TENANT) => Err("the tenant is neither text nor a number".into()),
            tenant => Ok(tenant),
        }
    }
}

impl Fields for Value {
    fn pick(&self, names: &str) -> &Value {
        let at = |path: &str| {
            path.split('/').fold(self, |value, step| match value {
                Value::Array(_) => step.parse::<usize>().map_or(&Value::Null, |at| &value[at]),
                _ => &value[step],
            })
        };
        names.split('|').map(at).find(|value| is_set(value)).unwrap_or(&Value::Null)
    }
}

pub(super) fn is_set(value: &Value) -> bool {
    match value {
        Value::Null => false,
        Value::String(text) => !matches!(text.trim(), "" | "None" | "null" | "[]" | "{}"),
        Value::Array(items) => !items.is_empty(),
        Value::Object(fields) => !fields.is_empty(),
        _ => true,
    }
}

/// The value, or the JSON that it holds as a string, however many times over.
pub(super) fn decoded(value: &Value) -> Cow<'_, Value> {
    let mut value = Cow::Borrowed(value);
    while let Some(text) = value.as_str()
        && text.trim_start().starts_with(['{', '[', '"'])
        && let Ok(inner) = serde_json::from_str(text)
    {
        value = Cow::Owned(inner);
    }
    value
}

/// A string as it is, null as nothing, and anything else as JSON.
pub(super) fn as_text(value: &Value) -> String {
    match value {
        Value::String(text) => text.clone(),
        Value::Null => String::new(),
        _ => value.to_string(),
    }
}

/// The items of a list. Anything else but null is a list of one.
pub(super) fn items(value: &Value) -> &[Value] {
    match value {
        Value::Array(items) => items,
        Value::Null => &[],
        _ => std::slice::from_ref(value),
    }
}

/// The fields whose names begin with `prefix`, without it.
pub(super) fn under(fields: &Value, prefix: &str) -> Value {
    let fields = fields.as_object().into_iter().flatten();
    fields.filter_map(|(name, value)| Some((name.strip_prefix(prefix)?, value.clone()))).collect()
}

pub(super) fn milliseconds(start: Option<Timestamp>, end: Option<Timestamp>) -> Option<f64> {
    Some(end?.duration_since(start?).as_millis_f64()).filter(|elapsed| *elapsed >= 0.0)
}
