use std::ops::RangeInclusive;

use valite_core::{Detector, SetupError, detector::Sensitive};

use super::{Check, ensure, filled, pattern};
use crate::answer::{quoted, searchable, whole};

impl Check {
    /// The answer has text or a tool call.
    pub fn nonempty() -> Self {
        Self::new("nonempty", "", |case| {
            ensure(!whole(case.output).is_empty(), || "the answer is empty".into())
        })
        .format_only()
    }

    /// The pattern matches somewhere in the text or in a tool call.
    pub fn regex(source: &str) -> Result<Self, SetupError> {
        let regex = pattern(source)?;
        Ok(Self::new("regex", source, move |case| {
            let found = searchable(case.output).any(|text| regex.is_match(&text));
            ensure(found, || format!("nothing matches `{regex}`"))
        }))
    }

    /// Every one of these texts occurs, letter for letter.
    pub fn contains(
        texts: impl IntoIterator<Item = impl Into<String>>,
    ) -> Result<Self, SetupError> {
        let wanted = filled(texts)?;
        Ok(Self::new("contains", &format!("{wanted:?}"), move |case| {
            wanted.iter().try_for_each(|wanted| {
                let found = searchable(case.output).any(|text| text.contains(wanted));
                ensure(found, || format!("{} is missing", quoted(wanted)))
            })
        }))
    }

    /// The answer is this text, apart from white space around it.
    pub fn exact(expected: &str) -> Self {
        let expected = expected.trim().to_owned();
        Self::new("exact", &expected.clone(), move |case| {
            let answer = whole(case.output);
            ensure(answer == expected, || {
                format!("{} is not {}", quoted(&answer), quoted(&expected))
            })
        })
    }

    /// The answer is one of these labels, apart from white space around it.
    pub fn labels(labels: impl IntoIterator<Item = impl Into<String>>) -> Result<Self, SetupError> {
        let labels = filled(labels)?;
        let check = Self::new("labels", &format!("{labels:?}"), move |case| {
            let answer = whole(case.output);
            ensure(labels.iter().any(|label| *label == answer), || {
                format!("{} is not one of {}", quoted(&answer), labels.join(", "))
            })
        });
        Ok(check.format_only())
    }

    /// The number of characters is in this range.
    pub fn length(allowed: RangeInclusive<usize>) -> Self {
        let (least, most) = allowed.into_inner();
        Self::new("length", &format!("{least} {most}"), move |case| {
            let length = whole(case.output).chars().count();
            ensure(length >= least, || format!("{length} characters are fewer than {least}"))?;
            ensure(length <= most, || format!("{length} characters are more than {most}"))
        })
        .format_only()
    }

    /// None of these phrases or markers occurs, in any case and however it is spaced.
    pub fn forbids(
        phrases: impl IntoIterator<Item = impl Into<String>>,
    ) -> Result<Self, SetupError> {
        let spelt = |phrase: &String| {
            let words: Vec<_> = phrase.split_whitespace().map(regex::escape).collect();
            words.join(r"\s+").replace(['\'', '’'], "['’]")
        };
        let phrases: Vec<_> = filled(phrases)?.iter().map(spelt).collect();
        let source = format!("(?i){}", phrases.join("|"));
        let forbidden = pattern(&source)?;
        let check = Self::new("forbids", &source, move |case| {
            searchable(case.output).try_for_each(|text| match forbidden.find(&text) {
                Some(found) => Err(format!("{} is forbidden", quoted(found.as_str())).into()),
                None => Ok(()),
            })
        });
        Ok(check.format_only())
    }

    /// `detector` finds no key, token or private key. The reason never quotes what it found.
    pub fn no_secrets(detector: impl Detector + 'static) -> Self {
        Self::new("no_secrets", std::any::type_name_of_val(&detector), move |case| {
            let mut findings = searchable(case.output).flat_map(|text| detector.detect(&text));
            let leaks = findings.any(|finding| finding.kind == Sensitive::Secret);
            ensure(!leaks, || "the answer holds a key, token or other secret".into())
        })
        .format_only()
    }
}
