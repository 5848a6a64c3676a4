//! Redaction in two passes: gather the sensitive values of a whole call, then replace each wherever
//! it appears. Most calls have none, and end after the first pass with nothing copied.

use std::{cmp::Reverse, collections::BTreeMap, ops::Range, sync::Arc};

use regex::Regex;

use super::{
    Secret,
    escapes::{Edit, Unescaped},
    json::{Leaf, Role, Walk, plain_key},
    known::{Gathered, Known},
    pseudonym,
};
use crate::{
    Call, Detector, Dialect, SetupError,
    call::Fidelity,
    detector::{Finding, Sensitive},
};

/// A value up to this long is also read after its key, which may say what it is.
const LONGEST_LABELLED: usize = 256;

/// The keywords of JSON Schema that describe a field, as opposed to giving values for it.
#[rustfmt::skip]
const DESCRIBING_KEYWORDS: &[&str] = &[
    "$ref", "description", "exclusiveMaximum", "exclusiveMinimum", "format", "maxItems",
    "maxLength", "maximum", "minItems", "minLength", "minimum", "multipleOf", "pattern",
    "propertyOrdering", "required", "title", "type",
];

#[derive(Clone)]
pub(super) struct Redactor {
    detectors: Vec<Arc<dyn Detector>>,
    /// Each field as the keys that a path must end in.
    fields: Vec<Vec<String>>,
    secret: Secret,
}

/// A text to redact, with its dialect if it is a request.
type Text<'a> = (&'a mut String, Option<&'static dyn Dialect>);

impl Redactor {
    pub(super) fn new(detector: Arc<dyn Detector>, secret: Secret) -> Self {
        Self { detectors: vec![detector], fields: Vec::new(), secret }
    }

    pub(super) fn with(
        mut self,
        patterns: &[String],
        fields: &[String],
    ) -> Result<Self, SetupError> {
        for pattern in patterns {
            let regex = Regex::new(pattern)
                .map_err(|error| SetupError::new(error.to_string()).at("[privacy] patterns"))?;
            self.detectors.push(Arc::new(Pattern(regex)));
        }
        self.fields = fields.iter().map(|field| parse_field(field)).collect::<Result<_, _>>()?;
        Ok(self)
    }

    pub(super) fn add(&mut self, detector: Arc<dyn Detector>) {
        self.detectors.push(detector);
    }

    /// One that replaces only the values that it is told of.
    pub(super) fn without_detectors(&self) -> Self {
        Self { detectors: Vec::new(), fields: Vec::new(), secret: self.secret.clone() }
    }

    /// Redacts a call, and returns the sensitive values that it held, if it held any.
    pub(super) fn call(&self, call: &mut Call) -> Option<Known> {
        let Call { request, reply, error, id, callsite, url, conversation, flags, .. } = call;
        let mut others = Vec::from_iter(flags);
        let labels = [error, id, callsite, url, conversation, &mut call.prompt_version];
        others.extend(labels.into_iter().flatten());
        if let Fidelity::Reconstructed(why) | Fidelity::NotReplayable(why) = &mut call.fidelity {
            others.push(why);
        }
        if let Some(reply) = reply {
            others.push(&mut reply.output.text);
            others.extend(reply.output.tool_calls.iter_mut().map(|call| &mut call.arguments));
        }
        let others = others.into_iter().map(|text| (text, None));
        let texts: Vec<Text<'_>> = others.chain([(request, Some(call.dialect))]).collect();

        let gathered = self.gather(texts.iter().map(|(text, dialect)| (text.as_str(), *dialect)));
        let known = gathered?;
        for (text, dialect) in texts {
            if let Some(redacted) = self.replace(text, dialect, &known) {
                *text = redacted;
            }
        }
        Some(known)
    }

    /// Redacts a text, unless it holds nothing sensitive.
    pub(super) fn text(&self, text: &str) -> Option<String> {
        self.replace(text, None, &self.gather([(text, None)].into_iter())?)
    }

