//! Agreement with the captured answer. JSON is compared by value, and tool calls in any order.

use serde_json::Value;
use valite_core::{Output, SetupError, ToolCall};

use super::{Check, Miss, ensure, reference};
use crate::{
    answer::{arguments, documents, quoted},
    path::FieldPath,
};

impl Check {
    /// The text and the tool calls are those of the reference.
    pub fn agrees() -> Self {
        Self::new("agrees", "", |case| {
            let reference = reference(case)?;
            let (ours, theirs) = (case.output.text.trim(), reference.text.trim());
            ensure(same_text(ours, theirs), || differs(ours, theirs))?;
            same_calls(case.output, reference)
        })
    }

    /// The values at `path` are those of the reference.
    pub fn agrees_at(path: &str) -> Result<Self, SetupError> {
        let field = FieldPath::new(path)?;
        Ok(Self::new("agrees", path, move |case| {
            let theirs = documents(reference(case)?).unwrap_or_default();
            let ours = documents(case.output)?;
            let (ours, theirs) = (field.find(&ours), field.find(&theirs));
            // Two absences do not agree, or a mistyped path would pass every answer.
            ensure(!ours.is_empty(), || format!("`{field}` is missing"))?;
            let agree = ours.len() == theirs.len()
                && ours.iter().zip(&theirs).all(|(ours, theirs)| same_json(ours, theirs));
            ensure(agree, || format!("at `{field}`, {}", differs(&listed(&ours), &listed(&theirs))))
        }))
    }

    /// The same tools are called as in the reference, with the same arguments.
    pub fn agrees_on_tools() -> Self {
        Self::new("agrees", "tools", |case| same_calls(case.output, reference(case)?))
    }

    /// The same tools are called as in the reference, with any arguments.
    pub fn agrees_on_tool_names() -> Self {
        Self::new("agrees", "tool_names", |case| same_tools(case.output, reference(case)?))
    }
}

fn differs(ours: &str, theirs: &str) -> String {
    format!("{} differs from the reference's {}", quoted(ours), quoted(theirs))
}

fn listed(values: &[&Value]) -> String {
    let shown = |value: &&Value| value.as_str().map_or_else(|| value.to_string(), str::to_owned);
    values.iter().map(shown).collect::<Vec<_>>().join(", ")
}

fn same_tools(ours: &Output, theirs: &Output) -> Result<(), Miss> {
    let [ours, theirs] = [ours, theirs].map(|output| {
        let mut names: Vec<_> = output.tool_calls.iter().map(|call| call.name.as_str()).collect();
        names.sort_unstable();
        names
    });
    ensure(ours == theirs, || format!("it calls {ours:?}, and the reference {theirs:?}"))
}

fn same_calls(ours: &Output, theirs: &Output) -> Result<(), Miss> {
    same_tools(ours, theirs)?;
    let mut unmatched: Vec<_> = theirs.tool_calls.iter().collect();
    for call in &ours.tool_calls {
        let twin = unmatched.iter().position(|other| same_call(call, other)).ok_or_else(|| {
            format!("the reference does not call `{}` with {}", call.name, quoted(&call.arguments))
        })?;
        unmatched.swap_remove(twin);
    }
    Ok(())
}

fn same_call(a: &ToolCall, b: &ToolCall) -> bool {
    a == b
        || a.name == b.name
            && matches!((arguments(a), arguments(b)), (Ok(a), Ok(b)) if same_json(&a, &b))
}

fn same_text(a: &str, b: &str) -> bool {
    a == b || matches!([a, b].map(serde_json::from_str), [Ok(a), Ok(b)] if same_json(&a, &b))
}

/// As `==`, except that 1 and 1.0 are one number.
fn same_json(a: &Value, b: &Value) -> bool {
    match (a, b) {
        (Value::Number(a), Value::Number(b)) if a.is_f64() != b.is_f64() => {
            a.as_f64() == b.as_f64()
        }
        (Value::Array(a), Value::Array(b)) => {
            a.len() == b.len() && a.iter().zip(b).all(|(a, b)| same_json(a, b))
        }
        (Value::Object(a), Value::Object(b)) => {
            a.len() == b.len()
                && a.iter().all(|(key, a)| b.get(key).is_some_and(|b| same_json(a, b)))
        }
        _ => a == b,
    }
}
