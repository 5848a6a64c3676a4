use regex::Regex;
use serde::Deserialize;
use valite_core::{Output, SetupError};

use super::{Check, Miss, ensure, pattern, reference};
use crate::answer::{quoted, whole};

/// A sign, perhaps a currency, then digits that commas may group in threes.
const NUMBER: &str = r"(?:\B[-−]\p{Sc}?)?(?:(?:[0-9]{1,3}(?:,[0-9]{3})+\b|[0-9]+)(?:\.[0-9]+)?|\B\.[0-9]+)(?:[eE][-+]?[0-9]+)?";

/// What [`Check::number`] expects. With no `value`, `min` or `max`, it is the reference's number.
#[derive(Clone, Copy, Debug, Default, Deserialize, PartialEq)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct NumberRule {
    /// The right number.
    pub value: Option<f64>,
    /// How far off the answer may be.
    pub tolerance: f64,
    /// How far off it may be as a share of the right number, if that is further.
    pub relative: f64,
    /// The least number allowed.
    pub min: Option<f64>,
    /// The greatest number allowed.
    pub max: Option<f64>,
}

impl Check {
    /// The answer holds exactly one number, which keeps to `rule`.
    pub fn number(rule: NumberRule) -> Result<Self, SetupError> {
        let (min, max) = (rule.min.unwrap_or(f64::MIN), rule.max.unwrap_or(f64::MAX));
        let usable = rule.tolerance >= 0.0 && rule.relative >= 0.0 && min <= max;
        if !usable || rule.value.is_some_and(|value| !value.is_finite()) {
            return Err(SetupError::new(
                "numbers must be finite, tolerances at least 0, and `min` at most `max`",
            ));
        }
        let range_only = rule.value.is_none()
            && rule.min.or(rule.max).is_some()
            && rule.tolerance + rule.relative == 0.0;
        let numbers = pattern(NUMBER)?;
        let check = Self::new("number", &format!("{rule:?}"), move |case| {
            let number = only_number(&numbers, case.output)?;
            ensure(number >= min, || format!("{number} is under {min}"))?;
            ensure(number <= max, || format!("{number} is over {max}"))?;
            let right = match rule.value {
                Some(value) => value,
                None if range_only => return Ok(()),
                None => only_number(&numbers, reference(case)?).map_err(|_| {
                    Miss::CannotTell("the reference does not hold exactly one number")
                })?,
            };
            let allowed = rule.tolerance.max(rule.relative * right.abs());
            // Without this slack, 1.1 would be further than 0.1 from 1.
            let slack = if allowed > 0.0 { f64::EPSILON * (right.abs() + allowed) } else { 0.0 };
            ensure((number - right).abs() <= allowed + slack, || {
                format!("{number} is not within {allowed} of {right}")
            })
        });
        Ok(if range_only { check.format_only() } else { check })
    }
}

fn only_number(numbers: &Regex, output: &Output) -> Result<f64, String> {
    let text = whole(output);
    let mut found = numbers.find_iter(&text);
    let (Some(number), None) = (found.next(), found.next()) else {
        return Err(format!("{} does not hold exactly one number", quoted(&text)));
    };
    let mut plain = number.as_str().replace('−', "-");
    plain.retain(|c| c.is_ascii_digit() || "+-.eE".contains(c));
    plain.parse().map_err(|_| format!("{} is not a number", quoted(&plain)))
}