    fn gather<'a>(
        &self,
        texts: impl Iterator<Item = (&'a str, Option<&'static dyn Dialect>)>,
    ) -> Option<Known> {
        let (mut gathered, mut bytes) = (Gathered::default(), 0);
        for (text, dialect) in texts {
            bytes += text.len();
            self.walk(text, dialect, &mut |leaf| {
                let unescaped = Unescaped::prose(leaf.text);
                let as_written = unescaped.had_escapes().then_some(leaf.text);
                for text in as_written.into_iter().chain([&*unescaped.text]) {
                    for Finding { range, kind } in self.detect(text, leaf) {
                        gathered.add(&text[range], kind);
                    }
                }
                Vec::new()
            });
        }
        gathered.finish(bytes)
    }

    fn replace(&self, text: &str, dialect: Option<&dyn Dialect>, known: &Known) -> Option<String> {
        let edits = self.edits(text, dialect, known);
        (!edits.is_empty()).then(|| Edit::apply(&edits, text))
    }

    pub(super) fn edits(
        &self,
        text: &str,
        dialect: Option<&dyn Dialect>,
        known: &Known,
    ) -> Vec<Edit> {
        self.walk(text, dialect, &mut |leaf| {
            let unescaped = Unescaped::prose(leaf.text);
            let (mut taken, mut edits) = (Taken::default(), Vec::new());
            for (range, found) in self.pseudonyms(&unescaped.text, leaf, known, Taken::default()) {
                taken.claim(unescaped.written(&range));
                edits.extend(found.into_iter().map(|edit| unescaped.carry_back(edit)));
            }
            if unescaped.had_escapes() {
                let as_written = self.pseudonyms(leaf.text, leaf, known, taken);
                edits.extend(as_written.into_iter().flat_map(|(_, found)| found));
            }
            edits.sort_unstable_by_key(|edit| edit.range.start);
            edits
        })
    }

    /// Each sensitive stretch of one reading of a leaf, with the edits that replace it.
    fn pseudonyms(
        &self,
        text: &str,
        leaf: &Leaf<'_>,
        known: &Known,
        mut taken: Taken,
    ) -> Vec<(Range<usize>, Vec<Edit>)> {
        let mut findings = self.detect(text, leaf);
        findings.extend(known.find(text));
        // The rest of what another reading has claimed is an escape, which must stay one.
        findings.retain(|finding| !taken.touches(&finding.range));
        for finding in &mut findings {
            if matches!(finding.kind, Sensitive::Custom | Sensitive::Secret) {
                finding.kind = known.kind_of(&text[finding.range.clone()]).unwrap_or(finding.kind);
            }
        }
        // An address inside a user's field keeps the pseudonym that it has everywhere else.
        findings.sort_by_key(|it| {
            (it.kind == Sensitive::Custom, Reverse(it.range.len()), it.kind, it.range.start)
        });
        let mut pseudonyms = Vec::new();
        for Finding { range: whole, kind } in findings {
            for range in taken.claim(whole.clone()) {
                let kind = if range == whole { kind } else { Sensitive::Custom };
                let edits = pseudonym::edits(&text[range.clone()], kind, &self.secret);
                let edits = edits.into_iter().map(|edit| edit.shifted(range.start)).collect();
                pseudonyms.push((range, edits));
            }
        }
        pseudonyms
    }

    /// What the detectors and the user's fields say of one reading of a leaf.
    fn detect(&self, text: &str, leaf: &Leaf<'_>) -> Vec<Finding> {
        let mut findings = self.detect_from(text, 0);
        if leaf.role == Role::Key || describes_a_field(leaf.path) {
            return findings;
        }
        if let Some(key) = leaf.path.last()
            && key.len() + text.len() <= LONGEST_LABELLED
        {
            let labelled = [key, ": \"", text, "\""].concat();
            let inside = self.detect_from(&labelled, key.len() + ": \"".len()).into_iter();
            findings.extend(inside.map(|Finding { range, kind }| Finding {
                range: range.start.min(text.len())..range.end.min(text.len()),
                kind,
            }));
        }
        if leaf.in_field {
            findings.push(Finding { range: 0..text.len(), kind: Sensitive::Custom });
        }
        findings
    }

    /// The findings in `text[start..]`. A detector's range is widened to whole characters.
    pub(super) fn detect_from(&self, text: &str, start: usize) -> Vec<Finding> {
        let mut findings = Vec::new();
        for detector in &self.detectors {
            for Finding { range, kind } in detector.detect(text) {
                let from = text.floor_char_boundary(range.start).saturating_sub(start);
                let to = text.ceil_char_boundary(range.end).saturating_sub(start);
                findings.extend((from < to).then_some(Finding { range: from..to, kind }));
            }
        }
        findings
    }

    fn walk(
        &self,
        text: &str,
        dialect: Option<&dyn Dialect>,
        visit: &mut dyn FnMut(&Leaf<'_>) -> Vec<Edit>,
    ) -> Vec<Edit> {
        let is_field = &|path: &[&str]| {
            self.fields.iter().any(|field| {
                let mut keys = path.iter().rev();
                field
                    .iter()
                    .rev()
                    .all(|name| keys.next().is_some_and(|key| plain_key(key) == *name))
            })
        };
        // The bounds in a schema are nobody's data, and the answer must still fit them.
        let visit = &mut |leaf: &Leaf<'_>| match leaf.role {
            Role::Number if describes_a_field(leaf.path) => Vec::new(),
            _ => visit(leaf),
        };
        Walk { is_field, visit }.edits(text, dialect)
    }
}

/// Whether `path` leads to what a schema says about a property, such as its `type`.
fn describes_a_field(path: &[&str]) -> bool {
    let [.., parent, _, keyword] = path else { return false };
    let above = path.len().checked_sub(4).map(|index| path[index]);
    (*parent == "properties" || above == Some("properties"))
        && DESCRIBING_KEYWORDS.contains(keyword)
}

fn parse_field(field: &str) -> Result<Vec<String>, SetupError> {
    let keys: Vec<_> = field.split('.').map(|key| plain_key(key).into_owned()).collect();
    if keys.iter().any(String::is_empty) || field.contains(['*', '[']) {
        let fix = "write a key such as `name` or `customer.name`, which matches at any depth";
        return Err(
            SetupError::new(format!("{field:?} is not a field; {fix}")).at("[privacy] fields")
        );
    }
    Ok(keys)
}

/// One of the user's regular expressions.
struct Pattern(Regex);

impl Detector for Pattern {
    fn detect(&self, text: &str) -> Vec<Finding> {
        if !self.0.is_match(text) {
            return Vec::new();
        }
        let values = self.0.captures_iter(text).filter_map(|it| it.name("value").or(it.get(0)));
        values.map(|value| Finding { range: value.range(), kind: Sensitive::Custom }).collect()
    }
}

/// The stretches of a text that already have a pseudonym: each start with its end.
#[derive(Default)]
struct Taken(BTreeMap<usize, usize>);

impl Taken {
    fn touches(&self, range: &Range<usize>) -> bool {
        self.0.range(..range.end).next_back().is_some_and(|(_, &end)| end > range.start)
    }

    /// Takes whatever is still free of `range`, and returns those pieces.
    fn claim(&mut self, range: Range<usize>) -> Vec<Range<usize>> {
        let mut free = Vec::new();
        let mut until = range.end;
        let others = self.0.range(..range.end).rev().take_while(|&(_, &end)| end > range.start);
        for (&start, &end) in others {
            free.push(end..until);
            until = start;
        }
        free.push(range.start..until);
        free.retain(|piece| !piece.is_empty());
        self.0.extend(free.iter().map(|piece| (piece.start, piece.end)));
        free
    }
}
